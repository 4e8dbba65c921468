#include "telemetry/outside/process_tree.h"

#include <algorithm>

namespace dwell::outside {
namespace {

using namespace std::chrono_literals;

// Between its exec and its shim's start, any process lacks the segment. So one must be found
// without it twice, this far apart.
constexpr auto kTimeToAttach = 100ms;
// Listing children reads a file for each thread, so this is for every few dozen of them.
constexpr auto kExamineEvery = 500ms;
constexpr int kThreadsPerExamination = 32;
constexpr std::size_t kMaxProcesses = 4096;

}  // namespace

void ProcessTree::Add(int pid) {
  if (pid <= 0 || processes_.size() == kMaxProcesses) return;
  const Clock::time_point soon = Clock::now() + kTimeToAttach;
  Process& process = processes_.try_emplace(pid, Process{soon}).first->second;
  process.due = std::min(process.due, soon);
}

std::optional<ProcessStat> ProcessTree::StatOf(int pid, Process& process) const {
  std::optional<ProcessStat> stat = ProcessStat::Read(pid);
  if (!stat || stat->has_ended() ||
      stat->started_at != process.started_at.value_or(stat->started_at))
    return std::nullopt;
  if (!process.started_at && !launch_.MayHaveLedTo(pid, *stat)) return std::nullopt;
  process.started_at = stat->started_at;
  return stat;
}

void ProcessTree::Examine(int pid, const ProcessStat& stat, Process& process,
                          Clock::time_point now) {
  process.due = now + kExamineEvery * (1 + stat.threads / kThreadsPerExamination);
  for (const int child : ChildrenOf(pid)) {
    if (!processes_.contains(child)) Add(child);
  }
  if (hooks_.is_member(pid) || stat.name == process.reported ||
      (process.map && process.map->IsInUse()))
    return;

  const MemoryMap& map = process.map.emplace(pid);
  const std::vector<Mapping> mappings = map.Read();
  if (std::any_of(mappings.begin(), mappings.end(),
                  [this](const Mapping& each) { return shared_.Is(each.device, each.inode); })) {
    return process.suspect.clear();
  }
  const bool was_refused = map.was_refused();
  const bool is_known_to_lack_it = map.IsInUse();
  process.map.reset();
  if (!was_refused && !is_known_to_lack_it) return;
  if (std::exchange(process.suspect, stat.name) != stat.name) {
    process.due = now + kTimeToAttach;
    return;
  }

  process.reported = stat.name;
  const bool has_shim = std::any_of(mappings.begin(), mappings.end(), [](const Mapping& each) {
    return each.path.find("/libdwell_shim") != std::string::npos;
  });
  hooks_.on_unmeasured(
      pid, stat.name,
      was_refused ? "it has recorded nothing, and is closed to dwell, as a setuid program is"
      : has_shim
          ? "its shim could not attach: it has lost DWELL_OBSERVER, or has namespaces of its own"
          : "the shim is not in it: it has lost LD_PRELOAD, cannot read the shim's file, or is "
            "static or setuid");
}

void ProcessTree::Round() {
  const Clock::time_point now = Clock::now();
  for (auto it = processes_.begin(); it != processes_.end();) {
    auto& [pid, process] = *it;
    const bool is_due = now >= process.due;
    const std::optional<ProcessStat> stat = is_due ? StatOf(pid, process) : std::nullopt;
    if (stat) Examine(pid, *stat, process, now);
    it = is_due && !stat ? processes_.erase(it) : std::next(it);
  }
}

bool ProcessTree::IsAnyAlive() {
  while (!processes_.empty() && !StatOf(processes_.begin()->first, processes_.begin()->second)) {
    processes_.erase(processes_.begin());
  }
  return !processes_.empty();
}

}  // namespace dwell::outside
