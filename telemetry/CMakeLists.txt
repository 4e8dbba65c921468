# The record format and its text, which the tools share. It is not installed by itself.
add_library(dwell_format_objects OBJECT
  format/json_writer.cc
  format/quantity.cc
  format/record_writer.cc
  format/text.cc
  format/toml_reader.cc)
dwell_target(dwell_format_objects)
set_target_properties(dwell_format_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
set(format_libraries absl::status absl::statusor absl::strings absl::time fmt::fmt)
target_link_libraries(dwell_format_objects
  PRIVATE ${format_libraries} nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)

add_library(dwell_format STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:dwell_format_objects>)
target_link_libraries(dwell_format PUBLIC ${format_libraries} PRIVATE tomlplusplus::tomlplusplus)

dwell_public_library(telemetry
  $<TARGET_OBJECTS:dwell_format_objects>
  clock/calibration.cc
  clock/tick_clock.cc
  control/commands.cc
  control/listener.cc
  control/live_view.cc
  control/prometheus.cc
  control/request.cc
  control/server.cc
  diagnose/accounting.cc
  diagnose/sentence.cc
  diagnose/verdict.cc
  os/background_thread.cc
  os/descriptors.cc
  os/real_os.cc
  record/cold_path.cc
  record/dials.cc
  record/event.cc
  record/journal.cc
  record/losses.cc
  record/name_registry.cc
  record/pages.cc
  record/probe.cc
  record/series.cc
  record/thread_state.cc
  record/waves.cc
  report/event_metrics.cc
  report/event_records.cc
  report/loss_book.cc
  report/notices.cc
  report/record_context.cc
  report/reporter.cc
  report/run_records.cc
  report/sighting_fields.cc
  run/control_api.cc
  run/lifecycle.cc
  run/process.cc
  run/run.cc
  settings/checks.cc
  settings/levels.cc
  settings/origin.cc
  settings/settings_file.cc
  settings/tuning.cc
  settings/variables.cc
  sink/log_file.cc
  sink/outputs.cc
  stats/ledger.cc
  stats/series_reader.cc
  stats/tally.cc
  watch/cgroup.cc
  watch/modules.cc
  watch/observations.cc
  watch/running_events.cc
  watch/stack_sampler.cc
  watch/thread_wait.cc
  watch/watchdog.cc)
target_link_libraries(dwell_telemetry
  PUBLIC absl::status dwell::pmu
  PRIVATE ${format_libraries} spdlog::spdlog tomlplusplus::tomlplusplus Threads::Threads)
add_subdirectory(c_api)
if(DWELL_BUILD_TOOLS)
  add_subdirectory(preload)
endif()
set(fast_path_options -momit-leaf-frame-pointer)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  # Skylake cannot cache a decoded branch that touches a 32-byte boundary.
  list(APPEND fast_path_options -Wa,-mbranches-within-32B-boundaries)
endif()
# The fast path is compiled by itself, so that what is inlined into it never depends on its batch.
set_source_files_properties(record/event.cc PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_OPTIONS "${fast_path_options}")
# Threads end, and the process forks, long after a dlclose.
target_link_options(dwell_telemetry PRIVATE LINKER:-z,nodelete)

option(DWELL_DISABLE "Compile every dwell call out of the targets that link dwell::telemetry" OFF)
if(DWELL_DISABLE)
  target_compile_definitions(dwell_telemetry INTERFACE DWELL_DISABLE)
endif()
