#include "telemetry/record/name_registry.h"

#include <sched.h>

#include "telemetry/format/text.h"
#include "telemetry/record/this_thread.h"

namespace dwell {
namespace internal {
namespace {

// Constant-initialised, so that registering works before main.
struct Registry {
  void Lock() {
    while (locked.exchange(true, std::memory_order_acquire)) sched_yield();
  }
  void Unlock() { locked.store(false, std::memory_order_release); }

  std::atomic<bool> locked{false};  // Guards adding to `names`, and to their copy in the segment.
  NameTables names;
  std::atomic<std::uint64_t> refused{0};
  std::atomic<void (*)()> event_type_listener{nullptr};
};

constinit Registry registry;

void ShareRefusedCount(const Segment& segment) {
  constexpr auto kIndex = static_cast<std::size_t>(format::HealthCounter::kNamesRefused);
  segment.header().processes[kEmbeddedProcess].health[kIndex].store(registry.refused.load());
}

template <std::size_t kCapacity>
std::uint8_t Register(NameTable<kCapacity>& table, std::string_view name) {
  name = format::CutAtCharacter(name, kMaxNameBytes);
  registry.Lock();
  std::size_t index = 0;
  while (index < table.size() && table[index] != name) ++index;
  const bool added = index == table.size() && !table.full();
  if (added) table.Add(name);
  // Before anyone has the handle, so that the observer never meets one without its name.
  if (const Segment* segment = attachment.segment.load(); added && segment != nullptr) {
    segment->header().names.CopyNewFrom(registry.names);
  }
  registry.Unlock();
  if (index < kCapacity) return static_cast<std::uint8_t>(index);
  CountRefusedName();
  return 0;
}

}  // namespace

const NameTables& RegisteredNames() noexcept { return registry.names; }

void CountRefusedName() noexcept {
  registry.refused.fetch_add(1);
  if (const Segment* segment = attachment.segment.load()) ShareRefusedCount(*segment);
}

std::uint64_t RefusedNames() noexcept { return registry.refused.load(); }

void ShareNames() noexcept {
  const Segment& segment = *attachment.segment.load();
  registry.Lock();
  segment.header().names.CopyNewFrom(registry.names);
  registry.Unlock();
  ShareRefusedCount(segment);
}

void OnNewEventType(void (*listener)()) noexcept { registry.event_type_listener.store(listener); }

void UnlockNamesInChild() noexcept { registry.Unlock(); }

}  // namespace internal

using internal::registry;

EventType RegisterEvent(std::string_view name) noexcept {
  const std::size_t known = registry.names.events.size();
  const std::uint8_t index = internal::Register(registry.names.events, name);
  if (const auto listener = registry.event_type_listener.load();
      listener != nullptr && index >= known)
    listener();
  return EventType{index};
}

FlowType RegisterFlow(std::string_view name) noexcept {
  const std::size_t known = registry.names.flows.size();
  const std::uint8_t index = internal::Register(registry.names.flows, name);
  if (const auto listener = registry.event_type_listener.load();
      listener != nullptr && index >= known)
    listener();
  return FlowType{index};
}

KeyType RegisterKey(std::string_view name) noexcept {
  return KeyType{
      internal::Register(registry.names.keys, format::CutAtCharacter(name, kMaxTagKeyBytes))};
}

void ProfileManager::SetName(std::string_view name) noexcept {
  if (index() < 0) return;
  const std::uint8_t handle = name.empty() ? 0 : internal::Register(registry.names.resources, name);
  registry.names.name_of_resource[index()].store(internal::ResourceName{handle});
  if (internal::attachment.segment.load() != nullptr) internal::ShareNames();
}

Bucket RegisterBucket(std::string_view name) noexcept {
  return internal::BucketAt(internal::Register(registry.names.buckets, name));
}

Counter RegisterCounter(std::string_view name) noexcept {
  return Counter{internal::Register(registry.names.counters, name)};
}

SpanType RegisterSpan(std::string_view name) noexcept {
  return SpanType{internal::Register(registry.names.spans, name)};
}

}  // namespace dwell
