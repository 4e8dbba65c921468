# What `dwell run` preloads. Locks and the allocator are wrapped only in the second library, so that
# a daemon pays nothing for them unless they are asked for.
add_library(dwell_wrappers OBJECT
  calls.cc child_calls.cc descriptor_calls.cc fortified.cc parking_calls.cc stream_calls.cc
  vfork.cc waits.cc wrapper.cc)
add_library(dwell_costly_wrappers OBJECT costly_calls.cc)
# What is behind turn.h, with its own copy of the full path.
add_library(dwell_shim_engine OBJECT
  attach.cc cheap_calls.cc descriptor_kinds.cc loop.cc parking.cc process.cc request_copier.cc
  this_thread.cc turn.cc
  ../record/history.cc ../record/overrun.cc ../record/recorder.cc ../record/series_writer.cc ../record/slots.cc
  ../record/waves.cc ../segment/file_backing.cc ../segment/segment.cc)
foreach(part dwell_wrappers dwell_costly_wrappers dwell_shim_engine)
  dwell_target(${part})
  set_target_properties(${part} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${part} PRIVATE ${PROJECT_SOURCE_DIR}/telemetry/include)
  # They need libc's plain declarations, whatever the build's flags ask for. They are optimised in
  # every build, to keep their frames small, and link-time optimisation would lose their assembly.
  target_compile_options(${part} PRIVATE
    -Wp,-U_FORTIFY_SOURCE -U_FILE_OFFSET_BITS -U_TIME_BITS -U_GLIBCXX_ASSERTIONS
    -UDWELL_ASSERTIONS -O2 -fno-lto -fno-exceptions -fno-rtti -fasynchronous-unwind-tables
    -Wframe-larger-than=512)
  # Lazy binding takes kilobytes of the caller's stack.
  target_link_options(${part} INTERFACE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--as-needed LINKER:-z,now)
  set_property(TARGET ${part} PROPERTY
    INTERFACE_LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endforeach()
set_source_files_properties(fortified.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(dwell_shim MODULE)
add_library(dwell_shim_full MODULE)
target_link_libraries(dwell_shim_full PRIVATE dwell_costly_wrappers)

# The same place relative to the programs, in the build folder and once installed.
set(shim_folder ${CMAKE_INSTALL_LIBDIR}/dwell)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR}
  OUTPUT_VARIABLE libraries_from_programs)
foreach(shim dwell_shim dwell_shim_full)
  dwell_target(${shim})
  target_link_libraries(${shim} PRIVATE dwell_wrappers dwell_shim_engine)
  # GCC's helpers for arithmetic would otherwise bring libgcc_s into the daemon.
  target_link_options(${shim} PRIVATE LINKER:--no-undefined -static-libgcc)
  set_target_properties(${shim} PROPERTIES
    FOLDER_FROM_PROGRAMS ${libraries_from_programs}/dwell
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/${libraries_from_programs}/dwell)
  if(DWELL_INSTALL)
    install(TARGETS ${shim} LIBRARY DESTINATION ${shim_folder})
  endif()
endforeach()
