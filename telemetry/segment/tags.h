// The tags of an open event. Its thread writes them, and the observer may read them at any time,
// for the record of an event that is stuck.

#ifndef DWELL_TELEMETRY_SEGMENT_TAGS_H_
#define DWELL_TELEMETRY_SEGMENT_TAGS_H_

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

#include "dwell/event.h"

namespace dwell::internal {

struct TagText {
  static TagText Of(std::string_view key, std::string_view value) noexcept {
    TagText tag{};
    tag.key_size = static_cast<std::uint8_t>(key.copy(tag.key_bytes, sizeof tag.key_bytes));
    tag.value_size = static_cast<std::uint8_t>(value.copy(tag.value_bytes, sizeof tag.value_bytes));
    return tag;
  }

  std::string_view key() const noexcept {
    return {key_bytes, std::min<std::size_t>(key_size, sizeof key_bytes)};
  }
  std::string_view value() const noexcept {
    return {value_bytes, std::min<std::size_t>(value_size, sizeof value_bytes)};
  }

  std::uint8_t key_size;
  char key_bytes[kMaxTagKeyBytes];
  std::uint8_t value_size;
  char value_bytes[kMaxTagValueBytes];
};

// One tag, under a sequence lock.
class SharedTag {
 public:
  void Store(const TagText& tag) noexcept {
    const std::uint32_t version = version_.load(std::memory_order_relaxed);
    version_.store(version + 1, std::memory_order_relaxed);
    std::atomic_thread_fence(std::memory_order_release);  // Pairs with the fence in Load.
    const auto words = std::bit_cast<Words>(tag);
    for (std::size_t i = 0; i < words.size(); ++i)
      words_[i].store(words[i], std::memory_order_relaxed);
    version_.store(version + 2, std::memory_order_release);
  }

  // For the thread itself.
  TagText Peek() const noexcept {
    Words words;
    for (std::size_t i = 0; i < words.size(); ++i)
      words[i] = words_[i].load(std::memory_order_relaxed);
    return std::bit_cast<TagText>(words);
  }

  // Empty if it was being changed.
  std::optional<TagText> Load() const noexcept {
    const std::uint32_t version = version_.load(std::memory_order_acquire);
    const TagText tag = Peek();
    std::atomic_thread_fence(std::memory_order_acquire);
    if (version % 2 == 1 || version_.load(std::memory_order_relaxed) != version)
      return std::nullopt;
    return tag;
  }

 private:
  using Words = std::array<std::uint64_t, sizeof(TagText) / 8>;

  std::atomic<std::uint32_t> version_;
  std::atomic<std::uint64_t> words_[sizeof(TagText) / 8];
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SEGMENT_TAGS_H_
