// Real threads and sockets: in this process, and through the dwell-sim program.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <signal.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "dwell/dwell.h"
#include "scheduler_sim/output/output.h"
#include "scheduler_sim/runtime/threads.h"
#include "tests/scheduler_sim/fake_platform.h"
#include "tests/scheduler_sim/sim_process.h"

namespace dwell::sim {
namespace {

using namespace ::testing;

// Narrow queues, constant rebinding, messages that fill a socket, and faults.
constexpr char kCrowded[] = R"(
    messages = 1200
    fault = [{kind = "spin", at = 0, duration = "2ms"},
             {kind = "sleep", at = 0, duration = "2ms", bucket = "free"},
             {kind = "held_lock", at = 0, duration = "2ms", bucket = "alloc"},
             {kind = "fresh_pages", at = 0, duration = "2ms", resource = 1},
             {kind = "cpu_hog", at = 0, duration = "2ms", resource = 1},
             {kind = "blocking_pipe", at = 0, duration = "2ms", bucket = "ack"},
             {kind = "late_behind_event", at = 0, duration = "2ms"},
             {kind = "late_behind_hog", at = 0, duration = "2ms", event = "recv_request"},
             {kind = "slow_consumer", at = 0, duration = "5ms"}]
    [[resource]]
    workers = 2
    peer_workers = 2
    source_capacity = 4
    destination_capacity = 1
    window = 2
    destinations = ["a", "b", "c"]
    source = [{name = "x", binding = "fan_out", to = ["a", "b"], arrivals = "flood"},
              {name = "y", to = ["a"], arrivals = "poisson", rate = 50000, work = "1us"}]
    rebind = [{source = "x", at = 0, every = "2ms", binding = "hashed", to = ["b", "c"]},
              {source = "x", at = "1ms", every = "2ms", binding = "fan_out", to = ["a", "c"]}]
    [[resource]]
    source_capacity = 16
    destination_capacity = 16
    destinations = ["a"]
    source = {name = "big", to = ["a"], arrivals = "flood", size = 1, max_size = "64KiB"})";

TEST(RunOnThreads, DwellCountsWhatTheSimulatorCounts) {
  Options options;
  options.log.path = "";
  options.log.readable = false;
  ASSERT_TRUE(Start(options).ok());
  const std::atomic<bool> never{false};
  const Outcome outcome = RunOnThreads(WorkloadFrom(kCrowded), never).value();
  Stop();

  EXPECT_TRUE(outcome.ok());
  EXPECT_EQ(outcome.Total(&Delivery::produced), 1200u);
  EXPECT_THAT(outcome.strikes, AllOf(SizeIs(9), Each(1u)));

  const Snapshot snapshot = TakeSnapshot();
  ASSERT_EQ(snapshot.events.size(), 2 * kHandlerKinds + 1);
  for (const EventStats& stats : snapshot.events) {
    SCOPED_TRACE(stats.event);
    const ResourceOutcome& own = outcome.resources[stats.resource];
    const auto copies = static_cast<std::int64_t>(own.delivery.routed);
    EXPECT_EQ(stats.count,
              own.events.at(std::ranges::find(kEventNames, stats.event) - kEventNames.begin()));
    if (stats.event == "housekeeping") continue;
    EXPECT_EQ(stats.delay.count, stats.count);
    if (stats.event == "enqueue") {
      EXPECT_EQ(stats.counts.at("dequeued"), static_cast<std::int64_t>(own.delivery.produced));
      EXPECT_EQ(stats.counts.at("enqueued"), copies);
    } else {
      EXPECT_EQ(stats.counts.at("requests"), copies);
    }
    if (stats.event.ends_with("_complete")) {
      EXPECT_EQ(stats.spans.at("request").count, own.delivery.routed);
    }
  }
}

TEST(LatencyTable, ShowsUnknownAsADashWithinAHundredColumns) {
  EventStats stats{.event = "recv_complete", .count = 99'999'999'999, .slow = 9'999'999};
  stats.spans["request"] = {};
  std::istringstream table(LatencyTable({.events = {stats}}));
  std::vector<std::string> lines;
  for (std::string line; std::getline(table, line);) lines.push_back(line);
  EXPECT_THAT(lines, ElementsAre(StartsWith("event"), MatchesRegex(".*,999( +-){6}"),
                                 MatchesRegex(" +request .span. +0( +-){3}")));
  EXPECT_THAT(lines, Each(SizeIs(Le(100u))));
}

using SimProgram = InFolder;

TEST_F(SimProgram, RunsUntilASignalAndThenDrainsAndReports) {
  const std::pair<int, const char*> cases[] = {{SIGINT, ""}, {SIGTERM, " --virtual-clock"}};
  for (const auto& [number, flag] : cases) {
    Child sim(
        {"sh", "-c",
         "exec dwell-sim --log '' --json --forever --threshold 1h " + Shipped("one-stall") + flag});
    // By this line it is catching signals.
    ASSERT_TRUE(Eventually([&] { return sim.err().find("until Ctrl-C") != std::string::npos; }));
    const Finished ended = sim.End(number);
    ASSERT_EQ(ended.code, 0) << ended.err;
    const auto result = nlohmann::json::parse(ended.out);
    EXPECT_TRUE(result.at("ok").get<bool>());
    EXPECT_TRUE(result.at("interrupted").get<bool>());
    EXPECT_EQ(result.at("delivered").get<int>(), result.at("produced").get<int>());
  }
}

TEST_F(SimProgram, TakesTheSettingsFileThenTheVariablesThenTheFlags) {
  const std::string settings =
      WriteText("s.toml", "threshold = '1s'\nprofile_threshold = '2s'\nmode = 'off'");
  const auto ran =
      RunSim(Shipped("steady") + " --duration 1ms --mode watch",
             "DWELL_CONFIG=" + settings + " DWELL_THRESHOLD=3s DWELL_MODE=profile DWELL_LOG=log");
  ASSERT_EQ(ran.first, 0);
  const nlohmann::json used = RecordsOf("log", "header").at(0).at("settings");
  EXPECT_EQ(used.at("profile_threshold_us").get<double>(), 2e6);
  EXPECT_EQ(used.at("threshold_us").get<double>(), 3e6);
  EXPECT_EQ(used.at("mode").get<std::string>(), "watch");
}

TEST_F(SimProgram, CountsTheEventsThatDwellWasOffFor) {
  const auto [code, output] =
      RunSim(Shipped("one-stall") + " --log '' --virtual-clock --mode off --json");
  const auto result = nlohmann::json::parse(output.substr(output.find("{\n")));
  const nlohmann::json& resource = result.at("resources").at(0);
  EXPECT_EQ(resource.at("events").at("enqueue").get<int>(), 1000);
  EXPECT_EQ(resource.at("events_while_off").dump(), resource.at("events").dump());
}

TEST_F(SimProgram, PrintsTheDeliveryCheckAndTheTable) {
  const auto ran = RunSim(Shipped("steady") + " --log '' --duration 10ms");
  EXPECT_THAT(ran, Pair(0, AllOf(HasSubstr("ok: every message"), HasSubstr("20 produced"),
                                 HasSubstr("send_complete"))));
}

TEST_F(SimProgram, TellsAFailureFromBadUsage) {
  EXPECT_THAT(RunSim("absent.toml"), Pair(1, HasSubstr("absent.toml: cannot read")));
  EXPECT_THAT(RunSim(Shipped("flood") + " --settings absent.toml"),
              Pair(1, HasSubstr("absent.toml")));
  EXPECT_THAT(RunSim(Shipped("flood") + " --virtual-clock"),
              Pair(1, HasSubstr("flood.toml: source \"firehose\" of resource 0 is a flood")));
  EXPECT_THAT(RunSim(Shipped("one-stall") + " --log '' --virtual-clock --fault-log /dev/full"),
              Pair(1, HasSubstr("/dev/full: cannot write the fault log: No space")));
  EXPECT_THAT(RunSim(""), Pair(2, HasSubstr("workload is required")));
  EXPECT_THAT(RunSim("w.toml --duration 5"), Pair(2, HasSubstr("has no unit")));
}

}  // namespace

}  // namespace dwell::sim
