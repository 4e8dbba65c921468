// How processes ended, and which ones `dwell run` could not measure.

#ifndef DWELL_REVIEW_ANALYSE_PROCESSES_H_
#define DWELL_REVIEW_ANALYSE_PROCESSES_H_

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "review/read/records.h"

namespace dwell::review {

// What the two kinds of entry share.
struct ProcessNote {
  auto Key() const { return std::tie(time_us, host, pid, run, program, why); }
  bool operator<(const ProcessNote& other) const { return Key() < other.Key(); }

  std::int64_t time_us = 0;
  std::string host;
  std::int64_t pid = 0;
  std::string run;
  std::string program;
  std::string why;
};

// An event that was running when its process ended.
struct OpenEvent {
  auto Key() const { return std::tie(tid, seq, event, bucket, cost_us, tags); }
  bool operator<(const OpenEvent& other) const { return Key() < other.Key(); }

  std::int64_t tid = 0;
  std::uint64_t seq = 0;
  std::string event;
  std::string bucket;
  std::optional<double> cost_us;  // How long it was seen to run.
  std::string tags;               // As "key=value, key=value"; under `dwell run`, its request.
};

struct ProcessExit : ProcessNote {
  // It was killed, it gave a status other than 0, or it vanished within an event. A program that
  // calls exit or exec from a handler has an open event too, but has not failed.
  bool Failed() const;
  // It was killed, or it left its recorder's file behind.
  bool Died() const { return how == "killed" || is_recovered; }
  // Failures first, then by time.
  bool operator<(const ProcessExit& other) const;

  std::string how;
  std::optional<std::int64_t> status;
  std::optional<std::int64_t> signal;
  std::vector<OpenEvent> open_events;
  bool is_recovered = false;
  std::string dump;
};

struct Processes {
  void Add(const format::ExitRecord& exit);
  void Add(const format::UnmeasuredRecord& process);
  void Merge(const Processes& other);

  std::set<ProcessExit> exits;
  std::set<ProcessNote> unmeasured;
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_ANALYSE_PROCESSES_H_
