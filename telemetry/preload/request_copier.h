// Copies the start of what a thread reads from its clients, and knows which request a turn has
// spent longest on. A request has the time from its read until the next client's.

#ifndef DWELL_TELEMETRY_PRELOAD_REQUEST_COPIER_H_
#define DWELL_TELEMETRY_PRELOAD_REQUEST_COPIER_H_

#include "telemetry/preload/turn.h"
#include "telemetry/segment/segment.h"

namespace dwell::preload {

// For a thread that is in a turn, has a slot, and is marked busy.
class RequestCopier {
 public:
  // `was_full` says that the read had room for no more.
  void NoteRead(internal::ThreadSlot& slot, int fd, const ReadBytes& read, bool was_full,
                Tick now) noexcept;
  void NoteAnswer(const internal::ThreadSlot& slot, int fd) noexcept;
  void NoteClose(int fd) noexcept {
    if (fd == latest_fd_) latest_fd_ = -1;
  }

  // Null unless one request has had a good part of the turn.
  const internal::RequestBytes* MainRequestOf(const internal::PastEvent& turn) const noexcept;

 private:
  internal::RequestBytes& latest() const noexcept { return buffers_->both[latest_]; }
  // Keeps the latest if it is the turn's longest, and returns the buffer for the next.
  internal::RequestBytes& MakeRoom(std::uint64_t seq, Tick now) noexcept;

  internal::RequestBuffers* buffers_ = nullptr;
  std::uint8_t latest_ = 0;
  int latest_fd_ = -1;  // While more may be added to it.
  std::size_t last_read_size_ = 0;
  Tick served_since_ = kNoTick;
  Tick longest_ticks_ = 0;
};

}  // namespace dwell::preload

#endif  // DWELL_TELEMETRY_PRELOAD_REQUEST_COPIER_H_
