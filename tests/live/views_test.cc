// The arithmetic and the layout behind dwell top and dwell stats.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <sstream>

#include "cli/live/views/interval.h"
#include "cli/live/views/phrases.h"
#include "cli/live/views/stats_text.h"
#include "cli/live/views/top_layout.h"

namespace dwell::live {
namespace {

using namespace ::testing;

Stats StatsWithCosts(double uptime_us, const std::map<double, std::uint64_t>& counts) {
  Stats stats;
  stats.run = "r";
  stats.uptime_us = uptime_us;
  format::LiveSeries& series = stats.events.emplace_back();
  series.event = "work";
  stats.mode = series.setting.mode = "watch";
  format::Bins& bins = series.cost.bins.emplace();
  for (const auto& [mid_us, count] : counts) {
    bins.mid_us.push_back(mid_us);
    bins.count.push_back(count);
    series.count = series.cost.count += count;
    series.cost.total_us.value += mid_us * static_cast<double>(count);
  }
  return stats;
}

std::string TableOf(const Stats& stats) {
  std::ostringstream table;
  RenderStats(stats, table);
  return table.str();
}

std::string ScreenOf(const Stats& stats, const Stats& before = {}) {
  TopState state{.stats = stats, .interval = IntervalBetween(before, stats)};
  std::string text;
  for (const ScreenLine& line : LayOutTop(state, 140, 30)) text += line.text + '\n';
  return text;
}

TEST(TopInterval, HoldsOnlyWhatCameSinceTheLastReply) {
  Stats before = StatsWithCosts(10e6, {{1, 1'000'000}, {50, 5}, {9000, 1}});
  Stats after = StatsWithCosts(12e6, {{1, 1'000'000}, {50, 103}, {100, 1}, {200, 1}, {9000, 1}});
  before.events[0].buckets = {{"old", {7, 900'000}}};
  after.events[0].buckets = {{"new", {1, 1300}}, {"old", {7, 900'000}}};
  const format::LiveSeries series = IntervalBetween(before, after).events.at(0);
  EXPECT_EQ(series.count, 100U);
  EXPECT_EQ(series.cost.p50_us, 50);
  EXPECT_EQ(series.cost.p99_us, 100);
  EXPECT_EQ(series.cost.max_us, 200);
  EXPECT_EQ(BucketSharesText(series), "new 25%");
  EXPECT_THAT(ScreenOf(after, before), ContainsRegex("\nwork +50 +0 +50.0 us"));
}

TEST(TopInterval, StartsAgainAfterARestart) {
  Stats after = StatsWithCosts(1e6, {{5, 10}});
  after.run = "another";
  const Interval interval = IntervalBetween(StatsWithCosts(60e6, {{5, 500}}), after);
  EXPECT_EQ(interval.length_us, 1e6);
  EXPECT_EQ(interval.events.at(0).count, 10U);
}

TEST(TopLayout, AStuckDaemonIsNotAQuietOne) {
  const Stats before = StatsWithCosts(1e6, {{5, 10}});
  Stats after = StatsWithCosts(2e6, {{5, 10}});
  EXPECT_THAT(ScreenOf(after, before), AllOf(StartsWith("QUIET"), ContainsRegex("work +0 +0\n")));
  after.in_flight = {{{.event = "work", .age_us = 1.5e6}, /*tid=*/0, /*threshold_us=*/2e4, "sync"}};
  EXPECT_THAT(ScreenOf(after, before),
              AllOf(StartsWith("STUCK"), ContainsRegex("1.50 s +RUNNING.*in sync")));
}

TEST(TopLayout, WrapsAReasonAndSaysWhatAStuckEventWaitsIn) {
  Stats stats = StatsWithCosts(1e6, {{5, 10}});
  const std::string why =
      "blocked 30.0 ms in " + std::string(90, 'x') + " on a mutex held by thread compactor";
  stats.latest.emplace_back().why = why;
  stats.in_flight = {
      {{.event = "work", .age_us = 2e6}, 7, 2e4, "sync", "", "not ended, in fsync of a.log"}};
  for (const int width : {30, 80}) {
    TopState state{.stats = stats, .interval = IntervalBetween({}, stats)};
    std::string letters;
    for (const ScreenLine& line : LayOutTop(state, width, 40)) letters += line.text;
    std::erase(letters, ' ');
    EXPECT_THAT(letters, AllOf(HasSubstr(std::string(90, 'x') + "onamutexheldbythreadcompactor"),
                               HasSubstr("infsyncofa.log")));
  }
}

TEST(LiveViews, LeaveOutDelaysAndResourcesUntilThereAreAny) {
  Stats stats = StatsWithCosts(1e6, {{5, 10}});
  EXPECT_THAT(TableOf(stats) + ScreenOf(stats), Not(ContainsRegex("delay|res | - ")));
  stats.events[0].resource_name = "orders";
  stats.events[0].delay = stats.events[0].cost;
  stats.events[0].delay.p50_us = 5;
  for (const std::string& shown : {TableOf(stats), ScreenOf(stats)})
    EXPECT_THAT(shown, AllOf(HasSubstr("delay p50"), HasSubstr("0 (orders)")));
}

TEST(TopLayout, FitsEveryWindowAtEveryScroll) {
  Stats stats = StatsWithCosts(1e6, {{5, 10}});
  stats.events.resize(6, stats.events[0]);
  stats.latest.resize(10);
  for (int height = 0; height < 26; ++height) {
    for (const int first_row : {-1, 99}) {
      TopState state{
          .stats = stats, .interval = IntervalBetween({}, stats), .first_row = first_row};
      const int width = height * 8;
      const std::vector<ScreenLine> lines = LayOutTop(state, width, height);
      EXPECT_THAT(lines, Each(Field(&ScreenLine::text, SizeIs(Le(width)))));
      EXPECT_EQ(std::ssize(lines), height);
      if (height > 4) {
        EXPECT_THAT(lines, Contains(Field(&ScreenLine::text, HasSubstr("work")))) << height;
      }
    }
  }
}

TEST(LiveViews, NameEachWorkerAndEachLoss) {
  const std::optional<Stats> stats = ParseReply<format::StatsReply>(R"({
      "v": 1, "ok": true, "mode": "watch", "settings": {}, "events": [], "run": "ff00",
      "latest": [{"run": "bb22", "thread_index": 1, "seq": 7}, {"thread_index": 2, "seq": 8}],
      "health": {"slow_written": 9, "reentered": 2, "from_the_future": 3, "memory_bytes": 4096},
      "processes": [{"pid": 811, "program": "nginx", "run": "aa11", "count": 1200, "slow": 3},
                    {"pid": 812, "program": "cache", "run": "bb22", "count": 5, "slow": 0}]})");
  ASSERT_TRUE(stats);
  EXPECT_THAT(TableOf(*stats),
              AllOf(ContainsRegex("811 +nginx +aa11 +1,200 +3\n +812 +cache +bb22 +5 +0\n"),
                    HasSubstr("bb22:1:7"), HasSubstr("ff00:2:8"),
                    HasSubstr("Not recorded: from_the_future 3, reentered 2\n")));
  EXPECT_THAT(TableOf(StatsWithCosts(1e6, {})), Not(HasSubstr("Processes")));
}

TEST(LiveViews, UsersTextStaysText) {
  const std::string text = "a\x1b[2J\r%s";
  Stats stats = StatsWithCosts(1e6, {{5, 10}});
  stats.program = stats.host = stats.events[0].event = text;
  stats.events[0].buckets = stats.events[0].spans = {{text, {1, 1}}};
  stats.in_flight = {{{.event = text, .age_us = 1}, 0, 0, text}};
  stats.latest.emplace_back().event = text;
  stats.latest[0].why = text;
  stats.worst = stats.latest;
  stats.verdicts = stats.health.others = {{text, 1}};
  stats.processes = {{.program = text, .run = text}};
  for (const std::string& shown : {TableOf(stats), ScreenOf(stats)}) {
    EXPECT_THAT(shown, HasSubstr("a\\u001b[2J\\r%s"));
    EXPECT_EQ(shown.find_first_of("\x1b\r"), std::string::npos);
  }
}

}  // namespace
}  // namespace dwell::live
