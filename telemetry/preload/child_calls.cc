// The calls that start a child process, and those that learn how one ended.

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "telemetry/preload/wrapper.h"

namespace dwell::preload {
namespace {

DWELL_INLINE pid_t Fork(const auto& call) {
  const bool timed = InTurn();
  CallStamp stamp;
  if (timed) BeginCall(stamp, CallKind::kFork, call.caller);
  const pid_t child = call();
  if (child == 0) return 0;  // The stamp is the parent's.
  if (timed) EndCall(stamp);
  if (child < 0) return child;
  NoteSpawned(child);
  NoteForked();
  return child;
}

// Each of these takes the wrapper's own parameter, which `call` passes on. Where the program wants
// no answer and gave null, it points that at a place of its own.

DWELL_INLINE int Spawn(const auto& call, pid_t*& child) {
  pid_t unwanted = 0;
  if (child == nullptr) child = &unwanted;
  const int error = Timed(call, CallKind::kFork);
  if (error == 0) NoteSpawned(*child);
  return error;
}

DWELL_INLINE pid_t Reap(const auto& call, int*& status) {
  int unwanted = 0;
  if (status == nullptr) status = &unwanted;
  const pid_t child = call();
  if (child > 0 && (WIFEXITED(*status) || WIFSIGNALED(*status))) NoteChildEnded(child, *status);
  return child;
}

DWELL_INLINE int Reap(const auto& call, siginfo_t*& info) {
  siginfo_t unwanted;
  if (info == nullptr) info = &unwanted;
  const int result = call();
  if (result != 0 || info->si_pid == 0) return result;
  if (info->si_code == CLD_EXITED) NoteChildEnded(info->si_pid, W_EXITCODE(info->si_status, 0));
  if (info->si_code == CLD_KILLED) NoteChildEnded(info->si_pid, info->si_status);
  if (info->si_code == CLD_DUMPED) NoteChildEnded(info->si_pid, info->si_status | WCOREFLAG);
  return result;
}

}  // namespace

DWELL_WRAP(fork, (), Fork(call));
DWELL_WRAP(system, (command), Timed(call, CallKind::kFork));
DWELL_WRAP_VERSIONS(posix_spawn, "GLIBC_2.2.5", "GLIBC_2.15",
                    (child, path, actions, attributes, arguments, variables), Spawn(call, child));
DWELL_WRAP_VERSIONS(posix_spawnp, "GLIBC_2.2.5", "GLIBC_2.15",
                    (child, name, actions, attributes, arguments, variables), Spawn(call, child));

DWELL_WRAP(wait, (status), Reap(call, status));
DWELL_WRAP(waitpid, (which, status, options), Reap(call, status));
DWELL_WRAP(wait3, (status, options, usage), Reap(call, status));
DWELL_WRAP(wait4, (which, status, options, usage), Reap(call, status));
DWELL_WRAP(waitid, (type, id, info, options), Reap(call, info));

}  // namespace dwell::preload
