// Who is to blame: on the real kernel for locks, and in plain words for other waits.

#include <fmt/core.h>
#include <pthread.h>

#include <latch>
#include <shared_mutex>

#include "telemetry/diagnose/wait_words.h"
#include "telemetry/gather/lock_owner.h"
#include "telemetry/gather/neighbours.h"
#include "telemetry/symbols/perf_map.h"
#include "tests/support/processes.h"
#include "tests/support/run_fixture.h"

namespace dwell::test {
namespace {

using format::Obstacle;

class LockHolders : public RealRun {
 protected:
  void SetUp() override {
    if (kSanitizer) GTEST_SKIP() << "a sanitizer stands between a lock and its caller";
    Begin();
  }

  // Calls take(), and then release() once a stuck event has been told of with these words.
  std::jthread HoldUntilSaid(const std::string& words, const std::function<void()>& take,
                             const std::function<void()>& release) {
    std::latch taken(1);
    std::jthread holder([=, this, &taken] {
      pthread_setname_np(pthread_self(), "compactor");
      take();
      taken.count_down();
      EXPECT_TRUE(Eventually([&] { return Said(words); })) << readable->text();
      release();
    });
    taken.wait();
    return holder;
  }
};

TEST_F(LockHolders, AHolderHasItsNameItsOpenEventAndItsStack) {
  std::mutex mutex;
  std::optional<Event> flush;
  std::jthread holder = HoldUntilSaid(
      "on a mutex held by thread \"compactor\" in flush #1, which was",
      [&] {
        flush.emplace(profile, kFlush);
        mutex.lock();
      },
      [&] {
        mutex.unlock();
        flush.reset();
      });
  {
    const Event event(profile, kRequest);
    const std::lock_guard lock(mutex);
  }
  holder.join();
  for (Json& slow : Records("slow")) {
    if (slow["event"] != "request") continue;
    EXPECT_THAT(slow["code"]["path"][0].get<std::string>(), HasSubstr("TestBody"));
    EXPECT_EQ(slow["locks"][0]["holder"]["open"]["event"], "flush");
    return;
  }
  FAIL() << "the waiter has no record";
}

TEST_F(LockHolders, ReadersNameNoOwnerSoTheBusyThreadsAreListed) {
  std::shared_mutex mutex;
  const std::jthread reader = HoldUntilSaid(
      "on a read-write lock held by readers; meanwhile thread \"compactor\" was",
      [&] { mutex.lock_shared(); }, [&] { mutex.unlock_shared(); });
  const Event event(profile, kRequest);
  const std::lock_guard lock(mutex);
}

TEST_F(LockHolders, ASpinLockGivesItsCallerAndNoGuess) {
  if (!MayUsePerf()) GTEST_SKIP() << "perf_event_open is refused";
  pthread_spinlock_t lock{};
  pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE);
  const std::jthread holder = HoldUntilSaid(
      "on a spin lock that names no owner; meanwhile thread \"compactor\"",
      [&] { pthread_spin_lock(&lock); }, [&] { pthread_spin_unlock(&lock); });
  const Event event(profile, kRequest);
  pthread_spin_lock(&lock);
}

TEST_F(LockHolders, ACycleIsADeadlock) {
  Stop();
  InChild([&] {
    Begin();
    std::mutex mutexes[2];
    std::latch both(2);
    for (const int first : {0, 1}) {
      std::thread([&, first] {
        const Event event(profile, kRequest);
        mutexes[first].lock();
        both.arrive_and_wait();
        mutexes[1 - first].lock();
      }).detach();
    }
    EXPECT_TRUE(Eventually([&] { return Said(": a deadlock"); }));
    std::fflush(nullptr);
    _exit(HasFailure() ? 1 : 0);
  });
}

TEST(WaitWords, TheKernelsWaitsArePutPlainly) {
  const std::tuple<const char*, const char*, Obstacle> cases[] = {
      {"mmap", "rwsem_down_write_slowpath", Obstacle::kMemoryMapLock},
      {"munmap", "__vm_munmap", Obstacle::kMemoryMapLock},
      {"write", "rwsem_down_write_slowpath", Obstacle::kInodeLock},
      {"write", "wait_transaction_locked", Obstacle::kJournal},
      {"write", "balance_dirty_pages", Obstacle::kWriteBack},
      {"", "mem_cgroup_handle_over_high", Obstacle::kReclaim},
      {"accept4", "__wait_rcu_gp", Obstacle::kRcu}};
  for (const auto& [call, wchan, obstacle] : cases) {
    const int fd = call == std::string_view("write") ? 7 : -1;
    EXPECT_EQ(
        BlameFor(internal::ThreadWait{.state = 'D', .syscall = call, .fd = fd, .wchan = wchan})
            .obstacle,
        obstacle)
        << wchan;
  }
}

TEST(WaitWords, ADescriptorHasItsRoleItsPathOrItsPeer) {
  using Wait = internal::ThreadWait;
  using enum Wait::Object::Kind;
  const auto words = [](const char* call, int fd, const Wait::Object& object) {
    return BlameFor(Wait{.state = 'S', .syscall = call, .fd = fd, .object = object}).on;
  };
  EXPECT_EQ(words("write", 1, {kPipe}), "writing to stdout, a full pipe");
  EXPECT_EQ(words("fsync", 9, {kFile, "/var/wal.3"}), "in fsync of /var/wal.3");
  EXPECT_EQ(words("sendto", 9, {kSocket, "10.0.3.7:80", true}),
            "writing to 10.0.3.7:80, whose peer is not reading");
}

TEST(ProcTables, GiveAPeerAndAFileLocksHolder) {
  const std::optional<internal::Peer> peer = internal::PeerInTcpTable(
      "  sl\n   0: 0100007F:18EB 0703000A:C958 01 00000400:00000000 04:00000014 00000000 77 0 77 1 "
      "0\n",
      "77");
  EXPECT_THAT(peer, testing::Optional(testing::FieldsAre("10.0.3.7:51544", true)));
  const std::string locks =
      "1: FLOCK  ADVISORY  WRITE 40 fe:00:11 0 EOF\n1: -> FLOCK  ADVISORY  WRITE 9 fe:00:11 0 EOF\n"
      "2: POSIX  ADVISORY  WRITE 50 fe:00:12 0 EOF\n2: -> POSIX  ADVISORY  WRITE 9 fe:00:12 0 "
      "EOF\n";
  EXPECT_EQ(internal::OwnerOfFileLock(locks, 9, "12").id, 50);
  EXPECT_EQ(internal::OwnerOfFileLock(locks, 9, "").id, 0) << "it could be either";
}

TEST(PerfMaps, NameCompiledCodeAndFollowItsReplacement) {
  const TempFolder folder;
  symbols::PerfMap map;
  map.Follow(folder.Write("perf-1.map",
                          "1000 20 JS:*price /a.js:1:2\r\n0x2000 0x10 void A.b(int)\n1000 8 half"),
             getuid());
  EXPECT_EQ(map.NameAt(0x101f), "price /a.js:1:2");
  EXPECT_EQ(map.NameAt(0x1020), "");
  EXPECT_EQ(map.NameAt(0x2000), "void A.b(int)");
  std::ofstream(folder / "perf-1.map", std::ios::app) << " written\n";
  map.Follow(folder / "perf-1.map", getuid() + 1);
  EXPECT_EQ(map.NameAt(0x1000), "price /a.js:1:2") << "another user's file is not read";
  map.Follow(folder / "perf-1.map", getuid());
  EXPECT_EQ(map.NameAt(0x1000), "half written");
}

class Competitors : public FakeRun {
 protected:
  struct Container : FakeHost {
    std::vector<int> ListNumbers(const std::string& /*folder*/) override { return {4411}; }
    std::optional<std::string> ReadLink(const std::string& /*path*/) override {
      return "pid:[4026532999]";
    }
  };

