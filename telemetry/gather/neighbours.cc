#include "telemetry/gather/neighbours.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace dwell::internal {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kBetweenSearches{30};
constexpr milliseconds kMostBetweenSearches{2000};
constexpr milliseconds kMostBetweenReadings{250};
constexpr milliseconds kFollowedFor{50};
constexpr std::size_t kMostTasksInSearch = 300;  // Each takes about 30 us.
constexpr std::size_t kMostSuspects = 16;
constexpr std::size_t kMostUses = 1024;
constexpr std::size_t kMostNamed = 3;
constexpr std::string_view kFirstPidNamespace = "pid:[4026531836]";

struct TaskStat {
  std::string name;
  bool is_ready = false;
  std::uint64_t cpu_time = 0;
  int threads = 0;
  int cpu = 0;
};

// The name is in brackets and may hold more of them. The state is the first word after it.
std::optional<TaskStat> ReadTaskStat(Os& os, const std::string& folder) {
  const std::string text = os.ReadFile(folder + "/stat").value_or("");
  const std::size_t name_at = text.find('(') + 1;
  const std::size_t name_end = text.rfind(") ");
  if (name_end == std::string::npos || name_at > name_end) return std::nullopt;
  const std::vector<absl::string_view> words =
      absl::StrSplit(absl::string_view(text).substr(name_end + 2), ' ');
  TaskStat stat{text.substr(name_at, name_end - name_at), words[0] == "R"};
  std::uint64_t kernel_time = 0;
  if (words.size() < 37 || !absl::SimpleAtoi(words[11], &stat.cpu_time) ||
      !absl::SimpleAtoi(words[12], &kernel_time) || !absl::SimpleAtoi(words[17], &stat.threads) ||
      !absl::SimpleAtoi(words[36], &stat.cpu))
    return std::nullopt;
  stat.cpu_time += kernel_time;
  return stat;
}

}  // namespace

std::optional<std::int64_t> Neighbours::RanNs(const Task& task) const {
  const std::string text =
      os_.ReadFile(fmt::format("/proc/{}/task/{}/schedstat", task.pid, task.tid)).value_or("");
  std::int64_t ns = 0;
  return absl::SimpleAtoi(text.substr(0, text.find(' ')), &ns) ? std::optional(ns) : std::nullopt;
}

Tick Neighbours::Pace(Tick at, milliseconds least, milliseconds most) const {
  const Tick followed_ticks = is_following() ? at - std::min(following_since_, at) : 0;
  return std::clamp(followed_ticks / 4, rate_.Ticks(least), rate_.Ticks(most));
}

Tick Neighbours::SearchDueAt() const {
  return searched_at_ + Pace(searched_at_, kBetweenSearches, kMostBetweenSearches);
}

Tick Neighbours::DueAt(const Suspect& suspect) const {
  return suspect.read_at + (suspect.is_new
                                ? rate_.Ticks(kBetweenReadings)
                                : Pace(suspect.read_at, kBetweenReadings, kMostBetweenReadings));
}

Tick Neighbours::FollowDueAt() const {
  Tick due_at = UINT64_MAX;
  for (const Suspect& suspect : suspects_) due_at = std::min(due_at, DueAt(suspect));
  return due_at;
}

// Returns how many tasks it read.
std::size_t Neighbours::SearchProcess(int pid) {
  const std::string folder = fmt::format("/proc/{}", pid);
  const std::optional<TaskStat> process = ReadTaskStat(os_, folder);
  if (!process) return 1;
  const auto consider = [&](int tid, const std::optional<TaskStat>& stat) {
    const auto is_it = [tid](const Suspect& suspect) { return suspect.task.tid == tid; };
    if (!stat || !stat->is_ready || tid == os_.ThreadId() || suspects_.size() == kMostSuspects ||
        std::ranges::any_of(suspects_, is_it))
      return;
    const Task task{pid, tid, stat->cpu, stat->name, process->name};
    if (const std::optional<std::int64_t> ns = RanNs(task)) suspects_.push_back({task, *ns, Now()});
  };
  if (process->threads == 1) {
    consider(pid, process);
    return 1;
  }
  // A process that has used no CPU time since the last search has no thread worth reading.
  if (std::exchange(cpu_times_[pid], process->cpu_time) == process->cpu_time && !process->is_ready)
    return 1;
  std::vector<int> tids = os_.ListNumbers(folder + "/task");
  std::ranges::sort(tids, std::greater());
  tids.resize(std::min(tids.size(), kMostTasksInSearch / 2));
  for (const int tid : tids)
    consider(tid, ReadTaskStat(os_, fmt::format("{}/task/{}", folder, tid)));
  return 1 + tids.size();
}

