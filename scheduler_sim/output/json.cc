#include <nlohmann/json.hpp>

#include "scheduler_sim/output/output.h"

namespace dwell::sim {
namespace {

using Json = nlohmann::ordered_json;

Json ResourceJson(std::size_t index, const ResourceOutcome& resource) {
  Json counts;
  Json counts_while_off;
  for (std::size_t kind = 0; kind < kEventNames.size(); ++kind) {
    if (kind >= kHandlerKinds && resource.events[kind] == 0) continue;
    counts[std::string(kEventNames[kind])] = resource.events[kind];
    counts_while_off[std::string(kEventNames[kind])] = resource.events_while_off[kind];
  }
  return {{"resource", index},
          {"produced", resource.delivery.produced},
          {"routed", resource.delivery.routed},
          {"delivered", resource.delivery.delivered},
          {"rebinds", resource.rebinds},
          {"holds", resource.holds},
          {"overloaded", resource.overloaded},
          {"events", counts},
          {"events_while_off", counts_while_off},
          {"violations", resource.delivery.violations}};
}

Json FaultJson(const FaultSpec& fault, std::uint64_t strikes) {
  return {{"kind", NameOf(fault.kind)},
          {"resource", fault.resource},
          {"event", NameOf(NameOf(fault.site).event)},
          {"bucket", fault.bucket() ? Json(*fault.bucket()) : Json()},
          {"duration_us", InMicroseconds(fault.duration)},
          {"injected", strikes}};
}

Json DwellJson(const Snapshot& snapshot) {
  Json counts = Json::array();
  for (const EventStats& stats : snapshot.events) {
    counts.push_back({{"resource", stats.resource},
                      {"event", stats.event},
                      {"count", stats.count},
                      {"slow", stats.slow}});
  }
  return {{"events", counts},
          {"slow_written", snapshot.health.slow_written},
          {"slow_suppressed", snapshot.health.slow_suppressed},
          {"slow_dropped", snapshot.health.slow_dropped}};
}

}  // namespace

std::string OutcomeJson(const Workload& workload, const Outcome& outcome,
                        const Snapshot& snapshot) {
  Json json = {{"ok", outcome.ok()},
               {"interrupted", outcome.interrupted},
               {"seed", workload.seed},
               {"elapsed_s", outcome.seconds()},
               {"produced", outcome.Total(&Delivery::produced)},
               {"routed", outcome.Total(&Delivery::routed)},
               {"delivered", outcome.Total(&Delivery::delivered)},
               {"delivered_per_s", outcome.PerSecond(&Delivery::delivered)},
               {"bytes_per_s", outcome.PerSecond(&Delivery::delivered_bytes)},
               {"resources", Json::array()},
               {"faults", Json::array()},
               {"dwell", DwellJson(snapshot)}};
  Latencies latencies;
  for (const ResourceOutcome& resource : outcome.resources)
    latencies.Add(resource.delivery.latencies);
  for (const int percent : {50, 90, 99}) {
    const std::optional<double> us = latencies.PercentileUs(percent);
    json["latency_us"]["p" + std::to_string(percent)] = us ? Json(*us) : Json();
  }
  for (std::size_t i = 0; i < outcome.resources.size(); ++i) {
    json["resources"].push_back(ResourceJson(i, outcome.resources[i]));
  }
  for (std::size_t i = 0; i < workload.faults.size(); ++i) {
    json["faults"].push_back(FaultJson(workload.faults[i], outcome.strikes[i]));
  }
  return json.dump(2) + '\n';
}

}  // namespace dwell::sim
