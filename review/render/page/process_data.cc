#include "review/render/page/process_data.h"

#include <algorithm>

#include "review/render/process_rows.h"

namespace dwell::review {
namespace {

constexpr std::size_t kProcessesOnPage = 200;
constexpr std::size_t kDeathsOnPage = 20;
constexpr std::size_t kOpenEventsOfDeath = 64;

void WriteDeath(const ProcessExit& exit, LaneWriter& lanes, PageWriter& page) {
  page.Text("id", exit.run);
  page.Text("host", exit.host);
  page.Text("program", exit.program);
  page.Field("pid", exit.pid).Field("time", page.Time(exit.time_us));
  page.Text("outcome", EndingText(exit));
  page.Text("why", exit.why);
  std::vector<OpenEvent> open = exit.open_events;
  std::ranges::stable_sort(open, std::greater(), &OpenEvent::cost_us);
  page.ListFirst("openEvents", open, kOpenEventsOfDeath, "events that were open at a death",
                 [&](const OpenEvent& event) {
                   page.Text("event", event.event);
                   page.Field("seq", event.seq).Field("tid", event.tid).Field("us", event.cost_us);
                   page.Text("bucket", event.bucket);
                   page.Text("tags", event.tags);
                 });
  lanes.Write(exit);
}

}  // namespace

void WriteProcesses(const Processes& processes, LaneWriter& lanes, PageWriter& page) {
  const std::vector<ProcessRow> rows = ProcessRows(processes, kProcessesOnPage);
  page.LeaveOut(processes.exits.size() + processes.unmeasured.size() - rows.size(), "processes");
  page.List("processes", rows, [&](const ProcessRow& row) {
    page.Field("pid", row.process->pid).Field("time", page.Time(row.process->time_us));
    page.Text("program", row.process->program);
    page.Text("host", row.process->host);
    page.Text("outcome", row.outcome);
    page.Text("why", row.why);
  });

  std::vector<const ProcessExit*> deaths;
  for (const ProcessExit& exit : processes.exits) {
    if (exit.Died()) deaths.push_back(&exit);
  }
  page.ListFirst("deaths", deaths, kDeathsOnPage, "later deaths of processes",
                 [&](const ProcessExit* exit) { WriteDeath(*exit, lanes, page); });
}

}  // namespace dwell::review
