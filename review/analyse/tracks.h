// What happened on each thread of each run, for a timeline. It needs the records' details.

#ifndef DWELL_REVIEW_ANALYSE_TRACKS_H_
#define DWELL_REVIEW_ANALYSE_TRACKS_H_

#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "review/analyse/filter.h"
#include "review/analyse/incidents.h"
#include "review/read/dump_reader.h"

namespace dwell::review {

struct TrackEvent {
  // Where it is known from. A later one says more.
  enum class Source : std::uint8_t { kLeadUp, kHistory, kStuck, kOpenAtExit, kProfile, kSlow };

  Source source = Source::kLeadUp;
  std::int64_t tid = 0;
  std::int64_t resource = 0;
  std::string event;
  double begin_us = 0;  // On its host's monotonic clock.
  double cost_us = 0;
  std::optional<double> delay_us;
  format::Verdict verdict = format::Verdict::kUnknown;
  std::string why;
  std::uint64_t culprit_seq = 0;
  std::vector<std::tuple<std::string, double, std::uint64_t>> buckets;  // Name, total and count.
  std::vector<std::pair<std::string, std::string>> tags;
  std::string resource_name;
  std::string thread_name;
  std::string flow_type;
};

struct TrackFlow {
  struct Part {
    std::string name;
    double begin_us = 0;
    double length_us = 0;
    std::optional<EventId> event;  // For a stage.
  };

  Part whole;
  std::string why;
  std::vector<Part> parts;
};

struct RunTracks {
  // The wall clock less the monotonic one. The least that was seen, so that a step moves nothing.
  double wall_offset_us = INFINITY;
  std::set<std::pair<double, std::string>> marks;
  // What each dump covers, and its name.
  std::set<std::tuple<double, double, std::string>> dumps;
  // The threads that those list, by index and id: since when each is known, and its name.
  std::map<std::pair<std::int64_t, std::int64_t>, std::pair<double, std::string>> threads;
  // Events a second, by the start and end of each interval.
  std::map<SeriesKey, std::map<std::pair<double, double>, double>> throughput;
};

class Tracks {
 public:
  // On the monotonic clock of one host.
  struct Window {
    double from_us;
    double to_us;
  };

  // Past `limit` events, it keeps the longest. With a `window`, only what reaches into that.
  explicit Tracks(std::size_t limit, std::optional<Window> window = std::nullopt)
      : limit_(limit), window_(window) {}

  // For after the logs. It takes the events that the filter allows.
  void AddDump(const Dump& dump, const Filter& filter);

  void Add(const format::SlowRecord& event);
  void Add(const format::ProfileRecord& event);
  void Add(const format::StuckRecord& event);
  void Add(const format::SummaryRecord& summary);
  void Add(const format::MarkRecord& mark);
  void Add(const format::ExitRecord& exit);
  void Add(const format::SlowFlowRecord& flow);
  void Merge(const Tracks& other);

  std::map<EventId, TrackEvent> events;
  std::map<std::pair<double, EventId>, TrackFlow> flows;  // By their totals.
  ByName<RunTracks> runs;
  bool truncated = false;

 private:
  double Place(const format::Origin& origin, std::optional<double> monotonic_us);
  TrackEvent Begin(const format::EventOrigin& event, TrackEvent::Source source, double cost_us);
  void AddEnded(const format::ProfileRecord& event, TrackEvent::Source source,
                std::string_view why);
  void AddLeadUp(const format::EventOrigin& event, const format::OtherEvent& other);
  void Offer(const EventId& id, TrackEvent event);
  void Offer(const EventId& id, TrackFlow flow);

  bool IsInWindow(double from_us, double to_us) const {
    return !window_ || (to_us >= window_->from_us && from_us <= window_->to_us);
  }

  std::size_t limit_;
  std::optional<Window> window_;
  std::set<std::pair<double, EventId>> by_cost_;
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_ANALYSE_TRACKS_H_
