#include <cmath>
#include <map>
#include <set>

#include "tests/review/harness.h"

namespace dwell::review {
namespace {

class Trace : public InFolder {
 protected:
  // Checks what Perfetto needs in order to drop nothing, and counts the events by phase.
  std::map<std::string, int> Check(const std::string& name) {
    events_ = json::parse(ReadText(name))["traceEvents"];  // Which refuses NaN.
    std::map<std::string, int> phases;
    std::map<std::string, std::vector<json>> pairs;
    std::map<int, std::vector<Span>> tracks;
    double earliest_us = INFINITY;
    for (const json& event : events_) {
      const std::string phase = event["ph"];
      // An event that is known only from a flow has no resource.
      const bool is_stage = event["cat"] == "lead_up" && !event["args"].contains("resource");
      ++phases[is_stage ? "stage" : phase];
      EXPECT_NE(event["tid"], 0);
      EXPECT_GE(event["ts"], 0);
      if (phase != "M") earliest_us = std::min<double>(earliest_us, event["ts"]);
      if (phase == "X")
        tracks[event["tid"]].push_back({Ns(event["ts"]), Ns(event["ts"]) + Ns(event["dur"])});
      if (phase == "C") {
        EXPECT_TRUE(event["args"].size() == 1 && event["args"].front().is_number()) << event;
      }
      if (!event.contains("id")) continue;
      EXPECT_THAT(event["id"].get<std::string>(), MatchesRegex("0x[0-9a-f]+"));
      pairs[json({event["id"], event["cat"], event["name"]}).dump()].push_back(event);
    }
    EXPECT_LT(earliest_us, 60e6) << "times count from the start of the trace";
    for (auto& [tid, spans] : tracks) CheckNesting(spans);
    for (const auto& [key, ends] : pairs) {
      // A flow can have one stage twice, and its path any number of steps.
      const bool is_path = ends[0]["cat"] == "path";
      if (is_path) CheckPair({ends.front(), ends.back()}, tracks);
      for (std::size_t i = 0; !is_path && i < ends.size(); i += 2)
        CheckPair({ends[i], ends.at(i + 1)}, tracks);
    }
    return phases;
  }

  std::vector<json> Named(const std::string& name) const {
    std::vector<json> found;
    for (const json& event : events_) {
      if (event["name"] == name) found.push_back(event);
    }
    return found;
  }

 private:
  using Span = std::pair<std::int64_t, std::int64_t>;

  // As Perfetto converts it: through a double, and truncated.
  static std::int64_t Ns(const json& us) {
    return static_cast<std::int64_t>(us.get<double>() * 1000);
  }

  // The sort is stable, so a child that was written before its parent fails.
  static void CheckNesting(std::vector<Span>& spans) {
    std::stable_sort(spans.begin(), spans.end(),
                     [](const Span& a, const Span& b) { return a.first < b.first; });
    std::vector<std::int64_t> open_ends;
    for (const auto& [begin, end] : spans) {
      while (!open_ends.empty() && open_ends.back() <= begin) open_ends.pop_back();
      EXPECT_LE(begin, end);
      EXPECT_TRUE(open_ends.empty() || end <= open_ends.back()) << "at " << begin;
      open_ends.push_back(end);
    }
  }

  static void CheckPair(const std::vector<json>& ends, std::map<int, std::vector<Span>>& tracks) {
    EXPECT_LE(ends[0]["ts"], ends[1]["ts"]);
    EXPECT_THAT(ends[0]["ph"].get<std::string>() + ends[1]["ph"].get<std::string>(),
                AnyOf("be", "sf"));
    if (ends[0]["ph"] != "s") return;
    EXPECT_EQ(ends[1]["bp"], "e");
    for (const json& end : ends) {
      const std::int64_t at = Ns(end["ts"]);
      EXPECT_THAT(tracks[end["tid"]], Contains(Pair(Le(at), Ge(at)))) << "an arrow needs a slice";
    }
  }

