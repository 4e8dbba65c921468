// The recorder's file: what it gives after a crash, and what it must never do to the host.

#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>

#include "dwell/internal/last_moments.h"
#include "telemetry/run/embedding.h"
#include "tests/support/dumps.h"
#include "tests/support/run_fixture.h"

namespace dwell::test {
namespace {

using testing::IsEmpty;
using testing::SizeIs;

class RecorderOnTmpfs : public FakeRun {
 protected:
  void SetUp() override {
    if (!HasTmpfs()) GTEST_SKIP() << kTmpfs << " is not a writable tmpfs";
    path = options.recorder.path = memory.emplace(kTmpfs) / "host.dwell";
    LogToFile();
  }

  // Runs `life` in a child, which calls Die within it or dies at its end.
  void Crash(const std::function<void()>& life) {
    const pid_t child = Fork([&] {
      Begin();
      life();
      Die();
    });
    EXPECT_EQ(StatusOf(child), 128 + SIGKILL);
    host.Identity();  // So that the next run has another id.
  }
  static void Die() { HasFailure() ? _exit(1) : void(std::raise(SIGKILL)); }

  std::vector<Json> Recovered(std::string_view kind) const {
    const absl::StatusOr<internal::LastMoments> moments = internal::RecoverFile(path);
    EXPECT_EQ(moments.status(), absl::OkStatus());
    std::string text;
    for (const std::string& line : moments.value().lines) text += line + '\n';
    return RecordsIn(text, kind);
  }

  void CrashInAStall() {
    Crash([this] {
      Event event(profile, kRequest);
      event.Tag("msg", "m42");
      event.Key(RegisterKey("topic"), "orders");
      const Cost cost(kSend);
      host.Block(30ms);
      Poll();
      Die();
    });
  }

