// What `dwell run` adds to a log: how processes ended, and what it could not see.

#include "tests/review/browser/browser.h"
#include "tests/review/harness.h"

namespace dwell::review {
namespace {

json ProcessRecord(const char* kind, int pid, const std::string& changes) {
  json record = {{"v", 1},
                 {"kind", kind},
                 {"time", "2026-01-05T09:14:07.000000Z"},
                 {"host", "mq1"},
                 {"run", std::to_string(pid)},
                 {"pid", pid},
                 {"program", "broker"}};
  record.update(json::parse(changes));
  return record;
}

class ServiceLog : public InFolder {
 protected:
  ServiceLog() {
    WriteLog("a.jsonl",
             {ProcessRecord("exit", 811, R"({"how": "exited", "status": 0})"),
              ProcessRecord("exit", 812, R"({"how": "killed", "signal": 11, "open_events": [
                  {"seq": 3, "event": "turn", "tid": 819, "cost_us": 7, "bucket": null},
                  {"seq": 12, "event": "turn", "tid": 815, "cost_us": 40000, "bucket": "read"}]})"),
              ProcessRecord("exit", 813, R"({"how": "unknown", "why": "nothing waited for it"})"),
              ProcessRecord("unmeasured", 814, R"({"why": "it is linked statically"})"),
              ProcessRecord("unmeasured", 815, R"({"why": "it is linked statically"})")});
  }
};

constexpr char kCrash[] =
    "was killed by signal 11, 40.0 ms into a piece of work (#12) in read on thread 815, with 1 "
    "other event open";

TEST_F(ServiceLog, FailuresAndUnmeasuredProcessesAreFindings) {
  const json report = ReportOf("a.jsonl");
  EXPECT_THAT(report["findings"].get<std::vector<std::string>>(),
              ElementsAre(HasSubstr(std::string("broker (pid 812) on mq1 ") + kCrash), _,
                          "broker (pid 814) on mq1 and 1 more process were not measured: it is "
                          "linked statically."));
  const json& exits = report["exits"];
  ASSERT_EQ(exits.size(), 3u);
  EXPECT_EQ(exits[0]["signal"], 11);
  EXPECT_EQ(exits[0]["failed"], true);
  EXPECT_EQ(exits[0]["open_events"][1]["cost_us"], 40000);
  EXPECT_EQ(exits[1]["status"], 0);
  EXPECT_TRUE(exits[2]["status"].is_null());
  EXPECT_EQ(report["unmeasured"][1]["pid"], 815);
  EXPECT_THAT(ReportOf("a.jsonl --host mq2")["exits"], IsEmpty());
}

TEST_F(ServiceLog, TheTextListsFailuresFirst) {
  EXPECT_THAT(Out("dwell report a.jsonl"),
              ContainsRegex("Processes, failures first\n.* 812 .*killed.* 814 .*not measured.* 811 "
                            ".*exited with status 0.* 813 .*unknown way +nothing waited for it"));
  EXPECT_THAT(Out("dwell report a.jsonl --top 1"),
              AllOf(HasSubstr("failures first (--top shows more)"), Not(HasSubstr(" 811 "))));
}

TEST_F(ServiceLog, ThePageListsThemToo) {
  if (!IsInstalled("chromium")) GTEST_SKIP() << "chromium is not on the PATH";
  Out("dwell report a.jsonl --html page.html");
  const std::vector<Words> rows = Browser("page.html").Rows("#processes");
  ASSERT_EQ(rows.size(), 5u);
  EXPECT_THAT(rows[0], ElementsAre("812", "broker", "2026-01-05 09:14:07.000", "mq1", kCrash, ""));
}

TEST_F(ServiceLog, ShowSaysWhatIsMissingAndWhatTheCountersCover) {
  const std::string missing = R"("evidence_missing": {"stacks": "past its deadline"})";
  WriteLog("b.jsonl", {SlowRecord(1, 50'000, "{" + missing + R"(, "pmu_window_us": 52000})"),
                       SlowRecord(2, 0, "{" + missing + R"(, "kind": "stuck", "age_us": 9})")});
  const auto says_missing = ContainsRegex("Evidence that is missing\n +stacks +past its deadline");
  EXPECT_THAT(Out("dwell show b.jsonl --id 1"),
              AllOf(says_missing, HasSubstr("the counters cover a window of 52.0 ms")));
  EXPECT_THAT(Out("dwell show b.jsonl --id 2"), says_missing);
}

TEST_F(ServiceLog, EveryHealthCounterIsReportedEvenOneOfALaterVersion) {
  WriteLog("b.jsonl", {ProcessRecord("health", 811, R"({"reentered": 2, "from_the_future": 3})")});
  EXPECT_THAT(
      ReportOf("b.jsonl")["findings"].get<std::vector<std::string>>(),
      ElementsAre(_, HasSubstr("from_the_future reached 3"), HasSubstr("reentered reached 2")));
}

}  // namespace
}  // namespace dwell::review
