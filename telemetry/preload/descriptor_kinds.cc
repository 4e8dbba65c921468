// What each of the process's descriptors is, as far as the wrappers and the observer have told.

#include <algorithm>

#include "telemetry/preload/descriptor_kinds.h"
#include "telemetry/preload/process.h"

namespace dwell::preload {
namespace {

// The kernel's default limit. Only the pages in use are resident.
constexpr unsigned kRemembered = 1 << 20;
constexpr unsigned kKindMask = 7;  // The other bits of an entry are its DescriptorTraits.
constinit std::uint8_t kinds[kRemembered] = {};  // Clang cannot initialise so many atomics.
constinit std::atomic<unsigned> highest_remembered{0};

unsigned EntryOf(int fd) {
  return static_cast<unsigned>(fd) < kRemembered
             ? std::atomic_ref(kinds[fd]).load(std::memory_order_relaxed)
             : 0;
}

void SetEntry(int fd, unsigned entry) {
  const auto index = static_cast<unsigned>(fd);
  if (index >= kRemembered) return;
  std::atomic_ref(kinds[index]).store(static_cast<std::uint8_t>(entry), std::memory_order_relaxed);
  unsigned highest = highest_remembered.load(std::memory_order_relaxed);
  while (index > highest && !highest_remembered.compare_exchange_weak(highest, index)) {
  }
}

}  // namespace

DescriptorKind KindOf(int fd) noexcept {
  return static_cast<DescriptorKind>(EntryOf(fd) & kKindMask);
}

bool HasTrait(int fd, DescriptorTrait trait) noexcept {
  return (EntryOf(fd) & static_cast<unsigned>(trait)) != 0;
}

void SetTrait(int fd, DescriptorTrait trait, bool has_it) noexcept {
  if (HasTrait(fd, trait) != has_it) SetEntry(fd, EntryOf(fd) ^ static_cast<unsigned>(trait));
}

bool WakesOwnProcess(int fd) noexcept {
  if (!HasTrait(fd, DescriptorTrait::kWritesToPrevious) || KindOf(fd - 1) != DescriptorKind::kPipe)
    return false;
  SetTrait(fd - 1, DescriptorTrait::kNoClient, true);
  return true;
}

DescriptorKind KindOrAsk(int fd) noexcept {
  DescriptorKind kind = KindOf(fd);
  if (DWELL_LIKELY(kind != DescriptorKind::kUnknown) || fd < 0) return kind;
  if (internal::ProcessSlot* process = OwnProcessSlot()) kind = process->questions.Ask(fd);
  if (kind != DescriptorKind::kUnknown && !in_vfork_child) SetKind(fd, kind);
  return kind;
}

void SetKind(int fd, DescriptorKind kind) noexcept {
  if (internal::ProcessSlot* process = OwnProcessSlot()) process->questions.Withdraw(fd);
  SetEntry(fd, static_cast<unsigned>(kind));
}

void ForgetKinds(unsigned first, unsigned last) noexcept {
  if (internal::ProcessSlot* process = OwnProcessSlot()) {
    first == last ? process->questions.Withdraw(static_cast<int>(first))
                  : process->questions.Clear();
  }
  for (unsigned fd = first; fd <= std::min(last, highest_remembered.load()); ++fd) {
    std::atomic_ref(kinds[fd]).store(0, std::memory_order_relaxed);
  }
}

}  // namespace dwell::preload
