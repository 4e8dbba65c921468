// How a call that reads or writes a descriptor is forwarded.

#ifndef DWELL_TELEMETRY_PRELOAD_TRANSFERS_H_
#define DWELL_TELEMETRY_PRELOAD_TRANSFERS_H_

#include <sys/socket.h>
#include <sys/uio.h>

#include "telemetry/preload/wrapper.h"

namespace dwell::preload {

// Where a read puts its bytes. It is looked at only after the call has succeeded, so that a bad
// pointer still gives EFAULT.
struct Buffer {
  const void* data;  // Null if it holds no bytes of the stream.
  std::size_t size;
};

struct Parts {
  const iovec* parts;
  std::size_t count;
};

DWELL_INLINE std::size_t RoomOf(Buffer buffer) { return buffer.size; }
DWELL_INLINE Buffer FirstOf(Buffer buffer) { return buffer; }

DWELL_INLINE std::size_t RoomOf(Parts list) {
  constexpr std::size_t kMostSummed = 8;
  if (list.count > kMostSummed) return SIZE_MAX;
  std::size_t room = 0;
  for (std::size_t i = 0; i < list.count; ++i) room += list.parts[i].iov_len;
  return room;
}
DWELL_INLINE Buffer FirstOf(Parts list) {
  return list.count > 0 ? Buffer{list.parts[0].iov_base, list.parts[0].iov_len} : Buffer{};
}

DWELL_INLINE std::size_t RoomOf(const msghdr* message) {
  return RoomOf(Parts{message->msg_iov, message->msg_iovlen});
}
DWELL_INLINE Buffer FirstOf(const msghdr* message) {
  return FirstOf(Parts{message->msg_iov, message->msg_iovlen});
}

// With some `flags`, a call fills no buffer, or takes nothing from the stream.
DWELL_INLINE auto ForwardAndEndRead(const auto& call, CallStamp& stamp, auto room, int flags = 0) {
  const auto result = call();
  if (result <= 0) {
    EndRead(stamp, result < 0 ? ReadResult::kFailed : ReadResult::kEnd, {});
    return result;
  }
  const auto size = static_cast<std::size_t>(result);
  const Buffer first = FirstOf(room);
  const bool took_bytes = (flags & (MSG_PEEK | MSG_TRUNC | MSG_OOB | MSG_ERRQUEUE)) == 0;
  EndRead(stamp, size >= RoomOf(room) ? ReadResult::kFull : ReadResult::kShort,
          {took_bytes ? first.data : nullptr, std::min(size, first.size), size});
  return result;
}

// In a turn or not, since another thread may send the answer.
DWELL_INLINE auto Answered(auto result, int fd) {
  if (result > 0 && !in_vfork_child) SetTrait(fd, DescriptorTrait::kUnanswered, false);
  return result;
}

// For any kind of descriptor.
DWELL_INLINE auto Read(const auto& call, int fd, auto room) {
  if (!InTurn()) return call();
  CallStamp stamp;
  BeginTransfer(stamp, fd, /*is_write=*/false, call.caller);
  return ForwardAndEndRead(call, stamp, room);
}

DWELL_INLINE auto Write(const auto& call, int fd) {
  if (!InTurn()) return Answered(call(), fd);
  CallStamp stamp;
  BeginTransfer(stamp, fd, /*is_write=*/true, call.caller);
  return Answered(ForwardAndEnd<EndWrite>(call, stamp), fd);
}

// For a socket.
DWELL_INLINE auto Receive(const auto& call, int fd, auto room, int flags) {
  if (!InTurn()) return call();
  CallStamp stamp;
  BeginOnSocket(stamp, fd, CallKind::kRecv, call.caller);
  return ForwardAndEndRead(call, stamp, room, flags);
}

DWELL_INLINE auto Send(const auto& call, int fd) {
  if (!InTurn()) return Answered(call(), fd);
  CallStamp stamp;
  BeginOnSocket(stamp, fd, CallKind::kSend, call.caller);
  return Answered(ForwardAndEnd<EndWrite>(call, stamp), fd);
}

}  // namespace dwell::preload

#endif  // DWELL_TELEMETRY_PRELOAD_TRANSFERS_H_
