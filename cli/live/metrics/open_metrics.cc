#include "cli/live/metrics/open_metrics.h"

#include "absl/strings/str_split.h"

namespace dwell::live {

std::string ToOpenMetrics(const std::string& text,
                          const std::map<std::string, std::string, std::less<>>& exemplars) {
  std::string out;
  for (const absl::string_view part : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    std::string line(part);
    if (line.starts_with('#')) {
      // A counter's family is named without its suffix.
      constexpr std::string_view kSuffix = "_total";
      const std::size_t name_end = std::min(line.find(' ', sizeof "# HELP"), line.size());
      if (std::string_view(line).substr(0, name_end).ends_with(kSuffix))
        line.erase(name_end - kSuffix.size(), kSuffix.size());
    } else if (const auto found = exemplars.find(std::string_view(line).substr(0, line.rfind(' ')));
               found != exemplars.end()) {
      line += " # " + found->second;
    }
    out += line + '\n';
  }
  return out + "# EOF\n";
}

}  // namespace dwell::live
