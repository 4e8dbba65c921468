#include "telemetry/gather/cgroup.h"

#include <algorithm>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace dwell::internal {
namespace {

std::vector<std::string> Split(const std::string& text, char separator) {
  return absl::StrSplit(text, separator);
}

bool ListsCpu(const std::string& list) { return ("," + list + ",").find(",cpu,") != list.npos; }

struct CpuStat {
  std::int64_t periods = 0;
  std::int64_t throttled_ns = 0;
};

std::optional<CpuStat> ReadCpuStat(Os& os, const std::string& path) {
  const std::optional<std::string> text = os.ReadFile(path);
  if (!text) return std::nullopt;
  CpuStat stat;
  for (const std::string& line : Split(*text, '\n')) {
    const std::vector<std::string> words = Split(line, ' ');
    std::int64_t value = 0;
    if (words.size() != 2 || !absl::SimpleAtoi(words[1], &value)) continue;
    if (words[0] == "nr_periods") stat.periods = value;
    if (words[0] == "throttled_time") stat.throttled_ns = value;
    if (words[0] == "throttled_usec") stat.throttled_ns = value * 1000;
  }
  return stat;
}

// A process's own cgroup, and each above it as far as the observer's mount shows.
std::vector<std::string> CgroupFolders(const std::string& cgroups, const std::string& mounts) {
  // Lines are "<id>:<controllers>:<path>". A v1 cpu controller, if there is one, holds the quota.
  std::string group;
  bool v1 = false;
  for (const std::string& line : Split(cgroups, '\n')) {
    const std::vector<std::string> parts = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (parts.size() != 3 || v1 || !(parts[1].empty() || ListsCpu(parts[1]))) continue;
    group = parts[2];
    v1 = !parts[1].empty();
  }
  // Lines are "<id> <parent> <device> <root> <mount point> ... - <type> <source> <options>".
  for (const std::string& line : Split(mounts, '\n')) {
    const std::vector<std::string> words = Split(line, ' ');
    if (words.size() < 10 || words[words.size() - 3] != (v1 ? "cgroup" : "cgroup2")) continue;
    const auto path = [&words](int word) {
      return words[word] == "/"
                 ? ""
                 : absl::StrReplaceAll(words[word], {{"\\040", " "}, {"\\134", "\\"}});
    };
    if ((v1 && !ListsCpu(words.back())) || !(group + "/").starts_with(path(3) + "/")) continue;
    std::vector<std::string> folders = {path(4)};
    for (const std::string& name : Split(group.substr(path(3).size()), '/')) {
      if (!name.empty()) folders.push_back(folders.back() + "/" + name);
    }
    return folders;
  }
  return {};
}

}  // namespace

void ThrottleMeter::FindFiles(const std::vector<std::shared_ptr<WatchedProcess>>& processes) {
  const std::string mounts = os_.ReadFile("/proc/self/mountinfo").value_or("");
  std::map<std::string, std::optional<CpuStat>> stats;
  std::map<std::size_t, std::vector<std::string>> files_of_process;
  for (const auto& process : processes) {
    for (const std::string& folder :
         CgroupFolders(process->target().ReadProcFile("cgroup").value_or(""), mounts)) {
      const auto [file, is_new] = stats.try_emplace(folder + "/cpu.stat");
      if (is_new) file->second = ReadCpuStat(os_, file->first);
      if (file->second) files_of_process[process->index()].push_back(file->first);
    }
  }
  std::erase_if(stats, [](const auto& file) { return !file.second || file.second->periods == 0; });

  const MutexLock lock(mutex_);
  // A process that has just ended keeps its files, for its last records.
  for (const auto& process : processes) {
    if (files_of_process.contains(process->index()))
      files_of_process_[process->index()] = files_of_process[process->index()];
  }
  std::erase_if(quotas_, [&](const auto& quota) { return !stats.contains(quota.first); });
  for (const auto& [path, stat] : stats) quotas_.try_emplace(path, Quota{stat->throttled_ns, {}});
}

bool ThrottleMeter::Read(Tick now) {
  const std::vector<std::shared_ptr<WatchedProcess>> processes = processes_.All();
  std::vector<std::uint64_t> runs;
  bool any_new = false;
  for (const auto& process : processes) {
    runs.push_back(process->identity().run);
    any_new |= std::find(found_for_.begin(), found_for_.end(), runs.back()) == found_for_.end();
  }
  if (any_new || now - found_at_ >= rate_.Ticks(kFindAgainAfter)) {
    FindFiles(processes);
    found_at_ = now;
    found_for_ = std::move(runs);
  }

  std::vector<std::string> paths;
  {
    const MutexLock lock(mutex_);
    for (const auto& [path, quota] : quotas_) paths.push_back(path);
  }
  const Tick since = std::exchange(read_at_, now);
  for (const std::string& path : paths) {
    const std::optional<CpuStat> stat = ReadCpuStat(os_, path);
    if (!stat) continue;
    const MutexLock lock(mutex_);
    Quota& quota = quotas_.at(path);
    const Tick ticks = rate_.Ticks(std::chrono::nanoseconds(
        stat->throttled_ns - std::exchange(quota.throttled_ns, stat->throttled_ns)));
    // After a long gap, as when the scanner was parked, nothing says when the throttling was.
    if (ticks > 0 && since != kNoTick &&
        now - since < ticks + rate_.Ticks(std::chrono::milliseconds(500)))
      quota.holds.Add(since, now, ticks);
  }
  return !paths.empty();
}

std::optional<Tick> ThrottleMeter::ThrottledTicks(std::size_t process, Tick from, Tick to) const {
  const MutexLock lock(mutex_);
  const auto files = files_of_process_.find(process);
  if (files == files_of_process_.end()) return std::nullopt;
  Tick most = 0;
  for (const std::string& path : files->second) {
    if (const auto quota = quotas_.find(path); quota != quotas_.end())
      most = std::max(most, quota->second.holds.TicksWithin(from, to));
  }
  return most;
}

}  // namespace dwell::internal
