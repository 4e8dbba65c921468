find_package(PkgConfig REQUIRED)
pkg_check_modules(libelf REQUIRED IMPORTED_TARGET libelf)

add_library(dwell_launch STATIC observer_process.cc program.cc signal_relay.cc witness.cc
  ${PROJECT_SOURCE_DIR}/telemetry/outside/runtime.cc)
dwell_cold_target(dwell_launch)
target_link_libraries(dwell_launch PUBLIC dwell_format PRIVATE PkgConfig::libelf)
target_compile_definitions(dwell_launch PRIVATE
  DWELL_SHIM_FOLDER="$<TARGET_PROPERTY:dwell_shim,FOLDER_FROM_PROGRAMS>")

add_executable(signal-witness witness_main.cc)
dwell_cold_target(signal-witness)
target_link_options(signal-witness PRIVATE LINKER:--as-needed)
get_target_property(shim_build_folder dwell_shim LIBRARY_OUTPUT_DIRECTORY)
set_target_properties(signal-witness PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${shim_build_folder})
if(DWELL_INSTALL)
  install(TARGETS signal-witness RUNTIME DESTINATION ${CMAKE_INSTALL_LIBDIR}/dwell)
endif()

target_sources(dwell PRIVATE run.cc)
target_link_libraries(dwell PRIVATE dwell_launch dwell::telemetry)
add_dependencies(dwell dwell_shim dwell_shim_full dwell-observer signal-witness)
