#include "telemetry/diagnose/measurement.h"

#include <algorithm>
#include <cmath>

#include "telemetry/counters/counts.h"

namespace dwell::internal {
namespace {

// Readings are close to an event if they take in no more than this much of other time.
constexpr double kCloseShare = 0.1;

bool ByTime(const Reading& a, const Reading& b) { return a.at < b.at; }

bool IsClose(const Reading& before, const Reading& after, const PastEvent& event) {
  return before.at != kNoTick && before.at <= event.begin && after.at >= event.end() &&
         static_cast<double>(after.at - before.at - event.cost_ticks) <=
             kCloseShare * static_cast<double>(event.cost_ticks);
}

std::vector<Reading> ReadingsIn(const CaptureHead& head) {
  std::vector<Reading> readings;
  readings.reserve(3);
  for (const Reading* reading : {&head.earlier, &head.before, &head.after}) {
    if (reading->at != kNoTick) readings.push_back(*reading);
  }
  std::stable_sort(readings.begin(), readings.end(), ByTime);
  return readings;
}

// The two kinds of reading divide CPU time between user and kernel in ways that don't mix. And the
// shim's, which lack the wait for a CPU, would hide it where the observer's have it.
std::vector<Reading> AllReadings(const CaptureHead& head, const ThreadHistory& history) {
  std::vector<Reading> readings = history.readings;
  for (Reading own : ReadingsIn(head)) {
    if (!history.readings.empty()) {
      if (!own.usage.Has(Usage::kRunqueueNs) && history.readings[0].usage.Has(Usage::kRunqueueNs))
        continue;
      own.usage.known &= ~(1U << Usage::kUserNs | 1U << Usage::kKernelNs);
    }
    readings.push_back(own);
  }
  std::stable_sort(readings.begin(), readings.end(), ByTime);
  return readings;
}

Accounting AccountForCost(const CaptureHead& head, const ThreadHistory& history, TickRate rate) {
  const PastEvent& event = head.event;
  const auto is_within = [&event](const Reading& reading) {
    return reading.at > event.begin && reading.at < event.end();
  };
  const bool observer_saw_it =
      std::count_if(history.readings.begin(), history.readings.end(), is_within) >= 2;
  const bool own_are_whole = head.before.at != kNoTick && head.after.at != kNoTick;
  const bool own_are_best = head.after.usage.Has(Usage::kRunqueueNs)
                                ? IsClose(head.before, head.after, event)
                                : own_are_whole && !observer_saw_it;
  if (history.readings.empty()) return Account(ReadingsIn(head), event.begin, event.end(), rate);

  Accounting from_all = Account(AllReadings(head, history), event.begin, event.end(), rate);
  if (!own_are_best) return from_all;
  Accounting from_own = Account(ReadingsIn(head), event.begin, event.end(), rate);
  // Only the observer reads these, and sees where the thread is.
  for (const Usage::Field field : {Usage::kMigrations, Usage::kResidentKib}) {
    if (!from_own.used.Has(field) && from_all.used.Has(field))
      from_own.used.Set(field, from_all.used[field]);
  }
  from_own.samples = std::move(from_all.samples);
  return from_own;
}

double CpuUsBetween(const Reading& before, const Reading& after) {
  return static_cast<double>(after.usage.Since(before.usage)[Usage::kCpuNs]) / 1e3;
}

// Of the readings nearest to each end of the event, the two between which the thread's CPU time is
// most like the event's. If there are none, the two indices are the same.
std::pair<std::size_t, std::size_t> ChooseWindow(const ThreadHistory& history,
                                                 const PastEvent& event, double cpu_us,
                                                 TickRate rate) {
  std::vector<std::size_t> counted;
  for (std::size_t i = 0; i < history.counters.size(); ++i) {
    if (history.counters[i].groups_read != 0) counted.push_back(i);
  }
  const auto around = [&](Tick time) {
    const auto next = std::find_if(counted.begin(), counted.end(),
                                   [&](std::size_t i) { return history.readings[i].at > time; });
    return std::span(next == counted.begin() ? next : next - 1,
                     next == counted.end() ? next : next + 1);
  };
  std::pair<std::size_t, std::size_t> best;
  double least_error = INFINITY;
  for (const std::size_t first : around(event.begin)) {
    for (const std::size_t last : around(event.end())) {
      const Reading& before = history.readings[first];
      const Reading& after = history.readings[last];
      if (first >= last || after.at <= event.begin || before.at >= event.end()) continue;
      // Other events' work misleads more than a part of this one's that is left out.
      const double outside_us = rate.Us(std::max(event.begin, before.at) - before.at + after.at -
                                        std::min(event.end(), after.at));
      const double window_cpu_us = CpuUsBetween(before, after);
      const double error = std::abs(window_cpu_us - cpu_us) +
                           2 * std::min(outside_us, std::max(0.0, window_cpu_us - cpu_us));
      if (window_cpu_us == 0 && cpu_us > 0 && least_error != INFINITY) continue;
      if (error < least_error ||
          CpuUsBetween(history.readings[best.first], history.readings[best.second]) == 0) {
        best = {first, last};
        least_error = error;
      }
    }
  }
  return best;
}

// A value for each entry of the plan, or none.
std::vector<pmu::Value> PerfCounts(const Capture& capture, const ThreadHistory& history,
                                   const pmu::CounterPlan& plan, TickRate rate,
                                   Measurement& measurement) {
  const CaptureHead& head = capture.head();
  if (plan.counters().empty() || !measurement.cost.cpu) return {};
  const double cpu_us = measurement.cost.cpu->us;
  std::vector<pmu::Value> values;
  const Reading* before = &head.before;
  const Reading* after = &head.after;
  if (!capture.pmu().empty()) {
    if (before->at == kNoTick || before->at > head.event.begin || after->at < head.event.end())
      return {};
    for (const PmuCount& count : capture.pmu()) values.push_back(ToValue(count));
  } else {
    const auto [first, last] = ChooseWindow(history, head.event, cpu_us, rate);
    for (std::size_t i = 0; i < plan.entries().size(); ++i) {
      const bool counted = first != last && history.missing[i] == pmu::Missing::kNone;
      const pmu::Missing missing =
          history.missing[i] != pmu::Missing::kNone ? history.missing[i] : pmu::Missing::kNotRead;
      values.push_back(counted ? plan.Between(history.counters[first], history.counters[last], i)
                               : pmu::Value{.missing = missing});
    }
    if (first == last) return values;
    before = &history.readings[first];
    after = &history.readings[last];
  }

  measurement.counters_window_us = rate.Us(after->at - before->at);
  const double window_cpu_us = CpuUsBetween(*before, *after);
  if (IsClose(*before, *after, head.event) || window_cpu_us == 0) return values;
  for (pmu::Value& value : values)
    value.count = RoundedCount(static_cast<double>(value.count) * cpu_us / window_cpu_us);
  return values;
}

Counts UsualCountsOf(const Capture& capture, const ThreadHistory& history,
                     const CounterSetup& counters, TickRate rate) {
  std::vector<pmu::Value> values;
  const bool from_thread = capture.head().usual.at != kNoTick;
  if (from_thread) {
    for (const PmuCount& count : capture.usual_pmu()) values.push_back(ToValue(count));
  } else {
    for (std::size_t i = 0; i < counters.plan().entries().size(); ++i)
      values.push_back(history.usual.CountOf(i));
  }
  const Reading& total = from_thread ? capture.head().usual : history.usual.Total();
  return {counters.Combine(total.usage, values),
          total.at > 0 ? std::optional(rate.Us(total.at) / 1e6) : std::nullopt};
}

}  // namespace

Measurement Measure(const Capture& capture, const ThreadHistory& history,
                    const CounterSetup& counters, TickRate rate) {
  if (capture.was_suspended()) return Measure(capture.OfLongestRun(), history, counters, rate);
  const CaptureHead& head = capture.head();
  Measurement measurement;
  // What this thread did meanwhile says nothing of an event that was handed in.
  if (head.is_handed_in == 0) measurement.cost = AccountForCost(head, history, rate);
  for (const Reading& reading : history.readings) {
    if (reading.processor != 0 && (reading.at <= head.event.end() || !measurement.processor))
      measurement.processor = reading.processor - 1;
  }
  if (head.only_late() && head.is_handed_in == 0) {
    const Accounting delay =
        Account(AllReadings(head, history), head.ready_at, head.event.begin, rate);
    measurement.delay_runqueue_us = delay.runqueue.value_or(Accounting::Part()).us;
  }
  measurement.counts.values = counters.Combine(
      measurement.cost.used, PerfCounts(capture, history, counters.plan(), rate, measurement));
  if (measurement.cost.window_us) measurement.counts.seconds = rate.Us(head.event.cost_ticks) / 1e6;
  // Only a slow event's capture has the events before it, and only its record says what is usual.
  if (!capture.recent().empty() && counters.metrics() != nullptr)
    measurement.usual = UsualCountsOf(capture, history, counters, rate);
  return measurement;
}

}  // namespace dwell::internal
