#include "telemetry/diagnose/accounting.h"

#include <algorithm>
#include <array>
#include <vector>

#include "telemetry/counters/counts.h"

namespace dwell::internal {
namespace {

enum PartIndex : std::uint8_t { kOnCpu, kRunqueue, kBlocked };
using Parts = std::array<double, 3>;

// The time between two readings that both know some field.
struct Gap {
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

  std::vector<Gap> GapsFor(Usage::Field field) const {
    std::vector<Gap> gaps;
    gaps.reserve(readings_.size());
    const Reading* last = nullptr;
    for (const Reading& reading : readings_) {
      if (!reading.usage.Has(field)) continue;
      if (last != nullptr && reading.at > last->at) {
        const Tick begin = std::max(last->at, from_);
        const Tick end = std::min(reading.at, to_);
        gaps.push_back({last, &reading, rate_.Us(reading.at - last->at),
                        end > begin ? rate_.Us(end - begin) : 0});
      }
      last = &reading;
    }
    return gaps;
  }

  // The last gap before the stretch: the best guide to what the thread does outside it. May be
  // null.
  const Gap* UsualGap(const std::vector<Gap>& gaps) const {
    const auto before = std::find_if(gaps.rbegin(), gaps.rend(),
                                     [this](const Gap& gap) { return gap.to->at <= from_; });
    return before != gaps.rend() ? &*before : nullptr;
  }

  // How much the field grew within the stretch.
  std::optional<double> Growth(Usage::Field field) const {
    const std::vector<Gap> gaps = GapsFor(field);
    const Gap* usual = UsualGap(gaps);
    const double usual_per_us =
        usual != nullptr ? static_cast<double>(usual->used()[field]) / usual->length_us : 0;
    std::optional<double> total;
    for (const Gap& gap : gaps) {
      if (gap.inside_us == 0) continue;
      // Close readings are better taken as they are.
      const double outside =
          gap.outside_us() > length_us() / 10 ? usual_per_us * gap.outside_us() : 0;
      total = total.value_or(0) + std::max(0.0, static_cast<double>(gap.used()[field]) - outside);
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
// timer tick late. So what a gap has no room for belongs to the gaps before it.
void ShareOut(std::vector<Gap>& gaps) {
  double cpu_us = 0;
  double runqueue_us = 0;
  for (auto gap = gaps.rbegin(); gap != gaps.rend(); ++gap) {
    const Usage used = gap->used();
    cpu_us += static_cast<double>(used[Usage::kCpuNs]) / 1e3;
    runqueue_us += static_cast<double>(used[Usage::kRunqueueNs]) / 1e3;
    Parts& parts = gap->parts_us;
    cpu_us -= parts[kOnCpu] = std::min(cpu_us, gap->length_us);
    runqueue_us -= parts[kRunqueue] = std::min(runqueue_us, gap->length_us - parts[kOnCpu]);
    parts[kBlocked] = gap->length_us - parts[kOnCpu] - parts[kRunqueue];
  }
}

// Takes the time outside off a gap's parts: as `shares` suggest where the parts allow it, and what
// is left from the largest.
Parts InsideParts(const Gap& gap, const Parts& shares) {
  Parts parts = gap.parts_us;
  double left_us = gap.outside_us();
  const auto take = [&left_us](double& part, double most_us) {
    const double taken_us = std::min({part, most_us, left_us});
    part -= taken_us;
    left_us -= taken_us;
  };
  for (std::size_t i = 0; i < parts.size(); ++i) take(parts[i], gap.outside_us() * shares[i]);
  for (std::size_t i = 0; i < parts.size(); ++i)
    take(*std::max_element(parts.begin(), parts.end()), left_us);
  return parts;
}

// Whether the thread is known to have been ready to run all through `gap`. Some readings lack the
// switches, so `switch_gaps` may be wider.
bool NeverSlept(const Gap& gap, const std::vector<Gap>& switch_gaps) {
  return std::any_of(switch_gaps.begin(), switch_gaps.end(), [&gap](const Gap& around) {
    const Usage used = around.used();
    return around.from <= gap.from && around.to >= gap.to && around.from->state == 'R' &&
           used.Has(Usage::kVoluntarySwitches) && used[Usage::kVoluntarySwitches] == 0;
  });
}

void AccountForTime(const Stretch& stretch, Accounting& result) {
  std::vector<Gap> gaps = stretch.GapsFor(Usage::kCpuNs);
  ShareOut(gaps);
  const std::vector<Gap> switch_gaps = stretch.GapsFor(Usage::kVoluntarySwitches);
  Parts shares = {0, 0, 1};
  if (const Gap* usual = stretch.UsualGap(gaps)) {
    for (std::size_t i = 0; i < shares.size(); ++i)
      shares[i] = usual->parts_us[i] / usual->length_us;
  }

  std::array<Accounting::Part, 3> parts{};
  double off_cpu_at_least_us = 0;
  double covered_us = 0;
  bool has_runqueue = true;
  for (const Gap& gap : gaps) {
    if (gap.inside_us == 0) continue;
    const Parts inside = InsideParts(gap, shares);
    for (std::size_t i = 0; i < parts.size(); ++i) {
      parts[i].us += inside[i];
      parts[i].at_least_us += std::max(0.0, gap.parts_us[i] - gap.outside_us());
    }
    off_cpu_at_least_us += std::max(0.0, gap.inside_us - gap.parts_us[kOnCpu]);
    covered_us += gap.inside_us;

    const Usage used = gap.used();
    has_runqueue &= used.Has(Usage::kRunqueueNs);
    const auto is_stopped = [](const Reading* reading) {
      return reading->state == 'T' || reading->state == 't';
    };
    if (is_stopped(gap.from) || is_stopped(gap.to)) {
      result.stopped_us += inside[kBlocked];
    } else if (NeverSlept(gap, switch_gaps)) {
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
        Usage::kInvoluntarySwitches, Usage::kMigrations}) {
    if (const std::optional<double> growth = stretch.Growth(field))
      result.used.Set(field, RoundedCount(*growth));
  }
  // A thread that never left its CPU did not change it.
  const auto is_zero = [&result](Usage::Field field) {
    return result.used.Has(field) && result.used[field] == 0;
  };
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
