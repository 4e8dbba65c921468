#include "telemetry/observe/thread_files.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <charconv>
#include <cstdio>
#include <ctime>
#include <optional>

#include "telemetry/gather/target.h"
#include "telemetry/gather/thread_wait.h"

namespace dwell::internal {
namespace {

constexpr std::uint64_t kNsPerUserTick = 10'000'000;  // USER_HZ is 100.

// The kernel's encoding of the clocks of a thread of one's own process.
enum class CpuClock : std::uint8_t { kUserAndKernelTicks = 0, kUserTicks = 1, kExact = 2 };

std::optional<std::uint64_t> ReadCpuClock(int tid, CpuClock clock) {
  constexpr unsigned kPerThread = 4;
  const auto id = static_cast<clockid_t>(~static_cast<unsigned>(tid) << 3 | kPerThread |
                                         static_cast<unsigned>(clock));
  timespec time{};
  if (clock_gettime(id, &time) != 0) return std::nullopt;
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

// The number at the start of the text, past any blanks and colons.
std::optional<std::uint64_t> NumberIn(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t:"), text.size()));
  std::uint64_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc())
    return std::nullopt;
  return number;
}

// From 0, in a line of words with one space between each two.
std::optional<std::uint64_t> NumberAt(std::string_view line, int word) {
  for (; word > 0 && !line.empty(); --word)
    line.remove_prefix(std::min(line.find(' '), line.size() - 1) + 1);
  return NumberIn(line);
}

// The thread's name is in the text too, but is too short to hold a key.
std::optional<std::uint64_t> NumberAfter(std::string_view text, std::string_view key) {
  const std::size_t at = text.find(key);
  return at == std::string_view::npos ? std::nullopt : NumberIn(text.substr(at + key.size()));
}

void SetIfKnown(Usage& usage, Usage::Field field, std::optional<std::uint64_t> value,
                std::uint64_t unit = 1) {
  if (value) usage.Set(field, *value * unit);
}

}  // namespace

void ThreadFiles::Attach(int pid, int tid, bool keep_open) noexcept {
  Close();
  pid_ = pid;
  tid_ = tid;
  keep_open_ = keep_open;
}

void ThreadFiles::Close() noexcept {
  for (Descriptor& file : files_) file.Close();
}

Descriptor ThreadFiles::Open(const char* name) const noexcept {
  char path[64];
  pid_ == Target::kSelf ? std::snprintf(path, sizeof path, "/proc/self/task/%d/%s", tid_, name)
                        : std::snprintf(path, sizeof path, "/proc/%d/task/%d/%s", pid_, tid_, name);
  return {static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC)),
          Purpose::kService};
}

// A thread in a frozen cgroup looks like a sleeping one, but for where it sleeps.
bool ThreadFiles::IsFrozen() const noexcept {
  char name[32];
  const Descriptor file = Open("wchan");
  const long size = file ? syscall(SYS_pread64, file.get(), name, sizeof name, 0) : 0;
  return size > 0 && IsInFreezer({name, static_cast<std::size_t>(size)});
}

std::string_view ThreadFiles::ReadFile(File file, std::span<char> buffer) noexcept {
  Descriptor& open = files_[file];
  if (!open.IsStillOurs()) {
    const char* names[] = {"schedstat", "stat", has_sched_file_ ? "sched" : "status"};
    open = Open(names[file]);
  }
  const long size = open ? syscall(SYS_pread64, open.get(), buffer.data(), buffer.size(), 0) : 0;
  if (!keep_open_ || size <= 0) open.Close();
  return {buffer.data(), static_cast<std::size_t>(std::max(size, 0L))};
}

// The file is "<ns on a CPU> <ns waiting for one> <times run>", and all zero where it isn't kept.
// Its first figure lags a running thread by up to a timer tick, and its second leaves out a wait
// that is still going on.
void ThreadFiles::ReadSchedstat(Usage& usage) noexcept {
  char buffer[80];
  const std::string_view line = ReadFile(kSchedstat, buffer);
  if (NumberAt(line, 2).value_or(0) == 0) return;
  if (!usage.Has(Usage::kCpuNs)) SetIfKnown(usage, Usage::kCpuNs, NumberAt(line, 0));
  SetIfKnown(usage, Usage::kRunqueueNs, NumberAt(line, 1));
}

