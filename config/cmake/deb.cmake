# `cpack` in the build folder makes dwell_VERSION_ARCH.deb.

set(CPACK_PACKAGE_CONTACT "unspecified" CACHE STRING "The .deb's Maintainer: NAME <ADDRESS>")
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_DESCRIPTION
  "A C++20 and C library that a daemon embeds, and the commands that read what it wrote.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Only a program that links the library needs these. It loads libdw if that is there.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libabsl-dev, libdw1")
if(library_type STREQUAL "STATIC_LIBRARY")
  string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS
    ", libfmt-dev, libspdlog-dev, libtomlplusplus-dev, libpfm4-dev")
else()
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
endif()
include(CPack)
