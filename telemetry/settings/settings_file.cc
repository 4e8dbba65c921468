#include <fmt/core.h>

#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "telemetry/format/toml_reader.h"
#include "telemetry/format/vocabulary.h"
#include "telemetry/os/descriptors.h"
#include "telemetry/os/real_os.h"
#include "telemetry/settings/bounds.h"
#include "telemetry/settings/origin.h"
#include "telemetry/settings/settings.h"

namespace dwell {
namespace internal {
namespace {

using format::TomlTable;

void ReadLog(TomlTable& table, Options::Log& log) {
  table.Text("path", log.path);
  table.Bytes("max_size", log.max_bytes, kLeastLogBytes);
  table.Bytes("profile_max_size", log.profile_max_bytes, kLeastLogBytes);
  table.Integer("files", log.files, 1, kMaxLogFiles);
  table.Integer("burst", log.burst, 1, kMaxRecordRate);
  table.Integer("per_second", log.per_second, 1, kMaxRecordRate);
  table.Duration("summary_interval", log.summary_interval, kLeastSummaryInterval);
  table.Bool("readable", log.readable);
  table.Bool("show_requests", log.show_requests);
}

void ReadPmu(TomlTable& table, Options::Pmu& pmu) {
  table.Bool("enabled", pmu.enabled);
  table.Bool("user_reads", pmu.user_reads);
  // Each is checked as it is read, so that an error has the right line.
  const auto check = [&](std::string_view key) {
    const absl::Status status = ChooseCounters(pmu).status();
    if (!status.ok()) table.Fail(key, std::string(status.message()));
  };
  if (table.Text("tables", pmu.tables)) check("tables");
  if (table.TextList("events", pmu.events)) check("events");
  if (table.TextList("metrics", pmu.metrics)) check("metrics");
}

void ReadLimits(TomlTable& table, Options::Limits& limits) {
  table.Bytes("memory", limits.memory_bytes, kLeastMemoryBytes);
  table.Integer("descriptors", limits.descriptors, 0, kMaxDescriptorBudget);
  table.Duration("stop_deadline", limits.stop_deadline);
}

void ReadRecorder(TomlTable& table, Options::Recorder& recorder) {
  table.Text("path", recorder.path);
  table.Bytes("size", recorder.bytes, kLeastHistoryBytes);
  table.Text("dump_folder", recorder.dump_folder);
  table.Bytes("dump_max_size", recorder.dump_max_bytes, 0);
}

void ReadResources(TomlTable& root, Options& options) {
  std::set<int> seen;
  root.NamedTables("resource", [&](const std::string& name, TomlTable& table) {
    int index = 0;
    if (!absl::SimpleAtoi(name, &index) || index < 0 || index >= kMaxResources) {
      table.Fail("", fmt::format("a resource is a number from 0 to {}", kMaxResources - 1));
    } else if (!seen.insert(index).second) {
      table.Fail("", "is given twice, in different spellings");
    }
    Options::Resource& resource = options.resources[index];
    table.Text("name", resource.name);
    if (Mode mode{}; table.Choice("mode", mode, format::kModeNames)) resource.mode = mode;
    if (std::chrono::nanoseconds threshold{}; table.Duration("threshold", threshold)) {
      resource.threshold = threshold;
    }
  });
}

void ReadTypes(TomlTable& root, std::string_view kind,
               std::map<std::string, std::chrono::nanoseconds>& thresholds) {
  std::set<std::string> seen;
  root.NamedTables(kind, [&](const std::string& name, TomlTable& table) {
    const std::string folded = absl::AsciiStrToLower(name);
    if (!seen.insert(folded).second) table.Fail("", "is given twice, in different spellings");
    if (std::chrono::nanoseconds threshold{}; table.Duration("threshold", threshold)) {
      std::erase_if(thresholds,
                    [&](const auto& old) { return absl::AsciiStrToLower(old.first) == folded; });
      thresholds[name] = threshold;
    }
  });
}

void ReadSettings(TomlTable& root, Options& options) {
  static constexpr std::string_view kClocks[] = {"auto", "monotonic"};
  root.Choice("mode", options.mode, format::kModeNames);
  root.Duration("threshold", options.threshold);
  root.Duration("profile_threshold", options.profile_threshold);
  root.Choice("clock", options.clock, kClocks);
  ReadResources(root, options);
  ReadTypes(root, "event", options.event_thresholds);
  ReadTypes(root, "flow", options.flow_thresholds);
  root.Table("log", [&](TomlTable& table) { ReadLog(table, options.log); });
  root.Table("control", [&](TomlTable& table) { table.Text("socket", options.control.socket); });
  root.Table("recorder", [&](TomlTable& table) { ReadRecorder(table, options.recorder); });
  root.Table("pmu", [&](TomlTable& table) { ReadPmu(table, options.pmu); });
  root.Table("limits", [&](TomlTable& table) { ReadLimits(table, options.limits); });
}

template <typename Read>
absl::Status ApplyWhole(Options& options, const Read& read) {
  Options changed = options;
  absl::Status status = read([&](TomlTable& root) { ReadSettings(root, changed); });
  if (status.ok()) options = std::move(changed);
  return status;
}

}  // namespace

absl::Status ApplySettingsText(std::string_view text, std::string_view name, Options& options) {
  return ApplyWhole(options,
                    [&](const auto& visit) { return format::ReadTomlText(text, name, visit); });
}

}  // namespace internal

absl::Status ApplySettingsFile(const std::string& path, Options& options) {
  internal::SettingsOrigin origin{.path = internal::AbsolutePath(path), .before = options};
  absl::Status status = internal::ApplyWhole(
      options, [&](const auto& visit) { return format::ReadTomlFile(path, visit); });
  if (!status.ok()) return status;
  origin.after = options;
  origin.before.origin = origin.after.origin = nullptr;
  options.origin = std::make_shared<internal::SettingsOrigin>(std::move(origin));
  return status;
}

}  // namespace dwell
