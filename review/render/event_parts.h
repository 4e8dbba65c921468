// The parts of one event, ordered and named for a reader, as both `show` and the page list them.

#ifndef DWELL_REVIEW_RENDER_EVENT_PARTS_H_
#define DWELL_REVIEW_RENDER_EVENT_PARTS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "review/read/named.h"
#include "review/read/records.h"
#include "review/symbols/symbolizer.h"

namespace dwell::review {

format::Named<format::BucketTime> LongestFirst(format::Named<format::BucketTime> buckets);

// "Handle at enqueue.cc:23", or as much of that as is known.
std::string SiteText(const format::BucketTime& bucket, Symbolizer& symbolizer);
std::string AddressText(const format::Address& address, Symbolizer& symbolizer);

struct NamedStack {
  std::vector<std::string> frames;  // Innermost first.
  std::uint64_t count = 0;
  bool is_waiting = false;
};
std::vector<std::string> FramesText(const std::vector<format::Address>& stack,
                                    Symbolizer& symbolizer);

std::vector<NamedStack> CommonestStacks(const format::Gathered& gathered, Symbolizer& symbolizer);

struct MetricPair {
  std::string_view name;
  std::optional<double> value;
  std::optional<double> usual;
};

// By name, those for which either figure is known.
std::vector<MetricPair> MetricsOf(const format::SlowRecord& event);

// Those that have a value.
format::Named<double> CountersOf(const format::ProfileRecord& event);

// A count, or a time for the counters that count nanoseconds.
std::string CounterText(std::string_view name, std::optional<double> value);

}  // namespace dwell::review

#endif  // DWELL_REVIEW_RENDER_EVENT_PARTS_H_
