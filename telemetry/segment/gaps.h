// The long gaps between a thread's events.
//
// A lightly loaded daemon is nearly always between two events when it is preempted, throttled or
// stopped. The thread cannot tell that from idleness without a system call. So it only notes each
// gap that is long enough to hide a stall, and the observer compares it with its own readings.

#ifndef DWELL_TELEMETRY_SEGMENT_GAPS_H_
#define DWELL_TELEMETRY_SEGMENT_GAPS_H_

#include <atomic>
#include <cstdint>

#include "telemetry/segment/capture.h"
#include "telemetry/segment/single_writer.h"

namespace dwell::internal {

// The latest few, each with the event that came after it. The thread is their only writer.
class Gaps {
 public:
  static constexpr std::uint64_t kKept = 4;

  struct Entry {
    Gap gap;
    std::uint64_t seq;
    // The event itself, once the thread has begun another. Until then it is in the history.
    PastEvent event;
  };

  DWELL_INLINE void Add(std::uint64_t seq, Gap gap) noexcept {
    Stored& stored = stored_[Peek(count_) % kKept];
    stored.seq.store(seq, std::memory_order_relaxed);
    stored.from.store(gap.from, std::memory_order_relaxed);
    stored.to.store(gap.to, std::memory_order_relaxed);
    stored.begin.store(kNoTick, std::memory_order_relaxed);
    count_.store(Peek(count_) + 1, std::memory_order_release);  // Pairs with count().
  }

  // The number of the event after the latest gap.
  DWELL_INLINE std::uint64_t latest_seq() const noexcept {
    return Peek(stored_[(Peek(count_) - 1) % kKept].seq);
  }

  // Keeps that event, which a busy thread would soon push out of its history.
  DWELL_INLINE void Keep(const PastEvent& event) noexcept {
    Stored& stored = stored_[(Peek(count_) - 1) % kKept];
    stored.cost_ticks.store(event.cost_ticks, std::memory_order_relaxed);
    stored.series_id.store(event.id.word, std::memory_order_relaxed);
    stored.begin.store(event.begin, std::memory_order_release);  // Pairs with Read.
  }

  // For an event that has learnt its own delay after all.
  void Withdraw(std::uint64_t seq) noexcept {
    Stored& stored = stored_[(Peek(count_) - 1) % kKept];
    if (latest_seq() == seq) stored.from.store(Peek(stored.to), std::memory_order_relaxed);
  }

  // How many there have been.
  std::uint64_t count() const noexcept { return count_.load(std::memory_order_acquire); }

  // It is whole if count() is still less than `number + kKept` afterwards.
  Entry Read(std::uint64_t number) const noexcept {
    const Stored& stored = stored_[number % kKept];
    const std::uint64_t seq = stored.seq.load();
    const Tick begin = stored.begin.load();
    return {
        {stored.from.load(), stored.to.load()},
        seq,
        {begin != kNoTick ? seq : 0, begin, stored.cost_ticks.load(), {stored.series_id.load()}}};
  }

  // The gap before this event, if that was the latest.
  Gap Before(std::uint64_t seq) const noexcept {
    return latest_seq() == seq ? Read(count() - 1).gap : Gap{};
  }

 private:
  struct Stored {
    std::atomic<std::uint64_t> seq;
    std::atomic<Tick> from;
    std::atomic<Tick> to;
    std::atomic<Tick> begin;
    std::atomic<Tick> cost_ticks;
    std::atomic<std::uint64_t> series_id;
  };

  std::atomic<std::uint64_t> count_;
  Stored stored_[kKept];
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SEGMENT_GAPS_H_
