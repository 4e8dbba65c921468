#include "telemetry/segment/segment.h"

#include <sys/mman.h>

#include <bit>

#include "telemetry/os/keep_errno.h"

namespace dwell::internal {
namespace {

constexpr std::size_t kLargestPage = 64 << 10;

constexpr std::size_t RoundUp(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

}  // namespace

Segment Segment::Reserve(std::size_t size) noexcept {
  for (size = std::min(size, kLargestBytes); size > kFirstFreeByte + kLargestPage; size /= 2) {
    size = size / kLargestPage * kLargestPage;
    void* base = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (base == MAP_FAILED) continue;
    // A huge page would take 100 us to clear, inside an event. The child of a fork gets zeros, so
    // that the parent's pages are not copied as it goes on writing them.
    madvise(base, size, MADV_NOHUGEPAGE);
    madvise(base, size, MADV_WIPEONFORK);
    const std::size_t writable = std::min(size, kStepBytes);
    if (mprotect(base, writable, PROT_READ | PROT_WRITE) != 0) {
      munmap(base, size);
      continue;
    }
    const Segment segment(base, size, Mapping::kReserved);
    segment.Format();
    segment.header().writable.store(static_cast<std::uint32_t>(writable));
    return segment;
  }
  return {};
}

void Segment::Format() const noexcept {
  header().magic = SegmentHeader::kMagic;
  header().version = SegmentHeader::kVersion;
  header().used.store(kFirstFreeByte);
}

void Segment::SetLimits(std::size_t bytes, std::size_t threads) const noexcept {
  header().limit.store(static_cast<std::uint32_t>(std::min<std::size_t>(bytes, size_)));
  header().thread_limit.store(static_cast<std::uint32_t>(std::min(threads, kMaxThreads)));
  header().reached_limit.store(0);
}

void Segment::MakeHistoryPool(std::size_t bytes) const noexcept {
  header().limit.store(size_);  // Until SetLimits.
  HistoryPool& pool = header().history;
  const std::size_t count = std::min<std::size_t>(bytes, size_ / 3) / HistoryChunk::kBytes;
  pool.queue = Allocate<std::atomic<std::uint32_t>>(Use::kThread, count).bytes;
  pool.chunks = AllocateBytes(Use::kThread, count * HistoryChunk::kBytes, HistoryChunk::kBytes);
  pool.count = pool.queue != 0 && pool.chunks != 0 ? static_cast<std::uint32_t>(count) : 0;
}

std::size_t Segment::BytesLeftFor(Use use) const noexcept {
  const auto left = [](std::size_t most, std::size_t used) { return most - std::min(most, used); };
  const std::size_t limit = std::min(header().limit.load(), size_);
  const std::size_t used = header().used.load();
  const std::size_t own = header().used_for[static_cast<std::size_t>(use)].load();
  switch (use) {
    case Use::kStatistics:  // They leave room for new threads, and for their slow events.
      return left(limit - limit / 8, used);
    case Use::kSlowRing:
      return std::min(left(limit, used), left(limit / 4, own));
    case Use::kProfileRing:
      return std::min(left(limit - limit / 8, used), left(limit / 3, own));
    case Use::kThread:
      break;
  }
  return left(limit, used);
}

std::uint32_t Segment::AllocateBytes(Use use, std::size_t bytes,
                                     std::size_t alignment) const noexcept {
  SegmentHeader& shared = header();
  std::uint32_t used = shared.used.load();
  std::size_t start = 0;
  do {
    start = RoundUp(std::max<std::size_t>(used, kFirstFreeByte), alignment);
    if (bytes + alignment > BytesLeftFor(use) || start + bytes > size_ ||
        !MakeWritable(start + bytes)) {
      if (use != Use::kProfileRing && shared.reached_limit.load() == 0) {
        shared.reached_limit.store(1);
        shared.doorbell.PostWork();
      }
      return 0;
    }
  } while (!shared.used.compare_exchange_weak(used, static_cast<std::uint32_t>(start + bytes)));
  shared.used_for[static_cast<std::size_t>(use)].fetch_add(static_cast<std::uint32_t>(bytes));
  return static_cast<std::uint32_t>(start);
}

bool Segment::MakeWritable(std::size_t bytes) const noexcept {
  if (mapping_ == Mapping::kWritable) return true;
  std::uint32_t writable = header().writable.load();
  if (bytes <= writable) return true;
  const KeepErrno keep_errno;
  const auto wanted =
      static_cast<std::uint32_t>(std::min<std::size_t>(RoundUp(bytes, kStepBytes), size_));
  const std::uint32_t in_file = is_in_file() ? MapMoreOfFile(writable, wanted) : writable;
  if (in_file == 0 || mprotect(base_ + in_file, wanted - in_file, PROT_READ | PROT_WRITE) != 0)
    return false;
  while (writable < wanted && !header().writable.compare_exchange_weak(writable, wanted)) {
  }
  return true;
}

// The lead grows with the use, so that a quiet host never pays for the whole pool.
std::uint32_t Segment::ChunksToTouch(bool with_margin) const noexcept {
  const HistoryPool& pool = header().history;
  const std::uint32_t count = std::min<std::uint32_t>(pool.count, size_ / HistoryChunk::kBytes);
  const std::uint32_t used = std::min(pool.handed_out.load(), count);
  const std::uint32_t lead = std::clamp<std::uint32_t>(4 * used, 8, 512);
  return std::min(used + (with_margin ? lead : lead / 2), count);
}

bool Segment::NeedsPreparing() const noexcept {
  const std::size_t wanted = std::min<std::size_t>(header().used.load() + kStepBytes / 2, size_);
  return (mapping_ == Mapping::kReserved && wanted > header().writable.load()) ||
         ChunksToTouch(/*with_margin=*/false) > header().history.touched.load();
}

void Segment::PrepareAhead() const noexcept {
  MakeWritable(std::min<std::size_t>(header().used.load() + kStepBytes / 2, size_));
  HistoryPool& pool = header().history;
  const std::uint32_t end = ChunksToTouch(/*with_margin=*/true);
  for (std::uint32_t index = pool.touched.load(); index < end; pool.touched.store(++index)) {
    const auto offset = static_cast<std::uint32_t>(pool.chunks + index * HistoryChunk::kBytes);
    At(Offset<HistoryChunk>{offset}).version.fetch_or(0);
  }
}

std::span<char> Segment::MemoryOf(const CaptureRing& ring) const noexcept {
  const std::size_t start = ring.bytes.Load().bytes;
  const std::size_t capacity = ring.capacity.load(std::memory_order_relaxed);
  const bool valid = start >= kFirstFreeByte && start % 8 == 0 && std::has_single_bit(capacity) &&
                     capacity >= CaptureRing::kSmallestBytes && start + capacity <= size_;
  return valid ? std::span(base_ + start, capacity) : std::span<char>();
}

}  // namespace dwell::internal
