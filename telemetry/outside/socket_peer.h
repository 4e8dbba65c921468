#ifndef DWELL_TELEMETRY_OUTSIDE_SOCKET_PEER_H_
#define DWELL_TELEMETRY_OUTSIDE_SOCKET_PEER_H_

#include "telemetry/gather/tcp_table.h"

namespace dwell::outside {

// For a socket of the caller's own. Empty if it has no peer.
std::optional<internal::Peer> PeerOfSocket(int socket);

}  // namespace dwell::outside

#endif  // DWELL_TELEMETRY_OUTSIDE_SOCKET_PEER_H_
