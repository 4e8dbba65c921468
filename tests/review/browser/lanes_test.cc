// The lanes of every thread, around an incident and before a death.

#include "telemetry/format/dump_coding.h"
#include "tests/review/browser/page_logs.h"

namespace dwell::review {
namespace {

// From 0.5 s to 2 s of mq1's monotonic clock. Thread 815 is in `enqueue` from 1 s on. Thread 816
// runs 10,000 acks from 0.9 s on, and has no history before that. Thread 817 is idle.
void WriteThreeThreadDump() {
  const std::string head = json::parse(R"({
      "v": 1, "kind": "dump", "dump_version": 1, "time": "2026-01-05T09:12:31.000000Z",
      "start": "2026-01-05T09:12:29.500000Z", "host": "mq1", "run": "aa11", "pid": 811,
      "from_us": 900000, "to_us": 2000000, "count": 10001,
      "types": [{"event": "enqueue", "state": "open"}, {"event": "ack"}],
      "marks": [{"at_us": 1200000, "text": "failover"}],
      "threads": [
        {"run": "aa11", "thread_index": 0, "tid": 815, "from_us": 500000, "count": 1},
        {"run": "aa11", "thread_index": 1, "tid": 816, "thread_name": "io", "from_us": 900000,
         "count": 10000},
        {"run": "aa11", "thread_index": 2, "tid": 817, "from_us": 500000, "count": 0}]})")
                               .dump();
  std::string events;
  format::EventCoder().Encode({.seq = 1, .begin_ns = 1'000'000'000, .cost_ns = 1'000'000'000},
                              events);
  format::EventCoder coder;
  for (std::uint32_t seq = 10'000; seq > 0; --seq) {
    coder.Encode({.seq = seq, .type = 1, .begin_ns = 900'000'000 + seq * 100'000, .cost_ns = 9000},
                 events);
  }
  WriteText("a.dump", head + "\n" + events);
}

TEST_F(PageInBrowser, LanesComeFromTheDumpOrElseFromTheRecord) {
  WriteThreeThreadDump();
  std::vector<json> records = FleetRecords();
  records[0]["dump"] = "a.dump";
  records[1]["dump"] = "gone.dump";
  records[2]["meanwhile"] = json::parse(R"({
      "window_us": 300000, "covered_us": 300000, "busy": 3, "idle": 1,
      "idle_threads": [{"tid": 817}],
      "busy_threads": [{"tid": 816, "count": 40, "longest": [
        {"seq": 7, "event": "flush", "begin_us": 3050000, "cost_us": 200000}]}]})");
  Browser browser(PageOf(records));

  browser.Click(".incident > summary", "900.0 ms");
  EXPECT_THAT(browser.Texts(".lanes .label"), ElementsAre("815", "817", "816 (io)"));
  EXPECT_THAT(browser.Texts(".track .subject"), ElementsAre("enqueue #1: 900.0 ms"));
  EXPECT_THAT(browser.Text(".breakdown"),
              AllOf(HasSubstr("From the dump a.dump"), HasSubstr("+200 ms \"failover\"")));
  EXPECT_THAT(browser.Texts(".track .many"), SizeIs(AllOf(Gt(100), Le(160))));
  EXPECT_EQ(
      browser.Eval("every('.track .many').reduce((all, bar) => all + parseInt(bar.title), 0)"),
      10'000);
  // Every lane past the dump's end, and thread 816 before its history begins.
  EXPECT_THAT(browser.Texts(".track .unknown"), SizeIs(4));

  browser.Click(".incident > summary", "400.0 ms");
  EXPECT_THAT(browser.Text(".breakdown"), HasSubstr("\"gone.dump\" is not beside the logs"));

  browser.Click(".incident > summary", "300.0 ms");
  EXPECT_THAT(browser.Texts(".lanes .label"), ElementsAre("815", "816", "817"));
  EXPECT_THAT(browser.Text(".breakdown"),
              AllOf(HasSubstr("No dump covers this incident"), HasSubstr("flush #7: 200.0 ms"),
                    HasSubstr("Left out: 2 threads")));
}

TEST_F(PageInBrowser, ADeathLeadsAndOpensIntoItsLastMoments) {
  WriteThreeThreadDump();
  std::vector<json> records = FleetRecords();
  records.push_back(SlowRecord(0, 0, R"({"kind": "exit", "program": "broker", "how": "unknown",
      "recovered": true, "dump": "a.dump", "open_events": [{"seq": 1, "event": "enqueue",
      "tid": 815, "cost_us": 1000000, "bucket": "journal", "tags": {"topic": "orders"}}]})"));
  Browser browser(PageOf(records));
  EXPECT_THAT(browser.Text("#findings li"), StartsWith("broker (pid 811) on mq1 died"));
  EXPECT_THAT(browser.Text("#scale"), HasSubstr("events were slow"));
  EXPECT_THAT(browser.Text("#tiles"), StartsWith("1 process died"));

  browser.Click(".death > summary");
  browser.Reload();
  EXPECT_THAT(browser.Rows("#deaths"),
              ElementsAre(ElementsAre("1.00 s", "enqueue #1", "815", "journal", "topic=orders")));
  EXPECT_THAT(browser.Texts(".track .subject"), ElementsAre("enqueue #1: 1.00 s, and not ended"));
  browser.Search("mq2");
  EXPECT_THAT(browser.Text("#deaths"), HasSubstr("None died in the selection"));
}

}  // namespace
}  // namespace dwell::review
