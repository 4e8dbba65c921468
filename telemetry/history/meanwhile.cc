#include "telemetry/history/meanwhile.h"

#include <algorithm>

#include "telemetry/history/history_reader.h"
#include "telemetry/report/thread_names.h"

namespace dwell::internal {
namespace {

// These keep a record within a few kilobytes. The dump has the rest.
constexpr std::size_t kBusyThreadsListed = 4;
constexpr std::size_t kIdleThreadsListed = 4;
constexpr std::size_t kEventsListed = 2;

struct Window {
  Tick Overlap(Tick begin, Tick end) const {
    return std::max(std::min(end, to), std::max(begin, from)) - std::max(begin, from);
  }

  Tick from;
  Tick to;
};

struct ThreadActivity {
  // Events come with the latest end first, so a parent comes before those nested in it.
  void Add(const HistoryEvent& event, Window window) {
    tid = count++ == 0 ? event.tid : tid;
    busy_ticks += window.Overlap(event.begin, std::min(event.end(), counted_from));
    counted_from = std::min(counted_from, event.begin);
    const Tick overlap = window.Overlap(event.begin, event.end());
    const auto shorter = std::ranges::find_if(longest, [&](const HistoryEvent& other) {
      return window.Overlap(other.begin, other.end()) < overlap;
    });
    if (shorter == longest.end() && longest.size() == kEventsListed) return;
    longest.insert(shorter, event);
    longest.resize(std::min(longest.size(), kEventsListed));
  }

  std::size_t index = 0;
  std::size_t process = 0;
  int tid = 0;
  std::uint64_t count = 0;
  Tick busy_ticks = 0;
  Tick counted_from = UINT64_MAX;
  std::vector<HistoryEvent> longest;
};

}  // namespace

std::list<std::string> AddMeanwhile(const CaptureHead& head, Segment segment,
                                    const Processes& processes, const EventRecords& records,
                                    Tick now, format::SlowRecord& record) {
  const Window window{head.event.begin - head.delay_ticks(), head.event.end()};
  const std::uint64_t run_number = segment.header().description.number.load();
  format::Meanwhile meanwhile;
  Tick covered_from = window.from;
  std::vector<ThreadActivity> busy;
  std::vector<ThreadActivity> idle;
  segment.ForEachThread([&](std::size_t index, ThreadSlot& slot) {
    const std::uint32_t owner = slot.owner.load();
    ThreadActivity thread{index, SlotOwner::Process(owner), std::max(slot.tid.load(), 0)};
    if (static_cast<std::int64_t>(index) == head.thread_index ||
        processes.PidOf(thread.process) == Processes::kNone)
      return;
    bool was_there = SlotOwner::IsInUse(owner);
    const std::uint64_t first_seq = slot.first_seq.load();
    const auto add = [&](const HistoryEvent& event) {
      if (event.begin >= window.to) {
        was_there &= event.seq != first_seq;
      } else if (event.is_work() && event.end() > window.from) {
        thread.Add(event, window);
      }
    };
    const Tick complete_from =
        ReadHistory(segment, index, run_number, window.from, now, add, window.to);
    covered_from = std::max(covered_from, complete_from);
    if (thread.count > 0) {
      busy.push_back(std::move(thread));
    } else if (complete_from > window.from) {
      ++meanwhile.unknown_count;
    } else if (was_there && meanwhile.idle_count++ < kIdleThreadsListed) {
      idle.push_back(std::move(thread));
    }
  });

  std::list<std::string> texts;
  if (busy.empty() && idle.empty() && meanwhile.unknown_count == 0) return texts;
  const auto named = [&](const ThreadActivity& thread) {
    format::NamedThread fields{static_cast<std::int64_t>(thread.index), thread.tid};
    if (const std::shared_ptr<WatchedProcess> process = processes.Find(thread.process)) {
      if (thread.process != head.process) fields.pid = process->identity().pid;
      fields.thread_name = texts.emplace_back(NameOfThread(*process, thread.tid));
    }
    return fields;
  };
  const RecordClock& clock = records.clock();
  meanwhile.window_us = clock.Us(window.to - window.from);
  meanwhile.covered_us = clock.Us(window.Overlap(covered_from, window.to));
  meanwhile.busy_count = busy.size();
  std::ranges::stable_sort(busy, std::greater(), &ThreadActivity::busy_ticks);
  busy.resize(std::min(busy.size(), kBusyThreadsListed));
  for (const ThreadActivity& thread : busy) {
    format::BusyThread& fields = meanwhile.busy.emplace_back(
        format::BusyThread{named(thread), thread.count, clock.Us(thread.busy_ticks)});
    for (const HistoryEvent& event : thread.longest)
      fields.longest.push_back({records.Other(event), event.is_open});
  }
  for (const ThreadActivity& thread : idle) meanwhile.idle.push_back(named(thread));
  record.meanwhile = std::move(meanwhile);
  return texts;
}

}  // namespace dwell::internal
