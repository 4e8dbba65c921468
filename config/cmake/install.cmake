# The installed tree. Every path in it is relative, so it can be moved.

include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/dwell)

install(TARGETS dwell_pmu dwell_telemetry EXPORT dwell)
install(DIRECTORY pmu/include/ telemetry/include/ TYPE INCLUDE)
install(EXPORT dwell NAMESPACE dwell:: FILE dwellTargets.cmake DESTINATION ${package_dir})

get_target_property(library_type dwell_telemetry TYPE)
if(dwell_abseil_archive AND library_type STREQUAL "STATIC_LIBRARY")
  install(TARGETS dwell_abseil EXPORT dwell)
  install(FILES ${dwell_abseil_archive} TYPE LIB)
endif()
configure_package_config_file(config/cmake/dwellConfig.cmake.in dwellConfig.cmake
  INSTALL_DESTINATION ${package_dir})
# Inline code knows the library's layout, so a minor version is the unit of compatibility.
write_basic_package_version_file(dwellConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/dwellConfig.cmake ${PROJECT_BINARY_DIR}/dwellConfigVersion.cmake
  DESTINATION ${package_dir})

include(${CMAKE_CURRENT_LIST_DIR}/pkg_config.cmake)

if(DWELL_BUILD_TOOLS)
  install(TARGETS dwell dwell-sim)
  install(DIRECTORY config/ DESTINATION ${CMAKE_INSTALL_DATADIR}/dwell PATTERN cmake EXCLUDE
    PATTERN lint EXCLUDE)
endif()
# The manual's links are relative, so what they lead to goes beside it as in the source tree.
set(manual ${CMAKE_INSTALL_DATAROOTDIR}/doc/dwell)
install(FILES README.md DESTINATION ${manual})
install(DIRECTORY docs examples DESTINATION ${manual} PATTERN CMakeLists.txt EXCLUDE)
install(DIRECTORY config/grafana config/prometheus DESTINATION ${manual}/config)
install(FILES config/dwell.toml DESTINATION ${manual}/config)

if(library_type STREQUAL "SHARED_LIBRARY")
  set_property(TARGET dwell_telemetry APPEND PROPERTY INSTALL_RPATH "$ORIGIN")
  if(DWELL_BUILD_TOOLS)
    file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
    set_property(TARGET dwell dwell-sim APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
  endif()
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(${CMAKE_CURRENT_LIST_DIR}/deb.cmake)
endif()
