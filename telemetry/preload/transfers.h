// How a call that reads or writes a descriptor is forwarded.

#ifndef DWELL_TELEMETRY_PRELOAD_TRANSFERS_H_
#define DWELL_TELEMETRY_PRELOAD_TRANSFERS_H_

#include <sys/socket.h>
#include <sys/uio.h>

#include "telemetry/preload/wrapper.h"

namespace dwell::preload {

// How many bytes a read had room for. It is asked only after the call has succeeded, so that a bad
// pointer still gives EFAULT.
DWELL_INLINE std::size_t RoomOf(std::size_t size) { return size; }

struct Parts {
  const iovec* parts;
  std::size_t count;
};

DWELL_INLINE std::size_t RoomOf(Parts list) {
  constexpr std::size_t kMostSummed = 8;
  if (list.count > kMostSummed) return SIZE_MAX;
  std::size_t room = 0;
  for (std::size_t i = 0; i < list.count; ++i) room += list.parts[i].iov_len;
  return room;
}

DWELL_INLINE std::size_t RoomOf(const msghdr* message) {
  return RoomOf(Parts{message->msg_iov, message->msg_iovlen});
}

DWELL_INLINE auto ForwardAndEndRead(const auto& call, CallStamp& stamp, auto room) {
  const auto size = call();
  if (size <= 0) {
    EndRead(stamp, size < 0 ? ReadResult::kFailed : ReadResult::kEnd);
  } else {
    EndRead(stamp, static_cast<std::size_t>(size) >= RoomOf(room) ? ReadResult::kFull
                                                                  : ReadResult::kShort);
  }
  return size;
}

// For any kind of descriptor.
DWELL_INLINE auto Read(const auto& call, int fd, auto room) {
  if (!InTurn()) return call();
  CallStamp stamp;
  BeginTransfer(stamp, fd, /*is_write=*/false, call.caller);
  return ForwardAndEndRead(call, stamp, room);
}

DWELL_INLINE auto Write(const auto& call, int fd) {
  if (!InTurn()) return call();
  CallStamp stamp;
  BeginTransfer(stamp, fd, /*is_write=*/true, call.caller);
  return ForwardAndEnd<EndWrite>(call, stamp);
}

// For a socket.
DWELL_INLINE auto Receive(const auto& call, int fd, auto room) {
  if (!InTurn()) return call();
  CallStamp stamp;
  BeginOnSocket(stamp, fd, CallKind::kRecv, call.caller);
  return ForwardAndEndRead(call, stamp, room);
}

DWELL_INLINE auto Send(const auto& call, int fd) {
  if (!InTurn()) return call();
  CallStamp stamp;
  BeginOnSocket(stamp, fd, CallKind::kSend, call.caller);
  return ForwardAndEnd<EndWrite>(call, stamp);
}

}  // namespace dwell::preload

#endif  // DWELL_TELEMETRY_PRELOAD_TRANSFERS_H_
