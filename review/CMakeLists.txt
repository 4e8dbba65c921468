find_package(PkgConfig REQUIRED)
pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw)

add_library(dwell_review STATIC
  analyse/code_times.cc
  analyse/coverage.cc
  analyse/dumps.cc
  analyse/filter.cc
  analyse/flows.cc
  analyse/groups.cc
  analyse/heat_map.cc
  analyse/incidents.cc
  analyse/kept_event.cc
  analyse/key_types.cc
  analyse/lanes.cc
  analyse/latencies.cc
  analyse/overview.cc
  analyse/part_slices.cc
  analyse/processes.cc
  analyse/report.cc
  analyse/sums.cc
  analyse/thread_states.cc
  analyse/time_slices.cc
  analyse/tracks.cc
  analyse/unfinished.cc
  analyse/worst_of_each_kind.cc
  symbols/hotspots.cc
  symbols/symbolizer.cc)
dwell_target(dwell_review)
target_link_libraries(dwell_review PUBLIC dwell_log_reader PRIVATE PkgConfig::libdw)

add_library(dwell_render STATIC
  render/chrome_trace.cc
  render/diff_text.cc
  render/event_parts.cc
  render/event_text.cc
  render/evidence_text.cc
  render/findings.cc
  render/flow_text.cc
  render/hotspots_text.cc
  render/next_step.cc
  render/not_covered.cc
  render/otlp_spans.cc
  render/process_rows.cc
  render/report_json.cc
  render/report_text.cc
  render/text_table.cc)
dwell_cold_target(dwell_render)
target_link_libraries(dwell_render PUBLIC dwell_review nlohmann_json::nlohmann_json)
add_subdirectory(render/page)
