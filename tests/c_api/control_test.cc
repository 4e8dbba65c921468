#include "tests/c_api/c_api_fixture.h"

namespace dwell {
namespace {

using CApiControl = CApiTest;

TEST_F(CApiControl, ModesChangeForOneResourceOrAll) {
  EXPECT_EQ(dwell_resource_mode(0), DWELL_MODE_OFF);
  StartOnManualClock();
  dwell_resource_set_mode(1, DWELL_MODE_OFF);
  Record(0, turn_, 1000);
  Record(1, turn_, 1000);
  EXPECT_EQ(OnlyStats().resource, 0);
  dwell_set_mode(DWELL_MODE_PROFILE);
  EXPECT_EQ(dwell_resource_mode(1), DWELL_MODE_PROFILE);
}

TEST_F(CApiControl, FlushingAndDumpingAreSafeAtAnyTime) {
  EXPECT_EQ(dwell_flush(), 0);
  EXPECT_EQ(dwell_flush_from_signal(nullptr, -1), 0);
  dwell_dump(nullptr);
  StartOnManualClock();
  EXPECT_EQ(dwell_flush_from_signal("last words", 0), 0);
  EXPECT_EQ(dwell_flush(), 1);
}

TEST_F(CApiControl, TheNarrowestThresholdWins) {
  StartOnManualClock();
  dwell_set_threshold_ns(1000);
  Record(0, turn_, 1000);
  EXPECT_EQ(OnlyStats().slow, 0U);
  Record(0, turn_, 1001);
  EXPECT_EQ(OnlyStats().slow, 1U);
  dwell_resource_set_threshold_ns(0, 5000);
  Record(0, turn_, 4000);
  EXPECT_EQ(OnlyStats().slow, 1U);
  dwell_event_type_set_threshold_ns(turn_, 3000);
  Record(0, turn_, 4000);
  EXPECT_EQ(OnlyStats().slow, 2U);
}

TEST_F(CApiControl, AWindowLeavesLifetimeFiguresAlone) {
  StartOnManualClock();
  Record(0, turn_, 1000);
  dwell_resource_start_window(0);
  Record(0, turn_, 1000);
  EXPECT_EQ(OnlyStats(DWELL_PERIOD_WINDOW).count, 1U);
  EXPECT_EQ(OnlyStats(DWELL_PERIOD_LIFETIME).count, 2U);
}

TEST_F(CApiControl, ASnapshotCanCoverOneResource) {
  StartOnManualClock();
  Record(0, turn_, 1000);
  Record(7, turn_, 1000);
  EXPECT_EQ(Take().event_count, 2U);
  const std::unique_ptr<dwell_snapshot, void (*)(dwell_snapshot*)> one(
      dwell_resource_take_snapshot(7, DWELL_PERIOD_LIFETIME), dwell_snapshot_free);
  ASSERT_EQ(one->event_count, 1U);
  EXPECT_EQ(one->events[0].resource, 7);
}

}  // namespace
}  // namespace dwell
