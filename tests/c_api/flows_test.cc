#include <gmock/gmock.h>

#include "tests/c_api/c_api_fixture.h"

namespace dwell {
namespace {

using CFlows = CApiTest;

TEST_F(CFlows, EveryPartOfAFlowAndItsKeyAreMeasured) {
  const dwell_key_type topic = dwell_register_key("topic");
  StartOnManualClock();
  dwell_flow flow;
  dwell_flow_begin(&flow, dwell_register_flow("publish"), DWELL_NO_TICK);
  dwell_flow_key(&flow, topic, "orders/1", 6);
  dwell_flow branch;
  dwell_flow_fork(&branch, &flow);
  dwell_flow_drop(&branch);
  PassUs(10);
  dwell_event event = dwell_event_begin_stage(0, turn_, &flow);
  PassUs(20);
  dwell_event_end(&event);
  dwell_flow_wait(&flow, send_);
  PassUs(40);
  dwell_flow_end(&flow);

  const dwell_snapshot& snapshot = Take();
  ASSERT_EQ(snapshot.flow_count, 1U);
  const dwell_flow_stats& stats = snapshot.flows[0];
  EXPECT_EQ(stats.total.total_us, 70);
  EXPECT_EQ(stats.unended, 1U);
  ASSERT_EQ(stats.stage_count, 1U);
  EXPECT_EQ(stats.stage_delays[0].total_us, 10);
  EXPECT_EQ(stats.stage_costs[0].total_us, 20);
  ASSERT_EQ(stats.wait_count, 1U);
  EXPECT_EQ(stats.waits[0].total_us, 40);
  ASSERT_EQ(snapshot.key_count, 1U);
  EXPECT_STREQ(snapshot.keys[0].name, "orders");
}

TEST_F(CFlows, ASuspendedEventWithALateTypeReachesTheHook) {
  dwell_options_set_threshold_ns(options_, 1);
  Lines seen;
  dwell_options_set_on_slow(
      options_, [](void* lines, const dwell_slow_record* slow) { Lines::Add(lines, slow->json); },
      &seen);
  Start();
  dwell_flow empty{};
  dwell_event event = dwell_event_begin_stage(0, turn_, &empty);
  dwell_event_set_type(&event, dwell_register_event("get"));
  dwell_tag_int("client", 7);
  DWELL_SUSPEND(&event, recv_);
  dwell_tag("unrelated", "work");
  dwell_event_resume(&event);
  dwell_event_end(&event);
  dwell_stop();
  ASSERT_EQ(seen.All().size(), 1U);
  const nlohmann::json record = nlohmann::json::parse(seen.All()[0]);
  EXPECT_EQ(record["event"], "get");
  EXPECT_EQ(record["tags"], nlohmann::json({{"client", "7"}}));
  EXPECT_EQ(record["suspended_us"], record["buckets"]["recv"]["total_us"]);
}

}  // namespace
}  // namespace dwell
