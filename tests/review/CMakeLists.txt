dwell_test(review_test
  SOURCES coverage_test.cc culprits_test.cc flows_test.cc harness.cc
          hotspots_test.cc input_test.cc processes_test.cc recover_test.cc
          report_test.cc sample_test.cc simulated_test.cc timeline_test.cc users_text_test.cc
  LIBRARIES dwell::telemetry dwell_review dwell_live dwell_test_programs ${CMAKE_DL_LIBS})
# The hot spot tests look up this program's own lines.
target_compile_options(review_test PRIVATE -g1)
target_link_options(review_test PRIVATE LINKER:--build-id)
add_subdirectory(browser)
