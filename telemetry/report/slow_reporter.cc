#include "telemetry/report/slow_reporter.h"

#include <fmt/core.h>

#include "telemetry/format/record_writer.h"
#include "telemetry/report/event_metrics.h"

namespace dwell::internal {
namespace {

using format::DelayCause;
using format::HealthCounter;

constexpr int kStuckBurst = 64;
constexpr int kStuckPerSecond = 4;
// Past this many, records stop waiting for their evidence.
constexpr std::size_t kMaxPending = 256;

}  // namespace

Interference InterferenceWith(const CaptureHead& head, const ReportContext& context) {
  const Tick from = head.only_late() ? head.ready_at : head.event.begin;
  const Tick to = head.only_late() ? head.event.begin : head.event.end();
  return {context.scanner.pauses().PausedTicks(from, to),
          context.gatherer.throttling().ThrottledTicks(head.process, from, to)};
}

SlowReporter::SlowReporter(ReportContext& context)
    : context_(context),
      records_(context.clock, context.state.names, context.setup.counters()),
      limiter_(
          context.setup.options.log.burst, context.setup.options.log.per_second,
          [this](Pending&& pending) { pending_.push_back(std::move(pending)); },
          [](Pending&& pending) { pending.receipt.Suppressed(); }),
      stuck_tokens_(kStuckBurst, kStuckPerSecond) {
  loaded_.Reserve();
}

std::optional<std::int64_t> SlowReporter::Round(const Progress& progress, std::int64_t now_ns) {
  TakeStuck(now_ns);
  while (!pending_stuck_.empty()) {
    const PendingStuck next = pending_stuck_.front();
    const bool gathered = next.stuck.scan_round <= progress.gathered_round;
    if (!gathered && now_ns < next.deadline_ns) break;
    pending_stuck_.pop_front();
    WriteStuck(next.stuck, gathered);
  }

  TakeCaptures(progress, now_ns);
  std::optional<std::int64_t> next_ns = limiter_.Release(now_ns);
  while (!pending_.empty()) {
    const bool gathered = pending_.front().capture.head().scan_round < progress.gathered_round ||
                          progress.gathered_round == UINT64_MAX;
    if (!gathered && now_ns < pending_.front().deadline_ns && pending_.size() < kMaxPending) break;
    Pending next = std::move(pending_.front());
    pending_.pop_front();
    WriteSlow(next, gathered);
  }

  const auto by = [&next_ns](std::int64_t time_ns) {
    next_ns = std::min(next_ns.value_or(INT64_MAX), time_ns);
  };
  if (!pending_.empty())
    by(std::min(pending_.front().deadline_ns, now_ns + kEvidenceDeadlineNs / 10));
  if (!pending_stuck_.empty())
    by(std::min(pending_stuck_.front().deadline_ns, now_ns + kEvidenceDeadlineNs / 10));
  if (left_any_) by(now_ns + kEvidenceDeadlineNs / 10);
  return next_ns;
}

void SlowReporter::ReleaseWaiting(const WatchedProcess* process) {
  limiter_.ReleaseIf([process](const Pending& pending) {
    return process == nullptr || pending.receipt.process().get() == process;
  });
}

SlowReporter::Intake SlowReporter::Load(std::span<const char> bytes,
                                        const Progress& progress) noexcept {
  if (!loaded_.Load(bytes) || loaded_.head().run_number != context_.state.run_number)
    return Intake::kInvalid;
  const CaptureHead& head = loaded_.head();
  const bool is_recent = Now() - head.event.end() <
                         context_.state.rate.Ticks(std::chrono::nanoseconds(kEvidenceDeadlineNs));
  const bool is_scanned =
      head.scan_round < progress.scanned_round || progress.scanned_round == UINT64_MAX;
  if ((is_scanned || !is_recent) && !context_.state.processes.IsAwaited(head.process))
    return Intake::kLoaded;
  left_any_ = true;
  return Intake::kTooNew;
}

// Each ring gives at most what it can hold, so one thread's storm cannot keep the others waiting.
void SlowReporter::TakeCaptures(const Progress& progress, std::int64_t now_ns) {
  const Segment segment = context_.state.segment;
  left_any_ = false;
  segment.ForEachThread([&](std::size_t /*index*/, ThreadSlot& slot) {
    if (slot.slow_ring.empty()) return;
    const std::span<const char> memory = segment.MemoryOf(slot.slow_ring);
    for (std::size_t left = memory.size() / sizeof(CaptureHead); left > 0; --left) {
      const std::span<const char> front = slot.slow_ring.Front(memory);
      const Intake intake = front.empty() ? Intake::kTooNew : Load(front, progress);
      if (intake == Intake::kTooNew) break;
      slot.slow_ring.Pop(front);
      if (intake == Intake::kLoaded) Admit(now_ns);
    }
  });
  for (std::size_t box = 0; box < Mailboxes::kCount; ++box) {
    Intake intake = Intake::kTooNew;
    segment.header().mailboxes.Open(box, [&](std::span<const char> bytes) {
      return (intake = Load(bytes, progress)) != Intake::kTooNew;
    });
    if (intake == Intake::kLoaded) Admit(now_ns);
  }
}

void SlowReporter::Admit(std::int64_t now_ns) {
  const CaptureHead& head = loaded_.head();
  std::shared_ptr<WatchedProcess> process = context_.state.processes.Find(head.process);
  if (process == nullptr) return;
  SlowEventReceipt receipt(context_.losses, std::move(process), head.event.id);
  const bool leads_wave = head.only_late() && head.lateness.first_seq == head.event.seq;
  if (!leads_wave && !limiter_.WouldAccept(head.event.cost_ticks)) return receipt.Suppressed();

  Measurement measurement =
      Measure(loaded_, context_.scanner.baselines().HistoryOf(head.thread_index, head.tid),
              context_.setup.counters(), context_.state.rate);
  if (leads_wave && DelayCauseOf(head.lateness.cause) != DelayCause::kBehindEvent &&
      measurement.delay_runqueue_us > context_.state.rate.Us(head.delay_ticks()) / 2) {
    runqueue_waves_.Add({head.thread_index, head.event.seq}, measurement.delay_runqueue_us);
  }
  limiter_.Offer(
      {std::move(receipt), loaded_, std::move(measurement), now_ns + kEvidenceDeadlineNs},
      head.event.cost_ticks, now_ns);
}

void SlowReporter::TakeStuck(std::int64_t now_ns) {
  for (const StuckEvent& stuck : context_.scanner.stuck.TakeAll(stuck_batch_)) {
    if (stuck_tokens_.Take(now_ns)) {
      pending_stuck_.push_back({stuck, now_ns + kEvidenceDeadlineNs});
    } else if (const auto process = context_.state.processes.Find(stuck.event.process)) {
      process->Count(HealthCounter::kLinesDropped);
    }
  }
}

void SlowReporter::NoteMissing(format::Gathered& fields, bool gathered, Tick from, Tick to) const {
  if (gathered && !context_.gatherer.FailedWithin(from, to)) return;
  const std::string_view why = gathered ? "no_memory" : "deadline";
  if (!fields.wait) fields.missing.emplace_back("wait", why);
  if (!fields.stacks) fields.missing.emplace_back("stacks", why);
  fields.missing.emplace_back("cgroup", why);
}

void SlowReporter::WriteSlow(Pending& pending, bool gathered) {
  RunState& state = context_.state;
  const Capture& capture = pending.capture;
  const CaptureHead& head = capture.head();
  const std::shared_ptr<WatchedProcess> process = pending.receipt.process();

  Evidence evidence = context_.gatherer.evidence().Take({head.thread_index, head.event.seq});
  evidence.ConfirmSamples(context_.clock.MonotonicNs(head.event.end()));
  const std::optional<ThreadWait> wait = evidence.CommonestWait();
  Interference interference = InterferenceWith(head, context_);
  // A frozen thread looks like a sleeping one, but for where it sleeps.
  if (wait && wait->stopped() && wait->state != 'T' && !head.only_late())
    interference.paused_ticks = head.event.cost_ticks;

  SlowEvent slow{{capture, pending.measurement,
                  Diagnose(capture, pending.measurement.cost, interference, state.rate)},
                 std::move(evidence),
                 state.statistics.ReadLifetime(process->index(), head.event.id),
                 ""};
  slow.delay_runqueue_us = runqueue_waves_.RunqueueUs({head.thread_index, head.lateness.first_seq});
  slow.delay_cause =
      slow.delay_runqueue_us > 0 ? DelayCause::kRunqueue : DelayCauseOf(head.lateness.cause);
  CodeAddresses addresses(process->target());
  if (const auto& worst = slow.diagnosis.worst_bucket; worst && worst->caller != 0)
    slow.caller = addresses.Describe(worst->caller);

  const std::string why = Sentence(slow, state.names, state.rate);
  format::SlowRecord record = records_.Slow(process->run_identity(), slow, addresses);
  record.why = why;
  record.gathered = addresses.Gathered(slow.evidence, wait);
  NoteMissing(record.gathered, gathered, head.event.begin, head.event.end());
  state.slow_list.Add({head.event, head.thread_index,
                       head.ready_at != kNoTick ? std::optional(head.delay_ticks()) : std::nullopt,
                       record.verdict, why, std::string(process->run_identity().run)});

  std::string tags;
  for (const auto& [key, value] : record.tags) tags += fmt::format(", {}={}", key, value);
  context_.log.Post(
      {.lane = LogLane::kSlow,
       .lines = format::LineOf(record),
       .readable = fmt::format(
           "slow {} #{} (resource {}{}): {}{}", record.event, record.seq, record.resource, tags,
           why, MetricsText(record.metrics, record.typical.metrics, context_.setup.counters())),
       .rank = head.event.cost_ticks,
       .when_done = [receipt = std::make_shared<SlowEventReceipt>(std::move(pending.receipt))](
                        std::size_t written) {
         if (written > 0) receipt->Written();
       }});
  TellOfMissingDescriptors(pending.measurement);
}

void SlowReporter::TellOfMissingDescriptors(const Measurement& measurement) {
  const auto lacks_one = [](const pmu::Value& value) {
    return value.missing == pmu::Missing::kNoDescriptors;
  };
  // If the plan itself had none, that has been told.
  if (told_of_descriptors_ || context_.setup.counters().plan().counters().empty() ||
      std::none_of(measurement.counts.values.begin(), measurement.counts.values.end(), lacks_one)) {
    return;
  }
  told_of_descriptors_ = true;
  context_.Say(
      "some threads are running without counters, for lack of descriptors; raise "
      "limits.descriptors or RLIMIT_NOFILE");
}

void SlowReporter::WriteStuck(const StuckEvent& stuck, bool gathered) {
  const RunningEvent& event = stuck.event;
  const std::shared_ptr<WatchedProcess> process = context_.state.processes.Find(event.process);
  if (process == nullptr || !process->target().HasThread(event.tid)) return;
  Evidence evidence;
  context_.gatherer.evidence().Update({event.thread_index, event.seq}, [&](Evidence& kept) {
    if (kept.stuck_records++ == 0) kept.first_stuck_age_ticks = event.age_ticks;
    evidence = kept;
  });
  // The scanner has at least seen whether the thread sleeps.
  if (!evidence.latest_wait && stuck.state != 0)
    evidence.latest_wait = ThreadWait{.state = stuck.state};

  const std::string why =
      Sentence(event, evidence.latest_wait, context_.state.names, context_.state.rate);
  CodeAddresses addresses(process->target());
  format::StuckRecord record = records_.Stuck(process->run_identity(), event);
  record.why = why;
  record.gathered = addresses.Gathered(evidence, evidence.latest_wait);
  NoteMissing(record.gathered, gathered, event.begin, Now());
  context_.Post(process, format::LineOf(record),
                fmt::format("stuck {} #{} (resource {}): {}", record.event, record.seq,
                            record.resource, why));
}

}  // namespace dwell::internal
