find_package(PkgConfig REQUIRED)
pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp)

dwell_benchmark(dwell-bench-verdicts
  SOURCES account.cc culprit_score.cc loop_runner.cc main.cc neighbours.cc score.cc stalls.cc
  LIBRARIES dwell_scheduler absl::strings nlohmann_json::nlohmann_json PkgConfig::seccomp)
# What it measures is in the libraries, and optimising the JSON reader is slow.
target_compile_options(dwell-bench-verdicts PRIVATE -O0)
target_compile_definitions(dwell-bench-verdicts PRIVATE
  DWELL_SHIM_FOLDER="$<TARGET_PROPERTY:dwell_shim,FOLDER_FROM_PROGRAMS>")

# It takes the simulator's stalls as sources, since that library would bring dwell in with it.
set(platform ${PROJECT_SOURCE_DIR}/scheduler_sim/platform)
foreach(loop plain embedding)
  dwell_benchmark(dwell-bench-${loop}-loop
    SOURCES loop.cc ${platform}/real_cpu.cc ${platform}/stopper.cc
    LIBRARIES absl::status absl::time)
  target_compile_options(dwell-bench-${loop}-loop PRIVATE -Og)
  # As a distribution would build it: with no frame pointers and no source lines.
  dwell_benchmark(dwell-bench-${loop}-culprits SOURCES culprits.cc LIBRARIES absl::status)
  target_compile_options(dwell-bench-${loop}-culprits PRIVATE
    -O1 -g0 -fomit-frame-pointer -fno-optimize-sibling-calls)
endforeach()
foreach(program loop culprits)
  target_link_libraries(dwell-bench-embedding-${program} PRIVATE dwell::telemetry)
  target_compile_definitions(dwell-bench-plain-${program} PRIVATE DWELL_DISABLE)
  target_include_directories(dwell-bench-plain-${program} PRIVATE
    ${PROJECT_SOURCE_DIR}/telemetry/include)
endforeach()

if(DWELL_BUILD_TESTS)
  add_test(NAME Culprits.AreNamedEmbeddedAndUnderRun COMMAND dwell-bench-verdicts 2 1 "long stalls")
  set_tests_properties(Culprits.AreNamedEmbeddedAndUnderRun PROPERTIES RUN_SERIAL ON TIMEOUT 120)
endif()
