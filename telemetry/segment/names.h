// The names behind a host's handles. Names are only ever added, so reading takes no lock.

#ifndef DWELL_TELEMETRY_SEGMENT_NAMES_H_
#define DWELL_TELEMETRY_SEGMENT_NAMES_H_

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "dwell/internal/linkage.h"
#include "dwell/names.h"
#include "dwell/profile_manager.h"
#include "telemetry/os/assert.h"

namespace dwell::internal {

template <typename Handle>
constexpr std::size_t Index(Handle handle) noexcept {
  return static_cast<std::size_t>(handle);
}
constexpr std::size_t Index(Bucket bucket) noexcept {
  return static_cast<std::size_t>(bucket) / kBucketStride;
}
constexpr Bucket BucketAt(std::size_t index) noexcept {
  return static_cast<Bucket>(index % kMaxBuckets * kBucketStride);
}

// One thread at a time may add to it. Index 0 is "(other)".
template <std::size_t kCapacity>
class NameTable {
 public:
  std::size_t size() const noexcept {
    return std::min<std::size_t>(last_.load(std::memory_order_acquire), kCapacity - 1) + 1;
  }
  bool full() const noexcept { return size() == kCapacity; }

  // Out of line, GCC 12 merges it for all capacities, and then warns of the largest one's bounds.
  DWELL_INLINE std::string_view operator[](std::size_t index) const noexcept {
    if (index == 0 || index >= size()) return "(other)";
    const Entry& entry = entries_[index];
    return {entry.text, std::min<std::size_t>(entry.size, kMaxNameBytes)};
  }

  void Add(std::string_view name) noexcept {
    DWELL_ASSERT(!full() && name.size() <= kMaxNameBytes);
    const std::size_t index = size();
    std::copy(name.begin(), name.end(), entries_[index].text);
    entries_[index].size = static_cast<std::uint8_t>(name.size());
    last_.store(static_cast<std::uint32_t>(index),
                std::memory_order_release);  // Pairs with size().
  }

  void CopyNewFrom(const NameTable& other) noexcept {
    while (size() < other.size()) Add(other[size()]);
  }

 private:
  struct Entry {
    char text[kMaxNameBytes];
    std::uint8_t size;
  };

  std::atomic<std::uint32_t> last_ = 0;
  Entry entries_[kCapacity] = {};
};

enum class ResourceName : std::uint8_t {};

struct NameTables {
  const auto& TableOf(EventType /*any*/) const noexcept { return events; }
  const auto& TableOf(Bucket /*any*/) const noexcept { return buckets; }
  const auto& TableOf(Counter /*any*/) const noexcept { return counters; }
  const auto& TableOf(SpanType /*any*/) const noexcept { return spans; }

  const auto& TableOf(FlowType /*any*/) const noexcept { return flows; }
  const auto& TableOf(KeyType /*any*/) const noexcept { return keys; }
  const auto& TableOf(ResourceName /*any*/) const noexcept { return resources; }

  void CopyNewFrom(const NameTables& other) noexcept {
    flows.CopyNewFrom(other.flows);
    keys.CopyNewFrom(other.keys);
    resources.CopyNewFrom(other.resources);
    for (std::size_t i = 0; i < kMaxResources; ++i)
      name_of_resource[i].store(other.name_of_resource[i].load());
    events.CopyNewFrom(other.events);
    buckets.CopyNewFrom(other.buckets);
    counters.CopyNewFrom(other.counters);
    spans.CopyNewFrom(other.spans);
  }

  NameTable<kMaxEventTypes> events;
  NameTable<kMaxBuckets> buckets;
  NameTable<kMaxCounters> counters;
  NameTable<kMaxSpanTypes> spans;
  NameTable<kMaxFlowTypes> flows;
  NameTable<kMaxKeyTypes> keys;
  NameTable<kMaxResources> resources;
  std::atomic<ResourceName> name_of_resource[kMaxResources] = {};  // 0 for none.
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SEGMENT_NAMES_H_
