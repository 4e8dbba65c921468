#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <future>
#include <thread>

#include "dwell/pmu/meter.h"
#include "tests/pmu/fixtures.h"

namespace dwell::pmu {
namespace {

constexpr char kParanoidFile[] = "/proc/sys/kernel/perf_event_paranoid";

std::vector<std::string> GroupNames(const CounterPlan& plan) {
  std::vector<std::string> groups;
  for (const std::vector<std::size_t>& group : plan.groups()) {
    std::string& names = groups.emplace_back();
    for (const std::size_t counter : group) {
      if (!names.empty()) names += ' ';
      names += plan.entries()[plan.counters()[counter].entry].event.name;
    }
  }
  return groups;
}

TEST_F(CountersTest, EachErrnoHasItsTrueCause) {
  struct Case {
    int error;
    const char* level;
    Missing missing;
    const char* cause;
  };
  for (const Case& each :
       {Case{ENOENT, "2", Missing::kNoPmu, "no hardware PMU"},
        {EACCES, "3\n", Missing::kParanoid, "paranoid is 3; it must be 2 or less"},
        {EACCES, "1\n", Missing::kParanoid, "SELinux"},
        {EPERM, "2", Missing::kForbidden, "CAP_PERFMON"},
        {ENOSYS, "2", Missing::kForbidden, "absent from this kernel"},
        {EINVAL, "2", Missing::kUnsupported, "Invalid argument"},
        {EOPNOTSUPP, "2", Missing::kUnsupported, "not supported"},
        {EBUSY, "2", Missing::kUnsupported, "busy"}}) {
    kernel_.files[kParanoidFile] = each.level;
    kernel_.refuse = [&](const auto&, auto) { return each.error; };
    Open(Events({"cycles"}));
    EXPECT_EQ(Measure()[0].missing, each.missing) << each.error;
    EXPECT_THAT(plan().Notice(), HasSubstr(each.cause));
  }
}

TEST_F(CountersTest, ALackOfDescriptorsIsNotRemembered) {
  kernel_.refuse = [](const auto&, auto) { return EMFILE; };
  Open(DefaultEvents());
  EXPECT_EQ(Measure()[0].missing, Missing::kNoDescriptors);
  kernel_.refuse = nullptr;
  set_.Open(plan());
  for (const Value& value : Measure()) EXPECT_TRUE(value.exact());
}

TEST_F(CountersTest, ParanoidLevelTwoCountsUserSpaceAndNoFalseZeros) {
  kernel_.refuse = [](const auto& attr, auto) { return attr.exclude_kernel ? 0 : EACCES; };
  Open(Events({"cycles", "context-switches", "instructions:k"}));
  const std::vector<Value> values = Measure();
  EXPECT_TRUE(plan().entries()[0].user_only);
  EXPECT_EQ(values[0].count, 1000);
  EXPECT_EQ(values[1].missing, Missing::kNeedsKernel);
  EXPECT_EQ(values[2].missing, Missing::kNeedsKernel);
}

TEST_F(CountersTest, AMissingEventCostsNoOtherAndPartsNoPair) {
  kernel_.refuse = [](const auto& attr, auto) {
    return attr.type == PERF_TYPE_HARDWARE && attr.config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS
               ? ENOENT
               : 0;
  };
  Open(DefaultEvents());
  const std::vector<Value> values = Measure();
  for (std::size_t i = 0; i < values.size(); ++i) {
    EXPECT_EQ(values[i].missing, i == 2 ? Missing::kUnsupported : Missing::kNone);
  }
  EXPECT_THAT(GroupNames(plan()),
              ElementsAre("cycles instructions branch-misses",
                          "L1-dcache-loads L1-dcache-load-misses LLC-loads LLC-load-misses",
                          "task-clock page-faults context-switches cpu-migrations"));
}

TEST_F(CountersTest, EveryEventRunsWhateverTheNumberOfCounters) {
  for (kernel_.counters = 1; kernel_.counters <= 6; ++kernel_.counters) {
    // The NMI watchdog holds one, so a full group opens and never runs.
    kernel_.free_counters = std::max<std::size_t>(kernel_.counters - 1, 1);
    for (const auto& events : {DefaultEvents(), Load().Select({}, {"hwpf"})->events()}) {
      Open(events);
      for (const Value& value : Measure()) EXPECT_EQ(value.count, 1000) << kernel_.counters;
    }
  }
  set_.Close();
  EXPECT_THAT(kernel_.events, IsEmpty());
}

TEST_F(CountersTest, TheFivePrefetchSourcesShareAGroup) {
  kernel_.free_counters = 5;
  Open(Load().Select({}, {"hwpf"})->events());
  EXPECT_THAT(GroupNames(plan()),
              testing::Contains(AllOf(HasSubstr("local_l2"), HasSubstr("dram_io_far"))));
  EXPECT_EQ(plan().counters().size(), 7);
}

TEST_F(CountersTest, RunningSharesGiveExactThenScaledThenNothing) {
  const Selection selection = Load().Select({}, {"ipc"}).value();
  kernel_.counters = 1;
  kernel_.rate = [](const auto& attr) { return attr.config == PERF_COUNT_HW_INSTRUCTIONS ? 3 : 2; };
  Open(selection.events());
  for (const double share : {1.0, 0.5, 0.002, 0.0}) {
    kernel_.share = [=](const auto& attr) {
      return attr.config == PERF_COUNT_HW_INSTRUCTIONS ? share : 1;
    };
    const std::vector<Value> values = Measure();
    const MetricValue ipc = selection.Evaluate(values, 1)[0];
    EXPECT_EQ(values[0].exact(), share == 1);
    if (share >= 0.5) {
      EXPECT_EQ(values[0].count, 3000);
      EXPECT_EQ(values[0].running_share, share);
      EXPECT_EQ(ipc.value, 1.5);
      EXPECT_EQ(ipc.running_share, share);
    } else {
      EXPECT_EQ(values[0].missing, Missing::kNotCounted);
      EXPECT_EQ(ipc.value, std::nullopt);
      EXPECT_EQ(ipc.missing, "instructions");
    }
  }
}

TEST_F(CountersTest, ADescriptorThatTheHostClosedIsGivenUp) {
  Open(Events({"cycles", "page-faults"}));
  kernel_.events.erase(kernel_.events.begin());
  set_.DropLostGroups();
  kernel_.reads = 0;
  const std::vector<Value> values = Measure();
  EXPECT_EQ(values[0].missing, Missing::kNotRead);
  EXPECT_TRUE(values[1].exact());
  EXPECT_EQ(kernel_.reads, 2);
}

TEST_F(CountersTest, TopdownEventsFollowSlots) {
  kernel_.AddPmu("cpu", {{"type", "4"}, {"events/slots", "event=0x00,umask=0x4"}});
  kernel_.refuse = [](const auto& attr, const FakeKernel::Event* leader) {
    return attr.config >= 0x8000 && (leader == nullptr || leader->attr.config != 0x400) ? EINVAL
                                                                                        : 0;
  };
  Open(Events({"r8000", "cycles", "r400", "r8100"}));
  EXPECT_THAT(GroupNames(plan()), ElementsAre("r400 r8000 r8100", "cycles"));
  for (const Value& value : Measure()) EXPECT_TRUE(value.exact());
}

constexpr char kSoftwareGroup[] = "task-clock page-faults context-switches cpu-migrations";

class DefaultSetTest : public CountersTest {
 protected:
  void OpenWhatFits(const std::vector<EventSpec>& events = DefaultEvents()) {
    set_.Close();
    plan_ = CounterPlan::Make(events, {.only_what_fits = true}, kernel_);
    set_.Open(plan());
  }
};

TEST_F(DefaultSetTest, KeepsWholeClustersInOneGroupThatRuns) {
  kernel_.counters = 8;
  for (const auto& [free_counters, kept] :
       {std::pair{1U, 1U}, {2, 2}, {3, 2}, {4, 4}, {5, 4}, {7, 6}, {8, 8}}) {
    kernel_.free_counters = free_counters;
    OpenWhatFits();
    EXPECT_THAT(GroupNames(plan()), ElementsAre(testing::StartsWith("cycles"), kSoftwareGroup));
    const std::vector<Value> values = Measure();
    for (std::size_t i = 0; i < values.size(); ++i) {
      EXPECT_EQ(values[i].missing, i < kept || i >= 8 ? Missing::kNone : Missing::kNoRoom)
          << free_counters << " counters, event " << i;
    }
  }
}

TEST_F(DefaultSetTest, CyclesAndInstructionsGoFirstWhereverTheyAreListed) {
  kernel_.free_counters = 3;
  OpenWhatFits(Events({"branches", "branch-misses", "instructions", "cycles"}));
  EXPECT_THAT(GroupNames(plan()), ElementsAre("instructions cycles branches"));
  EXPECT_EQ(MissingName(plan().entries()[1].missing), "no_room");
}

TEST_F(DefaultSetTest, AGroupThatCouldNotBeTriedIsSmall) {
  kernel_.refuse = [](const auto&, auto) { return EMFILE; };
  OpenWhatFits();
  EXPECT_EQ(plan().groups()[0].size(), 4);
}

TEST_F(DefaultSetTest, OnlyZenIsSaidToLackLlcEvents) {
  kernel_.free_counters = 5;
  kernel_.refuse = [](const auto& attr, auto) {
    return attr.type == PERF_TYPE_HW_CACHE && (attr.config & 0xff) == PERF_COUNT_HW_CACHE_LL
               ? ENOENT
               : 0;
  };
  for (const auto& [family, why] :
       {std::pair{"25", "Zen has no generic LLC events"}, {"21", "no such event"}}) {
    kernel_.files["/proc/cpuinfo"] = std::string("vendor_id : AuthenticAMD\ncpu family : ") +
                                     family + "\nmodel : 17\nstepping : 1\n";
    OpenWhatFits();
    EXPECT_THAT(plan().entries()[4].why, HasSubstr("too few free counters"));
    EXPECT_EQ(plan().entries()[6].missing, Missing::kUnsupported);
    EXPECT_THAT(plan().entries()[6].why, HasSubstr(why));
  }
}

TEST_F(DefaultSetTest, AMeterMultiplexesOnlyWhatWasListed) {
  kernel_.free_counters = 2;
  MeterOptions options{.catalog = {.kernel = &kernel_}, .on_notice = [](auto) {}};
  EXPECT_THAT(GroupNames(Meter::Open(options).value()->plan()),
              ElementsAre("cycles instructions", kSoftwareGroup));
  options.events = {"cycles", "instructions", "branches"};
  EXPECT_THAT(GroupNames(Meter::Open(options).value()->plan()),
              ElementsAre("cycles instructions", "branches"));
}

TEST_F(CountersTest, APmuThatCountsImplausiblyIsUntrusted) {
  kernel_.ns_per_read = 20'000;
  for (const std::uint64_t liar : {PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_INSTRUCTIONS}) {
    for (const std::uint64_t rate : {0, 1, 100, 101}) {
      kernel_.rate = [=](const auto& attr) { return attr.config == liar ? rate : 1; };
      Open(Events({"branches", "rc2", "page-faults"}));
      const std::vector<Value> values = Measure();
      const bool lies = rate == 0 || rate == 101;
      EXPECT_EQ(MissingName(values[0].missing), lies ? "untrusted" : "none") << rate;
      EXPECT_EQ(values[1].missing, values[0].missing);
      EXPECT_TRUE(values[2].exact());
      EXPECT_EQ(plan().Notice().find("not trusted") != std::string::npos, lies);
    }
  }
}

TEST_F(CountersTest, ATrialThatIsShortOrFailsOnceSaysNothingAgainstThePmu) {
  kernel_.ns_per_read = 19'999;
  kernel_.rate = [](const auto&) { return 0; };
  Open(Events({"cycles"}));
  EXPECT_EQ(plan().Notice(), "");

  kernel_.ns_per_read = 20'000;
  kernel_.reads = 0;
  kernel_.rate = [this](const auto&) { return kernel_.reads <= 2 ? 0 : 1; };
  Open(Events({"cycles"}));
  EXPECT_EQ(plan().Notice(), "");
}

TEST_F(CountersTest, AnotherThreadIsCountedAloneAndWithoutAMapping) {
  plan_ = CounterPlan::Make(Events({"cycles", "page-faults"}), kernel_, UserReads::kAlways);
  set_.OpenForThread(plan(), 77);
  EXPECT_EQ(kernel_.maps, 0);
  for (const auto& [fd, event] : kernel_.events) {
    EXPECT_EQ(event.tid, 77);
    EXPECT_FALSE(event.attr.inherit || event.attr.enable_on_exec);
  }
  kernel_.share = [](const auto&) { return 0.25; };
  Reading before;
  Reading after;
  set_.Read(before);
  kernel_.Run(1000);
  std::thread([&] { set_.Read(after); }).join();
  set_.Close();
  EXPECT_EQ(plan().Between(before, after, 0).count, 1000);
  EXPECT_EQ(plan().Between(before, after, 0).running_share, 0.25);
  EXPECT_TRUE(plan().Between(before, after, 1).exact());
  EXPECT_EQ(plan().Between(after, before, 1).missing, Missing::kNotRead);
}

TEST_F(CountersTest, ASetSaysWhyAThreadIsNotCounted) {
  Open(Events({"cycles"}));
  EXPECT_EQ(set_.WhyMissing(0), Missing::kNone);
  for (const auto& each :
       {std::pair{ESRCH, Missing::kNotRead}, {EMFILE, Missing::kNoDescriptors}}) {
    kernel_.refuse = [=](const auto&, auto) { return each.first; };
    set_.OpenForThread(plan(), 77);
    Reading reading;
    set_.Read(reading);
    EXPECT_EQ(set_.WhyMissing(0), each.second);
    EXPECT_EQ(plan().Between(reading, reading, 0).missing, Missing::kNotRead);
  }
}

TEST(RealKernelTest, AnotherThreadsFaultsOutliveIt) {
  const CounterPlan plan = CounterPlan::Make({*ParseEvent("page-faults")}).value();
  if (!plan.Notice().empty()) GTEST_SKIP() << plan.Notice();
  constexpr int kPages = 1000;
  std::promise<int> tid;
  std::promise<void> opened;
  std::thread thread([&] {
    tid.set_value(gettid());
    opened.get_future().wait();
    for (int i = 0; i < kPages; ++i) {
      void* page = mmap(nullptr, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      *static_cast<volatile char*>(page) = 1;
      munmap(page, 1);
    }
  });
  CounterSet set;
  set.OpenForThread(plan, tid.get_future().get());
  Reading before;
  Reading after;
  set.Read(before);
  opened.set_value();
  thread.join();
  set.Read(after);
  EXPECT_GE(plan.Between(before, after, 0).count, kPages);
}

class HybridTest : public CountersTest {
 protected:
  static constexpr std::uint64_t kCore = 4;
  static constexpr std::uint64_t kAtom = 10;

  HybridTest() {
    kernel_.AddPmu("cpu_core", {{"type", "4"}, {"cpus", "0-7"}});
    kernel_.AddPmu("cpu_atom", {{"type", "10"}, {"cpus", "8-15"}});
    kernel_.refuse = [](const auto& attr, const FakeKernel::Event* leader) {
      return leader != nullptr && PmuOf(leader->attr) != PmuOf(attr) ? EINVAL : 0;
    };
    kernel_.rate = [](const auto& attr) { return PmuOf(attr) == kCore ? 4 : 1; };
  }

  static std::uint64_t PmuOf(const perf_event_attr& attr) {
    return attr.type >= PERF_TYPE_RAW ? attr.type : attr.config >> 32;
  }

  void Spend(double on_core, double on_atom) {
    kernel_.share = [=](const auto& attr) { return PmuOf(attr) == kCore ? on_core : on_atom; };
  }
};

TEST_F(HybridTest, AddsTheRawCountsOfBothKindsOfCore) {
  Spend(1, 0);
  Open(Events({"cycles", "instructions", "rc2"}));
  EXPECT_THAT(GroupNames(plan()),
              ElementsAre("cycles instructions rc2", "cycles instructions rc2"));
  for (const double on_core : {1.0, 0.25, 0.0}) {
    Spend(on_core, 1 - on_core);
    for (const Value& value : Measure()) {
      EXPECT_TRUE(value.exact());
      EXPECT_EQ(value.count, 4000 * on_core + 1000 * (1 - on_core));
    }
  }
}

TEST_F(HybridTest, MultiplexingAndEventsOfOneKindOfCoreAreEstimates) {
  Open(Events({"cycles", "cpu_atom/instructions/"}));
  Spend(0.25, 0.25);
  std::vector<Value> values = Measure();
  EXPECT_EQ(values[0].running_share, 0.5);
  EXPECT_EQ(values[0].count, 2500);
  EXPECT_EQ(values[1].running_share, 0.25);
  Spend(1, 0);
  EXPECT_EQ(Measure()[1].missing, Missing::kNotCounted);
}

TEST_F(HybridTest, TheDefaultSetKeepsWhatFitsOnEveryKindOfCore) {
  kernel_.refuse = [this](const auto& attr, const FakeKernel::Event* leader) {
    return leader != nullptr && PmuOf(attr) == kAtom && kernel_.events.size() >= 3 ? EINVAL : 0;
  };
  plan_ = CounterPlan::Make(DefaultEvents(), {.only_what_fits = true}, kernel_);
  EXPECT_THAT(GroupNames(plan()),
              ElementsAre("cycles instructions", "cycles instructions", kSoftwareGroup));
}

TEST_F(HybridTest, AnOlderKernelGetsPlainEvents) {
  kernel_.refuse = [](const auto& attr, auto) { return attr.config >> 32 != 0 ? ENOENT : 0; };
  Open(Events({"cycles"}));
  EXPECT_EQ(Measure()[0].count, 1000);
}

}  // namespace
}  // namespace dwell::pmu
