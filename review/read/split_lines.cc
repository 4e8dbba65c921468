#include "review/read/split_lines.h"

#include <simdjson.h>

#include "review/read/line_parser.h"

namespace dwell::review {
namespace {

constexpr std::string_view kStartOfRecord = "{\"v\":";
constexpr std::size_t kMostStreams = 64;

std::string_view TextIn(simdjson::dom::element object, std::string_view key) {
  std::string_view text;
  return object[key].get(text) == simdjson::SUCCESS ? text : std::string_view();
}

bool IsWholeRecord(std::string_view text) {
  if (!text.starts_with(kStartOfRecord) || !text.ends_with('}')) return false;
  simdjson::dom::parser parser;
  return parser.parse(text.data(), text.size()).error() == simdjson::SUCCESS;
}

}  // namespace

SplitLines::SplitLines() : parser_(std::make_unique<simdjson::dom::parser>(kMaxLineBytes)) {}
SplitLines::~SplitLines() = default;

bool SplitLines::Unwrap(std::string_view line, Piece& piece) {
  if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
  if (line.ends_with('\r')) line.remove_suffix(1);
  if (!line.starts_with('{')) {
    const std::string_view rest = line.substr(std::min(line.find(' '), line.size()));
    constexpr std::size_t kTagAt = sizeof " stdout";
    if (!(rest.starts_with(" stdout ") || rest.starts_with(" stderr ")) || rest.size() <= kTagAt)
      return false;
    piece = {rest.substr(0, kTagAt), rest.substr(std::min(kTagAt + 2, rest.size())),
             rest[kTagAt] != 'P'};
    return true;
  }

  simdjson::dom::element root;
  // A record whose keys were sorted is not worth parsing twice.
  if ((line.find("\"log\":\"") == line.npos && line.find("\"MESSAGE\"") == line.npos) ||
      parser_->parse(line.data(), line.size(), false).get(root) != simdjson::SUCCESS) {
    return false;
  }
  if (const std::string_view text = TextIn(root, "log"); !text.empty()) {
    piece = {TextIn(root, "stream"), text.substr(0, text.size() - (text.ends_with('\n') ? 1 : 0)),
             text.ends_with('\n')};
    return true;
  }
  const bool goes_on = TextIn(root, "_LINE_BREAK") == "line-max" ||
                       (TextIn(root, "CONTAINER_PARTIAL_MESSAGE") == "true" &&
                        TextIn(root, "CONTAINER_PARTIAL_LAST") != "true");
  const std::string_view stream = TextIn(root, "_STREAM_ID");
  piece = {stream.empty() ? TextIn(root, "PRIORITY") : stream, TextIn(root, "MESSAGE"), !goes_on};
  return !piece.text.empty();
}

bool SplitLines::Join(std::string_view lines, bool is_last, std::string& joined) {
  joined.clear();
  std::size_t copied = 0;
  for (std::size_t begin = 0, end = 0; begin < lines.size(); begin = end + 1) {
    end = std::min(lines.find('\n', begin), lines.size());
    const std::string_view line = lines.substr(begin, end - begin);
    Piece piece{};
    if (line.starts_with(kStartOfRecord) || !Unwrap(line, piece)) continue;
    auto start = unfinished_.find(piece.stream);
    if (start == unfinished_.end()) {
      // A shipper may have taken the newline off a line that is whole.
      if (piece.is_last || IsWholeRecord(piece.text) || unfinished_.size() == kMostStreams)
        continue;
      start = unfinished_.try_emplace(std::string(piece.stream)).first;
    }

    joined += lines.substr(copied, begin - copied);
    copied = end;
    // If a record's last piece was lost, the parser finds it torn in front of the next.
    std::string& text = start->second;
    if (text.size() <= kMaxLineBytes) text += piece.text.substr(0, piece.text.find('\n'));
    if (piece.is_last || IsWholeRecord(text)) joined += unfinished_.extract(start).mapped();
  }
  if (copied == 0 && (!is_last || unfinished_.empty())) return false;

  joined += lines.substr(copied);
  while (is_last && !unfinished_.empty()) {
    if (!joined.empty() && !joined.ends_with('\n')) joined += '\n';
    joined += unfinished_.extract(unfinished_.begin()).mapped();
  }
  return true;
}

}  // namespace dwell::review
