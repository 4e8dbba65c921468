// The keys that have statistics of their own, such as the busiest topics.
//
// There may be millions of keys, and there is room for 255 of each type. The first to come get a
// slot at once. Once the table is *contested*, a key must earn one: each thread counts the keys
// that it did not find in 1,024 bins, by hash, and holds a majority vote in each bin (Boyer and
// Moore's). A key that wins gets a free slot, and the observer frees those of the lightest. So a
// key with over a thousandth of the misses soon has a slot, and a bin's count is an upper bound on
// what any of its keys has missed.

#ifndef DWELL_TELEMETRY_SEGMENT_KEYS_H_
#define DWELL_TELEMETRY_SEGMENT_KEYS_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

#include "dwell/names.h"

namespace dwell::internal {

// A key's type and slot. It also holds the slot's generation, so that an event or a flow which
// outlives the key's stay there is not given to the next.
struct KeyId {
  static constexpr unsigned kGenerations = 16;

  static constexpr KeyId Of(std::size_t type, std::size_t slot, unsigned generation) noexcept {
    return {
        static_cast<std::uint16_t>(1U << 15 | generation % kGenerations << 11 | type << 8 | slot)};
  }

  explicit constexpr operator bool() const noexcept { return bits != 0; }
  constexpr std::size_t slot() const noexcept { return bits & 0xff; }
  constexpr std::size_t type() const noexcept { return bits >> 8 & (kMaxKeyTypes - 1); }
  constexpr unsigned generation() const noexcept { return bits >> 11 & (kGenerations - 1); }

  std::uint16_t bits;
};

// The keys of one type. Any thread may fill a free slot, and only the observer frees one.
struct KeyTable {
  static constexpr std::size_t kSlots = 256;
  static constexpr std::size_t kOtherSlot = 0;  // For all keys that have none.
  // A key lies in one of two groups of this many slots, which its hash chooses.
  static constexpr std::size_t kWays = 8;
  static constexpr std::uint32_t kUncontested = 192;

  // In place of a hash.
  static constexpr std::uint64_t kFree = 0;
  static constexpr std::uint64_t kChanging = 1;

  struct Name {
    std::uint8_t size;
    char text[kMaxNameBytes];
  };

  static std::uint64_t HashOf(std::string_view name) noexcept {
    return std::hash<std::string_view>()(name) | 2;
  }

  bool IsCurrent(KeyId id) const noexcept {
    return generations[id.slot()].load(std::memory_order_relaxed) % KeyId::kGenerations ==
           id.generation();
  }

  // Storing a hash releases the slot's name.
  alignas(64) std::atomic<std::uint64_t> hashes[kSlots];
  std::atomic<std::uint8_t> generations[kSlots];
  std::atomic<std::uint32_t> used;
  std::atomic<std::uint8_t> is_contested;
  std::uint8_t came_late[kSlots];  // It got its slot after the table was contested.
  Name names[kSlots];
};

// One thread's count of the keys of one type that it did not find.
struct KeyVotes {
  static constexpr std::size_t kBins = 1024;
  static constexpr std::uint16_t kToWin = 8;

  static constexpr std::size_t BinOf(std::uint64_t hash) noexcept { return (hash >> 32) % kBins; }

  struct Bin {
    std::atomic<std::uint32_t> misses;
    std::uint16_t leader;  // The top of its hash.
    std::uint16_t lead;
  };

  Bin bins[kBins];
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SEGMENT_KEYS_H_
