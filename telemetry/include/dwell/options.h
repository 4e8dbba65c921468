// Settings. docs/settings.md gives the TOML key and the variable for each.

#ifndef DWELL_OPTIONS_H_
#define DWELL_OPTIONS_H_

#ifdef DWELL_DISABLE
#pragma GCC system_header  // The empty bodies leave their parameters unused.
#endif

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "dwell/internal/linkage.h"
#include "dwell/profile_manager.h"
#include "dwell/slow_record.h"

namespace spdlog {
class logger;
namespace sinks {
class sink;
}  // namespace sinks
}  // namespace spdlog

namespace dwell {

class Os;
class TickSource;

namespace internal {
struct SettingsOrigin;
}  // namespace internal

enum class ClockChoice : std::uint8_t {
  kAuto,       // The CPU's counter where it can be trusted, else CLOCK_MONOTONIC.
  kMonotonic,  // Always CLOCK_MONOTONIC, at about twice the cost of a read.
};

struct Options {
  struct Resource {
    std::optional<Mode> mode;
    std::optional<std::chrono::nanoseconds> threshold;
    std::string name = {};  // For people, such as "orders".
  };

  struct Log {
    // Profile records go beside it: dwell.jsonl gives dwell.profile.jsonl. Empty for no file.
    std::string path = "dwell.jsonl";
    // The cap on the log and its rotated files together. The profile log has a cap of its own.
    std::uint64_t max_bytes = std::uint64_t{128} << 20;
    std::uint64_t profile_max_bytes = std::uint64_t{256} << 20;
    // How many files share the cap. More files lose less history at each rotation.
    int files = 4;
    // The rate limit on slow records. Past it the costliest are kept and the rest are counted.
    int burst = 100;
    int per_second = 20;
    // Shorter intervals place percentiles more exactly in time, and fill the log sooner.
    std::chrono::nanoseconds summary_interval = std::chrono::seconds(60);
    // One readable line for each slow record: to `logger` if there is one, else to stderr.
    bool readable = true;
    std::shared_ptr<spdlog::logger> logger;
    // Takes the JSON lines, one in each message, in place of the files.
    std::shared_ptr<spdlog::sinks::sink> sink;

    // Under `dwell run`: a slow request's key, topic or path is logged with its verb.
    bool show_requests = false;

    bool operator==(const Log&) const = default;
  };

  struct Control {
    // Where to listen for `dwell mode`, `dwell stats` and the like. Empty for no socket.
    std::string socket;

    bool operator==(const Control&) const = default;
  };

  struct Pmu {
    // With false, dwell never calls perf_event_open: no counters, and no sampled stacks.
    bool enabled = true;
    // As perf spells them. Each takes a descriptor on every thread.
    std::vector<std::string> events;
    // Metrics or their groups, which bring their own events. With neither list, the default set.
    std::vector<std::string> metrics;
    // A folder of perf's JSON tables, for more names of both kinds.
    std::string tables;
    // Reads hardware counters without a system call, where that is faster. On arm64 it raises
    // SIGILL if kernel.perf_user_access is turned off meanwhile.
    bool user_reads = false;

    bool operator==(const Pmu&) const = default;
  };

  struct Limits {
    // For the recording threads and dwell's own tables together; only the pages in use are
    // resident. Past it, an event is counted and gets no statistics, but a slow one gets its
    // record.
    std::uint64_t memory_bytes = std::uint64_t{512} << 20;
    // For counters and /proc files, and never more than an eighth of RLIMIT_NOFILE. Threads past
    // it keep their timing.
    int descriptors = 256;
    // How long Stop waits for the log.
    std::chrono::nanoseconds stop_deadline = std::chrono::milliseconds(500);

    bool operator==(const Limits&) const = default;
  };

  struct Recorder {
    // A file on tmpfs, such as /dev/shm/broker.dwell, from which the last moments can be recovered
    // after a crash. Empty to keep the history in memory alone.
    std::string path;
    // For the latest events of all threads together, at 32 bytes each. It is part of
    // `limits.memory_bytes`, and gets about a quarter of that at most.
    std::uint64_t bytes = std::uint64_t{8} << 20;
    // Where dumps go. Empty for beside the log, and then there are none unless that is a file.
    std::string dump_folder;
    // The cap on all dumps together. 0 for no dumps.
    std::uint64_t dump_max_bytes = std::uint64_t{32} << 20;

    bool operator==(const Recorder&) const = default;
  };

  // For tests and simulators: see environment.h. What these point to must outlive the run.
  struct Environment {
    TickSource* ticks = nullptr;
    Os* os = nullptr;
    // With false, dwell starts no thread and the host calls Poll.
    bool threads = true;
  };

  Mode mode = Mode::kWatch;
  // An event is slow when its delay plus its cost is above this.
  std::chrono::nanoseconds threshold = std::chrono::milliseconds(20);
  // In profile mode an event above this gets a record; 0 means every event.
  std::chrono::nanoseconds profile_threshold = std::chrono::microseconds(200);
  ClockChoice clock = ClockChoice::kAuto;
  std::map<int, Resource> resources;
  // By event type, in any letter case. These win over a resource's threshold.
  std::map<std::string, std::chrono::nanoseconds> event_thresholds;
  Log log;
  Control control;
  Pmu pmu;
  Limits limits;
  Environment environment;
  // Set by ApplySettingsFile, so that the file can be reloaded.
  std::shared_ptr<const internal::SettingsOrigin> origin;

  // By flow type, in any letter case. A flow is slow when its total is above this, or else above
  // `threshold`.
  std::map<std::string, std::chrono::nanoseconds> flow_thresholds = {};

  // Is called for each slow event and flow that gets a record, on a thread of its own; or from Poll
  // and Stop, in a run without threads. It may block or throw. Calls that it falls behind by are
  // lost and counted.
  std::function<void(const SlowRecord&)> on_slow = {};

  Recorder recorder = {};
};

// Each lays its settings over `options`, and leaves them as they were on an error.
DWELL_API absl::Status ApplySettingsFile(const std::string& path, Options& options)
    DWELL_IF_DISABLED({});
// The file that DWELL_CONFIG names, then the other variables.
DWELL_API absl::Status ApplyVariables(Options& options) DWELL_IF_DISABLED({});

}  // namespace dwell

#endif  // DWELL_OPTIONS_H_
