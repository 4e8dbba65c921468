#include "telemetry/report/slow_reporter.h"

#include <fmt/core.h>

#include "absl/cleanup/cleanup.h"
#include "telemetry/format/record_writer.h"
#include "telemetry/history/meanwhile.h"
#include "telemetry/report/cause_blame.h"
#include "telemetry/report/circumstances.h"
#include "telemetry/report/event_metrics.h"
#include "telemetry/report/hook_records.h"
#include "telemetry/report/thread_names.h"

namespace dwell::internal {
namespace {

using format::DelayCause;

// Past this many, records stop waiting for their evidence.
constexpr std::size_t kMaxPending = 256;

// With no other event to show it, a coroutine that has left its event open shows in its thread's
// wait: the thread is back in its loop, and the coroutine is not on its stack.
bool WasLeftOpen(const CaptureHead& head, const SeenWait* seen, const WatchedProcess& process) {
  if (head.declared_at == 0 || seen == nullptr) return false;
  const CodeNames code(process.target(), process.target().Modules());
  const std::optional<bool> is_running = code.IsCalledIn(head.declared_at, seen->stack);
  const std::string& call = seen->wait.syscall;
  const bool is_loops_wait = call.find("poll") != call.npos || call.find("select") != call.npos ||
                             call == "io_uring_enter";
  return is_running ? !*is_running && (is_loops_wait || seen->wait.IsWaitForWork()) : is_loops_wait;
}

}  // namespace

SlowReporter::SlowReporter(ReportContext& context)
    : context_(context),
      records_(context.clock, context.state.names, context.setup.counters()),
      limiter_(
          context.setup.options.log.burst, context.setup.options.log.per_second,
          [this](Pending&& pending) { pending_.push_back(std::move(pending)); },
          [](Pending&& pending) { pending.receipt.Suppressed(); }) {
  loaded_.Reserve();
}

std::optional<std::int64_t> SlowReporter::Round(const Progress& progress, std::int64_t now_ns) {
  TakeCaptures(progress, now_ns);
  TakeHeld(now_ns);
  std::optional<std::int64_t> next_ns = limiter_.Release(now_ns);
  while (!pending_.empty()) {
    const Arrived arrived = progress.Through(pending_.front().capture.head().scan_round + 1);
    if (!arrived.all() && now_ns < pending_.front().deadline_ns && pending_.size() < kMaxPending)
      break;
    Pending next = std::move(pending_.front());
    pending_.pop_front();
    WriteSlow(next, arrived);
  }

  const auto by = [&next_ns](std::int64_t time_ns) {
    next_ns = std::min(next_ns.value_or(INT64_MAX), time_ns);
  };
  if (!pending_.empty())
    by(std::min(pending_.front().deadline_ns, now_ns + kEvidenceDeadlineNs / 10));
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
      // Last, so that a crash meanwhile finds the capture in one place or the other.
      const absl::Cleanup pop = [&] { slot.slow_ring.Pop(front); };
      if (intake == Intake::kLoaded) Admit(std::nullopt, now_ns);
    }
  });
  for (std::size_t box = 0; box < Mailboxes::kCount; ++box) {
    Intake intake = Intake::kTooNew;
    segment.header().mailboxes.Open(box, [&](std::span<const char> bytes) {
      return (intake = Load(bytes, progress)) != Intake::kTooNew;
    });
    if (intake == Intake::kLoaded) Admit(std::nullopt, now_ns);
  }
}

// Their threads kept no buckets for them, so each gets a capture with a head alone.
void SlowReporter::TakeHeld(std::int64_t now_ns) {
  for (const HeldEvent& held : context_.scanner.held.TakeAll(held_batch_)) {
    const bool is_slow =
        held.hold.TicksWithin(held.gap) + held.event.cost_ticks > held.threshold_ticks;
    context_.state.statistics.AddFound(
        held.process, held.event.id,
        {.slow = is_slow ? 1U : 0U, .unmeasured_ticks = is_slow ? 0 : held.hold.unplaced_ticks});
    CaptureHead head{};
    head.process = static_cast<std::uint16_t>(held.process);
    head.scan_round = held.scan_round - 1;
    head.thread_index = held.thread_index;
    head.tid = held.tid;
    head.event = held.event;
    head.gap = held.gap;
    head.other_ticks = held.event.cost_ticks;
    head.threshold_ticks = held.threshold_ticks;
    if (is_slow && loaded_.Load({reinterpret_cast<const char*>(&head), sizeof head}))
      Admit(held.hold, now_ns);
  }
}

