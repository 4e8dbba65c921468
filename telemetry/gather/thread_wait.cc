#include "telemetry/gather/thread_wait.h"

#include <fmt/core.h>
#include <sys/syscall.h>

#include <cstdlib>
#include <string_view>
#include <utility>

#include "absl/strings/numbers.h"

namespace dwell::internal {
namespace {

#define DWELL_SYSCALL(name) \
  { SYS_##name, #name }

// The calls that a handler is likely to block in. Any other is given by its number.
constexpr std::pair<long, std::string_view> kSyscalls[] = {
    DWELL_SYSCALL(read),
    DWELL_SYSCALL(write),
    DWELL_SYSCALL(readv),
    DWELL_SYSCALL(writev),
    DWELL_SYSCALL(pread64),
    DWELL_SYSCALL(pwrite64),
    DWELL_SYSCALL(preadv),
    DWELL_SYSCALL(pwritev),
    DWELL_SYSCALL(recvfrom),
    DWELL_SYSCALL(sendto),
    DWELL_SYSCALL(recvmsg),
    DWELL_SYSCALL(sendmsg),
    DWELL_SYSCALL(recvmmsg),
    DWELL_SYSCALL(sendmmsg),
    DWELL_SYSCALL(sendfile),
    DWELL_SYSCALL(splice),
    DWELL_SYSCALL(connect),
    DWELL_SYSCALL(accept),
    DWELL_SYSCALL(accept4),
    DWELL_SYSCALL(openat),
    DWELL_SYSCALL(close),
    DWELL_SYSCALL(fsync),
    DWELL_SYSCALL(fdatasync),
    DWELL_SYSCALL(msync),
    DWELL_SYSCALL(sync_file_range),
    DWELL_SYSCALL(fallocate),
    DWELL_SYSCALL(ftruncate),
    DWELL_SYSCALL(unlinkat),
    DWELL_SYSCALL(renameat),
    DWELL_SYSCALL(flock),
    DWELL_SYSCALL(fcntl),
    DWELL_SYSCALL(ioctl),
    DWELL_SYSCALL(futex),
    DWELL_SYSCALL(nanosleep),
    DWELL_SYSCALL(clock_nanosleep),
    DWELL_SYSCALL(ppoll),
    DWELL_SYSCALL(pselect6),
    DWELL_SYSCALL(epoll_pwait),
    DWELL_SYSCALL(wait4),
    DWELL_SYSCALL(waitid),
    DWELL_SYSCALL(clone),
    DWELL_SYSCALL(mmap),
    DWELL_SYSCALL(munmap),
    DWELL_SYSCALL(mprotect),
    DWELL_SYSCALL(madvise),
    DWELL_SYSCALL(brk),
    DWELL_SYSCALL(semtimedop),
    DWELL_SYSCALL(msgrcv),
    DWELL_SYSCALL(msgsnd),
    DWELL_SYSCALL(mq_timedreceive),
    DWELL_SYSCALL(mq_timedsend),
    DWELL_SYSCALL(io_getevents),
    DWELL_SYSCALL(io_uring_enter),
    DWELL_SYSCALL(restart_syscall),
#if defined(__x86_64__)
    DWELL_SYSCALL(poll),
    DWELL_SYSCALL(select),
    DWELL_SYSCALL(epoll_wait),
    DWELL_SYSCALL(pause),
    DWELL_SYSCALL(rename),
    DWELL_SYSCALL(unlink),
    DWELL_SYSCALL(vfork),
#endif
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
}

}  // namespace

bool ThreadWait::stopped() const {
  return state == 'T' || state == 't' || wchan == "do_freezer_trap" || wchan == "__refrigerator";
}

const char* ThreadWait::StateName() const {
  if (stopped()) return "stopped";
  if (state == 'D') return "disk_wait";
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
