// The label of one use of a Cost: a number, or the start of a text.

#ifndef DWELL_INTERNAL_LABEL_H_
#define DWELL_INTERNAL_LABEL_H_

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "dwell/internal/linkage.h"

namespace dwell::internal {

// It is made of words and passed by value, so that a Cost without one can stay in registers.
struct CostLabel {
  enum Kind : std::uint8_t { kNone, kSigned, kUnsigned, kText };
  static constexpr std::size_t kMaxBytes = 40;

  template <std::integral Number>
  DWELL_INLINE static CostLabel Of(Number number) noexcept {
    return {{static_cast<std::uint64_t>(number)}, number > 0 ? kUnsigned : kSigned, 0};
  }

  DWELL_INLINE static CostLabel Of(std::string_view text) noexcept {
    CostLabel label{{}, kText, 0};
    std::size_t size = text.copy(reinterpret_cast<char*>(label.words), kMaxBytes);
    while (size > 0 && size < text.size() && (text[size] & 0xc0) == 0x80) --size;
    label.size = static_cast<std::uint8_t>(size);
    return label;
  }

  std::uint64_t words[kMaxBytes / 8];
  Kind kind;
  std::uint8_t size;
};

}  // namespace dwell::internal

#endif  // DWELL_INTERNAL_LABEL_H_
