# A daemon that knows nothing of dwell, built as distributions build theirs.
add_executable(plain-daemon
  daemon/calls.c daemon/clients.c daemon/footprint.c daemon/life.c daemon/loop.c daemon/service.c daemon/signals.c
  daemon/threads.c daemon/wrappers.c)
target_compile_definitions(plain-daemon PRIVATE _GNU_SOURCE _FILE_OFFSET_BITS=64 _FORTIFY_SOURCE=2)
target_compile_options(plain-daemon PRIVATE
  -O1 -g -Wall -Wextra -Wno-unused-result $<$<BOOL:${DWELL_WERROR}>:-Werror>)
target_link_libraries(plain-daemon PRIVATE Threads::Threads)

# Lazy binding would take kilobytes of the stack that one scene measures.
target_link_options(plain-daemon PRIVATE LINKER:-z,now)

add_executable(every-wrapper wrappers/every_wrapper.cc)
add_library(wrapper_spy MODULE wrappers/spy.cc)
add_library(tracing_shim MODULE wrappers/tracing_engine.cc)
target_link_libraries(tracing_shim PRIVATE dwell_wrappers dwell_costly_wrappers)
foreach(target every-wrapper wrapper_spy tracing_shim)
  dwell_target(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/telemetry/include)
  target_compile_options(${target} PRIVATE -O1 -fno-builtin -fno-exceptions)
  target_link_options(${target} PRIVATE LINKER:--as-needed LINKER:-z,now)
endforeach()
# Their weak references are to libraries that are preloaded.
target_compile_options(every-wrapper PRIVATE -fPIC)
target_compile_options(plain-daemon PRIVATE -fPIC)

dwell_test(preload_test
  SOURCES brokers_test.cc footprint_test.cc host_safety_test.cc launcher_test.cc
    loop_tracker_test.cc observer_test.cc program_test.cc signals_test.cc truth_test.cc turns_test.cc
    wrappers_test.cc
  LIBRARIES dwell_test_programs)
target_compile_definitions(preload_test PRIVATE
  DWELL_SHIM_PATH="$<TARGET_FILE:dwell_shim>"
  DWELL_FULL_SHIM_PATH="$<TARGET_FILE:dwell_shim_full>"
  DWELL_TRACING_SHIM_PATH="$<TARGET_FILE:tracing_shim>"
  DWELL_SPY_PATH="$<TARGET_FILE:wrapper_spy>")
add_executable(embedding-daemon embedding_daemon.cc)
dwell_target(embedding-daemon)
target_link_libraries(embedding-daemon PRIVATE dwell::telemetry)
add_dependencies(preload_test embedding-daemon every-wrapper plain-daemon tracing_shim wrapper_spy)
