#include <algorithm>
#include <cmath>
#include <random>

#include "telemetry/format/bins.h"
#include "tests/support/run_fixture.h"

namespace dwell::test {
namespace {

using Statistics = FakeRun;

TEST_F(Statistics, PercentilesAreWithinOnePercentOfAnExactSort) {
  options.threshold = 24h;
  Begin();
  for (int seed = 0; seed < 100; ++seed) {
    std::mt19937_64 random(seed);
    std::lognormal_distribution<double> cost_ns(2 + seed % 15, 0.1 + seed % 4);
    std::vector<std::int64_t> costs(1 + random() % 1000);
    for (std::int64_t& cost : costs) {
      cost = std::llround(std::min(cost_ns(random), 1e12));
      Work(std::chrono::nanoseconds(cost), kRequest, seed);
    }
    std::sort(costs.begin(), costs.end());
    const auto us = [](std::int64_t ns) { return static_cast<double>(ns) / 1e3; };
    const Distribution found = StatsOf("request", seed).cost;
    ASSERT_EQ(found.count, costs.size());
    EXPECT_DOUBLE_EQ(*found.min_us, us(costs.front()));
    EXPECT_DOUBLE_EQ(*found.max_us, us(costs.back()));
    EXPECT_DOUBLE_EQ(found.total_us, us(std::accumulate(costs.begin(), costs.end(), 0L)));
    for (const int per_mille : {1, 100, 500, 900, 990, 999, 1000}) {
      const double exact = us(costs[(costs.size() * per_mille + 999) / 1000 - 1]);
      EXPECT_NEAR(*found.PercentileUs(per_mille / 10.0), exact, exact / 100) << "seed " << seed;
    }
  }
}

TEST(Bins, TheQuickWayFindsTheSameBin) {
  using Bins = format::LogLinearBins<6>;
  std::mt19937_64 random(1);
  for (std::uint64_t i = 0; i < 20'000; ++i) {
    const std::uint64_t value = i < 1000 ? i : random() % Bins::kQuickLimit >> i % 52;
    const Bins::Place place = Bins::QuickPlace(value);
    ASSERT_EQ(place.power * 64 + place.bin, Bins::Index(value)) << value;
  }
}

TEST_F(Statistics, ExtremeValuesNeitherVanishNorWrap) {
  Begin();
  const SpanType span = RegisterSpan("extreme");
  for (const Tick ticks : {Tick{0}, Tick{1}, ToTicks(1h), UINT64_MAX - 1, UINT64_MAX - 1}) {
    Event(profile, kRequest, kNoTick, 1).End(1 + ticks);
    profile.RecordSpan(kRequest, span, 1, 1 + ticks);
  }
  for (const Distribution& found : {StatsOf("request").cost, StatsOf("request").spans["extreme"]}) {
    EXPECT_EQ(found.count, 5U);
    EXPECT_EQ(found.min_us, 0);
    EXPECT_DOUBLE_EQ(*found.max_us, 0x1p64 / 1e3);
    EXPECT_GT(found.total_us, 0x1p65 / 1e3);
    EXPECT_NEAR(*found.PercentileUs(50), 3.6e9, 3.6e7);
  }
  Json summary = Records("summary").at(0);
  EXPECT_EQ(summary["count"], 5);
  EXPECT_EQ(summary["delay_us"]["p99"], nullptr);
  EXPECT_EQ(summary["delay_us"]["mean"], nullptr);
}

TEST_F(Statistics, TheIntervalsOfSummariesAddUp) {
  options.log.summary_interval = 10ms;
  Begin();
  for (int i = 0; i < 35; ++i, Poll()) Work(1ms);
  std::vector<Json> summaries = Records("summary");
  ASSERT_EQ(summaries.size(), 4U);
  std::uint64_t binned = 0;
  for (Json& summary : summaries) {
    for (const Json& count : summary["interval"]["cost_us"]["bins"]["count"])
      binned += count.get<int>();
  }
  EXPECT_EQ(binned, 35U);
  EXPECT_EQ(summaries[3]["count"], 35);
  EXPECT_EQ(summaries[1]["interval"]["start"], summaries[0]["interval"]["end"]);
}

TEST_F(Statistics, PrometheusBucketsAreCumulativeAndLabelsEscaped) {
  Begin();
  for (const auto cost : {3us, 70us, 70us}) Work(cost, RegisterEvent("a\"b\\c"));
  const std::string text = PrometheusText();
  const std::string labels = R"({resource="0",event="a\"b\\c")";
  for (const char* sample :
       {",le=\"2.5e-06\"} 0", ",le=\"5e-06\"} 1", ",le=\"0.0001\"} 3", ",le=\"+Inf\"} 3"}) {
    EXPECT_THAT(text, HasSubstr("\ndwell_event_cost_seconds_bucket" + labels + sample + "\n"));
  }
  EXPECT_THAT(text, HasSubstr("\ndwell_event_cost_seconds_sum" + labels + "} 0.000143\n"));
  EXPECT_THAT(text, testing::Not(HasSubstr("\ndwell_event_delay_seconds")));
  EXPECT_EQ(PrometheusText(), text);
}

using Races = RealRun;

TEST_F(Races, SnapshotsAndModeChangesLoseNothing) {
  options.threshold = options.profile_threshold = 1h;
  options.pmu.enabled = false;
  Begin();
  const Counter one = RegisterCounter("one");
  std::atomic<bool> done{false};
  std::atomic<std::uint64_t> recorded{0};
  const auto write = [&] {
    for (int i = 0; i < 25'000; ++i) {
      Event event(profile, kRequest, Now());
      event.Lap(kRecv);
      profile.SetMode(i % 97 == 0 ? Mode::kProfile : static_cast<Mode>(i % 2));
      const Cost cost(kAlloc);
      event.Count(one);
      recorded += event.recording() ? 1 : 0;
    }
  };
  const auto read = [&] {
    for (std::uint64_t before = 0; !done; std::this_thread::sleep_for(200us)) {
      EventStats stats = StatsOf("request");
      ASSERT_GE(stats.count, std::exchange(before, stats.count));
      ASSERT_EQ(stats.buckets["recv"].count, stats.count);
      ASSERT_EQ(stats.buckets["alloc"].count, stats.count);
      ASSERT_EQ(stats.counts["one"], static_cast<std::int64_t>(stats.count));
    }
  };
  {
    const std::jthread readers[] = {std::jthread(read), std::jthread(read)};
    {
      std::jthread writers[4];
      for (std::jthread& writer : writers) writer = std::jthread(write);
    }
    done = true;
  }
  EXPECT_GT(recorded, 0U);
  EXPECT_EQ(StatsOf("request").count, recorded);
}

}  // namespace
}  // namespace dwell::test
