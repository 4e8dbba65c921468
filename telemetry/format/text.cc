#include "telemetry/format/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include <nlohmann/json.hpp>

#include "absl/strings/str_replace.h"

namespace dwell::format {
namespace {

bool IsPlain(std::string_view text) {
  return std::all_of(text.begin(), text.end(),
                     [](char c) { return kIsPlain[static_cast<unsigned char>(c)]; });
}

std::string JsonString(std::string_view text, bool ascii_only) {
  return nlohmann::json(text).dump(-1, ' ', ascii_only, nlohmann::json::error_handler_t::replace);
}

// JSON lets these through, but a terminal acts on them: DEL, the C1 controls, line separators and
// the marks that reverse the direction of text. Gives the length of the one that starts `text`.
std::size_t TerminalControlBytes(std::string_view text) {
  const auto within = [text](std::string_view first, std::string_view last) {
    return text.substr(0, first.size()) >= first && text.substr(0, last.size()) <= last;
  };
  if (text[0] == '\x7f') return 1;
  if (within("\xc2\x80", "\xc2\x9f")) return 2;
  static constexpr char kSeparators[][3] = {{'\xe2', '\x80', '\xa8'}, {'\xe2', '\x80', '\xae'}};
  static constexpr char kIsolates[][3] = {{'\xe2', '\x81', '\xa6'}, {'\xe2', '\x81', '\xa9'}};
  if (within({kSeparators[0], 3}, {kSeparators[1], 3})) return 3;
  return within({kIsolates[0], 3}, {kIsolates[1], 3}) ? 3 : 0;
}

}  // namespace

void AppendJsonString(std::string_view text, std::string& out) {
  if (IsPlain(text)) {
    out += '"';
    out += text;
    out += '"';
    return;
  }
  const std::string json = JsonString(text, /*ascii_only=*/false);
  for (std::string_view rest = json; !rest.empty();) {
    const std::size_t control = TerminalControlBytes(rest);
    if (control == 0) {
      out += rest[0];
    } else {
      out += JsonString(rest.substr(0, control), /*ascii_only=*/true).substr(1, 6);
    }
    rest.remove_prefix(std::max<std::size_t>(control, 1));
  }
}

std::string Printable(std::string_view text) {
  if (IsPlain(text)) return std::string(text);
  std::string json;
  AppendJsonString(text, json);
  return absl::StrReplaceAll(json.substr(1, json.size() - 2), {{"\\\"", "\""}, {"\\\\", "\\"}});
}

std::string Quoted(std::string_view text) {
  const std::string_view shown = CutAtCharacter(text, 120);
  return '"' + Printable(shown) + (shown.size() < text.size() ? "...\"" : "\"");
}

std::string FlowIdText(std::string_view run, std::uint64_t number) {
  return std::string(CutAtCharacter(run, 8)) + ":flow:" + std::to_string(number);
}

std::string RunText(std::uint64_t run) { return fmt::format("{:016x}", run); }

std::string WorkText(std::string_view event, std::uint64_t seq, bool is_outside) {
  return is_outside ? fmt::format("a piece of work (#{})", seq) : fmt::format("{} #{}", event, seq);
}

std::string EventIdText(std::string_view run, std::int64_t thread_index, std::uint64_t seq) {
  return std::string(CutAtCharacter(run, 8)) + ":" + std::to_string(thread_index) + ":" +
         std::to_string(seq);
}

std::string WithInfix(const std::string& path, std::string_view infix) {
  const std::string extension = std::filesystem::path(path).extension();
  return path.substr(0, path.size() - extension.size()) + "." + std::string(infix) + extension;
}

}  // namespace dwell::format
