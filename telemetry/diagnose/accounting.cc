#include "telemetry/diagnose/accounting.h"

#include <algorithm>
#include <array>
#include <vector>

#include "telemetry/counters/counts.h"

namespace dwell::internal {
namespace {

using enum Accounting::PartIndex;
using Parts = std::array<double, 3>;

// The time between two readings that both know some field.
struct Span {
  Usage used() const { return to->usage.Since(from->usage); }
  double outside_us() const { return length_us - inside_us; }

  const Reading* from;
  const Reading* to;
  double length_us;
  double inside_us;  // How much of it lies within the stretch.
  Parts parts_us{};
};

class Stretch {
 public:
  Stretch(std::span<const Reading> readings, Tick from, Tick to, TickRate rate)
      : readings_(readings), from_(from), to_(to), rate_(rate) {}

  double length_us() const { return rate_.Us(to_ - from_); }
  bool Holds(const Reading& reading) const { return reading.at > from_ && reading.at < to_; }

  std::vector<Span> SpansFor(Usage::Field field) const {
    std::vector<Span> spans;
    spans.reserve(readings_.size());
    const Reading* last = nullptr;
    for (const Reading& reading : readings_) {
      if (!reading.usage.Has(field)) continue;
      if (last != nullptr && reading.at > last->at) {
        const Tick begin = std::max(last->at, from_);
        const Tick end = std::min(reading.at, to_);
        spans.push_back({last, &reading, rate_.Us(reading.at - last->at),
                         end > begin ? rate_.Us(end - begin) : 0});
      }
      last = &reading;
    }
    return spans;
  }

  // The last span before the stretch: the best guide to what the thread does outside it. May be
  // null.
  const Span* UsualSpan(const std::vector<Span>& spans) const {
    const auto before = std::find_if(spans.rbegin(), spans.rend(),
                                     [this](const Span& span) { return span.to->at <= from_; });
    return before != spans.rend() ? &*before : nullptr;
  }

  // Empty with fewer than three readings of the field within the stretch.
  std::optional<std::uint64_t> Range(Usage::Field field) const {
    std::vector<std::uint64_t> values;
    for (const Reading& reading : readings_) {
      if (Holds(reading) && reading.usage.Has(field)) values.push_back(reading.usage[field]);
    }
    if (values.size() < 3) return std::nullopt;
    return std::ranges::max(values) - std::ranges::min(values);
  }

  // How much the field grew within the stretch.
  std::optional<double> Growth(Usage::Field field) const {
    const std::vector<Span> spans = SpansFor(field);
    const Span* usual = UsualSpan(spans);
    const double usual_per_us =
        usual != nullptr ? static_cast<double>(usual->used()[field]) / usual->length_us : 0;
    std::optional<double> total;
    for (const Span& span : spans) {
      if (span.inside_us == 0) continue;
      // Close readings are better taken as they are.
      const double outside =
          span.outside_us() > length_us() / 10 ? usual_per_us * span.outside_us() : 0;
      total = total.value_or(0) + std::max(0.0, static_cast<double>(span.used()[field]) - outside);
    }
    return total;
  }

