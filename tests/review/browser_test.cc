#include "tests/review/harness.h"

namespace dwell::review {
namespace {

using PageInBrowser = InFolder;

TEST_F(PageInBrowser, AnIncidentOpensAndEveryControlWorks) {
  if (!IsInstalled("chromium")) GTEST_SKIP() << "chromium is not on the PATH";
  Simulate("a.jsonl", "log.summary_interval = '500ms'");
  Out("dwell report a.jsonl --html page.html");
  const json report = ReportOf("a.jsonl");
  json found = Browse("page.html", "use_page.js");

  EXPECT_EQ(found["rows"], report["incidents"].size());
  EXPECT_EQ(found["closed"], true);
  EXPECT_EQ(found["opened"], true);
  const json& worst = report["incidents"][0];
  EXPECT_THAT(found["breakdown"].get<std::string>(),
              AllOf(HasSubstr(worst["record"]["worst_bucket"].get<std::string>()),
                    HasSubstr(worst["id"].get<std::string>())));
  EXPECT_THAT(found["cells"].get<std::vector<int>>(), ElementsAre(Gt(0), Gt(0), Gt(0)));
  EXPECT_EQ(found["openAfterDot"], 2);
  EXPECT_EQ(found["curves"], json({8, 8, 7}));
  EXPECT_THAT(found["frames"], Contains("recv_request"));
  EXPECT_EQ(found["zoomedWidth"], "100%");
  EXPECT_EQ(found["rowsAfterSearch"], 0);
  EXPECT_EQ(found["badNumbers"], false);
  EXPECT_EQ(found["requests"], 0);
}

TEST_F(PageInBrowser, ReadsExactlyTheKeysThatAreWritten) {
  if (!IsInstalled("chromium")) GTEST_SKIP() << "chromium is not on the PATH";
  // With these, each key that may be absent is present somewhere.
  std::vector<json> records = RecordsOf(DWELL_SOURCE_DIR "/tests/review/samples/v1.jsonl");
  for (json& record : records) {
    if (record["kind"] != "slow") continue;
    record["pmu_window_us"] = 52'000;
    record["evidence_missing"] = {{"stacks", "past its deadline"}};
  }
  records.push_back(SlowRecord(0, 0, R"({"kind": "exit", "how": "killed", "signal": 9})"));
  WriteLog("a.jsonl", records);
  Out("dwell report a.jsonl --html page.html");
  json found = Browse("page.html", "compare_keys.js");
  EXPECT_GT(found["read"], 50);
  EXPECT_THAT(found["neverWritten"], IsEmpty());
  EXPECT_THAT(found["neverRead"], IsEmpty());
  EXPECT_EQ(found["unknownVerdict"], false);
  EXPECT_THAT(found["breakdowns"].get<std::string>(),
              AllOf(HasSubstr("the counters' window52.0 ms"),
                    HasSubstr("missing: stackspast its deadline")));
}

TEST_F(PageInBrowser, StaysSmallAtAHundredThousandSlowEvents) {
  if (!IsInstalled("chromium")) GTEST_SKIP() << "chromium is not on the PATH";
  Out(R"(awk 'BEGIN { for (i = 0; i < 100000; i++) { us = 20001 + i * 7919 % 900000; printf "{\
\"v\":1,\"kind\":\"slow\",\"time\":\"2026-01-05T%02d:%02d:%02dZ\",\"host\":\"mq%d\",\"run\":\"%d\",\
\"seq\":%d,\"event\":\"enqueue\",\"cost_us\":%d,\"other_us\":%d,\"verdict\":\"%s\"}\n",\
i / 10800, i / 180 % 60, i / 3 % 60, i % 5, i % 5, i + 1, us, us, i % 3 ? "cpu" : "blocked" } }' >a.jsonl)");
  EXPECT_THAT(Out("dwell report a.jsonl --html page.html"), HasSubstr("100,000 events were slow"));
  EXPECT_LT(ReadText("page.html").size(), 2'000'000u);
  json found = Browse("page.html", "use_page.js");
  EXPECT_EQ(found["opened"], true);
  EXPECT_LT(found["mostElements"], 10'000);
  EXPECT_EQ(found["badNumbers"], false);
}

}  // namespace
}  // namespace dwell::review
