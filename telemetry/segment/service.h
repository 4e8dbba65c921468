// The parts of a segment that only `dwell run` uses: what its shim and its observer tell each other
// about the service's processes. Nobody ever waits.

#ifndef DWELL_TELEMETRY_SEGMENT_SERVICE_H_
#define DWELL_TELEMETRY_SEGMENT_SERVICE_H_

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace dwell::internal {

// Set by the observer before any process attaches.
struct ShimSettings {
  bool on_cpu_ticks;  // Or else on CLOCK_MONOTONIC.
  bool times_locks;
  bool times_allocation;
  bool needs_ptracer;  // Yama lets the observer read a process only if that names it.
  std::int64_t first_threshold_us;
  std::uint64_t pid_namespace;  // The observer's, by inode; 0 if that is unknown.
};

struct alignas(8) ProcessNote {
  enum class Kind : std::uint16_t {
    kNone,
    kStarted,
    kEnded,
    kStoodAside,  // It embeds dwell itself.
    kNoRoom,      // The table of processes is full.
    kLostChild,   // It has a child that cannot learn its own pid, as the observer would know it.
  };

  std::int32_t pid;
  Kind kind;
  std::uint16_t wait_status;  // For kEnded.
};

// Notes come in no order. Each is one word, so a process that dies while posting holds up nothing.
class ProcessNotes {
 public:
  void Post(ProcessNote note) noexcept {
    notes_[next_.fetch_add(1) % kCapacity].store(note);
    posted_.fetch_add(1);
  }

  // For the observer. Calls take(note) for each that is new.
  template <typename Take>
  void TakeAll(const Take& take) {
    if (posted_.exchange(0) == 0) return;
    for (std::atomic<ProcessNote>& entry : notes_) {
      if (entry.load().kind != ProcessNote::Kind::kNone) take(entry.exchange({}));
    }
  }

 private:
  // More than a machine can start and end between two looks of the observer.
  static constexpr std::size_t kCapacity = 4096;

  std::atomic<std::uint32_t> next_;
  std::atomic<std::uint32_t> posted_;
  std::atomic<ProcessNote> notes_[kCapacity];
};

enum class DescriptorKind : std::uint8_t {
  kUnknown,  // Inherited, passed over a socket, or made by a call that is not wrapped.
  kFile,     // Whatever was opened by its path.
  kSocket,
  kPipe,
  kEvent,  // An eventfd, a timerfd or a signalfd.
  kEpoll,
};

// The shim makes no system call, so it asks the observer what a descriptor of unknown kind is.
class DescriptorQuestions {
 public:
  // The answer, if it has come. A question may be displaced by another, and is then asked again.
  DescriptorKind Ask(int fd) noexcept {
    std::atomic<std::uint32_t>& entry = entries_[fd % kCount];
    const std::uint32_t word = entry.load(std::memory_order_relaxed);
    if (word >> kKindBits != NumberOf(fd)) {
      entry.store(NumberOf(fd) << kKindBits, std::memory_order_relaxed);
      return DescriptorKind::kUnknown;
    }
    return static_cast<DescriptorKind>(word % (1 << kKindBits));
  }

  // For a descriptor that is being closed.
  void Withdraw(int fd) noexcept {
    std::atomic<std::uint32_t>& entry = entries_[fd % kCount];
    if (entry.load(std::memory_order_relaxed) >> kKindBits == NumberOf(fd)) entry.store(0);
  }

  void Clear() noexcept {
    for (std::atomic<std::uint32_t>& entry : entries_) entry.store(0);
  }

  // For the observer. kind_of(fd) gives the answer.
  template <typename KindOf>
  void Answer(const KindOf& kind_of) {
    for (std::atomic<std::uint32_t>& entry : entries_) {
      std::uint32_t word = entry.load();
      if (word == 0 || word % (1 << kKindBits) != 0) continue;
      const DescriptorKind kind = kind_of(static_cast<int>(word >> kKindBits) - 1);
      entry.compare_exchange_strong(word, word | static_cast<std::uint32_t>(kind));
    }
  }

 private:
  static constexpr unsigned kCount = 16;
  static constexpr unsigned kKindBits = 3;

  static std::uint32_t NumberOf(int fd) noexcept { return static_cast<std::uint32_t>(fd) + 1; }

  std::atomic<std::uint32_t> entries_[kCount];  // The descriptor's number above its kind.
};

// A clock that costs one load to read. The scanner moves it at each round.
struct CoarseClock {
  void Advance(std::uint64_t ticks) noexcept {
    previous.store(now.load(std::memory_order_relaxed), std::memory_order_relaxed);
    now.store(ticks, std::memory_order_relaxed);
  }

  std::atomic<std::uint64_t> now;
  std::atomic<std::uint64_t> previous;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SEGMENT_SERVICE_H_
