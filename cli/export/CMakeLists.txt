target_sources(dwell PRIVATE export.cc follower.cc otlp_client.cc)
