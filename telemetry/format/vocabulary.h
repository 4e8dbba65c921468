// The words of the log format, shared by its writer and its readers. Each array is in the order of
// its enum.

#ifndef DWELL_TELEMETRY_FORMAT_VOCABULARY_H_
#define DWELL_TELEMETRY_FORMAT_VOCABULARY_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace dwell::format {

inline constexpr int kLogVersion = 1;
inline constexpr int kProtocolVersion = 1;  // Of the control socket.

enum class Verdict : std::uint8_t {
  kCpu,
  kBlocked,
  kPreempted,
  kPageFaults,
  kThrottled,
  kPaused,
  kQueued,
  kUnknown,
};
inline constexpr std::array<std::string_view, 8> kVerdictNames = {
    "cpu", "blocked", "preempted", "page_faults", "throttled", "paused", "queued", "unknown"};

enum class DelayCause : std::uint8_t {
  kUnknown,
  kBehindEvent,
  kRunqueue,
  kBacklog,
  kThrottled,
  kPaused
};
inline constexpr std::array<std::string_view, 6> kDelayCauseNames = {
    "unknown", "behind_event", "runqueue", "backlog", "throttled", "paused"};

// What stood in a thread's way.
enum class Obstacle : std::uint8_t {
  kUnknown,
  kMutex,
  kWriteLock,
  kReadLock,
  kFileLock,
  kSpinLock,
  kAllocatorLock,
  kOtherLock,
  kCondition,
  kDeadlock,
  kSleep,
  kChild,
  kFullPipe,
  kEmptyPipe,
  kTerminal,
  kPeerNotReading,
  kPeer,
  kSync,
  kDisk,
  kMemoryMapLock,
  kInodeLock,
  kJournal,
  kWriteBack,
  kReclaim,
  kRcu,
  kCopyOnWrite,
  kCompetitor,
  kOutsideContainer,
};
inline constexpr std::array<std::string_view, 28> kObstacleNames = {
    "unknown",    "mutex",         "write_lock",     "read_lock",
    "file_lock",  "spin_lock",     "allocator_lock", "other_lock",
    "condition",  "deadlock",      "sleep",          "child",
    "full_pipe",  "empty_pipe",    "terminal",       "peer_not_reading",
    "peer",       "sync",          "disk",           "memory_map_lock",
    "inode_lock", "journal",       "write_back",     "reclaim",
    "rcu",        "copy_on_write", "competitor",     "outside_container"};

// The type of every event under `dwell run`: one pass of the daemon's loop.
inline constexpr std::string_view kTurn = "turn";

// The places of a cause that are not buckets.
inline constexpr std::string_view kInNoBucket = "(other)";
inline constexpr std::string_view kInNestedEvents = "(nested)";
inline constexpr std::string_view kInDelay = "(delay)";

// The parts of a flow's time: a stage's delay or cost, what followed the last, and the shorter
// stages.
inline constexpr std::array<std::string_view, 4> kFlowPartNames = {"delay", "cost", "tail",
                                                                   "other"};

// The `detail` of a cause that is time between Suspend and Resume.
inline constexpr std::string_view kSuspended = "suspended";

inline constexpr std::array<std::string_view, 3> kModeNames = {"off", "watch", "profile"};

// The counters of dwell::Health, which describes each.
enum class HealthCounter : std::uint8_t {
  kSlowWritten,
  kSlowSuppressed,
  kSlowDropped,
  kProfileWritten,
  kProfileDropped,
  kLinesDropped,
  kClockAnomalies,
  kUnrecorded,
  kTooDeep,
  kAbandoned,
  kTagsDropped,
  kNamesRefused,
  kReentered,
  kFlowsUnended,
  kLeftOpen,
  kHookCallsLost,
  kDumpsLost,
};
inline constexpr std::array<std::string_view, 17> kHealthNames = {
    "slow_written",    "slow_suppressed", "slow_dropped", "profile_written", "profile_dropped",
    "lines_dropped",   "clock_anomalies", "unrecorded",   "too_deep",        "abandoned",
    "tags_dropped",    "names_refused",   "reentered",    "flows_unended",   "left_open",
    "hook_calls_lost", "dumps_lost"};

// The words for an enum that records hold.
constexpr const auto& NamesOf(Verdict /*any*/) { return kVerdictNames; }
constexpr const auto& NamesOf(Obstacle /*any*/) { return kObstacleNames; }
constexpr const auto& NamesOf(DelayCause /*any*/) { return kDelayCauseNames; }

template <typename Enum, std::size_t kSize>
constexpr std::string_view NameOf(Enum value, const std::array<std::string_view, kSize>& names) {
  return names[static_cast<std::size_t>(value)];
}

template <typename Enum>
constexpr auto NameOf(Enum value) -> decltype(NameOf(value, NamesOf(value))) {
  return NameOf(value, NamesOf(value));
}

}  // namespace dwell::format

#endif  // DWELL_TELEMETRY_FORMAT_VOCABULARY_H_
