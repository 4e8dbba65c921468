#include "telemetry/report/stuck_reporter.h"

#include "telemetry/report/thread_names.h"

#include "telemetry/diagnose/wait_words.h"
#include "telemetry/report/cause_blame.h"

#include <fmt/core.h>

#include "telemetry/format/record_writer.h"

namespace dwell::internal {
namespace {

constexpr int kStuckBurst = 64;
constexpr int kStuckPerSecond = 4;
constexpr std::int64_t kLookForEndsEveryNs = 100'000'000;

}  // namespace

StuckReporter::StuckReporter(ReportContext& context)
    : context_(context),
      records_(context.clock, context.state.names, context.setup.counters()),
      tokens_(kStuckBurst, kStuckPerSecond) {}

std::optional<std::int64_t> StuckReporter::Round(const Progress& progress, std::int64_t now_ns) {
  Take(now_ns);
  while (!pending_.empty()) {
    const Pending next = pending_.front();
    const Arrived arrived = progress.Through(next.stuck.scan_round);
    if (!arrived.all() && now_ns < next.deadline_ns) break;
    pending_.pop_front();
    Write(next.stuck, arrived);
  }

  // The exit record of a process that has ended says what it had open.
  for (auto it = open_.begin(); it != open_.end();) {
    const bool is_running =
        IsStillRunning(context_.state.segment, it->first.thread_index, it->first.seq);
    const bool is_gone = it->second.process->has_ended.load();
    const auto each = it++;
    if (is_running && !is_gone) continue;
    const Reported reported = std::move(open_.extract(each).mapped());
    context_.state.slow_list.EndStuck(reported.event.thread_index);
    if (!is_gone) WriteEnd(reported, format::StuckEndRecord::kEnded);
  }

  if (!pending_.empty())
    return std::min(pending_.front().deadline_ns, now_ns + kEvidenceDeadlineNs / 10);
  return open_.empty() ? std::nullopt : std::optional(now_ns + kLookForEndsEveryNs);
}

void StuckReporter::Finish(int stopping_tid) {
  while (!open_.empty()) {
    const Reported reported = std::move(open_.extract(open_.begin()).mapped());
    WriteEnd(reported, reported.event.tid == stopping_tid
                           ? format::StuckEndRecord::kEnded
                           : format::StuckEndRecord::kStillStuckAtStop);
  }
}

void StuckReporter::Take(std::int64_t now_ns) {
  for (const StuckEvent& stuck : context_.scanner.stuck.TakeAll(batch_)) {
    try {
      if (tokens_.Take(now_ns)) {
        pending_.push_back({stuck, now_ns + kEvidenceDeadlineNs});
        continue;
      }
    } catch (const std::bad_alloc&) {
      // It is counted like one past the rate limit.
    }
    if (const auto process = context_.state.processes.Find(stuck.event.process))
      process->Count(format::HealthCounter::kLinesDropped);
  }
}

void StuckReporter::Write(const StuckEvent& stuck, Arrived arrived) {
  const Segment segment = context_.state.segment;
  const RunningEvent& event = stuck.event;
  const std::shared_ptr<WatchedProcess> process = context_.state.processes.Find(event.process);
  if (process == nullptr || !process->target().HasThread(event.tid) || IsFoundIdle(segment, event))
    return;

  Evidence evidence;
  context_.gatherer.evidence().Update({event.thread_index, event.seq}, [&](Evidence& kept) {
    if (kept.stuck_records++ == 0) kept.first_stuck_age_ticks = event.age_ticks;
    evidence = kept;
  });
  // The scanner has at least seen whether the thread sleeps.
  if (!evidence.latest_wait && stuck.state != 0) evidence.AddWait({.state = stuck.state}, event);
  Culprits culprits(evidence, *process, context_);
  const std::optional<ThreadWait>& wait = evidence.latest_wait;
  Blame blame = wait && wait->running()
                    ? culprits.BlameRunning(evidence.stacks, 0)
                    : culprits.BlameWaiting(wait ? evidence.Find(*wait) : nullptr, 0);
  if (wait && blame.on.empty()) blame.on = BlameFor(*wait).on;
  std::string why = Sentence(event, blame, context_.state.names, context_.state.rate);
  if (const std::unique_ptr<RequestBytes> request = ReadRequest(segment, event))
    why = culprits.WithRequest(*request, why);
  const std::vector<TagText> tags = ReadTags(segment, event);
  format::StuckRecord record = records_.Stuck(process->run_identity(), event);
  for (const TagText& tag : tags) record.tags.emplace_back(tag.key(), tag.value());
  const std::string thread_name = NameOfThread(*process, event.tid);
  record.thread_name = thread_name;
  record.why = why;
  // Only the start of a hang has anything to show.
  if (const Tick now = Now(); context_.dumps.Covering(event.begin, now) == 0)
    context_.NoteIncident(format::DumpRecord::kForStuck, event.begin, now, event.age_ticks);
  const std::string dump = context_.DumpOf(event.begin, event.begin + event.threshold_ticks + 1);
  record.dump = dump;
  format::Gathered& gathered = record.gathered = culprits.Fields(blame.code);
  if (wait && wait->running()) gathered.wait = {wait->StateName()};
  context_.NoteMissing(gathered, arrived, event.begin, Now());
  if (!gathered.stacks && gathered.stacks_missing.empty())
    gathered.stacks_missing = WhyNoSample(evidence, /*ran_in_kernel=*/true);

  open_[{event.thread_index, event.seq}] = {event, process};
  context_.state.slow_list.Add(record);
  context_.Post(process, LogEntry{.lane = LogLane::kNotes,
                                  .lines = format::LineOf(record),
                                  .readable = ReadableLine(context_.state.segment, "stuck", record,
                                                           record.tags, why),
                                  .rank = kStuckRank});
}

void StuckReporter::WriteEnd(const Reported& reported, std::string_view how) {
  format::StuckEndRecord record{records_.Stuck(reported.process->run_identity(), reported.event),
                                how, context_.clock.Us(Now() - reported.event.begin)};
  context_.Post(reported.process, format::LineOf(record));
}

}  // namespace dwell::internal
