// A log that takes lines far more slowly than they come, with dwell's own threads.

#include "tests/support/run_fixture.h"

namespace dwell::test {
namespace {

// It waits before it hands a line on, so that the test can read the log meanwhile.
class SlowSink : public spdlog::sinks::base_sink<std::mutex> {
 public:
  explicit SlowSink(spdlog::sink_ptr next) : next_(std::move(next)) {}

  std::atomic<std::chrono::milliseconds> line_delay{50ms};

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    std::this_thread::sleep_for(line_delay.load());
    next_->log(message);
  }
  void flush_() override {}

  const spdlog::sink_ptr next_;
};

class SlowLog : public RealRun {
 protected:
  SlowLog() {
    options.log.sink = slow_sink;
    options.pmu.enabled = false;
    options.log.readable = false;
    options.log.per_second = 200;
  }

  const std::shared_ptr<SlowSink> slow_sink = std::make_shared<SlowSink>(sink);
};

TEST_F(SlowLog, AStormStarvesNothingAndEveryLossIsCounted) {
  options.log.summary_interval = 50ms;
  options.limits.stop_deadline = 60s;
  slow_sink->line_delay = 20ms;
  Begin();
  std::uint64_t slow_events = 0;
  std::uint64_t marks = 0;
  for (; marks < 250; ++marks) Mark("at first");
  const auto storm_until = [&](std::string_view text, std::size_t times) {
    return Eventually([&] {
      for (int i = 0; i < 10; ++i, ++slow_events) HandIn(30ms);
      for (int i = 0; i < 10; ++i, ++marks) Mark("again");
      const std::string log = sink->text();
      std::size_t found = 0;
      for (std::size_t at = 0; (at = log.find(text, at)) != std::string::npos; ++at) ++found;
      return found >= times;
    });
  };
  ASSERT_TRUE(storm_until(R"("kind":"slow")", 3));
  std::thread([] { HandIn(1s, kFlush); }).join();
  ++slow_events;
  ASSERT_TRUE(storm_until(R"("event":"flush")", 2));  // More than its summary.
  ASSERT_TRUE(storm_until(R"("kind":"summary")", 4));
  ASSERT_TRUE(storm_until(R"("kind":"loss")", 2));
  EXPECT_LT(Written("mark").size(), 250U) << "nothing waits for the backlog of marks";
  EXPECT_THAT(
      Written("slow"),
      testing::Contains(testing::Truly([](const Json& slow) { return slow["event"] == "flush"; })));

  slow_sink->line_delay = 0ms;
  const std::vector<Json> losses = Records("loss");
  EXPECT_EQ(Written("slow").size() + SumOf(losses, "suppressed") + SumOf(losses, "dropped"),
            slow_events);
  EXPECT_EQ(Written("mark").size() + TakeSnapshot().health.lines_dropped, marks);
}

// Its marks, its records and its loss lines would each take longer than the deadline.
TEST_F(SlowLog, HealthIsWrittenWithinStopsDeadline) {
  options.limits.stop_deadline = 2s;
  options.log.burst = 200;
  Begin();
  for (int resource = 0; resource < 100; ++resource) {
    HandIn(30ms, kRequest, resource);
    Mark("again");
  }
  const std::vector<Json> lines = Records("health");
  ASSERT_FALSE(lines.empty());
  const Json& health = lines.back();
  EXPECT_EQ(health["slow_written"], Written("slow").size());
  EXPECT_EQ(health["slow_dropped"], 100 - Written("slow").size());
  EXPECT_EQ(health["lines_dropped"], 100 - Written("mark").size());
}

}  // namespace
}  // namespace dwell::test
