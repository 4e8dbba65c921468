// Injects real stalls into the simulator, and into a loop with dwell in it or around it, and marks
// dwell's verdicts against them.
//
//   dwell-bench-verdicts [STALLS_OF_EACH_KIND [SEED [PART_OF_A_TITLE]]]

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <vector>

#include "absl/strings/numbers.h"
#include "bench/measure.h"
#include "bench/verdicts/account.h"
#include "bench/verdicts/culprit_score.h"
#include "bench/verdicts/loop_runner.h"
#include "bench/verdicts/neighbours.h"
#include "bench/verdicts/score.h"
#include "bench/verdicts/stalls.h"
#include "dwell/dwell.h"
#include "scheduler_sim/runtime/interrupt.h"
#include "scheduler_sim/runtime/threads.h"

namespace dwell::bench {
namespace {

enum class Trouble : std::uint8_t { kAlone, kInPairs, kBesideHogs, kCulprits };

struct Trial {
  const char* title;
  Marking marking = {.target_share = 0.99};
  std::chrono::milliseconds threshold{20};
  bool drop_root = true;
  bool refuse_perf = false;
  bool embeds = true;
  Trouble trouble = Trouble::kAlone;
  bool host_drops_root = false;  // For culprits: the program does so itself, with no exec.
};

constexpr Trial kTrials[] = {
    {.title = "embedded, as root", .drop_root = false},
    {.title = "embedded, unprivileged"},
    {.title = "embedded, unprivileged, with perf_event_open refused", .refuse_perf = true},
    {.title = "embedded, mixed causes", .marking = {0.98, true}, .trouble = Trouble::kInPairs},
    {.title = "embedded, under a CPU quota", .marking = {0.98, true, true}},
    {.title = "embedded, beside CPU hogs",
     .marking = {0.98, true},
     .trouble = Trouble::kBesideHogs},
    {.title = "dwell run, unprivileged", .marking = {0.98, true}, .embeds = false},
    {.title = "dwell run, with a threshold of 10 ms",
     .marking = {0.95, true},
     .threshold = std::chrono::milliseconds(10),
     .embeds = false},
    {.title = "dwell run, mixed causes",
     .marking = {0.98, true},
     .embeds = false,
     .trouble = Trouble::kInPairs},
    {.title = "dwell run, under a CPU quota", .marking = {0.98, true, true}, .embeds = false},
    {.title = "dwell run, beside CPU hogs",
     .marking = {0.98, true},
     .embeds = false,
     .trouble = Trouble::kBesideHogs},
    {.title = "culprits, embedded, unprivileged", .marking = {0.95}, .trouble = Trouble::kCulprits},
    {.title = "culprits, dwell run, unprivileged",
     .marking = {0.95},
     .embeds = false,
     .trouble = Trouble::kCulprits},
    // These show what is lost, and have no target.
    {.title = "culprits, embedded, perf refused",
     .marking = {},
     .refuse_perf = true,
     .trouble = Trouble::kCulprits},
    {.title = "culprits, dwell run, perf refused",
     .marking = {},
     .refuse_perf = true,
     .embeds = false,
     .trouble = Trouble::kCulprits},
    {.title = "culprits, embedded, after dropping root",
     .marking = {},
     .drop_root = false,
     .trouble = Trouble::kCulprits,
     .host_drops_root = true},
    {.title = "culprits, dwell run, after dropping root",
     .marking = {},
     .drop_root = false,
     .embeds = false,
     .trouble = Trouble::kCulprits,
     .host_drops_root = true},
    // For the tests.
    {.title = "long stalls, embedded",
     .marking = {0.95},
     .threshold = std::chrono::milliseconds(100),
     .trouble = Trouble::kCulprits},
    {.title = "long stalls, dwell run",
     .marking = {0.95},
     .threshold = std::chrono::milliseconds(100),
     .embeds = false,
     .trouble = Trouble::kCulprits}};

struct InjectionList final : sim::Journal {
  void Add(const sim::Injection& injection) override {
    const std::lock_guard lock(mutex);
    injections.push_back(injection);
  }

