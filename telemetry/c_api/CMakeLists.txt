target_sources(dwell_telemetry PRIVATE control.cc flows.cc recording.cc settings.cc statistics.cc)
