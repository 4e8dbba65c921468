#include "telemetry/gather/thread_stacks.h"

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>

#include "telemetry/gather/code_file.h"

namespace dwell::internal {
namespace {

using std::chrono::milliseconds;

constexpr std::size_t kRecentSamples = 8;

// A sample interrupts the thread, so a stall at the threshold gets only a few.
std::chrono::nanoseconds PeriodFor(std::chrono::nanoseconds threshold) {
  return std::clamp(std::chrono::round<milliseconds>(threshold / 10), milliseconds(1),
                    milliseconds(4));
}

}  // namespace

// Each piece is copied whole or not at all, so each is one page.
MemoryReader ThreadStacks::MemoryOf(int tid) const {
  const bool is_allowed = setup_.allowed.Allows(DoubtfulCall::kProcessVmReadv);
  return [tid, is_allowed](std::uint64_t address, std::span<char> into) -> std::size_t {
    constexpr std::size_t kPageBytes = 4096;
    iovec pieces[kStackCopyBytes / kPageBytes + 1];
    std::size_t count = 0;
    for (std::size_t at = 0; at < into.size() && count < std::size(pieces); ++count) {
      const std::size_t size = std::min(into.size() - at, kPageBytes - (address + at) % kPageBytes);
      pieces[count] = {reinterpret_cast<void*>(address + at), size};
      at += size;
    }
    const iovec to{into.data(), into.size()};
    return is_allowed
               ? std::max(syscall(SYS_process_vm_readv, tid, &to, 1UL, pieces, count, 0UL), 0L)
               : 0;
  };
}

Stack ThreadStacks::UnwindAndNote(Target& target, int tid, const Registers& registers,
                                  std::span<const char> copy) {
  const std::shared_ptr<const ModuleMap> modules = target.Modules();
  Stack stack = Unwind(registers, copy, *modules, MemoryOf(tid));
  for (std::size_t i = 0; i < stack.size(); ++i) {
    const ModuleMap::Module* module = modules->Find(stack[i]);
    if (module == nullptr && target.NameOfCompiledCode(stack[i]).empty())
      compiling_.insert(&target);
    if (module != nullptr && module->file != nullptr)
      unnamed_.emplace(module->file, stack[i] - module->bias - (i > 0 ? 1 : 0));
  }
  return stack;
}

Stack ThreadStacks::OfSleeping(Target& target, int tid, const ThreadWait& wait) {
  if (wait.stack_pointer == 0) return {};
  std::vector<char> copy(kStackCopyBytes);
  copy.resize(MemoryOf(tid)(wait.stack_pointer, copy));
  const std::optional<ThreadWait> after = ReadThreadWait(target, tid);
  if (copy.empty() || !after || after->stack_pointer != wait.stack_pointer ||
      after->address != wait.address)
    return {};
  return UnwindAndNote(target, tid, {wait.address, wait.stack_pointer}, copy);
}

ThreadStacks::Sampled& ThreadStacks::Sample(const std::shared_ptr<WatchedProcess>& process, int tid,
                                            Tick threshold_ticks) {
  Sampled& sampled = sampled_[tid];
  if (sampled.process == process && sampled.why_refused != "too_many_stalls") return sampled;
  sampled.process = process;
  sampled.period = PeriodFor(state_.rate.Duration(threshold_ticks));
  const auto is_open = [](const auto& each) { return each.second.sampler != nullptr; };
  absl::StatusOr<std::unique_ptr<StackSampler>> sampler;
  if (!setup_.options.pmu.enabled) {
    sampler = absl::UnavailableError("off");
  } else if (!setup_.allowed.Allows(DoubtfulCall::kPerfEventOpen)) {
    sampler = absl::UnavailableError("forbidden");
  } else if (static_cast<std::size_t>(std::ranges::count_if(sampled_, is_open)) >= kMaxSamplers) {
    sampler = absl::UnavailableError("too_many_stalls");
  } else {
    sampler = StackSampler::Open(setup_.os.PerfKernel(), tid, sampled.period);
  }
  sampled.why_refused = std::string(sampler.status().message());
  sampled.sampler = sampler.ok() ? *std::move(sampler) : nullptr;
  return sampled;
}

void ThreadStacks::SampleEvent(const std::shared_ptr<WatchedProcess>& process,
                               const RunningEvent& event) {
  const EventKey key{event.thread_index, event.seq};
  Sampled& sampled = Sample(process, event.tid, event.threshold_ticks);
  if (!sampled.event || sampled.event->seq != event.seq) {
    Drain(event.tid, sampled);
    sampled.event = event;
  }
  evidence_.Update(key, [&](Evidence& evidence) {
    if (sampled.sampler == nullptr) return void(evidence.stacks_missing = sampled.why_refused);
    evidence.stacks_missing.clear();
    evidence.sample_period = sampled.period;
    evidence.samples_kernel = sampled.sampler->sees_kernel();
  });
}

Stack ThreadStacks::OfRunning(const std::shared_ptr<WatchedProcess>& process, int tid,
                              Tick threshold_ticks) {
  // One stack is enough here, so it is interrupted half as often.
  Sampled& sampled = Sample(process, tid, 2 * threshold_ticks);
  sampled.wanted_until = Now() + threshold_ticks;
  Drain(tid, sampled);
  // Samples seldom fall on one instruction, so they are compared by their callers.
  const auto like = [&sampled](const Stack& stack) {
    return std::ranges::count_if(sampled.recent, [&stack](const Stack& other) {
      return std::equal(stack.begin() + 1, stack.end(), other.begin() + 1, other.end());
    });
  };
  return sampled.recent.empty() ? Stack() : std::ranges::max(sampled.recent, {}, like);
}

void ThreadStacks::Drain(int tid, Sampled& sampled) {
  std::vector<StackSample> samples;
  const auto consume = [&](std::int64_t at_ns, const Registers& registers,
                           std::span<const char> copy) {
    Stack stack = UnwindAndNote(sampled.process->target(), tid, registers, copy);
    if (sampled.recent.size() == kRecentSamples) sampled.recent.erase(sampled.recent.begin());
    sampled.recent.push_back(stack);
    samples.push_back({at_ns, std::move(stack)});
  };
  const std::uint64_t lost = sampled.sampler != nullptr ? sampled.sampler->Take(consume) : 0;
  if (!sampled.event) return;
  const RunningEvent before = *sampled.event;
  ThreadSlot* slot = state_.segment.Thread(before.thread_index);
  sampled.event = slot != nullptr ? ReadRunningEvent(state_.segment, before.thread_index, *slot,
                                                     before.depth, Now())
                                  : std::nullopt;
  if (sampled.event && sampled.event->seq != before.seq) sampled.event.reset();
  if (samples.empty() && lost == 0) return;
  evidence_.Update({before.thread_index, before.seq}, [&](Evidence& evidence) {
    evidence.samples_lost += lost;
    for (const StackSample& sample : samples) {
      if (sampled.event && sampled.event->open_bucket == before.open_bucket &&
          evidence.stack_buckets.size() < Evidence::kMaxStacks)
        evidence.stack_buckets[sample.stack] = before.open_bucket;
    }
    evidence.unconfirmed = std::move(samples);
    if (sampled.event) evidence.ConfirmSamples(INT64_MAX);  // The event has outlived them.
  });
}

std::optional<std::chrono::nanoseconds> ThreadStacks::TakeSamples() {
  std::optional<std::chrono::nanoseconds> shortest;
  for (auto it = sampled_.begin(); it != sampled_.end();) {
    Sampled& sampled = it->second;
    Drain(it->first, sampled);
    const bool is_wanted = sampled.event || Now() < sampled.wanted_until;
    if (is_wanted) {
      const auto rest = sampled.period * StackSampler::kPeriodsKept;
      shortest = std::min(shortest.value_or(rest), rest);
    }
    it = is_wanted ? std::next(it) : sampled_.erase(it);
  }
  return shortest;
}

void ThreadStacks::PrepareNames(const std::function<bool()>& keeps_going) {
  for (const auto& process : state_.processes.All()) {
    if (compiling_.contains(&process->target())) process->target().RefreshCompiledCode();
  }
  compiling_.clear();
  for (const auto& [file, address] : std::exchange(unnamed_, {})) {
    if (keeps_going()) file->PrepareNames(address);
  }
}

void ThreadStacks::Close() {
  sampled_.clear();
  unnamed_.clear();
}

}  // namespace dwell::internal
