// Whatever the shim wraps is called through syscall(2) here.

#include "telemetry/preload/attach.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>

#include "telemetry/preload/observer_address.h"

namespace dwell::preload {
namespace {

// A hung observer delays a program's start by no more than this.
constexpr long kPatienceNs = 250'000'000;

char* AppendNumber(char* at, std::uint64_t number) {
  std::uint64_t place = 1;
  while (number / place >= 10) place *= 10;
  for (; place > 0; place /= 10) *at++ = static_cast<char>('0' + number / place % 10);
  *at = '\0';
  return at;
}

bool IsTheSegment(const struct stat& file, const ObserverAddress& address) {
  return S_ISREG(file.st_mode) && file.st_ino == address.inode &&
         static_cast<std::size_t>(file.st_size) > internal::Segment::kFirstFreeByte &&
         static_cast<std::size_t>(file.st_size) <= internal::Segment::kLargestBytes;
}

// These two return a descriptor or -1, and fill in `file`.
long OpenThroughProc(const ObserverAddress& address, struct stat& file) {
  char path[56] = "/proc/";
  char* end = AppendNumber(path + std::strlen("/proc/"), address.pid);
  AppendNumber(static_cast<char*>(std::memcpy(end, "/fd/", sizeof "/fd/")) + 4, address.fd);
  if (stat(path, &file) != 0 || !IsTheSegment(file, address)) return -1;
  return syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
}

int ReceiveDescriptor(long socket) {
  pollfd reply{static_cast<int>(socket), POLLIN, 0};
  timespec patience{0, kPatienceNs};
  while (syscall(SYS_ppoll, &reply, 1, &patience, nullptr, 0) < 0 && errno == EINTR) {
  }
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  msghdr message{.msg_control = control, .msg_controllen = sizeof control};
  int fd = -1;
  if (syscall(SYS_recvmsg, socket, &message, MSG_CMSG_CLOEXEC) < 0) return fd;
  if (cmsghdr* part = CMSG_FIRSTHDR(&message); part != nullptr && part->cmsg_type == SCM_RIGHTS) {
    std::memcpy(&fd, CMSG_DATA(part), sizeof fd);
  }
  return fd;
}

long OpenThroughSocket(const ObserverAddress& address, struct stat& file) {
  const long socket = syscall(SYS_socket, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (socket < 0) return -1;
  sockaddr_un name{AF_UNIX};
  // An address with no name makes the kernel choose one, to which the observer can reply.
  const bool asked =
      syscall(SYS_bind, socket, &name, sizeof name.sun_family) == 0 &&
      syscall(SYS_connect, socket, &name, address.FillSocketAddress(name)) == 0 &&
      syscall(SYS_sendto, socket, &address.secret, sizeof address.secret, 0, nullptr, 0) > 0;
  const int fd = asked ? ReceiveDescriptor(socket) : -1;
  syscall(SYS_close, socket);
  if (fd < 0 || (fstat(fd, &file) == 0 && IsTheSegment(file, address))) return fd;
  syscall(SYS_close, fd);
  return -1;
}

// In another namespace, the process's ids would mean other processes to the observer.
bool SharesPidNamespace(const internal::ShimSettings& settings, struct stat& file) {
  return settings.pid_namespace == 0 || stat("/proc/self/ns/pid", &file) != 0 ||
         file.st_ino == settings.pid_namespace;
}

}  // namespace

internal::Segment AttachToObserver() noexcept {
  ObserverAddress address;
  if (!address.ReadFromVariable()) return {};
  struct stat file {};
  long fd = OpenThroughProc(address, file);
  if (fd < 0) fd = OpenThroughSocket(address, file);
  if (fd < 0) return {};

  // The mapping keeps this lock after the close, in forked children too. So the observer can tell
  // whether any process is still attached.
  syscall(SYS_flock, fd, LOCK_SH | LOCK_NB);
  const auto size = static_cast<std::size_t>(file.st_size);
  void* base = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, static_cast<int>(fd), 0);
  syscall(SYS_close, fd);
  if (base == MAP_FAILED) return {};

  const internal::Segment segment(base, size);
  if (!segment.IsFormatted() || !SharesPidNamespace(segment.header().shim, file)) {
    munmap(base, size);
    return {};
  }
  madvise(base, size, MADV_DONTDUMP);
  if (segment.header().shim.needs_ptracer) prctl(PR_SET_PTRACER, address.pid, 0, 0, 0);
  return segment;
}

}  // namespace dwell::preload
