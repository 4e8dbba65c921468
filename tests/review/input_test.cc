// Logs as they really come. Each form must give the clean log's report.

#include "tests/review/harness.h"

namespace dwell::review {
namespace {

class LogForms : public InFolder {
 protected:
  // The summaries make the log several chunks long.
  LogForms() {
    Simulate("a.jsonl", "log.summary_interval = '20ms'", "--duration 1500ms");
    clean_ = ReportOf("a.jsonl");
    lines_ = LinesOf(ReadText("a.jsonl"));
    EXPECT_GT(clean_["slow_events"], 2);
    EXPECT_GT(ReadText("a.jsonl").size(), 512u << 10);
  }

  void ExpectClean(const std::string& command) {
    EXPECT_THAT(json::diff(clean_, json::parse(Out(command))), IsEmpty()) << command;
  }
  void ExpectCleanAfter(const std::string& filter) {
    ExpectClean("cat a.jsonl | " + filter + " | dwell report --json -");
  }

  // The figures are the clean ones, and the skipped lines are these.
  void ExpectSkipped(const std::string& log, const std::vector<std::string>& skipped) {
    const json report = ReportOf(log);
    EXPECT_EQ(report["skipped"], skipped);
    EXPECT_EQ(report["skipped_lines"], skipped.size());
    for (const char* key : {"slow_events", "events", "incidents", "series"})
      EXPECT_TRUE(report[key] == clean_[key]) << key;
  }

