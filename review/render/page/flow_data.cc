#include "review/render/page/flow_data.h"

#include <fmt/core.h>

#include <algorithm>

#include "review/read/line_parser.h"
#include "review/render/text_table.h"

namespace dwell::review {
namespace {

constexpr std::size_t kFlowBytesOnPage = 1 << 20;

struct WaterfallRow {
  std::string name;
  bool is_wait = false;
  double from_us = 0;  // From the flow's beginning.
  double us = 0;
  std::string thread;
  std::string event_id;  // Of the stage, or of what held it up.
};

std::vector<WaterfallRow> WaterfallOf(const format::SlowFlowRecord& flow) {
  const auto id_of = [&flow](std::optional<std::int64_t> thread, std::optional<std::uint64_t> seq) {
    return thread && seq ? format::EventIdText(flow.run, *thread, *seq) : "";
  };
  std::vector<WaterfallRow> rows;
  double end_us = 0;
  for (const format::Stage& stage : flow.stages) {
    const std::string name(stage.seq ? stage.event : "shorter stages");
    const double begin_us = stage.begin_us && flow.begin_us ? *stage.begin_us - *flow.begin_us
                                                            : end_us + stage.delay_us;
    if (stage.delay_us > 0) {
      WaterfallRow& wait = rows.emplace_back(
          WaterfallRow{stage.waited_for.empty() ? "queued for " + name
                                                : fmt::format("waiting for {}", stage.waited_for),
                       true, std::max(begin_us - stage.delay_us, 0.0), stage.delay_us});
      if (const std::optional<format::OtherEvent>& behind = stage.behind) {
        wait.name += ", " + format::BehindText(stage);
        wait.event_id =
            id_of(behind->thread_index ? behind->thread_index : stage.thread_index, behind->seq);
      }
    }
    rows.push_back({"in " + name, false, begin_us, stage.cost_us,
                    ThreadText(stage.tid, stage.thread_name),
                    id_of(stage.thread_index, stage.seq)});
    end_us = begin_us + stage.cost_us;
  }
  if (flow.tail_us > 0) {
    rows.push_back({flow.tail_waited_for.empty()
                        ? "until its end"
                        : fmt::format("waiting for {}", flow.tail_waited_for),
                    true, flow.total_us - flow.tail_us, flow.tail_us});
  }
  return rows;
}

void WriteFlow(const format::SlowFlowRecord& flow, PageWriter& page) {
  page.Text("id", format::FlowIdText(flow.run, flow.number));
  page.Text("type", flow.flow);
  page.Text("host", flow.host);
  page.Text("why", flow.why);
  page.Field("time", page.Time(flow.time.us)).Field("took", flow.total_us);
  PageWriter::Facts tags(flow.tags.begin(), flow.tags.end());
  std::ranges::sort(tags);
  tags.emplace_back("trace", flow.trace_id);
  page.NamesAndValues("tags", tags);
  page.List("rows", WaterfallOf(flow), [&](const WaterfallRow& row) {
    page.Text("name", row.name);
    page.Field("isWait", row.is_wait).Field("from", row.from_us).Field("us", row.us);
    page.Text("thread", row.thread);
    page.Text("event", row.event_id);
  });
}

}  // namespace

void WriteSlowFlows(const Report& report, const SlowestFlows& slowest, PageWriter& page) {
  SlowestFlows::Ranked flows = slowest.slowest_first();
  for (const Incident& incident : report.incidents) {
    const KeptEvent& head = *incident.head;
    if (head.is_flow()) flows.try_emplace({-head.cost_us, head.id}, head);
  }
  LineParser parser(Detail::kOfAll);
  const std::size_t full = page.size() + kFlowBytesOnPage;
  std::uint64_t left = report.flows.Total(&FlowFigures::slow_records);
  page.Array("flows", [&] {
    for (const auto& [rank, kept] : flows) {
      const std::optional<Record> record = parser.ParseKept(kept.json);
      const auto* flow = record ? GetIf<format::SlowFlowRecord>(*record) : nullptr;
      if (flow == nullptr || page.size() > full) continue;
      page.Object([&] { WriteFlow(*flow, page); });
      --left;
    }
  });
  page.LeaveOut(left, "records of lesser slow flows");
}

}  // namespace dwell::review
