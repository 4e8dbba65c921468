// The report, its filters and limits, and `show`, on logs small enough to work out by hand.

#include "tests/review/harness.h"

namespace dwell::review {
namespace {

class SmallLog : public InFolder {
 protected:
  SmallLog() {
    const std::string wave = R"("wave": 2, "wave_us": 50000, "delay_cause": "behind_event")";
    WriteLog(
        "a.jsonl",
        {SlowRecord(1, 50'000, R"({"verdict": "blocked", "tags": {"queue": "orders"},
             "buckets": {"alloc": {"count": 1, "total_us": 50000, "file": "/src/pool.cc", "line": 7}},
             "typical": {"buckets": {"alloc": {"p50": 2, "p99": 9}}, "metrics": {"ipc": 1.9, "mpki": 3}},
             "metrics": {"ipc": 0.25, "mpki": null},
             "recent": [{"seq": 0, "event": "timer", "begin_us": 999000, "cost_us": 4}]})"),
         SlowRecord(2, 10, "{" + wave + R"(, "verdict": "queued", "delay_us": 45000,
             "culprit": {"seq": 1, "cost_us": 50000}})"),
         SlowRecord(0, 0, "{" + wave + R"(, "kind": "victims", "culprit": {"seq": 1}, "count": 40,
             "max_delay_us": 48000})"),
         SlowRecord(0, 0, R"({"kind": "loss", "suppressed": 40, "dropped": 3})"),
         SlowRecord(1, 90'000, R"({"host": "mq2", "run": "bb22", "resource": 1, "event": "send",
             "time": "2026-01-05T11:00:00.250000Z", "delay_us": null})")});
  }
};

TEST_F(SmallLog, ARunOutsideTheTimeRangeIsNotCounted) {
  WriteLog("b.jsonl", {SlowRecord(0, 0, R"({"kind": "header"})")});
  EXPECT_THAT(Out("dwell report a.jsonl b.jsonl --since '2026-01-05 10:00'"),
              HasSubstr("in 1 run on mq2"));
}

TEST_F(SmallLog, IncidentsComeWorstFirstWithTheirVictims) {
  const json report = ReportOf("a.jsonl");
  EXPECT_EQ(report["slow_events"], 3);
  EXPECT_EQ(report["suppressed"], 40);
  EXPECT_EQ(report["dropped"], 3);
  const json& incidents = report["incidents"];
  ASSERT_EQ(incidents.size(), 2u);
  EXPECT_EQ(incidents[0]["id"], "bb22:0:1");
  EXPECT_EQ(incidents[0]["time"], "2026-01-05T11:00:00.250000Z");
  EXPECT_TRUE(incidents[0]["delay_us"].is_null());
  EXPECT_EQ(incidents[1]["victims"], 41);
  EXPECT_EQ(incidents[1]["max_victim_delay_us"], 48'000);
}

TEST_F(SmallLog, FindingsSayWhatWhereWhenAndWhy) {
  EXPECT_THAT(Out("dwell report a.jsonl"),
              AllOf(StartsWith("Findings\n  46 events were slow"),
                    HasSubstr("enqueue was blocked in alloc (pool.cc:7): 36% of the time lost. "
                              "Once, for 50.0 ms, at 09:14:07, on mq1."),
                    HasSubstr("40 suppressed"), HasSubstr("3 dropped"),
                    HasSubstr("41 events late behind it"), HasSubstr("ipc 0.25 (usually 1.9)")));
}

TEST_F(SmallLog, Filters) {
  const std::pair<std::string, int> cases[] = {{"--since '2026-01-05 10:00'", 1},
                                               {"--until 2026-01-05T10:00:00Z", 2},
                                               {"--until 2026-01-05T10:00:00+01:00", 0},
                                               {"--resource 1", 1},
                                               {"--event enqueue", 2},
                                               {"--host mq2", 1},
                                               {"--run aa", 2},
                                               {"--verdict blocked,cpu", 2},
                                               {"--tag queue=orders", 1},
                                               {"--tag queue=orders --verdict cpu", 0}};
  for (const auto& [filter, count] : cases)
    EXPECT_EQ(ReportOf(filter + " a.jsonl")["slow_events"], count) << filter;
}

TEST_F(SmallLog, BadUsageExitsWithTwo) {
  for (const std::string arguments :
       {"", "a.jsonl --verdict slow", "a.jsonl --since teatime", "a.jsonl --tag queue",
        "a.jsonl --max-p99 20", "a.jsonl --max-slow -1", "a.jsonl --html a.jsonl"}) {
    const Finished ran = Sh("dwell report " + arguments);
    EXPECT_EQ(ran.code, 2) << arguments;
    EXPECT_NE(ran.err, "");
  }
}

TEST_F(SmallLog, ABreachedLimitExitsWithThree) {
  EXPECT_EQ(Sh("dwell report a.jsonl --max-slow 46").code, 0);
  EXPECT_EQ(Sh("dwell report a.jsonl --max-slow 45").code, 3);
  // A limit that cannot be checked must not pass.
  EXPECT_EQ(Sh("dwell report a.jsonl --max-p99 1s").code, 1);
  Simulate("b.jsonl");
  EXPECT_EQ(Sh("dwell report b.jsonl --max-p99 1s --max-delay-p99 1s").code, 0);
  EXPECT_EQ(Sh("dwell report b.jsonl --max-p99 0.1us").code, 3);
  EXPECT_EQ(Sh("dwell report b.jsonl --max-delay-p99 0.1us").code, 3);
}

TEST_F(SmallLog, ShowPutsAnEventBesideItsTypicalFigures) {
  EXPECT_THAT(Out("dwell show a.jsonl"), StartsWith("send bb22:0:1: cpu"));
  EXPECT_THAT(Out("dwell show a.jsonl --id aa11:0:1"),
              AllOf(ContainsRegex("alloc +50.0 ms +100% +1 +2.00 us +9.00 us .*pool.cc:7"),
                    ContainsRegex("ipc +0.25 +1.9\n"), ContainsRegex("mpki +- +3\n"),
                    HasSubstr("Thread\n  not measured\n"), ContainsRegex("1.00 ms +timer")));
  EXPECT_EQ(Sh("dwell show a.jsonl --id 77").code, 1);
}

TEST_F(SmallLog, AnEventThatNeverEndedIsAFinding) {
  const json stuck = SlowRecord(5, 0, R"({"kind": "stuck", "age_us": 8e6, "why": "in fsync"})");
  WriteLog("hung.jsonl", {stuck});
  EXPECT_THAT(Out("dwell report hung.jsonl"), HasSubstr("still stuck when the log ended"));
  WriteLog("ended.jsonl", {stuck, SlowRecord(5, 9e6)});
  EXPECT_THAT(ReportOf("ended.jsonl")["unfinished"], IsEmpty());
}

}  // namespace
}  // namespace dwell::review
