// Joins the long lines that a container runtime or the journal has split into pieces.
//
// Each piece is wrapped as a line of its own, and says whether more of it follows:
//
//   Docker    {"log":"...","stream":"stdout"}, where only the last piece ends in a newline
//   CRI       TIME stdout P ..., where the last piece has F in place of P
//   journal   {"MESSAGE":"..."}, with CONTAINER_PARTIAL_MESSAGE or a _LINE_BREAK of line-max
//
// Pieces of stdout and of stderr may take turns.

#ifndef DWELL_REVIEW_READ_SPLIT_LINES_H_
#define DWELL_REVIEW_READ_SPLIT_LINES_H_

#include <map>
#include <memory>
#include <string>
#include <string_view>

namespace simdjson::dom {
class parser;
}

namespace dwell::review {

// For one file, whose chunks must come in order.
class SplitLines {
 public:
  SplitLines();
  SplitLines(const SplitLines&) = delete;
  ~SplitLines();

  // Returns false if `lines` has no piece. Otherwise `joined` gets a copy in which each whole line
  // stands in place of its last piece, and the other pieces are blank, so that line numbers hold.
  // `lines` has kLinePadding readable bytes after it. With `is_last`, what is unfinished comes too.
  bool Join(std::string_view lines, bool is_last, std::string& joined);

 private:
  struct Piece {
    std::string_view stream;
    std::string_view text;
    bool is_last;
  };

  // False if the line is in none of the wrappings.
  bool Unwrap(std::string_view line, Piece& piece);

  std::unique_ptr<simdjson::dom::parser> parser_;
  std::map<std::string, std::string, std::less<>> unfinished_;  // By stream.
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_READ_SPLIT_LINES_H_
