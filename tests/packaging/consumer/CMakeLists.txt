# A host that gets dwell in the way that FROM names, and builds the examples beside this file.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES ${LANGUAGES})

if(FROM STREQUAL "package")
  find_package(dwell 0.1 REQUIRED)
elseif(FROM STREQUAL "git")
  include(FetchContent)
  FetchContent_Declare(dwell GIT_REPOSITORY ${URL} GIT_TAG main)
  FetchContent_MakeAvailable(dwell)
elseif(FROM STREQUAL "subdirectory")
  # Where FetchContent left it, so that nothing is compiled again.
  add_subdirectory(${PROJECT_BINARY_DIR}/_deps/dwell-src _deps/dwell-build)
endif()

if(NOT TARGET dwell::pmu OR TARGET dwell-sim)
  message(FATAL_ERROR "a host should get both libraries and no program")
endif()

add_executable(broker broker.c)
target_link_libraries(broker PRIVATE dwell::telemetry)
add_library(plug_in MODULE broker.c)
target_link_libraries(plug_in PRIVATE dwell::telemetry)
target_link_options(plug_in PRIVATE LINKER:-z,defs)
if(CXX IN_LIST LANGUAGES)
  add_executable(minimal minimal.cc)
  target_link_libraries(minimal PRIVATE dwell::telemetry)
  add_executable(own_abseil EXCLUDE_FROM_ALL own_abseil.cc)
  target_link_libraries(own_abseil PRIVATE dwell::telemetry)
  # CMake would link it as C++, because a static dwell is, and so give it the shared Abseil.
  set_target_properties(broker PROPERTIES LINKER_LANGUAGE C)
endif()
