// What a report makes of the culprits in its records.

#include "tests/review/harness.h"

namespace dwell::review {
namespace {

using Blamed = InFolder;

json Waiter(int tid, double cost_us, const std::vector<int>& holders, bool is_deadlock = false) {
  json record =
      SlowRecord(1, cost_us, R"({"verdict": "blocked", "code": {"path": ["Route", "Dispatch"]}})");
  record["tid"] = record["thread_index"] = tid;
  record["causes"] = {{{"verdict", "blocked"},
                       {"took_us", cost_us},
                       {"function", "Route"},
                       {"obstacle", "mutex"},
                       {"on", "on a mutex held by thread \"compactor\""}}};
  for (const int holder : holders)
    record["locks"].push_back(
        {{"lock", "mutex"}, {"holder", {{"tid", holder}, {"name", "compactor"}}}});
  if (is_deadlock) record.update({{"kind", "stuck"}, {"age_us", cost_us}, {"deadlock", true}});
  return record;
}

TEST_F(Blamed, AHolderAndItsWaitersAreOneIncident) {
  std::vector<json> records = {SlowRecord(7, 90'000, R"({"event": "compact"})")};
  for (int tid = 1; tid <= 200; ++tid) records.push_back(Waiter(tid, 50'000 + 300 * tid, {815}));
  WriteLog("a.jsonl", records);
  const json incidents = ReportOf("a.jsonl")["incidents"];
  ASSERT_THAT(incidents, SizeIs(1));
  EXPECT_EQ(incidents[0]["event"], "compact");
  EXPECT_EQ(incidents[0]["waiters"], 200);
}

TEST_F(Blamed, WaitersAreOneIncidentThoughTheHolderRecordsNothing) {
  json later = Waiter(3, 30'000, {9});
  later["time"] = "2026-01-05T09:15:00Z";
  WriteLog("a.jsonl", {Waiter(1, 50'000, {9}), Waiter(2, 40'000, {1, 9}), later});
  const json incidents = ReportOf("a.jsonl")["incidents"];
  ASSERT_THAT(incidents, SizeIs(2));
  EXPECT_EQ(incidents[0]["waiters"], 1);
}

TEST_F(Blamed, ADeadlockIsOneIncident) {
  WriteLog("a.jsonl", {Waiter(1, 8e6, {2, 1}, true), Waiter(2, 8e6, {1, 2}, true),
                       Waiter(3, 7e6, {2, 1, 2}, true)});
  EXPECT_THAT(ReportOf("a.jsonl")["incidents"], SizeIs(1));
}

TEST_F(Blamed, FindingsGroupByFunctionAndEndWithAStepThatFits) {
  json other = Waiter(2, 10'000, {});
  other["causes"][0] = {
      {"verdict", "blocked"}, {"took_us", 10'000}, {"function", "Log"}, {"obstacle", "full_pipe"}};
  WriteLog("a.jsonl", {Waiter(1, 90'000, {9}), other});
  EXPECT_THAT(Out("dwell report a.jsonl"),
              AllOf(ContainsRegex("blocked in Route, on a mutex held by thread \"compactor\": "
                                  "90%[^\n]*Next: move the holder"),
                    ContainsRegex("blocked in Log: 10%[^\n]*Next: find out why its reader"),
                    HasSubstr("path: Route < Dispatch")));
}

TEST_F(Blamed, AStrippedProgramWithNoBuildIdIsTotalledByFunctionUnderTheNameItWasStartedBy) {
  WriteText("a.c", "int main(void) { for (volatile int i = 0; i < 9; ++i); return 0; }");
  Out("cc -Wl,--build-id=none -o real-name a.c");
  const std::uint64_t start = std::stoul(Out("nm real-name | grep ' main$'"), nullptr, 16);
  Out("strip real-name");
  json record = SlowRecord(1, 30'000, R"({"other_us": 30000})");
  for (const int offset : {4, 11})
    record["stacks"]["samples"].push_back({{"count", 1}, {"frames", {{0, start + offset}}}});
  record["modules"] = {{{"path", folder / "real-name (deleted)"},
                        {"name", "mqd"},
                        {"stamp", LinesOf(Out("stat -c %s@%Y real-name"))[0]}}};
  WriteLog("a.jsonl", {record});
  EXPECT_THAT(Out("dwell hotspots a.jsonl"),
              AllOf(ContainsRegex("30.0 ms +100% +samples +mqd\\+0x"), ContainsRegex("100% +mqd\n"),
                    HasSubstr("dbgsym")));
  Out("touch -d yesterday real-name");
  EXPECT_THAT(Sh("dwell hotspots a.jsonl").err, HasSubstr("has been rebuilt"));
}

}  // namespace
}  // namespace dwell::review
