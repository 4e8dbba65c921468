#include "telemetry/sink/log_writer.h"

#include <algorithm>

namespace dwell::internal {
namespace {

// The log is behind when a line has waited this long.
constexpr std::chrono::milliseconds kBehindAfter{200};
constexpr std::chrono::seconds kStaleAfter{2};

std::size_t BytesOf(const LogEntry& entry) {
  return sizeof entry + entry.lines.capacity() + entry.readable.capacity();
}

constexpr auto kByRank = [](const auto& a, const auto& b) { return a.entry.rank < b.entry.rank; };

}  // namespace

LogWriter::~LogWriter() {
  Queue left;
  {
    const MutexLock lock(mutex_);
    for (Lane& lane : lanes_) {
      while (!lane.queue.empty()) Move(lane.queue.begin(), left);
    }
  }
  Drop(left);
}

std::size_t LogWriter::MostBytesIn(LogLane lane) const {
  if (lane == LogLane::kAccounts) return budget_.limit() / 4;
  return std::min<std::size_t>(budget_.limit() / (lane == LogLane::kNotes ? 16 : 8), 4 << 20);
}

void LogWriter::Move(Queue::iterator entry, Queue& to) {
  Lane& lane = LaneOf(entry->entry.lane);
  lane.bytes -= BytesOf(entry->entry);
  budget_.Give(BytesOf(entry->entry));
  to.splice(to.end(), lane.queue, entry);
}

void LogWriter::Drop(Queue& entries) noexcept {
  for (; !entries.empty(); entries.pop_front()) {
    if (const auto& when_done = entries.front().entry.when_done) when_done(0);
  }
}

void LogWriter::Post(LogEntry entry) noexcept {
  if (!has_thread_) return Write(entry);
  Queue moving;
  try {
    moving.emplace_back();
  } catch (const std::bad_alloc&) {
    return entry.when_done ? entry.when_done(0) : void();
  }
  const LogLane which = entry.lane;
  moving.front() = {std::move(entry), Clock::now()};
  {
    const MutexLock lock(mutex_);
    Lane& lane = LaneOf(which);
    lane.bytes += BytesOf(moving.front().entry);
    budget_.Take(BytesOf(moving.front().entry));
    lane.queue.splice(lane.queue.end(), moving);
    // Of those with the lowest rank, the newest goes.
    while (lane.bytes > MostBytesIn(which) && lane.queue.size() > 1) {
      Move(std::prev(std::min_element(lane.queue.rbegin(), lane.queue.rend(), kByRank).base()),
           moving);
    }
  }
  Drop(moving);
  wakeup_.Notify();
}

bool LogWriter::HasRoomIn(LogLane lane) const {
  const MutexLock lock(mutex_);
  const Lane& waiting = lanes_[static_cast<std::size_t>(lane)];
  return waiting.queue.empty() || (waiting.bytes < MostBytesIn(lane) / 4 &&
                                   Clock::now() - waiting.queue.front().posted_at < kBehindAfter);
}

bool LogWriter::DropStale() noexcept {
  Queue stale;
  bool any_left = false;
  {
    const MutexLock lock(mutex_);
    Queue& slow = LaneOf(LogLane::kSlow).queue;
    const auto costliest = std::max_element(slow.begin(), slow.end(), kByRank);
    for (auto it = slow.begin(); it != slow.end() && Clock::now() - it->posted_at > kStaleAfter;) {
      if (const auto each = it++; each != costliest) Move(each, stale);
    }
    any_left = !slow.empty();
  }
  Drop(stale);
  return any_left;
}

void LogWriter::DropAllButAccounts() noexcept {
  Queue dropped;
  {
    const MutexLock lock(mutex_);
    for (const LogLane which : {LogLane::kSlow, LogLane::kNotes, LogLane::kProfile}) {
      for (Queue& queue = LaneOf(which).queue; !queue.empty();) Move(queue.begin(), dropped);
    }
  }
  Drop(dropped);
}

bool LogWriter::HasWrittenAllUntil(Clock::time_point time) const {
  const MutexLock lock(mutex_);
  return (!writing_ || *writing_ > time) && std::ranges::all_of(lanes_, [time](const Lane& lane) {
           return lane.queue.empty() || lane.queue.front().posted_at > time;
         });
}

bool LogWriter::WaitUntilEmpty(Clock::time_point deadline) {
  for (; !HasWrittenAllUntil(Clock::time_point::max()); emptied_.Wait(deadline - Clock::now())) {
    if (Clock::now() >= deadline) return false;
  }
  return true;
}

void LogWriter::ChooseNext(Queue& to) {
  Lane* oldest = nullptr;
  for (Lane& lane : lanes_) {
    if (!lane.queue.empty() &&
        (oldest == nullptr || lane.queue.front().posted_at < oldest->queue.front().posted_at))
      oldest = &lane;
  }
  if (oldest == nullptr) return;

  if (Clock::now() - oldest->queue.front().posted_at < kBehindAfter)
    return Move(oldest->queue.begin(), to);
  do {
    last_lane_ = (last_lane_ + 1) % lanes_.size();
  } while (lanes_[last_lane_].queue.empty());
  Queue& queue = lanes_[last_lane_].queue;
  Move(std::max_element(queue.begin(), queue.end(), kByRank), to);
}

bool LogWriter::WriteNext() noexcept {
  Queue next;
  {
    const MutexLock lock(mutex_);
    ChooseNext(next);
    writing_ = next.empty() ? std::nullopt : std::optional(next.front().posted_at);
  }
  if (next.empty()) {
    emptied_.Notify();
    return false;
  }
  Write(next.front().entry);
  return true;
}

void LogWriter::Write(LogEntry& entry) noexcept {
  try {
    if (entry.prepare) entry.prepare(entry);
  } catch (const std::bad_alloc&) {
    entry.lines.clear();
  }
  std::size_t written = 0;
  if (!entry.lines.empty())
    written = entry.lane == LogLane::kProfile ? outputs_.WriteProfileRecords(entry.lines)
                                              : outputs_.WriteRecord(entry.lines);
  if (entry.when_done) std::exchange(entry.when_done, nullptr)(written);
  if (!entry.readable.empty()) outputs_.Say(entry.readable);
}

}  // namespace dwell::internal
