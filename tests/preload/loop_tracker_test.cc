#include "telemetry/preload/loop_tracker.h"

#include <gtest/gtest.h>

#include <utility>

namespace dwell::preload {
namespace {

using Role = LoopTracker::Role;

class LoopTrackerTest : public testing::Test {
 protected:
  Role Classify(const Wait& wait, bool is_missed = false) {
    return tracker_.Classify(wait, !std::exchange(first_, false), is_missed, 20'000);
  }
  void Establish(const Wait& loop) {
    for (int i = 0; i < 5; ++i) ASSERT_EQ(Classify(loop), Role::kLoop);
  }
  Wait Deeper(std::int64_t timeout_us) const { return {&sites_[1], 500, timeout_us, -1, 1}; }

  const char sites_[3] = {};
  const Wait epoll_loop_{&sites_[0], 1000, 100'000, 3, 1};

 private:
  LoopTracker tracker_;
  bool first_ = true;
};

TEST_F(LoopTrackerTest, ALoopStaysALoopWhateverItsTimeout) {
  Establish(epoll_loop_);
  for (const std::int64_t timeout_us : {std::int64_t{0}, std::int64_t{1}, kForever}) {
    EXPECT_EQ(Classify({&sites_[0], 1000, timeout_us, 3, 1}), Role::kLoop);
  }
}

TEST_F(LoopTrackerTest, ATimedPollBelowAnEpollLoopIsAHandlers) {
  Establish(epoll_loop_);
  EXPECT_EQ(Classify(Deeper(0)), Role::kHandler);
  EXPECT_EQ(Classify(Deeper(5'000'000)), Role::kHandler);
  EXPECT_EQ(Classify(epoll_loop_), Role::kLoop);
}

TEST_F(LoopTrackerTest, AWaitWithNoLimitIsAHandlersOnlyBelowALoopThatIsSure) {
  Classify(epoll_loop_);
  EXPECT_EQ(Classify(Deeper(kForever)), Role::kLoop);
  Establish(epoll_loop_);
  EXPECT_EQ(Classify(Deeper(kForever)), Role::kHandler);
}

TEST_F(LoopTrackerTest, AHandlerThatKeepsWorkWaitingNeverBecomesTheLoop) {
  Establish(epoll_loop_);
  for (int i = 0; i < 100; ++i)
    ASSERT_EQ(Classify(Deeper(10'000), /*is_missed=*/true), Role::kHandler);
}

TEST_F(LoopTrackerTest, APollAtStartUpDoesNotHideTheLoopThatFollows) {
  Classify({&sites_[2], 2000, 5'000'000, -1, 1});
  Establish(epoll_loop_);
}

TEST_F(LoopTrackerTest, AHandlerThatNeverStopsWaitingWasALoop) {
  Establish(epoll_loop_);
  int waits = 0;
  while (waits < 100 && Classify(Deeper(10'000)) == Role::kHandler) ++waits;
  EXPECT_EQ(waits, 64);
  Establish(Deeper(10'000));
}

}  // namespace
}  // namespace dwell::preload