  json clean_;
  std::vector<std::string> lines_;
};

TEST_F(LogForms, SeveralFilesAndAFolderOfRotatedOnes) {
  Out("mkdir -p logs/old && sed -n '1,50p' a.jsonl | gzip >logs/old/dwell.jsonl.2.gz && "
      "sed -n '51,120p' a.jsonl >logs/dwell.1.jsonl && sed -n '121,$p' a.jsonl >logs/dwell.jsonl");
  ExpectClean("dwell report --json logs");
  ExpectClean("dwell report --json logs/dwell.jsonl logs/old/* logs/dwell.1.jsonl");
  ExpectClean("dwell report --json logs logs/dwell.jsonl");

  Out("dwell timeline a.jsonl -o logs/trace.json");
  ExpectSkipped("logs", {});
  EXPECT_THAT(Sh("dwell report logs").err, HasSubstr("logs/trace.json:1: not a dwell log"));
}

TEST_F(LogForms, GzipAndStdin) {
  ExpectCleanAfter("cat");
  ExpectCleanAfter("gzip -1");
  ExpectClean("(head -n 9 a.jsonl | gzip; tail -n +10 a.jsonl | gzip) | dwell report --json -");
}

TEST_F(LogForms, Zstd) {
  if (!IsInstalled("zstd")) GTEST_SKIP() << "zstd is not on the PATH";
  ExpectClean("zstd -q a.jsonl && dwell report --json a.jsonl.zst");
}

TEST_F(LogForms, CrlfBomBlankLinesAndNoLastNewline) {
  ExpectCleanAfter(R"(sed 's/$/\r/')");
  ExpectCleanAfter(R"((printf '\357\273\277'; cat))");
  ExpectCleanAfter(R"(sed 's/$/\n\n  /')");
  ExpectCleanAfter("head -c -1");
}

TEST_F(LogForms, BehindAPrefix) {
  ExpectCleanAfter("sed 's/^/Jan 05 09:14:07 mq1 broker[811]: /'");
  ExpectCleanAfter("sed 's/^/2026-01-05T09:14:07.120331Z stdout F /'");
  ExpectCleanAfter("sed 's/^/{broker-1} | /'");
}

TEST_F(LogForms, ThroughJq) {
  if (!IsInstalled("jq")) GTEST_SKIP() << "jq is not on the PATH";
  ExpectCleanAfter("jq -cS .");
  ExpectCleanAfter(R"(jq -cR '{log: (. + "\n"), stream: "stdout"}')");
  ExpectCleanAfter(R"(jq -cR '{_PID: "811", MESSAGE: .}')");
  EXPECT_THAT(Sh("head -n 1 a.jsonl | jq . | dwell report -").err, HasSubstr("with jq, add -c"));
  EXPECT_THAT(Sh("head -n 2 a.jsonl | jq -cs . | dwell report -").err, HasSubstr("a JSON array"));
}

TEST_F(LogForms, InAnyOrderOnAnyNumberOfThreads) {
  ExpectCleanAfter("tac");
  for (const std::string command :
       {"report --json", "report --html -", "hotspots --csv", "timeline -o -", "show"}) {
    EXPECT_TRUE(Out("dwell " + command + " - --threads 1 <a.jsonl") ==
                Out("tac a.jsonl | dwell " + command + " - --threads 7"))
        << command;
  }
}

TEST_F(LogForms, WithNoHeader) {
  Out("tail -n +2 a.jsonl >tail.jsonl; grep '\"kind\":\"slow\"' a.jsonl >grep.jsonl");
  ExpectSkipped("tail.jsonl", {});
  const json report = ReportOf("grep.jsonl");
  EXPECT_EQ(report["slow_events"], clean_["slow_events"]);
  EXPECT_EQ(report["incidents"][0]["id"], clean_["incidents"][0]["id"]);
  EXPECT_TRUE(report["events"].is_null());
}

TEST_F(LogForms, StillBeingWritten) {
  WriteText("b.jsonl", ReadText("a.jsonl") + lines_[1].substr(0, 90));
  ExpectSkipped("b.jsonl", {"b.jsonl:" + std::to_string(lines_.size() + 1) + ": it is cut short"});
  // A writer that pauses within a line.
  ExpectClean("(head -c 5000 a.jsonl; sleep 0.1; tail -c +5001 a.jsonl) | dwell report --json -");
}

TEST_F(LogForms, BadLinesAreCountedAndLocated) {
  std::string text;
  for (std::size_t i = 0; i < 200; ++i) text += lines_[i] + '\n';
  text += lines_[1].substr(0, 90) + '\n';
  text += "panic: out of memory\n";
  text += SlowRecord(1, 1, R"({"cost_us": "12"})").dump() + '\n';
  text += R"({"v":1,"x":)" + std::string(99, '[') + std::string(99, ']') + "}\n";
  text += R"({"v":1,"x":")" + std::string(3 << 20, 'x') + "\"}\n";
  text += "{\"v\":1,\"x\":\"\xff\"}\n";
  text += R"({"v":1,"kind":"from_the_future"})" + std::string("\n");
  text += lines_[1].substr(0, 90);
  for (std::size_t i = 200; i < lines_.size(); ++i) text += lines_[i] + '\n';
  WriteText("b.jsonl", text);
  ExpectSkipped("b.jsonl",
                {"b.jsonl:201: it is cut short", "b.jsonl:202: it holds no JSON",
                 "b.jsonl:203: \"cost_us\" is not a number", "b.jsonl:204: it nests deeper than 32",
                 "b.jsonl:205: it is longer than 1 MiB", "b.jsonl:206: it is not UTF-8",
                 "b.jsonl:208: a torn record is in front of a whole one"});
}

TEST_F(LogForms, ACutArchiveGivesWhatItHoldsAndSaysSo) {
  const Finished ran = Sh("gzip <a.jsonl | head -c -5000 >b.gz && dwell report b.gz");
  EXPECT_EQ(ran.code, 0);
  EXPECT_THAT(ran.out, HasSubstr("Not covered: the end of 1 file"));
  EXPECT_THAT(ran.err, HasSubstr("b.gz: cannot read it to its end"));
}

using NotALog = InFolder;

TEST_F(NotALog, EachHasItsOwnMessage) {
  WriteText("empty", "");
  WriteText("notes", "dear diary\n");
  WriteText("other", "{\"level\":\"info\"}\n");
  WriteLog("newer", {SlowRecord(1, 1), SlowRecord(2, 1, R"({"v": 2})")});
  const std::pair<std::string, std::string> cases[] = {
      {"empty", "empty: the log is empty"},  {"notes", "notes:1: not a dwell log"},
      {"other", R"(has no "v" and "kind")"}, {"newer", "newer:2: this is log format version 2"},
      {"absent", "absent: No such file"},    {".", "no file in this folder"}};
  for (const auto& [name, message] : cases) {
    const Finished ran = Sh("dwell report " + name);
    EXPECT_EQ(ran.code, 1) << name;
    EXPECT_EQ(ran.out, "") << name;
    EXPECT_THAT(ran.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace dwell::review
