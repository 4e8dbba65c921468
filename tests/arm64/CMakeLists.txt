# Only for the guest that run.sh boots: these tests change sysctls, and expect QEMU's exact counts.
dwell_test(arm64_test
  SOURCES counting_test.cc slow_event_test.cc smoke_test.cc
  LIBRARIES dwell::telemetry nlohmann_json::nlohmann_json spdlog::spdlog)
target_compile_options(arm64_test PRIVATE -Wno-conversion)  # EXPECT_NEAR takes doubles.

add_executable(arm64_init init.cc)
dwell_target(arm64_init)
