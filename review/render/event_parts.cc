#include "review/render/event_parts.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "review/render/text_table.h"
#include "telemetry/format/text.h"

namespace dwell::review {
namespace {

std::string PlaceText(const SourceFrame& frame) {
  if (frame.file.empty()) return frame.function;
  return fmt::format("{} at {}:{}", frame.function, format::BaseName(frame.file), frame.line);
}

}  // namespace

format::Named<format::BucketTime> LongestFirst(format::Named<format::BucketTime> buckets) {
  std::stable_sort(buckets.begin(), buckets.end(), [](const auto& a, const auto& b) {
    return a.second.total_us > b.second.total_us;
  });
  return buckets;
}

std::string SiteText(const format::BucketTime& bucket, Symbolizer& symbolizer) {
  if (bucket.caller) return PlaceText(symbolizer.Caller(Kept(*bucket.caller)));
  return PlaceText({std::string(bucket.function), std::string(bucket.file), bucket.line});
}

std::string AddressText(const format::Address& address, Symbolizer& symbolizer) {
  return PlaceText(symbolizer.Resolve({Kept(address)})[0]);
}

std::vector<std::string> FramesText(const std::vector<format::Address>& stack,
                                    Symbolizer& symbolizer) {
  CodeTimes::Stack addresses;
  for (const format::Address& frame : stack) addresses.push_back(Kept(frame));
  std::vector<std::string> frames;
  for (const SourceFrame& frame : symbolizer.Resolve(addresses)) frames.push_back(PlaceText(frame));
  return frames;
}

std::vector<NamedStack> CommonestStacks(const format::Gathered& gathered, Symbolizer& symbolizer) {
  if (!gathered.stacks) return {};
  std::map<std::pair<std::vector<std::string>, bool>, std::uint64_t> counts;
  for (const format::SampledStack& stack : gathered.stacks->samples)
    counts[{FramesText(stack.frames, symbolizer), stack.is_waiting.value_or(false)}] += stack.count;
  std::vector<NamedStack> stacks;
  stacks.reserve(counts.size());
  for (const auto& [stack, count] : counts) stacks.push_back({stack.first, count, stack.second});
  std::stable_sort(stacks.begin(), stacks.end(),
                   [](const NamedStack& a, const NamedStack& b) { return a.count > b.count; });
  return stacks;
}

std::vector<MetricPair> MetricsOf(const format::SlowRecord& event) {
  std::map<std::string_view, MetricPair> by_name;
  for (const auto& [name, value] : event.metrics) {
    if (value) by_name[name].value = value;
  }
  for (const auto& [name, value] : event.typical.metrics) {
    if (value) by_name[name].usual = value;
  }
  std::vector<MetricPair> metrics;
  metrics.reserve(by_name.size());
  for (const auto& [name, pair] : by_name) metrics.push_back({name, pair.value, pair.usual});
  return metrics;
}

format::Named<double> CountersOf(const format::ProfileRecord& event) {
  format::Named<double> counters;
  for (const auto& [name, count] : event.counters) {
    if (count) counters.emplace_back(name, static_cast<double>(*count));
  }
  return counters;
}

std::string CounterText(std::string_view name, std::optional<double> value) {
  const bool is_time = name == "task-clock" || name == "cpu-clock";
  return is_time && value ? UsText(*value / 1e3) : NumberText(value);
}

}  // namespace dwell::review
