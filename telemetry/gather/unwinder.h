// Walks a thread's stack from a copy of it, by the rules in each file's .eh_frame. It needs no
// frame pointers, but follows them through code that has no rules, such as a JIT's.
//
// The kernel gives a sleeping thread's stack pointer and program counter alone. Where a frame needs
// another register, its frame record is looked for in the copy.

#ifndef DWELL_TELEMETRY_GATHER_UNWINDER_H_
#define DWELL_TELEMETRY_GATHER_UNWINDER_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "telemetry/gather/modules.h"

namespace dwell::internal {

// Innermost first: where the thread is, and then return addresses.
using Stack = std::vector<std::uint64_t>;

inline constexpr std::size_t kMaxStackFrames = 128;
inline constexpr std::size_t kStackCopyBytes = 16 << 10;

struct Registers {
  std::uint64_t program_counter = 0;
  std::optional<std::uint64_t> stack_pointer;
  std::optional<std::uint64_t> frame_pointer;
  std::optional<std::uint64_t> link;  // arm64's return address.
};

// Fills `into` from an address of the thread's process, and returns how many bytes it got.
using MemoryReader = std::function<std::size_t(std::uint64_t address, std::span<char> into)>;

// `copy` starts at the stack pointer. What lies beyond it is read from the live process, and is
// trusted only if the walk then reaches the thread's first function.
Stack Unwind(const Registers& registers, std::span<const char> copy, const ModuleMap& modules,
             const MemoryReader& read);

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_GATHER_UNWINDER_H_
