#include "telemetry/diagnose/capture.h"

#include <cstring>

namespace dwell::internal {

bool Capture::Load(std::span<const char> bytes) {
  CaptureHead copy;
  if (bytes.size() < sizeof copy) return false;
  std::memcpy(&copy, bytes.data(), sizeof copy);
  for (std::size_t section = 0; section < CaptureHead::kSectionCount; ++section) {
    if (copy.items[section] > CaptureHead::kMaxItems[section]) return false;
  }
  if (copy.size() > bytes.size() || copy.event.end() < copy.event.begin ||
      copy.suspensions.run_begin + copy.suspensions.run_ticks < copy.suspensions.run_begin ||
      copy.ready_at > copy.event.begin || copy.gap.from > copy.gap.to ||
      copy.gap.to > copy.event.begin)
    return false;

  words_.resize(copy.size() / 8);
  std::memcpy(words_.data(), bytes.data(), copy.size());
  std::memcpy(words_.data(), &copy, sizeof copy);  // The head that was checked.
  return true;
}

std::unique_ptr<RequestBytes> Capture::Request() const {
  const std::span<const char> bytes = Section<char>(CaptureHead::kRequest);
  if (bytes.empty()) return nullptr;
  auto request = std::make_unique<RequestBytes>();
  std::memcpy(request.get(), bytes.data(), bytes.size());
  return request;
}

std::string_view Capture::Text(TextRef place) const {
  const std::span<const char> text = Section<char>(CaptureHead::kText);
  if (std::size_t{place.offset} + place.size > text.size()) return {};
  return {text.data() + place.offset, place.size};
}

}  // namespace dwell::internal
