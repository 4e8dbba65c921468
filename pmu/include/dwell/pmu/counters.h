// Free-running counters for one thread.
//
// A CounterPlan finds out once what this host can count, and in which groups. It is immutable, and
// any number of threads may each open a CounterSet from it. Counters are never reset or stopped:
// a measurement is the difference of two Readings, so measurements can overlap and nest.

#ifndef DWELL_PMU_COUNTERS_H_
#define DWELL_PMU_COUNTERS_H_

#include <pthread.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "dwell/pmu/event.h"
#include "dwell/pmu/export.h"
#include "dwell/pmu/kernel.h"

namespace dwell::pmu {

inline constexpr std::size_t kMaxEvents = 32;
// On a hybrid CPU, a hardware event takes a counter for each kind of core.
inline constexpr std::size_t kMaxCounters = 64;

// Why a counter has no value.
enum class Missing : std::uint8_t {
  kNone,
  kNoPmu,          // No hardware counters at all, as in most virtual machines.
  kUnsupported,    // This CPU or kernel lacks the event.
  kParanoid,       // Refused by kernel.perf_event_paranoid.
  kForbidden,      // Refused by seccomp or a security module.
  kNeedsKernel,    // It happens in the kernel, and only user space may be counted.
  kNoDescriptors,  // May pass: a later Open tries again.
  kNotCounted,     // It was on the PMU for too little of the time to be scaled.
  kNotRead,        // A reading failed, was not taken, or stepped back.
  kNoRoom,         // The PMU has too few counters, and the plan may not multiplex.
  kUntrusted,      // The PMU's counts were implausible in a trial, as under some hypervisors.
};

// "no_pmu", "not_counted" and so on.
DWELL_PMU_EXPORT std::string_view MissingName(Missing missing) noexcept;

// What a failure of perf_event_open means.
DWELL_PMU_EXPORT Missing MissingFromErrno(int error) noexcept;

// What one counter did between two readings.
struct Value {
  bool available() const { return missing == Missing::kNone; }
  bool exact() const { return available() && running_share == 1; }

  std::uint64_t count = 0;  // Scaled up if the counter ran for only part of the time.
  float running_share = 0;
  Missing missing = Missing::kNotRead;
};

// Whether hardware counters are read with an instruction in place of a system call. On arm64 that
// raises SIGILL if kernel.perf_user_access is turned off meanwhile, so it must be asked for.
enum class UserReads : std::uint8_t {
  kNever,
  kIfFaster,  // Times both ways once: a hypervisor that traps the instruction makes it slower.
  kAlways,    // Wherever the kernel allows it.
};

struct PlanOptions {
  // Opens only the hardware events that run together as one group, so that they never take turns:
  // cycles and instructions first, then each cluster that fits whole, in order. The rest are
  // missing as kNoRoom. It is meant for the default events: see Selection::is_default.
  bool only_what_fits = false;
  UserReads user_reads = UserReads::kNever;
};

struct Reading;

class DWELL_PMU_EXPORT CounterPlan {
 public:
  struct Entry {
    EventSpec event;
    Missing missing = Missing::kNone;
    std::string why = {};                    // For a missing event: the cause, and what to try.
    bool user_only = false;                  // Time in the kernel is left out.
    std::vector<std::size_t> counters = {};  // One, or one for each kind of core.
  };

  // What is opened: an event on one PMU.
  struct Counter {
    static constexpr std::uint32_t kAnyCore = 0;

    std::uint32_t type = 0;
    std::uint64_t config = 0;
    std::uint64_t config1 = 0;
    std::uint64_t config2 = 0;
    bool exclude_user = false;
    bool exclude_kernel = false;
    bool follows_slots = false;  // It is Intel's `slots`, or must be in the group which that leads.
    std::uint32_t pmu = kAnyCore;  // A group never spans two.
    std::uint8_t entry = 0;
    std::uint8_t group = 0;
  };

  // Tries each event and group on the calling thread, and checks the PMU against a short spin. It
  // fails only past kMaxEvents or kMaxCounters. `kernel` must outlive the plan and its sets.
  static absl::StatusOr<CounterPlan> Make(const std::vector<EventSpec>& events,
                                          const PlanOptions& options,
                                          Kernel& kernel = Kernel::Real());
  static absl::StatusOr<CounterPlan> Make(const std::vector<EventSpec>& events,
                                          Kernel& kernel = Kernel::Real(),
                                          UserReads user_reads = UserReads::kNever);

