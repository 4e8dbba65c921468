# Hosts as they were released. Every later dwell must build them without a warning and run them, so
# never edit one. Each folder mirrors its release's tree.

add_test(NAME Released.SourcesAreUnchanged
  COMMAND sha256sum --check --quiet SHA256SUMS WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})

# dwell_released_host(VERSION NAME SCRIPT SOURCE...): builds the host, and has the script run it.
# Today's example stands in while it has the same bytes and its warnings are errors too.
function(dwell_released_host version name script)
  set(root ${CMAKE_CURRENT_SOURCE_DIR}/${version})
  set(program dwell-example-${name})
  set(differs OFF)
  foreach(source IN LISTS ARGN)
    set(today "")
    if(EXISTS ${PROJECT_SOURCE_DIR}/${source})
      file(SHA256 ${PROJECT_SOURCE_DIR}/${source} today)
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${source})
    endif()
    file(SHA256 ${root}/${source} released)
    if(NOT today STREQUAL released)
      set(differs ON)
    endif()
  endforeach()

  if(differs OR NOT TARGET ${program} OR NOT DWELL_WERROR)
    set(program dwell-${version}-${name})
    list(TRANSFORM ARGN PREPEND ${root}/ OUTPUT_VARIABLE sources)
    add_executable(${program} ${sources})
    dwell_target(${program})
    target_include_directories(${program} BEFORE PRIVATE ${root})
    target_compile_options(${program} PRIVATE -Werror)
    target_link_libraries(${program} PRIVATE dwell::telemetry Threads::Threads)
    if(name STREQUAL "zeromq")
      target_link_libraries(${program} PRIVATE PkgConfig::zeromq)
    endif()
    set_target_properties(${program} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)  # No clang-tidy.
  endif()
  add_test(NAME Released.${version}.${name}
    COMMAND ${PROJECT_SOURCE_DIR}/tests/packaging/${script} $<TARGET_FILE:${program}>)
  set_tests_properties(Released.${version}.${name} PROPERTIES TIMEOUT 120)
endfunction()

find_package(PkgConfig REQUIRED)
pkg_check_modules(zeromq REQUIRED IMPORTED_TARGET libzmq)

dwell_released_host(0.1 minimal example.sh examples/minimal.cc)
dwell_released_host(0.1 c example.sh examples/c/broker.c)
dwell_released_host(0.1 zeromq zeromq_example.sh
  examples/zeromq/broker.cc examples/zeromq/broker.h examples/zeromq/main.cc)
dwell_released_host(0.1 every-call example.sh tests/packaging/every_call.cc)
