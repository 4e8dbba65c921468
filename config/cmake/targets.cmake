# How dwell's own targets are compiled. Nothing here reaches a host's targets.

set(dwell_cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER dwell_cxx_runtime INCLUDE REGEX "^(stdc\\+\\+|c\\+\\+|c\\+\\+abi|m)$")

function(dwell_target name)
  target_compile_features(${name} PUBLIC cxx_std_20)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${name} PRIVATE
    DWELL_VERSION="${PROJECT_VERSION}" $<$<CONFIG:Debug>:DWELL_ASSERTIONS>)
  target_compile_options(${name} PRIVATE
    -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
    -fno-omit-frame-pointer
    # GCC 12 reports overlaps in std::string that cannot happen (its bug 105329).
    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
    $<$<CXX_COMPILER_ID:Clang>:-Wthread-safety>
    $<$<BOOL:${DWELL_WERROR}>:-Werror>)
  set_target_properties(${name} PROPERTIES
    CXX_EXTENSIONS OFF
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)
endfunction()

# A target with no hot loop, which -O2 would take twice as long to compile.
function(dwell_cold_target name)
  dwell_target(${name})
  target_compile_options(${name} PRIVATE $<$<CONFIG:Release,RelWithDebInfo,MinSizeRel>:-Og>)
endfunction()

# A library that hosts link, as dwell::<part>, with its public headers in include/.
#
# It comes with dwell_<part>_objects. A target that links that gets the library's object files,
# hidden symbols included, whether the library is static or shared.
function(dwell_public_library part)
  add_library(dwell_${part} ${ARGN})
  add_library(dwell::${part} ALIAS dwell_${part})
  dwell_target(dwell_${part})
  target_include_directories(dwell_${part} PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  set_target_properties(dwell_${part} PROPERTIES
    EXPORT_NAME ${part}
    # CMake rejects a C++ feature in a host that has enabled only C.
    INTERFACE_COMPILE_FEATURES $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_20>
    POSITION_INDEPENDENT_CODE ON
    DEFINE_SYMBOL ""  # Static and shared builds compile alike.
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  if(BUILD_SHARED_LIBS)
    set(exports ${PROJECT_SOURCE_DIR}/config/cmake/exports.map)
    target_link_options(dwell_${part} PRIVATE LINKER:--version-script=${exports})
    set_property(TARGET dwell_${part} APPEND PROPERTY LINK_DEPENDS ${exports})
  else()
    # A C compiler does not link the C++ runtime by itself.
    foreach(library IN LISTS dwell_cxx_runtime)
      target_link_libraries(dwell_${part} INTERFACE $<$<LINK_LANGUAGE:C>:${library}>)
    endforeach()
  endif()

  add_library(dwell_${part}_objects INTERFACE)
  # Deferred, because the caller has yet to name the library's dependencies.
  foreach(step dwell_share_objects dwell_keep_abseil_from_c_hosts)
    cmake_language(EVAL CODE "cmake_language(DEFER CALL ${step} dwell_${part})")
  endforeach()
endfunction()

function(dwell_share_objects library)
  get_target_property(borrowed ${library} SOURCES)
  list(FILTER borrowed INCLUDE REGEX "TARGET_OBJECTS")
  target_sources(${library}_objects INTERFACE $<TARGET_OBJECTS:${library}> ${borrowed})
  target_include_directories(${library}_objects INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/include)
  get_target_property(dependencies ${library} LINK_LIBRARIES)
  list(TRANSFORM dependencies REPLACE "^dwell::(.+)$" "dwell_\\1_objects")
  target_link_libraries(${library}_objects INTERFACE ${dwell_abseil_archive} ${dependencies})
  target_link_options(${library}_objects INTERFACE LINKER:--exclude-libs,libdwell_abseil.a)
endfunction()