  json events_;
};

TEST_F(Trace, FollowsPerfettosRules) {
  Simulate("a.jsonl", "mode = 'profile'\nprofile_threshold = '60us'\nlog.summary_interval = '1s'");
  Out("dwell timeline a.jsonl a.profile.jsonl -o trace.json --no-dumps");
  std::map<std::string, int> phases = Check("trace.json");
  for (const char* phase : {"M", "X", "b", "e", "s", "f", "C"})
    EXPECT_GT(phases[phase], 0) << phase;

  Out("dwell timeline a.jsonl a.profile.jsonl -o trace.json --no-dumps --per-resource");
  EXPECT_EQ(Check("trace.0.json")["X"] + Check("trace.1.json")["X"], phases["X"]);

  Out("dwell timeline a.jsonl -o trace.json --id $(dwell report a.jsonl --json | jq -r "
      ".incidents[1].id)");
  EXPECT_GT(Check("trace.json")["X"], 300) << "from its dump";
}

TEST_F(Trace, OfTheSampleLogFollowsThemToo) {
  Out("dwell timeline \"$SRC/tests/review/samples/v1.jsonl\" -o trace.json");
  EXPECT_GT(Check("trace.json")["i"], 0);
}

TEST_F(Trace, BucketsGoAroundANestedEvent) {
  WriteLog("a.jsonl",
           {SlowRecord(2, 400, R"({"begin_us": 5e12, "event": "inner"})"),
            SlowRecord(3, 700.004, R"({"begin_us": 5000000000600.1, "event": "overruns"})"),
            SlowRecord(1, 1400, R"({"begin_us": 4999999999700, "delay_us": 100,
                "buckets": {"copy": {"count": 2, "total_us": 350}, "send": {"total_us": 50}}})"),
            SlowRecord(0, 0, R"({"kind": "mark", "at_us": 5000000002000, "text": "deploy"})")});
  Out("dwell timeline a.jsonl -o trace.json");
  Check("trace.json");
  const double start_us = Named("enqueue").at(0)["ts"];
  EXPECT_EQ(Named("queued").at(0)["ts"], start_us - 100);
  EXPECT_EQ(Named("copy (total)").at(0)["dur"], 300);
  EXPECT_EQ(Named("copy (total)").at(1)["dur"], 50);
  EXPECT_EQ(Named("send (total)").at(0)["ts"], start_us + 750);
  EXPECT_EQ(Named("inner").at(0)["ts"], start_us + 300);
  EXPECT_EQ(Named("deploy").at(0)["ts"], start_us + 2300);
}

TEST_F(Trace, ShowsHowProcessesEndedAndWhichWereNotMeasured) {
  WriteLog("a.jsonl", {SlowRecord(1, 30'000), SlowRecord(0, 0, R"({
      "kind": "exit", "time": "2026-01-05T09:14:08Z", "program": "broker", "how": "killed",
      "signal": 11, "open_events": [{"thread_index": 0, "seq": 2, "event": "turn", "tid": 815,
                                     "begin_us": 1900000, "cost_us": 40000, "bucket": "read"}]})"),
                       SlowRecord(0, 0, R"({"kind": "unmeasured", "time": "2026-01-05T09:14:06Z",
      "run": "bb22", "pid": 812, "program": "sh", "why": "it is linked statically"})")});
  Out("dwell timeline a.jsonl -o trace.json");
  Check("trace.json");
  const json slow = Named("enqueue").at(0);
  EXPECT_EQ(slow["ts"], 1'000'000);
  const json open = Named("turn").at(0);
  EXPECT_EQ(open["tid"], slow["tid"]);
  EXPECT_EQ(open["ts"], 1'900'000);
  EXPECT_EQ(open["args"]["why"], "still running when its process ended, in read");
  const json exit =
      Named(
          "broker (pid 811) on mq1 was killed by signal 11, 40.0 ms into a piece of work (#2) "
          "in read on thread 815")
          .at(0);
  EXPECT_EQ(exit["pid"], slow["pid"]);
  EXPECT_EQ(exit["ts"], 2'000'000);
  const json unmeasured = Named("sh (pid 812) on mq1 was not measured").at(0);
  EXPECT_NE(unmeasured["pid"], slow["pid"]);
  EXPECT_EQ(unmeasured["ts"], 0);
  EXPECT_EQ(unmeasured["args"]["why"], "it is linked statically");
}

}  // namespace
}  // namespace dwell::review
