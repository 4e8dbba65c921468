#include "telemetry/outside/socket_peer.h"

#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "telemetry/outside/proc_files.h"

namespace dwell::outside {
namespace {

template <typename T>
std::optional<T> OptionOf(int socket, int level, int name) {
  T value{};
  socklen_t size = sizeof value;
  return getsockopt(socket, level, name, &value, &size) == 0 ? std::optional(value) : std::nullopt;
}

std::string Endpoint(const auto& address, in_port_t port) {
  return internal::EndpointText({reinterpret_cast<const char*>(&address), sizeof address},
                                ntohs(port));
}

}  // namespace

std::optional<internal::Peer> PeerOfSocket(int socket) {
  union {
    sockaddr any;
    sockaddr_in v4;
    sockaddr_in6 v6;
  } peer{};
  socklen_t size = sizeof peer;
  if (getpeername(socket, &peer.any, &size) != 0) return std::nullopt;
  if (peer.any.sa_family == AF_UNIX) {
    const int pid = OptionOf<ucred>(socket, SOL_SOCKET, SO_PEERCRED).value_or(ucred()).pid;
    const std::optional<ProcessStat> process = ProcessStat::Read(pid);
    return internal::Peer{
        process ? fmt::format("{} (pid {})", process->name, pid) : "a Unix socket",
        /*is_not_reading=*/true};
  }
  if (peer.any.sa_family != AF_INET && peer.any.sa_family != AF_INET6) return std::nullopt;
  // A writer that waits with nothing on its way has been given no window.
  const std::optional<tcp_info> state = OptionOf<tcp_info>(socket, IPPROTO_TCP, TCP_INFO);
  return internal::Peer{peer.any.sa_family == AF_INET
                            ? Endpoint(peer.v4.sin_addr, peer.v4.sin_port)
                            : Endpoint(peer.v6.sin6_addr, peer.v6.sin6_port),
                        state && state->tcpi_unacked == 0};
}

}  // namespace dwell::outside
