#include "telemetry/report/culprits.h"

#include <fmt/core.h>

#include <algorithm>

#include "telemetry/diagnose/wait_words.h"

namespace dwell::internal {
namespace {

using format::Obstacle;

// The commonest stacks are written until they hold this many frames, which is about 15 KiB.
constexpr std::size_t kMaxFramesWritten = 1200;
constexpr std::size_t kMostFramesOfOthers = 24;

std::string CompetitorText(const Neighbours::Competitor& competitor) {
  const auto& [name, pid, count, share] = competitor;
  if (pid == 0)
    return count == 1 ? fmt::format("its own thread \"{}\"", name)
                      : fmt::format("{} of its own threads \"{}\"", count, name);
  return fmt::format("{} (pid {}{})", name, pid,
                     count == 1 ? "" : fmt::format(" and {} more", count - 1));
}

}  // namespace

CodeNames& Culprits::CodeIn(const std::shared_ptr<const ModuleMap>& modules) {
  return code_.try_emplace(modules, process_.target(), modules).first->second;
}

std::optional<format::Code> Culprits::CodeOf(const CodePath& path) {
  if (path.empty()) return std::nullopt;
  format::Code code{.file = Keep(path[0].file), .line = path[0].line};
  for (const symbols::SourceFrame& frame : path) code.path.push_back(Keep(frame.function));
  return code;
}

Blame Culprits::BlameRunning(const std::map<Stack, std::uint64_t>& samples, std::uint64_t caller) {
  Blame blame{code().PathOf(samples)};
  if (blame.code.empty() && caller != 0) blame.code = code().PathOfCaller(caller);
  BlameLocks(evidence_.spin_lock, blame);
  return blame;
}

Blame Culprits::BlameWaiting(const SeenWait* seen, std::uint64_t caller) {
  Blame blame;
  if (seen != nullptr) {
    if (wait_ == nullptr) wait_ = seen;
    blame = BlameFor(seen->wait);
    if (!seen->stack.empty()) blame.code = code().PathOf({{seen->stack, 1}});
    BlameLocks(seen->locks, blame);
  }
  if (blame.code.empty() && caller != 0) blame.code = code().PathOfCaller(caller);
  return blame;
}

Blame Culprits::BlameCompetitors(const Neighbours::Competition& competition) {
  if (competition.is_outside_container)
    return {{}, Obstacle::kOutsideContainer, "most likely behind something outside this container"};
  Blame blame;
  fields_.competitors.clear();
  for (const Neighbours::Competitor& each : competition.likeliest) {
    blame.obstacle = Obstacle::kCompetitor;
    blame.on += (blame.on.empty() ? "most likely behind " : " and ") + CompetitorText(each);
    fields_.competitors.push_back(
        {Keep(each.name), each.pid, static_cast<std::uint64_t>(each.count), each.share});
  }
  return blame;
}

CodePath Culprits::PathOf(const ThreadView& thread) {
  return thread.stack.empty() ? CodePath() : CodeIn(thread.modules).PathOf({{thread.stack, 1}});
}

// A thread that was given no name has its program's.
std::string Culprits::NameOf(const ThreadView& thread) const {
  if (thread.pid != 0) return fmt::format("{} (pid {})", thread.name, thread.pid);
  std::string text = fmt::format("thread \"{}\"", thread.name);
  if (process_.identity().program.starts_with(thread.name))
    text += fmt::format(" (tid {})", thread.tid);
  if (thread.event)
    text += fmt::format(" in {} #{}", names_.Of(thread.event->id.type()), thread.event->seq);
  return text;
}

std::string Culprits::Doing(const ThreadView& thread) {
  if (!thread.wait) return "";
  return thread.wait->running() ? "running" : BlameFor(*thread.wait).on;
}

void Culprits::BlameLocks(const LockChain& chain, Blame& blame) {
  if (chain.links.empty()) return;
  if (locks_ == nullptr) locks_ = &chain;
  const auto in_code = [this](const ThreadView& thread) {
    const std::string path = PathText(PathOf(thread), 2);
    return path.empty() ? "" : " (" + path + ")";
  };
  const ThreadView* waiter = nullptr;
  for (const auto& [lock, holder] : chain.links) {
    std::string text = lock != Obstacle::kFileLock ? fmt::format("on {}", LockText(lock))
                       : waiter != nullptr         ? Doing(*waiter)
                                                   : blame.on;
    if (holder) {
      text +=
          (lock == Obstacle::kWriteLock ? " held for writing by " : " held by ") + NameOf(*holder);
    } else if (lock == Obstacle::kReadLock) {
      text += " held by readers";
    } else if (lock != Obstacle::kCondition) {
      text += " that names no owner";
    }
    if (waiter == nullptr) {
      blame.on = text;
    } else {
      blame.further += fmt::format(", which was waiting{} {}", in_code(*waiter), text);
    }
    waiter = holder ? &*holder : nullptr;
  }
  blame.obstacle = chain.is_deadlock ? Obstacle::kDeadlock : chain.links[0].lock;
  if (chain.is_deadlock) {
    blame.further += ": a deadlock";
  } else if (waiter != nullptr && !Doing(*waiter).empty()) {
    blame.further += fmt::format(", which was {}{}", Doing(*waiter), in_code(*waiter));
  }
  for (const ThreadView& other : chain.others) {
    blame.further +=
        fmt::format("{} {} was {}{}", &other == chain.others.data() ? "; meanwhile" : ", and",
                    NameOf(other), Doing(other), in_code(other));
  }
}

std::string Culprits::WithRequest(const RequestBytes& request, const std::string& sentence) {
  const requests::Summary summary = requests::Summary::Of(request, shows_targets_);
  const auto found = evidence_.clients.find(request.fd);
  const std::string_view client = Keep(found != evidence_.clients.end() ? found->second : "");
  fields_.request = {client,
                     summary.protocol,
                     summary.commands,
                     summary.has_more ? std::optional(true) : std::nullopt,
                     Keep(summary.target),
                     summary.why_unknown};
  const std::string from = client.empty() ? "" : fmt::format(" from {}", client);
  if (!summary.commands.empty()) return fmt::format("{}{}: {}", summary.Text(), from, sentence);
  return fmt::format("{}; the request{} is unknown{}", sentence, from,
                     summary.why_unknown == "tls"              ? " (TLS)"
                     : summary.why_unknown == "start_not_seen" ? ", as its start was not seen"
                                                               : "");
}

format::OtherThread Culprits::FieldsOf(const ThreadView& thread) {
  format::OtherThread fields{thread.pid, thread.tid, thread.name, Keep(Doing(thread))};
  if (const std::optional<RunningEvent>& event = thread.event)
    fields.open = {event->thread_index, event->seq, names_.Of(event->id.type())};
  fields.code = CodeOf(PathOf(thread));
  if (!thread.stack.empty()) fields.frames = CodeIn(thread.modules).Of(thread.stack);
  fields.frames.resize(std::min(fields.frames.size(), kMostFramesOfOthers));
  return fields;
}

std::optional<format::Stacks> Culprits::Stacks() {
  const std::chrono::nanoseconds period =
      std::max<std::chrono::nanoseconds>(evidence_.sample_period, std::chrono::milliseconds(1));
  std::vector<std::tuple<std::uint64_t, bool, const Stack*>> by_count;
  by_count.reserve(evidence_.stacks.size() + evidence_.waits.size());
  for (const auto& [stack, count] : evidence_.stacks) by_count.emplace_back(count, false, &stack);
  for (const SeenWait& seen : evidence_.waits) {
    if (!seen.stack.empty())
      by_count.emplace_back(std::max<std::uint64_t>(seen.ticks / rate_.Ticks(period), 1), true,
                            &seen.stack);
  }
  if (by_count.empty()) return std::nullopt;
  std::ranges::stable_sort(by_count, std::greater(),
                           [](const auto& each) { return std::get<0>(each); });
  format::Stacks stacks{.period_us = format::InUs(period), .lost = evidence_.samples_lost};
  std::size_t frames = 0;
  for (const auto& [count, is_waiting, stack] : by_count) {
    if ((frames += stack->size() + 2) > kMaxFramesWritten) {
      stacks.lost += count;
      continue;
    }
    stacks.samples.push_back(
        {count, is_waiting ? std::optional(true) : std::nullopt, code().Of(*stack)});
  }
  return stacks;
}

format::Gathered Culprits::Fields(const CodePath& leading) {
  format::Gathered fields = fields_;
  fields.code = CodeOf(leading);
  const SeenWait* seen = wait_ != nullptr ? wait_ : evidence_.LongestWait();
  if (seen != nullptr) {
    const ThreadWait& wait = seen->wait;
    fields.wait = {wait.StateName(),
                   wait.syscall,
                   wait.wchan,
                   wait.address != 0 ? std::optional(code().Of(wait.address)) : std::nullopt,
                   wait.fd >= 0 ? std::optional<std::int64_t>(wait.fd) : std::nullopt,
                   wait.object.name};
  }
  if (locks_ != nullptr) {
    for (const auto& [lock, holder] : locks_->links) {
      fields.locks.push_back({lock});
      if (holder) fields.locks.back().holder = FieldsOf(*holder);
    }
    if (locks_->is_deadlock) fields.is_deadlock = true;
    for (const ThreadView& other : locks_->others) fields.others.push_back(FieldsOf(other));
  }
  fields.stacks = Stacks();
  if (fields.stacks && !evidence_.stacks.empty()) return fields;
  // A thread that slept has a stack even where running ones cannot be sampled.
  fields.stacks_missing = evidence_.stacks_missing;
  if (fields.stacks || !fields.stacks_missing.empty()) return fields;
  if (seen != nullptr && (seen->wait.stack_pointer == 0 || !may_read_memory_))
    fields.stacks_missing = "no_access";
  return fields;
}

}  // namespace dwell::internal
