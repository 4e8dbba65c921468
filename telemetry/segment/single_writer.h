// Relaxed operations on an atomic that the caller alone writes, or nearly so.
//
// GCC never folds an atomic access into another instruction. An aligned word is atomic on x86-64
// anyway, so there these use plain instructions.

#ifndef DWELL_TELEMETRY_SEGMENT_SINGLE_WRITER_H_
#define DWELL_TELEMETRY_SEGMENT_SINGLE_WRITER_H_

#include <atomic>
#include <cstdint>

#include "dwell/internal/linkage.h"

namespace dwell::internal {

#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)

DWELL_INLINE void Increase(std::atomic<std::uint64_t>& value, std::uint64_t amount) noexcept {
  asm volatile("addq %1, %0" : "+m"(value) : "er"(amount));
}

DWELL_INLINE void Increment(std::atomic<std::uint32_t>& value) noexcept {
  asm volatile("addl $1, %0" : "+m"(value));
}

DWELL_INLINE std::uint64_t Peek(const std::atomic<std::uint64_t>& value) noexcept {
  using Word [[gnu::may_alias]] = std::uint64_t;
  return *reinterpret_cast<const Word*>(&value);
}

#else

DWELL_INLINE std::uint64_t Peek(const std::atomic<std::uint64_t>& value) noexcept {
  return value.load(std::memory_order_relaxed);
}

DWELL_INLINE void Increase(std::atomic<std::uint64_t>& value, std::uint64_t amount) noexcept {
  value.store(Peek(value) + amount, std::memory_order_relaxed);
}

DWELL_INLINE void Increment(std::atomic<std::uint32_t>& value) noexcept {
  value.store(value.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
}

#endif

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SEGMENT_SINGLE_WRITER_H_
