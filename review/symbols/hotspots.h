// Time by source line, by function and by stack, once the addresses have names.

#ifndef DWELL_REVIEW_SYMBOLS_HOTSPOTS_H_
#define DWELL_REVIEW_SYMBOLS_HOTSPOTS_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "review/analyse/code_times.h"
#include "review/symbols/symbolizer.h"

namespace dwell::review {

// What stands for the bucket of time that was in none.
inline constexpr std::string_view kNoBucket = "(no bucket)";

struct Hotspot {
  SourceFrame place;      // By function, it has no line.
  double sampled_us = 0;  // From stacks.
  double site_us = 0;     // From the bucket at this line, where no stack says more.
  StateTimes states;

  double total_us() const { return sampled_us + site_us; }
};

struct Hotspots {
  // A sample counts for its innermost line outside the system's libraries and headers, and for its
  // innermost function wherever that is.
  static Hotspots From(const CodeTimes& times, Symbolizer& symbolizer);

  double total_us = 0;
  std::vector<Hotspot> lines;      // Hottest first.
  std::vector<Hotspot> functions;  // Hottest first.
  std::vector<Hotspot>
      modules;  // Of running stacks alone, by their innermost frame. Hottest first.
  // Each stack is the event type, the bucket, then any sampled frames from the root.
  std::map<std::vector<std::string>, StateTimes> stacks;
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_SYMBOLS_HOTSPOTS_H_
