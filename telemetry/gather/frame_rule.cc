#include "telemetry/gather/frame_rule.h"

#include <dwarf.h>

#include <cstdlib>
#include <span>

#include "telemetry/symbols/libdw.h"

namespace dwell::internal {
namespace {

using symbols::Dw;

#ifdef __aarch64__
constexpr Dwarf_Word kDwarfFramePointer = 29;
constexpr Dwarf_Word kDwarfStackPointer = 31;
#else
constexpr Dwarf_Word kDwarfFramePointer = 6;
constexpr Dwarf_Word kDwarfStackPointer = 7;
#endif

FrameRule::Source FromRegister(Dwarf_Word number, Dwarf_Word offset) {
  using enum FrameRule::Source::Base;
  return {.base = number == kDwarfStackPointer   ? kStackPointer
                  : number == kDwarfFramePointer ? kFramePointer
                                                 : kUnknown,
          .offset = static_cast<std::int64_t>(offset)};
}

// libdw gives every rule as an expression. That of a register leads to where it is stored.
FrameRule::Source SourceOf(std::span<const Dwarf_Op> steps, bool is_stored) {
  FrameRule::Source source;
  for (const Dwarf_Op& step : steps) {
    if (step.atom == DW_OP_call_frame_cfa) {
      source = {.base = FrameRule::Source::Base::kFrameAddress};
    } else if (step.atom == DW_OP_bregx) {
      source = FromRegister(step.number, step.number2);
    } else if (step.atom >= DW_OP_breg0 && step.atom <= DW_OP_breg31) {
      source = FromRegister(step.atom - DW_OP_breg0, step.number);
    } else if (step.atom == DW_OP_plus_uconst && &step == &steps[1]) {
      source.offset = static_cast<std::int64_t>(source.offset + step.number);
    } else if (step.atom == DW_OP_deref && !is_stored) {
      is_stored = true;
    } else if (step.atom == DW_OP_stack_value) {
      is_stored = false;
    } else {
      return {};
    }
  }
  source.is_stored = is_stored;
  return source;
}

FrameRule::Source SourceOfRegister(Dwarf_Frame* frame, int number) {
  using enum FrameRule::Source::Base;
  Dwarf_Op room[3];
  Dwarf_Op* steps = nullptr;
  std::size_t count = 0;
  if (Dw().dwarf_frame_register(frame, number, room, &steps, &count) != 0) return {};
  if (count == 0) return {.base = steps == nullptr ? kUnchanged : kUndefined};
  return SourceOf({steps, count}, /*is_stored=*/true);
}

// Each entry of x86-64's PLT is 16 bytes, and pushes one word 11 bytes in.
std::optional<FrameRule::Source> InPlt(std::span<const Dwarf_Op> steps, std::uint64_t address) {
  if (steps.size() < 3 || steps[0].atom != DW_OP_breg7 || steps[1].atom != DW_OP_breg16)
    return std::nullopt;
  return FromRegister(kDwarfStackPointer, address % 16 >= 11 ? 16 : 8);
}

}  // namespace

std::optional<FrameRule> FrameRule::Find(Dwarf_CFI* frames, std::uint64_t address) {
  Dwarf_Frame* frame = nullptr;
  if (Dw().dwarf_cfi_addrframe(frames, address, &frame) != 0) return std::nullopt;
  FrameRule rule;
  const int return_register = Dw().dwarf_frame_info(frame, nullptr, nullptr, &rule.is_signal_frame);
  Dwarf_Op* steps = nullptr;
  if (std::size_t count = 0; Dw().dwarf_frame_cfa(frame, &steps, &count) == 0) {
    rule.frame_address =
        InPlt({steps, count}, address).value_or(SourceOf({steps, count}, /*is_stored=*/false));
  }
  rule.return_address = SourceOfRegister(frame, return_register);
  rule.frame_pointer = SourceOfRegister(frame, kDwarfFramePointer);
  std::free(frame);
  return rule;
}

}  // namespace dwell::internal