  // The run works, and says why it has no file.
  void ExpectRecordingInMemory(std::string_view cause) {
    Begin();
    Work(30ms);
    EXPECT_EQ(Records("slow").back()["cost_us"], 30'000);
    EXPECT_THAT(readable->text(), HasSubstr(std::string(cause)));
    EXPECT_THAT(Written("header").back()["notices"].dump(), HasSubstr("goes on in memory"));
  }

  std::optional<TempFolder> memory;
  std::string path;
};

TEST_F(RecorderOnTmpfs, IsForItsOwnerAloneAndGoesAtStop) {
  for (int run = 0; run < 3; ++run) {
    WriteText(path, "");
    Begin();
    Work(1us);
    EXPECT_EQ(std::filesystem::status(path).permissions(), std::filesystem::perms(0600));
    EXPECT_THAT(internal::RecoverFile(path).status().ToString(), HasSubstr("running process"));
    const Event open_across_runs(profile, kFlush);
    Stop();
    EXPECT_FALSE(std::filesystem::exists(path));
    EXPECT_EQ(StatsOf("request").count, 1U);
  }
  EXPECT_THAT(Written("exit"), IsEmpty());
}

TEST_F(RecorderOnTmpfs, GivesTheOpenEventsWithTheirBucketsAndTags) {
  CrashInAStall();
  const Json open = Recovered("exit").at(0)["open_events"].at(0);
  EXPECT_EQ(open["event"], "request");
  EXPECT_EQ(open["bucket"], "send");
  EXPECT_EQ(open["cost_us"], 30'000);
  EXPECT_EQ(open["tags"], Json({{"msg", "m42"}, {"topic", "orders"}}));
  EXPECT_EQ(Recovered("stuck").at(0)["tags"], open["tags"]);
}

TEST_F(RecorderOnTmpfs, GivesTheSlowEventsAndMarksThatTheLogLacksAndNoOthers) {
  options.log.burst = options.log.per_second = 1;
  Crash([this] {
    Mark("written");
    Work(21ms);
    Work(22ms);  // It waits for the rate limit.
    Poll();
    Event event(profile, kRequest);
    event.Tag("msg", "finished");
    host.Block(23ms);
    event.Lap(kSend);
    event.End();
    Mark("about to abort");
  });
  EXPECT_THAT(Written("slow"), SizeIs(1));
  const std::vector<Json> slow = Recovered("slow");
  ASSERT_THAT(slow, SizeIs(2));
  EXPECT_EQ(slow[0]["tags"]["msg"], "finished");
  EXPECT_THAT(slow[0].value("why", ""), HasSubstr("blocked 23.0 ms of 23.0 ms in send"));
  EXPECT_EQ(slow[1]["cost_us"], 22'000);
  ASSERT_THAT(Recovered("mark"), SizeIs(1));
  EXPECT_EQ(Recovered("mark")[0]["text"], "about to abort");
  EXPECT_THAT(Recovered("exit").at(0)["open_events"], IsEmpty());
}

TEST_F(RecorderOnTmpfs, ItsLastSummaryAddsUpWithThoseInTheLog) {
  Crash([this] {
    const auto work = [this](int count, std::chrono::microseconds cost) {
      for (int i = 0; i < count; ++i) {
        Event event(profile, kRequest);
        event.Count(RegisterCounter("messages"), 2);
        host.Spin(cost);
      }
    };
    work(1000, 1us);
    EXPECT_TRUE(Flush());
    work(30, 5us);
    TakeSnapshot();  // The observer takes these, and dies with them.
    work(4, 5us);
  });
  EXPECT_EQ(Written("summary").at(0)["interval"]["count"], 1000);
  const Json summary = Recovered("summary").at(0);
  EXPECT_EQ(summary["count"], 1034);
  EXPECT_EQ(summary["interval"]["count"], 34);
  EXPECT_EQ(summary["interval"]["cost_us"]["total"], 170);
  EXPECT_EQ(summary["interval"]["counts"]["messages"], 68);
  EXPECT_EQ(summary["interval"]["start"], Written("summary")[0]["interval"]["end"]);
}

TEST_F(RecorderOnTmpfs, TheNextStartLogsTheDeathOnceWithItsHistory) {
  CrashInAStall();
  for (int run = 0; run < 2; ++run) {
    Begin();
    Stop();
  }
  ASSERT_THAT(Written("exit"), SizeIs(1));
  const Json exit = Written("exit")[0];
  EXPECT_EQ(exit["run"], Written("header")[0]["run"]);
  EXPECT_EQ(exit["recovered"], true);
  EXPECT_TRUE(Said("at least 30.0 ms into request #"));
  EXPECT_TRUE(Said("in send (msg=m42, topic=orders)"));
  const DumpContents dump(ReadText(folder / exit["dump"]));
  EXPECT_EQ(dump.TypeOf(dump.events.at(0).at(0))["state"], "open");
}

TEST_F(RecorderOnTmpfs, ACrashThatTheLogCannotTakeStaysInTheFile) {
  CrashInAStall();
  host.disk_room = 0;
  Begin();
  Stop();
  EXPECT_TRUE(Said("holds a crash that the log could not take"));
  EXPECT_THAT(Recovered("exit"), SizeIs(1));
}

TEST_F(RecorderOnTmpfs, NeverOverwritesALinkOrAFileThatIsNotDwells) {
  const std::string other = memory->Write("other", "");
  std::filesystem::create_symlink(other, path);
  ExpectRecordingInMemory("it is a link");
  std::filesystem::remove(path);
  std::filesystem::create_hard_link(other, path);
  ExpectRecordingInMemory("it is a link");
  EXPECT_EQ(ReadText(other), "");

  std::filesystem::remove(path);
  const std::string precious(100'000, 'x');
  WriteText(path, precious);
  ExpectRecordingInMemory("it is not dwell's");
  EXPECT_EQ(ReadText(path), precious);

  std::filesystem::remove(path);
  mkfifo(path.c_str(), 0600);
  ExpectRecordingInMemory("it is not a regular file");
}

TEST_F(RecorderOnTmpfs, AForkedChildNeitherWritesIntoItsParentsNorTakesIt) {
  Begin();
  Event event(profile, kRequest);
  std::optional<Cost> cost(std::in_place, kSend);
  InChild([] {});  // The parent itself notes the time of a fork, which then stays the same.
  const std::string before = ReadText(path);
  InChild([&] {
    event.Tag("from", "child");
    cost.reset();
    event.End();
    Work(30ms);
    Mark("child");
    EXPECT_FALSE(Flush());
    ExpectRecordingInMemory("a running process holds it");
  });
  EXPECT_TRUE(ReadText(path) == before);
}

TEST_F(RecorderOnTmpfs, APathOnADiskGivesANotice) {
  if (IsTmpfs(folder.path())) GTEST_SKIP() << folder.path() << " is on tmpfs too";
  options.recorder.path = folder / "host.dwell";
  ExpectRecordingInMemory("it is not on tmpfs");
  EXPECT_FALSE(std::filesystem::exists(options.recorder.path));
}

TEST_F(RecorderOnTmpfs, ALimitOnFileSizesGivesANoticeAndNoSignal) {
  InChild([this] {
    const rlimit small{1 << 20, 1 << 20};
    setrlimit(RLIMIT_FSIZE, &small);
    ExpectRecordingInMemory("File too large");
  });
  EXPECT_FALSE(std::filesystem::exists(path));
}

TEST_F(RecorderOnTmpfs, ATmpfsWithoutRoomNeverGivesSigbus) {
  const auto mount_tmpfs = [this](const char* size) {
    return unshare(CLONE_NEWNS | (geteuid() == 0 ? 0 : CLONE_NEWUSER)) == 0 &&
           mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
           mount("tmpfs", memory->path().c_str(), "tmpfs", 0, size) == 0 &&
           std::ofstream(*memory / "probe").good();
  };
  if (StatusOf(Fork([&] { _exit(mount_tmpfs("size=1m") ? 0 : 1); })) != 0)
    GTEST_SKIP() << "this host does not let a test mount a tmpfs of its own";
  InChild([&] {
    ASSERT_TRUE(mount_tmpfs("size=1m"));
    ExpectRecordingInMemory("has no room");
  });
  InChild([&] {
    ASSERT_TRUE(mount_tmpfs("size=17m"));
    Begin();
    for (int i = 0; i < 256 * 40; ++i) Work(1us, RegisterEvent(std::to_string(i / 256)), i % 256);
    Poll();
    EXPECT_GT(TakeSnapshot().health.memory_bytes, 20U << 20);
    EXPECT_EQ(TakeSnapshot().health.unrecorded, 0U);
    EXPECT_TRUE(Said("the recorder's file cannot grow"));
  });
}

TEST_F(RecorderOnTmpfs, GrowsWithItsStatisticsEvenIfTheHostClosesItsDescriptor) {
  for (const bool closes : {false, true}) {
    std::filesystem::remove(path);
    Crash([&] {
      if (closes) close(internal::Embedding::Get().state()->segment.header().file.fd);
      for (int i = 0; i < 256 * 20; ++i) Work(1us, RegisterEvent(std::to_string(i / 256)), i % 256);
      EXPECT_THAT(internal::RecoverFile(path).status().ToString(), HasSubstr("running process"));
    });
    const absl::StatusOr<internal::LastMoments> moments = internal::RecoverFile(path);
    EXPECT_THAT(moments->warnings, SizeIs(closes ? 1 : 0));
    EXPECT_EQ(DumpContents(moments->dump).head["count"], 256 * 20);
    if (!closes) {
      EXPECT_THAT(Recovered("summary"), SizeIs(256 * 20));
    }
  }
}

TEST_F(RecorderOnTmpfs, ACutOrForeignVersionGivesWhatItHoldsOrAMessageAndNeverStopsStart) {
  CrashInAStall();
  const std::string whole = ReadText(path);
  std::string newer = whole;
  newer[internal::Segment::kZeroBytes + 8] = 99;
  const std::pair<std::string, std::string> cases[] = {
      {whole.substr(0, 5000), "it is cut short, at 5000 bytes; it is now"},
      {whole.substr(0, 2 << 20), "since it is cut short"},
      {newer, "its layout has version 99"}};
  for (const auto& [bytes, message] : cases) {
    WriteText(path, bytes);
    Begin();
    EXPECT_TRUE(internal::Embedding::Get().state()->segment.is_in_file());
    Stop();
    EXPECT_THAT(readable->text(), HasSubstr(message));
  }
  EXPECT_EQ(ReadText(path + ".unread"), cases[0].first);
  EXPECT_THAT(Written("exit"), SizeIs(1));
}

}  // namespace
}  // namespace dwell::test