 private:
  const std::span<const Reading> readings_;
  const Tick from_;
  const Tick to_;
  const TickRate rate_;
};

// The kernel adds a wait for a CPU only when it is over, and another process sees CPU time up to a
// timer tick late. So what a span has no room for belongs to the spans before it.
void ShareOut(std::vector<Span>& spans) {
  double cpu_us = 0;
  double runqueue_us = 0;
  for (auto span = spans.rbegin(); span != spans.rend(); ++span) {
    const Usage used = span->used();
    cpu_us += static_cast<double>(used[Usage::kCpuNs]) / 1e3;
    runqueue_us += static_cast<double>(used[Usage::kRunqueueNs]) / 1e3;
    Parts& parts = span->parts_us;
    cpu_us -= parts[kOnCpu] = std::min(cpu_us, span->length_us);
    runqueue_us -= parts[kRunqueue] = std::min(runqueue_us, span->length_us - parts[kOnCpu]);
    parts[kBlocked] = span->length_us - parts[kOnCpu] - parts[kRunqueue];
  }
}

// Takes the time outside off a span's parts: as `shares` suggest where the parts allow it, and what
// is left from the largest.
Parts InsideParts(const Span& span, const Parts& shares) {
  Parts parts = span.parts_us;
  double left_us = span.outside_us();
  const auto take = [&left_us](double& part, double most_us) {
    const double taken_us = std::min({part, most_us, left_us});
    part -= taken_us;
    left_us -= taken_us;
  };
  for (std::size_t i = 0; i < parts.size(); ++i) take(parts[i], span.outside_us() * shares[i]);
  for (std::size_t i = 0; i < parts.size(); ++i)
    take(*std::max_element(parts.begin(), parts.end()), left_us);
  return parts;
}

// Whether the thread is known to have been ready to run all through `span`. Some readings lack the
// switches, so `switch_spans` may be wider.
bool NeverSlept(const Span& span, const std::vector<Span>& switch_spans) {
  return std::any_of(switch_spans.begin(), switch_spans.end(), [&span](const Span& around) {
    const Usage used = around.used();
    return around.from <= span.from && around.to >= span.to && around.from->state == 'R' &&
           used.Has(Usage::kVoluntarySwitches) && used[Usage::kVoluntarySwitches] == 0;
  });
}

// Shares the span's time between the positions at its ends.
void AddSamples(const Stretch& stretch, const Span& span, Parts inside, Accounting& result) {
  const auto is_seen = [&](const Reading* end) {
    return end->position.depth != 0 && stretch.Holds(*end);
  };
  const double share = is_seen(span.from) && is_seen(span.to) ? 0.5 : 1;
  for (double& part_us : inside) part_us *= share;
  const Usage used = span.used();
  const double faults =
      share * static_cast<double>(used[Usage::kMinorFaults] + used[Usage::kMajorFaults]);
  for (const Reading* end : {span.from, span.to}) {
    if (!is_seen(end)) continue;
    result.samples.push_back({end->position, inside, faults, span.length_us,
                              span.from->is_stopped() || span.to->is_stopped(),
                              share == 1 || span.from->position != span.to->position});
  }
}

void AccountForTime(const Stretch& stretch, Accounting& result) {
  std::vector<Span> spans = stretch.SpansFor(Usage::kCpuNs);
  ShareOut(spans);
  const std::vector<Span> switch_spans = stretch.SpansFor(Usage::kVoluntarySwitches);
  Parts shares = {0, 0, 1};
  if (const Span* usual = stretch.UsualSpan(spans)) {
    for (std::size_t i = 0; i < shares.size(); ++i)
      shares[i] = usual->parts_us[i] / usual->length_us;
  }

  std::array<Accounting::Part, 3> parts{};
  double off_cpu_at_least_us = 0;
  double covered_us = 0;
  bool has_runqueue = true;
  for (const Span& span : spans) {
    if (span.inside_us == 0) continue;
    const Parts inside = InsideParts(span, shares);
    for (std::size_t i = 0; i < parts.size(); ++i) {
      parts[i].us += inside[i];
      parts[i].at_least_us += std::max(0.0, span.parts_us[i] - span.outside_us());
    }
    off_cpu_at_least_us += std::max(0.0, span.inside_us - span.parts_us[kOnCpu]);
    covered_us += span.inside_us;
    AddSamples(stretch, span, inside, result);

    const Usage used = span.used();
    has_runqueue &= used.Has(Usage::kRunqueueNs);
    if (span.from->is_stopped() || span.to->is_stopped()) {
      result.stopped_us += inside[kBlocked];
    } else if (NeverSlept(span, switch_spans)) {
      result.sleepless_us += inside[kBlocked];
    }
  }
  if (covered_us == 0) return;

  // What lies before the first reading or after the last is taken to be like the rest.
  const double scale = stretch.length_us() / covered_us;
  for (Accounting::Part& part : parts) part.us *= scale;
  result.sleepless_us *= scale;
  result.stopped_us *= scale;
  result.cpu = parts[kOnCpu];
  result.off_cpu = {parts[kRunqueue].us + parts[kBlocked].us, off_cpu_at_least_us};
  if (has_runqueue) {
    result.runqueue = parts[kRunqueue];
    result.blocked = parts[kBlocked];
  }
  result.used.Set(Usage::kCpuNs, RoundedCount(result.cpu->us * 1e3));
}

}  // namespace

Accounting Account(std::span<const Reading> readings, Tick from, Tick to, TickRate rate) {
  const auto after_begin = std::find_if(readings.begin(), readings.end(),
                                        [from](const Reading& each) { return each.at > from; });
  const auto at_end = std::find_if(readings.begin(), readings.end(),
                                   [to](const Reading& each) { return each.at >= to; });
  if (after_begin == readings.end() || at_end == readings.begin()) return {};
  const Tick first = (after_begin == readings.begin() ? after_begin : after_begin - 1)->at;
  const Tick last = (at_end == readings.end() ? at_end - 1 : at_end)->at;
  if (last <= first) return {};

  Accounting result{.window_us = rate.Us(last - first)};
  const Stretch stretch(readings, from, to, rate);
  AccountForTime(stretch, result);
  for (const Usage::Field field :
       {Usage::kMinorFaults, Usage::kMajorFaults, Usage::kVoluntarySwitches,
        Usage::kInvoluntarySwitches, Usage::kMigrations, Usage::kResidentKib}) {
    if (const std::optional<double> growth = stretch.Growth(field))
      result.used.Set(field, RoundedCount(*growth));
  }
  result.resident_range_kib = stretch.Range(Usage::kResidentKib);
  const auto is_zero = [&result](Usage::Field field) {
    return result.used.Has(field) && result.used[field] == 0;
  };
  // A thread that usually sleeps often can have all of its switches taken off as lying outside.
  if (is_zero(Usage::kVoluntarySwitches) && result.blocked &&
      result.blocked->at_least_us > stretch.length_us() / 2 &&
      std::ranges::any_of(stretch.SpansFor(Usage::kVoluntarySwitches), [](const Span& span) {
        return span.inside_us > 0 && span.used()[Usage::kVoluntarySwitches] > 0;
      }))
    result.used.Set(Usage::kVoluntarySwitches, 1);
  // A thread that never left its CPU did not change it.
  if (is_zero(Usage::kVoluntarySwitches) && is_zero(Usage::kInvoluntarySwitches))
    result.used.Set(Usage::kMigrations, 0);

  const double user_ns = stretch.Growth(Usage::kUserNs).value_or(0);
  const double kernel_ns = stretch.Growth(Usage::kKernelNs).value_or(0);
  if (result.cpu && user_ns + kernel_ns > 0) {
    result.kernel_us = result.cpu->us * kernel_ns / (kernel_ns + user_ns);
    result.user_us = std::max(0.0, result.cpu->us - *result.kernel_us);
  }
  return result;
}

}  // namespace dwell::internal
