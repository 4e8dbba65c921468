// dwell's verdict on each kind of fault, against the simulator's record of what it injected.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>

#include "tests/scheduler_sim/sim_process.h"

namespace dwell::sim {
namespace {

using namespace ::testing;

// A stall delays the ones after it, since one thread runs them all. Each waits for a new message.
// A thread behind a hog can get its CPU back late, and the next fault must not strike that event
// too.
constexpr char kOneOfEach[] = R"(
    duration = "1700ms"
    fault = [{kind = "sleep", at = "50ms", duration = "120ms", bucket = "dequeue"},
             {kind = "held_lock", at = "200ms", duration = "120ms", bucket = "alloc"},
             {kind = "blocking_pipe", at = "350ms", duration = "120ms", bucket = "free"},
             {kind = "sigstop", at = "500ms", duration = "120ms", bucket = "ack"},
             {kind = "late_behind_event", at = "650ms", duration = "120ms"},
             {kind = "late_behind_hog", at = "800ms", duration = "120ms"},
             {kind = "cpu_hog", at = "1150ms", duration = "120ms", bucket = "send"},
             {kind = "spin", at = "1300ms", duration = "120ms", bucket = "copy"},
             {kind = "fresh_pages", at = "1450ms", duration = "120ms", bucket = "recv"}]
    [[resource]]
    peer_workers = 0
    destinations = ["a"]
    source = {name = "in", to = ["a"]})";

// By kind of fault: the verdict on the event that it struck, and the bucket or cause named.
std::map<std::string, std::string> VerdictsOnOneOfEach(const std::string& flags) {
  const auto [code, output] =
      RunSim(WriteText("w.toml", kOneOfEach) + " --log log --fault-log faults" + flags);
  EXPECT_EQ(code, 0) << output;
  std::vector<nlohmann::json> records = RecordsOf("log", "slow");
  std::ranges::sort(records, {}, [](const auto& slow) { return slow.value("seq", 0); });

  std::map<std::string, std::string> verdicts;
  for (const nlohmann::json& fault : RecordsOf("faults")) {
    const double middle_us = fault.value("begin_us", 0.0) + fault.value("duration_us", 0.0) / 2;
    const auto struck = std::ranges::find_if(records, [&](const nlohmann::json& slow) {
      return slow.at("tid") == fault.at("tid") && slow.at("event") == fault.at("event") &&
             slow.value("begin_us", 0.0) + slow.value("cost_us", 0.0) > middle_us;
    });
    if (struck == records.end()) continue;
    verdicts[fault.at("kind")] = struck->value("verdict", "") + " " +
                                 struck->value("delay_cause", struck->value("worst_bucket", ""));
  }
  return verdicts;
}

using FaultVerdicts = InFolder;

TEST_F(FaultVerdicts, AreExactInVirtualTime) {
  EXPECT_THAT(VerdictsOnOneOfEach(" --virtual-clock"),
              UnorderedElementsAre(
                  Pair("sleep", "blocked dequeue"), Pair("held_lock", "blocked alloc"),
                  Pair("blocking_pipe", "blocked free"), Pair("sigstop", "paused ack"),
                  Pair("late_behind_event", "queued behind_event"),
                  Pair("late_behind_hog", "queued runqueue"), Pair("cpu_hog", "preempted send"),
                  Pair("spin", "cpu copy"), Pair("fresh_pages", "page_faults recv")));
}

// On a loaded machine a stall that needs the CPU really is preempted, so that is right too.
TEST_F(FaultVerdicts, HoldOnTheRealKernel) {
  if (!std::filesystem::exists("/proc/thread-self/schedstat")) GTEST_SKIP() << "no schedstat";
  std::map<std::string, std::string> verdicts = VerdictsOnOneOfEach(" --threshold 60ms");
  EXPECT_EQ(verdicts["sleep"], "blocked dequeue");
  EXPECT_EQ(verdicts["held_lock"], "blocked alloc");
  EXPECT_EQ(verdicts["blocking_pipe"], "blocked free");
  EXPECT_EQ(verdicts["sigstop"], "paused ack");
  EXPECT_EQ(verdicts["late_behind_event"], "queued behind_event");
  EXPECT_EQ(verdicts["late_behind_hog"], "queued runqueue");
  EXPECT_EQ(verdicts["cpu_hog"], "preempted send");
  EXPECT_THAT(verdicts["spin"], AnyOf("cpu copy", "preempted copy"));
  EXPECT_THAT(verdicts["fresh_pages"], AnyOf("page_faults recv", "preempted recv"));
}

}  // namespace
}  // namespace dwell::sim
