add_library(dwell_test_browser STATIC browser.cc chromium.cc)
dwell_test_target(dwell_test_browser)
target_link_libraries(dwell_test_browser PUBLIC dwell_test_programs)
target_link_libraries(review_test PRIVATE dwell_test_browser)

# Starting Chromium takes longer than most of these tests, so they run in one process and share it.
add_executable(page_test ../harness.cc exploring_test.cc lanes_test.cc page_logs.cc views_test.cc)
dwell_test_target(page_test)
target_link_libraries(page_test PRIVATE dwell_test_browser GTest::gmock GTest::gtest_main)
add_dependencies(page_test dwell dwell-sim)
add_test(NAME PageInBrowser COMMAND page_test)
set_tests_properties(PageInBrowser PROPERTIES
  TIMEOUT 300 SKIP_REGULAR_EXPRESSION "chromium is not on the PATH")
