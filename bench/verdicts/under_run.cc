#include "bench/verdicts/under_run.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

namespace dwell::bench {

absl::Status CopyPrograms(const std::filesystem::path& folder) {
  namespace fs = std::filesystem;
  const fs::path programs = fs::read_symlink("/proc/self/exe").parent_path();
  for (const char* name : {"dwell", "dwell-bench-plain-loop", DWELL_SHIM_FOLDER}) {
    const fs::path copy = (folder / "bin" / name).lexically_normal();
    std::error_code error;
    fs::create_directories(copy.parent_path(), error);
    if (!error) fs::copy(programs / name, copy, fs::copy_options::recursive, error);
    if (error) {
      return absl::UnavailableError(
          fmt::format("cannot copy {}: {}", (programs / name).string(), error.message()));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<sim::Injection>> InjectUnderRun(const sim::Workload& workload,
                                                           std::chrono::milliseconds threshold,
                                                           const std::filesystem::path& folder) {
  std::filesystem::current_path(folder);
  std::ofstream plan("plan");
  for (const sim::FaultSpec& fault : workload.faults)
    plan << static_cast<int>(fault.kind) << ' ' << fault.duration.count() << '\n';
  plan.close();
  std::ofstream("settings.toml") << "[log]\nburst = 1000\nper_second = 1000\n";
  const std::string command = fmt::format(
      "bin/dwell run --quiet --settings settings.toml --threshold {}ms --log dwell.jsonl -- "
      "bin/dwell-bench-plain-loop <plan >journal",
      threshold.count());
  // NOLINTNEXTLINE(bugprone-command-processor): no part of the command comes from outside.
  if (std::system(command.c_str()) != 0) return absl::AbortedError("this failed: " + command);

  std::vector<sim::Injection> injections;
  std::ifstream journal("journal");
  for (const sim::FaultSpec& fault : workload.faults) {
    int tid = 0;
    std::int64_t begin_ns = 0;
    std::int64_t end_ns = 0;
    if (!(journal >> tid >> begin_ns >> end_ns))
      return absl::AbortedError("the program did not list all of its stalls");
    injections.push_back({&fault, tid, sim::Duration(begin_ns), sim::Duration(end_ns)});
  }
  return injections;
}

}  // namespace dwell::bench
