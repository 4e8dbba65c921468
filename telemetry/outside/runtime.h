// What a program's file says of how it waits. The shim sees only waits that go through libc.

#ifndef DWELL_TELEMETRY_OUTSIDE_RUNTIME_H_
#define DWELL_TELEMETRY_OUTSIDE_RUNTIME_H_

#include <libelf.h>

#include <string_view>

namespace dwell::outside {

inline constexpr std::string_view kWhyGoIsUnseen =
    "it is written in Go, whose runtime makes its system calls without libc";
inline constexpr std::string_view kWhyUringIsUnseen =
    "it uses io_uring, and dwell cannot see a loop that waits there";

// `elf` may be null.
bool HasGoSections(Elf* elf);
bool NeedsLiburing(Elf* elf);

}  // namespace dwell::outside

#endif  // DWELL_TELEMETRY_OUTSIDE_RUNTIME_H_
