# The log reader. It needs none of the other tools, so the sanitizer builds can have it alone.
find_package(simdjson REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libarchive REQUIRED IMPORTED_TARGET libarchive)

add_library(dwell_log_reader STATIC
  dump_reader.cc
  json_value.cc
  line_parser.cc
  log_reader.cc
  normalize.cc
  record_reader.cc
  source.cc
  split_lines.cc)
dwell_target(dwell_log_reader)
target_link_libraries(dwell_log_reader
  PUBLIC dwell_format simdjson::simdjson
  PRIVATE PkgConfig::libarchive Threads::Threads)