std::optional<Hold> SlowReporter::FindHold(const ThreadHistory& history) const {
  const CaptureHead& head = loaded_.head();
  if (head.ready_at != kNoTick || head.gap.to == kNoTick) return std::nullopt;
  const Hold hold =
      HoldBefore(head.gap, history.readings, context_.scanner.pauses(), context_.state.rate);
  // A shorter one cannot be told from the waits for a CPU that the event itself began with.
  return hold.TicksWithin(head.gap) >= head.threshold_ticks / 2 ? std::optional(hold)
                                                                : std::nullopt;
}

void SlowReporter::Admit(std::optional<Hold> hold, std::int64_t now_ns) {
  const CaptureHead& head = loaded_.head();
  std::shared_ptr<WatchedProcess> process = context_.state.processes.Find(head.process);
  if (process == nullptr) return;
  SlowEventReceipt receipt(context_.losses, std::move(process), head.event.id);
  const bool leads_wave = head.only_late() && head.lateness.first_seq == head.event.seq;
  const Tick at_most_ticks = head.event.cost_ticks + (head.gap.to - head.gap.from);
  if (!leads_wave && !limiter_.WouldAccept(at_most_ticks)) {
    stalls_.Add(head, 0);
    return receipt.Suppressed();
  }

  const ThreadHistory history = context_.scanner.baselines().HistoryOf(head.thread_index, head.tid);
  Measurement measurement =
      Measure(loaded_, history, context_.setup.counters(), context_.state.rate);
  if (!hold) hold = FindHold(history);
  if (hold) loaded_.SetDelay(hold->TicksWithin(head.gap));
  stalls_.Add(head, hold ? head.delay_ticks() : 0);
  if (leads_wave && DelayCauseOf(head.lateness.cause) != DelayCause::kBehindEvent &&
      measurement.delay_runqueue_us > context_.state.rate.Us(head.delay_ticks()) / 2) {
    runqueue_waves_.Add({head.thread_index, head.event.seq}, measurement.delay_runqueue_us);
  }
  const Tick stall_ticks = head.event.cost_ticks + (hold ? head.delay_ticks() : 0);
  // Other late events are part of the incident of their culprit, or of their wave's first.
  const bool has_slow_culprit = head.lateness.culprit.cost_ticks > head.threshold_ticks;
  if (head.is_handed_in == 0 && (hold || !head.only_late() || (leads_wave && !has_slow_culprit))) {
    context_.NoteIncident(format::DumpRecord::kForIncident, head.event.begin - head.delay_ticks(),
                          head.event.end(), std::max(stall_ticks, head.lateness.wave_ticks));
  }
  std::shared_ptr<void> unwritten = unwritten_.Keep(loaded_);
  limiter_.Offer({std::move(receipt), loaded_, std::move(measurement), hold,
                  now_ns + kEvidenceDeadlineNs, std::move(unwritten)},
                 stall_ticks, now_ns);
}

// A thread knows only of its own events. Where none explains a wave, the observer may.
DelayCause SlowReporter::CauseOfWave(const SlowEvent& slow) {
  const CaptureHead& head = slow.capture.head();
  const DelayCause own = DelayCauseOf(head.lateness.cause);
  if (slow.diagnosis.verdict != format::Verdict::kQueued || own == DelayCause::kBehindEvent)
    return own;
  const Interference& around = slow.diagnosis.interference;
  const double half_delay_us = context_.state.rate.Us(head.delay_ticks()) / 2;
  const bool was_paused = around.paused_us > half_delay_us;
  if (around.throttled_us > half_delay_us &&
      (slow.delay_runqueue_us > 0 || was_paused || own == DelayCause::kUnknown))
    return DelayCause::kThrottled;
  if (slow.delay_runqueue_us > 0) return DelayCause::kRunqueue;
  return was_paused ? DelayCause::kPaused : own;
}

