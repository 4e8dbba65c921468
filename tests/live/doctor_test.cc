// dwell doctor: on this host, and its advice for hosts that this one is not.

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <iostream>

#include "cli/doctor/checks.h"
#include "tests/live/harness.h"

namespace dwell::doctor {
namespace {

using namespace ::testing;
using DoctorCommand = live::InFolder;

Trial PerfectHost() {
  return {.clock = "tsc",
          .counters = {{"cycles", true}, {"LLC-loads", true}, {"context-switches", false}},
          .paranoid = 1,
          .cpu_time = true,
          .runqueue_time = true,
          .throttling = true,
          .wait = Trial::Wait{"clock_nanosleep"},
          .stack_samples = 30,
          .unwinds = true,
          .names_holder = true,
          .names_descriptor = true,
          .visibility = {true, true, true}};
}

// The fix for each gap, by name.
std::map<std::string, std::string> Shortfalls(const Trial& trial) {
  std::map<std::string, std::string> found;
  for (const Check& check : Examine(trial)) {
    EXPECT_EQ(check.cost.empty(), check.outcome != Outcome::kGap) << check.name;
    if (check.outcome == Outcome::kGap) found[check.name] = check.fix;
    if (check.outcome == Outcome::kUnknown) found[check.name] = "?";
  }
  return found;
}

TEST(DoctorAdvice, NamesTheFixForEachWayThatPerfIsRefused) {
  EXPECT_THAT(Shortfalls(PerfectHost()), IsEmpty());
  const std::tuple<const char*, int, const char*> cases[] = {{"paranoid", 3, "paranoid=2"},
                                                             {"paranoid", 2, "security module"},
                                                             {"forbidden", 3, "PERFMON"}};
  for (const auto& [missing, level, fix] : cases) {
    Trial trial = PerfectHost();
    trial.perf.missing = trial.counters[0].missing = trial.counters[1].missing = missing;
    trial.paranoid = level;
    trial.stack_samples = 0;
    trial.stacks_missing = missing;
    EXPECT_THAT(Shortfalls(trial), ElementsAre(Pair("perf", HasSubstr(fix)), Pair("pmu", "?"),
                                               Pair("stacks", HasSubstr(fix))));
  }
}

TEST(DoctorAdvice, EachGapStandsAlone) {
  const std::tuple<const char*, const char*, void (*)(Trial&)> cases[] = {
      {"clock", "invtsc", [](Trial& t) { t.clock = "monotonic"; }},
      {"cpu_time", "clock_gettime", [](Trial& t) { t.cpu_time = false; }},
      {"schedstat", "CONFIG_SCHED_INFO", [](Trial& t) { t.runqueue_time = false; }},
      {"cgroup", "cgroup2", [](Trial& t) { t.throttling = false; }},
      {"waits", "User=", [](Trial& t) { t.wait.emplace(); }},
      {"waits", "?", [](Trial& t) { t.wait.reset(); }},
      {"perf", "paranoid=1", [](Trial& t) { t.perf.user_only = true; }},
      {"pmu", "pmu.events", [](Trial& t) { t.counters[1].missing = "unsupported"; }},
      {"pmu", "pmu=on", [](Trial& t) { t.counters[0].missing = t.counters[1].missing = "no_pmu"; }},
      {"unwinding", "process_vm_readv", [](Trial& t) { t.unwinds = false; }},
      {"locks", "glibc", [](Trial& t) { t.names_holder = false; }},
      {"neighbours", "--pid host", [](Trial& t) { t.visibility.sees_all_processes = false; }},
      {"attach", "ptrace_scope", [](Trial& t) { t.visibility.reads_memory = false; }},
      {"attach", "SYS_PTRACE", [](Trial& t) { t.visibility.copies_descriptors = false; }},
      {"stacks", "?", [](Trial& t) { t.stack_samples = 0; }}};
  for (const auto& [name, fix, spoil] : cases) {
    Trial trial = PerfectHost();
    spoil(trial);
    EXPECT_THAT(Shortfalls(trial), ElementsAre(Pair(name, HasSubstr(fix))));
  }
}

// Prints what the probe finds under a filter that answers perf_event_open with `action`.
[[noreturn]] void ProbeUnderFilter(std::uint32_t action) {
  sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
                         BPF_STMT(BPF_RET | BPF_K, action),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog filter{std::size(rules), rules};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) {
    _exit(1);
  }
  std::cerr << '[' << ProbePerf().missing << ']';
  _exit(0);
}

TEST(DoctorProbe, AsksPerfItselfAndSurvivesAFilter) {
  EXPECT_EXIT(ProbeUnderFilter(SECCOMP_RET_ERRNO | EPERM), ExitedWithCode(0), "forbidden");
  EXPECT_EXIT(ProbeUnderFilter(SECCOMP_RET_KILL_PROCESS), ExitedWithCode(0), "forbidden");
  EXPECT_EXIT(ProbeUnderFilter(SECCOMP_RET_ALLOW), ExitedWithCode(0),
              HasSubstr('[' + ProbePerf().missing + ']'));
}

TEST_F(DoctorCommand, AgreesWithADaemonOnThisHostAndLeavesItAlone) {
  live::Daemon daemon;
  setenv("DWELL_SOCKET", "dwell.sock", 1);
  const live::Finished finished = live::Dwell({"doctor", "--json"});
  ASSERT_EQ(finished.code, 0) << finished.err;
  nlohmann::json found = nlohmann::json::parse(finished.out);
  daemon.Finish();

  const std::vector<nlohmann::json> headers = daemon.Records("header");
  ASSERT_EQ(headers.size(), 1U);
  for (const auto& counter : headers[0].at("counters").items()) {
    EXPECT_EQ(found["counters"][counter.key()]["works"], counter.value().at("works"));
  }
  const std::string schedstat = live::ReadText("/proc/thread-self/schedstat");
  const bool kept = !schedstat.empty() && !schedstat.ends_with(" 0\n");
  EXPECT_EQ(found["checks"]["schedstat"]["status"], kept ? "ok" : "gap");
  EXPECT_THAT(live::Dwell({"doctor"}).out, ContainsRegex("cpu_time +ok"));
}

}  // namespace
}  // namespace dwell::doctor
