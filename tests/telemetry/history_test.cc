// The history of every thread: what a slow record says of it, and its dumps.

#include <condition_variable>
#include <random>

#include "telemetry/history/dump_planner.h"
#include "telemetry/history/history_reader.h"
#include "telemetry/run/embedding.h"
#include "tests/support/dumps.h"
#include "tests/support/run_fixture.h"

namespace dwell::test {
namespace {

using testing::ElementsAre;
using testing::SizeIs;

// A thread that does only what it is told, so that several can share a fake clock.
class Puppet {
 public:
  ~Puppet() {
    Do([this] { is_done_ = true; });
  }

  void Do(std::function<void()> step) {
    std::unique_lock lock(mutex_);
    step_ = std::move(step);
    changed_.notify_all();
    changed_.wait(lock, [this] { return !step_; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::function<void()> step_;
  bool is_done_ = false;
  std::jthread thread_{[this] {
    for (std::unique_lock lock(mutex_); !is_done_; changed_.notify_all()) {
      changed_.wait(lock, [this] { return step_ != nullptr; });
      std::exchange(step_, nullptr)();
    }
  }};
};

class History : public FakeRun {
 protected:
  History() { options.recorder.dump_folder = folder.path(); }

  void PassAndPoll(std::chrono::nanoseconds time) {
    Poll();
    host.Pass(time);
    Poll();
  }

  std::string DumpBytes() {
    Dump("test");
    PassAndPoll(100ms);
    return ReadText(Written("dump").back()["file"]);
  }

  std::uintmax_t BytesOfDumps() const {
    std::uintmax_t bytes = 0;
    for (const std::string& path : DumpsIn(folder.path()))
      bytes += std::filesystem::file_size(path);
    return bytes;
  }
};

TEST_F(History, KeepsEachEventsTypeResourceTimesAndFlowAndTheMarks) {
  Begin();
  const std::int64_t start_ns = host.now_ns;
  Flow flow(RegisterFlow("publish"));
  host.Pass(7us);
  {
    Event outer(ProfileManager::Get(3), kFlush, flow);
    outer.SetType(kRequest);
    host.Spin(1us);
    Work(2us, kFlush);
  }
  flow.End();
  Mark("leader changed");
  HandIn(5us);
  const Event open(profile, kFlush);

  const DumpContents dump(DumpBytes());
  const std::vector<format::PackedEvent>& events = dump.events.at(0);
  const std::uint64_t seq = events.at(1).seq;
  using format::PackedEvent;
  EXPECT_THAT(events, ElementsAre(PackedEvent{seq + 1, 3, start_ns + 8000, 2000},
                                  PackedEvent{seq, 2, start_ns + 7000, 3000, 7000},
                                  PackedEvent{seq + 2, 1, start_ns + 5000, 5000},
                                  PackedEvent{seq + 3, 0, start_ns + 10'000, 100'000'000}));
  EXPECT_EQ(dump.head["types"], Json::parse(R"([
      {"resource": 0, "event": "flush", "state": "open"},
      {"resource": 0, "event": "request", "state": "handed_in"},
      {"resource": 3, "event": "request", "flow_type": "publish"},
      {"resource": 0, "event": "flush"}])"));
  EXPECT_EQ(dump.head["marks"][0]["text"], "leader changed");
  EXPECT_EQ(dump.head["reason"], "test");
  EXPECT_EQ(dump.head["from_us"], start_ns / 1000);
}

TEST_F(History, HoldsASecondAtTwoHundredThousandEventsInThreeMegabytesForEveryThread) {
  Begin();
  Puppet quiet[20];
  std::mt19937 random(1);
  for (int i = 0; i < 400'000; ++i) {
    if (i % 100 == 0) quiet[i / 100 % 20].Do([this] { Work(0us); });
    const std::chrono::nanoseconds cost(random() % 5000);
    {
      const Event event(profile, i % 3 == 0 ? kFlush : kRequest, Now() - random() % 10'000'000);
      host.Spin(cost);
    }
    host.Pass(5us - cost);
  }
  const std::string bytes = DumpBytes();
  const DumpContents dump(bytes);
  const double covered_us = dump.head["to_us"].get<double>() - dump.head["from_us"].get<double>();
  EXPECT_GT(covered_us, 1.1e6) << "100 ms of which came after the last event";
  EXPECT_LT(covered_us, 2e6);
  EXPECT_GT(dump.head["count"], 200'000);
  EXPECT_LT(bytes.size(), 15 * dump.head["count"].get<std::size_t>());
  ASSERT_THAT(dump.events, SizeIs(21));
  for (const std::vector<format::PackedEvent>& events : dump.events) {
    EXPECT_GE(events.size(), 100U);
    EXPECT_EQ(events.back().seq - events.front().seq + 1, events.size());
  }
}

TEST_F(History, WithMoreThreadsThanChunksEachStillSaysWhatItCovers) {
  options.recorder.bytes = 64 << 10;
  Begin();
  const double start_us = static_cast<double>(host.now_ns) / 1e3;
  Puppet threads[20];
  for (Puppet& thread : threads) {
    thread.Do([this] {
      for (int i = 0; i < 200; ++i) Work(1us);
    });
  }
  const DumpContents dump(DumpBytes());
  ASSERT_THAT(dump.events, SizeIs(20));
  for (std::size_t i = 0; i < dump.events.size(); ++i) {
    const format::PackedEvent& oldest = dump.events[i].at(0);
    EXPECT_EQ(dump.events[i].back().seq - oldest.seq + 1, dump.events[i].size());
    EXPECT_EQ(
        dump.head["threads"][i]["from_us"],
        dump.events[i].size() == 200 ? start_us : static_cast<double>(oldest.begin_ns) / 1e3 + 1);
  }
  EXPECT_GT(dump.head["from_us"], start_us);
}

TEST_F(History, ASlowRecordSaysWhoWasBusyAndWhoWasIdle) {
  Begin();
  Puppet busy;
  Puppet hung;
  Puppet idle;
  Puppet late;
  idle.Do([this] { Work(1us); });
  busy.Do([this] { Work(9ms); });
  std::optional<Event> open;
  {
    const Event slow(profile, kRequest);
    busy.Do([this] {
      Work(1ms);
      const Event outer(profile, kFlush);
      Work(3ms);
      Work(5ms);
    });
    host.Block(17ms);
    hung.Do([&] { open.emplace(ProfileManager::Get(2), kFlush); });
    host.Block(4ms);
  }
  host.Pass(1ms);
  late.Do([this] { Work(1us); });
  Poll();
  hung.Do([&] { open.reset(); });

  const Json meanwhile = OnlySlow()["meanwhile"];
  EXPECT_EQ(meanwhile["window_us"], 30'000);
  EXPECT_EQ(meanwhile["covered_us"], 30'000);
  EXPECT_EQ(meanwhile["idle"], 1);
  ASSERT_EQ(meanwhile["busy"], 2);
  const Json& first = meanwhile["busy_threads"][0];
  EXPECT_EQ(first["count"], 4);
  EXPECT_EQ(first["busy_us"], 9000);
  EXPECT_EQ(first["longest"][0]["event"], "flush");
  EXPECT_EQ(first["longest"][1]["cost_us"], 5000);
  const Json& second = meanwhile["busy_threads"][1];
  EXPECT_EQ(second["busy_us"], 4000);
  EXPECT_EQ(second["longest"][0]["open"], true);
}

TEST_F(History, AThreadWhoseEventsAreGoneIsUnknownAndNotIdle) {
  options.recorder.bytes = 64 << 10;
  Begin();
  Puppet other;
  {
    const Event slow(profile, kRequest);
    other.Do([this] {
      for (int i = 0; i < 300; ++i) Work(100us);
    });
  }
  other.Do([this] {
    for (int i = 0; i < 5000; ++i) Work(1ns);
  });
  const Json meanwhile = OnlySlow()["meanwhile"];
  EXPECT_EQ(meanwhile["covered_us"], 0);
  EXPECT_EQ(meanwhile["unknown"], 1);
  EXPECT_EQ(meanwhile["idle"], 0);
}

TEST_F(History, AnIncidentNamesADumpThatReachesPastIt) {
  Begin();
  Work(1us);
  host.Pass(5s);
  Work(2us);
  Work(30ms);
  Poll();
  Work(3us);
  PassAndPoll(100ms);
  const DumpContents dump(ReadText(Written("slow").at(0)["dump"]));
  std::vector<std::uint64_t> costs_ns;
  for (const format::PackedEvent& event : dump.events.at(0)) costs_ns.push_back(event.cost_ns);
  EXPECT_THAT(costs_ns, ElementsAre(2000, 30'000'000, 3000));
  EXPECT_EQ(dump.head["trigger"], "incident");
}

TEST_F(History, AHangGetsOneDumpHoweverLongItLasts) {
  Begin();
  const Event hang(profile, kRequest);
  for (int i = 0; i < 100; ++i) PassAndPoll(100ms);
  ASSERT_THAT(Written("dump"), SizeIs(1));
  EXPECT_EQ(Written("dump")[0]["trigger"], "stuck");
  EXPECT_GT(Written("stuck").size(), 4U);
  for (const Json& stuck : Written("stuck")) EXPECT_EQ(stuck["dump"], Written("dump")[0]["file"]);
}

TEST_F(History, AStormGivesAFewDumpsAndTheWorstIncidentHasOne) {
  Begin();
  for (int i = 0; i < 400; ++i) {
    Work(i == 300 ? 70ms : 21ms + 10us * i);  // Each is the worst so far.
    Poll();
  }
  const std::vector<Json> slow = Records("slow");
  const Json& worst =
      *std::ranges::max_element(slow, {}, [](const Json& record) { return record["cost_us"]; });
  const DumpContents dump(ReadText(worst["dump"]));
  EXPECT_EQ(std::ranges::count(dump.events.at(0), 70'000'000U, &format::PackedEvent::cost_ns), 1);
  EXPECT_THAT(DumpsIn(folder.path()), SizeIs(internal::DumpPlanner::kBurst + 1));
  EXPECT_LT(Written("dump").size(), 20U);
}

TEST_F(History, DumpsStayUnderTheirCapAcrossRunsAndSpareTheWorstAndOtherFiles) {
  options.recorder.dump_max_bytes = 100'000;
  const std::string foreign = folder.Write("dwell.notes.dump.txt", "mine");
  for (int run = 0; run < 2; ++run) {
    Begin();
    Work(90ms);
    for (int i = 0; i < 8; ++i) {
      PassAndPoll(1min);
      for (int event = 0; event < 20'000; ++event) Work(1us);
      EXPECT_GT(DumpContents(DumpBytes()).head["count"], 1000);
      EXPECT_LE(BytesOfDumps(), 100'000U);
    }
    EXPECT_TRUE(std::filesystem::exists(Records("slow").back()["dump"].get<std::string>()));
  }
  EXPECT_EQ(ReadText(foreign), "mine");
}

TEST_F(History, ARefusedOrFailedDumpIsCountedAndLeavesNoFile) {
  Begin();
  host.disk_room = 10;
  for (int i = 0; i < 10; ++i) {
    Dump();
    PassAndPoll(100ms);
  }
  EXPECT_THAT(Written("dump"), SizeIs(internal::DumpPlanner::kBurst));
  EXPECT_THAT(Written("dump")[0].value("error", ""), HasSubstr("No space left"));
  EXPECT_EQ(TakeSnapshot().health.dumps_lost, 10U);
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST_F(History, WithoutAFolderARequestSaysWhy) {
  options.recorder.dump_folder = "";
  Begin();
  Dump();
  Work(30ms);
  EXPECT_FALSE(OnlySlow().contains("dump"));
  EXPECT_TRUE(Said("set recorder.dump_folder"));
  EXPECT_EQ(TakeSnapshot().health.dumps_lost, 1U);
}

using LiveHistory = RealRun;

// Each event's fields are a function of its number, so a mix of two would show.
TEST_F(LiveHistory, AReaderNeverSeesATornEntryOrAGapWhileThreadsLapIt) {
  options.recorder.bytes = 64 << 10;
  options.threshold = 1h;
  Begin();
  const std::shared_ptr<internal::RunState> state = internal::Embedding::Get().state();
  const auto write = [](const std::stop_token& stop) {
    for (Tick i = 0; !stop.stop_requested(); ++i) {
      const Tick now = Now();
      Event event(ProfileManager::Get(static_cast<int>(i % 7)), kRequest, now - i % 7, now);
      event.End(now + i % 7);
    }
  };
  const std::jthread writers[] = {std::jthread(write), std::jthread(write), std::jthread(write)};
  std::uint64_t faults = 0;
  for (std::uint64_t seen = 0, index = 0; seen < 200'000; ++index) {
    std::optional<internal::HistoryEvent> later;
    ReadHistory(state->segment, index % 16, state->run_number, kNoTick, Now(),
                [&](const internal::HistoryEvent& event) {
                  if (event.is_open) return;
                  const Tick mark = event.id.resource();
                  faults += event.cost_ticks != mark || event.begin - event.ready_at != mark;
                  faults += later && later->seq != event.seq + 1;
                  faults += later && later->id.resource() != (mark + 1) % 7;
                  later = event;
                  ++seen;
                });
  }
  EXPECT_EQ(faults, 0U);
}

TEST(DumpCoding, AnyEventsComeBackAndACutOneIsRefused) {
  std::mt19937_64 random(1);
  const auto any = [&random] { return random() >> random() % 64; };
  std::vector<format::PackedEvent> events(1000);
  std::string bytes;
  format::EventCoder encoder;
  for (format::PackedEvent& event : events) {
    event = {any(), any() / 2, static_cast<std::int64_t>(any()), any()};
    if (random() % 2 == 0) event.delay_ns = any() / 2;
    encoder.Encode(event, bytes);
  }
  std::string_view rest(bytes.data(), bytes.size() - 1);
  format::EventCoder decoder;
  for (std::size_t i = 0; i + 1 < events.size(); ++i) ASSERT_EQ(decoder.Decode(rest), events[i]);
  EXPECT_EQ(decoder.Decode(rest), std::nullopt);
}

}  // namespace
}  // namespace dwell::test
