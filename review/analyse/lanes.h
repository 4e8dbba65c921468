// What each thread ran around one moment, at a size that does not grow with the number of events.
//
// The window is cut into cells. An event that is longer than a cell is a bar of its own, and the
// shorter ones of each cell become one bar. All times are on the host's monotonic clock.

#ifndef DWELL_REVIEW_ANALYSE_LANES_H_
#define DWELL_REVIEW_ANALYSE_LANES_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "review/analyse/processes.h"
#include "review/read/dump_reader.h"
#include "review/read/records.h"

namespace dwell::review {

struct LaneBar {
  double from_us = 0;
  double length_us = 0;
  std::string event;  // Of several, the type of the longest.
  std::optional<std::uint64_t> seq;
  bool is_open = false;
  bool is_subject = false;  // The incident's own event, or one that its process died in.
  std::uint64_t count = 1;
  double busy_us = length_us;
};

struct Lane {
  format::NamedThread thread;  // Its name is a view of the dump or the record.
  bool is_own = false;
  // Outside this stretch, an empty lane does not mean that the thread was idle.
  double known_from_us = 0;
  double known_to_us = 0;
  std::vector<LaneBar> bars;  // The longest first, so that nested events can be drawn over theirs.
};

// The event that lanes are drawn around.
struct LaneSubject {
  const format::EventOrigin& event;  // It has a `begin_us`.
  double delay_us = 0;
  double cost_us = 0;
  bool is_open = false;
};

struct Lanes {
  // These two are empty if the dump holds nothing of that process at that time.
  static std::optional<Lanes> Around(const LaneSubject& subject, const Dump& dump);
  static std::optional<Lanes> BeforeExit(const ProcessExit& exit, const Dump& dump);

  // Only the events that the record names.
  static Lanes OfRecord(const format::SlowRecord& event);

  double from_us = 0;
  double to_us = 0;
  std::vector<Lane> lanes;   // The subject's first.
  std::size_t left_out = 0;  // The least busy threads.
  std::vector<format::DumpedMark> marks;
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_ANALYSE_LANES_H_