void SlowReporter::WriteSlow(Pending& pending, Arrived arrived) {
  RunState& state = context_.state;
  const Capture& capture = pending.capture;
  const CaptureHead& head = capture.head();
  const std::shared_ptr<WatchedProcess> process = pending.receipt.process();

  Evidence evidence = context_.gatherer.evidence().Take({head.thread_index, head.event.seq});
  evidence.ConfirmSamples(context_.clock.MonotonicNs(head.event.end()));
  const SeenWait* longest = evidence.LongestWait();
  if (WasLeftOpen(head, longest, *process) && head.was_left_open == 0) {
    process->Count(format::HealthCounter::kLeftOpen);
    pending.capture.SetLeftOpen();
    pending.measurement = Measure(capture, {}, context_.setup.counters(), state.rate);
  }
  // What its thread was doing is then no evidence on it.
  if (head.was_left_open != 0) {
    evidence = {};
    longest = nullptr;
  }
  Circumstances around = CircumstancesOf(capture, pending.measurement, context_);
  around.hold = pending.hold;
  // A frozen thread looks like a sleeping one, but for where it sleeps.
  if (longest != nullptr && longest->wait.stopped() && longest->wait.state != 'T')
    around.in_cost.paused_us = state.rate.Us(head.event.cost_ticks);

  // The rest is assigned, since GCC 12 destroys a base twice if a later initializer throws.
  SlowEvent slow{{capture, pending.measurement,
                  Diagnose(capture, pending.measurement.cost, around, state.rate)}};
  slow.evidence = std::move(evidence);
  slow.is_outside = context_.setup.place == RunSetup::Place::kOutside;
  slow.typical = state.statistics.ReadLifetime(process->index(), head.event.id);
  slow.delay_runqueue_us = runqueue_waves_.RunqueueUs({head.thread_index, head.lateness.first_seq});
  slow.delay_cause = CauseOfWave(slow);

  Culprits culprits(slow.evidence, *process, context_);
  slow.blames = BlameEachCause(slow, *process, context_, culprits);
  std::string why = Sentence(slow, state.names, state.rate);
  if (const std::unique_ptr<RequestBytes> request = capture.Request())
    why = culprits.WithRequest(*request, why);
  format::SlowRecord record = records_.Slow(process->run_identity(), slow);
  // Finding modules is too slow for profile records, so only these have callers.
  for (std::size_t i = 0; i < record.buckets.size(); ++i) {
    if (const std::uint64_t caller = capture.buckets()[i].caller)
      record.buckets[i].second.caller = culprits.code().Of(caller);
  }
  const std::list<std::string> keys = AddKeys(head, state.statistics, state.names, record);
  const std::list<std::string> other_threads =
      AddMeanwhile(head, state.segment, state.processes, records_, Now(), record);
  const std::string dump = context_.DumpOf(head.event.begin - head.delay_ticks(), head.event.end());
  record.dump = dump;
  const std::string thread_name = NameOfThread(
      *process, head.tid, {head.thread_name, strnlen(head.thread_name, sizeof head.thread_name)});
  record.thread_name = thread_name;
  record.why = why;
  record.gathered = culprits.Fields(LeadingCode(slow));
  context_.NoteMissing(record.gathered, arrived, head.event.begin, head.event.end());
  ExplainMissingStack(slow, record.gathered);
  const Tick stall_ticks = head.event.cost_ticks + (pending.hold ? head.delay_ticks() : 0);
  state.slow_list.Add({head.event, head.thread_index,
                       head.ready_at != kNoTick ? std::optional(head.delay_ticks()) : std::nullopt,
                       record.verdict, why, std::string(process->run_identity().run), stall_ticks},
                      record);
  std::string line = format::LineOf(record);
  if (context_.hook.is_set()) context_.hook.Post(ForHook(record, line));
  context_.log.Post(
      {.lane = LogLane::kSlow,
       .lines = std::move(line),
       .readable = ReadableLine(context_.state.segment, "slow", record, record.tags, why) +
                   MetricsText(record.metrics, record.typical.metrics, context_.setup.counters()),
       .rank = stall_ticks,
       .when_done = [receipt = std::make_shared<SlowEventReceipt>(std::move(pending.receipt)),
                     unwritten = std::move(pending.unwritten)](std::size_t written) {
         if (written > 0) receipt->Written();
       }});
  TellOfMissingDescriptors(pending.measurement);
}

void SlowReporter::TellOfMissingDescriptors(const Measurement& measurement) {
  const auto lacks_one = [](const auto& counter) {
    return counter.missing == pmu::Missing::kNoDescriptors;
  };
  // If the plan itself lacked any, that has been told.
  if (told_of_descriptors_ || std::ranges::none_of(measurement.counts.values, lacks_one) ||
      std::ranges::any_of(context_.setup.counters().plan().entries(), lacks_one)) {
    return;
  }
  told_of_descriptors_ = true;
  context_.Say(
      "some threads are running without counters, for lack of descriptors; raise "
      "limits.descriptors or RLIMIT_NOFILE");
}

}  // namespace dwell::internal
