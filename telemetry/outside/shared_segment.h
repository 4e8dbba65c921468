// The segment of `dwell run`, and the two ways in which the service's processes get it.
// preload/observer_address.h describes those.

#ifndef DWELL_TELEMETRY_OUTSIDE_SHARED_SEGMENT_H_
#define DWELL_TELEMETRY_OUTSIDE_SHARED_SEGMENT_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "telemetry/os/descriptors.h"
#include "telemetry/preload/observer_address.h"
#include "telemetry/segment/segment.h"

namespace dwell::outside {

// The mapping lasts as long as the process, since a thread that is left behind may read it.
class SharedSegment {
 public:
  // With the shim itself, a process gives up less than 32 MiB of address space. Only a longer
  // history than the default adds to that.
  static constexpr std::size_t kLargestBytes = 30 << 20;

  static absl::StatusOr<std::unique_ptr<SharedSegment>> Make(std::size_t most_bytes,
                                                             std::size_t history_bytes);

  internal::Segment segment() const { return segment_; }
  // The value for ObserverAddress::kVariable.
  std::string AddressText() const;

  // Readable when a process asks for the segment; -1 if there is no socket.
  int socket() const { return socket_.get(); }
  void AnswerRequests() const;

  bool IsAnyProcessAttached() const;
  // Whether a line of /proc/PID/maps with these is the segment's.
  bool Is(dev_t device, ino_t inode) const { return device == device_ && inode == address_.inode; }

 private:
  void OpenSocket();

  internal::Descriptor file_;
  internal::Descriptor socket_;
  dev_t device_ = 0;
  preload::ObserverAddress address_;
  internal::Segment segment_;
};

}  // namespace dwell::outside

#endif  // DWELL_TELEMETRY_OUTSIDE_SHARED_SEGMENT_H_
