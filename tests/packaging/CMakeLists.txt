# dwell_packaging_test(NAME SCRIPT [ARGUMENT...])
function(dwell_packaging_test name script)
  add_test(NAME Packaging.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
  set_tests_properties(Packaging.${name} PROPERTIES
    ENVIRONMENT "CC=${CMAKE_C_COMPILER};CXX=${CMAKE_CXX_COMPILER}"
    LABELS packaging
    SKIP_RETURN_CODE 77
    TIMEOUT 900)
endfunction()

dwell_packaging_test(FetchedAndAddedAsASubdirectory from_source.sh)
set_tests_properties(Packaging.FetchedAndAddedAsASubdirectory PROPERTIES COST 100)  # Start it first.
dwell_packaging_test(HeadersStandAloneUnderGcc headers.sh gcc g++ disabled)
dwell_packaging_test(HeadersStandAloneUnderClang headers.sh clang clang++ enabled)
dwell_packaging_test(DisablingLeavesNoSymbol disabled.sh)
dwell_packaging_test(RunWaitsForAptsLocks apt_lock.sh)
if(DWELL_INSTALL)
  dwell_packaging_test(InstalledTreeWorksAfterAMove installed.sh ${PROJECT_BINARY_DIR})
  dwell_packaging_test(DebRunsTheMainJob deb.sh ${PROJECT_BINARY_DIR})
  # Both write install_manifest.txt in the build folder.
  set_tests_properties(Packaging.InstalledTreeWorksAfterAMove Packaging.DebRunsTheMainJob
    PROPERTIES RESOURCE_LOCK install)
endif()

if(DWELL_BUILD_EXAMPLES)
  add_test(NAME Examples.ZeroMqBrokerNamesItsStall
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/zeromq_example.sh $<TARGET_FILE:dwell-example-zeromq>)
  add_test(NAME Examples.AsioPipelineBlamesTheCommit
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/asio_example.sh $<TARGET_FILE:dwell-example-asio>)
  add_test(NAME Examples.TheWalkthroughNamesTheCompactor
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/compactor_example.sh $<TARGET_FILE:dwell-example-compactor>)
  set_tests_properties(Examples.ZeroMqBrokerNamesItsStall Examples.AsioPipelineBlamesTheCommit
    Examples.TheWalkthroughNamesTheCompactor
    PROPERTIES TIMEOUT 120)
endif()
