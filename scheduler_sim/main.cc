#include <CLI/CLI.hpp>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "scheduler_sim/command.h"
#include "telemetry/format/quantity.h"
#include "telemetry/format/text.h"

namespace {

using dwell::sim::Duration;

constexpr int kBadUsage = 2;

absl::StatusOr<Duration> ParsePositiveDuration(const std::string& text) {
  absl::StatusOr<Duration> duration = dwell::format::ParseDuration(text);
  if (!duration.ok() || duration->count() > 0) return duration;
  return absl::InvalidArgumentError("must be more than 0");
}

absl::StatusOr<std::uint64_t> ParseSeed(const std::string& text) {
  if (std::uint64_t seed = 0; absl::SimpleAtoi(text, &seed)) return seed;
  return absl::InvalidArgumentError(dwell::format::Quoted(text) +
                                    " is not a whole number of 0 or more");
}

absl::StatusOr<dwell::Mode> ParseMode(const std::string& text) {
  const std::string name = absl::AsciiStrToLower(text);
  if (name == "off") return dwell::Mode::kOff;
  if (name == "watch") return dwell::Mode::kWatch;
  if (name == "profile") return dwell::Mode::kProfile;
  return absl::InvalidArgumentError(dwell::format::Quoted(text) +
                                    " is not one of off, watch, profile");
}

absl::StatusOr<std::string> ParsePath(const std::string& text) { return text; }

template <typename Value, typename Parse>
void AddOption(CLI::App& app, const std::string& flag, const std::string& type,
               std::optional<Value>& target, Parse parse, const std::string& help) {
  const auto store = [flag, parse, &target](const std::string& text) {
    const absl::StatusOr<Value> value = parse(text);
    if (!value.ok()) throw CLI::ValidationError(flag, std::string(value.status().message()));
    target = *value;
  };
  app.add_option_function<std::string>(flag, store, help)->type_name(type);
}

}  // namespace

int main(int argc, char** argv) {
  dwell::sim::Command command;
  CLI::App app("Runs a queue scheduler with dwell embedded, and shows where its time went.",
               "dwell-sim");
  app.set_version_flag("--version", "dwell-sim " DWELL_VERSION);
  app.add_option("workload", command.workload_path, "A TOML file of topology, traffic and faults")
      ->type_name("FILE")
      ->required();
  AddOption(app, "--duration", "TIME", command.duration, ParsePositiveDuration,
            "How long messages arrive, such as 10s");
  app.add_flag("--forever", command.forever,
               "Run until Ctrl-C or SIGTERM, whatever the workload says")
      ->excludes("--duration");
  app.add_flag("--virtual-clock", command.virtual_clock,
               "Run in virtual time: quickly, and with the same log for the same seed");
  AddOption(app, "--seed", "N", command.seed, ParseSeed, "The seed of the traffic");
  AddOption(app, "--settings", "FILE", command.settings_path, ParsePath,
            "dwell's settings, in place of the workload's");
  AddOption(app, "--log", "FILE", command.log_path, ParsePath,
            "dwell's log (dwell.jsonl); \"\" for none");
  AddOption(app, "--mode", "MODE", command.mode, ParseMode, "off, watch (the default) or profile");
  AddOption(app, "--threshold", "TIME", command.threshold, ParsePositiveDuration,
            "An event is slow above this delay plus cost (20ms)");
  AddOption(app, "--fault-log", "FILE", command.fault_log_path, ParsePath,
            "Write a JSON line for each fault that strikes");
  app.add_flag("--log-runs", command.logs_runs, "Add a line to that for each handler that runs")
      ->needs("--fault-log");
  app.add_flag("--json", command.json, "Print the result as JSON");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  return dwell::sim::Execute(command);
}
