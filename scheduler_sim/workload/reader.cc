#include "scheduler_sim/workload/reader.h"

#include <fmt/core.h>

#include <filesystem>

#include "scheduler_sim/queues/message.h"
#include "scheduler_sim/workload/sections.h"
#include "telemetry/format/toml_reader.h"

namespace dwell::sim {
namespace {

void ReadResources(format::TomlTable& root, Workload& workload) {
  std::uint64_t pool_bytes = 0;
  root.TableArray("resource", [&](format::TomlTable& table) {
    const ResourceSpec& resource = workload.resources.emplace_back(ReadResource(table));
    if (workload.resources.size() > kMaxWorkloadResources) {
      table.Fail("", fmt::format("a workload has at most {} resources", kMaxWorkloadResources));
    }
    pool_bytes += resource.PoolBuffers() * (sizeof(Message) + resource.LargestMessageBytes());
    if (pool_bytes > kMaxPoolBytes) {
      table.Fail("", fmt::format("the buffer pools would take {} MiB, and the limit is {} MiB; "
                                 "lower the capacities or the sizes",
                                 pool_bytes >> 20, kMaxPoolBytes >> 20));
    }
  });
  if (workload.resources.empty()) root.Fail("resource", "a workload needs a [[resource]]");
}

// Fixed shares, so that what a source sends does not depend on how the threads were scheduled.
void ShareMessages(std::uint64_t messages, Workload& workload) {
  std::size_t sources = 0;
  for (const ResourceSpec& resource : workload.resources) sources += resource.sources.size();
  for (ResourceSpec& resource : workload.resources) {
    for (SourceSpec& source : resource.sources) {
      source.messages = messages / sources--;
      messages -= *source.messages;
    }
  }
}

void ReadRoot(format::TomlTable& root, const std::string& path, Workload& workload) {
  root.Integer("seed", workload.seed, 0, INT64_MAX);
  if (Duration duration; root.Duration("duration", duration, Duration(1))) {
    workload.duration = duration;
  }
  if (std::string settings; root.Text("settings", settings) && !settings.empty()) {
    workload.settings_path = std::filesystem::path(path).parent_path() / settings;
  }
  ReadResources(root, workload);
  if (std::uint64_t messages = 0; root.Integer("messages", messages, 1, INT64_MAX)) {
    ShareMessages(messages, workload);
  }
  root.TableArray("fault", [&](format::TomlTable& table) {
    workload.faults.push_back(ReadFault(table, workload.resources));
    if (workload.faults.size() > kMaxFaults) {
      table.Fail("", fmt::format("a workload has at most {} faults", kMaxFaults));
    }
  });
}

}  // namespace

absl::StatusOr<Workload> ReadWorkloadFile(const std::string& path) {
  Workload workload;
  absl::Status status =
      format::ReadTomlFile(path, [&](format::TomlTable& root) { ReadRoot(root, path, workload); });
  if (!status.ok()) return status;
  return workload;
}

absl::StatusOr<Workload> ReadWorkloadText(std::string_view text, const std::string& path) {
  Workload workload;
  absl::Status status = format::ReadTomlText(
      text, path, [&](format::TomlTable& root) { ReadRoot(root, path, workload); });
  if (!status.ok()) return status;
  return workload;
}

}  // namespace dwell::sim
