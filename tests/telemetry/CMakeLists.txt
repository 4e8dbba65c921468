dwell_test(telemetry_test
  SOURCES
    accounting_test.cc allocations.cc allocator_fault_test.cc capture_ring_test.cc clock_test.cc
    causes_test.cc control_test.cc coroutines_test.cc culprits_test.cc fast_path_test.cc
    flows_test.cc flush_test.cc history_test.cc recovery_test.cc late_binding_test.cc requests_test.cc
    hardened_unit_test.cc inheritance_test.cc lifecycle_test.cc
    limits_test.cc log_test.cc metrics_test.cc real_kernel_test.cc recording_test.cc
    settings_test.cc signal_handler_test.cc slow_log_test.cc standard_output_test.cc
    statistics_test.cc unloading_test.cc unwinder_test.cc verdict_test.cc width_test.cc
    ../pmu/fake_kernel.cc
  LIBRARIES dwell::telemetry spdlog::spdlog nlohmann_json::nlohmann_json)
target_link_options(telemetry_test PRIVATE LINKER:--wrap=_Znwm)  # See allocations.h.

foreach(plugin with_a_site with_dwell)
  add_library(plugin_${plugin} MODULE plugins/${plugin}.cc)
  dwell_target(plugin_${plugin})
  add_dependencies(telemetry_test plugin_${plugin})
  string(TOUPPER ${plugin} name)
  target_compile_definitions(telemetry_test PRIVATE
    DWELL_PLUGIN_${name}="$<TARGET_FILE:plugin_${plugin}>")
endforeach()
set(public_headers ${PROJECT_SOURCE_DIR}/telemetry/include)
target_include_directories(plugin_with_a_site PRIVATE ${public_headers})
target_link_libraries(plugin_with_dwell PRIVATE dwell::telemetry)
target_link_options(plugin_with_dwell PRIVATE LINKER:--exclude-libs,ALL)

# With no warning flag, as a host might compile.
add_test(NAME Misuse.ATemporaryEventOrCostIsDiagnosed
  COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -I${public_headers}
    ${CMAKE_CURRENT_SOURCE_DIR}/misuse/temporaries.cc)
set(warning "[0-9]+: warning: [^\n]*nodiscard")
set_tests_properties(Misuse.ATemporaryEventOrCostIsDiagnosed PROPERTIES
  PASS_REGULAR_EXPRESSION "temporaries.cc:6:${warning}.*temporaries.cc:7:${warning}")
