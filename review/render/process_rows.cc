#include "review/render/process_rows.h"

#include <fmt/core.h>

#include <algorithm>

#include "review/render/text_table.h"
#include "telemetry/format/text.h"

namespace dwell::review {
namespace {

// Signals go by number, since the log may come from a machine that numbers them differently.
std::string HowText(const ProcessExit& exit) {
  if (exit.is_recovered) return "died without stopping dwell";
  if (exit.how == "exited")
    return exit.status ? fmt::format("exited with status {}", *exit.status) : "exited";
  if (exit.how == "killed")
    return exit.signal ? fmt::format("was killed by signal {}", *exit.signal) : "was killed";
  return exit.how == "exec" ? "ran another program" : "ended in an unknown way";
}

}  // namespace

std::string ProcessName(const ProcessNote& process) {
  return fmt::format("{} (pid {}) on {}", process.program.empty() ? "A process" : process.program,
                     process.pid, process.host);
}

std::string EndingText(const ProcessExit& exit) {
  std::string text = HowText(exit);
  // Nearly every process ends inside a turn, since that is where it calls exit.
  if (exit.open_events.empty() || !exit.Failed()) return text;
  const OpenEvent& longest = *std::max_element(
      exit.open_events.begin(), exit.open_events.end(),
      [](const OpenEvent& a, const OpenEvent& b) { return a.cost_us < b.cost_us; });
  text += longest.cost_us ? fmt::format(", {}{} into", exit.is_recovered ? "at least " : "",
                                        UsText(longest.cost_us))
                          : ", during";
  text += fmt::format(" {}{} on thread {}",
                      format::WorkText(longest.event, longest.seq, !exit.is_recovered),
                      longest.bucket.empty() ? "" : " in " + longest.bucket, longest.tid);
  if (!longest.tags.empty()) text += fmt::format(" ({})", longest.tags);
  if (exit.open_events.size() > 1)
    text += fmt::format(", with {} open", Plural(exit.open_events.size() - 1, "other event"));
  return text;
}

std::vector<ProcessRow> ProcessRows(const Processes& processes, std::size_t limit) {
  std::vector<ProcessRow> rows;
  const auto add_exits = [&](bool failed) {
    for (const ProcessExit& exit : processes.exits) {
      if (rows.size() < limit && exit.Failed() == failed)
        rows.push_back(
            {&exit, EndingText(exit), exit.how == "unknown" && !exit.is_recovered ? exit.why : ""});
    }
  };
  add_exits(/*failed=*/true);
  for (const ProcessNote& process : processes.unmeasured) {
    if (rows.size() < limit) rows.push_back({&process, "was not measured", process.why});
  }
  add_exits(/*failed=*/false);
  return rows;
}

}  // namespace dwell::review
