#include "review/analyse/unfinished.h"

#include <algorithm>

namespace dwell::review {
namespace {

constexpr std::size_t kEndsKept = 16;

// A daemon shuts down within a turn of its first thread, which may well take a moment.
constexpr double kLongestShutdownUs = 1e6;

double LastSeenUs(const KeptEvent& event) {
  return static_cast<double>(event.time_us) + event.cost_us;
}

const OpenEvent* OpenAtExit(const ProcessExit& exit, const KeptEvent& event) {
  const auto open = std::ranges::find_if(exit.open_events, [&event](const OpenEvent& each) {
    return each.seq == std::get<2>(event.id) && (each.tid == event.tid || event.tid == 0);
  });
  return open != exit.open_events.end() ? &*open : nullptr;
}

}  // namespace

void Unfinished::Thread::NoteEnd(std::pair<double, std::uint64_t> end) {
  ends.insert(end);
  if (ends.size() > kEndsKept) ends.erase(ends.begin());
}

Unfinished::Thread& Unfinished::Thread::operator+=(const Thread& other) {
  const auto order = [](const KeptEvent& event) {
    return std::pair(LastSeenUs(event), std::get<2>(event.id));
  };
  if (other.stuck && (!stuck || order(*other.stuck) > order(*stuck))) {
    stuck = other.stuck;
    is_first_of_process = other.is_first_of_process;
  }
  if (other.stuck_while_alive &&
      (!stuck_while_alive || order(*other.stuck_while_alive) > order(*stuck_while_alive)))
    stuck_while_alive = other.stuck_while_alive;
  last_outermost_seq = std::max(last_outermost_seq, other.last_outermost_seq);
  for (const auto& end : other.ends) NoteEnd(end);
  for (const auto& [seq, age_us] : other.ages_at_stop_us)
    ages_at_stop_us[seq] = std::max(ages_at_stop_us[seq], age_us);
  return *this;
}

void Unfinished::Note(const format::ProfileRecord& event) {
  Thread& thread = threads_.At(std::tuple(event.run, event.thread_index));
  if (event.parent)
    return thread.NoteEnd({static_cast<double>(event.time.us) + event.cost_us, event.seq});
  thread.last_outermost_seq = std::max(thread.last_outermost_seq, event.seq);
}

void Unfinished::Note(const Logged<format::StuckRecord>& event) {
  if (!filter_.Chooses(&event)) return;
  Thread thread{.stuck = KeptEvent::From(event), .is_first_of_process = event.tid == event.pid};
  if (!thread.stuck->is_recovered) thread.stuck_while_alive = thread.stuck;
  threads_.At(std::tuple(event.run, event.thread_index)) += thread;
}

void Unfinished::Note(const format::StuckEndRecord& end) {
  Thread& thread = threads_.At(std::tuple(end.run, end.thread_index));
  if (end.how == format::StuckEndRecord::kStillStuckAtStop) {
    thread += {.ages_at_stop_us = {{end.seq, end.age_us}}};
  } else {
    thread.NoteEnd({static_cast<double>(end.time.us) + end.age_us, end.seq});
  }
}

void Unfinished::Note(const format::ExitRecord& exit) { processes_.Add(exit); }

void Unfinished::Merge(const Unfinished& other) {
  threads_ += other.threads_;
  processes_.Merge(other.processes_);
}

std::vector<Incident> Unfinished::OldestFirst() const {
  std::map<std::string_view, const ProcessExit*> exits;
  for (const ProcessExit& exit : processes_.exits) exits[exit.run] = &exit;

  std::vector<Incident> incidents;
  for (const auto& [key, thread] : threads_) {
    if (!thread.stuck) continue;
    const std::uint64_t seq = std::get<2>(thread.stuck->id);
    const auto is_its = [seq](const auto& end) { return end.second == seq; };
    const auto found = exits.find(std::get<0>(key));
    const ProcessExit* exit = found != exits.end() ? found->second : nullptr;
    const OpenEvent* open = exit != nullptr ? OpenAtExit(*exit, *thread.stuck) : nullptr;
    if (open == nullptr &&
        (seq <= thread.last_outermost_seq || std::ranges::any_of(thread.ends, is_its)))
      continue;

    Incident incident{.lasted_us = thread.stuck->cost_us,
                      .head = thread.stuck,
                      .head_is_culprit = true,
                      .fate = Fate::kUnknown};
    if (const auto stop = thread.ages_at_stop_us.find(seq); stop != thread.ages_at_stop_us.end()) {
      incident.lasted_us = std::max(incident.lasted_us, stop->second);
      incident.fate = Fate::kExited;
    } else if (exit != nullptr) {
      if (open == nullptr) continue;
      incident.lasted_us = std::max(incident.lasted_us, open->cost_us.value_or(0));
      const bool shut_down =
          !exit->Failed() && thread.is_first_of_process && incident.lasted_us < kLongestShutdownUs;
      incident.fate = exit->how == "killed"    ? Fate::kKilled
                      : exit->how == "unknown" ? Fate::kVanished
                      : shut_down              ? Fate::kShutDown
                                               : Fate::kExited;
    }
    if (thread.stuck_while_alive && thread.stuck_while_alive->id == thread.stuck->id) {
      incident.head = thread.stuck_while_alive;
      if (!thread.stuck->dump.empty()) incident.head->dump = thread.stuck->dump;
    }
    incidents.push_back(std::move(incident));
  }
  std::stable_sort(incidents.begin(), incidents.end(),
                   [](const Incident& a, const Incident& b) { return a.lasted_us > b.lasted_us; });
  return incidents;
}

}  // namespace dwell::review
