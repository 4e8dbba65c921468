#include <cmath>
#include <thread>

#include "tests/c_api/c_api_fixture.h"
#include "tests/c_api/c_caller.h"

namespace dwell {
namespace {

using CApiRecording = CApiTest;

TEST_F(CApiRecording, EachBucketGetsItsOwnTime) {
  StartOnManualClock();
  const dwell_tick ready_at = dwell_now();
  PassUs(7);
  dwell_event event = dwell_event_begin(3, turn_, ready_at);
  PassUs(100);
  dwell_cost outer = DWELL_COST_BEGIN(send_);
  PassUs(20);
  {
    DWELL_SCOPED_COST(alloc_);
    PassUs(5);
  }
  dwell_cost_end(&outer);
  DWELL_LAP(&event, recv_);
  PassUs(1000);
  dwell_event_end(&event);

  const dwell_event_stats& stats = OnlyStats();
  EXPECT_EQ(stats.resource, 3);
  EXPECT_STREQ(stats.event, "turn");
  EXPECT_DOUBLE_EQ(stats.delay.total_us, 7);
  EXPECT_DOUBLE_EQ(stats.cost.total_us, 1125);
  ASSERT_EQ(stats.bucket_count, 3U);
  EXPECT_STREQ(stats.buckets[0].name, "alloc");
  EXPECT_DOUBLE_EQ(stats.buckets[0].total_us, 5);
  EXPECT_DOUBLE_EQ(stats.buckets[1].total_us, 100);
  EXPECT_DOUBLE_EQ(stats.buckets[2].total_us, 20);
}

TEST_F(CApiRecording, ScopesOfBothLanguagesNest) {
  StartOnManualClock();
  {
    const Event event(ProfileManager::Get(0), RegisterEvent("turn"));
    DWELL_SCOPED_COST(recv_);
    PassUs(3);
    const Cost cost(RegisterBucket("alloc"));
    PassUs(40);
  }
  const dwell_event_stats& stats = OnlyStats();
  ASSERT_EQ(stats.bucket_count, 2U);
  EXPECT_DOUBLE_EQ(stats.buckets[0].total_us, 40);
  EXPECT_DOUBLE_EQ(stats.buckets[1].total_us, 3);
}

TEST_F(CApiRecording, ARecordHasSourceLinesCountsAndTags) {
  dwell_options_set_threshold_ns(options_, 0);
  Start();
  dwell_event event = dwell_event_begin(0, turn_, dwell_now() - 1000);
  EXPECT_TRUE(dwell_event_recording(&event));
  const int lap_line = TakeLap(&event, recv_);
  const int scope_line = LeaveScopeByReturn(alloc_);
  const int cost_line = BeginAndEndCost(send_);
  dwell_event_count(&event, dequeued_, 5);
  dwell_event_count(&event, dequeued_, -2);
  dwell_event_tag(&event, "queue", "orders");
  dwell_event_tag_bytes(&event, "topic", "a/b/c", 3);
  dwell_event_end(&event);
  EXPECT_FALSE(dwell_event_recording(&event));

  std::vector<nlohmann::json> records = StopAndRead("slow");
  ASSERT_EQ(records.size(), 1U);
  nlohmann::json& buckets = records[0]["buckets"];
  EXPECT_EQ(buckets["recv"]["line"], lap_line);
  EXPECT_EQ(buckets["alloc"]["line"], scope_line);
  EXPECT_EQ(buckets["send"]["line"], cost_line);
  EXPECT_EQ(buckets["send"]["function"], "BeginAndEndCost");
  EXPECT_THAT(buckets["send"]["file"].get<std::string>(), testing::EndsWith("c_caller.c"));
  EXPECT_EQ(records[0]["counts"]["dequeued"], 3);
  EXPECT_EQ(records[0]["tags"], nlohmann::json({{"queue", "orders"}, {"topic", "a/b"}}));
  EXPECT_THAT(readable_.All(), testing::Contains(testing::HasSubstr(":0:1 (queue=orders")));

  const dwell_event_stats& stats = OnlyStats();
  ASSERT_EQ(stats.counter_count, 1U);
  EXPECT_STREQ(stats.counters[0].name, "dequeued");
  EXPECT_EQ(stats.counters[0].total, 3);
  EXPECT_EQ(snapshot_->health.slow_written, 1U);
}

TEST_F(CApiRecording, TakesHandedInTicksAndSpans) {
  StartOnManualClock();
  EXPECT_EQ(dwell_ns_to_ticks(2500), 2500U);
  EXPECT_DOUBLE_EQ(dwell_ticks_to_us(2500), 2.5);
  const dwell_tick now = dwell_now();
  dwell_event event = dwell_event_begin_at(0, turn_, now - 90'000, now - 50'000);
  DWELL_ADD_COST(&event, recv_, 20'000);
  dwell_event_end_span(&event, request_, now - 300'000);
  dwell_event_end_at(&event, now - 20'000);
  dwell_record_span(0, turn_, request_, now - 900'000, now - 100'000);

  const dwell_event_stats& stats = OnlyStats();
  EXPECT_DOUBLE_EQ(stats.delay.max_us, 40);
  EXPECT_DOUBLE_EQ(stats.cost.max_us, 30);
  ASSERT_EQ(stats.bucket_count, 1U);
  EXPECT_DOUBLE_EQ(stats.buckets[0].total_us, 20);
  ASSERT_EQ(stats.span_count, 1U);
  EXPECT_STREQ(stats.spans[0].name, "request");
  EXPECT_DOUBLE_EQ(stats.spans[0].min_us, 300);
  EXPECT_DOUBLE_EQ(stats.spans[0].max_us, 800);
}

TEST_F(CApiRecording, PercentilesAreWithinOnePercentAndUnknownIsNan) {
  StartOnManualClock();
  for (int us = 1; us <= 1000; ++us) Record(0, turn_, us * 1000);
  const dwell_event_stats& stats = OnlyStats();
  EXPECT_EQ(stats.count, 1000U);
  EXPECT_DOUBLE_EQ(stats.cost.mean_us, 500.5);
  EXPECT_NEAR(dwell_percentile_us(&stats.cost, 50), 500, 5);
  EXPECT_NEAR(dwell_percentile_us(&stats.cost, 99), 990, 9.9);
  EXPECT_DOUBLE_EQ(dwell_percentile_us(&stats.cost, 100), 1000);
  EXPECT_TRUE(std::isnan(stats.delay.mean_us));
  EXPECT_TRUE(std::isnan(dwell_percentile_us(&stats.delay, 50)));
}

TEST_F(CApiRecording, APreparedThreadMapsNoMoreMemory) {
  StartOnManualClock();
  const auto bytes_for_an_event = [&] {
    const std::uint64_t before = Take().health.memory_bytes;
    dwell_event event = dwell_event_begin(0, turn_, dwell_now());
    DWELL_LAP(&event, alloc_);
    DWELL_LAP(&event, recv_);
    dwell_event_end_span(&event, request_, dwell_now());
    dwell_event_end(&event);
    return Take().health.memory_bytes - before;
  };
  // The figure includes the merged statistics, which the first event of any thread adds to.
  EXPECT_GT(bytes_for_an_event(), 0U);
  std::thread([&] {
    const dwell_bucket buckets[] = {alloc_, recv_};
    dwell_prepare_thread(0, turn_, buckets, 2, &request_, 1);
    EXPECT_EQ(bytes_for_an_event(), 0U);
  }).join();
}

TEST_F(CApiRecording, ACostThatOutlivesItsEventChargesNoOther) {
  StartOnManualClock();
  dwell_event event = dwell_event_begin(0, turn_, DWELL_NO_TICK);
  dwell_cost cost = DWELL_COST_BEGIN(alloc_);
  dwell_event_end(&event);
  event = dwell_event_begin(0, turn_, DWELL_NO_TICK);
  PassUs(30);
  dwell_cost_end(&cost);
  dwell_event_end(&event);
  EXPECT_EQ(OnlyStats().count, 2U);
  EXPECT_EQ(OnlyStats().bucket_count, 0U);
}

TEST_F(CApiRecording, AMarkReachesTheLog) {
  Start();
  dwell_mark(nullptr);
  dwell_mark("leader changed");
  const std::vector<nlohmann::json> marks = StopAndRead("mark");
  ASSERT_EQ(marks.size(), 1U);
  EXPECT_THAT(marks[0].dump(), testing::HasSubstr("leader changed"));
}

TEST_F(CApiRecording, PrometheusTextNamesTheEvent) {
  Start();
  Record(0, turn_, 1000);
  char* text = dwell_prometheus_text();
  EXPECT_THAT(text, testing::HasSubstr("# TYPE dwell_"));
  EXPECT_THAT(text, testing::HasSubstr("event=\"turn\""));
  dwell_text_free(text);
}

}  // namespace
}  // namespace dwell
