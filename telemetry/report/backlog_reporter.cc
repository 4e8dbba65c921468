#include "telemetry/report/backlog_reporter.h"

#include "telemetry/diagnose/accounting.h"
#include "telemetry/format/record_writer.h"
#include "telemetry/report/event_records.h"

namespace dwell::internal {
namespace {

constexpr int kBacklogBurst = 32;
constexpr int kBacklogsPerSecond = 1;
constexpr std::chrono::milliseconds kBetweenMarks{500};
constexpr std::chrono::seconds kFirstToldAfter{1};

// A loop that is behind spends next to no time in its wait.
constexpr double kMostWaitingShare = 0.1;
constexpr double kQuickestSleepUs = 3;

Turns TurnsOf(const EventStats& stats) {
  Turns turns{stats.count, stats.cost.total_us};
  for (const auto& [name, bucket] : stats.buckets) turns.bucket_us[name] = bucket.total_us;
  return turns;
}

}  // namespace

BacklogReporter::BacklogReporter(ReportContext& context)
    : context_(context), tokens_(kBacklogBurst, kBacklogsPerSecond) {}

bool BacklogReporter::Round() {
  if (context_.setup.place != RunSetup::Place::kOutside) return false;
  const Tick now = Now();
  bool any = false;
  context_.state.segment.ForEachThread([&](std::size_t index, const ThreadSlot& slot) {
    Thread& thread = threads_[index];
    Follow(index, slot, thread, now);
    if (now - thread.newer.at >= context_.state.rate.Ticks(kBetweenMarks)) {
      const Mark mark{now, slot.last_seq.load()};
      thread.older = thread.newer.at != kNoTick ? thread.newer : mark;
      thread.newer = mark;
    }
    if (!thread.backlog) return;

    // No turn of a backlog is longer than the threshold.
    Backlog& backlog = *thread.backlog;
    const Tick threshold_ticks =
        context_.state.segment.header().settings.ThresholdTicks(backlog.id);
    if (now > backlog.end && (now - backlog.end) / 2 > threshold_ticks) return End(index, thread);
    any = true;
    if (backlog.end - backlog.begin >=
        std::max(2 * backlog.told_ticks, context_.state.rate.Ticks(kFirstToldAfter)))
      Write(index, backlog, /*ended=*/false);
  });
  return any;
}

void BacklogReporter::Finish(const WatchedProcess* process) {
  Round();
  for (auto& [index, thread] : threads_) {
    if (thread.backlog && (process == nullptr || thread.backlog->process.get() == process))
      End(index, thread);
  }
}

void BacklogReporter::Follow(std::size_t index, const ThreadSlot& slot, Thread& thread, Tick now) {
  const SharedBacklog& shared = slot.loop.backlog;
  const TickRate rate = context_.state.rate;
  const Tick begin = shared.begin.get();
  const Tick end = shared.end.get();
  const std::uint64_t first_seq = shared.first_seq.get();
  Turns turns{shared.turns.get(), rate.Us(shared.cost_ticks.get())};
  if (end == thread.seen_end || begin >= end || end > std::max(now, Now()) || turns.count == 0)
    return;
  thread.seen_end = end;
  for (std::size_t i = 0; i < SharedBacklog::kBuckets; ++i) {
    if (const Tick ticks = shared.bucket_ticks[i].get())
      turns.bucket_us[std::string(context_.state.names.Of(BucketAt(i)))] = rate.Us(ticks);
  }

  if (thread.backlog && (thread.backlog->first_seq != first_seq || thread.backlog->begin != begin))
    End(index, thread);
  if (!thread.backlog) {
    Backlog backlog{context_.state.processes.Find(SlotOwner::Process(slot.owner.load())),
                    slot.tid.load(),
                    first_seq,
                    {shared.series_id.get()},
                    begin};
    if (backlog.process == nullptr) return;
    backlog.usual =
        TurnsOf(context_.state.statistics.ReadLifetime(backlog.process->index(), backlog.id))
            .Without(turns);
    const Mark& mark = thread.older;
    if (mark.at != kNoTick && begin > mark.at + rate.Ticks(kBetweenMarks) / 10 &&
        first_seq > mark.seq)
      backlog.usual_per_second = std::round(static_cast<double>(first_seq - mark.seq - 1) * 1e6 /
                                            rate.Us(begin - mark.at));
    thread.backlog = std::move(backlog);
  }
  thread.backlog->end = end;
  thread.backlog->turns = std::move(turns);
}

// The shim takes any quick wait for one that did not sleep. A client on the same CPU gives such
// waits too: it preempts the loop at each answer, and has sent its next request before the loop
// runs again.
bool BacklogReporter::IsReal(std::size_t index, const Backlog& backlog) const {
  const TickRate rate = context_.state.rate;
  const double length_us = rate.Us(backlog.end - backlog.begin);
  const auto turns = static_cast<double>(backlog.turns.count);
  if (length_us - backlog.turns.cost_us >
      std::max(kMostWaitingShare * length_us, kQuickestSleepUs * turns))
    return false;

  const ThreadHistory history =
      context_.scanner.baselines().HistoryOf(static_cast<int>(index), backlog.tid);
  const Accounting time = Account(history.readings, backlog.begin, backlog.end, rate);
  if (!time.runqueue || time.runqueue->us < length_us / 8) return true;
  return static_cast<double>(time.used[Usage::kInvoluntarySwitches]) / *time.window_us <
         turns / length_us / 4;
}

void BacklogReporter::End(std::size_t index, Thread& thread) {
  Backlog backlog = *std::exchange(thread.backlog, std::nullopt);
  Write(index, backlog, /*ended=*/true);
}

void BacklogReporter::Write(std::size_t index, Backlog& backlog, bool ended) {
  const Tick length_ticks = backlog.end - backlog.begin;
  const Tick told_ticks = std::exchange(backlog.told_ticks, length_ticks);
  if (!IsReal(index, backlog)) return;
  context_.state.slow_list.AddBacklog(
      context_.clock.Us(length_ticks - std::min(told_ticks, length_ticks)));
  // A long one is always told of, and they can come only so often.
  if (length_ticks < context_.state.rate.Ticks(kFirstToldAfter) &&
      !tokens_.Take(context_.setup.os.MonotonicNs()))
    return void(++suppressed_);

  format::BacklogRecord record;
  context_.clock.Stamp(record, backlog.process->run_identity(), backlog.begin);
  record.tid = backlog.tid;
  record.thread_index = static_cast<std::int64_t>(index);
  record.seq = backlog.first_seq;
  record.resource = backlog.id.resource();
  record.event = context_.state.names.Of(backlog.id.type());
  record.begin_us = context_.clock.MonotonicUs(backlog.begin);
  record.threshold_us =
      context_.clock.Us(context_.state.segment.header().settings.ThresholdTicks(backlog.id));
  record.length_us = context_.clock.Us(length_ticks);
  record.ended = ended;
  record.usual_per_second = backlog.usual_per_second;
  record.suppressed = std::exchange(suppressed_, 0);
  const std::string why = ExplainBacklog(backlog.turns, backlog.usual, record);
  record.why = why;
  if (told_ticks == 0)
    context_.NoteIncident(format::DumpRecord::kForIncident, backlog.begin, backlog.end,
                          length_ticks);
  const std::string dump = context_.DumpOf(backlog.begin, backlog.end);
  record.dump = dump;
  context_.Post(
      backlog.process,
      LogEntry{.lane = LogLane::kNotes,
               .lines = format::LineOf(record),
               .readable = ReadableLine(context_.state.segment, "backlog from", record, {}, why)});
}

}  // namespace dwell::internal
