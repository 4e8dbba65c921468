# How the tests are compiled.

find_package(GTest REQUIRED)
include(GoogleTest)

# Code that only tests use.
function(dwell_test_target name)
  dwell_target(${name})
  # Optimising tests takes far longer than it saves in running them.
  target_compile_options(${name} PRIVATE -O0)
  target_compile_definitions(${name} PRIVATE DWELL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Deferred, because the caller may have options to add.
  cmake_language(EVAL CODE "cmake_language(DEFER CALL dwell_use_test_headers ${name})")
endfunction()

# dwell_test(NAME SOURCES ... LIBRARIES ...): a GoogleTest program, each test in its own process.
function(dwell_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  dwell_test_target(${name})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  if(dwell_test_programs IN_LIST arg_LIBRARIES)
    add_dependencies(${name} dwell dwell-sim)
  endif()
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120)
endfunction()

# A precompiled header fits only a target that is compiled as it was, but for warnings and -g.
function(dwell_use_test_headers name)
  get_target_property(own_options ${name} COMPILE_OPTIONS)
  get_target_property(header_options dwell_test_headers COMPILE_OPTIONS)
  list(REMOVE_ITEM own_options ${header_options})
  list(FILTER own_options EXCLUDE REGEX "^-[Wg]")
  # The arm64 guest has a single test program, so nothing would be saved.
  if(NOT own_options AND NOT CMAKE_CROSSCOMPILING AND NOT name STREQUAL dwell_test_headers)
    target_precompile_headers(${name} REUSE_FROM dwell_test_headers)
    # Where a library's macro makes it unfit, GCC reads the headers instead.
    target_compile_options(${name} PRIVATE -Wno-error=invalid-pch)
    get_target_property(c_sources ${name} SOURCES)
    list(FILTER c_sources INCLUDE REGEX "\\.c$")
    foreach(skip SKIP_PRECOMPILE_HEADERS SKIP_UNITY_BUILD_INCLUSION)
      set_property(SOURCE ${c_sources} PROPERTY ${skip} ON)
    endforeach()
  endif()
endfunction()

file(CONFIGURE OUTPUT test_headers.cc CONTENT "")
add_library(dwell_test_headers OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/test_headers.cc)
dwell_test_target(dwell_test_headers)
set_target_properties(dwell_test_headers PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_link_libraries(dwell_test_headers
  PRIVATE absl::statusor GTest::gmock nlohmann_json::nlohmann_json)
target_precompile_headers(dwell_test_headers PRIVATE ${PROJECT_SOURCE_DIR}/tests/support/precompiled.h)
