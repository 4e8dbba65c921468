#include "cli/doctor/perf_access.h"

#include <linux/perf_event.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "dwell/pmu/counters.h"

namespace dwell::doctor {
namespace {

PerfAccess Refused(pmu::Missing missing, std::string why) {
  return {.missing = std::string(pmu::MissingName(missing)), .why = std::move(why)};
}

PerfAccess OpenTaskClock() {
  const absl::StatusOr<pmu::CounterPlan> plan = pmu::CounterPlan::Make(
      {{.name = "task-clock", .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK}});
  if (!plan.ok()) return Refused(pmu::Missing::kUnsupported, std::string(plan.status().message()));
  const pmu::CounterPlan::Entry& entry = plan->entries().front();
  if (entry.missing != pmu::Missing::kNone) return Refused(entry.missing, entry.why);
  return {.user_only = entry.user_only};
}

bool OpeningIsFatal() {
  if (prctl(PR_GET_SECCOMP) == 0) return false;
  // If SIGCHLD was inherited as ignored, the child's status would be lost.
  const auto inherited = std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_DUMPABLE, 0);  // So that its death leaves no core file.
    OpenTaskClock();
    _exit(0);
  }
  int status = 0;
  while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  static_cast<void>(std::signal(SIGCHLD, inherited));
  return WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS;
}

}  // namespace

PerfAccess ProbePerf() {
  if (OpeningIsFatal())
    return Refused(pmu::Missing::kForbidden, "a system-call filter kills for perf_event_open");
  return OpenTaskClock();
}

}  // namespace dwell::doctor
