#include "telemetry/counters/counter_setup.h"

#include <fmt/core.h>
#include <linux/perf_event.h>

#include <algorithm>

#include "telemetry/settings/settings.h"

namespace dwell::internal {
namespace {

std::uint32_t UsageFieldsOf(const pmu::EventSpec& event) {
  if (event.type != PERF_TYPE_SOFTWARE || event.exclude_user || event.exclude_kernel) return 0;
  switch (event.config) {
    case PERF_COUNT_SW_CPU_CLOCK:
    case PERF_COUNT_SW_TASK_CLOCK:
      return 1U << Usage::kCpuNs;
    case PERF_COUNT_SW_PAGE_FAULTS:
      return 1U << Usage::kMinorFaults | 1U << Usage::kMajorFaults;
    case PERF_COUNT_SW_PAGE_FAULTS_MIN:
      return 1U << Usage::kMinorFaults;
    case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
      return 1U << Usage::kMajorFaults;
    case PERF_COUNT_SW_CONTEXT_SWITCHES:
      return 1U << Usage::kVoluntarySwitches | 1U << Usage::kInvoluntarySwitches;
    case PERF_COUNT_SW_CPU_MIGRATIONS:
      return 1U << Usage::kMigrations;
    default:
      return 0;
  }
}

pmu::Value SumOf(const Usage& used, std::uint32_t fields) {
  if ((used.known & fields) != fields) return {};
  pmu::Value value{0, 1, pmu::Missing::kNone};
  for (unsigned i = 0; i < Usage::kFieldCount; ++i)
    value.count += (fields >> i & 1) * used.values[i];
  return value;
}

}  // namespace

absl::StatusOr<CounterSetup> CounterSetup::Make(const Options::Pmu& options, pmu::Kernel& kernel) {
  absl::StatusOr<pmu::Selection> selection = ChooseCounters(options);
  if (!selection.ok()) return selection.status();
  if (selection->events().size() > pmu::kMaxEvents) {
    return absl::InvalidArgumentError(fmt::format("{} events were asked for; the limit is {}",
                                                  selection->events().size(), pmu::kMaxEvents));
  }
  std::vector<pmu::EventSpec> perf_events;
  std::vector<Source> sources;
  for (const pmu::EventSpec& event : selection->events()) {
    sources.push_back({UsageFieldsOf(event), perf_events.size()});
    if (sources.back().usage_fields == 0) perf_events.push_back(event);
  }
  absl::StatusOr<pmu::CounterPlan> plan = pmu::CounterPlan::Make(
      perf_events,
      {.only_what_fits = selection->is_default(),
       .user_reads = options.user_reads ? pmu::UserReads::kIfFaster : pmu::UserReads::kNever},
      kernel);
  if (!plan.ok()) return plan.status();

  CounterSetup setup(*std::move(selection), *std::move(plan), std::move(sources));
  // Metrics that nobody asked for, and that would always be null, are left out.
  setup.with_metrics_ = !options.metrics.empty() || setup.AnyMetricWorks();
  return setup;
}

bool CounterSetup::AnyMetricWorks() const {
  std::vector<pmu::Value> counts;
  for (const Counter& counter : counters()) {
    counts.push_back(
        {1, 1, counter.entry != nullptr ? counter.entry->missing : pmu::Missing::kNone});
  }
  const std::vector<pmu::MetricValue> values = selection_.Evaluate(counts, 1);
  return std::any_of(values.begin(), values.end(),
                     [](const pmu::MetricValue& value) { return value.missing.empty(); });
}

std::vector<CounterSetup::Counter> CounterSetup::counters() const {
  std::vector<Counter> counters;
  counters.reserve(sources_.size());
  for (const Source& source : sources_) {
    counters.push_back({selection_.events()[counters.size()].name,
                        source.usage_fields == 0 ? &plan_.entries()[source.entry] : nullptr});
  }
  return counters;
}

std::vector<pmu::Value> CounterSetup::Combine(const Usage& used,
                                              std::span<const pmu::Value> counted) const {
  std::vector<pmu::Value> values;
  values.reserve(sources_.size());
  for (const Source& source : sources_) {
    if (source.usage_fields != 0) {
      values.push_back(SumOf(used, source.usage_fields));
    } else if (const pmu::Missing missing = plan_.entries()[source.entry].missing;
               missing != pmu::Missing::kNone) {
      values.push_back({.missing = missing});
    } else {
      values.push_back(source.entry < counted.size() ? counted[source.entry] : pmu::Value());
    }
  }
  return values;
}

}  // namespace dwell::internal
