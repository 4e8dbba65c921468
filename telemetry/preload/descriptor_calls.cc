// The calls that make, pass or close a descriptor, and those whose bucket depends on its kind.

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdarg>
#include <cstring>

#include "telemetry/preload/fortified.h"
#include "telemetry/preload/observer_address.h"
#include "telemetry/preload/wrapper.h"

namespace dwell::preload {
namespace {

DWELL_INLINE auto Transfer(const auto& call, int fd, bool is_write) {
  if (!InTurn()) return call();
  CallStamp stamp;
  BeginTransfer(stamp, fd, is_write, call.caller);
  return ForwardAndEnd<EndCall>(call, stamp);
}

DWELL_INLINE int Open(const auto& call) {
  return Made(Timed(call, CallKind::kFileIo), DescriptorKind::kFile);
}

DWELL_INLINE int Accept(const auto& call) {
  return Made(Timed(call, CallKind::kAccept), DescriptorKind::kSocket);
}

bool NeedsMode(int flags) { return (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE; }

// Like Made, these pass a call's result through.
int MadePair(int result, const int* ends, DescriptorKind kind) {
  for (int i = 0; result == 0 && i < 2; ++i) Made(ends[i], kind);
  return result;
}

int Copied(int copy, int original) { return copy < 0 ? copy : Made(copy, KindOf(original)); }

// A passed descriptor may take a number that was closed past libc, and so still has a kind.
void ForgetPassed(msghdr& message) {
  for (cmsghdr* part = CMSG_FIRSTHDR(&message); part != nullptr;
       part = CMSG_NXTHDR(&message, part)) {
    if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS) continue;
    for (std::size_t at = 0; CMSG_LEN(at + sizeof(int)) <= part->cmsg_len; at += sizeof(int)) {
      int fd = -1;
      std::memcpy(&fd, CMSG_DATA(part) + at, sizeof fd);
      Forget(fd);
    }
  }
}

ssize_t Received(ssize_t size, msghdr* message) {
  if (size >= 0) ForgetPassed(*message);
  return size;
}

int Received(int count, mmsghdr* messages) {
  for (int i = 0; i < count; ++i) ForgetPassed(messages[i].msg_hdr);
  return count;
}

DWELL_INLINE int Close(const auto& call, int fd) {
  const bool timed = InTurn();
  CallStamp stamp;
  if (timed) BeginClose(stamp, fd, call.caller);
  Forget(fd);
  return timed ? ForwardAndEnd<EndCall>(call, stamp) : call();
}

DWELL_INLINE auto CloseRange(const auto& call, unsigned first, unsigned last, int flags) {
  if ((flags & CLOSE_RANGE_CLOEXEC) == 0 && first <= last && !in_vfork_child)
    ForgetKinds(first, last);
  return call();
}

}  // namespace

DWELL_WRAP(read, (fd, buffer, size), Transfer(call, fd, /*is_write=*/false));
DWELL_WRAP(readv, (fd, parts, count), Transfer(call, fd, /*is_write=*/false));
DWELL_WRAP(__read_chk, (fd, buffer, size, room), Transfer(call, fd, /*is_write=*/false));
DWELL_WRAP(write, (fd, buffer, size), Transfer(call, fd, /*is_write=*/true));
DWELL_WRAP(writev, (fd, parts, count), Transfer(call, fd, /*is_write=*/true));
DWELL_WRAP(recvmsg, (fd, message, flags), Received(Timed(call, CallKind::kRecv), message));
DWELL_WRAP(recvmmsg, (fd, messages, count, flags, timeout),
           Received(Timed(call, CallKind::kRecv), messages));

// NOLINTBEGIN(bugprone-macro-parentheses)
#define DWELL_WRAP_OPEN(name, parameters, ...)                       \
  DWELL_FIND_NEXT(name, #name);                                      \
  DWELL_WRAP_BY_HAND(name, parameters->int) {                        \
    va_list rest;                                                    \
    va_start(rest, flags);                                           \
    const mode_t mode = NeedsMode(flags) ? va_arg(rest, mode_t) : 0; \
    va_end(rest);                                                    \
    return Open(DWELL_CALL(DWELL_NEXT(name)(__VA_ARGS__, mode)));    \
  }                                                                  \
  static_assert(true)
// NOLINTEND(bugprone-macro-parentheses)

DWELL_WRAP_OPEN(open, (const char* path, int flags, ...), path, flags);
DWELL_WRAP_OPEN(open64, (const char* path, int flags, ...), path, flags);
DWELL_WRAP_OPEN(openat, (int folder, const char* path, int flags, ...), folder, path, flags);
DWELL_WRAP_OPEN(openat64, (int folder, const char* path, int flags, ...), folder, path, flags);
DWELL_WRAP(__open_2, (path, flags), Open(call));
DWELL_WRAP(__open64_2, (path, flags), Open(call));
DWELL_WRAP(__openat_2, (folder, path, flags), Open(call));
DWELL_WRAP(__openat64_2, (folder, path, flags), Open(call));
DWELL_WRAP(creat, (path, mode), Open(call));
DWELL_WRAP(creat64, (path, mode), Open(call));

DWELL_WRAP(accept, (fd, address, length), Accept(call));
DWELL_WRAP(accept4, (fd, address, length, flags), Accept(call));
DWELL_WRAP(socket, (domain, type, protocol), Made(call(), DescriptorKind::kSocket));
DWELL_WRAP(socketpair, (domain, type, protocol, ends),
           MadePair(call(), ends, DescriptorKind::kSocket));
DWELL_WRAP(pipe, (ends), MadePair(call(), ends, DescriptorKind::kPipe));
DWELL_WRAP(pipe2, (ends, flags), MadePair(call(), ends, DescriptorKind::kPipe));
DWELL_WRAP(eventfd, (count, flags), Made(call(), DescriptorKind::kEvent));
DWELL_WRAP(timerfd_create, (clock, flags), Made(call(), DescriptorKind::kEvent));
DWELL_WRAP(signalfd, (fd, signals, flags), Made(call(), DescriptorKind::kEvent));
DWELL_WRAP(epoll_create, (size), Made(call(), DescriptorKind::kEpoll));
DWELL_WRAP(epoll_create1, (flags), Made(call(), DescriptorKind::kEpoll));

DWELL_WRAP(dup, (fd), Copied(call(), fd));
DWELL_WRAP(dup2, (fd, copy), Copied(call(), fd));
DWELL_WRAP(dup3, (fd, copy, flags), Copied(call(), fd));

// The third argument is an int, a pointer or absent. libc too reads it as a pointer in every case.
#define DWELL_WRAP_FCNTL(name)                                                             \
  DWELL_FIND_NEXT(name, #name);                                                            \
  DWELL_WRAP_BY_HAND(name, (int fd, int command, ...)->int) {                              \
    va_list rest;                                                                          \
    va_start(rest, command);                                                               \
    void* argument = va_arg(rest, void*);                                                  \
    va_end(rest);                                                                          \
    if (command == kStandAsideCommand) StandAside();                                       \
    const int result = DWELL_NEXT(name)(fd, command, argument);                            \
    return command == F_DUPFD || command == F_DUPFD_CLOEXEC ? Copied(result, fd) : result; \
  }                                                                                        \
  static_assert(true)

DWELL_WRAP_FCNTL(fcntl);
DWELL_WRAP_FCNTL(fcntl64);

DWELL_WRAP(close, (fd), Close(call, fd));
DWELL_WRAP(closefrom, (lowest), CloseRange(call, lowest < 0 ? 0 : lowest, UINT_MAX, 0));
DWELL_WRAP(close_range, (first, last, flags), CloseRange(call, first, last, flags));

}  // namespace dwell::preload
