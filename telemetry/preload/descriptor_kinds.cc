// What each of the process's descriptors is, as far as the wrappers and the observer have told.

#include <algorithm>

#include "telemetry/preload/descriptor_kinds.h"
#include "telemetry/preload/process.h"

namespace dwell::preload {
namespace {

// The kernel's default limit. Only the pages in use are resident.
constexpr unsigned kRemembered = 1 << 20;
constinit std::atomic<DescriptorKind> kinds[kRemembered] = {};
constinit std::atomic<unsigned> highest_remembered{0};

}  // namespace

DescriptorKind KindOf(int fd) noexcept {
  return static_cast<unsigned>(fd) < kRemembered ? kinds[fd].load(std::memory_order_relaxed)
                                                 : DescriptorKind::kUnknown;
}

DescriptorKind KindOrAsk(int fd) noexcept {
  DescriptorKind kind = KindOf(fd);
  if (DWELL_LIKELY(kind != DescriptorKind::kUnknown) || fd < 0) return kind;
  if (internal::ProcessSlot* process = OwnProcessSlot()) kind = process->questions.Ask(fd);
  if (kind != DescriptorKind::kUnknown && !in_vfork_child) SetKind(fd, kind);
  return kind;
}

void SetKind(int fd, DescriptorKind kind) noexcept {
  const auto index = static_cast<unsigned>(fd);
  if (internal::ProcessSlot* process = OwnProcessSlot()) process->questions.Withdraw(fd);
  if (index >= kRemembered) return;
  kinds[index].store(kind, std::memory_order_relaxed);
  unsigned highest = highest_remembered.load(std::memory_order_relaxed);
  while (index > highest && !highest_remembered.compare_exchange_weak(highest, index)) {
  }
}

void ForgetKinds(unsigned first, unsigned last) noexcept {
  if (internal::ProcessSlot* process = OwnProcessSlot()) {
    first == last ? process->questions.Withdraw(static_cast<int>(first))
                  : process->questions.Clear();
  }
  for (unsigned fd = first; fd <= std::min(last, highest_remembered.load()); ++fd) {
    kinds[fd].store(DescriptorKind::kUnknown, std::memory_order_relaxed);
  }
}

}  // namespace dwell::preload
