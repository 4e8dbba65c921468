#include "review/read/normalize.h"

#include <algorithm>

#include "review/read/named.h"

namespace dwell::review {
namespace {

void NormalizeGathered(format::Gathered& gathered) {
  SortByName(gathered.missing);
  if (gathered.request) SortByName(gathered.request->commands);
  if (!gathered.stacks) return;
  std::vector<format::SampledStack>& samples = gathered.stacks->samples;
  std::erase_if(samples,
                [](const auto& stack) { return stack.count == 0 || stack.frames.empty(); });
  // So that their sum cannot wrap.
  for (format::SampledStack& stack : samples)
    stack.count = std::min<std::uint64_t>(stack.count, UINT32_MAX);
}

}  // namespace

void Normalize(format::ProfileRecord& event, bool with_detail) {
  // Tools such as jq reorder keys, which must not change a result.
  SortByName(event.buckets);
  SortByName(event.tags);
  if (with_detail) {
    SortByName(event.counters);
    SortByName(event.metrics);
    SortByName(event.counts);
    SortByName(event.counters_missing);
  }
  if (!event.worst_bucket.empty()) return;
  double most_us = std::max<double>(event.nested_us, event.other_us);
  for (const auto& [name, bucket] : event.buckets) {
    if (bucket.total_us <= most_us) continue;
    most_us = bucket.total_us;
    event.worst_bucket = name;
  }
}

void Normalize(format::SlowRecord& event, bool with_detail) {
  Normalize(static_cast<format::ProfileRecord&>(event), with_detail);
  NormalizeGathered(event.gathered);
}

void Normalize(format::StuckRecord& event, bool /*with_detail*/) {
  SortByName(event.tags);
  NormalizeGathered(event.gathered);
}

void Normalize(format::SummaryRecord& summary, bool /*with_detail*/) {
  summary.interval.start.us = std::min(summary.interval.start.us, summary.time.us);
}

}  // namespace dwell::review
