# Keeps Abseil's two dozen shared libraries out of a C host, by linking a private copy of the few
# parts that dwell uses. A C++ host links the system's Abseil. The copy is of that same build, so a
# Status can cross from one to the other.
#
# Debian compiles its archives for programs, so only some of them can go into a shared library or a
# host's plug-in. Cord's cannot, and Status refers to Cord for its payloads. dwell neither attaches
# nor is handed a payload, so in the copy those references are weak, and link nothing.
#
# Where no such copy can be made, these stay empty and Abseil is linked as it was found:
set(dwell_abseil_archive "")       # The copy.
set(dwell_abseil_targets "")       # The targets that it stands in for.
set(dwell_abseil_shared_flags "")  # Their shared libraries, for whatever the copy lacks.

# Sets `result` to -lNAME for each shared library that linking the targets brings in.
function(dwell_abseil_link_flags result)
  set(flags "")
  set(seen "")
  set(pending ${ARGN})
  while(pending)
    list(POP_FRONT pending target)
    if(target IN_LIST seen OR NOT target MATCHES "^absl::(.+)$")
      continue()
    endif()
    list(APPEND seen ${target})
    get_target_property(type ${target} TYPE)
    if(type STREQUAL "SHARED_LIBRARY")
      list(APPEND flags -labsl_${CMAKE_MATCH_1})
    endif()
    get_property(dependencies TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES)
    list(APPEND pending ${dependencies})
  endwhile()
  set(${result} ${flags} PARENT_SCOPE)
endfunction()

function(dwell_copy_abseil)
  get_target_property(type absl::status TYPE)
  get_target_property(imported absl::status IMPORTED)
  if(NOT imported OR NOT type STREQUAL "SHARED_LIBRARY" OR NOT CMAKE_OBJCOPY)
    return()
  endif()
  # Hosts will name its libraries without a path.
  get_target_property(location absl::status LOCATION)
  cmake_path(GET location PARENT_PATH folder)
  if(NOT folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
    return()
  endif()

  set(work ${PROJECT_BINARY_DIR}/abseil)
  set(script "create copy.a\n")
  foreach(part status statusor strings strings_internal time strerror raw_logging_internal
               spinlock_wait)
    if(NOT EXISTS ${folder}/libabsl_${part}.a)
      return()
    endif()
    string(APPEND script "addlib ${folder}/libabsl_${part}.a\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/libabsl_${part}.a)
  endforeach()
  # That member is not position-independent, and no other needs it.
  file(WRITE ${work}/copy.mri "${script}delete ostringstream.cc.o\naddmod limit.o\nsave\nend\n")
  # Nor is int128's. Its functions can stay shared, but Duration needs this constant beside it.
  file(WRITE ${work}/limit.cc "#include <absl/numeric/int128.h>\n"
    "const absl::uint128 absl::kuint128max = absl::Uint128Max();\n")

  set(targets absl::status absl::statusor absl::strings absl::time)
  dwell_abseil_link_flags(shared_flags ${targets})
  set(compile ${CMAKE_CXX_COMPILER} -std=c++20 -O2 -fPIC -c limit.cc)
  set(merge ${CMAKE_AR} -M)
  set(weaken ${CMAKE_OBJCOPY} -D --wildcard --weaken-symbol=*Cord* copy.a)
  set(try_link ${CMAKE_CXX_COMPILER} -shared -o trial.so -Wl,-z,defs,-z,text,--exclude-libs,ALL
    -Wl,--whole-archive copy.a -Wl,--no-whole-archive ${shared_flags})
  foreach(step compile merge weaken try_link)
    execute_process(COMMAND ${${step}} WORKING_DIRECTORY ${work} INPUT_FILE ${work}/copy.mri
      RESULT_VARIABLE failed OUTPUT_QUIET ERROR_VARIABLE errors)
    if(failed)
      message(STATUS "dwell: C hosts will load the shared Abseil, as ${step} failed: ${errors}")
      return()
    endif()
  endforeach()
  file(COPY_FILE ${work}/copy.a ${work}/libdwell_abseil.a ONLY_IF_DIFFERENT)

  # What a C host of the static libraries links in place of `targets`.
  add_library(dwell_abseil INTERFACE)
  set_target_properties(dwell_abseil PROPERTIES EXPORT_NAME internal_abseil)
  set(installed ${CMAKE_INSTALL_LIBDIR}/libdwell_abseil.a)
  if(NOT IS_ABSOLUTE ${installed})
    set(installed $<INSTALL_PREFIX>/${installed})
  endif()
  list(JOIN shared_flags "," shared)
  target_link_libraries(dwell_abseil INTERFACE
    $<BUILD_INTERFACE:${work}/libdwell_abseil.a> $<INSTALL_INTERFACE:${installed}>
    -Wl,--exclude-libs,libdwell_abseil.a,--push-state,--as-needed,${shared},--pop-state)

  set(dwell_abseil_archive ${work}/libdwell_abseil.a PARENT_SCOPE)
  set(dwell_abseil_targets ${targets} PARENT_SCOPE)
  set(dwell_abseil_shared_flags ${shared_flags} PARENT_SCOPE)
endfunction()

# Rewrites what a public library links, and what it passes on to its hosts.
function(dwell_keep_abseil_from_c_hosts library)
  get_target_property(passed_on ${library} INTERFACE_LINK_LIBRARIES)
  set_target_properties(${library} PROPERTIES DWELL_PUBLIC_LIBRARIES "${passed_on}")
  if(NOT dwell_abseil_archive)
    return()
  endif()
  list(JOIN dwell_abseil_targets "|" copied)
  list(TRANSFORM passed_on REPLACE "^(\\$<LINK_ONLY:)?(${copied})>?$"
    "$<$<NOT:$<LINK_LANGUAGE:C>>:\\2>")
  if(BUILD_SHARED_LIBS)
    # First, so that it is preferred. exports.map hides it.
    get_target_property(linked ${library} LINK_LIBRARIES)
    set_property(TARGET ${library} PROPERTY LINK_LIBRARIES ${dwell_abseil_archive} ${linked})
    target_link_options(${library} PRIVATE LINKER:--as-needed)
  else()
    list(APPEND passed_on $<$<LINK_LANGUAGE:C>:$<TARGET_NAME:dwell_abseil>>)
  endif()
  set_target_properties(${library} PROPERTIES INTERFACE_LINK_LIBRARIES "${passed_on}")
endfunction()

dwell_copy_abseil()
