#include "telemetry/report/event_metrics.h"

#include <fmt/format.h>

#include <cmath>
#include <functional>
#include <map>

namespace dwell::internal {
namespace {

constexpr std::size_t kMetricsInALine = 4;

// From 0 for the same to 1 for nothing alike.
double Unlikeness(double value, std::optional<double> usual) {
  if (!usual || value == *usual) return 0;
  return std::abs(value - *usual) / (std::abs(value) + std::abs(*usual));
}

}  // namespace

MetricValues MetricsOf(const Counts& counts, const CounterSetup& counters) {
  MetricValues values;
  const pmu::Selection* selection = counters.metrics();
  if (selection == nullptr) return values;
  for (const pmu::MetricValue& metric : selection->Evaluate(counts.values, counts.seconds)) {
    values.emplace_back(selection->metrics()[values.size()].name, metric.value);
  }
  return values;
}

std::string MetricsText(const MetricValues& values, const MetricValues& usual,
                        const CounterSetup& counters) {
  std::multimap<double, std::string, std::greater<>> by_unlikeness;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto& [name, value] = values[i];
    if (!value) continue;
    const std::string_view unit = counters.metrics()->metrics()[i].unit == "%" ? "%" : "";
    std::string text = fmt::format("{} {:.3g}{}", name, *value, unit);
    if (usual[i].second) text += fmt::format(" (usually {:.3g}{})", *usual[i].second, unit);
    by_unlikeness.emplace(Unlikeness(*value, usual[i].second), std::move(text));
  }
  std::vector<std::string> texts;
  for (const auto& [unlikeness, text] : by_unlikeness) {
    if (texts.size() < kMetricsInALine) texts.push_back(text);
  }
  return texts.empty() ? "" : fmt::format("; {}", fmt::join(texts, ", "));
}

}  // namespace dwell::internal
