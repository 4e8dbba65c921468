#include "telemetry/diagnose/backlog.h"

#include <fmt/core.h>

#include <cmath>

#include "telemetry/format/quantity.h"
#include "telemetry/format/text.h"

namespace dwell::internal {
namespace {

constexpr std::uint64_t kFewestUsualTurns = 5;
constexpr double kLeastGrowth = 1.25;

// The place whose time in each turn grew most.
std::string_view WhereItGrew(const Turns& behind, const Turns& usual) {
  const auto growth_us = [&](double behind_us, double usual_us) {
    return behind_us / static_cast<double>(behind.count) -
           usual_us / static_cast<double>(usual.count);
  };
  double elsewhere_us = growth_us(behind.cost_us, usual.cost_us);
  std::pair<double, std::string_view> most;
  for (const auto& [name, us] : behind.bucket_us) {
    const auto before = usual.bucket_us.find(name);
    const double grown_us = growth_us(us, before != usual.bucket_us.end() ? before->second : 0);
    elsewhere_us -= grown_us;
    if (grown_us > most.first) most = {grown_us, name};
  }
  return most.first > elsewhere_us ? most.second : format::kInNoBucket;
}

}  // namespace

Turns Turns::Without(const Turns& some) const {
  if (count <= some.count) return {};
  Turns rest{count - some.count, std::max(0.0, cost_us - some.cost_us), bucket_us};
  for (const auto& [name, us] : some.bucket_us)
    rest.bucket_us[name] = std::max(0.0, rest.bucket_us[name] - us);
  return rest;
}

std::string ExplainBacklog(const Turns& behind, const Turns& usual, format::BacklogRecord& record) {
  record.count = behind.count;
  record.mean_cost_us = behind.cost_us / static_cast<double>(behind.count);
  record.per_second = std::round(static_cast<double>(behind.count) * 1e6 / record.length_us);
  if (usual.count >= kFewestUsualTurns && usual.cost_us > 0)
    record.usual_cost_us = usual.cost_us / static_cast<double>(usual.count);

  const auto count_text = [](double count) {
    return format::CountText(static_cast<std::uint64_t>(count));
  };
  std::string text =
      fmt::format("the daemon {} for {}, though each of its {} rounds of requests was short",
                  record.ended ? "did not catch up" : "has not caught up",
                  format::DurationText(record.length_us), format::CountText(behind.count));
  const double cost_growth = record.usual_cost_us ? record.mean_cost_us / *record.usual_cost_us : 0;
  const double rate_growth =
      record.usual_per_second ? record.per_second / std::max(*record.usual_per_second, 1.0) : 0;
  if (cost_growth >= std::max(rate_growth, kLeastGrowth)) {
    record.grew = WhereItGrew(behind, usual);
    return fmt::format(
        "{}; a round took {}, up from {}, {}", text, format::DurationText(record.mean_cost_us),
        format::DurationText(*record.usual_cost_us),
        record.grew == format::kInNoBucket ? "in its own code" : fmt::format("in {}", record.grew));
  }
  if (rate_growth >= kLeastGrowth) {
    record.grew = "rate";
    return fmt::format("{}; it served {} a second, up from {}", text, count_text(record.per_second),
                       count_text(*record.usual_per_second));
  }
  return fmt::format("{}; it served {} a second, in {} each", text, count_text(record.per_second),
                     format::DurationText(record.mean_cost_us));
}

}  // namespace dwell::internal
