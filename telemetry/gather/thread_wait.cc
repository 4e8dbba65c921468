#include "telemetry/gather/thread_wait.h"

#include <fmt/core.h>
#include <linux/futex.h>
#include <sys/syscall.h>

#include <cstdlib>
#include <string_view>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace dwell::internal {
namespace {

#define DWELL_SYSCALL(name) {SYS_##name, #name},
constexpr std::pair<long, std::string_view> kSyscalls[] = {
#include "system_calls.inc"
};
#undef DWELL_SYSCALL

std::string SyscallName(long number) {
  for (const auto& [known, name] : kSyscalls) {
    if (known == number) return std::string(name);
  }
  return fmt::format("syscall {}", number);
}

// The file is "running", or "<number> <arguments> <stack> <address>" with -1 for no system call.
void ParseSyscall(const std::string& text, ThreadWait& wait) {
  long number = 0;
  if (!absl::SimpleAtoi(text.substr(0, text.find(' ')), &number)) return;
  if (number >= 0) wait.syscall = SyscallName(number);
  wait.address = std::strtoull(text.c_str() + text.rfind(' ') + 1, nullptr, 16);
  if (number != SYS_futex) return;

  // A mutex is waited on while its word is 2, and a read-write lock while its word is 2 or 3.
  const std::vector<std::string> words = absl::StrSplit(text, ' ');
  if (words.size() < 4) return;
  const auto command =
      static_cast<int>(std::strtoull(words[2].c_str(), nullptr, 16)) & FUTEX_CMD_MASK;
  const auto value = static_cast<std::uint32_t>(std::strtoull(words[3].c_str(), nullptr, 16));
  wait.is_on_lock = command == FUTEX_LOCK_PI || value == 2 || value == 3;
}

// An uninterruptible sleep may be for any lock of the kernel's, or for a vfork's child.
bool IsForStorage(const ThreadWait& wait) {
  constexpr std::string_view kSigns[] = {
      "sync", "io_schedule", "folio", "wait_on_page", "lock_page", "buffer",  "bio",
      "blk_", "rq_qos",      "wbt_",  "dirty_pages",  "writeback", "jbd2",    "transaction",
      "xlog", "xfs_",        "btrfs", "swap",         "dio_",      "rpc_wait"};
  const auto shows = [&wait](std::string_view sign) {
    if (sign == "sync") return wait.syscall.find(sign) != std::string::npos;
    return wait.wchan.find(sign) != std::string::npos;
  };
  return std::ranges::any_of(kSigns, shows);
}

}  // namespace

bool ThreadWait::stopped() const { return state == 'T' || state == 't' || IsInFreezer(wchan); }

bool ThreadWait::IsWaitForWork() const {
  constexpr std::string_view kStarts[] = {
      "futex",           "epoll_", "poll",       "ppoll",  "select",
      "pselect",         "read",   "recv",       "accept", "msgrcv",
      "mq_timedreceive", "semop",  "semtimedop", "rt_sig", "pause"};
  return std::ranges::any_of(kStarts,
                             [this](std::string_view start) { return syscall.starts_with(start); });
}

const char* ThreadWait::StateName() const {
  if (stopped()) return "stopped";
  if (state == 'D') return IsForStorage(*this) ? "disk_wait" : "uninterruptible";
  return running() ? "running" : "sleeping";
}

std::string ThreadWait::Phrase() const {
  const auto mentions = [this](std::string_view word) {
    return syscall.find(word) != std::string::npos || wchan.find(word) != std::string::npos;
  };
  if (running()) return "running or ready to run";
  if (stopped()) return "stopped by a signal, a debugger or a freezer";
  if (mentions("futex")) return "waiting on a futex";
  if (mentions("nanosleep")) return "asleep in nanosleep";
  if (mentions("pipe_read")) return "waiting to read a pipe";
  if (mentions("pipe_write")) return "waiting to write a pipe";
  if (!syscall.empty()) return "waiting in " + syscall;
  return wchan.empty() ? "" : "waiting in the kernel's " + wchan;
}

std::optional<ThreadWait> ReadThreadWait(const Target& target, int tid) {
  const std::string folder = fmt::format("task/{}/", tid);
  // The state follows the thread's name, which is in brackets and may hold more of them.
  const std::string stat = target.ReadProcFile(folder + "stat").value_or("");
  const std::size_t name_end = stat.rfind(") ");
  if (name_end == std::string::npos || name_end + 2 >= stat.size()) return std::nullopt;
  ThreadWait wait{.state = stat[name_end + 2]};
  if (wait.running()) return wait;
  ParseSyscall(target.ReadProcFile(folder + "syscall").value_or(""), wait);
  wait.wchan = target.ReadProcFile(folder + "wchan").value_or("");
  if (wait.wchan == "0") wait.wchan.clear();
  return wait;
}

}  // namespace dwell::internal