  internal::Neighbours::Competition BesideOneThatRan(int ms) {
    std::string stat = "4411 (pg dump) R";
    for (int field = 1; field < 40; ++field) stat += " 1";
    proc_.files = {{"/proc/4411/stat", stat},
                   {"/proc/4411/task/4411/stat", stat},
                   {"/proc/4411/task/4411/schedstat", "0 0 1"}};
    Begin();
    const Tick from = Now();
    neighbours_.NoteShortage();
    neighbours_.Search();
    host.Pass(20ms);
    proc_.files["/proc/4411/task/4411/schedstat"] = fmt::format("{} 0 1", ms * 1'000'000);
    neighbours_.Follow();
    return neighbours_.Within({811, 815, 1}, from, Now());
  }

  Container proc_;
  internal::Neighbours neighbours_{proc_, internal::TickRate{1e9}};
};

TEST_F(Competitors, OneThatHadTheCpuIsNamed) {
  EXPECT_THAT(BesideOneThatRan(18).likeliest,
              testing::ElementsAre(testing::FieldsAre("pg dump", 4411, 1, 1.0)));
}

TEST_F(Competitors, OneThatHasExitedIsNotBlamedForALaterStall) {
  BesideOneThatRan(18);
  proc_.files.clear();
  host.Pass(1ms);
  const Tick from = Now();
  host.Pass(20ms);
  neighbours_.Follow();
  EXPECT_THAT(neighbours_.Within({811, 815, 1}, from, Now()).likeliest, testing::IsEmpty());
}

TEST_F(Competitors, OneThatWaitedTooIsNotAndTheCauseIsOutside) {
  EXPECT_THAT(BesideOneThatRan(1), testing::FieldsAre(testing::IsEmpty(), true));
}

}  // namespace
}  // namespace dwell::test