  // In the order of `events`.
  const std::vector<Entry>& entries() const { return entries_; }
  const std::vector<Counter>& counters() const { return counters_; }
  // Each lists indices of counters that go on the PMU together.
  const std::vector<std::vector<std::size_t>>& groups() const { return groups_; }
  bool user_reads() const { return user_reads_; }
  Kernel& kernel() const { return *kernel_; }

  // One sentence on all that is missing and why; empty if nothing is.
  std::string Notice() const;

  // Entry `index`, between two readings from one opening of a set of this plan. The set may have
  // closed since. What it failed to open is kNotRead here; CounterSet::WhyMissing has the cause.
  Value Between(const Reading& before, const Reading& after, std::size_t index) const noexcept;

 private:
  friend class CounterSet;

  explicit CounterPlan(Kernel& kernel) : kernel_(&kernel) {}

  std::vector<Counter> Probe();
  void DropUntrusted(std::vector<Counter>& counters);
  void DropWhatHasNoRoom(std::vector<Counter>& counters);
  std::vector<std::vector<Counter>> Clusters(std::span<const Counter> counters) const;
  void Pack(const std::vector<Counter>& counters);
  bool Fits(std::span<const Counter> group) const;
  void AddGroupsThatFit(std::span<const Counter> group);
  void AddGroup(std::span<const Counter> group);
  inline Value BetweenInline(const Reading& before, const Reading& after,
                             std::size_t index) const noexcept;

  Kernel* kernel_;
  std::vector<Entry> entries_;
  std::vector<Counter> counters_;
  std::vector<std::vector<std::size_t>> groups_;
  bool user_reads_ = false;
};

// The raw state of a CounterSet at one moment. It is a plain value, and refers to nothing.
struct Reading {
  struct Times {
    std::uint64_t enabled_ns;
    std::uint64_t running_ns;
  };

  std::uint64_t groups_read = 0;  // A bit for each group.
  std::array<Times, kMaxCounters> times;
  std::array<std::uint64_t, kMaxCounters> counts;
};

// The open counters of one thread. No method allocates. Use it from one thread at a time.
class DWELL_PMU_EXPORT CounterSet {
 public:
  CounterSet() = default;
  CounterSet(const CounterSet&) = delete;
  CounterSet& operator=(const CounterSet&) = delete;
  ~CounterSet() { Close(); }

  // Starts counting the calling thread. A group that fails leaves the others running. `plan` must
  // stay until Close.
  void Open(const CounterPlan& plan) noexcept;
  // The same for process `pid` and all that it starts, from its next exec.
  void OpenForExec(const CounterPlan& plan, int pid) noexcept;
  // The same for thread `tid` alone, of this process or of one that the caller may trace, from now.
  // It maps nothing, and any thread may read it. The last counts stay readable after `tid` ends.
  void OpenForThread(const CounterPlan& plan, int tid) noexcept;
  void Close() noexcept;

  // Why entry `index` of the plan is not being counted, or kNone if it is. kNotRead if the set is
  // closed, or its thread had ended before it was opened.
  Missing WhyMissing(std::size_t index) const noexcept;

  // Gives up any group whose descriptor the program has closed, and perhaps reused, so that Read
  // never takes data from a stranger's socket. It costs a system call for each group.
  void DropLostGroups() noexcept;

  // In the child of a fork it gives nothing until the next Open.
  void Read(Reading& reading) const noexcept;

  // Entry `index` of the plan, between two readings of this set.
  Value Between(const Reading& before, const Reading& after, std::size_t index) const noexcept;

 private:
  friend class Meter;

  struct Handle {
    int fd = -1;
    Missing missing = Missing::kNone;
    std::uint64_t id = 0;
    const perf_event_mmap_page* page = nullptr;
  };

  enum class Target : std::uint8_t { kCaller, kThread, kExec };

  void OpenGroups(const CounterPlan& plan, Target target, int tid) noexcept;
  int OpenGroup(std::size_t group, Target target, int tid) noexcept;
  void CloseGroup(std::size_t group, Missing missing) noexcept;
  bool ReadPages(std::size_t group, Reading& reading) const noexcept;
  inline void ReadInline(Reading& reading) const noexcept;
  inline Value BetweenInline(const Reading& before, const Reading& after,
                             std::size_t index) const noexcept;

  const CounterPlan* plan_ = nullptr;
  bool real_kernel_ = false;
  pthread_t thread_ = {};
  std::uint32_t fork_count_ = 0;
  std::array<Handle, kMaxCounters> handles_;
};

}  // namespace dwell::pmu

#endif  // DWELL_PMU_COUNTERS_H_