// The newest processes go first, as the likeliest. Then it goes on where the last search stopped.
bool Neighbours::Search() {
  if (Now() < SearchDueAt()) return false;
  if (!is_following()) following_since_ = Now();
  const std::size_t known = suspects_.size();
  std::vector<int> pids = os_.ListNumbers("/proc");
  std::ranges::sort(pids, std::greater());
  std::erase_if(cpu_times_, [&pids](const auto& each) {
    return !std::ranges::binary_search(pids, each.first, std::greater());
  });
  std::size_t tasks = 0;
  int stopped_at = 0;
  bool saw_all = !pids.empty();
  for (const int pid : pids) {
    const bool is_passed_over =
        tasks >= kMostTasksInSearch ||
        (tasks >= kMostTasksInSearch / 3 && resume_below_pid_ != 0 && pid >= resume_below_pid_);
    saw_all &= !is_passed_over;
    if (is_passed_over) continue;
    tasks += SearchProcess(pid);
    if (tasks >= kMostTasksInSearch) stopped_at = pid;
  }
  resume_below_pid_ = stopped_at;
  searched_at_ = Now();
  if (saw_all && os_.ReadLink("/proc/self/ns/pid").value_or("") != kFirstPidNamespace) {
    const MutexLock lock(mutex_);
    saw_whole_container_at_ = searched_at_;
  }
  return suspects_.size() > known;
}

void Neighbours::Follow() {
  for (auto suspect = suspects_.begin(); suspect != suspects_.end();) {
    const Tick now = Now();
    if (now < DueAt(*suspect)) {
      ++suspect;
      continue;
    }
    Task& task = suspect->task;
    const std::optional<std::int64_t> ns = RanNs(task);
    const auto stat = ReadTaskStat(os_, fmt::format("/proc/{}/task/{}", task.pid, task.tid));
    const MutexLock lock(mutex_);
    const auto latest = std::find_if(uses_.rbegin(), uses_.rend(),
                                     [&task](const Use& use) { return use.task.tid == task.tid; });
    if (latest != uses_.rend()) latest->stands_until = latest->to;
    if (ns && stat) {
      task.cpu = stat->cpu;
      task.thread_name = stat->name;
      // The next reading comes a little over as long after this one.
      const Tick stands_until = stat->is_ready ? now + (now - suspect->read_at) * 5 / 4 : now;
      if (uses_.size() == kMostUses) uses_.pop_front();
      uses_.push_back({task, suspect->read_at, now,
                       rate_.Ticks(std::chrono::nanoseconds(*ns - suspect->ran_ns)), stands_until});
      suspect->ran_ns = *ns;
      suspect->read_at = now;
      suspect->is_new = false;
    }
    const bool stays = ns && stat && stat->is_ready && now - wanted_at_ < rate_.Ticks(kFollowedFor);
    suspect = stays ? suspect + 1 : suspects_.erase(suspect);
  }
}

Neighbours::Competition Neighbours::Within(const Victim& victim, Tick from, Tick to) const {
  struct Group {
    std::map<int, Tick> ran_by_id;
    Tick ran_ticks = 0;
  };
  std::map<std::pair<bool, std::string>, Group> groups;  // By whether it is another process.
  std::map<int, std::pair<Tick, Tick>> followed_and_ran_by_tid;
  Tick all_ticks = 0;
  // A wait between events is noticed only once it is over.
  to += rate_.Ticks(kBetweenSearches);
  const MutexLock lock(mutex_);
  for (const Use& use : uses_) {
    const Task& task = use.task;
    if (use.stands_until <= from || use.from >= to || task.tid == victim.tid ||
        task.cpu != victim.cpu.value_or(task.cpu))
      continue;
    const bool is_other = task.pid != victim.pid;
    Group& group = groups[{is_other, is_other ? task.process_name : task.thread_name}];
    group.ran_by_id[is_other ? task.pid : task.tid] += use.ran_ticks;
    group.ran_ticks += use.ran_ticks;
    all_ticks += use.ran_ticks;
    followed_and_ran_by_tid[task.tid].first += use.to - use.from;
    followed_and_ran_by_tid[task.tid].second += use.ran_ticks;
  }
  // A task that was found late is judged by the time since, unless that is only a glimpse.
  Tick least_ticks = 1;
  for (const auto& [tid, ticks] : followed_and_ran_by_tid)
    least_ticks = std::max(least_ticks, ticks.first / 4);
  double share_of_cpu = 0;
  for (const auto& [tid, ticks] : followed_and_ran_by_tid) {
    share_of_cpu +=
        static_cast<double>(ticks.second) / static_cast<double>(std::max(ticks.first, least_ticks));
  }
  Competition competition;
  if (share_of_cpu <= 1.0 / 3) {
    competition.is_outside_container = saw_whole_container_at_ >= from;
    return competition;
  }
  for (const auto& [key, group] : groups) {
    const double share = static_cast<double>(group.ran_ticks) / static_cast<double>(all_ticks);
    const auto busiest =
        std::ranges::max_element(group.ran_by_id, {}, [](const auto& each) { return each.second; });
    if (share >= 0.2) {
      competition.likeliest.push_back({key.second, key.first ? busiest->first : 0,
                                       static_cast<int>(group.ran_by_id.size()), share});
    }
  }
  std::ranges::sort(competition.likeliest, std::greater(), &Competitor::share);
  competition.likeliest.resize(std::min(competition.likeliest.size(), kMostNamed));
  return competition;
}

}  // namespace dwell::internal
