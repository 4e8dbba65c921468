# The record format, its text, and symbols, which the tools share. It is not installed by itself.
add_library(dwell_format_objects OBJECT
  format/json_writer.cc
  format/quantity.cc
  format/record_writer.cc
  format/text.cc
  format/toml_reader.cc
  symbols/function_table.cc
  symbols/libdw.cc
  symbols/perf_map.cc
  symbols/plain_name.cc
  symbols/source_lines.cc)
# Only its headers are needed here, since it is loaded at run time.
find_path(DWELL_LIBDW_HEADERS elfutils/libdw.h REQUIRED)
target_include_directories(dwell_format_objects SYSTEM PRIVATE ${DWELL_LIBDW_HEADERS})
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
  counters/counter_setup.cc
  diagnose/accounting.cc
  diagnose/backlog.cc
  diagnose/capture.cc
  diagnose/causes.cc
  diagnose/hold.cc
  diagnose/measurement.cc
  diagnose/places.cc
  diagnose/sentence.cc
  diagnose/suspension.cc
  diagnose/verdict.cc
  diagnose/wait_words.cc
  gather/cgroup.cc
  gather/code_file.cc
  gather/evidence.cc
  gather/frame_rule.cc
  gather/gatherer.cc
  gather/inspector.cc
  gather/lock_owner.cc
  gather/lock_tracer.cc
  gather/lost_cpu_time.cc
  gather/modules.cc
  gather/neighbours.cc
  gather/parking_judge.cc
  gather/stack_sampler.cc
  gather/target.cc
  gather/tcp_table.cc
  gather/thread_stacks.cc
  gather/thread_wait.cc
  gather/unwinder.cc
  history/dump_encoder.cc
  history/dump_planner.cc
  history/history_reader.cc
  history/meanwhile.cc
  observe/baselines.cc
  observe/gap_watch.cc
  observe/observer.cc
  observe/pause_detector.cc
  observe/run_setup.cc
  observe/running_event.cc
  observe/scanner.cc
  observe/thread_files.cc
  os/allowed_calls.cc
  os/background_thread.cc
  os/capabilities.cc
  os/descriptors.cc
  os/real_os.cc
  os/thread_placement.cc
  record/extras.cc
  record/fast_path.cc
  record/flows.cc
  record/full_path.cc
  record/history.cc
  record/keys.cc
  record/late_binding.cc
  record/left_open.cc
  record/managers.cc
  record/name_registry.cc
  record/notes.cc
  record/overrun.cc
  record/recorder.cc
  record/run_services.cc
  record/series_writer.cc
  record/slotless_events.cc
  record/slots.cc
  record/stages.cc
  record/suspension.cc
  record/this_thread.cc
  record/waves.cc
  recovery/recorder_file.cc
  recovery/recovery.cc
  recovery/restart.cc
  report/backlog_reporter.cc
  report/cause_blame.cc
  report/circumstances.cc
  report/code_names.cc
  report/culprits.cc
  report/dump_reporter.cc
  report/event_metrics.cc
  report/event_records.cc
  report/exit_record.cc
  report/flow_records.cc
  report/flow_reporter.cc
  report/hook_records.cc
  report/loss_counter.cc
  report/loss_reporter.cc
  report/note_reporter.cc
  report/profile_reporter.cc
  report/record_clock.cc
  report/reporter.cc
  report/run_records.cc
  report/slow_reporter.cc
  report/stuck_reporter.cc
  requests/beanstalkd.cc
  requests/decoder.cc
  requests/http.cc
  requests/memcached.cc
  requests/mqtt.cc
  requests/resp.cc
  requests/stomp.cc
  requests/summary.cc
  run/control_api.cc
  run/embedding.cc
  run/flush.cc
  run/host_segments.cc
  run/lifecycle.cc
  segment/file_backing.cc
  segment/segment.cc
  settings/checks.cc
  settings/live_settings.cc
  settings/origin.cc
  settings/settings_file.cc
  settings/thresholds.cc
  settings/variables.cc
  sink/dump_folder.cc
  sink/log_file.cc
  sink/log_writer.cc
  sink/outputs.cc
  sink/slow_hook.cc
  state/processes.cc
  state/run_state.cc
  stats/histogram.cc
  stats/key_statistics.cc
  stats/series_reader.cc
  stats/statistics.cc)
target_link_libraries(dwell_telemetry
  PUBLIC absl::status dwell::pmu
  PRIVATE ${format_libraries} spdlog::spdlog tomlplusplus::tomlplusplus Threads::Threads)
include(${PROJECT_SOURCE_DIR}/config/cmake/system_calls.cmake)
dwell_list_system_calls(${CMAKE_CURRENT_BINARY_DIR}/system_calls.inc)
target_include_directories(dwell_telemetry PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(dwell_telemetry SYSTEM PRIVATE ${DWELL_LIBDW_HEADERS})
add_subdirectory(c_api)
if(DWELL_BUILD_TOOLS)
  add_subdirectory(preload)
  add_subdirectory(outside)
endif()
set(fast_path_options -momit-leaf-frame-pointer)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  # Skylake cannot cache a decoded branch that touches a 32-byte boundary.
  list(APPEND fast_path_options -Wa,-mbranches-within-32B-boundaries)
endif()
# The fast path is compiled by itself, so that what is inlined into it never depends on its batch.
set_source_files_properties(record/fast_path.cc PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_OPTIONS "${fast_path_options}")
# Threads end, and the process forks, long after a dlclose.
target_link_options(dwell_telemetry PRIVATE LINKER:-z,nodelete)

option(DWELL_DISABLE "Compile every dwell call out of the targets that link dwell::telemetry" OFF)
if(DWELL_DISABLE)
  target_compile_definitions(dwell_telemetry INTERFACE DWELL_DISABLE)
endif()
