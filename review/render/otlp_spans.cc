#include "review/render/otlp_spans.h"

#include <fmt/format.h>

#include "telemetry/format/text.h"
#include "telemetry/format/trace_ids.h"

namespace dwell::review {
namespace {

using SpanJson = nlohmann::ordered_json;

constexpr int kInternalSpan = 1;
constexpr std::size_t kMostPrograms = 10'000;

class Attributes {
 public:
  // An empty text is left out.
  Attributes& Add(std::string_view key, std::string_view text) {
    return text.empty() ? *this : Put(key, "stringValue", text);
  }
  Attributes& Add(std::string_view key, double number) { return Put(key, "doubleValue", number); }
  // OTLP's JSON has 64-bit integers as text.
  Attributes& Add(std::string_view key, std::int64_t number) {
    return Put(key, "intValue", std::to_string(number));
  }
  template <typename T>
  Attributes& Add(std::string_view key, const std::optional<T>& value) {
    return value ? Add(key, static_cast<double>(*value)) : *this;
  }

  Attributes& AddTags(const format::Named<std::string_view>& tags) {
    for (const auto& [key, value] : tags) Add(fmt::format("dwell.tag.{}", key), value);
    return *this;
  }

  SpanJson list = SpanJson::array();

 private:
  Attributes& Put(std::string_view key, const char* type, const SpanJson& value) {
    list.push_back({{"key", key}, {"value", {{type, value}}}});
    return *this;
  }
};

// `after_us` after the record's time.
std::string UnixNanos(const format::Origin& record, double after_us) {
  const double bounded_us = std::clamp(after_us, -1e15, 1e15);
  const std::int64_t time_us = std::clamp<std::int64_t>(record.time.us, 0, 8'000'000'000'000'000);
  return std::to_string(
      std::max<std::int64_t>(time_us * 1000 + std::llround(bounded_us * 1000), 0));
}

struct SpanPlace {
  std::string trace_id;
  std::string span_id;
  std::string parent_id;
  double from_us;  // These two are after the record's time.
  double to_us;
};

SpanJson MakeSpan(const format::Origin& record, const SpanPlace& place, std::string_view name,
                  const Attributes& attributes) {
  SpanJson span = {{"traceId", place.trace_id}, {"spanId", place.span_id}};
  if (!place.parent_id.empty()) span["parentSpanId"] = place.parent_id;
  span.update({{"name", name},
               {"kind", kInternalSpan},
               {"startTimeUnixNano", UnixNanos(record, place.from_us)},
               {"endTimeUnixNano", UnixNanos(record, place.to_us)},
               {"attributes", attributes.list}});
  return span;
}

// To the span of a slow event, which is in a trace of its own.
SpanJson LinksTo(const std::string& event_id) {
  return SpanJson::array({{{"traceId", format::TraceIdOf(event_id)},
                           {"spanId", format::SpanIdOf(event_id)},
                           {"attributes", Attributes().Add("dwell.id", event_id).list}}});
}

bool IsHexId(std::string_view text, std::size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == text.npos &&
         text.find_first_not_of('0') != text.npos;
}

}  // namespace

void OtlpSpans::Keep(const format::Origin& origin, const SpanJson& span) {
  const auto program = programs_.find(origin.run);
  Attributes resource;
  resource
      .Add("service.name", !service_.empty()            ? service_
                           : program != programs_.end() ? program->second
                                                        : "unknown_service")
      .Add("service.instance.id", origin.run)
      .Add("host.name", origin.host)
      .Add("process.pid", origin.pid);
  const auto text_of = [](const SpanJson& json) {
    return json.dump(-1, ' ', /*ensure_ascii=*/true, SpanJson::error_handler_t::replace);
  };
  spans_.push_back({text_of({{"attributes", resource.list}}), text_of(span)});
  bytes_ += spans_.back().span.size() + spans_.back().resource.size();
}

void OtlpSpans::AddEvent(const format::SlowRecord& event) {
  const std::string id = format::EventIdText(event.run, event.thread_index, event.seq);
  Attributes attributes;
  attributes.Add("dwell.id", id)
      .Add("dwell.why", event.why)
      .Add("dwell.verdict", format::NameOf(event.verdict))
      .Add("dwell.resource", event.resource)
      .Add("dwell.resource_name", event.resource_name)
      .Add("dwell.delay_us", event.delay_us)
      .Add("dwell.cost_us", event.cost_us.value)
      .Add("thread.id", event.tid)
      .Add("thread.name", event.thread_name)
      .AddTags(event.tags);
  for (const auto& [name, bucket] : event.buckets)
    attributes.Add(fmt::format("dwell.bucket.{}_us", name), bucket.total_us.value);
  if (event.gathered.code && !event.gathered.code->path.empty())
    attributes.Add("code.function.name", event.gathered.code->path[0]);

  SpanJson span = MakeSpan(
      event,
      {format::TraceIdOf(id), format::SpanIdOf(id), "", -event.delay_us.value_or(0), event.cost_us},
      event.event, attributes);
  for (const format::RankedCause& cause : event.causes) {
    span["events"].push_back(
        {{"timeUnixNano", UnixNanos(event, 0)},
         {"name",
          cause.detail == format::kSuspended ? cause.detail : format::NameOf(cause.verdict)},
         {"attributes", Attributes()
                            .Add("dwell.took_us", cause.took_us.value)
                            .Add("dwell.place", cause.place)
                            .Add("code.function.name", cause.function)
                            .Add("dwell.on", cause.on)
                            .list}});
  }
  if (const std::optional<format::OtherEvent>& culprit = event.wave.culprit)
    span["links"] = LinksTo(format::EventIdText(event.run, event.thread_index, culprit->seq));
  Keep(event, span);
}

void OtlpSpans::AddFlow(const format::SlowFlowRecord& flow) {
  const std::string id = format::FlowIdText(flow.run, flow.number);
  const bool is_in_trace = IsHexId(flow.trace_id, 32) && IsHexId(flow.parent_span_id, 16);
  const SpanPlace whole{is_in_trace ? std::string(flow.trace_id) : format::TraceIdOf(id),
                        format::SpanIdOf(id), std::string(is_in_trace ? flow.parent_span_id : ""),
                        0, flow.total_us};
  Attributes attributes;
  attributes.Add("dwell.id", id)
      .Add("dwell.why", flow.why)
      .Add("dwell.cause", flow.cause.where)
      .AddTags(flow.tags);
  for (const format::Stage& stage : flow.stages) {
    if (!stage.begin_us) attributes.Add("dwell.other_stages_us", stage.delay_us + stage.cost_us);
  }
  Keep(flow, MakeSpan(flow, whole, flow.flow, attributes));

  int parts = 0;
  const auto add = [&](std::string_view name, double from_us, double us, const Attributes& own,
                       const std::string& link) {
    const SpanPlace place{whole.trace_id, format::SpanIdOf(id, std::to_string(++parts)),
                          whole.span_id, std::max(from_us, 0.0),
                          std::min<double>(from_us + us, flow.total_us)};
    SpanJson span = MakeSpan(flow, place, name, own);
    if (!link.empty()) span["links"] = LinksTo(link);
    Keep(flow, span);
  };
  for (const format::Stage& stage : flow.stages) {
    if (!stage.begin_us || !flow.begin_us) continue;
    const double begin_us = *stage.begin_us - *flow.begin_us;
    const std::string event_id =
        format::EventIdText(flow.run, stage.thread_index.value_or(0), stage.seq.value_or(0));
    if (const std::optional<format::OtherEvent>& behind = stage.behind; stage.delay_us > 0) {
      add(stage.waited_for.empty() ? fmt::format("queued for {}", stage.event)
                                   : fmt::format("waiting for {}", stage.waited_for),
          begin_us - stage.delay_us, stage.delay_us,
          Attributes().Add("dwell.behind", behind ? behind->event : ""),
          behind ? format::EventIdText(flow.run, behind->thread_index.value_or(0), behind->seq)
                 : "");
    }
    Attributes own;
    own.Add("dwell.id", event_id).Add("thread.name", stage.thread_name);
    add(stage.event, begin_us, stage.cost_us, own, stage.is_slow == true ? event_id : "");
  }
  if (!flow.tail_waited_for.empty())
    add(fmt::format("waiting for {}", flow.tail_waited_for), flow.total_us - flow.tail_us,
        flow.tail_us, {}, "");
}

void OtlpSpans::Add(const Record& record) {
  if (const auto* event = GetIf<format::SlowRecord>(record)) AddEvent(*event);
  if (const auto* flow = GetIf<format::SlowFlowRecord>(record)) AddFlow(*flow);
  if (const auto* header = GetIf<format::HeaderRecord>(record);
      header != nullptr && !header->program.empty()) {
    if (programs_.size() == kMostPrograms) programs_.erase(programs_.begin());
    programs_[std::string(header->run)] = header->program;
  }
}

std::vector<OtlpSpans::Span> OtlpSpans::Take() {
  bytes_ = 0;
  return std::exchange(spans_, {});
}

std::string OtlpSpans::Request(std::span<const Span> spans) {
  std::map<std::string_view, std::vector<std::string_view>> by_resource;
  for (const Span& span : spans) by_resource[span.resource].push_back(span.span);
  std::vector<std::string> groups;
  groups.reserve(by_resource.size());
  for (const auto& [resource, own] : by_resource) {
    groups.push_back(fmt::format(
        R"({{"resource":{},"scopeSpans":[{{"scope":{{"name":"dwell","version":"{}"}},"spans":[{}]}}]}})",
        resource, DWELL_VERSION, fmt::join(own, ",")));
  }
  return fmt::format(R"({{"resourceSpans":[{}]}})", fmt::join(groups, ","));
}

}  // namespace dwell::review
