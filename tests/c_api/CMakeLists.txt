dwell_test(c_api_test
  SOURCES c_caller.c control_test.cc flows_test.cc misuse_test.cc recording_test.cc settings_test.cc
  LIBRARIES dwell::telemetry nlohmann_json::nlohmann_json)
