#include "review/render/next_step.h"

#include <fmt/core.h>

namespace dwell::review {
namespace {

using format::Obstacle;
using format::Verdict;

// Empty if the obstacle suggests none.
std::string_view StepFor(Obstacle obstacle) {
  switch (obstacle) {
    case Obstacle::kMutex:
    case Obstacle::kWriteLock:
      return "move the holder's slow work out from under the lock; `dwell show` has its stack";
    case Obstacle::kReadLock:
      return "shorten what readers do under the lock, or let writers go first";
    case Obstacle::kFileLock:
      return "take the file lock without waiting, or have its holder let go sooner";
    case Obstacle::kSpinLock:
    case Obstacle::kOtherLock:
      return "look for the holder among the other threads that `dwell show` lists";
    case Obstacle::kAllocatorLock:
      return "give threads their own arenas or pools, and look for a large free or a fork "
             "elsewhere";
    case Obstacle::kCondition:
      return "take the answer in a later event, in place of waiting for it";
    case Obstacle::kDeadlock:
      return "take those locks in one order everywhere";
    case Obstacle::kSleep:
      return "use a timer in place of the sleep";
    case Obstacle::kChild:
      return "collect the child without waiting for it";
    case Obstacle::kFullPipe:
    case Obstacle::kTerminal:
      return "find out why its reader fell behind, or write from another thread";
    case Obstacle::kEmptyPipe:
    case Obstacle::kPeer:
      return "make that descriptor non-blocking, and wait for it in the loop";
    case Obstacle::kPeerNotReading:
      return "make the socket non-blocking, and buffer for that peer or drop it";
    case Obstacle::kSync:
      return "sync on another thread or less often, and check that disk with `iostat -x`";
    case Obstacle::kDisk:
      return "move the file's reads and writes to another thread, and check that disk with `iostat "
             "-x`";
    case Obstacle::kMemoryMapLock:
      return "look for a monitor that reads /proc/PID/smaps, or a thread that maps or frees much "
             "memory";
    case Obstacle::kInodeLock:
      return "find who else writes, truncates or syncs that file";
    case Obstacle::kJournal:
      return "move other writers off that file system, or give this file one of its own";
    case Obstacle::kWriteBack:
      return "write less at once, or lower vm.dirty_background_bytes so that writing starts sooner";
    case Obstacle::kReclaim:
      return "free some memory, or raise the cgroup's limit";
    case Obstacle::kRcu:
      return "make that call at start-up; if the descriptor table grew, open a high descriptor "
             "first";
    case Obstacle::kCopyOnWrite:
      return "write less memory while the child lives, or fork less often";
    case Obstacle::kCompetitor:
      return "move that work to other CPUs, or lower its priority";
    case Obstacle::kOutsideContainer:
      return "look at the node's load, and raise this container's CPU weight or give it CPUs of "
             "its own";
    default:
      return "";
  }
}

std::string StepFor(const Overview::CauseKey& key, std::string_view detail) {
  const auto& [verdict, event, place, file, line, function, obstacle, verb] = key;
  if (const std::string_view step = StepFor(obstacle); !step.empty()) return std::string(step);
  if (detail == "huge_pages")
    return "touch that memory at start-up, or turn transparent huge pages off for it";
  if (detail == format::kSuspended)
    return "look at what it was waiting for there, since its thread was free";
  if (detail == "from_disk") return "lock the memory, or turn swap off";
  if (detail == "steal") return "move to a virtual machine with CPUs of its own";
  if (detail == "interrupts") return "move interrupts off this thread's CPU";
  const bool is_late = verdict == Verdict::kQueued;
  if (verdict == Verdict::kPreempted || (is_late && place == "runqueue"))
    return "look at the host's load, and at the thread's affinity and priority";
  if (verdict == Verdict::kThrottled || (is_late && place == "throttled"))
    return "raise or remove the CPU limit, or run fewer busy threads";
  if (verdict == Verdict::kPaused || (is_late && place == "paused"))
    return "look for SIGSTOP, a debugger, a cgroup freeze or a live migration at those times";
  if (is_late)
    return place == "unknown" ? "look for work outside any event"
                              : "add workers, or split the long events";
  if (verdict == Verdict::kPageFaults)
    return "touch that memory at start-up, and keep the allocator from giving it back";
  if (verdict == Verdict::kBlocked)
    return "`dwell show` has the call that it waited in; move that off this thread";
  if (verdict != Verdict::kCpu)
    return "run `dwell doctor` where the daemon runs, to see what could not be measured";
  if (place == "fork") return "fork less often, or from a process with less memory";
  if (!verb.empty())
    return fmt::format("have the client ask for less in each {}; `dwell show` names it",
                       verb == "a pipeline" ? "pipeline" : verb);
  if (function.empty())
    return "`dwell show` says why it has no stack; a Cost, or `dwell run --wrap=alloc`, narrows it";
  return fmt::format("split {} into shorter steps; `dwell hotspots` has its lines", function);
}

}  // namespace

std::string NextStep(const Overview::CauseKey& key, const Cause& cause) {
  return "Next: " + StepFor(key, cause.worst_detail) + ".";
}

}  // namespace dwell::review
