# A daemon that knows nothing of dwell, built as distributions build theirs.
add_executable(plain-daemon
  daemon/calls.c daemon/life.c daemon/loop.c daemon/signals.c daemon/threads.c)
target_compile_definitions(plain-daemon PRIVATE _GNU_SOURCE _FILE_OFFSET_BITS=64 _FORTIFY_SOURCE=2)
target_compile_options(plain-daemon PRIVATE
  -O1 -g -Wall -Wextra -Wno-unused-result $<$<BOOL:${DWELL_WERROR}>:-Werror>)
target_link_libraries(plain-daemon PRIVATE Threads::Threads)

dwell_test(preload_test
  SOURCES brokers_test.cc host_safety_test.cc loop_tracker_test.cc program_test.cc
    signals_test.cc turns_test.cc
  LIBRARIES dwell_test_programs)
target_compile_definitions(preload_test PRIVATE DWELL_SHIM_PATH="$<TARGET_FILE:dwell_shim>")
add_dependencies(preload_test plain-daemon)
