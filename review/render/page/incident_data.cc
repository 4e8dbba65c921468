#include "review/render/page/incident_data.h"

#include <fmt/core.h>

#include "review/read/line_parser.h"
#include "review/render/event_parts.h"
#include "review/render/page/code_data.h"
#include "review/render/page/evidence_data.h"
#include "review/render/report.h"
#include "review/render/text_table.h"

namespace dwell::review {
namespace {

// The worst come first, so it is the least that go without their details.
constexpr std::size_t kIncidentBytesOnPage = 7 << 20;

// What else belongs to the incident, as phrases.
std::vector<std::string> EffectsOf(const Incident& incident) {
  const KeptEvent& head = *incident.head;
  std::vector<std::string> effects;
  if (incident.fate) effects.push_back(fmt::format("it {}", FateText(*incident.fate)));
  if (!head.tags.empty()) effects.push_back(head.tags);
  if (incident.waiters > 0) {
    effects.push_back(head.holder_tid == 0
                          ? Plural(incident.waiters, "event") + " waited for a lock that it held"
                          : Plural(incident.waiters, "more event") + " waited for the same holder");
  }
  if (incident.paused_events > 1)
    effects.push_back("the same pause held " + Plural(incident.paused_events, "event"));
  if (incident.victims > (incident.head_is_culprit ? 0U : 1U)) {
    effects.push_back(fmt::format("{} late, by up to {}", Plural(incident.victims, "event"),
                                  UsText(incident.max_delay_us)));
  }
  if (incident.flows > (head.is_flow() ? 1U : 0U)) {
    effects.push_back(fmt::format("{} slow, taking up to {}", Plural(incident.flows, "flow"),
                                  UsText(incident.max_flow_us)));
  }
  return effects;
}

void WriteParts(const format::SlowRecord& event, Symbolizer& symbolizer, PageWriter& page) {
  const auto part = [&page](std::string_view name, std::optional<double> us,
                            const format::Percentiles& usual, std::string_view site) {
    page.Object([&] {
      page.Text("name", name);
      page.Field("us", us).Field("usual", usual.p50_us);
      page.Text("site", site);
    });
  };
  page.Key("delay");
  part("delay", event.delay_us, event.typical.delay, "");
  page.Key("cost");
  part("cost", event.cost_us, event.typical.cost, "");
  page.Array("parts", [&] {
    for (const auto& [name, bucket] : LongestFirst(event.buckets)) {
      std::string site = SiteText(bucket, symbolizer);
      if (bucket.count > 1) site += (site.empty() ? "" : "; ") + Plural(bucket.count, "use");
      if (!bucket.label.empty())
        site += fmt::format("{}longest on {}", site.empty() ? "" : "; ", bucket.label);
      part(name, bucket.total_us,
           ValueOf(event.typical.buckets, name).value_or(format::Percentiles()), site);
    }
    if (event.nested_us > 0) part(format::kInNestedEvents, event.nested_us, {}, "");
    if (event.other_us > 0) part(format::kInNoBucket, event.other_us, {}, "");
  });
}

// What only an event that ended has.
void WriteAccount(const format::SlowRecord& event, Symbolizer& symbolizer, PageWriter& page) {
  page.List("causes", event.causes, [&](const format::RankedCause& cause) {
    page.Field("verdict", format::NameOf(cause.verdict)).Field("us", cause.took_us);
    page.Text("place", cause.place);
    page.Text("function", cause.function);
    page.Text("on", cause.on.empty() ? cause.detail : cause.on);
  });
  WriteParts(event, symbolizer, page);
  page.Field("onCpu", event.thread.cpu_us).Field("runnable", event.thread.runqueue_us);
  page.Field("blocked", event.thread.blocked_us);
  page.Text("whyNoThreadTimes", event.thread_missing);

  std::vector<MetricPair> counters = MetricsOf(event);
  for (const auto& [name, value] : CountersOf(event)) counters.push_back({name, value});
  page.List("counters", counters, [&](const MetricPair& counter) {
    page.Text("name", counter.name);
    page.Field("value", counter.value).Field("usual", counter.usual);
  });
  page.Field("countersWindow", event.counters_window_us);
}

PageWriter::Facts WhereOf(const format::EventOrigin& event) {
  return {{"host", std::string(event.host)},
          {"pid", std::to_string(event.pid)},
          {"thread", ThreadText(event.tid, event.thread_name)},
          {"threshold", event.threshold_us ? UsText(event.threshold_us) : ""}};
}

class IncidentWriter {
 public:
  IncidentWriter(Symbolizer& symbolizer, LaneWriter& lanes, PageWriter& page)
      : symbolizer_(symbolizer),
        lanes_(lanes),
        page_(page),
        full_(page.size() + kIncidentBytesOnPage) {}

