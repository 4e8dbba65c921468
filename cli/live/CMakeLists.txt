find_package(PkgConfig REQUIRED)
pkg_check_modules(ncursesw REQUIRED IMPORTED_TARGET ncursesw)
# Upstream installs a CMake package, and Debian a pkg-config file.
find_package(httplib QUIET)
if(NOT TARGET httplib::httplib)
  pkg_check_modules(cpp_httplib REQUIRED IMPORTED_TARGET cpp-httplib)
  add_library(httplib::httplib ALIAS PkgConfig::cpp_httplib)
endif()

add_library(dwell_live STATIC
  client/exchange.cc
  client/reply_parser.cc
  client/requests.cc
  metrics/merge.cc
  metrics/open_metrics.cc
  metrics/server.cc
  views/interval.cc
  views/phrases.cc
  views/stats_text.cc
  views/terminal.cc
  views/top_layout.cc
  views/top_session.cc)
dwell_cold_target(dwell_live)
target_link_libraries(dwell_live
  PUBLIC dwell_render httplib::httplib
  PRIVATE absl::cleanup PkgConfig::ncursesw Threads::Threads)

target_sources(dwell PRIVATE daemon_options.cc dump.cc mode.cc serve.cc set.cc stats.cc top.cc)
target_link_libraries(dwell PRIVATE dwell_live dwell::telemetry)
