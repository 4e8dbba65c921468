add_executable(dwell-example-minimal minimal.cc)
dwell_target(dwell-example-minimal)
target_link_libraries(dwell-example-minimal PRIVATE dwell::telemetry)

add_executable(dwell-example-compactor compactor.cc)
dwell_target(dwell-example-compactor)
target_link_libraries(dwell-example-compactor PRIVATE dwell::telemetry Threads::Threads)

add_executable(dwell-example-c c/broker.c)
dwell_target(dwell-example-c)
target_link_libraries(dwell-example-c PRIVATE dwell::telemetry)

find_package(PkgConfig REQUIRED)
pkg_check_modules(zeromq REQUIRED IMPORTED_TARGET libzmq)
add_executable(dwell-example-zeromq zeromq/broker.cc zeromq/main.cc)
dwell_target(dwell-example-zeromq)
target_link_libraries(dwell-example-zeromq PRIVATE dwell::telemetry PkgConfig::zeromq Threads::Threads)

find_path(asio_headers asio.hpp REQUIRED)
add_executable(dwell-example-asio asio/pipeline.cc)
dwell_target(dwell-example-asio)
target_link_libraries(dwell-example-asio PRIVATE dwell::telemetry Threads::Threads)
# Asio 1.22 does not see that a recent Clang has coroutines.
target_compile_definitions(dwell-example-asio PRIVATE ASIO_HAS_CO_AWAIT=1 ASIO_HAS_STD_COROUTINE=1)
target_include_directories(dwell-example-asio SYSTEM PRIVATE ${asio_headers})
