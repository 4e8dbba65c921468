#include "review/analyse/lanes.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>
#include <utility>

namespace dwell::review {
namespace {

constexpr int kCellsOfLane = 160;
constexpr std::size_t kMostLanes = 48;
constexpr std::size_t kMostLaneMarks = 20;
constexpr double kShortestWindowUs = 1000;
// Before an exit with no long event open.
constexpr double kLastMomentsUs = 50'000;

using SubjectsByThread = std::vector<std::pair<std::int64_t, LaneBar>>;  // By its index.

Lanes WindowAround(double from_us, double to_us) {
  const double margin_us = std::max(to_us - from_us, kShortestWindowUs) / 4;
  return {.from_us = from_us - margin_us, .to_us = to_us + margin_us};
}

LaneBar BarOf(const LaneSubject& subject) {
  return {*subject.event.begin_us, subject.cost_us, std::string(subject.event.event),
          subject.event.seq,       subject.is_open, /*is_subject=*/true};
}

// Turns one thread's events into bars.
class BarBuilder {
 public:
  explicit BarBuilder(const Lanes& window) : from_us_(window.from_us), to_us_(window.to_us) {}

  bool Touches(double from_us, double length_us) const {
    return from_us < to_us_ && from_us + length_us >= from_us_;
  }

  void Add(LaneBar bar) {
    if (!Touches(bar.from_us, bar.length_us)) return;
    const double cell_us = (to_us_ - from_us_) / kCellsOfLane;
    // Nesting can bring any number of long events, and past a limit those are merged too.
    if (bar.is_subject || (bar.length_us >= cell_us && bars_.size() < kCellsOfLane)) {
      bars_.push_back(std::move(bar));
      return;
    }
    const double place = std::clamp((bar.from_us - from_us_) / cell_us, 0.0, 1.0 * kCellsOfLane);
    const auto [entry, added] = cells_.try_emplace(std::floor(place), Cell{bar, bar.length_us});
    if (added) return;
    LaneBar& merged = entry->second.bar;
    const double end_us = std::max(merged.from_us + merged.length_us, bar.from_us + bar.length_us);
    merged.from_us = std::min(merged.from_us, bar.from_us);
    merged.length_us = end_us - merged.from_us;
    merged.busy_us += bar.length_us;
    merged.seq.reset();
    ++merged.count;
    if (bar.length_us <= entry->second.longest_us) return;
    entry->second.longest_us = bar.length_us;
    merged.event = bar.event;
  }

  std::vector<LaneBar> Take() {
    for (auto& [place, cell] : cells_) bars_.push_back(std::move(cell.bar));
    std::ranges::stable_sort(bars_, std::greater(), &LaneBar::length_us);
    return std::move(bars_);
  }

 private:
  struct Cell {
    LaneBar bar;
    double longest_us = 0;
  };

