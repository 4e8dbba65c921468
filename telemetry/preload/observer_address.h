// How a process under `dwell run` finds the segment. The launcher puts this in a variable.
//
// The usual way is to open /proc/PID/fd/FD of the observer. A process that has changed its user may
// not, so it sends the secret to an abstract socket, and gets a descriptor in return.

#ifndef DWELL_TELEMETRY_PRELOAD_OBSERVER_ADDRESS_H_
#define DWELL_TELEMETRY_PRELOAD_OBSERVER_ADDRESS_H_

#include <sys/socket.h>
#include <sys/un.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>

namespace dwell::preload {

struct ObserverAddress {
  static constexpr const char* kVariable = "DWELL_OBSERVER";

  // The variable has the members in this order, in hex, with a colon after each. False if it is
  // unset or damaged.
  bool ReadFromVariable() noexcept {
    const char* text = secure_getenv(kVariable);
    if (text == nullptr) return false;
    for (std::uint64_t* member : {&pid, &fd, &inode, &socket_name, &secret}) {
      for (*member = 0; *text != ':'; ++text) {
        const bool is_digit = *text >= '0' && *text <= '9';
        if (!is_digit && (*text < 'a' || *text > 'f')) return false;
        *member = *member * 16 + (is_digit ? *text - '0' : *text - 'a' + 10);
      }
      ++text;
    }
    return true;
  }

  // Returns the size of the address.
  socklen_t FillSocketAddress(sockaddr_un& address) const noexcept {
    address = {AF_UNIX, "\0dwell-"};
    std::size_t size = 7;
    for (int shift = 60; shift >= 0; shift -= 4) {
      address.sun_path[size++] = "0123456789abcdef"[socket_name >> shift & 15];
    }
    return static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + size);
  }

  std::uint64_t pid = 0;
  std::uint64_t fd = 0;
  std::uint64_t inode = 0;  // Of the segment, since the pid may have gone to another process.
  std::uint64_t socket_name = 0;
  std::uint64_t secret = 0;
};

// A host that embeds dwell calls fcntl(-1, kStandAsideCommand) as it starts. The shim takes the
// hint, and the kernel ignores it.
inline constexpr int kStandAsideCommand = 0x6477656c;

}  // namespace dwell::preload

#endif  // DWELL_TELEMETRY_PRELOAD_OBSERVER_ADDRESS_H_
