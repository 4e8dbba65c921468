#include "review/render/page/code_data.h"

#include <fmt/core.h>

#include <algorithm>

#include "review/symbols/hotspots.h"

namespace dwell::review {
namespace {

// Of each ranking: by all time, by time on a CPU, and by the rest.
constexpr std::size_t kLinesOnPage = 15;
// A stack is kept if it has this share of the time on a CPU, or of the rest.
constexpr double kLeastShareOfStack = 1.0 / 2500;

double OnCpuUs(const StateTimes& states) { return states[StateTimes::kOnCpu]; }
double OffCpuUs(const StateTimes& states) { return states.total_us() - OnCpuUs(states); }
double AllUs(const StateTimes& states) { return states.total_us(); }

// Elsewhere the page calls that time "(other)", as the text does.
std::string WithOther(const std::string& label) {
  return label.starts_with(kNoBucket)
             ? std::string(format::kInNoBucket) + label.substr(kNoBucket.size())
             : label;
}

void WriteStates(const StateTimes& states, PageWriter& page) {
  page.Array([&] {
    for (const StateTimes::State state : StateTimes::kStates) page.Value(states[state]);
  });
}

void WriteStacks(const Hotspots& hotspots, PageWriter& page) {
  StateTimes all;
  for (const auto& [frames, states] : hotspots.stacks) all += states;
  // The time of any other stack stays with its bucket.
  std::map<std::vector<std::string>, StateTimes> stacks;
  for (const auto& [frames, states] : hotspots.stacks) {
    const bool is_kept = OnCpuUs(states) > OnCpuUs(all) * kLeastShareOfStack ||
                         OffCpuUs(states) > OffCpuUs(all) * kLeastShareOfStack;
    std::vector<std::string> path(frames.begin(), is_kept ? frames.end() : frames.begin() + 2);
    if (path.size() < frames.size()) page.LeaveOut(1, "rare stacks, which count for their bucket");
    path[1] = WithOther(path[1]);
    stacks[path] += states;
  }
  page.Array("stacks", [&] {
    for (const auto& stack : stacks) {
      page.Array([&] {
        page.Value(page.Stack(stack.first));
        WriteStates(stack.second, page);
      });
    }
  });
}

void WriteLines(const Hotspots& hotspots, PageWriter& page) {
  std::vector<const Hotspot*> ranked;
  ranked.reserve(hotspots.lines.size());
  for (const Hotspot& spot : hotspots.lines) ranked.push_back(&spot);
  std::vector<const Hotspot*> kept;
  for (const auto us_of : {AllUs, OnCpuUs, OffCpuUs}) {
    std::ranges::stable_sort(ranked, std::greater(),
                             [us_of](const Hotspot* spot) { return us_of(spot->states); });
    for (std::size_t i = 0; i < std::min(ranked.size(), kLinesOnPage); ++i) {
      if (std::ranges::count(kept, ranked[i]) == 0) kept.push_back(ranked[i]);
    }
  }
  page.Array("lines", [&] {
    for (const Hotspot* spot : kept) {
      const SourceFrame& place = spot->place;
      page.Array([&] {
        page.Value(page.Name(
            place.line > 0 ? fmt::format("{}:{}", format::BaseName(place.file), place.line) : ""));
        page.Value(page.Name(WithOther(place.function)));
        WriteStates(spot->states, page);
      });
    }
  });
}

}  // namespace

void WriteCode(const CodeTimes& times, Symbolizer& symbolizer, PageWriter& page) {
  const Hotspots hotspots = Hotspots::From(times, symbolizer);
  page.Object("code", [&] {
    WriteStacks(hotspots, page);
    WriteLines(hotspots, page);
  });
}

}  // namespace dwell::review
