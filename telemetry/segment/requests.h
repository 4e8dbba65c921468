// The clients that a thread under `dwell run` has read from, and not yet answered.
//
// Anything read from a client counts as a request, and anything written to it as the answer. The
// shim writes this, and the observer reads it too.

#ifndef DWELL_TELEMETRY_SEGMENT_REQUESTS_H_
#define DWELL_TELEMETRY_SEGMENT_REQUESTS_H_

#include <algorithm>
#include <cstdint>

#include "dwell/clock.h"
#include "telemetry/segment/relaxed.h"

namespace dwell::internal {

class Requests {
 public:
  // The oldest makes way.
  void NoteRead(int fd, bool is_pipe, Tick now) noexcept {
    Request* place = &requests_[0];
    for (Request& request : requests_) {
      if (request.fd.get() == fd) {
        place = &request;
        break;
      }
      if (request.read_at.get() < place->read_at.get()) place = &request;
    }
    place->fd.set(fd);
    place->is_pipe.set(is_pipe ? 1 : 0);
    place->read_at.set(now);
  }

  // A request that came by a pipe is answered by some other descriptor.
  void NoteAnswer(int fd) noexcept {
    DropIf([fd](const Request& each) { return each.fd.get() == fd || each.is_pipe.get() != 0; });
  }

  // The client has gone, or the thread is waiting for more from it.
  void Forget(int fd) noexcept {
    DropIf([fd](const Request& each) { return each.fd.get() == fd; });
  }

  void ForgetSince(Tick since) noexcept {
    DropIf([since](const Request& each) { return each.read_at.get() >= since; });
  }

  bool AnySince(Tick since, int except_fd) const noexcept {
    return std::ranges::any_of(requests_, [=](const Request& each) {
      const Tick read_at = each.read_at.get();
      return read_at != kNoTick && read_at >= since && each.fd.get() != except_fd;
    });
  }

 private:
  struct Request {
    Relaxed<Tick> read_at;  // kNoTick once it is answered.
    Relaxed<std::int32_t> fd;
    Relaxed<std::uint8_t> is_pipe;
  };

  void DropIf(const auto& matches) noexcept {
    for (Request& request : requests_) {
      if (matches(request)) request.read_at.set(kNoTick);
    }
  }

  Request requests_[4];
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SEGMENT_REQUESTS_H_
