#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "absl/strings/str_join.h"
#include "review/render/next_step.h"
#include "review/render/process_rows.h"
#include "review/render/report.h"
#include "review/render/text_table.h"
#include "telemetry/format/quantity.h"
#include "telemetry/format/text.h"

namespace dwell::review {
namespace {

using format::CountText;
using format::Verdict;

constexpr std::size_t kCausesNamed = 6;
constexpr std::size_t kUnfinishedNamed = 3;
constexpr std::size_t kBacklogsNamed = 3;
constexpr std::size_t kFlowCausesNamed = 3;
constexpr std::size_t kProcessesNamed = 3;

std::set<std::string> HostsOf(const Overview& overview) {
  std::set<std::string> hosts;
  for (const auto& [key, run] : overview.runs) {
    if (run.has_events) hosts.insert(std::get<0>(key));
  }
  return hosts;
}

// To the second. Within logs that span less than a day, the date says nothing.
std::string Moment(std::int64_t time_us, const Overview& overview) {
  constexpr std::int64_t kDayUs = 86'400'000'000;
  const std::string text = TimeText(time_us).substr(0, 19);
  return overview.last_time_us - overview.first_time_us < kDayUs ? text.substr(11) : text;
}

std::string Scale(const Report& report) {
  const Overview& overview = report.overview;
  if (overview.first_time_us > overview.last_time_us)
    return "The logs hold no event, or none within the filters.";
  const std::set<std::string> hosts = HostsOf(overview);
  const auto runs = std::count_if(overview.runs.begin(), overview.runs.end(),
                                  [](const auto& run) { return run.second.has_events; });
  const std::string where =
      fmt::format("from {} to {} UTC, in {} on {}", TimeText(overview.first_time_us).substr(0, 19),
                  Moment(overview.last_time_us, overview), Plural(runs, "run"),
                  hosts.size() == 1 ? *hosts.begin() : Plural(hosts.size(), "host"));
  if (report.events_chosen())
    return fmt::format("{} matched the filters, {}.",
                       Plural(overview.slow_records + report.slow_flows(), "slow record"), where);
  const std::uint64_t slow_flows = report.slow_flows();
  const std::string flows =
      fmt::format("{} of {} {} slow", slow_flows == 0 ? "none" : CountText(slow_flows),
                  Plural(std::max(report.flows.Total(&FlowFigures::count), slow_flows), "flow"),
                  slow_flows == 1 ? "was" : "were");
  if (!report.filter.flows.empty()) return fmt::format("Within the filters, {}, {}.", flows, where);
  const std::uint64_t slow = report.slow_events();
  const std::string count = report.all_events() >= std::max<std::uint64_t>(slow, 1)
                                ? fmt::format("{} of {}", slow == 0 ? "None" : CountText(slow),
                                              Plural(report.all_events(), "event"))
                                : Plural(slow, "event");

  // So that the line is no all-clear where there was other trouble.
  std::vector<std::string> others;
  if (const auto hangs = std::ranges::count_if(report.unfinished, &Incident::is_hang))
    others.push_back(Plural(hangs, "event") + " never ended");
  if (slow_flows > 0) others.push_back(flows);
  if (const std::uint64_t backlogs = report.backlogs.count())
    others.push_back(
        fmt::format("there {} {}", backlogs == 1 ? "was" : "were", Plural(backlogs, "backlog")));
  return fmt::format("{} {} slow{}{}, {}.", count, slow == 1 ? "was" : "were",
                     others.empty() ? ""
                     : slow == 0    ? ", but "
                                    : ", and ",
                     absl::StrJoin(others, " and "), where);
}

// The one event type of `dwell run` means nothing to a newcomer.
std::string_view SubjectFor(std::string_view event, const Overview& overview) {
  return overview.is_from_outside && event == format::kTurn ? "The daemon" : event;
}

std::string Describe(const Overview::CauseKey& key, const Cause& cause, const Overview& overview) {
  const auto& [verdict, event, bucket, file, line, function, obstacle, verb] = key;
  if (verdict == Verdict::kQueued) {
    if (bucket == "behind_event") return "Events waited behind one that was long but not slow";
    if (bucket == "runqueue") return "Events were late because their thread waited for a CPU";
    if (bucket == "throttled")
      return "Events were late because their thread was throttled by its cgroup";
    if (bucket == "paused") return "Events were late because their process was paused";
    return bucket == "backlog" ? "Events waited in a backlog"
                               : "Events were late for an unknown reason";
  }
  if (verdict == Verdict::kPaused && event.empty()) return "Whole processes were paused";
  constexpr std::string_view kDid[] = {"ran on the CPU",
                                       "was blocked",
                                       "waited for a CPU",
                                       "took page faults",
                                       "was throttled by its cgroup",
                                       "was paused with its process",
                                       "",
                                       "was slow for an unknown reason"};
  const std::string in_function =
      function.empty() ? "" : (bucket.empty() ? " in " : ", in ") + function;
  return fmt::format(
      "{} {}{}{}{}", verb.empty() ? SubjectFor(event, overview) : verb,
      cause.worst_detail == format::kSuspended ? "was suspended" : kDid[static_cast<int>(verdict)],
      bucket.empty()               ? ""
      : bucket == format::kInDelay ? " before it could begin"
                                   : " in " + bucket,
      file.empty() ? "" : fmt::format(" ({}:{})", format::BaseName(file), line), in_function);
}

std::string Occasions(const Cause& cause, const Overview& overview) {
  std::string text = cause.count == 1 ? "Once, for " + UsText(cause.worst_us)
                                      : fmt::format("{} times, for up to {}",
                                                    CountText(cause.count), UsText(cause.worst_us));
  const std::string first = Moment(cause.first_time_us, overview);
  const std::string last = Moment(cause.last_time_us, overview);
  text += first == last ? ", at " + first : fmt::format(", from {} to {}", first, last);
  if (HostsOf(overview).size() == 1) return text;
  return text + ", on " +
         (cause.hosts.size() == 1 ? cause.hosts.begin()->first
                                  : Plural(cause.hosts.size(), "host"));
}

void AddCauses(const Overview& overview, std::vector<std::string>& findings) {
  std::vector<std::pair<Overview::CauseKey, Cause>> causes(overview.causes.begin(),
                                                           overview.causes.end());
  std::stable_sort(causes.begin(), causes.end(), [](const auto& a, const auto& b) {
    return a.second.total_us.value() > b.second.total_us.value();
  });
  double all_us = 0;
  for (const auto& [key, cause] : causes) all_us += cause.total_us.value();
  double rest_us = all_us;
  for (std::size_t i = 0; i < std::min(causes.size(), kCausesNamed); ++i) {
    const auto& [key, cause] = causes[i];
    rest_us -= cause.total_us.value();
    findings.push_back(fmt::format("{}{}{}: {} of the time lost. {}. {}",
                                   Describe(key, cause, overview),
                                   cause.worst_on.empty() ? "" : ", ", cause.worst_on,
                                   ShareText(cause.total_us.value(), all_us),
                                   Occasions(cause, overview), NextStep(key, cause)));
  }
  if (causes.size() > kCausesNamed) {
    findings.push_back(fmt::format("{}: {} of the time lost.",
                                   Plural(causes.size() - kCausesNamed, "smaller cause"),
                                   ShareText(rest_us, all_us)));
  }
}

// A flow that a slow event explains is told of with that event.
void AddFlows(const Report& report, std::vector<std::string>& findings) {
  std::multimap<double, std::string, std::greater<>> by_time;
  for (const auto& [type, figures] : report.flows.types) {
    for (const auto& [where, cause] : figures.causes) {
      const std::string_view step =
          cause.worst_detail == "cost" ? "shorten that stage, or raise the flow's threshold"
          : where.starts_with("queued")
              ? "add workers for that stage, or shorten the events ahead of it"
              : "`dwell show --flow` has its stages";
      by_time.emplace(
          cause.total_us.value(),
          fmt::format("{} flows lost most {}, with no slow event to blame: {}. Next: {}.", type,
                      where, Occasions(cause, report.overview), step));
    }
  }
  for (auto each = by_time.begin(); each != by_time.end() && std::distance(by_time.begin(), each) <
                                                                 std::ptrdiff_t{kFlowCausesNamed};
       ++each)
    findings.push_back(each->second);
}

std::string ProcessesText(std::uint64_t count, std::string_view adjective) {
  return fmt::format("{} {}{}", CountText(count), adjective, count == 1 ? "process" : "processes");
}

// Either those that died, or those that failed in another way.
void AddFailures(const Processes& processes, bool died, std::vector<std::string>& findings) {
  std::uint64_t failed = 0;
  for (const ProcessExit& exit : processes.exits) {
    if (!exit.Failed() || exit.Died() != died || ++failed > kProcessesNamed) continue;
    findings.push_back(fmt::format("{} {}, at {}.", ProcessName(exit), EndingText(exit),
                                   TimeText(exit.time_us).substr(0, 19)));
    if (!exit.dump.empty())
      findings.back() += fmt::format(" Next: `dwell timeline {}` has its last moments.", exit.dump);
  }
  if (failed > kProcessesNamed)
    findings.push_back(ProcessesText(failed - kProcessesNamed, "more ") +
                       (died ? " died." : " failed."));
}

// A pool of workers fails to attach for one reason, which is worth one sentence.
void AddUnmeasured(const Processes& processes, std::vector<std::string>& findings) {
  std::map<std::string_view, std::vector<const ProcessNote*>> by_reason;
  for (const ProcessNote& process : processes.unmeasured)
    by_reason[process.why].push_back(&process);
  std::size_t named = 0;
  std::uint64_t rest = 0;
  for (const auto& [why, group] : by_reason) {
    if (++named > kProcessesNamed) {
      rest += group.size();
      continue;
    }
    findings.push_back(fmt::format(
        "{} {} not measured{}{}.", ProcessName(*group[0]),
        group.size() == 1 ? "was" : "and " + ProcessesText(group.size() - 1, "more ") + " were",
        why.empty() ? "" : ": ", why));
  }
  if (rest > 0) findings.push_back(ProcessesText(rest, "more ") + " went unmeasured.");
}

void AddUnfinished(const Report& report, std::vector<std::string>& findings) {
  const std::vector<Incident>& unfinished = report.unfinished;
  for (const Incident& incident :
       std::span(unfinished).first(std::min(unfinished.size(), kUnfinishedNamed))) {
    const KeptEvent& stuck = *incident.head;
    findings.push_back(
        fmt::format("{} on {} {} ({}{}{}): {}. Next: `dwell show --id {}` has {}.",
                    SubjectFor(stuck.event, report.overview), stuck.host, FateText(*incident.fate),
                    stuck.IdText(), stuck.tags.empty() ? "" : ", ", stuck.tags, stuck.why,
                    stuck.IdText(), stuck.is_recovered ? "all that is known of it" : "its stack"));
  }
  if (unfinished.size() > kUnfinishedNamed)
    findings.push_back(fmt::format("{} more never ended.", unfinished.size() - kUnfinishedNamed));
}

void AddBacklogs(const Report& report, std::vector<std::string>& findings) {
  const std::vector<KeptEvent> backlogs = report.backlogs.LongestFirst();
  const std::size_t named = std::min(backlogs.size(), kBacklogsNamed);
  for (const KeptEvent& backlog : std::span(backlogs).first(named)) {
    findings.push_back(fmt::format(
        "A backlog on {} from {}: {}. Next: shed load or add a worker, unless one bucket grew.",
        backlog.host, TimeText(backlog.time_us), backlog.why));
  }
  if (report.backlogs.count() > named)
    findings.push_back(Plural(report.backlogs.count() - named, "shorter backlog") + ".");
}

void AddGaps(const Report& report, std::vector<std::string>& findings) {
  const Overview& overview = report.overview;
  if (overview.suppressed + overview.dropped > 0) {
    findings.push_back(
        fmt::format("Slow events without a record: {} suppressed (only late, or past the rate "
                    "limit) and {} dropped.",
                    CountText(overview.suppressed), CountText(overview.dropped)));
  }
  const std::uint64_t suppressed = report.flows.Total(&FlowFigures::suppressed);
  if (const std::uint64_t dropped = report.flows.Total(&FlowFigures::dropped);
      suppressed + dropped > 0)
    findings.push_back(fmt::format("Slow flows without a record: {} suppressed and {} dropped.",
                                   CountText(suppressed), CountText(dropped)));
  if (overview.profile_dropped > 0) {
    findings.push_back(
        fmt::format("Profile records dropped: {}.", CountText(overview.profile_dropped)));
  }
  ByName<double> faults;
  for (const auto& [key, run] : overview.runs) faults += run.health;
  for (const auto& [name, count] : faults) {
    if (count == 0 || name.starts_with("slow_") || name.starts_with("profile_")) continue;
    findings.push_back(
        fmt::format("dwell's own health counter {} reached {}.", name, NumberText(count)));
  }
}

}  // namespace

std::string_view FateText(Fate fate) {
  constexpr std::string_view kTexts[] = {
      "was long, and ended as its process exited cleanly",
      "was still stuck when its process exited or stopped dwell",
      "was still stuck when its process was killed",
      "was still stuck when its process ended, in an unknown way",
      "was still stuck when the log ended, and its outcome is unknown"};
  return kTexts[static_cast<std::size_t>(fate)];
}

std::string ScaleFinding(const Report& report) {
  const std::vector<std::string> gaps = NotCovered(report);
  return Scale(report) + (gaps.empty() ? "" : " Not covered: " + absl::StrJoin(gaps, "; ") + ".");
}

std::vector<std::string> Findings(const Report& report) {
  std::vector<std::string> findings;
  AddFailures(report.overview.processes, /*died=*/true, findings);
  findings.push_back(ScaleFinding(report));
  AddFailures(report.overview.processes, /*died=*/false, findings);
  AddUnmeasured(report.overview.processes, findings);
  AddUnfinished(report, findings);
  AddCauses(report.overview, findings);
  AddFlows(report, findings);
  AddBacklogs(report, findings);
  AddGaps(report, findings);
  return findings;
}

}  // namespace dwell::review
