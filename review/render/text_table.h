// Aligned columns for a terminal, and the way that figures are written in them.

#ifndef DWELL_REVIEW_RENDER_TEXT_TABLE_H_
#define DWELL_REVIEW_RENDER_TEXT_TABLE_H_

#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

namespace dwell::review {

class TextTable {
 public:
  // `alignment` has an 'l' or an 'r' for each column.
  explicit TextTable(std::string_view alignment) : alignment_(alignment) {}

  // The cells are made printable. A row may be short.
  void Add(std::vector<std::string> cells);
  // Before any other row.
  void AddHeadings(std::vector<std::string> cells);

  // A column that has nothing but blanks and dashes below its headings is left out.
  std::vector<std::string> Lines() const;
  void Print(std::ostream& out, std::string_view indent = "  ") const;

 private:
  bool SaysAnything(std::size_t column) const;

  std::string alignment_;
  std::size_t heading_rows_ = 0;
  std::vector<std::vector<std::string>> rows_;
};

// These write "-" for what is unknown.
std::string UsText(std::optional<double> us);
std::string ShareText(double part, double whole);
std::string NumberText(std::optional<double> number);

// "2026-01-05 09:14:07.120", in UTC.
std::string TimeText(std::int64_t time_us);
// "2026-01-05T09:14:07.120331Z".
std::string IsoTimeText(std::int64_t time_us);
// "0 (orders)", or "0" if it has no name.
std::string ResourceText(std::int64_t resource, std::string_view name);
// "put on resource 1", or only "put" unless the resource `matters`.
std::string OnResource(std::string_view subject, bool matters, std::int64_t resource,
                       std::string_view name);
// Like a resource, but one whose id is unknown has only its name.
std::string ThreadText(std::int64_t tid, std::string_view name);

// "1 event", "2,000 events".
std::string Plural(std::uint64_t count, std::string_view noun);

}  // namespace dwell::review

#endif  // DWELL_REVIEW_RENDER_TEXT_TABLE_H_
