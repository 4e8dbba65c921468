#include "telemetry/requests/decoder.h"

#include <charconv>

namespace dwell::requests {

std::string_view FindWord(std::string_view list, std::string_view word) {
  for (std::size_t at = 0, end = 0; at < list.size(); at = end + 1) {
    end = std::min(list.find(' ', at), list.size());
    if (list.substr(at, end - at) == word) return list.substr(at, end - at);
  }
  return {};
}

Line::Line(std::string_view bytes) : length(bytes.find('\n') + 1) {
  const std::string_view text = bytes.substr(0, length);
  for (std::size_t at = 0; (at = text.find_first_not_of(" \r\n", at)) != text.npos;) {
    const std::size_t end = text.find_first_of(" \r\n", at);
    words.push_back(text.substr(at, end - at));
    at = end;
  }
}

std::optional<std::uint64_t> SizeIn(std::string_view text) {
  std::uint64_t size = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
  if (error != std::errc() || end != text.data() + text.size() || size >= kOpenEnded)
    return std::nullopt;
  return size;
}

}  // namespace dwell::requests
