// Reports on dwell-sim's runs, checked against what the simulator knows.

#include <algorithm>
#include <cmath>
#include <map>

#include "tests/review/harness.h"

namespace dwell::review {
namespace {

using SimulatedRun = InFolder;

TEST_F(SimulatedRun, CountsEqualTheSimulatorsOwn) {
  // On real threads, with a threshold that suppresses many records.
  WriteText("settings.toml", "log = {summary_interval = '50ms', readable = false}");
  const json own = json::parse(
      Out("dwell-sim \"$SRC/config/workloads/demo.toml\" --duration 500ms --threshold 20us --json "
          "--settings settings.toml --log a.jsonl"));
  const json report = ReportOf("a.jsonl");
  ASSERT_EQ(report["series"].size(), 8u);
  std::int64_t events = 0;
  std::int64_t slow = 0;
  for (const json& series : report["series"]) {
    const json& resource = own["resources"][series["resource"].get<int>()];
    EXPECT_EQ(series["count"], resource["events"][series["event"].get<std::string>()]);
    if (series["event"] == "enqueue") {
      EXPECT_EQ(series["counts"]["enqueued"], resource["routed"]);
    }
    events += series["count"].get<int>();
    slow += series["slow"].get<int>();
  }
  EXPECT_EQ(report["events"], events);
  EXPECT_GT(slow, 0);
  EXPECT_EQ(slow, report["slow_events"].get<int>() + report["suppressed"].get<int>() +
                      report["dropped"].get<int>());
}

TEST_F(SimulatedRun, PercentilesAgreeWithAnExactSort) {
  if (!IsInstalled("jq")) GTEST_SKIP() << "jq is not on the PATH";
  Simulate("a.jsonl", "mode = 'profile'\nprofile_threshold = 0\nlog.summary_interval = '200ms'",
           "--duration 900ms");
  std::map<std::string, std::vector<double>> values;
  for (const std::string& line : LinesOf(Out(R"jq(jq -r 'select(.kind == "event") |
      ("delay_us", "cost_us") as $f | "\(.resource) \(.event) \($f)=\(.[$f])"' a.profile.jsonl)jq"))) {
    values[line.substr(0, line.find('='))].push_back(std::stod(line.substr(line.find('=') + 1)));
  }
  const json report = ReportOf("a.jsonl");
  ASSERT_EQ(report["series"].size(), 8u);
  for (const json& series : report["series"]) {
    for (const std::string figure : {"delay_us", "cost_us"}) {
      const std::string key =
          series["resource"].dump() + " " + series["event"].get<std::string>() + " " + figure;
      std::vector<double>& sorted = values[key];
      std::sort(sorted.begin(), sorted.end());
      ASSERT_EQ(series["count"], sorted.size()) << key;
      for (const auto& [name, per_mille] :
           {std::pair("p50", 500), {"p90", 900}, {"p99", 990}, {"p999", 999}, {"max", 1000}}) {
        const double exact = sorted[(sorted.size() * per_mille + 999) / 1000 - 1];
        EXPECT_NEAR(series[figure][name].get<double>(), exact, exact / 100) << key << ' ' << name;
      }
    }
  }
}

TEST_F(SimulatedRun, TheTopHotSpotIsTheLineThatSpins) {
  WriteText("spin.toml", R"(
      duration = "50ms"
      resource = {destinations = ["out"], source = {name = "in", to = ["out"]}}
      fault = {kind = "spin", at = "10ms", duration = "1s", bucket = "copy"})");
  Out("dwell-sim spin.toml --log a.jsonl");
  const json worst = ReportOf("a.jsonl")["incidents"][0]["record"];
  ASSERT_EQ(worst["worst_bucket"], "copy");
  const std::string top = LinesOf(Out("dwell hotspots a.jsonl")).at(2);
  if (!worst.contains("stacks")) {
    EXPECT_THAT(top, HasSubstr("enqueue.cc:" + worst["buckets"]["copy"]["line"].dump()));
    GTEST_SKIP() << "no stacks on this host: " << worst.value("stacks_missing", "");
  }
  EXPECT_THAT(top, EndsWith("SpinUntil"));
  if (top.find(".cc:") == std::string::npos) GTEST_SKIP() << "dwell-sim has no debug information";
  EXPECT_THAT(Out("dwell hotspots a.jsonl --annotate --top 1 --sources \"$SRC\""),
              ContainsRegex("% +[0-9]+ +for .*asm volatile"));
}

TEST_F(SimulatedRun, DiffNamesTheBucketThatChanged) {
  const std::string workload = R"(
      duration = "300ms"
      resource = {destinations = ["out"], source = {name = "in", to = ["out"]}})";
  WriteText("before.toml", workload);
  WriteText("after.toml", workload + "\nfault = {kind = 'sleep', at = '100ms', bucket = 'alloc'}");
  Out("for run in before after; do dwell-sim $run.toml --virtual-clock --log $run.jsonl; done");
  EXPECT_THAT(Out("dwell diff before.jsonl after.jsonl"),
              ContainsRegex("recv_request: the mean cost [^\n]* alloc explains (9.|100)%"));
  EXPECT_THAT(Out("dwell diff before.jsonl before.jsonl"), StartsWith("No mean cost changed"));
}

}  // namespace
}  // namespace dwell::review
