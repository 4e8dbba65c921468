// Fixtures that start and stop dwell, with its log and its readable lines in memory.

#ifndef DWELL_TESTS_SUPPORT_RUN_FIXTURE_H_
#define DWELL_TESTS_SUPPORT_RUN_FIXTURE_H_

#include <gmock/gmock.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

#include <ctime>
#include <mutex>

#include "dwell/dwell.h"
#include "tests/support/fake_host.h"
#include "tests/support/logs.h"
#include "tests/support/processes.h"

namespace dwell::test {

using namespace std::chrono_literals;
using testing::HasSubstr;

inline const EventType kRequest = RegisterEvent("request");
inline const EventType kFlush = RegisterEvent("flush");
inline const Bucket kRecv = RegisterBucket("recv");
inline const Bucket kAlloc = RegisterBucket("alloc");
inline const Bucket kSend = RegisterBucket("send");

class MemorySink : public spdlog::sinks::base_sink<std::mutex> {
 public:
  std::string text() {
    const std::lock_guard lock(mutex_);
    return text_;
  }

  std::function<void()> before_write;

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    if (before_write) before_write();
    text_.append(message.payload.data(), message.payload.size()).push_back('\n');
  }
  void flush_() override {}

  std::string text_;
};

// On the real clock and kernel, with dwell's own threads.
class RealRun : public testing::Test {
 protected:
  RealRun() {
    options.log.sink = sink;
    options.log.logger = std::make_shared<spdlog::logger>("host", readable);
  }
  ~RealRun() override { Stop(); }

  void Begin() { ASSERT_EQ(Start(options), absl::OkStatus()); }

  void LogToFile() {
    options.log.sink = nullptr;
    options.log.path = folder / "dwell.jsonl";
  }

  std::vector<Json> Written(std::string_view kind) {
    return RecordsIn(options.log.sink != nullptr ? sink->text() : folder.AllText(), kind);
  }

  // Stops first, so that they are all there.
  std::vector<Json> Records(std::string_view kind) {
    Stop();
    return Written(kind);
  }

  Json OnlySlow() {
    const std::vector<Json> records = Records("slow");
    EXPECT_EQ(records.size(), 1U);
    return records.empty() ? Json::object() : records[0];
  }

  bool Said(std::string_view text) { return readable->text().find(text) != std::string::npos; }

  // An event of this cost that ends now, and takes the test no time.
  static void HandIn(std::chrono::nanoseconds cost, EventType type = kRequest, int resource = 0) {
    const Tick now = dwell::Now();
    Event event(ProfileManager::Get(resource), type, kNoTick, now - ToTicks(cost));
    event.End(now);
  }

  // An event that spins until dwell has called it stuck, and then long enough to be sampled.
  void SpinUntilStuck() {
    const auto spin = [] {
      for (const std::clock_t end = std::clock() + CLOCKS_PER_SEC / 10; std::clock() < end;) {
        for (int i = 0; i < 100'000; ++i) asm volatile("");
      }
    };
    const Event event(profile, kRequest);
    for (int i = 0; i < 300 && !Said("stuck"); ++i) spin();
    // A sanitizer makes the first reading of the program's tables slow.
    for (int i = 0; i < (kSanitizer ? 10 : 1); ++i) spin();
  }

  static EventStats StatsOf(std::string_view event, int resource = 0,
                            Period period = Period::kLifetime) {
    for (EventStats& stats : TakeSnapshot(ProfileManager::Get(resource), period).events) {
      if (stats.event == event) return std::move(stats);
    }
    return {};
  }

  TempFolder folder;
  Options options;
  const std::shared_ptr<MemorySink> sink = std::make_shared<MemorySink>();
  const std::shared_ptr<MemorySink> readable = std::make_shared<MemorySink>();
  ProfileManager& profile = ProfileManager::Get(0);
};

// On a fake host, with no threads: the test calls Poll.
class FakeRun : public RealRun {
 protected:
  FakeRun() {
    options.environment = {&host, &host, /*threads=*/false};
    options.pmu.enabled = false;
  }
  ~FakeRun() override { Stop(); }

  void Work(std::chrono::nanoseconds cost, EventType type = kRequest, int resource = 0) {
    const Event event(ProfileManager::Get(resource), type);
    host.Spin(cost);
  }

  FakeHost host;
};

}  // namespace dwell::test

#endif  // DWELL_TESTS_SUPPORT_RUN_FIXTURE_H_
