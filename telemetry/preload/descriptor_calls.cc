// The calls that make, pass or close a descriptor, and those whose bucket depends on its kind.

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/sendfile.h>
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
#include "telemetry/preload/transfers.h"
#include "telemetry/preload/wrapper.h"

namespace dwell::preload {
namespace {

DWELL_INLINE int Open(const auto& call) {
  return Made(Timed(call, CallKind::kFileIo), DescriptorKind::kFile);
}

// Like Made, these pass a call's result through.
int With(int fd, DescriptorTrait trait, bool has_it) {
  if (fd >= 0 && !in_vfork_child) SetTrait(fd, trait, has_it);
  return fd;
}

// `type` has flags such as SOCK_NONBLOCK.
int MadeSocket(int fd, int type) {
  const int plain_type = type & ~(SOCK_NONBLOCK | SOCK_CLOEXEC);
  With(Made(fd, DescriptorKind::kSocket), DescriptorTrait::kNonblocking,
       (type & SOCK_NONBLOCK) != 0);
  return With(fd, DescriptorTrait::kDatagrams,
              plain_type == SOCK_DGRAM || plain_type == SOCK_SEQPACKET);
}

// More connections may be waiting behind the one that it takes.
DWELL_INLINE int Accept(const auto& call, int listener, int flags) {
  if (!InTurn()) return MadeSocket(call(), flags);
  CallStamp stamp;
  BeginOnSocket(stamp, listener, CallKind::kAccept, call.caller);
  const int fd = call();
  EndRead(stamp, fd < 0 ? ReadResult::kFailed : ReadResult::kFull, {});
  return MadeSocket(fd, flags);
}

DWELL_INLINE int Connect(const auto& call, int fd) {
  With(fd, DescriptorTrait::kNoClient, true);
  return Timed(call, CallKind::kConnect);
}

bool NeedsMode(int flags) { return (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE; }

int MadeSockets(int result, const int* ends, int type) {
  for (int i = 0; result == 0 && i < 2; ++i) MadeSocket(ends[i], type);
  return result;
}

// Where the ends are not neighbours, nothing will tell whether the pipe only wakes the process.
int MadePipe(int result, const int* ends) {
  if (result != 0) return result;
  const bool are_neighbours = ends[1] == ends[0] + 1;
  With(Made(ends[0], DescriptorKind::kPipe), DescriptorTrait::kNoClient, !are_neighbours);
  With(Made(ends[1], DescriptorKind::kPipe), DescriptorTrait::kWritesToPrevious, are_neighbours);
  return result;
}

int Controlled(int result, int fd, int command, void* argument) {
  if (result == 0 && command == F_SETFL)
    With(fd, DescriptorTrait::kNonblocking,
         (reinterpret_cast<std::uintptr_t>(argument) & O_NONBLOCK) != 0);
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

DWELL_WRAP(read, (fd, buffer, size), Read(call, fd, Buffer{buffer, size}));
DWELL_WRAP(readv, (fd, parts, count),
           Read(call, fd, Parts{parts, static_cast<std::size_t>(count)}));
DWELL_WRAP(__read_chk, (fd, buffer, size, room), Read(call, fd, Buffer{buffer, size}));
DWELL_WRAP(write, (fd, buffer, size), Write(call, fd));
DWELL_WRAP(writev, (fd, parts, count), Write(call, fd));

DWELL_WRAP(recv, (fd, buffer, size, flags), Receive(call, fd, Buffer{buffer, size}, flags));
DWELL_WRAP(recvfrom, (fd, buffer, size, flags, address, length),
           Receive(call, fd, Buffer{buffer, size}, flags));
DWELL_WRAP(__recv_chk, (fd, buffer, size, room, flags),
           Receive(call, fd, Buffer{buffer, size}, flags));
DWELL_WRAP(__recvfrom_chk, (fd, buffer, size, room, flags, address, length),
           Receive(call, fd, Buffer{buffer, size}, flags));
DWELL_WRAP(recvmsg, (fd, message, flags), Received(Receive(call, fd, message, flags), message));
DWELL_WRAP(recvmmsg, (fd, messages, count, flags, timeout),
           Received(Receive(call, fd, Buffer{nullptr, count}, flags), messages));

DWELL_WRAP(send, (fd, buffer, size, flags), Send(call, fd));
DWELL_WRAP(sendto, (fd, buffer, size, flags, address, length), Send(call, fd));
DWELL_WRAP(sendmsg, (fd, message, flags), Send(call, fd));
DWELL_WRAP(sendmmsg, (fd, messages, count, flags), Send(call, fd));
DWELL_WRAP(sendfile, (to, from, offset, size), Send(call, to));
DWELL_WRAP(sendfile64, (to, from, offset, size), Send(call, to));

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

DWELL_WRAP(accept, (fd, address, length), Accept(call, fd, 0));
DWELL_WRAP(accept4, (fd, address, length, flags), Accept(call, fd, flags));
DWELL_WRAP(connect, (fd, address, length), Connect(call, fd));
DWELL_WRAP(socket, (domain, type, protocol), MadeSocket(call(), type));
DWELL_WRAP(socketpair, (domain, type, protocol, ends), MadeSockets(call(), ends, type));
DWELL_WRAP(pipe, (ends), MadePipe(call(), ends));
DWELL_WRAP(pipe2, (ends, flags), MadePipe(call(), ends));
DWELL_WRAP(eventfd, (count, flags), Made(call(), DescriptorKind::kEvent));
DWELL_WRAP(timerfd_create, (clock, flags), Made(call(), DescriptorKind::kEvent));
DWELL_WRAP(signalfd, (fd, signals, flags), (NoteSignalfd(), Made(call(), DescriptorKind::kEvent)));
DWELL_WRAP(epoll_create, (size), Made(call(), DescriptorKind::kEpoll));
DWELL_WRAP(epoll_create1, (flags), Made(call(), DescriptorKind::kEpoll));

DWELL_WRAP(dup, (fd), Copied(call(), fd));
DWELL_WRAP(dup2, (fd, copy), Copied(call(), fd));
DWELL_WRAP(dup3, (fd, copy, flags), Copied(call(), fd));

// The third argument is an int, a pointer or absent. libc too reads it as a pointer in every case.
#define DWELL_WRAP_FCNTL(name)                                                       \
  DWELL_FIND_NEXT(name, #name);                                                      \
  DWELL_WRAP_BY_HAND(name, (int fd, int command, ...)->int) {                        \
    va_list rest;                                                                    \
    va_start(rest, command);                                                         \
    void* argument = va_arg(rest, void*);                                            \
    va_end(rest);                                                                    \
    if (command == kStandAsideCommand) StandAside();                                 \
    const int result = DWELL_NEXT(name)(fd, command, argument);                      \
    if (command == F_DUPFD || command == F_DUPFD_CLOEXEC) return Copied(result, fd); \
    return Controlled(result, fd, command, argument);                                \
  }                                                                                  \
  static_assert(true)

DWELL_WRAP_FCNTL(fcntl);
DWELL_WRAP_FCNTL(fcntl64);

DWELL_WRAP(close, (fd), Close(call, fd));
DWELL_WRAP(closefrom, (lowest), CloseRange(call, lowest < 0 ? 0 : lowest, UINT_MAX, 0));
DWELL_WRAP(close_range, (first, last, flags), CloseRange(call, first, last, flags));

}  // namespace dwell::preload
