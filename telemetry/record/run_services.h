// What a run lends to an embedded host's threads, for the rare moments when they do more than write
// stamps.

#ifndef DWELL_TELEMETRY_RECORD_RUN_SERVICES_H_
#define DWELL_TELEMETRY_RECORD_RUN_SERVICES_H_

#include <atomic>
#include <chrono>
#include <optional>

#include "dwell/environment.h"
#include "dwell/pmu/counters.h"
#include "telemetry/clock/tick_clock.h"
#include "telemetry/os/keep_errno.h"
#include "telemetry/os/memory_budget.h"
#include "telemetry/record/thread_services.h"
#include "telemetry/segment/segment.h"

namespace dwell::internal {

struct OwnCounters;

// Safe from any thread, for its own slot.
class RunServices {
 public:
  struct Setup {
    Segment segment;
    Os& os;
    const pmu::CounterPlan& plan;
    MemoryBudget& budget;
    TickRate rate;
    Tick oldest_stamp;     // An earlier `ready_at` is from the clock that Start replaced.
    bool may_read_memory;  // With process_vm_readv.
  };

  explicit RunServices(const Setup& setup);
  RunServices(const RunServices&) = delete;
  ~RunServices();

  // Lets threads borrow this, until Recall. That is false if one still has it at the deadline.
  void Lend();
  bool Recall(std::chrono::steady_clock::time_point deadline);

  Os& os() const { return setup_.os; }

  // A thread has counters of its own while the settings make it take its own baselines.
  void OpenOrCloseOwnCounters(ThreadSlot& slot, std::size_t resource) noexcept;
  void CloseOwnCounters(ThreadSlot& slot) noexcept;

  bool IsForeignStamp(Tick ready_at, Tick delay_ticks) const noexcept;

 private:
  friend class HostThreadServices;

  const Setup setup_;
  // The program's own file is never unloaded, so text in it can be read in place.
  std::uintptr_t program_begin_ = UINTPTR_MAX;
  std::uintptr_t program_end_ = 0;
  OwnCounters* own_counters_[kMaxThreads] = {};  // By thread index.
};

// The run's services, if there is a run. It also keeps errno.
class BorrowedServices {
 public:
  BorrowedServices() noexcept;
  BorrowedServices(const BorrowedServices&) = delete;
  ~BorrowedServices();

  explicit operator bool() const noexcept { return services_ != nullptr; }
  RunServices* operator->() const noexcept { return services_; }

 private:
  const KeepErrno keep_errno_;
  RunServices* services_;
};

// It borrows only when it is asked for something, which most events never do.
class HostThreadServices final : public ThreadServices {
 public:
  explicit HostThreadServices(const ThreadSlot& slot) noexcept : slot_(slot) {}

  Tick Now() noexcept override { return dwell::Now(); }
  bool ReadsAtRareEvents() noexcept override { return true; }
  void ReadUsage(Edge edge, Reading& reading) noexcept override;
  std::size_t CounterCount() noexcept override;
  void KeepCounters(std::size_t depth) noexcept override;
  void AdoptCounters(const Reading& from, const Reading& to, bool usual) noexcept override;
  void WriteCounters(const OpenEvent& event, bool kept, PmuCount* counts) noexcept override;
  void WriteUsual(Reading& usual, PmuCount* counts) noexcept override;
  void WriteThreadName(char (&name)[16]) noexcept override;
  std::string_view TextAt(std::uintptr_t address) noexcept override;
  bool IsForeignStamp(Tick ready_at, Tick delay_ticks) noexcept override;

 private:
  // Each may be null.
  RunServices* Run() noexcept;
  OwnCounters* Counters() noexcept;

  const ThreadSlot& slot_;
  std::optional<BorrowedServices> borrowed_;
  char text_[512];
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_RECORD_RUN_SERVICES_H_
