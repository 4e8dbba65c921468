#include "telemetry/record/recorder.h"

#include "telemetry/record/frames.h"
#include "telemetry/record/history.h"
#include "telemetry/record/overrun.h"
#include "telemetry/record/read_budget.h"
#include "telemetry/record/series_writer.h"

namespace dwell::internal {

using format::HealthCounter;

void Recorder::ForgetEarlierRun() noexcept {
  ForgetRecentEvents(slot_);
  slot_.own = {};
  slot_.waves.culprit = {};
  slot_.waves.size = 0;
  slot_.hold_ticks.store(0, std::memory_order_relaxed);
}

void Recorder::Check(std::size_t resource, OpenEvent* open, bool woke_scanner) noexcept {
  const std::uint64_t run_number = header().run_number.load();
  const bool first = slot_.run_number != run_number;
  if (first) ForgetEarlierRun();
  slot_.run_number = run_number;

  // The observer has no baseline yet for a new thread, and none that is fresh after it was parked.
  const bool periodic =
      Peek(header().settings.resources[resource].baseline_interval_ticks) != SharedSettings::kNever;
  if (!periodic && !((first || woke_scanner) && services_.ReadsAtRareEvents())) return;
  Reading reading{};
  if (Read(ThreadServices::Edge::kBaseline, resource, 0, reading))
    Adopt(reading, open, open == nullptr);
}

bool Recorder::Read(ThreadServices::Edge edge, std::size_t resource, Tick event_ticks,
                    Reading& reading) noexcept {
  const Tick ticks_per_ms = Peek(header().ticks_per_ms);
  const Tick began = services_.Now();
  ReadBudget budget(slot_.own, ticks_per_ms, began);
  const bool at_end = edge == ThreadServices::Edge::kEnd;
  const bool allowed = at_end ? budget.AllowsRecord(event_ticks) : budget.TicksUntilBaseline() == 0;
  if (allowed) {
    services_.ReadUsage(edge, reading);
    const Tick ended = services_.Now();
    reading.at = at_end ? began : ended;
    reading.state = 'R';
    budget.Charge(ended - began,
                  header().settings.resources[resource].mode.load(std::memory_order_relaxed));
  }
  slot_.hold_ticks.store(std::min(budget.TicksUntilBaseline(), 50 * ticks_per_ms),
                         std::memory_order_relaxed);
  return allowed;
}

void Recorder::Adopt(const Reading& reading, OpenEvent* open, bool usual) noexcept {
  OwnReadings& own = slot_.own;
  for (std::size_t depth = open != nullptr ? std::min<std::size_t>(open->depth + 1, kMaxNesting)
                                           : 0;
       depth-- > 0;) {
    OpenEvent* event = segment_.FrameOf(slot_, depth);
    if (event == nullptr || event->kept_for_seq == Peek(event->seq)) break;
    event->kept_for_seq = Peek(event->seq);
    event->kept_baseline = own.baseline;
    services_.KeepCounters(depth);
  }
  const std::uint64_t slow_events = Peek(slot_.slow_events);
  services_.AdoptCounters(own.baseline, reading,
                          usual && own.baseline.at != kNoTick && own.slow_events == slow_events);
  own.previous = own.baseline;
  own.baseline = reading;
  own.slow_events = slow_events;
}

bool Recorder::End(OpenEvent& event, Tick ended_at) noexcept {
  if (ended_at < event.cursor) {
    Count(HealthCounter::kClockAnomalies);
    ended_at = event.cursor;
  }
  const PastEvent past{Peek(event.seq), event.first_began_at(), ended_at - event.first_began_at(),
                       event.id()};
  const Tick since = event.ready_at != kNoTick ? event.ready_at : past.begin;
  const bool slow =
      ended_at - since >= Peek(header().settings.resources[past.id.resource()].trigger_ticks) &&
      header().run_number.load(std::memory_order_relaxed) != 0 &&
      Overrun(*this, event, past).Capture();
  const Tick run_ticks = ended_at - event.began_at();
  Remember(segment_, slot_, event, ended_at,
           Overrun::IsHandedIn(event, past) ? HistoryEntry::kHandedIn : 0U);
  if (event.depth == 0) {
    slot_.full_path_ended_at = ended_at;
    if (slot_.gaps.latest_seq() == past.seq && !event.was_suspended()) slot_.gaps.Keep(past);
  }
  const bool took_blame = slow && past.cost_ticks > header().settings.ThresholdTicks(past.id);
  const Tick charged_ticks =
      took_blame ? run_ticks : std::min(Overrun::ChargedTicks(event), run_ticks);

  bool measured = false;
  if (past.id.series()) {
    SeriesHalf& half = segment_.At(segment_.At(past.id.series()).writable.Peek());
    half.BeginWrite();
    measured = AddEvent(segment_, half, event, past.cost_ticks, event.first_used);
    if (measured && slow) Increase(half.slow, 1);
    half.EndWrite();
  }
  if (!measured) Count(HealthCounter::kUnrecorded);

  ClearFrame(event);
  if (OpenEvent* parent = ParentOf(event)) {
    parent->cursor += run_ticks;
    parent->nested_ticks += run_ticks;
    Increase(parent->charged_ticks, charged_ticks);
    parent->trigger_at = 0;
  }
  return slow;
}

}  // namespace dwell::internal
