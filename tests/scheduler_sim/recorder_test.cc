// The flight recorder, judged by the simulator's own account and by killing it.

#include <csignal>
#include <map>
#include <random>
#include <set>

#include "dwell/internal/last_moments.h"
#include "telemetry/segment/segment.h"
#include "tests/scheduler_sim/sim_process.h"
#include "tests/support/dumps.h"

namespace dwell::sim {
namespace {

using SimRecorder = InFolder;

// Whether its threads have been once around the whole history.
bool HasLapped(const std::string& path) {
  using namespace internal;
  std::uint64_t reused = 0;
  std::ifstream(path, std::ios::binary)
      .seekg(Segment::kZeroBytes + offsetof(SegmentHeader, history) + offsetof(HistoryPool, front))
      .read(reinterpret_cast<char*>(&reused), sizeof reused);
  return reused > 0;
}

// No event of the simulator's nests in another, and a thread runs either a peer's or a broker's.
void ExpectWholeAndInOrder(const DumpContents& dump) {
  const auto from_ns = std::llround(dump.head["from_us"].get<double>() * 1e3);
  const auto to_ns = std::llround(dump.head["to_us"].get<double>() * 1e3);
  std::vector<bool> is_of_peer;
  for (const Json& type : dump.head["types"]) {
    EXPECT_EQ(type["resource"], 0);
    EXPECT_THAT(type["event"],
                testing::AnyOf("enqueue", "send_complete", "recv_request", "recv_complete"));
    is_of_peer.push_back(type["event"].get<std::string>().starts_with("recv"));
  }
  for (const std::vector<format::PackedEvent>& events : dump.events) {
    if (events.empty()) continue;
    std::uint64_t seq = events[0].seq;
    std::int64_t free_at_ns = events[0].begin_ns;
    EXPECT_TRUE(seq == 1 || free_at_ns <= from_ns);
    for (const format::PackedEvent& event : events) {
      const bool is_right = event.seq == seq++ && event.begin_ns >= free_at_ns &&
                            is_of_peer.at(event.type) == is_of_peer[events[0].type] &&
                            event.delay_ns.value_or(0) < 100'000'000'000;
      ASSERT_TRUE(is_right) << "event " << event.seq << " of " << dump.head;
      free_at_ns = event.begin_ns + static_cast<std::int64_t>(event.cost_ns);
    }
    EXPECT_LE(free_at_ns, to_ns + 1);
  }
}

TEST_F(SimRecorder, KilledAtTwoHundredMomentsItLeavesNoTornOrInventedEventAndNoGap) {
  if (!HasTmpfs()) GTEST_SKIP() << kTmpfs << " is not a writable tmpfs";
  const TempFolder memory(kTmpfs);
  const std::string path = memory / "sim.dwell";
  // A short history, so that a kill often meets a chunk that is changing hands.
  WriteText("dwell.toml",
            "pmu.enabled = false\nlog.readable = false\nrecorder.size = '64KiB'\n"
            "recorder.path = '" +
                path + "'\n");
  const std::string workload = DWELL_SOURCE_DIR "/config/workloads/flood.toml";
  std::mt19937 random(1);
  int with_open_events = 0;
  for (int kill = 0; kill < 200 && !HasFailure(); ++kill) {
    std::filesystem::remove(path);
    Child sim(
        {"dwell-sim", workload, "--duration", "60s", "--settings", "dwell.toml", "--log", ""});
    ASSERT_TRUE(Eventually([&] { return HasLapped(path); }));
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 5000));
    ASSERT_EQ(sim.End(SIGKILL).code, 128 + SIGKILL);

    const absl::StatusOr<internal::LastMoments> moments = internal::RecoverFile(path);
    ASSERT_EQ(moments.status(), absl::OkStatus());
    const DumpContents dump(moments->dump);
    EXPECT_GT(dump.head["count"], 1000);
    ExpectWholeAndInOrder(dump);

