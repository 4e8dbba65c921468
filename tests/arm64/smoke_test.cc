// The main job on arm64: its clock, its fast path and its system calls.

#include <gtest/gtest.h>

#include <chrono>
#include <thread>

#include "dwell/dwell.h"
#include "tests/arm64/guest.h"
#include "tests/support/logs.h"

namespace dwell::guest {
namespace {

class ArmSmoke : public GuestTest {};

TEST_F(ArmSmoke, TwoThreadsAreCountedAndAStallIsExplained) {
  Options options;
  options.log.path = "smoke.jsonl";
  options.log.readable = false;
  ASSERT_TRUE(Start(options).ok());
  const EventType type = RegisterEvent("request");
  const Bucket journal = RegisterBucket("journal");
  const auto serve = [&](int stalled) {
    for (int i = 0; i < 1000; ++i) {
      const Event event(ProfileManager::Get(0), type);
      const Cost cost(journal);
      if (i == stalled) std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  };
  std::thread(serve, -1).join();
  serve(700);
  Stop();

  EXPECT_EQ(test::SumOf(test::RecordsOf(options.log.path, "summary"), "count"), 2000);
  const std::vector<test::Json> slow = test::RecordsOf(options.log.path, "slow");
  ASSERT_EQ(slow.size(), 1);
  EXPECT_EQ(slow[0].at("verdict"), "blocked");
  EXPECT_NEAR(slow[0].at("cost_us").get<double>(), 50'000, 5000);
  EXPECT_TRUE(slow[0].at("buckets").contains("journal")) << slow[0];
}

}  // namespace
}  // namespace dwell::guest
