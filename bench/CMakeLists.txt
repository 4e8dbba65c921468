find_package(benchmark REQUIRED)
find_package(prometheus-cpp QUIET)
find_package(hdr_histogram QUIET)

function(dwell_benchmark name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  dwell_target(${name})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} fmt::fmt Threads::Threads)
endfunction()

dwell_benchmark(dwell-bench-hot-path
  SOURCES hot_path/c_jobs.cc hot_path/dwell_jobs.cc hot_path/flow_jobs.cc hot_path/main.cc hot_path/peer_jobs.cc
  LIBRARIES dwell::telemetry benchmark::benchmark spdlog::spdlog)
if(TARGET prometheus-cpp::core)
  target_compile_definitions(dwell-bench-hot-path PRIVATE DWELL_HAS_PROMETHEUS)
  target_link_libraries(dwell-bench-hot-path PRIVATE prometheus-cpp::core)
endif()
# Debian has no OpenTelemetry. docs/performance.md says how to point this at conda-forge's.
set(DWELL_OPENTELEMETRY "" CACHE PATH "A prefix with OpenTelemetry C++, to compare flows with")
if(DWELL_OPENTELEMETRY)
  set_source_files_properties(hot_path/flow_jobs.cc PROPERTIES
    COMPILE_DEFINITIONS "DWELL_HAS_OPENTELEMETRY;OPENTELEMETRY_ABI_VERSION_NO=1"
    COMPILE_OPTIONS "-idirafter;${DWELL_OPENTELEMETRY}/include")
  foreach(part trace resources common)
    target_link_libraries(dwell-bench-hot-path PRIVATE
      ${DWELL_OPENTELEMETRY}/lib/libopentelemetry_${part}.so)
  endforeach()
  target_link_libraries(dwell-bench-hot-path PRIVATE ${DWELL_OPENTELEMETRY}/lib/libstdc++.so.6)
endif()
if(TARGET hdr_histogram::hdr_histogram)
  target_compile_definitions(dwell-bench-hot-path PRIVATE DWELL_HAS_HDR_HISTOGRAM)
  target_link_libraries(dwell-bench-hot-path PRIVATE hdr_histogram::hdr_histogram)
endif()

dwell_benchmark(dwell-bench-dumps SOURCES dumps.cc LIBRARIES dwell::telemetry)
dwell_benchmark(dwell-bench-footprint SOURCES footprint.cc LIBRARIES dwell::telemetry)
dwell_benchmark(dwell-bench-gathering SOURCES gathering.cc LIBRARIES dwell::telemetry)
dwell_benchmark(dwell-bench-observer SOURCES observer.cc LIBRARIES dwell::telemetry)
dwell_benchmark(dwell-bench-sparse SOURCES sparse.cc LIBRARIES dwell::telemetry)
dwell_benchmark(dwell-bench-tails SOURCES tails.cc LIBRARIES dwell::telemetry)

if(TARGET dwell-example-zeromq)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(zeromq REQUIRED IMPORTED_TARGET libzmq)
  dwell_benchmark(dwell-bench-round-trip
    SOURCES round_trip.cc ../examples/zeromq/broker.cc LIBRARIES dwell::telemetry PkgConfig::zeromq)
endif()

add_subdirectory(pmu)
if(DWELL_BUILD_TOOLS)
  dwell_benchmark(dwell-bench-live SOURCES live.cc LIBRARIES dwell::telemetry dwell_live)
  dwell_benchmark(dwell-bench-plain-save SOURCES plain_save.cc)
  dwell_benchmark(dwell-bench-shared-epoll SOURCES servers/programs/shared_epoll.cc)
  add_subdirectory(review)
  add_subdirectory(verdicts)
  if(DWELL_BUILD_TESTS)
    add_test(NAME Servers.StallsThatClientsSawAreIncidentsAndHealthIsQuiet
      COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/servers.sh $<TARGET_FILE_DIR:dwell> --short)
    set_tests_properties(Servers.StallsThatClientsSawAreIncidentsAndHealthIsQuiet
      PROPERTIES RUN_SERIAL ON SKIP_RETURN_CODE 77 TIMEOUT 120)
  endif()
endif()
