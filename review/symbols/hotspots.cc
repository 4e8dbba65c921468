#include "review/symbols/hotspots.h"

#include <fmt/core.h>

#include <algorithm>

#include "telemetry/format/text.h"

namespace dwell::review {
namespace {

using Places = std::map<std::tuple<std::string, std::int64_t, std::string>, Hotspot>;

// A site and a sample may spell one line's function differently, so a line is known by its file
// alone.
void Credit(Places& places, const SourceFrame& place, const StateTimes& states, bool sampled) {
  Hotspot& spot = places[{place.file, place.line, place.line > 0 ? "" : place.function}];
  if (place.function.size() >= spot.place.function.size()) spot.place = place;
  (sampled ? spot.sampled_us : spot.site_us) += states.total_us();
  spot.states += states;
}

std::vector<Hotspot> HottestFirst(const Places& places) {
  std::vector<Hotspot> spots;
  spots.reserve(places.size());
  for (const auto& [key, spot] : places) spots.push_back(spot);
  std::stable_sort(spots.begin(), spots.end(),
                   [](const Hotspot& a, const Hotspot& b) { return a.total_us() > b.total_us(); });
  return spots;
}

}  // namespace

Hotspots Hotspots::From(const CodeTimes& times, Symbolizer& symbolizer) {
  Hotspots result;
  Places lines;
  Places functions;
  Places modules;
  for (const auto& [site, stacks] : times.Total()) {
    const auto& [event, bucket, file, line, function, caller, is_waiting] = site;
    const std::uint64_t offset = std::get<2>(caller);
    std::string label = bucket.empty() ? std::string(kNoBucket) : bucket;
    SourceFrame site_frame =
        offset != 0 ? symbolizer.Caller(caller) : SourceFrame{function, file, line};
    if (site_frame.function.empty()) site_frame.function = fmt::format("{} in {}", label, event);
    if (!site_frame.file.empty()) {
      label += fmt::format(" ({}:{})", format::BaseName(site_frame.file), site_frame.line);
    } else if (offset != 0) {
      label += fmt::format(" ({})", site_frame.function);
    }

    for (const auto& [stack, states] : stacks) {
      const double us = states.total_us();
      std::vector<SourceFrame> frames = symbolizer.Resolve(stack);
      std::vector<std::string> path = {event, label};
      const SourceFrame* const own = frames.empty() ? nullptr : &OwnFrame(frames);
      for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
        // The standard library's wrappers on the way to the program's own code only add height.
        if (&*frame <= own || !frame->file.starts_with("/usr/include/"))
          path.push_back(frame->function);
      }
      result.stacks[path] += states;
      result.total_us += us;

      // A wait counts for the host's line that led to it, and not for libc's.
      if (frames.empty() || (is_waiting && (offset != 0 || !file.empty()))) {
        Credit(lines, site_frame, states, false);
        Credit(functions, {site_frame.function, site_frame.file}, states, false);
        continue;
      }
      const SourceFrame& innermost = is_waiting ? OwnFrame(frames) : frames[0];
      Credit(lines, OwnFrame(frames), states, true);
      Credit(functions, {innermost.function, innermost.file}, states, true);
      if (!is_waiting) Credit(modules, {frames[0].module}, states, true);
    }
  }
  result.lines = HottestFirst(lines);
  result.functions = HottestFirst(functions);
  result.modules = HottestFirst(modules);
  return result;
}

}  // namespace dwell::review
