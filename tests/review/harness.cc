#include "tests/review/harness.h"

#include <sstream>

namespace dwell::review {

json ReportOf(const std::string& arguments) {
  return json::parse(Out("dwell report --json " + arguments));
}

void WriteLog(const std::string& name, const std::vector<json>& records) {
  std::string text;
  for (const json& record : records) text += record.dump() + '\n';
  WriteText(name, text);
}

void Simulate(const std::string& log, const std::string& settings, const std::string& flags) {
  WriteText("settings.toml", settings);
  Out("dwell-sim \"$SRC/config/workloads/demo.toml\" --virtual-clock --settings settings.toml "
      "--log " +
      log + " " + flags);
}

json SlowRecord(int seq, double cost_us, const std::string& changes) {
  json record = json::parse(R"({
      "v": 1, "kind": "slow", "time": "2026-01-05T09:14:07.000000Z", "host": "mq1", "run": "aa11",
      "pid": 811, "tid": 815, "thread_index": 0, "resource": 0, "event": "enqueue", "delay_us": 5,
      "threshold_us": 20000, "buckets": {}, "nested_us": 0, "other_us": 0, "verdict": "cpu"})");
  record["seq"] = seq;
  record["begin_us"] = seq * 1e6;
  record["cost_us"] = cost_us;
  record.update(json::parse(changes));
  return record;
}

std::vector<std::string> LinesOf(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

}  // namespace dwell::review
