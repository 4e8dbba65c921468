// What flows and keys add to events, and what the same spans cost in OpenTelemetry.

#include <benchmark/benchmark.h>
#include <dwell/dwell.h>

#include <array>

#include "bench/hot_path/jobs.h"
#include "bench/measure.h"

#ifdef DWELL_HAS_OPENTELEMETRY
#include <opentelemetry/sdk/trace/processor.h>
#include <opentelemetry/sdk/trace/span_data.h>
#include <opentelemetry/sdk/trace/tracer_provider.h>
#endif

namespace dwell::bench {
namespace {

const FlowType kPublish = RegisterFlow("publish");
const KeyType kTopic = RegisterKey("topic");
const std::array<EventType, 4> kStages = {RegisterEvent("read"), RegisterEvent("route"),
                                          RegisterEvent("commit"), RegisterEvent("ack")};

// Each has a delay, as a stage has. Their stamp is shared, so that it costs nothing.
void FourEvents(int times) {
  ProfileManager& profile = ProfileManager::Get(0);
  Tick ready_at = kNoTick;
  for (int i = 0; i < times; ++i) {
    if (i % 128 == 0) ready_at = Now();
    for (const EventType type : kStages) const Event event(profile, type, ready_at);
  }
}

void FourStages(int times) {
  ProfileManager& profile = ProfileManager::Get(0);
  for (int i = 0; i < times; ++i) {
    Flow flow(kPublish);
    for (const EventType type : kStages) const Event event(profile, type, flow);
    flow.End();
  }
}

template <bool kHasKey>
void OneEvent(int times) {
  static const std::array<std::string, 4> kTopics = {"orders/eu-west", "orders/us-east", "audit",
                                                     "metrics/host-17"};
  ProfileManager& profile = ProfileManager::Get(0);
  for (int i = 0; i < times; ++i) {
    Event event(profile, kStages[0]);
    if constexpr (kHasKey) event.Key(kTopic, kTopics[i % kTopics.size()]);
  }
}

#ifdef DWELL_HAS_OPENTELEMETRY
namespace sdk = opentelemetry::sdk::trace;

struct Discard : sdk::SpanProcessor {
  std::unique_ptr<sdk::Recordable> MakeRecordable() noexcept override {
    return std::make_unique<sdk::SpanData>();
  }
  void OnStart(sdk::Recordable& /*span*/,
               const opentelemetry::trace::SpanContext& /*parent*/) noexcept override {}
  void OnEnd(std::unique_ptr<sdk::Recordable>&& /*span*/) noexcept override {}
  bool ForceFlush(std::chrono::microseconds /*timeout*/) noexcept override { return true; }
  bool Shutdown(std::chrono::microseconds /*timeout*/) noexcept override { return true; }
};

void FiveSpans(int times) {
  static sdk::TracerProvider provider(std::make_unique<Discard>());
  const auto tracer = provider.GetTracer("bench", "1");
  for (int i = 0; i < times; ++i) {
    const auto publish = tracer->StartSpan("publish");
    opentelemetry::trace::StartSpanOptions child;
    child.parent = publish->GetContext();
    for (const char* name : {"read", "route", "commit", "ack"})
      tracer->StartSpan(name, child)->End();
    publish->End();
  }
}
#endif

}  // namespace

std::vector<Job> FlowJobs() {
  return {
      {.name = "flow/added", .loop = FourStages, .reference = BareReads<4>, .less = FourEvents},
      {.name = "key/added",
       .loop = OneEvent<true>,
       .reference = BareReads<2>,
       .less = OneEvent<false>},
#ifdef DWELL_HAS_OPENTELEMETRY
      {.name = "flow/whole_to_opentelemetry", .loop = FourStages, .reference = FiveSpans},
#endif
  };
}

}  // namespace dwell::bench
