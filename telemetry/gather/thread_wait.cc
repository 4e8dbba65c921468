#include "telemetry/gather/thread_wait.h"

#include <fmt/core.h>
#include <linux/futex.h>
#include <sys/syscall.h>

#include <cstdlib>
#include <string_view>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "telemetry/format/text.h"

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

bool TakesDescriptorFirst(const std::string& syscall) {
  constexpr std::string_view kStarts[] = {
      "read",  "write", "pread",  "pwrite", "send",    "recv",      "fsync",  "fdatasync",
      "flock", "fcntl", "ftrunc", "falloc", "connect", "sync_file", "syncfs", "ioctl"};
  return !syscall.starts_with("readlink") &&
         std::ranges::any_of(kStarts, [&](auto start) { return syscall.starts_with(start); });
}

// The file is "running", or "<number> <arguments> <stack> <address>" with -1 for no system call.
void ParseSyscall(const std::string& text, ThreadWait& wait) {
  const std::vector<std::string> words = absl::StrSplit(text, ' ');
  long number = 0;
  if (words.size() < 3 || !absl::SimpleAtoi(words[0], &number)) return;
  const auto value = [&words](std::size_t index) -> std::uint64_t {
    return index < words.size() ? std::strtoull(words[index].c_str(), nullptr, 16) : 0;
  };
  if (number >= 0) wait.syscall = SyscallName(number);
  wait.stack_pointer = value(words.size() - 2);
  wait.address = value(words.size() - 1);
  if (TakesDescriptorFirst(wait.syscall)) wait.fd = static_cast<int>(value(1));
  if (number != SYS_futex) return;
  wait.futex = {value(1), static_cast<int>(value(2)), static_cast<std::uint32_t>(value(3))};
  // A mutex is waited on while its word is 2, and a read-write lock while its word is 2 or 3.
  wait.is_on_lock = (wait.futex.operation & FUTEX_CMD_MASK) == FUTEX_LOCK_PI ||
                    wait.futex.value == 2 || wait.futex.value == 3;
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

bool ThreadWait::IsOnFileLock() const {
  return syscall == "flock" || (syscall == "fcntl" && state == 'S') ||
         wchan.starts_with("locks_lock") || wchan == "fcntl_setlk";
}

std::optional<ThreadWait> ReadThreadWait(const Target& target, int tid) {
  const std::string folder = fmt::format("task/{}/", tid);
  // The state follows the thread's name, which is in brackets and may hold more of them.
  const std::string stat = target.ReadProcFile(folder + "stat").value_or("");
  const std::size_t name_end = stat.rfind(") ");
  if (name_end == std::string::npos || name_end + 2 >= stat.size()) return std::nullopt;
  ThreadWait wait{.state = stat[name_end + 2]};
  if (const std::size_t name_at = stat.find('(') + 1; name_at <= name_end)
    wait.thread_name = stat.substr(name_at, name_end - name_at);
  if (wait.running()) return wait;
  ParseSyscall(target.ReadProcFile(folder + "syscall").value_or(""), wait);
  wait.wchan = target.ReadProcFile(folder + "wchan").value_or("");
  if (wait.wchan == "0") wait.wchan.clear();
  return wait;
}

void DescribeDescriptor(const Target& target, ThreadWait& wait) {
  using enum ThreadWait::Object::Kind;
  if (wait.fd < 0) return;
  const std::string link = target.ReadProcLink(fmt::format("fd/{}", wait.fd)).value_or("");
  if (link.starts_with("socket:")) {
    const Peer peer = target.PeerOf(wait.fd).value_or(Peer());
    wait.object = {kSocket, peer.name, wait.IsWrite() && peer.is_not_reading};
  } else if (link.starts_with("pipe:")) {
    wait.object = {kPipe};
  } else if (link.starts_with('/')) {
    const bool is_terminal = link.starts_with("/dev/pts/") || link.starts_with("/dev/tty");
    wait.object = {is_terminal                                    ? kTerminal
                   : wait.wchan.find("pipe") != std::string::npos ? kPipe
                                                                  : kFile,
                   std::string(format::WithoutDeletedMark(link))};
  }
}

}  // namespace dwell::internal
