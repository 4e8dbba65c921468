// A report must agree with the facts: what became of a stuck event, and what the logs lack.

#include "tests/review/harness.h"

namespace dwell::review {
namespace {

using Facts = InFolder;

json Stuck() {
  return SlowRecord(5, 0, R"({"kind": "stuck", "age_us": 8e6, "bucket": "sync",
                              "tags": {"queue": "orders"}})");
}

json Killed() {
  return SlowRecord(0, 0, R"({"kind": "exit", "how": "killed", "signal": 9,
                              "open_events": [{"tid": 815, "seq": 5, "event": "enqueue"}]})");
}

json StuckEnd(const std::string& how) {
  return SlowRecord(5, 0, R"({"kind": "stuck_end", "age_us": 9e6, "how": ")" + how + "\"}");
}

std::string FirstFinding(const std::string& arguments) {
  return ReportOf(arguments)["findings"][0];
}

TEST_F(Facts, EndedExitedKilledAndUnknownAreToldApart) {
  WriteLog("a.jsonl", {Stuck(), StuckEnd("ended")});
  EXPECT_THAT(ReportOf("a.jsonl")["unfinished"], IsEmpty());
  for (const auto& [last, outcome] : {std::pair(StuckEnd("stop"), "exited"),
                                      {Killed(), "killed"},
                                      {SlowRecord(0, 0, R"({"kind": "header"})"), "unknown"}}) {
    WriteLog("a.jsonl", {Stuck(), last});
    EXPECT_EQ(ReportOf("a.jsonl")["unfinished"][0]["outcome"], outcome);
  }
}

TEST_F(Facts, AHangRanksFirstHasItsTagsIsAHotSpotAndPassesNoLimit) {
  WriteLog("a.jsonl", {SlowRecord(1, 60e6), Stuck()});
  EXPECT_EQ(ReportOf("a.jsonl")["incidents"][0]["id"], "aa11:0:5");
  EXPECT_THAT(Out("dwell report a.jsonl"), HasSubstr("queue=orders"));
  EXPECT_THAT(Out("dwell hotspots a.jsonl"), HasSubstr("sync in enqueue"));
  EXPECT_EQ(Sh("dwell report a.jsonl --max-slow 100").code, 3);
}

TEST_F(Facts, PausesOfOneHostAtOneMomentAreOneIncident) {
  const auto paused = [](const std::string& host, const std::string& run) {
    return SlowRecord(1, 500'000, json{{"verdict", "paused"}, {"host", host}, {"run", run}}.dump());
  };
  WriteLog("a.jsonl", {paused("mq1", "aa"), paused("mq1", "bb"), paused("mq2", "cc")});
  const json incidents = ReportOf("a.jsonl")["incidents"];
  ASSERT_THAT(incidents, SizeIs(2));
  EXPECT_EQ(incidents[0]["paused"]["processes"], 2);
}

TEST_F(Facts, TheFirstLineNamesFiltersAndSkippedLines) {
  WriteText("a.jsonl", SlowRecord(1, 50'000).dump() + "\n{\"v\":1,\"kind\":\"sl\n");
  EXPECT_THAT(FirstFinding("a.jsonl --event enqueue"),
              AllOf(HasSubstr("--event enqueue"), HasSubstr("1 skipped line")));
  EXPECT_EQ(Sh("dwell report a.jsonl --max-slow 100").code, 1);
}

TEST_F(Facts, WhatRotatedAwayIsCountedAndPassesNoLimit) {
  const std::string settings = "threshold = '40us'\n[log]\nburst = 1000\n";
  Simulate("whole.jsonl", settings);
  Simulate("cut.jsonl", settings + "max_size = '256KiB'");
  const json cut = ReportOf("cut*");
  EXPECT_GT(cut["missing_slow_events"], 0);
  EXPECT_THAT(FirstFinding("cut*"), HasSubstr("rotated away"));
  const auto total = [](const std::string& line) { return line.substr(0, line.find(" slow")); };
  EXPECT_EQ(total(FirstFinding("cut*")), total(FirstFinding("whole.jsonl")));
  EXPECT_THAT(ReportOf("whole.jsonl")["not_covered"], IsEmpty());
  EXPECT_EQ(Sh("dwell report cut* --max-slow 1000000").code, 1);
}

TEST_F(Facts, LinesThatARuntimeSplitAreJoined) {
  const std::string line = SlowRecord(1, 50'000).dump();
  const std::string pieces[] = {line.substr(0, 40), line.substr(40, 50), line.substr(90)};
  WriteLog("docker.log", {{{"log", pieces[0]}, {"stream", "stdout"}},
                          {{"log", pieces[1]}, {"stream", "stdout"}},
                          {{"log", "\n"}, {"stream", "stderr"}},
                          {{"log", pieces[2] + "\n"}, {"stream", "stdout"}}});
  WriteText("cri.log", "2026-01-05T09:14:07Z stdout P " + pieces[0] + pieces[1] +
                           "\r\n2026-01-05T09:14:07Z stdout F " + pieces[2] + "\r\n");
  WriteLog("journal.log",
           {{{"MESSAGE", pieces[0] + pieces[1]}, {"CONTAINER_PARTIAL_MESSAGE", "true"}},
            {{"MESSAGE", pieces[2]}}});
  for (const char* file : {"docker.log", "cri.log", "journal.log"}) {
    const json report = ReportOf(file);
    EXPECT_EQ(report["slow_events"], 1) << file;
    EXPECT_EQ(report["skipped_lines"], 0) << file;
  }
}

TEST_F(Facts, AFieldThatJournalctlBlankedNamesItsFlag) {
  WriteLog("a.log", {{{"MESSAGE", SlowRecord(1, 50'000).dump()}}, {{"MESSAGE", nullptr}}});
  EXPECT_THAT(Sh("dwell report a.log").err, HasSubstr("--all"));
}

TEST_F(Facts, ShowObeysAFilterOnVerdicts) {
  WriteLog("a.jsonl",
           {SlowRecord(1, 50'000, R"({"verdict": "blocked"})"), SlowRecord(2, 90'000), Stuck()});
  EXPECT_THAT(Out("dwell show a.jsonl --verdict blocked"), StartsWith("enqueue aa11:0:1"));
}

TEST_F(Facts, RunningOutOfMemoryIsAnError) {
  const Finished ran = Sh(
      R"(seq 9999999 | sed 's/.*/{"v":1,"kind":"slow","time":"2026-01-05T09:14:07Z",)"
      R"("host":"h","run":"r&","event":"e&","cost_us":1}/' | (ulimit -d 200000; dwell report -))");
  EXPECT_EQ(ran.code, 1);
  EXPECT_THAT(ran.err, HasSubstr("memory"));
}

}  // namespace
}  // namespace dwell::review
