// On the real kernel. Each stall lasts until dwell has seen it, so load cannot fail these.

#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>

#include <csignal>
#include <semaphore>

#include "dwell/pmu/kernel.h"
#include "tests/support/run_fixture.h"

namespace dwell::test {
namespace {

class RealKernel : public RealRun {
 protected:
  RealKernel() { options.limits.stop_deadline = 30s; }
};

TEST_F(RealKernel, OnlyTheThreadThatIsBlockedInAnEventIsStuck) {
  Begin();
  { const Event then_idle(profile, kFlush); }
  std::mutex pool;
  pool.lock();
  std::thread blocked([&] {
    const Event event(profile, kRequest);
    const Cost cost(kAlloc);
    const std::lock_guard lock(pool);
  });
  EXPECT_TRUE(Eventually([&] { return Said("on a mutex held by thread"); })) << readable->text();
  std::this_thread::sleep_for(200ms);
  pool.unlock();
  blocked.join();
  for (const Json& stuck : Records("stuck")) EXPECT_EQ(stuck["event"], "request");
  Json slow = Written("slow").back();
  EXPECT_EQ(slow["verdict"], "blocked") << slow;
  EXPECT_EQ(slow["wait"]["syscall"], "futex");
}

TEST_F(RealKernel, ASpinIsSampledWithModuleAndBuildId) {
  if (!MayUsePerf()) GTEST_SKIP() << "this host refuses perf_event_open";
  Begin();
  SpinUntilStuck();
  Json slow = OnlySlow();
  ASSERT_FALSE(slow["stacks"]["samples"].empty()) << slow;
  const Json module =
      slow["modules"].at(slow["stacks"]["samples"].at(0)["frames"][0][0].get<int>());
  EXPECT_EQ(module["path"], std::filesystem::read_symlink("/proc/self/exe").string());
  EXPECT_TRUE(module["build_id"].is_string());
}

TEST_F(RealKernel, ASlowRecordCarriesCountersOrSaysWhyNot) {
  options.threshold = 1us;
  Begin();
  constexpr std::size_t kPages = 100;
  const std::size_t page = sysconf(_SC_PAGESIZE);
  auto* memory = static_cast<volatile char*>(
      mmap(nullptr, kPages * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  {
    const Event event(profile, kRequest);
    for (std::size_t i = 0; i < kPages; ++i) memory[i * page] = 1;
  }
  Json slow = OnlySlow();
  EXPECT_GE(slow["thread"]["minor_faults"], kPages);
  Json header = Written("header").at(0);
  for (const auto& [name, counter] : header["counters"].items()) {
    if (counter["works"]) continue;
    EXPECT_EQ(slow["pmu"][name], nullptr);
    EXPECT_EQ(slow["pmu_missing"][name], counter["missing"]);
  }

  EXPECT_GE(slow["pmu"]["page-faults"], kPages);
}

TEST_F(RealKernel, NoWaitIsInterruptedNoHandlerInstalledAndErrnoKept) {
  const auto handlers = [] {
    std::vector<void (*)(int)> all;
    for (int signal = 1; signal <= SIGRTMAX; ++signal) {
      struct sigaction action {};
      sigaction(signal, nullptr, &action);
      all.push_back(action.sa_handler);
    }
    return all;
  };
  const auto before = handlers();
  Begin();
  const int poller = epoll_create1(EPOLL_CLOEXEC);
  errno = EDOM;
  {
    const Event event(profile, kRequest);
    EXPECT_EQ(errno, EDOM);
    epoll_event ready{};
    EXPECT_EQ(epoll_wait(poller, &ready, 1, 200), 0);
    errno = ERANGE;
  }
  EXPECT_EQ(errno, ERANGE);
  close(poller);

  for (int i = 0; i < 2000; ++i) {
    try {
      const Event event(profile, kFlush);
      const Cost cost(kAlloc);
      throw std::runtime_error("storm");
    } catch (const std::runtime_error&) {
    }
  }
  EXPECT_EQ(StatsOf("flush").buckets["alloc"].count, 2000U);
  EXPECT_EQ(TakeSnapshot().health.abandoned, 0U);
  EXPECT_EQ(handlers(), before);
}

TEST_F(RealKernel, ARefusalOfPerfCostsOneNoticeWithItsTrueCause) {
  struct Refusing : Os, pmu::Kernel {
    pmu::Kernel& PerfKernel() noexcept override { return *this; }
    int Open(const perf_event_attr&, int, int) noexcept override { return -error; }
    int error = 0;
  } os;
  options.environment.os = &os;
  options.threshold = 0ms;
  for (const auto& [error, cause] : {std::pair{ENOENT, "no hardware PMU"},
                                     {EACCES, "perf_event_paranoid"},
                                     {EPERM, "CAP_PERFMON"},
                                     {EMFILE, "descriptors"}}) {
    const std::size_t said_before = readable->text().size();
    os.error = error;
    Begin();
    for (int i = 0; i < 16; ++i) std::thread([&] { const Event event(profile, kRequest); }).join();
    Stop();
    EXPECT_EQ(StatsOf("request").count, 16U);
    const std::string said = readable->text().substr(said_before);
    EXPECT_THAT(said, HasSubstr(cause));
    EXPECT_EQ(said.find("running without"), said.rfind("running without")) << said;
  }
}

TEST_F(RealKernel, AnIdleDaemonsThreadsPark) {
  Begin();
  { const Event event(profile, kRequest); }
  const auto others_switches = [] {
    rusage all{};
    rusage own{};
    getrusage(RUSAGE_SELF, &all);
    getrusage(RUSAGE_THREAD, &own);
    return all.ru_nvcsw - own.ru_nvcsw;
  };
  EXPECT_TRUE(Eventually([&] {
    const long before = others_switches();
    std::this_thread::sleep_for(300ms);
    return others_switches() - before <= (kThreadSanitizer ? 4 : 0);  // TSan has a thread too.
  }));
}

TEST_F(RealKernel, WithoutProcItStillTimesAndNamesTheCause) {
  constexpr int kCannotHideProc = 77;
  const int status = StatusOf(Fork([&] {
    const int flags = CLONE_NEWNS | (geteuid() == 0 ? 0 : CLONE_NEWUSER);
    if (unshare(flags) != 0 || mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0 ||
        mount("none", "/proc", "tmpfs", 0, nullptr) != 0) {
      _exit(kCannotHideProc);
    }
    Begin();
    {
      const Event event(profile, kRequest);
      EXPECT_TRUE(Eventually([&] { return Said("stuck"); }));
    }
    Json slow = OnlySlow();
    EXPECT_EQ(slow["thread_missing"], "no_schedstat");
    EXPECT_THAT(slow["verdict"].get<std::string>(), testing::AnyOf("blocked", "unknown"));
  }));
  if (status == kCannotHideProc) GTEST_SKIP() << "this user cannot make a mount namespace";
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace dwell::test
