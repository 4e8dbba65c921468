// Finds a socket's peer in the text of /proc/net/tcp or tcp6, which needs no right over the
// process.

#ifndef DWELL_TELEMETRY_GATHER_TCP_TABLE_H_
#define DWELL_TELEMETRY_GATHER_TCP_TABLE_H_

#include <optional>
#include <string>

namespace dwell::internal {

struct Peer {
  std::string name;             // Such as "10.0.3.7:51544".
  bool is_not_reading = false;  // If a write blocks, it is because the peer's buffer is full.
};

// `address` has the 4 or 16 bytes of an IP address.
std::string EndpointText(std::string_view address, unsigned port);

std::optional<Peer> PeerInTcpTable(const std::string& table, const std::string& inode);

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_GATHER_TCP_TABLE_H_