// The state follows the thread's name, which is in brackets and may hold more of them.
void ThreadFiles::ReadStat(Reading& reading) noexcept {
  char buffer[512];
  std::string_view line = ReadFile(kStat, buffer);
  const std::size_t name_end = line.rfind(") ");
  if (name_end == std::string_view::npos || name_end + 2 >= line.size()) return;
  line.remove_prefix(name_end + 2);
  reading.state = line[0];
  SetIfKnown(reading.usage, Usage::kMinorFaults, NumberAt(line, 7));
  SetIfKnown(reading.usage, Usage::kMajorFaults, NumberAt(line, 9));
  static const auto kKibPerPage = static_cast<std::uint64_t>(getpagesize()) / 1024;
  SetIfKnown(reading.usage, Usage::kResidentKib, NumberAt(line, 21), kKibPerPage);
  if (const std::optional<std::uint64_t> processor = NumberAt(line, 36))
    reading.processor = static_cast<std::uint16_t>(*processor + 1);
  if (pid_ == Target::kSelf) return;
  SetIfKnown(reading.usage, Usage::kUserNs, NumberAt(line, 11), kNsPerUserTick);
  SetIfKnown(reading.usage, Usage::kKernelNs, NumberAt(line, 12), kNsPerUserTick);
}

void ThreadFiles::ReadSwitches(Usage& usage) noexcept {
  char buffer[4096];
  std::string_view text = ReadFile(kSwitches, buffer);
  if (text.empty() && has_sched_file_ && usage.Has(Usage::kMinorFaults)) {
    has_sched_file_ = false;
    text = ReadFile(kSwitches, buffer);
  }
  SetIfKnown(
      usage, Usage::kVoluntarySwitches,
      NumberAfter(text, has_sched_file_ ? "\nnr_voluntary_switches" : "\nvoluntary_ctxt_switches"));
  SetIfKnown(usage, Usage::kInvoluntarySwitches,
             NumberAfter(text, has_sched_file_ ? "\nnr_involuntary_switches"
                                               : "\nnonvoluntary_ctxt_switches"));
  SetIfKnown(usage, Usage::kMigrations, NumberAfter(text, "\nse.nr_migrations "));
}

// They count single timer ticks, where the stat file rounds to 10 ms.
void ThreadFiles::ReadTickClocks(Usage& usage) const noexcept {
  const std::optional<std::uint64_t> user_ns = ReadCpuClock(tid_, CpuClock::kUserTicks);
  const std::optional<std::uint64_t> both_ns = ReadCpuClock(tid_, CpuClock::kUserAndKernelTicks);
  if (!user_ns || !both_ns) return;
  usage.Set(Usage::kUserNs, *user_ns);
  usage.Set(Usage::kKernelNs, *both_ns - *user_ns);
}

bool ThreadFiles::Read(const Reading* last, Detail detail, Reading& reading) noexcept {
  Usage& usage = reading.usage;
  const bool own_process = pid_ == Target::kSelf;
  own_process ? SetIfKnown(usage, Usage::kCpuNs, ReadCpuClock(tid_, CpuClock::kExact))
              : ReadSchedstat(usage);

  const auto unchanged = [&](Usage::Field field) {
    return usage.Has(field) && usage[field] == last->usage[field];
  };
  const bool times_only = detail == Detail::kTimes && usage.Has(Usage::kCpuNs);
  if (last != nullptr && (times_only || last->state != 0) && unchanged(Usage::kCpuNs) &&
      (own_process || unchanged(Usage::kRunqueueNs))) {
    reading = *last;
    if (detail == Detail::kFreshState && (last->state != 'R' || !own_process)) ReadStat(reading);
    if (!own_process && (reading.state == 'S' || reading.state == 'D')) {
      if (!is_frozen_) is_frozen_ = IsFrozen();
      if (*is_frozen_) reading.state = 'T';
    }
    return true;
  }
  is_frozen_.reset();
  if (own_process) ReadSchedstat(usage);
  if (times_only) return true;
  if (own_process) ReadTickClocks(usage);
  ReadStat(reading);
  ReadSwitches(usage);
  if (!usage.Has(Usage::kCpuNs) && usage.Has(Usage::kUserNs))
    usage.Set(Usage::kCpuNs, usage[Usage::kUserNs] + usage[Usage::kKernelNs]);
  return usage.known != 0;
}

}  // namespace dwell::internal
