#include "telemetry/gather/cgroup.h"

#include <algorithm>
#include <set>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace dwell::internal {
namespace {

constexpr std::chrono::milliseconds kUsualPeriod{100};
constexpr Tick kRestPerSearch = 50;  // So a storm of stalls spends 2% of a core on them.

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

// The top of the mount is not the real root if it has cgroup.type (v2), or lacks release_agent
// (v1).
ThrottleMeter::Group ThrottleMeter::FindGroup(const std::string& cgroups) const {
  const std::vector<std::string> folders = CgroupFolders(cgroups, mounts_);
  Group group;
  for (const std::string& folder : folders) group.files.push_back(folder + "/cpu.stat");
  const bool hides_ancestors =
      !folders.empty() &&
      (os_.ReadFile(folders[0] + "/cgroup.type") ||
       (os_.ReadFile(folders[0] + "/cpu.shares") && !os_.ReadFile(folders[0] + "/release_agent")));
  if (!hides_ancestors) return group;

  // The file is empty in a cgroup whose parent has not turned the CPU controller on.
  for (auto folder = folders.rbegin(); folder != folders.rend(); ++folder) {
    if (os_.ReadFile(*folder + "/cpu.stat.local").value_or("").empty()) continue;
    group.files.push_back(*folder + "/cpu.stat.local");
    return group;
  }
  group.may_have_hidden_quota = true;
  return group;
}

void ThrottleMeter::FindFiles(const std::vector<std::shared_ptr<WatchedProcess>>& processes) {
  const Tick now = Now();
  if (mounts_.empty() || now - mounts_read_at_ >= rate_.Ticks(kFindAgainAfter)) {
    mounts_ = os_.ReadFile("/proc/self/mountinfo").value_or("");
    mounts_read_at_ = now;
  }
  std::map<std::string, Group> by_text;
  std::map<std::size_t, Group> groups;
  for (const auto& process : processes) {
    // A process that has just ended keeps its files, for its last records.
    const std::optional<std::string> text = process->target().ReadProcFile("cgroup");
    if (!text) continue;
    const auto [group, is_new] = by_text.try_emplace(*text);
    if (is_new) group->second = FindGroup(*text);
    if (!process->has_ended.load()) groups[process->index()] = group->second;
  }

  const MutexLock lock(mutex_);
  for (const auto& process : processes) {
    if (const auto old = groups_.find(process->index()); old != groups_.end()) groups.insert(*old);
  }
  std::set<std::string> paths;
  for (const auto& [process, group] : groups) paths.insert(group.files.begin(), group.files.end());
  for (const std::string& path : paths) files_.try_emplace(path);
  groups_ = std::move(groups);
  std::erase_if(files_, [&](const auto& file) { return !paths.contains(file.first); });
}

// The kernel adds throttled time only when it is over, so it may have begun before the last
// reading.
void ThrottleMeter::ReadFile(const std::string& path) {
  const std::optional<CpuStat> stat = ReadCpuStat(os_, path);
  if (!stat) return;
  const Tick now = Now();
  const MutexLock lock(mutex_);
  File& file = files_.at(path);
  Tick since = std::exchange(file.read_at, now);
  const Tick ticks = rate_.Ticks(std::chrono::nanoseconds(
      stat->throttled_ns - std::exchange(file.throttled_ns, stat->throttled_ns)));
  file.has_quota = stat->periods > 0 || stat->throttled_ns > 0;

  // A quota with so few periods behind it was set since the last search, and all of its time is
  // news.
  if (since == kNoTick && found_at_ != kNoTick && stat->periods > 0 &&
      stat->periods <= rate_.Duration(now - found_at_) / kUsualPeriod + 2) {
    since = found_at_;
  }
  if (ticks > 0 && since != kNoTick) file.holds.Add(since - std::min(since, ticks), now, ticks);
}

bool ThrottleMeter::Read(bool after_stall) {
  const Tick began = Now();
  const std::vector<std::shared_ptr<WatchedProcess>> processes = processes_.All();
  std::vector<std::uint64_t> runs;
  bool any_new = false;
  for (const auto& process : processes) {
    runs.push_back(process->identity().run);
    any_new |= std::find(found_for_.begin(), found_for_.end(), runs.back()) == found_for_.end();
  }
  const bool finds = any_new || began - found_at_ >= rate_.Ticks(kFindAgainAfter) ||
                     (after_stall && began >= may_find_at_);
  if (finds) FindFiles(processes);

  std::vector<std::string> paths;
  {
    const MutexLock lock(mutex_);
    for (const auto& [path, file] : files_) {
      if (finds || file.has_quota) paths.push_back(path);
    }
  }
  for (const std::string& path : paths) ReadFile(path);
  if (finds) {
    found_at_ = Now();
    // A search that seems long was more likely throttled itself.
    may_find_at_ =
        found_at_ +
        kRestPerSearch * std::min<Tick>(found_at_ - began,
                                        runs.size() * rate_.Ticks(std::chrono::microseconds(300)));
    found_for_ = std::move(runs);
  }
  const MutexLock lock(mutex_);
  return std::ranges::any_of(files_, [](const auto& file) { return file.second.has_quota; });
}

ThrottleMeter::Throttling ThrottleMeter::Within(std::size_t process, Tick from, Tick to) const {
  const MutexLock lock(mutex_);
  const auto group = groups_.find(process);
  if (group == groups_.end()) return {};
  std::optional<Tick> most;
  for (const std::string& path : group->second.files) {
    const File& file = files_.at(path);
    if (file.read_at != kNoTick)
      most = std::max(most.value_or(0), file.holds.TicksWithin(from, to));
  }
  if (most > 0U || !group->second.may_have_hidden_quota) return {most};
  return {.may_have_hidden_quota = true};
}

}  // namespace dwell::internal
