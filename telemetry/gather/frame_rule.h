// How to step from a function's frame to its caller's, as its .eh_frame says.
//
// Compilers find a frame from the stack pointer or the frame pointer, so no other register is
// followed.

#ifndef DWELL_TELEMETRY_GATHER_FRAME_RULE_H_
#define DWELL_TELEMETRY_GATHER_FRAME_RULE_H_

#include <cstdint>
#include <optional>

struct Dwarf_CFI_s;

namespace dwell::internal {

struct FrameRule {
  // A value of the caller's: `base + offset`, or the word there.
  struct Source {
    enum class Base : std::uint8_t {
      kUnknown,
      kUndefined,  // As the return address, it marks the thread's first function.
      kUnchanged,  // It is still in its register.
      kFrameAddress,
      kStackPointer,
      kFramePointer,
    };

    Base base = Base::kUnknown;
    bool is_stored = false;
    std::int64_t offset = 0;
  };

  // Empty if there is none for the address.
  static std::optional<FrameRule> Find(Dwarf_CFI_s* frames, std::uint64_t address);

  Source frame_address;  // DWARF's CFA: the stack pointer before the call.
  Source return_address;
  Source frame_pointer;
  bool is_signal_frame = false;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_GATHER_FRAME_RULE_H_
