// What the page shows of each kind of record, and of very many.

#include "tests/review/browser/page_logs.h"

namespace dwell::review {
namespace {

TEST_F(PageInBrowser, AnIncidentOpensIntoItsEvidence) {
  Browser browser(PageOf(FleetRecords()));
  browser.Click(".incident > summary", "900.0 ms");
  EXPECT_THAT(browser.Text(".breakdown"), HasSubstr("900.0 ms blocked in journal, a mutex"));
  EXPECT_THAT(browser.Texts(".chain > li"),
              ElementsAre("mutex, held by \"compactor\", thread 816 CompactLog",
                          "file lock, held by \"backup\", pid 90: asleep"));

  browser.Click(".incident > summary", "300.0 ms");
  browser.Click(".breakdown summary", "10 of 30 samples");
  EXPECT_THAT(browser.Texts(".stack"), ElementsAre("BurnChecksums Serve", "Rehash Serve"));
  EXPECT_THAT(browser.Text(".breakdown"), HasSubstr("commands EVAL client 10.0.0.7:4100"));

  browser.Click(".incident > summary", "100.0 ms");
  EXPECT_THAT(browser.Text(".breakdown"),
              AllOf(HasSubstr("90% gzip"), HasSubstr("Its thread Not measured"),
                    HasSubstr("Counters, over 52.0 ms"), HasSubstr("missing wait deadline"),
                    HasSubstr("while it could not run")));
  EXPECT_THAT(browser.Text("main"), Not(HasSubstr("resource")));

  EXPECT_THAT(browser.Rows("#counters"), Contains(ElementsAre("enqueue", "3 slow", "7")));
  browser.Search("mq2");
  EXPECT_THAT(browser.Rows("#counters"), ElementsAre(ElementsAre("enqueue", "2 slow", "9")));
}

TEST_F(PageInBrowser, FlowsKeysAndSpansAreThoseOfTheText) {
  Simulate("a.jsonl", "log.summary_interval = '500ms'");
  const std::string text = Out("dwell report a.jsonl --by source --html page.html | tr -s ' '");
  Browser browser("page.html");
  const auto in_text = [&text](const Words& cells) {
    std::string line;
    for (const std::string& cell : cells) line += cell.empty() ? "" : " " + cell;
    return text.find(line + "\n") != std::string::npos;
  };
  for (const char* section : {"#flows", "#keys"})
    EXPECT_THAT(browser.Rows(section), AllOf(SizeIs(Gt(2)), Each(Truly(in_text)))) << section;
  const Words span = browser.Rows("#spans").at(0);
  EXPECT_TRUE(in_text({span[2], span[1], span[0], span[3], span[4], span[5], span[6]}));

  // All of the time, as a selection, adds the slices up to the same counts.
  const auto counts = [&browser] {
    return browser.Texts(":is(#flows, #keys) td:nth-child(2), #spans td:nth-child(4)");
  };
  const Words whole = counts();
  browser.Open("page.html#from=1970-01-01T00:00Z&to=2999-01-01T00:00Z");
  EXPECT_THAT(browser.Text("#keys"), HasSubstr("within 5%"));
  EXPECT_EQ(counts(), whole);

  browser.Click("#keys a", "quotes");
  EXPECT_THAT(browser.Texts(".flow > summary"),
              AllOf(Not(IsEmpty()), Each(HasSubstr("source=quotes"))));
  browser.Click(".flow > summary");
  EXPECT_THAT(browser.Texts(".waterfall .label"), Contains(HasSubstr("in enqueue")));
  EXPECT_THAT(Out(browser.Text(".flow code")), HasSubstr("Stages, in order"));
  browser.Click(".waterfall a");
  EXPECT_THAT(browser.Text(".incident[open]"), HasSubstr("The slowest flow that it held up"));
}

TEST_F(PageInBrowser, ReadsExactlyTheKeysThatAreWritten) {
  // With these, each key that may be absent is present somewhere.
  Simulate("demo.jsonl");
  std::vector<json> records = FleetRecords();
  records.push_back(SlowRecord(0, 0, R"({"kind": "exit", "how": "killed", "signal": 9,
      "open_events": [{"seq": 1, "event": "enqueue"}]})"));
  json spans;
  for (char name = 'a'; name <= 'z'; ++name) spans[std::string(1, name)] = {{"count", 1}};
  records.push_back(SummaryOfMinute(20, 10));
  records.back()["interval"]["spans"] = spans;
  Browser browser(PageOf(records, "demo.jsonl") + "#watch-keys");
  EXPECT_THAT(browser.Eval("tryEverything()"), IsEmpty());
  EXPECT_THAT(browser.Text("#left-out"), HasSubstr("6 spans"));
  browser.Search("mq2 serve");
  EXPECT_THAT(browser.Eval("keysNeverWritten()"), IsEmpty());
  EXPECT_THAT(browser.Eval("keysNeverRead()"), IsEmpty());
}

TEST_F(PageInBrowser, StaysSmallAtAHundredThousandSlowEvents) {
  Out(R"(awk 'BEGIN { for (i = 0; i < 100000; i++) { us = 20001 + i * 7919 % 900000; printf "{\
\"v\":1,\"kind\":\"slow\",\"time\":\"2026-01-05T%02d:%02d:%02dZ\",\"host\":\"mq%d\",\"run\":\"%d\",\
\"seq\":%d,\"event\":\"enqueue\",\"cost_us\":%d,\"other_us\":%d,\"verdict\":\"%s\"}\n",\
i / 10800, i / 180 % 60, i / 3 % 60, i % 5, i % 5, i + 1, us, us, us < 30000 ? "preempted" : "cpu" } }' >a.jsonl)");
  EXPECT_THAT(Out("dwell report a.jsonl --html page.html"), HasSubstr("100,000 events were slow"));
  EXPECT_LT(ReadText("page.html").size(), 2'000'000u);
  Browser browser("page.html");
  EXPECT_THAT(browser.Text("#left-out"), HasSubstr("All but the worst 1,000 incidents"));
  browser.Search("mq3");
  browser.Click(".incident > summary");
  EXPECT_THAT(browser.Text("#tiles"), HasSubstr("20,000 slow records"));
  EXPECT_THAT(browser.Text("#incidents"), HasSubstr("--host mq3 --html"));
  EXPECT_LT(browser.Eval("every('*').length"), 2'000);
  // None of these is among the worst.
  browser.Search("mq3 preempted 02:00-04:00");
  EXPECT_THAT(browser.Texts(".incident"), Not(IsEmpty()));
}

}  // namespace
}  // namespace dwell::review
