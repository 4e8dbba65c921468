// Awkward tags and names, recorded by the real library, stay text in every output.

#include <thread>

#include "dwell/dwell.h"
#include "tests/review/browser/browser.h"
#include "tests/review/harness.h"

namespace dwell::review {
namespace {

constexpr char kMarkup[] = "</script><img src=x onerror=injected=1>";

class UsersText : public InFolder {
 protected:
  void SetUp() override {
    Options options;
    options.threshold = std::chrono::milliseconds(1);
    options.log.path = folder / "recorded.jsonl";
    options.log.readable = false;
    options.limits.stop_deadline = std::chrono::seconds(30);
    ASSERT_TRUE(Start(options).ok());
    {
      Event event(ProfileManager::Get(0), RegisterEvent("tagged"), Now());
      event.Tag("markup", kMarkup);
      event.Tag("=1+1", "\"a\" 'b'\nnext\x1b[31m");
      event.Tag("bytes", "caf\xe9 <!--<script>");
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    Stop();
    // A log may come from anywhere, so names and paths get the same treatment.
    std::vector<json> records = RecordsOf("recorded.jsonl");
    for (json& record : records) {
      record["host"] = "</script>\x1b[2J\nhost";
      if (record.contains("event")) record["event"] = "a;b\n\x1b[2J<img>";
      if (record["kind"] != "slow") continue;
      record["other_us"] = 0;
      record["buckets"] = {{"@b;\n\xc2\x9b",
                            {{"total_us", 1000},
                             {"file", "=cmd|' /C calc'!A0"},
                             {"line", 1},
                             {"function", "+f(\"x\",\n)"}}}};
    }
    WriteLog("a.jsonl", records);
  }
};

TEST_F(UsersText, NothingActsOnATerminal) {
  for (const std::string command :
       {"report", "report --json", "show", "diff a.jsonl", "hotspots", "hotspots --csv",
        "hotspots --folded", "hotspots --annotate", "timeline -o -"}) {
    const Finished ran = Sh("dwell " + command + " a.jsonl");
    EXPECT_EQ(ran.code, 0) << command;
    for (const char* raw : {"\x1b", "\xc2\x9b", "\xe9", "\nnext", "\nhost", "b\n"})
      EXPECT_THAT(ran.out + ran.err, Not(HasSubstr(raw))) << command;
  }
  EXPECT_THAT(Out("dwell show a.jsonl"),
              AllOf(HasSubstr(kMarkup), HasSubstr(R"(next\u001b[31m)"), HasSubstr("caf\uFFFD")));
}

TEST_F(UsersText, JsonKeepsIt) {
  EXPECT_EQ(ReportOf("a.jsonl")["incidents"][0]["record"]["tags"]["=1+1"],
            "\"a\" 'b'\nnext\x1b[31m");
  EXPECT_THAT(json::parse(Out("dwell timeline a.jsonl -o -")).dump(), HasSubstr(kMarkup));
}

TEST_F(UsersText, CsvHasNoFormulaAndFoldedStacksNoExtraFrame) {
  EXPECT_EQ(LinesOf(Out("dwell hotspots a.jsonl --csv")).at(1),
            R"csv(line,1000.000,0.000,"'=cmd|' /C calc'!A0",1,"'+f(""x"",\n)")csv"
            "\r");
  EXPECT_THAT(Out("dwell hotspots a.jsonl --folded"), MatchesRegex("[^;\n]+;[^;\n]+ 1000\n"));
}

TEST_F(UsersText, ThePageShowsItAndRunsNothing) {
  if (!IsInstalled("chromium")) GTEST_SKIP() << "chromium is not on the PATH";
  Out("dwell report a.jsonl --html page.html");
  Browser browser("page.html");
  browser.Click(".incident > summary");
  EXPECT_EQ(browser.Eval("'injected' in window || document.images.length > 0"), false);
  EXPECT_THAT(browser.Text(".breakdown"),
              AllOf(HasSubstr(kMarkup), HasSubstr("=1+1"), HasSubstr("caf\uFFFD <!--<script>")));
}

}  // namespace
}  // namespace dwell::review
