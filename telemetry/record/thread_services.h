// What the full path asks of the program around it. The library answers through the run's Os and
// its counters; the shim has libc alone, and leaves most of these as they are.

#ifndef DWELL_TELEMETRY_RECORD_THREAD_SERVICES_H_
#define DWELL_TELEMETRY_RECORD_THREAD_SERVICES_H_

#include <cstdint>
#include <string_view>

#include "telemetry/segment/thread_slot.h"

namespace dwell::internal {

class ThreadServices {
 public:
  // Which end of a stretch a reading is for. The counters are read nearest to the event, so that
  // they count as little of dwell as they can.
  enum class Edge : std::uint8_t { kBaseline, kEnd };

  virtual Tick Now() noexcept { return kNoTick; }

  // Whether the thread reads its usage at its first event, and at the end of a slow one, although
  // the observer takes its baselines.
  virtual bool ReadsAtRareEvents() noexcept { return false; }
  virtual void ReadUsage(Edge /*edge*/, Reading& /*reading*/) noexcept {}

  // The rest concern a thread's own counters, which are read with its usage.
  virtual std::size_t CounterCount() noexcept { return 0; }
  // The open event at this depth will need those of the current baseline.
  virtual void KeepCounters(std::size_t /*depth*/) noexcept {}
  // The latest reading replaces the baseline. `usual` says that no slow event lay between them.
  virtual void AdoptCounters(const Reading& /*from*/, const Reading& /*to*/,
                             bool /*usual*/) noexcept {}
  // From the baseline, or the one that was kept for the event, to the latest reading.
  virtual void WriteCounters(const OpenEvent& /*event*/, bool /*kept*/,
                             PmuCount* /*counts*/) noexcept {}
  virtual void WriteUsual(Reading& /*usual*/, PmuCount* /*counts*/) noexcept {}

  virtual void WriteThreadName(char (&/*name*/)[16]) noexcept {}

  // For a slow turn of the shim's.
  virtual const RequestBytes* RequestOf(const PastEvent& /*turn*/) noexcept { return nullptr; }
  virtual Readiness ReadinessOfTurn() noexcept { return {}; }

  // The text of a site, valid until the next call. Empty if its code has been unloaded.
  virtual std::string_view TextAt(std::uintptr_t /*address*/) noexcept { return {}; }
  // Whether a stamp that gives this delay was more likely taken from some other clock.
  virtual bool IsForeignStamp(Tick /*ready_at*/, Tick /*delay_ticks*/) noexcept { return false; }

 protected:
  ~ThreadServices() = default;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_RECORD_THREAD_SERVICES_H_
