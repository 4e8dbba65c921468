// Keeps users' text as text, wherever it is shown.

#ifndef DWELL_TELEMETRY_FORMAT_TEXT_H_
#define DWELL_TELEMETRY_FORMAT_TEXT_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace dwell::format {

// The bytes that need no escape, in JSON or on a terminal.
inline constexpr std::array<bool, 256> kIsPlain = [] {
  std::array<bool, 256> plain{};
  for (std::size_t c = ' '; c <= '~'; ++c) plain[c] = c != '"' && c != '\\';
  return plain;
}();

// Appends a JSON string, with its quotes. Invalid UTF-8 becomes U+FFFD.
void AppendJsonString(std::string_view text, std::string& out);

// For one line of a terminal or a log: control and direction characters become escapes such as \n
// and \u001b, and invalid UTF-8 becomes U+FFFD.
std::string Printable(std::string_view text);

// Printable, in quotes and cut to a length that suits an error message.
std::string Quoted(std::string_view text);

// The longest start of `text` that fits in `max_bytes` and splits no character.
constexpr std::string_view CutAtCharacter(std::string_view text, std::size_t max_bytes) {
  if (text.size() <= max_bytes) return text;
  std::size_t size = max_bytes;
  while (size > 0 && max_bytes - size < 3 && (text[size] & 0xc0) == 0x80) --size;
  return text.substr(0, size);
}

// "logs/dwell.jsonl" and "1" give "logs/dwell.1.jsonl".
std::string WithInfix(const std::string& path, std::string_view infix);

// A run's id as records give it, in 16 hexadecimal digits.
std::string RunText(std::uint64_t run);

// "9f3c51d2:2:912004", as `dwell show --id` takes it.
std::string EventIdText(std::string_view run, std::int64_t thread_index, std::uint64_t seq);

// The same for a flow: "9f3c51d2:flow:12".
std::string FlowIdText(std::string_view run, std::uint64_t number);

// An event within a sentence: "put #12"; or under `dwell run`, "a piece of work (#12)".
std::string WorkText(std::string_view event, std::uint64_t seq, bool is_outside);

// The kernel adds " (deleted)" to the path of a file that has been removed or replaced.
constexpr std::string_view WithoutDeletedMark(std::string_view path) {
  constexpr std::string_view kMark = " (deleted)";
  return path.substr(0, path.size() - (path.ends_with(kMark) ? kMark.size() : 0));
}

// What follows the last slash.
constexpr std::string_view BaseName(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

}  // namespace dwell::format

#endif  // DWELL_TELEMETRY_FORMAT_TEXT_H_
