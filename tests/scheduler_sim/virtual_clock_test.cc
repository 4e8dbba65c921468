// dwell under the virtual clock, where its figures can be held against theory.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "tests/scheduler_sim/sim_process.h"

namespace dwell::sim {
namespace {

using namespace ::testing;

class VirtualClockTest : public InFolder {
 protected:
  void Simulate(const std::string& arguments, const std::string& log = "log") {
    const auto [code, output] = RunSim(arguments + " --virtual-clock --log " + log);
    ASSERT_EQ(code, 0) << output;
  }

  // The last one, which covers the whole run.
  nlohmann::json EnqueueSummary() const {
    nlohmann::json last;
    for (const nlohmann::json& summary : RecordsOf("log", "summary")) {
      if (summary.at("event") == "enqueue") last = summary;
    }
    return last;
  }

  double DelayUs(const char* figure) const { return EnqueueSummary().at("delay_us").at(figure); }

  static constexpr double kServiceUs = 100;

  void ExpectMM1(const std::string& workload, double load) {
    Simulate(Shipped(workload));
    const double mean_us = kServiceUs * load / (1 - load);
    // A wait is longer than t with the chance load * exp(-(1 - load) * t / service).
    const double p99_us = kServiceUs * std::log(100 * load) / (1 - load);
    EXPECT_NEAR(DelayUs("mean"), mean_us, 0.03 * mean_us);
    EXPECT_NEAR(DelayUs("p99"), p99_us, 0.05 * p99_us);
  }

  void ExpectMD1(const std::string& workload, double load) {
    Simulate(Shipped(workload));
    const double mean_us = kServiceUs * load / (2 * (1 - load));
    EXPECT_NEAR(DelayUs("mean"), mean_us, 0.03 * mean_us);
  }
};

TEST_F(VirtualClockTest, DelayMatchesMM1AtHalfLoad) { ExpectMM1("mm1-50", 0.5); }
TEST_F(VirtualClockTest, DelayMatchesMM1AtFourFifthsLoad) { ExpectMM1("mm1-80", 0.8); }
TEST_F(VirtualClockTest, DelayMatchesMD1AtHalfLoad) { ExpectMD1("md1-50", 0.5); }
TEST_F(VirtualClockTest, DelayMatchesMD1AtFourFifthsLoad) { ExpectMD1("md1-80", 0.8); }

TEST_F(VirtualClockTest, TheSameSeedGivesTheSameBytes) {
  const std::string demo = Shipped("demo") + " --mode profile --fault-log ";
  // Records name their dumps, which are named after the log. So both runs get one name.
  Simulate(demo + "a.faults", "a.jsonl");
  Out("for file in a.*; do mv $file b${file#a}; done");
  Simulate(demo + "a.faults", "a.jsonl");
  EXPECT_EQ(Out("cat a.*.dump | cksum"), Out("cat b.*.dump | cksum"));
  for (const std::string suffix : {".jsonl", ".profile.jsonl", ".faults"}) {
    EXPECT_NE(ReadText("a" + suffix), "");
    EXPECT_TRUE(ReadText("a" + suffix) == ReadText("b" + suffix)) << suffix;
  }
  Simulate(demo + "c.faults --seed 2", "c.jsonl");
  EXPECT_NE(ReadText("a.faults"), ReadText("c.faults"));
}

TEST_F(VirtualClockTest, PercentilesDoNotHideAStall) {
  Simulate(Shipped("one-stall"));
  const nlohmann::json summary = EnqueueSummary();
  EXPECT_EQ(summary.at("count").get<int>(), 1000);
  EXPECT_NEAR(summary.at("cost_us").at("p99").get<double>(), 10, 0.1);
  EXPECT_NEAR(DelayUs("p99"), 90'000, 1500);

  const nlohmann::json& bins = summary.at("interval").at("delay_us").at("bins");
  int delayed = 0;
  for (std::size_t i = 0; i < bins.at("mid").size(); ++i) {
    if (bins.at("mid").at(i) > 1) delayed += bins.at("count").at(i).get<int>();
  }
  EXPECT_NEAR(delayed, 100, 2);

  // One incident: every slow event but the culprit names it.
  std::vector<nlohmann::json> slow = RecordsOf("log", "slow");
  ASSERT_EQ(slow.at(0).at("verdict").get<std::string>(), "blocked");
  const int culprit = slow.at(0).at("seq");
  slow.erase(slow.begin());
  for (const nlohmann::json& line : RecordsOf("log", "victims")) slow.push_back(line);
  int victims = 0;
  for (const nlohmann::json& line : slow) {
    EXPECT_EQ(line.at("culprit").at("seq").get<int>(), culprit);
    victims += line.value("count", 1);
  }
  EXPECT_NEAR(victims, 80, 1);  // Those that waited for more than the threshold.
  EXPECT_EQ(summary.at("slow").get<int>(), victims + 1);
}

TEST_F(VirtualClockTest, TheDemoShowsFiveVerdictsAndAStuckEventWithManyVictims) {
  Simulate(Shipped("demo"));
  std::vector<std::string> verdicts;
  for (const nlohmann::json& slow : RecordsOf("log", "slow")) {
    verdicts.push_back(slow.at("verdict"));
  }
  EXPECT_THAT(verdicts, IsSupersetOf({"cpu", "blocked", "page_faults", "preempted", "queued"}));
  const nlohmann::json victims = RecordsOf("log", "victims").at(0);
  EXPECT_GT(victims.at("count").get<int>(), 200);
  EXPECT_EQ(victims.at("culprit").at("seq").get<int>(),
            RecordsOf("log", "stuck").at(0).at("seq").get<int>());
}

}  // namespace
}  // namespace dwell::sim
