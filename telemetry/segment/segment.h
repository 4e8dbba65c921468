// A segment is all the memory that recording threads and the observer share.
//
//   | zeros | SegmentHeader | thread slots, series, bins and rings, in the order of first use |
//
// It holds offsets and ids, never a pointer, so it means the same wherever it is mapped. Offset 0
// leads to the zeros, which read as an empty row or cell: the fast path needs no test for those.
// Nothing is freed, so no reader ever meets freed memory.
//
// Under `dwell run`, any process of the service can write all of it. So this class keeps every
// access inside the mapping, whatever the offset, and a reader checks what it finds.
//
// A Segment is a view, cheap to copy and safe from any thread. It needs nothing but libc.

#ifndef DWELL_TELEMETRY_SEGMENT_SEGMENT_H_
#define DWELL_TELEMETRY_SEGMENT_SEGMENT_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "telemetry/segment/header.h"
#include "telemetry/segment/offset.h"

namespace dwell::internal {

class Segment {
 public:
  static constexpr std::size_t kZeroBytes = sizeof(KeyTable::hashes);
  static constexpr std::size_t kFirstFreeByte = kZeroBytes + sizeof(SegmentHeader);
  static constexpr std::size_t kLargestBytes = std::size_t{1} << 31;
  static_assert(sizeof(Cell) <= kZeroBytes && sizeof(SeriesRow) <= kZeroBytes);

  // Whether all of the mapping is writable, or only reserved until it is needed.
  enum class Mapping : std::uint8_t { kWritable, kReserved };

  constexpr Segment() = default;
  Segment(void* base, std::size_t size, Mapping mapping = Mapping::kWritable) noexcept
      : base_(static_cast<char*>(base)),
        size_(static_cast<std::uint32_t>(size)),
        mapping_(mapping) {
    DWELL_ASSERT(size > kFirstFreeByte && size <= kLargestBytes);
  }

  // Reserves address space for an embedded host, less of it if `size` is refused. Empty on failure.
  static Segment Reserve(std::size_t size) noexcept;
  // The same, in an empty file on tmpfs, which must have room for `first_bytes` at least. A page is
  // mapped only once the file system has set it aside, so no access can raise SIGBUS. If the file
  // cannot grow later on, plain memory follows it.
  static Segment ReserveInFile(std::size_t size, int fd, std::size_t first_bytes) noexcept;

  // Makes a segment out of zeroed memory.
  void Format() const noexcept;
  bool IsFormatted() const noexcept {
    return header().magic == SegmentHeader::kMagic && header().version == SegmentHeader::kVersion;
  }
  void SetLimits(std::size_t bytes, std::size_t threads) const noexcept;
  // Before any thread records. Without room, each thread keeps only its last few events.
  void MakeHistoryPool(std::size_t bytes) const noexcept;

  explicit operator bool() const noexcept { return base_ != nullptr; }
  // Only an embedded host's own mapping can be, so this does not rest on what others could write.
  bool is_in_file() const noexcept {
    return mapping_ == Mapping::kReserved && header().file.exists();
  }
  char* base() const noexcept { return base_; }
  std::size_t size() const noexcept { return size_; }
  SegmentHeader& header() const noexcept {
    return *reinterpret_cast<SegmentHeader*>(base_ + kZeroBytes);
  }

  // For a writer. A wrong offset leads to a wrong place, but one within the segment.
  template <typename T>
  T& At(Offset<T> offset) const noexcept {
    return *reinterpret_cast<T*>(
        base_ + (std::min<std::size_t>(offset.bytes, size_ - sizeof(T)) & ~(alignof(T) - 1)));
  }

  // For a reader. Null for none, and for an offset that cannot be right.
  template <typename T>
  T* Find(Offset<T> offset) const noexcept {
    const bool valid = offset.bytes >= kFirstFreeByte && offset.bytes <= size_ - sizeof(T) &&
                       offset.bytes % alignof(T) == 0;
    return valid ? reinterpret_cast<T*>(base_ + offset.bytes) : nullptr;
  }

  template <typename T>
  Offset<T> OffsetOf(const T& object) const noexcept {
    const std::ptrdiff_t bytes = reinterpret_cast<const char*>(&object) - base_;
    DWELL_ASSERT(bytes >= 0 && static_cast<std::size_t>(bytes) < size_);
    return {static_cast<std::uint32_t>(bytes)};
  }

  // Zeroed memory, or none past the limit. It makes no system call while PrepareAhead keeps up.
  template <typename T>
  Offset<T> Allocate(Use use, std::size_t count = 1) const noexcept {
    return {AllocateBytes(use, count * sizeof(T), std::max<std::size_t>(alignof(T), 8))};
  }
  std::size_t BytesLeftFor(Use use) const noexcept;

  // Makes the next few megabytes of a reserved segment writable, and takes the page faults of the
  // history's next chunks.
  bool NeedsPreparing() const noexcept;
  void PrepareAhead() const noexcept;

  std::size_t thread_count() const noexcept {
    return std::min<std::size_t>(header().thread_count.load(), kMaxThreads);
  }
  // Null while a thread is still making it.
  ThreadSlot* Thread(std::size_t index) const noexcept {
    return Find(header().threads[index].Load());
  }
  // Null if the thread has never nested so deep.
  OpenEvent* FrameOf(ThreadSlot& slot, std::size_t depth) const noexcept {
    if (depth >= kMaxNesting) return nullptr;
    return depth == 0 ? &slot.outermost : Find(slot.nested[depth - 1].Load());
  }
  // Empty if the ring has none.
  std::span<char> MemoryOf(const CaptureRing& ring) const noexcept;

  // Calls visit(index, slot).
  template <typename Visit>
  void ForEachThread(const Visit& visit) const {
    for (std::size_t index = 0, count = thread_count(); index < count; ++index) {
      if (ThreadSlot* slot = Thread(index)) visit(index, *slot);
    }
  }

  template <typename Visit>
  void ForEachSeries(const ThreadSlot& slot, const Visit& visit) const {
    // Each step must go down by a whole series, so a damaged list still comes to an end.
    std::size_t below = size_;
    for (Offset<Series> at = slot.first_series.Load(); at.bytes + sizeof(Series) <= below;) {
      Series* series = Find(at);
      if (series == nullptr) break;
      visit(*series);
      below = at.bytes;
      at = series->next.Load();
    }
  }

  // Sends each thread's next event down the full path.
  void AskThreadsToCheck() const noexcept {
    ForEachThread([](std::size_t /*index*/, ThreadSlot& slot) {
      slot.checked_at.store(ThreadSlot::kLongAgo);
    });
  }

 private:
  // A reserved segment becomes writable a step at a time. Otherwise a host that calls mlockall, or
  // runs without overcommit, would pay for all of it at once.
  static constexpr std::size_t kStepBytes = 8 << 20;

  std::uint32_t AllocateBytes(Use use, std::size_t bytes, std::size_t alignment) const noexcept;
  bool MakeWritable(std::size_t bytes) const noexcept;
  // Returns how far the file reaches between the two, or 0 on failure.
  std::uint32_t MapMoreOfFile(std::uint32_t from, std::uint32_t to) const noexcept;
  // How many of the history's chunks should have been touched by now.
  std::uint32_t ChunksToTouch(bool with_margin) const noexcept;

  char* base_ = nullptr;
  std::uint32_t size_ = 0;
  Mapping mapping_ = Mapping::kWritable;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SEGMENT_SEGMENT_H_
