#include "telemetry/gather/lock_tracer.h"

#include <fmt/core.h>
#include <linux/futex.h>

#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "telemetry/format/text.h"
#include "telemetry/gather/code_file.h"

namespace dwell::internal {
namespace {

using format::Obstacle;

constexpr std::size_t kLongestChain = 8;
constexpr std::size_t kMostOthersLookedAt = 64;
constexpr std::size_t kMostOthersNamed = 3;

std::vector<std::string> InnermostFunctions(const Stack& stack, const ModuleMap& modules,
                                            std::size_t count) {
  std::vector<std::string> names;
  for (const std::uint64_t address : std::span(stack).first(std::min(stack.size(), count))) {
    const ModuleMap::Module* module = modules.Find(address);
    const bool has_file = module != nullptr && module->file != nullptr;
    names.push_back(has_file ? module->file->FunctionAt(address - module->bias - 1).name : "");
  }
  return names;
}

// What follows the key on its line, in a file such as fdinfo or status.
std::string FieldOf(const std::string& text, const std::string& key) {
  const std::size_t at = text.find(key);
  if (at == std::string::npos) return "";
  const std::size_t begin = at + key.size();
  return std::string(
      absl::StripAsciiWhitespace(text.substr(begin, text.find('\n', begin) - begin)));
}

}  // namespace

LockOwner LockTracer::OwnerFor(const WatchedProcess& process, int tid, const ThreadWait& wait,
                               const Stack& stack) const {
  const Target& target = process.target();
  if (wait.IsOnFileLock()) {
    const std::string info = target.ReadProcFile(fmt::format("fdinfo/{}", wait.fd)).value_or("");
    return OwnerOfFileLock(setup_.os.ReadFile("/proc/locks").value_or(""), process.identity().pid,
                           FieldOf(info, "\nino:"));
  }
  if (wait.futex.word == 0 || stack.empty()) return {};
  const std::shared_ptr<const ModuleMap> modules = target.Modules();
  const ModuleMap::Module* module = modules->Find(stack[0]);
  const std::string_view file = module != nullptr ? format::BaseName(module->path) : "";
  constexpr std::size_t kFramesOfALock = 5;
  return OwnerOfFutex(
      wait.futex, InnermostFunctions(stack, *modules, kFramesOfALock),
      file.starts_with("libc.") || file.starts_with("libc-") || file.starts_with("libpthread"),
      stacks_.MemoryOf(tid));
}

std::optional<ThreadView> LockTracer::ViewOf(const Process& process, int tid,
                                             Tick threshold_ticks) {
  const auto [known, is_new] = views_.try_emplace(tid);
  if (!is_new) return known->second;
  Target& target = process->target();
  std::optional<ThreadWait> wait = ReadThreadWait(target, tid);
  if (!wait) {
    views_.erase(known);  // It may be another process's.
    return std::nullopt;
  }
  DescribeDescriptor(target, *wait);
  ThreadView& view = known->second.emplace();
  view.tid = tid;
  view.name = wait->thread_name;
  view.stack = wait->running() ? stacks_.OfRunning(process, tid, threshold_ticks)
                               : stacks_.OfSleeping(target, tid, *wait);
  view.modules = target.Modules();
  view.wait = std::move(wait);
  state_.segment.ForEachThread([&](std::size_t index, ThreadSlot& slot) {
    if (slot.tid.load() != tid || slot.owner.load() != SlotOwner::InUse(process->index())) return;
    ForEachRunningEvent(
        state_.segment, index, slot, Now(),
        [&view](std::size_t /*depth*/, const RunningEvent& event) { view.event = event; });
  });
  return view;
}

// The id comes from the host, so of a process that is not watched only what ps shows is read.
std::optional<ThreadView> LockTracer::HolderOf(const LockOwner& owner, const ThreadWait& wait,
                                               Process& process, Tick threshold_ticks) {
  if (owner.id <= 0) return std::nullopt;
  const bool is_of_file = owner.lock == Obstacle::kFileLock;
  if (!is_of_file) {
    if (std::optional<ThreadView> view = ViewOf(process, owner.id, threshold_ticks)) return view;
    if ((wait.futex.operation & FUTEX_PRIVATE_FLAG) != 0) return std::nullopt;
  }
  const std::string status =
      setup_.os.ReadFile(fmt::format("/proc/{}/status", owner.id)).value_or("");
  ThreadView view{.tid = is_of_file ? 0 : owner.id, .name = FieldOf(status, "Name:")};
  if (!absl::SimpleAtoi(FieldOf(status, "\nTgid:"), &view.pid)) return std::nullopt;
  const std::vector<Process> watched = state_.processes.All();
  const auto found = std::ranges::find(watched, view.pid,
                                       [](const Process& each) { return each->identity().pid; });
  process = found != watched.end() ? *found : nullptr;
  // A file lock does not say which of several threads took it.
  if (process == nullptr || (is_of_file && FieldOf(status, "\nThreads:") != "1")) return view;
  const int pid = view.pid;
  process->target().RefreshModules();
  view = ViewOf(process, owner.id, threshold_ticks).value_or(view);
  view.pid = pid;
  return view;
}

std::vector<ThreadView> LockTracer::BusyThreads(const Process& process, int except_tid,
                                                Tick threshold_ticks) {
  constexpr std::string_view kOwnThreads[] = {"dwell-watch",  "dwell-gather", "dwell-inspect",
                                              "dwell-report", "dwell-log",    "dwell-control"};
  std::vector<ThreadView> busy;
  std::vector<int> tids = process->target().Threads();
  tids.resize(std::min(tids.size(), kMostOthersLookedAt));
  for (const int tid : tids) {
    if (tid == except_tid || busy.size() == kMostOthersNamed) continue;
    const std::optional<ThreadWait> wait = ReadThreadWait(process->target(), tid);
    if (!wait || (wait->state == 'S' && wait->IsWaitForWork()) ||
        std::ranges::count(kOwnThreads, wait->thread_name) > 0)
      continue;
    if (std::optional<ThreadView> view = ViewOf(process, tid, threshold_ticks))
      busy.push_back(*std::move(view));
  }
  return busy;
}

LockChain LockTracer::ForSleeping(const Process& waiters_process, const RunningEvent& event,
                                  const ThreadWait& wait, const Stack& stack) {
  LockChain chain;
  Process process = waiters_process;
  ThreadView waiter{.tid = event.tid, .wait = wait};
  waiter.stack = stack;
  for (std::set<int> seen = {event.tid}; chain.links.size() < kLongestChain;) {
    const LockOwner owner = OwnerFor(*process, waiter.tid, *waiter.wait, waiter.stack);
    if (owner.lock == Obstacle::kUnknown) break;
    // A waiter that has the lock by now would be taken for its holder.
    const std::optional<ThreadWait> after = ReadThreadWait(process->target(), waiter.tid);
    if (!after || !after->IsLike(*waiter.wait)) break;
    const Process lock_process = process;
    std::optional<ThreadView> holder =
        HolderOf(owner, *waiter.wait, process, event.threshold_ticks);
    chain.links.emplace_back().lock = owner.lock;
    if (!holder) {
      chain.others = BusyThreads(lock_process, event.tid, event.threshold_ticks);
      break;
    }
    if (process != nullptr) holder->pid = process != waiters_process ? process->identity().pid : 0;
    waiter = *holder;
    chain.links.back().holder = std::move(holder);
    chain.is_deadlock = waiter.tid != 0 && !seen.insert(waiter.tid).second;
    if (chain.is_deadlock || process == nullptr || !waiter.wait) break;
  }
  return chain;
}

LockChain LockTracer::ForRunning(const Process& process, const RunningEvent& event) {
  const Stack stack = stacks_.OfRunning(process, event.tid, /*threshold_ticks=*/0);
  LockChain chain;
  if (std::ranges::none_of(InnermostFunctions(stack, *process->target().Modules(), 2), IsSpinLock))
    return chain;
  chain.links.emplace_back().lock = Obstacle::kSpinLock;
  chain.others = BusyThreads(process, event.tid, event.threshold_ticks);
  return chain;
}

}  // namespace dwell::internal
