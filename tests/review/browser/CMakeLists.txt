target_sources(review_test PRIVATE ../browser_test.cc)
