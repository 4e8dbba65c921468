add_library(dwell_doctor STATIC checks.cc perf_access.cc render.cc trial.cc visibility.cc)
dwell_cold_target(dwell_doctor)
target_link_libraries(dwell_doctor
  PUBLIC dwell_render
  PRIVATE dwell::pmu dwell::telemetry spdlog::spdlog)

target_sources(dwell PRIVATE doctor.cc)
target_link_libraries(dwell PRIVATE dwell_doctor)