  std::mutex mutex;
  std::vector<sim::Injection> injections;
};

absl::StatusOr<std::vector<sim::Injection>> Inject(const sim::Workload& workload,
                                                   const std::string& log) {
  InjectionList list;
  Options options;
  options.log.path = log;
  options.log.readable = false;
  // Nine stalls a second, with their victims, are past the default rate limit.
  options.log.burst = options.log.per_second = 1000;
  if (absl::Status status = Start(options); !status.ok()) return status;
  const auto outcome = sim::RunOnThreads(workload, sim::CatchInterrupts(), &list);
  Stop();
  if (!outcome.ok()) return outcome.status();
  if (list.injections.size() == workload.faults.size()) return list.injections;
  return absl::AbortedError(
      fmt::format("only {} of {} stalls struck", list.injections.size(), workload.faults.size()));
}

// Whether the targets were met.
absl::StatusOr<bool> RunTrialIn(const std::string& folder, const Trial& trial,
                                const sim::Workload& workload, const Quota& quota) {
  absl::Status status;
  const bool has_culprits = trial.trouble == Trouble::kCulprits;
  if (trial.marking.of_loop || has_culprits) status.Update(CopyPrograms(folder));
  if (trial.host_drops_root) std::filesystem::permissions(folder, std::filesystem::perms::all);
  if (trial.marking.has_quota) status.Update(quota.Enter());
  if (trial.drop_root && geteuid() == 0) {
    if (chown(folder.c_str(), kNobody, kNobody) != 0)
      return absl::PermissionDeniedError("cannot give " + folder + " to another user");
    status.Update(DropRoot());
  }
  if (trial.refuse_perf) status.Update(RefusePerf());
  if (!status.ok()) return status;
  const std::string path = folder + "/dwell.jsonl";
  if (has_culprits) {
    status = RunProgram(
        fmt::format("culprits {} {} {} {}", workload.faults.size() / kStallKinds.size(),
                    trial.threshold.count(), workload.seed, trial.host_drops_root ? "drop" : ""),
        trial.threshold, trial.embeds, folder);
    if (!status.ok()) return status;
    return PrintCulpritScore(folder + "/journal", path, trial.marking.target_share);
  }
  const auto injections =
      trial.marking.of_loop
          ? InjectIntoLoop(workload, trial.threshold, trial.embeds, trial.marking.has_quota, folder)
          : Inject(workload, path);
  if (!injections.ok()) return injections.status();
  std::ifstream log(path);
  return PrintScore(*injections, log, trial.marking);
}

// Rights cannot be taken back, and a shell would take a SIGSTOP of its own child for Ctrl-Z.
int RunInChild(const std::string& folder, const Trial& trial, const sim::Workload& workload) {
  fmt::print("\n== {}\n", trial.title);
  Quota quota;
  if (const absl::Status made = trial.marking.has_quota ? quota.Make() : absl::OkStatus();
      !made.ok()) {
    fmt::print("skipped: {}\n", std::string(made.message()));
    return EXIT_SUCCESS;
  }
  std::fflush(stdout);
  std::optional<Hogs> hogs;
  if (trial.trouble == Trouble::kBesideHogs) hogs.emplace();
  const pid_t child = fork();
  if (child == 0) {
    const absl::StatusOr<bool> met = RunTrialIn(folder, trial, workload, quota);
    if (met.ok()) std::exit(*met ? EXIT_SUCCESS : kTargetMissed);
    fmt::print(stderr, "dwell-bench-verdicts: {}\n", std::string(met.status().message()));
    std::exit(EXIT_FAILURE);
  }
  int status = 0;
  if (child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status)) {
    return WEXITSTATUS(status);
  }
  fmt::print(stderr, "dwell-bench-verdicts: the trial's process did not run to its end\n");
  return EXIT_FAILURE;
}

int RunTrial(const Trial& trial, int per_kind, std::uint64_t seed) {
  sim::Workload workload = WorkloadWithStalls(per_kind, seed, trial.threshold);
  // Nothing outside a program knows when its work became ready.
  if (trial.marking.of_loop)
    std::erase_if(workload.faults, [](const sim::FaultSpec& fault) { return fault.makes_late(); });
  if (trial.trouble == Trouble::kInPairs) MixInPairs(workload, trial.threshold);
  for (sim::FaultSpec& fault : workload.faults) {
    if (trial.marking.has_quota)
      fault = {.kind = sim::FaultKind::kSpin,
               .schedule = fault.schedule,
               .duration = trial.threshold * 5 / 4};
  }
  std::string folder = std::filesystem::temp_directory_path() / "dwell-verdicts-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) {
    fmt::print(stderr, "dwell-bench-verdicts: cannot make {}; set TMPDIR to a folder open to all\n",
               folder);
    return EXIT_FAILURE;
  }
  const int code = RunInChild(folder, trial, workload);
  std::filesystem::remove_all(folder);
  return code;
}

int RunTrials(int per_kind, std::uint64_t seed, std::string_view only) {
  fmt::print(
      "{} stalls of each kind, of 1.25 to 5 thresholds; seed {}, nice {}, load average {:.2f}\n"
      "Columns are verdicts; event, runq and backl are the causes of a queued event's delay.\n"
      "place: named the right bucket or culprit. right: that, and the right verdict.\n"
      "expl%: the median of the time that a right verdict explains, over the time injected.\n",
      per_kind, seed, getpriority(PRIO_PROCESS, 0), LoadAverage());
  int worst = EXIT_SUCCESS;
  for (const Trial& trial : kTrials) {
    if (!trial.drop_root && geteuid() != 0) continue;
    const std::string_view title = trial.title;
    if (only.empty() ? title.starts_with("long stalls") : title.find(only) == title.npos) continue;
    const int code = RunTrial(trial, per_kind, seed);
    if (code != EXIT_SUCCESS && code != kTargetMissed) return EXIT_FAILURE;
    worst = std::max(worst, code);
  }
  return worst;
}

}  // namespace
}  // namespace dwell::bench

int main(int argc, char** argv) {
  int per_kind = 24;
  std::uint64_t seed = 1;
  const std::string_view only = argc > 3 ? argv[3] : "";
  if (argc > 4 || (argc > 1 && !absl::SimpleAtoi(argv[1], &per_kind)) ||
      (argc > 2 && !absl::SimpleAtoi(argv[2], &seed)) || per_kind < 1 || per_kind > 500) {
    fmt::print(
        stderr,
        "usage: dwell-bench-verdicts [STALLS_OF_EACH_KIND (1 to 500) [SEED [PART_OF_A_TITLE]]]\n");
    return dwell::bench::kBadUsage;
  }
  return dwell::bench::RunTrials(per_kind, seed, only);
}
