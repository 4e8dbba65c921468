add_library(dwell_test_programs STATIC programs.cc)
dwell_test_target(dwell_test_programs)
target_compile_definitions(dwell_test_programs PRIVATE DWELL_BIN_DIR="$<TARGET_FILE_DIR:dwell>")
target_link_libraries(dwell_test_programs PUBLIC GTest::gmock nlohmann_json::nlohmann_json)
