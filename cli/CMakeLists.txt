add_executable(dwell
  command.cc
  logs/diff.cc
  logs/hotspots.cc
  logs/limits.cc
  logs/log_input.cc
  logs/recover.cc
  logs/report.cc
  logs/show.cc
  logs/timeline.cc
  main.cc)
dwell_cold_target(dwell)
target_link_libraries(dwell PRIVATE dwell_render CLI11::CLI11)
add_subdirectory(doctor)
add_subdirectory(export)
add_subdirectory(live)
add_subdirectory(pmu)
add_subdirectory(run)
