dwell_test(pmu_test
  SOURCES
    counters_test.cc
    events_test.cc
    fake_kernel.cc
    formula_test.cc
    perf_stat_test.cc
    profile_test.cc
    tables_test.cc
    user_read_test.cc
  LIBRARIES dwell::pmu rapidcheck)

if(DWELL_BUILD_TOOLS)
  foreach(check list eval errors stat agrees_with_perf)
    add_test(NAME pmu_command.${check}
      COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/command.sh $<TARGET_FILE:dwell> ${check})
    set_tests_properties(pmu_command.${check} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 120)
  endforeach()
endif()
