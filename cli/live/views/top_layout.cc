#include "cli/live/views/top_layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "cli/live/views/phrases.h"
#include "review/render/text_table.h"
#include "telemetry/format/quantity.h"
#include "telemetry/format/text.h"

namespace dwell::live {
namespace {

using ScreenLines = std::vector<ScreenLine>;

struct Column {
  const char* heading;
  int least_width;  // Of a window that shows it.
  int width;        // Fixed, so that columns stand still while the figures change.
};

constexpr int kFigureWidth = 7;
constexpr std::array<Column, 8> kFigureColumns = {{{"rate/s", 0, kFigureWidth},
                                                   {"slow", 43, 4},
                                                   {"delay p50", 100, 9},
                                                   {"delay p99", 54, 9},
                                                   {"delay max", 130, 9},
                                                   {"cost p50", 76, 8},
                                                   {"cost p99", 0, 8},
                                                   {"cost max", 110, 8}}};
constexpr int kLeastWidthForNames = 50;  // In the first column.
constexpr int kLeastWidthForShares = 64;
constexpr std::size_t kKeysShown = 10;

std::string ShortName(std::string_view name, int window_width) {
  const std::string text = format::Printable(name);
  // The columns that every window shows take 24 characters.
  const std::size_t limit = std::max(window_width / 4, std::clamp(window_width - 24, 4, 13));
  return text.size() <= limit ? text : std::string(format::CutAtCharacter(text, limit - 1)) + "~";
}

// Cuts at a separator, since half of a figure reads as another figure.
std::string Clipped(const std::string& text, int width, std::string_view separator) {
  std::size_t end = 0;
  for (int seen = 0; end < text.size(); ++end) {
    if ((text[end] & 0xc0) != 0x80 && seen++ >= width) break;
  }
  if (end == text.size()) return text;
  const std::size_t gap = text.rfind(separator, end);
  return text.substr(0, gap == std::string::npos ? end : gap);
}

// Breaks between words where it can. The lines after the first are indented.
void AddWrapped(std::string_view raw, Style style, int width, ScreenLines& lines) {
  const std::string indent(width > 20 ? 4 : 0, ' ');
  std::string text = format::Printable(raw);
  for (std::size_t kept = 0; width > 0; kept = indent.size()) {
    std::string line = Clipped(text, width, " ");
    if (line.find_first_not_of(' ', kept) == line.npos) line = Clipped(text, width, "\n");
    const std::size_t rest = text.find_first_not_of(' ', line.size());
    lines.push_back({std::move(line), style});
    if (rest == text.npos) return;
    text.replace(0, rest, indent);
  }
}

// The heading, then a line for each series.
ScreenLines SeriesLines(const format::StatsReply& stats, const Interval& interval, int width) {
  // A quiet interval has no figures, which is not the same as unknown ones.
  const auto us_text = [](std::optional<double> us) { return us ? review::UsText(us) : ""; };
  const bool has_delays = std::ranges::any_of(
      stats.events, [](const format::LiveSeries& series) { return series.delay.count > 0; });
  const auto shown = [&](const Column& column) {
    return width >= column.least_width &&
           (has_delays || !std::string_view(column.heading).starts_with("delay"));
  };
  review::TextTable table("rl" + std::string(std::ranges::count_if(kFigureColumns, shown), 'r') +
                          "l");
  bool is_first = true;
  const auto add = [&](std::vector<std::string> cells, const std::array<std::string, 8>& figures,
                       const std::string& shares) {
    for (std::size_t i = 0; i < figures.size(); ++i) {
      const Column& column = kFigureColumns[i];
      if (shown(column)) cells.push_back(fmt::format("{:>{}}", figures[i], column.width));
    }
    if (width >= kLeastWidthForShares) cells.push_back(shares);
    is_first ? table.AddHeadings(std::move(cells)) : table.Add(std::move(cells));
    is_first = false;
  };

  const bool has_names = width >= kLeastWidthForNames;
  std::array<std::string, 8> headings;
  std::ranges::transform(kFigureColumns, headings.begin(), &Column::heading);
  add({ResourceIn(stats, 0).empty() ? "" : "res", "event"}, headings, "buckets");
  ScreenLines lines = {{.style = Style::kHeading}};
  for (const format::LiveSeries& series : interval.events) {
    // A resource that is off counts nothing, which is not a rate of zero.
    const bool off = series.setting.mode == "off" && series.count == 0;
    const double per_second = static_cast<double>(series.count) * 1e6 / interval.length_us;
    add({ShortName(has_names || ResourceIn(stats, series.resource).empty()
                       ? ResourceIn(stats, series.resource)
                       : std::to_string(series.resource),
                   width),
         ShortName(series.event, width)},
        {off ? "off" : review::NumberText(per_second), off ? "" : format::CountText(series.slow),
         us_text(series.delay.p50_us), us_text(series.delay.p99_us), us_text(series.delay.max_us),
         us_text(series.cost.p50_us), us_text(series.cost.p99_us), us_text(series.cost.max_us)},
        BucketSharesText(series));
    lines.push_back({.style = series.slow > 0     ? Style::kWarning
                              : series.count == 0 ? Style::kFaint
                                                  : Style::kPlain});
  }
  // These have no delay, and their totals stand under the costs.
  const auto add_other = [&](std::string_view kind, std::string_view name,
                             const format::Figures& times, std::uint64_t slow,
                             const std::string& shares) {
    add({has_names ? ShortName(kind, width) : "", ShortName(name, width)},
        {review::NumberText(static_cast<double>(times.count) * 1e6 / interval.length_us),
         format::CountText(slow), "", "", "", us_text(times.p50_us), us_text(times.p99_us),
         us_text(times.max_us)},
        shares);
    lines.push_back({.style = slow > 0           ? Style::kWarning
                              : times.count == 0 ? Style::kFaint
                                                 : Style::kPlain});
  };
  for (const format::LiveFlow& flow : interval.flows)
    add_other("flow", flow.flow, flow.total, flow.slow, PartSharesText(flow));
  for (const format::KeyFigures& key :
       std::span(interval.keys).first(std::min(interval.keys.size(), kKeysShown)))
    add_other(key.key, key.name, key.time_us, key.slow, key.of_flows ? "its flows" : "its events");
  const std::vector<std::string> texts = table.Lines();
  for (std::size_t i = 0; i < lines.size(); ++i) lines[i].text = Clipped(texts[i], width, "  ");
  return lines;
}

// The events that are overdue now, then the latest slow ones.
ScreenLines TroubleLines(const format::StatsReply& stats, int width) {
  review::TextTable table("rrlrll");
  std::vector<Style> styles;
  for (const format::InFlight& event : stats.in_flight) {
    if (event.age_us <= event.threshold_us) continue;
    const std::string wait = WaitText(event);
    table.Add({"now", ShortName(ResourceIn(stats, event.resource), width),
               ShortName(event.event, width), review::UsText(event.age_us), "RUNNING",
               fmt::format("on thread {}{}{}", review::ThreadText(event.tid, event.thread_name),
                           wait.empty() ? "" : ", ", wait)});
    styles.push_back(Style::kWarning);
  }
  for (const format::ListedSlow& event : stats.latest) {
    table.Add({AgeText(event.age_us) + " ago", ShortName(ResourceIn(stats, event.resource), width),
               ShortName(event.event, width),
               review::UsText(event.delay_us.value_or(0) + event.cost_us),
               std::string(format::NameOf(event.verdict)), std::string(event.why)});
  }
  for (const format::ListedFlow& flow : stats.latest_flows) {
    table.Add({AgeText(flow.age_us) + " ago", "", ShortName(flow.flow, width),
               review::UsText(flow.total_us), "flow", std::string(flow.why)});
  }
  const std::string verdicts = VerdictCountsText(stats);
  ScreenLines lines = {
      {"slow records: " + (verdicts.empty() ? "none" : verdicts), Style::kHeading}};
  const std::vector<std::string> texts = table.Lines();
  styles.resize(texts.size(), Style::kPlain);
  for (std::size_t i = 0; i < texts.size(); ++i) AddWrapped(texts[i], styles[i], width, lines);
  return lines;
}

std::string ActivityText(const TopState& state) {
  const format::StatsReply& stats = *state.stats;
  std::uint64_t events = 0;
  for (const format::LiveSeries& series : state.interval.events) events += series.count;
  const std::string length = fmt::format("{:.1f} s", state.interval.length_us / 1e6);
  if (events > 0) return fmt::format("LIVE  {} in {}", review::Plural(events, "event"), length);
  if (stats.mode == "off" && OtherModes(stats).empty()) return "OFF  not measuring";
  const bool stuck = std::ranges::any_of(stats.in_flight, [](const format::InFlight& event) {
    return event.age_us > event.threshold_us;
  });
  return fmt::format("{}  no event ended in {}", stuck ? "STUCK" : "QUIET", length);
}

// Old figures would pass for live ones, so a daemon that doesn't answer has none.
ScreenLines FailureLines(const TopState& state, int width) {
  std::string title = absl::IsUnavailable(state.failure) ? "DOWN" : "NO ANSWER";
  if (state.stats) title += fmt::format("  last seen {} ago", AgeText(state.silent_us));
  ScreenLines lines = {{title, Style::kAlarm}};
  AddWrapped(std::string(state.failure.message()), Style::kPlain, width, lines);
  if (state.stats) lines.push_back({"It was " + DaemonText(*state.stats), Style::kFaint});
  return lines;
}

ScreenLines LiveLines(TopState& state, int width, int height, std::string& footer) {
  const format::StatsReply& stats = *state.stats;
  ScreenLines lines = {{ActivityText(state) + "  |  " + DaemonText(stats), Style::kTitle},
                       {ModeText(stats)}};
  const bool roomy = height >= 15;
  if (const std::string losses = LossesText(stats); roomy && !losses.empty()) {
    lines.push_back({"not recorded: " + losses, Style::kFaint});
  }
  if (roomy) lines.emplace_back();

  const ScreenLines series = SeriesLines(stats, state.interval, width);
  const ScreenLines trouble = TroubleLines(stats, width);
  // The series come first, but leave the slow events up to a third of the room.
  const int room = height - static_cast<int>(lines.size()) - 1;
  const int kept = room < 6 ? 0 : std::min(room / 3, static_cast<int>(trouble.size()) + roomy);
  const int total = static_cast<int>(series.size()) - 1;
  const int rows = std::clamp(room - kept, 0, total);
  state.first_row = std::clamp(state.first_row, 0, total - rows);
  if (rows < total) {
    footer =
        fmt::format("{}-{}/{} j/k  {}", state.first_row + 1, state.first_row + rows, total, footer);
  }
  lines.push_back(series.front());
  const auto first = series.begin() + 1 + state.first_row;
  lines.insert(lines.end(), first, first + rows);
  if (roomy) lines.emplace_back();
  lines.insert(lines.end(), trouble.begin(), trouble.end());
  return lines;
}

}  // namespace

ScreenLines LayOutTop(TopState& state, int width, int height) {
  const int body = height > 3 ? height - 1 : std::max(height, 0);
  std::string footer = "q quit  p profile  w watch  o off";
  ScreenLines lines = {{"Connecting", Style::kTitle}};
  if (!state.failure.ok()) {
    lines = FailureLines(state, width);
    footer = "q quit  (still trying)";
  } else if (state.stats) {
    lines = LiveLines(state, width, body, footer);
  }
  lines.resize(body);
  if (body < height) {
    lines.push_back(state.notice.empty() ? ScreenLine{footer, Style::kFaint}
                                         : ScreenLine{state.notice, Style::kWarning});
  }
  for (ScreenLine& line : lines) line.text = Clipped(format::Printable(line.text), width, " ");
  return lines;
}

}  // namespace dwell::live
