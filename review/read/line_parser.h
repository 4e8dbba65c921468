// Turns one line into a record. For one thread.

#ifndef DWELL_REVIEW_READ_LINE_PARSER_H_
#define DWELL_REVIEW_READ_LINE_PARSER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "review/read/records.h"

namespace dwell::review {

inline constexpr std::size_t kMaxLineBytes = 1 << 20;
inline constexpr std::size_t kMaxJsonDepth = 32;
// The parser reads this far past the end of a line.
inline constexpr std::size_t kLinePadding = 64;

struct ParsedLine {
  // Valid until the next Parse. Empty for a blank line, and for a kind that this version doesn't
  // know.
  std::optional<Record> record;
  // Why the line, or a torn record in front of `record`, could not be read.
  std::string fault;
  bool is_foreign = false;    // The line was not dwell's, so nothing is lost with it.
  std::uint64_t version = 0;  // 0 unless the line is a record of some version.
};

class LineParser {
 public:
  explicit LineParser(Detail detail);
  LineParser(const LineParser&) = delete;
  ~LineParser();

  // The record may follow a prefix, or be wrapped by Docker's or journald's JSON output. `line` has
  // kLinePadding readable bytes after it.
  ParsedLine Parse(std::string_view line);

  // Reads a line that has no padding, such as the `json` that an analyser kept. Empty if the
  // record is damaged.
  std::optional<Record> ParseKept(std::string_view json);

 private:
  class Reader;
  std::unique_ptr<Reader> reader_;
  std::string kept_;
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_READ_LINE_PARSER_H_
