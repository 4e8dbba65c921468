#include "review/render/text_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "absl/time/time.h"
#include "telemetry/format/quantity.h"
#include "telemetry/format/text.h"

namespace dwell::review {
namespace {

std::size_t Characters(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xc0) != 0x80; });
}

}  // namespace

void TextTable::Add(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = format::Printable(cell);
  rows_.push_back(std::move(cells));
}

void TextTable::AddHeadings(std::vector<std::string> cells) {
  Add(std::move(cells));
  ++heading_rows_;
}

bool TextTable::SaysAnything(std::size_t column) const {
  const auto body = std::span(rows_).subspan(heading_rows_);
  return body.empty() || std::ranges::any_of(body, [column](const std::vector<std::string>& row) {
           return column < row.size() && !row[column].empty() && row[column] != "-";
         });
}

std::vector<std::string> TextTable::Lines() const {
  std::vector<std::size_t> widths(alignment_.size());
  std::vector<bool> is_shown(alignment_.size());
  for (std::size_t i = 0; i < is_shown.size(); ++i) is_shown[i] = SaysAnything(i);
  for (const std::vector<std::string>& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], Characters(row[i]));
  }
  std::vector<std::string> lines;
  for (const std::vector<std::string>& row : rows_) {
    std::string& line = lines.emplace_back();
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (!is_shown[i]) continue;
      const std::string padding(widths[i] - Characters(row[i]), ' ');
      line += alignment_[i] == 'r' ? padding + row[i] : row[i] + padding;
      line += "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
  }
  return lines;
}

void TextTable::Print(std::ostream& out, std::string_view indent) const {
  for (const std::string& line : Lines()) out << (line.empty() ? "" : indent) << line << '\n';
}

std::string UsText(std::optional<double> us) { return us ? format::DurationText(*us) : "-"; }

std::string ShareText(double part, double whole) {
  if (whole <= 0) return "-";
  const double percent = 100 * part / whole;
  return percent > 0 && percent < 0.5 ? "<1%" : fmt::format("{:.0f}%", percent);
}

std::string NumberText(std::optional<double> number) {
  if (!number) return "-";
  if (*number >= 999.5 && *number < 1e18) return format::CountText(std::llround(*number));
  return fmt::format("{:.3g}", *number);
}

std::string TimeText(std::int64_t time_us) {
  return absl::FormatTime("%Y-%m-%d %H:%M:%E3S", absl::FromUnixMicros(time_us),
                          absl::UTCTimeZone());
}

std::string IsoTimeText(std::int64_t time_us) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E6SZ", absl::FromUnixMicros(time_us),
                          absl::UTCTimeZone());
}

std::string ResourceText(std::int64_t resource, std::string_view name) {
  return name.empty() ? std::to_string(resource) : fmt::format("{} ({})", resource, name);
}

std::string OnResource(std::string_view subject, bool matters, std::int64_t resource,
                       std::string_view name) {
  return matters ? fmt::format("{} on resource {}", subject, ResourceText(resource, name))
                 : std::string(subject);
}

std::string ThreadText(std::int64_t tid, std::string_view name) {
  return tid != 0 ? ResourceText(tid, name) : std::string(name);
}

std::string Plural(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format::CountText(count), noun, count == 1 ? "" : "s");
}

}  // namespace dwell::review
