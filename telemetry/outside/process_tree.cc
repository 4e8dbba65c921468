#include "telemetry/outside/process_tree.h"

#include <sys/syscall.h>

#include <filesystem>

#include "telemetry/os/real_os.h"
#include "telemetry/outside/runtime.h"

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

// A server may take some seconds to reach its loop.
constexpr int kExaminationsForUring = 20;

// Many programs use io_uring only for files, so having one says too little.
bool WaitsInUring(int pid) {
  std::error_code error;
  int looked_at = 0;
  for (std::filesystem::directory_iterator task("/proc/" + std::to_string(pid) + "/task", error),
       end;
       !error && task != end && ++looked_at <= kThreadsPerExamination; task.increment(error)) {
    const std::string call = internal::RealOs().ReadFile(task->path() / "syscall").value_or("");
    if (call.starts_with(std::to_string(SYS_io_uring_enter) + " ")) return true;
  }
  return false;
}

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
  if (hooks_.is_member(pid) || stat.name == process.reported) return;
  const auto report = [&](std::string_view why) {
    process.reported = stat.name;
    hooks_.on_unmeasured(pid, stat.name, std::string(why));
  };
  if (process.map && process.map->IsInUse()) {
    if (++process.examinations <= kExaminationsForUring && WaitsInUring(pid))
      report(kWhyUringIsUnseen);
    return;
  }
  process.examinations = 0;

  const MemoryMap& map = process.map.emplace(pid);
  const std::vector<Mapping> mappings = map.Read();
  const auto program = std::ranges::find_if(mappings, &Mapping::is_code);
  if (const auto file = program != mappings.end() ? mapped_files_.Open(pid, *program) : nullptr;
      file && file->IsWrittenInGo())
    return report(kWhyGoIsUnseen);
  if (std::any_of(mappings.begin(), mappings.end(),
                  [this](const Mapping& each) { return shared_.Is(each.device, each.inode); })) {
    if (WaitsInUring(pid)) report(kWhyUringIsUnseen);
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

  const bool has_shim = std::any_of(mappings.begin(), mappings.end(), [](const Mapping& each) {
    return each.path.find("/libdwell_shim") != std::string::npos;
  });
  report(was_refused ? "it has recorded nothing, and is closed to dwell, as a setuid program is"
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