  const double from_us_;
  const double to_us_;
  std::vector<LaneBar> bars_;
  std::map<double, Cell> cells_;
};

LaneBar BarOf(const format::PackedEvent& event, const Dump& dump) {
  const format::DumpedType& type = dump.head.types[event.type];
  return {static_cast<double>(event.begin_ns) / 1e3, static_cast<double>(event.cost_ns) / 1e3,
          std::string(type.event), event.seq, type.state == format::DumpedType::kOpen};
}

// The earliest time that the dump has of one run. Empty if it has no thread of that run.
std::optional<double> HistoryStartUs(std::string_view run, const Dump& dump) {
  std::optional<double> start_us;
  for (const format::DumpedThread& thread : dump.head.threads) {
    if (thread.run == run) start_us = std::min<double>(start_us.value_or(INFINITY), thread.from_us);
  }
  return start_us;
}

void KeepBusiest(Lanes& window) {
  std::vector<Lane>& lanes = window.lanes;
  if (lanes.size() > kMostLanes) {
    std::ranges::stable_sort(lanes, std::greater(), [](const Lane& lane) {
      double busy_us = 0;
      for (const LaneBar& bar : lane.bars) busy_us += bar.busy_us;
      return std::pair(lane.is_own, busy_us);
    });
    window.left_out += lanes.size() - kMostLanes;
    lanes.resize(kMostLanes);
  }
  std::ranges::stable_sort(lanes, {}, [](const Lane& lane) {
    return std::tuple(!lane.is_own, lane.thread.pid, lane.thread.thread_name, lane.thread.tid);
  });
}

// Subjects come from the log, which knows more than a dump that was taken while they ran.
void FillFromDump(const Dump& dump, std::string_view run, const SubjectsByThread& subjects,
                  Lanes& window) {
  for (std::size_t i = 0; i < dump.events.size(); ++i) {
    const format::DumpedThread& thread = dump.head.threads[i];
    Lane lane{.thread = thread, .known_from_us = thread.from_us, .known_to_us = dump.head.to_us};
    BarBuilder bars(window);
    std::set<std::uint64_t> subject_seqs;
    if (thread.run == run) lane.thread.pid = 0;
    for (const auto& [thread_index, bar] : subjects) {
      if (thread.run != run || thread.thread_index != thread_index) continue;
      bars.Add(bar);
      subject_seqs.insert(*bar.seq);
    }
    for (const format::PackedEvent& event : dump.events[i]) {
      if (!subject_seqs.contains(event.seq)) bars.Add(BarOf(event, dump));
    }
    lane.bars = bars.Take();
    lane.is_own = std::ranges::any_of(lane.bars, &LaneBar::is_subject);
    // A dump that is cut short has lost its earliest events.
    if (dump.events[i].size() < thread.count)
      lane.known_from_us =
          dump.events[i].empty() ? lane.known_to_us : BarOf(dump.events[i].back(), dump).from_us;
    window.lanes.push_back(std::move(lane));
  }
  KeepBusiest(window);
  for (const format::DumpedMark& mark : dump.head.marks) {
    if (BarBuilder(window).Touches(mark.at_us, 0) && window.marks.size() < kMostLaneMarks)
      window.marks.push_back(mark);
  }
}

void AddNamedEvent(const format::OtherEvent& event, bool is_open, BarBuilder& bars) {
  if (event.begin_us && event.cost_us)
    bars.Add({*event.begin_us, *event.cost_us, std::string(event.event), event.seq, is_open});
}

}  // namespace

std::optional<Lanes> Lanes::Around(const LaneSubject& subject, const Dump& dump) {
  const std::optional<double> start_us = HistoryStartUs(subject.event.run, dump);
  if (!start_us) return std::nullopt;
  // A hang goes on long after its dump.
  const double from_us = std::max(*subject.event.begin_us - subject.delay_us, *start_us);
  const double to_us = std::min<double>(*subject.event.begin_us + subject.cost_us, dump.head.to_us);
  if (from_us > to_us) return std::nullopt;
  Lanes window = WindowAround(from_us, to_us);
  FillFromDump(dump, subject.event.run, {{subject.event.thread_index, BarOf(subject)}}, window);
  return window;
}

std::optional<Lanes> Lanes::BeforeExit(const ProcessExit& exit, const Dump& dump) {
  if (!HistoryStartUs(exit.run, dump)) return std::nullopt;
  const double end_us = dump.head.to_us;
  double from_us = end_us - kLastMomentsUs;
  SubjectsByThread subjects;
  for (const format::DumpedThread& thread : dump.head.threads) {
    for (const OpenEvent& open : exit.open_events) {
      if (thread.run != exit.run || thread.tid != open.tid || !open.cost_us) continue;
      subjects.emplace_back(thread.thread_index,
                            LaneBar{end_us - *open.cost_us, *open.cost_us, open.event, open.seq,
                                    /*is_open=*/true, /*is_subject=*/true});
      from_us = std::min(from_us, end_us - *open.cost_us);
    }
  }
  Lanes window = WindowAround(from_us, end_us);
  window.to_us = end_us;
  FillFromDump(dump, exit.run, subjects, window);
  return window;
}

Lanes Lanes::OfRecord(const format::SlowRecord& event) {
  const LaneSubject subject{event, event.delay_us.value_or(0), event.cost_us};
  const double end_us = *event.begin_us + event.cost_us;
  Lanes window = WindowAround(*event.begin_us - subject.delay_us, end_us);

  BarBuilder own(window);
  own.Add(BarOf(subject));
  double earliest_us = *event.begin_us;
  for (const format::OtherEvent& earlier : event.recent) {
    AddNamedEvent(earlier, false, own);
    earliest_us = std::min<double>(earliest_us, earlier.begin_us.value_or(INFINITY));
  }
  const std::optional<format::OtherEvent>& culprit = event.wave.culprit;
  if (culprit && std::ranges::count(event.recent, culprit->seq, &format::OtherEvent::seq) == 0)
    AddNamedEvent(*culprit, false, own);
  window.lanes.push_back({{event.thread_index, event.tid, 0, event.thread_name},
                          /*is_own=*/true,
                          earliest_us,
                          end_us,
                          own.Take()});
  if (!event.meanwhile) return window;

  const format::Meanwhile& meanwhile = *event.meanwhile;
  const double covered_from_us = end_us - meanwhile.covered_us;
  for (const format::BusyThread& thread : meanwhile.busy) {
    BarBuilder bars(window);
    for (const format::OverlappingEvent& other : thread.longest)
      AddNamedEvent(other, other.is_open, bars);
    const bool has_all = thread.longest.size() >= thread.count;
    window.lanes.push_back(
        {thread, false, has_all ? covered_from_us : end_us, end_us, bars.Take()});
  }
  for (const format::NamedThread& thread : meanwhile.idle)
    window.lanes.push_back({thread, false, covered_from_us, end_us});
  const std::uint64_t threads =
      1 + meanwhile.busy_count + meanwhile.idle_count + meanwhile.unknown_count;
  window.left_out = threads - std::min<std::uint64_t>(threads, window.lanes.size());
  KeepBusiest(window);
  return window;
}

}  // namespace dwell::review