  void Write(const Incident& incident) {
    const KeptEvent& head = *incident.head;
    const std::optional<Record> record = parser_.ParseKept(head.json);
    const auto* slow = record ? GetIf<format::SlowRecord>(*record) : nullptr;
    const auto* stuck = record ? GetIf<format::StuckRecord>(*record) : nullptr;
    const format::Gathered* gathered = slow != nullptr    ? &slow->gathered
                                       : stuck != nullptr ? &stuck->gathered
                                                          : nullptr;
    Heading(incident);
    page_.Text("request",
               gathered != nullptr && gathered->request ? CommandsText(*gathered->request) : "");
    if (gathered == nullptr || page_.size() > full_) {
      page_.LeaveOut(head.is_flow() ? 0 : 1, "incidents' details, which a search cannot find");
      page_.Field("detail", std::nullopt);
      return;
    }
    page_.Object("detail", [&] {
      slow != nullptr ? Ended(*slow) : Unended(*stuck, incident.lasted_us);
      WriteEvidence(*gathered, symbolizer_, page_);
    });
  }

 private:
  void Heading(const Incident& incident) {
    const KeptEvent& head = *incident.head;
    page_.Text("id", head.IdText());
    page_.Text("host", head.host);
    page_.Text("event", head.event);
    head.is_flow() ? page_.Text("resource", "") : page_.Resource(head.resource, head.resource_name);
    page_.Field("verdict", incident.label()).Field("isHang", incident.is_hang());
    page_.Field("time", page_.Time(head.time_us)).Field("took", incident.lasted_us);
    page_.Field("delay", head.delay_us).Field("cost", head.cost_us);
    page_.Field("othersDelay", incident.max_delay_us);
    page_.Text("why", head.why);
    page_.Text("path", head.path);
    page_.Texts("effects", EffectsOf(incident));
    page_.Text("flow", head.is_flow() ? head.IdText() : incident.worst_flow_id);
  }

  void Ended(const format::SlowRecord& event) {
    PageWriter::Facts facts = WhereOf(event);
    if (event.parent)
      facts.emplace_back("nested in",
                         fmt::format("{} #{}", event.parent->event, event.parent->seq));
    if (event.suspended_us) facts.emplace_back("suspended", UsText(event.suspended_us));
    if (event.ready) {
      facts.emplace_back(
          "ready descriptors",
          NumberText(event.ready) +
              (event.usual_ready ? ", usually " + NumberText(event.usual_ready) : ""));
    }
    for (const auto& [name, amount] : event.counts) facts.emplace_back(name, NumberText(amount));
    page_.NamesAndValues("facts", facts);
    page_.NamesAndValues("tags", {event.tags.begin(), event.tags.end()});
    page_.Object("account", [&] { WriteAccount(event, symbolizer_, page_); });
    CodeTimes times;
    times.Add(event);
    WriteCode(times, symbolizer_, page_);
    lanes_.Write(event);
  }

  void Unended(const format::StuckRecord& event, double lasted_us) {
    PageWriter::Facts facts = WhereOf(event);
    facts.emplace_back("in the bucket", event.bucket);
    facts.emplace_back("after the lap", event.last_lap);
    page_.NamesAndValues("facts", facts);
    page_.NamesAndValues("tags", {event.tags.begin(), event.tags.end()});
    page_.Field("account", std::nullopt);
    CodeTimes times;
    times.AddUnfinished(event, lasted_us);
    WriteCode(times, symbolizer_, page_);
    lanes_.Write(event, lasted_us);
  }

  Symbolizer& symbolizer_;
  LaneWriter& lanes_;
  PageWriter& page_;
  const std::size_t full_;
  LineParser parser_{Detail::kOfEvents};
};

}  // namespace

void WriteIncidents(const std::vector<Incident>& incidents, Symbolizer& symbolizer,
                    LaneWriter& lanes, PageWriter& page) {
  IncidentWriter writer(symbolizer, lanes, page);
  page.List("incidents", incidents, [&](const Incident& each) { writer.Write(each); });
}

}  // namespace dwell::review