    // The statistics are a second account of how many events there were.
    std::int64_t counted = 0;
    for (const std::string& line : moments->lines) {
      const Json record = Json::parse(line);
      if (record["kind"] == "summary") counted += record["count"].get<std::int64_t>();
      if (record["kind"] == "exit") with_open_events += record["open_events"].empty() ? 0 : 1;
    }
    std::int64_t numbered = 0;
    for (const auto& events : dump.events)
      numbered += events.empty() ? 0 : static_cast<std::int64_t>(events.back().seq);
    EXPECT_LE(std::abs(numbered - counted), std::ssize(dump.events));
  }
  EXPECT_GT(with_open_events, 20);
}

TEST_F(SimRecorder, AStallsDumpMatchesTheSimulatorsOwnAccountAndTheTimelineShowsEveryThread) {
  const std::string stall = "[[fault]]\nkind = 'sleep'\nat = '200ms'\nduration = '300ms'\n";
  const std::string resource =
      "[[resource]]\ndestinations = ['out']\n[[resource.source]]\nname = 'in'\nto = ['out']\n"
      "rate = 1000\nwork = '10us'\n";
  WriteText("w.toml", "duration = '800ms'\n" + resource + resource + stall);
  ASSERT_EQ(RunSim("w.toml --threshold 250ms --fault-log runs.jsonl --log-runs").first, 0);
  const Json incident = Json::parse(Out("dwell report dwell.jsonl --json"))["incidents"].at(0);
  const DumpContents dump(ReadText(incident["record"].at("dump")));
  const double from_us = dump.head["from_us"];
  const double to_us = dump.head["to_us"];
  const double begin_us = incident["record"]["begin_us"];
  EXPECT_LT(from_us, begin_us - 100e3);
  EXPECT_GT(to_us, begin_us + 350e3);

  // The two clocks agree to this.
  constexpr double kSlackUs = 300;
  std::map<int, std::vector<Json>> runs;
  for (const Json& run : RecordsOf("runs.jsonl", "run")) runs[run["tid"]].push_back(run);
  ASSERT_EQ(runs.size(), 4U);
  for (std::size_t i = 0; i < dump.events.size(); ++i) {
    const std::vector<Json> own = std::move(runs[dump.head["threads"][i]["tid"]]);
    const std::vector<format::PackedEvent>& events = dump.events[i];
    // A thread's events are numbered from 1, so none that ended within the dump is left over.
    ASSERT_LE(events.size(), own.size());
    if (events.size() < own.size()) {
      const Json& next = own[events.size()];
      EXPECT_GT(next["begin_us"].get<double>() + next["duration_us"].get<double>(),
                to_us - kSlackUs);
    }
    for (std::size_t n = 0; n < events.size(); ++n) {
      const double run_begin_us = own[n]["begin_us"];
      const double event_begin_us = static_cast<double>(events[n].begin_ns) / 1e3;
      ASSERT_EQ(events[n].seq, n + 1);
      ASSERT_EQ(dump.TypeOf(events[n])["event"], own[n]["event"]);
      ASSERT_EQ(dump.TypeOf(events[n])["resource"], own[n]["resource"]);
      ASSERT_GT(event_begin_us, run_begin_us - kSlackUs);
      ASSERT_LT(event_begin_us + static_cast<double>(events[n].cost_ns) / 1e3,
                run_begin_us + own[n]["duration_us"].get<double>() + kSlackUs);
    }
  }
  EXPECT_TRUE(std::ranges::all_of(runs, [](const auto& left) { return left.second.empty(); }));

  const std::string id = incident["id"];
  std::set<std::string> threads;
  int slices = 0;
  const Json trace = Json::parse(Out("dwell timeline dwell.jsonl -o - --id " + id));
  for (const Json& event : trace["traceEvents"]) {
    if (event["name"] == "thread_name") threads.insert(event["args"]["name"]);
    slices += event["cat"] == "history" ? 1 : 0;
  }
  EXPECT_EQ(threads.size(), dump.events.size());
  EXPECT_GE(threads.size(), 4U);
  EXPECT_GT(slices, 200);
  EXPECT_THAT(Out("dwell show dwell.jsonl --id " + id),
              testing::ContainsRegex("Meanwhile.*r1-worker0.*idle, in no event"));
}

}  // namespace
}  // namespace dwell::sim
