#include "review/render/diff_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "review/render/text_table.h"
#include "telemetry/format/text.h"

namespace dwell::review {
namespace {

// A smaller change in a mean is not worth a sentence.
constexpr double kNotableChange = 0.1;
constexpr double kNotableTailRatio = 2;

using Sides = std::array<const SeriesFigures*, 2>;

std::string ChangeText(std::optional<double> before, std::optional<double> after) {
  if (!before || !after || *before == *after) return "";
  if (*before == 0) return "new";
  const double ratio = *after / *before;
  if (std::abs(ratio - 1) < 0.005) return "";
  if (ratio >= 100) return NumberText(ratio) + "x";
  return ratio >= 3 ? fmt::format("{:.1f}x", ratio) : fmt::format("{:+.0f}%", (ratio - 1) * 100);
}

// The time in each bucket for each event of the type, so that the parts add up to the mean cost.
std::map<std::string, std::array<double, 2>> PartsPerEvent(const Sides& sides) {
  std::map<std::string, std::array<double, 2>> parts;
  for (const int side : {0, 1}) {
    const auto events = static_cast<double>(sides[side]->count);
    for (const auto& [name, bucket] : sides[side]->buckets)
      parts[name][side] += bucket.total_us.value() / events;
    parts["(other)"][side] += sides[side]->UnbucketedUs() / events;
  }
  return parts;
}

std::string Explanation(const std::string& name, std::string_view figure, const Histogram& before,
                        const Histogram& after,
                        const std::map<std::string, std::array<double, 2>>& parts) {
  const double before_us = before.MeanUs().value_or(0);
  const double after_us = after.MeanUs().value_or(0);
  const double change_us = after_us - before_us;
  if (std::abs(change_us) <= before_us * kNotableChange || parts.empty()) return "";

  const auto moved = [change_us](const auto& part) {
    return (part.second[1] - part.second[0]) / change_us;
  };
  const auto most = std::max_element(parts.begin(), parts.end(), [&](const auto& a, const auto& b) {
    return moved(a) < moved(b);
  });
  return fmt::format("{}: the mean {} went from {} to {} ({}), and {} explains {} of that.", name,
                     figure, UsText(before_us), UsText(after_us), ChangeText(before_us, after_us),
                     most->first == "(other)" ? "the rest of its work" : most->first,
                     ShareText(std::min(moved(*most), 1.0), 1));
}

std::string DelayChange(const std::string& name, const Sides& sides) {
  const std::optional<double> before_us = sides[0]->delay.PercentileUs(99);
  const std::optional<double> after_us = sides[1]->delay.PercentileUs(99);
  if (!before_us || !after_us ||
      std::max(*before_us, *after_us) <= kNotableTailRatio * std::min(*before_us, *after_us)) {
    return "";
  }
  return fmt::format("{}: the p99 delay went from {} to {} ({}).", name, UsText(before_us),
                     UsText(after_us), ChangeText(before_us, after_us));
}

// Returns the finding, if there is one.
std::string CompareFlows(const std::string& name, const FlowFigures& before,
                         const FlowFigures& after, TextTable& table) {
  const auto row = [&table](const std::string& label, const auto& text, std::optional<double> from,
                            std::optional<double> to) {
    table.Add({"  " + label, text(from), text(to), ChangeText(from, to)});
  };
  table.Add({});
  table.Add({name, "before", "after", "change"});
  row("flows", NumberText, before.count, after.count);
  row("slow", NumberText, before.slow, after.slow);
  for (const int percent : {50, 99})
    row(fmt::format("total p{}", percent), UsText, before.total.PercentileUs(percent),
        after.total.PercentileUs(percent));
  row("total max", UsText, before.total.max_us, after.total.max_us);
  row("total mean", UsText, before.total.MeanUs(), after.total.MeanUs());
  std::map<std::string, std::array<double, 2>> parts;
  for (const FlowFigures* side : {&before, &after}) {
    for (const auto& [label, times] : side->Parts())
      parts["time " + label][side == &after ? 1 : 0] =
          times->total_us.value() / static_cast<double>(side->count);
  }
  for (const auto& [label, us] : parts) row("  " + label, UsText, us[0], us[1]);
  return Explanation(name, "total", before.total, after.total, parts);
}

void AddFlows(const Flows (&flows)[2], std::vector<std::string>& findings, TextTable& table) {
  std::map<std::string, std::array<const FlowFigures*, 2>> both;
  for (const int side : {0, 1}) {
    for (const auto& [type, figures] : flows[side].types) {
      if (figures.count > 0) both["the flow " + type][side] = &figures;
    }
  }
  for (const auto& [name, sides] : both) {
    const std::string finding =
        sides[0] != nullptr && sides[1] != nullptr
            ? CompareFlows(name, *sides[0], *sides[1], table)
            : fmt::format("{} ran only {}.", name, sides[0] != nullptr ? "before" : "after");
    if (!finding.empty()) findings.push_back("T" + finding.substr(1));
  }
}

void AddRows(const std::string& name, const Sides& sides, TextTable& table) {
  const auto row = [&](const std::string& label, const auto& text, const auto& figure) {
    const std::optional<double> before = figure(*sides[0]);
    const std::optional<double> after = figure(*sides[1]);
    if (before || after)
      table.Add({"  " + label, text(before), text(after), ChangeText(before, after)});
  };
  table.Add({});
  table.Add({name, "before", "after", "change"});
  row("events", NumberText,
      [](const SeriesFigures& side) { return static_cast<double>(side.count); });
  row("slow", NumberText, [](const SeriesFigures& side) { return static_cast<double>(side.slow); });
  for (const int percent : {50, 99}) {
    row(fmt::format("delay p{}", percent), UsText,
        [=](const SeriesFigures& side) { return side.delay.PercentileUs(percent); });
  }
  for (const int percent : {50, 99}) {
    row(fmt::format("cost p{}", percent), UsText,
        [=](const SeriesFigures& side) { return side.cost.PercentileUs(percent); });
  }
  row("cost max", UsText, [](const SeriesFigures& side) { return side.cost.max_us; });
  row("cost mean", UsText, [](const SeriesFigures& side) { return side.cost.MeanUs(); });
  for (const auto& [bucket, us] : PartsPerEvent(sides)) {
    table.Add({"    " + bucket, UsText(us[0]), UsText(us[1]), ChangeText(us[0], us[1])});
  }
}

}  // namespace

void RenderDiff(const Latencies (&events)[2], const Flows (&flows)[2], const Resources& resources,
                std::ostream& out) {
  std::map<SeriesKey, Sides> both;
  for (const int side : {0, 1}) {
    for (const auto& [key, figures] : events[side].series) {
      if (figures.count > 0) both[key][side] = &figures;
    }
  }
  std::vector<std::string> findings;
  std::vector<std::string> delays;
  TextTable table("lrrr");
  for (const auto& [key, sides] : both) {
    const std::string name = OnResource(std::get<1>(key), resources.matter, std::get<0>(key),
                                        sides[sides[1] != nullptr ? 1 : 0]->resource_name);
    if (sides[0] == nullptr || sides[1] == nullptr) {
      findings.push_back(
          fmt::format("{} ran only {}.", name, sides[0] != nullptr ? "before" : "after"));
      continue;
    }
    if (std::string finding =
            Explanation(name, "cost", sides[0]->cost, sides[1]->cost, PartsPerEvent(sides));
        !finding.empty())
      findings.push_back(std::move(finding));
    if (std::string finding = DelayChange(name, sides); !finding.empty())
      delays.push_back(std::move(finding));
    AddRows(name, sides, table);
  }
  if (findings.empty())
    findings.push_back(
        fmt::format("No mean cost changed by more than {}.", ShareText(kNotableChange, 1)));
  findings.insert(findings.end(), delays.begin(), delays.end());
  AddFlows(flows, findings, table);
  for (const std::string& finding : findings) out << format::Printable(finding) << '\n';
  table.Print(out, "");
}

}  // namespace dwell::review
