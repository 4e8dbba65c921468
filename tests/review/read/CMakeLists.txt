# These need only the log reader, so the sanitizer builds run them too.
dwell_test(reader_threads_test SOURCES reader_threads_test.cc
  LIBRARIES dwell_log_reader nlohmann_json::nlohmann_json)
dwell_test(record_reader_test SOURCES record_reader_test.cc
  LIBRARIES dwell_log_reader nlohmann_json::nlohmann_json)
