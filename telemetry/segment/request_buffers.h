// The first bytes of the requests that a thread under `dwell run` has lately read from its clients.
// The shim copies them without looking. Only the observer decodes them, and they reach no log.

#ifndef DWELL_TELEMETRY_SEGMENT_REQUEST_BUFFERS_H_
#define DWELL_TELEMETRY_SEGMENT_REQUEST_BUFFERS_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "telemetry/segment/relaxed.h"

namespace dwell::internal {

// Reads from one socket, with none from another between them. Any bytes are a valid value.
struct RequestBytes {
  enum Start : std::uint8_t {
    kNotSeen,
    kSeen,
    kOneByte,  // The daemon asked for one byte, as for the type of an MQTT packet.
  };

  static constexpr std::size_t kRoom = 4096;

  std::size_t used_bytes() const noexcept {
    return offsetof(RequestBytes, bytes) + std::min<std::size_t>(kept, kRoom);
  }

  std::uint64_t seq;        // Of the last turn that served it.
  std::uint64_t length;     // Of all the reads.
  std::uint64_t turn_from;  // Where those of the last turn with any begin.
  std::int32_t fd;
  std::uint16_t kept;
  std::uint8_t start;
  char bytes[kRoom];
};

// One has the latest request. The other has the one that this turn has spent longest on.
struct RequestBuffers {
  const RequestBytes& Latest() const noexcept { return both[latest.get() % 2]; }

  Relaxed<std::uint8_t> latest;
  RequestBytes both[2];
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SEGMENT_REQUEST_BUFFERS_H_
