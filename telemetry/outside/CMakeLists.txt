# The observer of `dwell run`. It is installed beside the shim.
find_package(PkgConfig REQUIRED)
pkg_check_modules(libelf REQUIRED IMPORTED_TARGET libelf)

add_executable(dwell-observer
  main.cc mapped_file.cc members.cc observer_os.cc other_process.cc proc_files.cc process_records.cc
  process_tree.cc runtime.cc service.cc shared_segment.cc socket_peer.cc)
dwell_cold_target(dwell-observer)
target_link_libraries(dwell-observer PRIVATE dwell_telemetry_objects PkgConfig::libelf)
target_link_options(dwell-observer PRIVATE LINKER:--as-needed)
get_target_property(shim_build_folder dwell_shim LIBRARY_OUTPUT_DIRECTORY)
set_target_properties(dwell-observer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${shim_build_folder})
if(DWELL_INSTALL)
  install(TARGETS dwell-observer RUNTIME DESTINATION ${CMAKE_INSTALL_LIBDIR}/dwell)
endif()
