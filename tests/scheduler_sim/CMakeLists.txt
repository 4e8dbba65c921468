dwell_test(scheduler_sim_test
  SOURCES ledger_test.cc program_test.cc queues_test.cc recorder_test.cc scheduler_test.cc
          verdicts_test.cc virtual_clock_test.cc workload_test.cc
  LIBRARIES dwell_scheduler dwell_test_programs)
