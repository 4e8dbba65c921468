#include "cli/logs/log_input.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "telemetry/format/quantity.h"
#include "telemetry/format/text.h"

namespace dwell::cli {
namespace {

constexpr unsigned kMostThreadsByDefault = 8;

std::int64_t ParseMoment(const std::string& flag, const std::string& text) {
  for (const char* form :
       {"%Y-%m-%d%ET%H:%M:%E*S%Ez", "%Y-%m-%d%ET%H:%M:%E*S", "%Y-%m-%d%ET%H:%M",
        "%Y-%m-%d %H:%M:%E*S%Ez", "%Y-%m-%d %H:%M:%E*S", "%Y-%m-%d %H:%M", "%Y-%m-%d"}) {
    if (absl::Time time; absl::ParseTime(form, text, &time, nullptr))
      return absl::ToUnixMicros(time);
  }
  const absl::StatusOr<std::chrono::nanoseconds> ago = format::ParseDuration(text);
  if (ago.ok()) return absl::ToUnixMicros(absl::Now() - absl::FromChrono(*ago));
  throw CLI::ValidationError(
      flag,
      format::Quoted(text) +
          " is neither a time in UTC, such as \"2026-01-05 09:14\", nor a time ago, such as 8h");
}

format::Verdict ParseVerdict(const std::string& text) {
  const auto& names = format::kVerdictNames;
  const auto* found = std::find(names.begin(), names.end(), absl::AsciiStrToLower(text));
  if (found != names.end()) return static_cast<format::Verdict>(found - names.begin());
  std::string choices;
  for (const std::string_view name : names) choices += fmt::format(" {}", name);
  throw CLI::ValidationError("--verdict", format::Quoted(text) + " is not one of" + choices);
}

}  // namespace

void LogInput::DefineLogs(CLI::App& app) {
  app.add_option("logs", options.paths, "Files or folders, plain or compressed; - for stdin")
      ->required()
      ->type_name("LOG");
  DefineFilters(app);
}

void LogInput::DefineFilters(CLI::App& app) {
  // A flag takes one value each time, so that it never swallows a log that follows it.
  const auto repeatable = [](CLI::Option* option) {
    return option->allow_extra_args(false)->group("Filters");
  };
  for (const bool since : {true, false}) {
    const std::string flag = since ? "--since" : "--until";
    app.add_option_function<std::string>(
           flag,
           [this, since, flag](const std::string& text) {
             (since ? filter.since_us : filter.until_us) = ParseMoment(flag, text);
           },
           "A time in UTC, or a time ago such as 8h")
        ->type_name("TIME")
        ->group("Filters");
  }
  repeatable(app.add_option("--host", filter.hosts, "Only these hosts"))->delimiter(',');
  repeatable(app.add_option("--run", filter.runs, "Only the runs whose ids start so"))
      ->delimiter(',');
  repeatable(app.add_option("--flow", filter.flows, "Only these types of flow, and no events"))
      ->delimiter(',');
  repeatable(app.add_option_function<std::vector<std::string>>(
                 "--resource",
                 [this](const std::vector<std::string>& texts) {
                   for (const std::string& text : texts) {
                     std::int64_t index = 0;
                     absl::SimpleAtoi(text, &index) ? filter.resources.push_back(index)
                                                    : filter.resource_names.push_back(text);
                   }
                 },
                 "Only these resources, by index or name"))
      ->delimiter(',');
  repeatable(app.add_option("--event", filter.events, "Only these event types"))->delimiter(',');
  repeatable(app.add_option_function<std::vector<std::string>>(
                 "--verdict",
                 [this](const std::vector<std::string>& texts) {
                   for (const std::string& text : texts)
                     filter.verdicts.push_back(ParseVerdict(text));
                 },
                 "Only these verdicts"))
      ->delimiter(',');
  repeatable(app.add_option_function<std::vector<std::string>>(
                 "--tag",
                 [this](const std::vector<std::string>& texts) {
                   for (const std::string& text : texts) {
                     const std::size_t equals = text.find('=');
                     if (equals == text.npos)
                       throw CLI::ValidationError("--tag",
                                                  format::Quoted(text) + " is not KEY=VALUE");
                     filter.tags.emplace_back(text.substr(0, equals), text.substr(equals + 1));
                   }
                 },
                 "Only events with this tag"))
      ->type_name("KEY=VALUE");
  options.threads = std::clamp(std::thread::hardware_concurrency(), 1U, kMostThreadsByDefault);
  app.add_option("--threads", options.threads, "How many threads read")->check(CLI::Range(1, 256));
}

void LogInput::DefineBinaries(CLI::App& app) {
  app.add_option("--binaries", binaries,
                 "A folder with the programs and libraries that wrote the logs")
      ->allow_extra_args(false)
      ->check(CLI::ExistingDirectory);
}

void LogInput::DefineId(CLI::App& app, review::Lookup& lookup, const std::string& purpose) {
  const auto choose = [this, &lookup](const std::string& id) {
    const std::vector<std::string> parts =
        absl::StrSplit(id.substr(id.starts_with('#') ? 1 : 0), ':');
    const bool is_flow = parts.size() == 3 && absl::EqualsIgnoreCase(parts[1], "flow");
    if (is_flow) lookup.thread_index = review::kOfFlow;
    if (!absl::SimpleAtoi(parts.back(), &lookup.seq.emplace()) ||
        (parts.size() != 1 && !is_flow &&
         (parts.size() != 3 || !absl::SimpleAtoi(parts[1], &lookup.thread_index.emplace())))) {
      throw CLI::ValidationError("--id",
                                 format::Quoted(id) + " is not like 9f3c51d2:2:912004 or 912004");
    }
    if (parts.size() == 3) filter.runs = {parts[0]};
  };
  app.add_option_function<std::string>(
      "--id", choose,
      "RUN:THREAD:NUMBER or RUN:flow:NUMBER from a report, or just an event's number. " + purpose);
}

void WarnOfOtherMatches(const review::Lookup& lookup) {
  if (lookup.matches.size() <= 1) return;
  std::string ids;
  for (const review::EventId& id : lookup.matches)
    ids += " " + format::Printable(review::IdText(id));
  Warn("this is the costliest of several events with that number, such as" + ids);
}

void LogInput::CheckOutput(const std::string& path) const {
  for (const std::string& log : options.paths) {
    if (std::error_code error; std::filesystem::equivalent(log, path, error)) {
      throw Exit(format::Printable(path) + " is one of the logs; name another file to write",
                 kBadUsage);
    }
  }
}

void LogInput::ReadInOrder(const std::function<void(const review::Record&)>& consume) {
  options.threads = 1;
  BeginRead();
  EndRead(review::ReadLogs(options, [&consume](std::size_t /*thread*/,
                                               const review::Record& record) { consume(record); }));
}

void LogInput::BeginRead() {
  if (isatty(STDERR_FILENO) == 0) return;
  options.progress = [this, due = absl::Now() + absl::Milliseconds(500)](
                         std::uint64_t done, std::uint64_t total) mutable {
    if (absl::Now() < due) return;
    due = absl::Now() + absl::Milliseconds(200);
    progress_shown_ = true;
    std::cerr << fmt::format("\rreading: {} MB{}", done / 1'000'000,
                             done <= total ? fmt::format(" of {}", total / 1'000'000) : "");
  };
}

review::ReadOutcome LogInput::EndRead(const absl::StatusOr<review::ReadOutcome>& outcome) {
  if (progress_shown_) std::cerr << "\r\x1b[K";
  Require(outcome.status());
  for (const std::string& warning : outcome->warnings) Warn(warning);
  for (const std::string& line : outcome->skipped) Warn("skipped " + line);
  if (outcome->skipped_lines > outcome->skipped.size()) {
    Warn(fmt::format("skipped {} more lines",
                     format::CountText(outcome->skipped_lines - outcome->skipped.size())));
  }
  return *outcome;
}

}  // namespace dwell::cli
