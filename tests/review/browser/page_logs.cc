#include "tests/review/browser/page_logs.h"

namespace dwell::review {
namespace {

json FiguresOfBins(const std::vector<double>& values_us, const std::vector<int>& counts) {
  int count = 0;
  double total_us = 0;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    count += counts[i];
    total_us += counts[i] * values_us[i];
  }
  return {{"count", count},
          {"total", total_us},
          {"min", values_us.front()},
          {"max", values_us.back()},
          {"bins", {{"mid", values_us}, {"count", counts}}}};
}

std::string MinuteText(int minute) {
  return "2026-01-05T09:" + std::to_string(minute) + ":00.000000Z";
}

// Functions that a JIT has named need no binary.
constexpr char kNamedFunctions[] = R"("modules": [
    {"name": "Serve"}, {"name": "WaitForJournal"}, {"name": "SyncSegment"},
    {"name": "BurnChecksums"}, {"name": "Rehash"}, {"name": "CompactLog"}])";

json FleetIncident(int seq, double cost_us, const std::string& fields) {
  return SlowRecord(seq, cost_us, "{" + fields + ", " + kNamedFunctions + "}");
}

}  // namespace

std::string PageInBrowser::PageOf(const std::vector<json>& records, const std::string& flags) {
  WriteLog("a.jsonl", records);
  Out("dwell report a.jsonl --html page.html " + flags);
  return "page.html";
}

json SummaryOfMinute(int minute, double cost_us, const std::string& changes) {
  json record = json::parse(R"({"v": 1, "kind": "summary", "host": "mq1", "run": "aa11",
                                "pid": 811, "resource": 0, "event": "enqueue"})");
  record["time"] = MinuteText(minute + 1);
  record["interval"] = {{"start", MinuteText(minute)},
                        {"count", 1000},
                        {"slow", 0},
                        {"delay_us", FiguresOfBins({5}, {1000})},
                        {"cost_us", FiguresOfBins({cost_us}, {1000})},
                        {"buckets", {{"copy", {{"count", 1000}, {"total", 160 * cost_us}}}}}};
  record.merge_patch(json::parse(changes));
  return record;
}

std::vector<json> FleetRecords() {
  std::vector<json> records = {
      FleetIncident(1, 900'000, R"(
          "time": "2026-01-05T09:12:30.000000Z", "verdict": "blocked", "why": "waited for a mutex",
          "buckets": {"journal": {"count": 1, "total_us": 900000, "file": "journal.cc", "line": 7}},
          "thread": {"cpu_us": 0, "runqueue_us": 0, "blocked_us": 900000},
          "causes": [{"verdict": "blocked", "took_us": 900000, "place": "journal", "on": "a mutex"}],
          "tags": {"topic": "orders"}, "pmu": {"page-faults": 3},
          "recent": [{"seq": 0, "event": "ack", "begin_us": 900000, "cost_us": 15000}],
          "locks": [
            {"lock": "mutex", "holder": {"tid": 816, "name": "compactor", "frames": [[5, 1]]}},
            {"lock": "file_lock", "holder": {"pid": 90, "name": "backup", "doing": "asleep"}}],
          "stacks": {"samples": [{"count": 9, "waiting": true, "frames": [[1, 1], [0, 1]]}]})"),
      FleetIncident(2, 400'000, R"(
          "time": "2026-01-05T09:14:07.000000Z", "host": "mq2", "run": "bb22", "verdict": "blocked",
          "why": "slept", "other_us": 400000, "pmu": {"page-faults": 5},
          "thread": {"cpu_us": 0, "runqueue_us": 0, "blocked_us": 400000},
          "wait": {"state": "disk_wait", "syscall": "fdatasync"},
          "stacks": {"samples": [{"count": 4, "waiting": true, "frames": [[2, 1], [0, 1]]}]})"),
      FleetIncident(3, 300'000, R"(
          "time": "2026-01-05T09:16:00.000000Z", "host": "mq2", "run": "bb22", "why": "ran",
          "other_us": 300000, "thread": {"cpu_us": 300000, "runqueue_us": 0, "blocked_us": 0},
          "request": {"client": "10.0.0.7:4100", "protocol": "resp", "commands": {"EVAL": 1}},
          "pmu": {"page-faults": 13}, "others": [{"tid": 3, "name": "gc", "doing": "running"}],
          "stacks": {"samples": [{"count": 20, "frames": [[3, 1], [0, 1]]},
                                 {"count": 10, "frames": [[4, 1], [0, 1]]}]})"),
      FleetIncident(4, 100'000, R"(
          "time": "2026-01-05T09:18:00.000000Z", "host": "mq10", "run": "cc33", "event": "flush",
          "verdict": "preempted", "why": "had no CPU", "other_us": 100000,
          "competitors": [{"name": "gzip", "pid": 77, "count": 1, "share": 0.9}],
          "pmu_window_us": 52000, "pmu": {"page-faults": 0}, "stacks_missing": "not_running",
          "evidence_missing": {"wait": "deadline"})"),
      json::parse(R"({"v": 1, "kind": "victims", "time": "2026-01-05T09:12:31.000000Z",
          "host": "mq1", "run": "aa11", "thread_index": 0, "wave": 2, "wave_us": 900000,
          "culprit": {"thread_index": 0, "seq": 1}, "count": 50, "max_delay_us": 880000})")};
  for (int minute = 10; minute < 20; ++minute) {
    records.push_back(SummaryOfMinute(minute, 10));
    if (minute == 12) {
      records.back()["interval"]["slow"] = 51;
      records.back()["interval"]["delay_us"] =
          FiguresOfBins({5, 1e5, 2e5, 3e5, 5e5, 88e4}, {950, 10, 10, 10, 10, 10});
    }
    records.push_back(SummaryOfMinute(minute, 200, R"({"host": "mq2", "run": "bb22"})"));
    records.push_back(SummaryOfMinute(minute, 40, R"({"host": "mq10", "run": "cc33"})"));
  }
  return records;
}

}  // namespace dwell::review
