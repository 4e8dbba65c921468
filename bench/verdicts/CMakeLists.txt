find_package(PkgConfig REQUIRED)
pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp)

dwell_benchmark(dwell-bench-verdicts
  SOURCES account.cc loop_runner.cc main.cc neighbours.cc score.cc stalls.cc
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
endforeach()
target_link_libraries(dwell-bench-embedding-loop PRIVATE dwell::telemetry)
target_compile_definitions(dwell-bench-plain-loop PRIVATE DWELL_DISABLE)
target_include_directories(dwell-bench-plain-loop PRIVATE ${PROJECT_SOURCE_DIR}/telemetry/include)
