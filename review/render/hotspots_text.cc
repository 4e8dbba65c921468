#include "review/render/hotspots_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <span>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "review/render/text_table.h"
#include "telemetry/format/text.h"

namespace dwell::review {
namespace {

constexpr std::int64_t kContextLines = 3;
constexpr std::uintmax_t kMaxSourceBytes = 16 << 20;

std::span<const Hotspot> Top(const std::vector<Hotspot>& spots, std::size_t top) {
  return {spots.data(), std::min(top, spots.size())};
}

std::string Evidence(const Hotspot& spot) {
  if (spot.sampled_us > 0 && spot.site_us > 0) return "both";
  return spot.sampled_us > 0 ? "samples" : "bucket";
}

std::string CsvCell(const std::string& text) {
  const std::string printable = format::Printable(text);
  const std::size_t first = printable.find_first_not_of(' ');
  const bool formula =
      first != printable.npos && std::string_view("=+-@").find(printable[first]) != printable.npos;
  return fmt::format("\"{}{}\"", formula ? "'" : "",
                     absl::StrReplaceAll(printable, {{"\"", "\"\""}}));
}

std::vector<std::string> ReadSource(const std::string& file,
                                    const std::vector<std::string>& folders) {
  std::vector<std::string> candidates;
  for (const std::string& folder : folders) {
    for (std::size_t at = 0; at != file.npos; at = file.find('/', at + 1))
      candidates.push_back(folder + "/" + file.substr(at));
  }
  candidates.push_back(file);
  std::vector<std::string> lines;
  for (const std::string& path : candidates) {
    if (std::error_code error; std::filesystem::file_size(path, error) > kMaxSourceBytes) continue;
    std::ifstream stream(path);
    for (std::string line; std::getline(stream, line);)
      lines.push_back(absl::StrReplaceAll(line, {{"\t", "    "}, {"\r", ""}}));
    break;
  }
  return lines;
}

}  // namespace

void RenderHotspotTable(const Hotspots& hotspots, std::size_t top, std::ostream& out) {
  for (const bool by_line : {true, false}) {
    TextTable table("rrlll");
    table.AddHeadings({"time", "share", "from", by_line ? "line" : "file", "function"});
    for (const Hotspot& spot : Top(by_line ? hotspots.lines : hotspots.functions, top)) {
      std::string where(spot.place.file.empty() ? "-" : format::BaseName(spot.place.file));
      if (spot.place.line > 0) where += fmt::format(":{}", spot.place.line);
      table.Add({UsText(spot.total_us()), ShareText(spot.total_us(), hotspots.total_us),
                 Evidence(spot), where, spot.place.function});
    }
    table.Print(out << (by_line ? "By line\n" : "\nBy function\n"));
  }
  if (hotspots.modules.empty()) return;
  TextTable table("rrl");
  for (const Hotspot& spot : Top(hotspots.modules, top))
    table.Add({UsText(spot.total_us()), ShareText(spot.total_us(), hotspots.total_us),
               spot.place.function});
  table.Print(out << "\nOn a CPU, by program or library\n");
  const auto lacks_name = [](const Hotspot& spot) {
    return spot.place.function.find("+0x") != std::string::npos;
  };
  if (std::ranges::any_of(Top(hotspots.functions, top), lacks_name)) {
    out << "\nNAME+0x1a2b is a stripped function, by where it begins. Its debug package names it: "
           "NAME-dbgsym on "
           "Debian and Ubuntu, or `dnf debuginfo-install`.\n";
  }
}

void RenderHotspotCsv(const Hotspots& hotspots, std::ostream& out) {
  out << "by,total_us,sampled_us,file,line,function\r\n";
  for (const bool by_line : {true, false}) {
    for (const Hotspot& spot : by_line ? hotspots.lines : hotspots.functions) {
      out << fmt::format("{},{:.3f},{:.3f},{},{},{}\r\n", by_line ? "line" : "function",
                         spot.total_us(), spot.sampled_us, CsvCell(spot.place.file),
                         spot.place.line > 0 ? std::to_string(spot.place.line) : "",
                         CsvCell(spot.place.function));
    }
  }
}

void RenderFoldedStacks(const Hotspots& hotspots, std::ostream& out) {
  for (const auto& [stack, states] : hotspots.stacks) {
    const double us = states.total_us();
    if (us < 0.5) continue;
    std::vector<std::string> frames;
    for (const std::string& frame : stack)
      frames.push_back(absl::StrReplaceAll(format::Printable(frame), {{";", ":"}}));
    out << fmt::format("{} {:.0f}\n", absl::StrJoin(frames, ";"), std::round(us));
  }
}

void RenderAnnotatedSource(const Hotspots& hotspots, std::size_t top,
                           const std::vector<std::string>& folders, std::ostream& out) {
  std::vector<std::string> files;  // Hottest first.
  std::map<std::string, std::map<std::int64_t, double>> times;
  for (const Hotspot& spot : Top(hotspots.lines, top)) {
    if (spot.place.line <= 0) continue;
    if (!times.contains(spot.place.file)) files.push_back(spot.place.file);
    times[spot.place.file][spot.place.line] = spot.total_us();
  }
  for (const std::string& file : files) {
    const std::map<std::int64_t, double>& hot = times[file];
    const std::vector<std::string> source = ReadSource(file, folders);
    out << (&file == files.data() ? "" : "\n") << format::Printable(file);
    if (std::ssize(source) < hot.rbegin()->first) {
      out << (source.empty() ? " is not at hand" : " has changed")
          << "; name the right tree with --sources\n";
      continue;
    }
    TextTable table("rrrl");
    std::int64_t printed = 0;
    for (const auto& [middle, unused] : hot) {
      const std::int64_t first = std::max(middle - kContextLines, printed + 1);
      if (printed > 0 && first > printed + 1) table.Add({"", "", "..."});
      printed = std::min<std::int64_t>(middle + kContextLines, std::ssize(source));
      for (std::int64_t line = first; line <= printed; ++line) {
        const auto found = hot.find(line);
        table.Add({found != hot.end() ? UsText(found->second) : "",
                   found != hot.end() ? ShareText(found->second, hotspots.total_us) : "",
                   std::to_string(line), source[line - 1]});
      }
    }
    table.Print(out << '\n');
  }
}

}  // namespace dwell::review
