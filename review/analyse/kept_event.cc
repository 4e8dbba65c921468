#include "review/analyse/kept_event.h"

#include <fmt/format.h>

#include <algorithm>

#include "telemetry/format/text.h"

namespace dwell::review {
namespace {

constexpr std::size_t kMaxKeptJsonBytes = 32 << 10;
constexpr std::size_t kMaxKeptTextBytes = 1 << 10;

std::string Bounded(std::string_view text) {
  return std::string(format::CutAtCharacter(text, kMaxKeptTextBytes));
}

// What the kinds of record share.
template <typename Kind>
KeptEvent Keep(const Logged<Kind>& event, std::string_view bucket, double cost_us) {
  std::string why = Bounded(event.why);
  if (why.empty() && !bucket.empty()) why = "mostly in " + Bounded(bucket);
  KeptEvent kept = {.id = {Bounded(event.run), event.thread_index, event.seq},
                    .time_us = event.time.us,
                    .host = Bounded(event.host),
                    .resource = event.resource,
                    .event = Bounded(event.event),
                    .cost_us = cost_us,
                    .why = std::move(why),
                    .json = std::string(event.json.size() <= kMaxKeptJsonBytes ? event.json : "")};
  kept.tid = event.tid;
  kept.dump = Bounded(event.dump);
  kept.resource_name = Bounded(event.resource_name);
  if constexpr (requires { event.gathered; }) {
    kept.holder_tid = HolderOf(event.gathered);
    if (event.gathered.code)
      kept.path = Bounded(fmt::format("{}", fmt::join(event.gathered.code->path, " < ")));
  }
  return kept;
}

}  // namespace

std::int64_t HolderOf(const format::Gathered& gathered) {
  std::int64_t id = 0;
  for (const format::Lock& lock : gathered.locks) {
    if (lock.holder) id = lock.holder->tid != 0 ? lock.holder->tid : lock.holder->pid;
  }
  if (gathered.is_deadlock != true) return id;
  // The cycle begins at the first mention of the last holder, or else at the event's own thread.
  const auto is_last = [id](const format::Lock& lock) {
    return lock.holder && lock.holder->tid == id;
  };
  auto lock = std::ranges::find_if(gathered.locks, is_last);
  if (lock == gathered.locks.end() || lock + 1 == gathered.locks.end())
    lock = gathered.locks.begin();
  for (; lock != gathered.locks.end(); ++lock)
    id = lock->holder ? std::min(id, lock->holder->tid) : id;
  return id;
}

std::string TagsText(const format::Named<std::string_view>& tags) {
  std::string text;
  for (const auto& [key, value] : tags)
    text += fmt::format("{}{}={}", text.empty() ? "" : ", ", key, value);
  return Bounded(text);
}

KeptEvent KeptEvent::From(const Logged<format::SlowRecord>& event) {
  KeptEvent kept = Keep(event, event.worst_bucket, event.cost_us);
  kept.verdict = event.verdict;
  kept.delay_us = event.delay_us;
  kept.was_suspended = !event.causes.empty() && event.causes[0].detail == format::kSuspended;
  return kept;
}

KeptEvent KeptEvent::From(const Logged<format::StuckRecord>& event) {
  KeptEvent kept = Keep(event, event.bucket, event.age_us);
  kept.tags = TagsText(event.tags);
  kept.is_recovered = event.is_recovered();
  return kept;
}

KeptEvent KeptEvent::From(const Logged<format::BacklogRecord>& backlog) {
  return Keep(backlog, "", backlog.length_us);
}

KeptEvent KeptEvent::From(const Logged<format::SlowFlowRecord>& flow) {
  return {.id = {Bounded(flow.run), kOfFlow, flow.number},
          .time_us = flow.time.us,
          .host = Bounded(flow.host),
          .event = Bounded(flow.flow),
          .cost_us = flow.total_us,
          .why = Bounded(flow.why),
          .dump = Bounded(flow.dump),
          .json = std::string(flow.json.size() <= kMaxKeptJsonBytes ? flow.json : "")};
}

std::string IdText(const EventId& id) {
  const auto& [run, thread_index, seq] = id;
  return thread_index == kOfFlow ? format::FlowIdText(run, seq)
                                 : format::EventIdText(run, thread_index, seq);
}

}  // namespace dwell::review
