#include "bench/verdicts/loop_runner.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

namespace dwell::bench {

absl::Status CopyPrograms(const std::filesystem::path& folder) {
  namespace fs = std::filesystem;
  const fs::path programs = fs::read_symlink("/proc/self/exe").parent_path();
  for (const char* name :
       {"dwell", "dwell-bench-plain-loop", "dwell-bench-embedding-loop",
        "dwell-bench-plain-culprits", "dwell-bench-embedding-culprits", DWELL_SHIM_FOLDER}) {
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

absl::Status RunProgram(const std::string& name_and_arguments, std::chrono::milliseconds threshold,
                        bool embeds, const std::filesystem::path& folder) {
  std::filesystem::current_path(folder);
  std::ofstream("settings.toml")
      << "threshold = '" << threshold.count()
      << "ms'\n[log]\npath = 'dwell.jsonl'\nreadable = false\nburst = 1000\nper_second = 1000\n";
  const std::string command = fmt::format(
      "{}-{} >journal",
      embeds ? "DWELL_CONFIG=settings.toml bin/dwell-bench-embedding"
             : "bin/dwell run --quiet --settings settings.toml -- bin/dwell-bench-plain",
      name_and_arguments);
  // NOLINTNEXTLINE(bugprone-command-processor): no part of the command comes from outside.
  return std::system(command.c_str()) == 0 ? absl::OkStatus()
                                           : absl::AbortedError("this failed: " + command);
}

absl::StatusOr<std::vector<sim::Injection>> InjectIntoLoop(const sim::Workload& workload,
                                                           std::chrono::milliseconds threshold,
                                                           bool embeds, bool has_quota,
                                                           const std::filesystem::path& folder) {
  std::filesystem::current_path(folder);
  std::ofstream plan("plan");
  sim::Duration last_at{};
  for (const sim::FaultSpec& fault : workload.faults) {
    plan << static_cast<int>(fault.kind) << ' ' << fault.duration.count() << ' '
         << (std::exchange(last_at, fault.schedule.at) == fault.schedule.at) << '\n';
  }
  plan.close();
  if (absl::Status status =
          RunProgram(has_quota ? "loop quota <plan" : "loop <plan", threshold, embeds, folder);
      !status.ok())
    return status;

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
