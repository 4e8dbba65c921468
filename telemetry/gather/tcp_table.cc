#include "telemetry/gather/tcp_table.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace dwell::internal {

std::string EndpointText(std::string_view address, unsigned port) {
  constexpr std::string_view kMappedFromV4("\0\0\0\0\0\0\0\0\0\0\xff\xff", 12);
  if (address.starts_with(kMappedFromV4)) address.remove_prefix(kMappedFromV4.size());
  char text[INET6_ADDRSTRLEN] = {};
  inet_ntop(address.size() == 4 ? AF_INET : AF_INET6, address.data(), text, sizeof text);
  return address.size() == 4 ? fmt::format("{}:{}", text, port)
                             : fmt::format("[{}]:{}", text, port);
}

// A line is "<n>: <local> <remote> <state> <queues> <timer>:<when> <retries> <uid> <probes> <inode>
// ...". An address is words of 8 hex digits in the CPU's byte order.
std::optional<Peer> PeerInTcpTable(const std::string& table, const std::string& inode) {
  constexpr absl::string_view kZeroWindowTimer = "04:";
  for (std::size_t at = 0; (at = table.find(" " + inode + " ", at + 1)) != std::string::npos;) {
    const std::size_t begin = table.rfind('\n', at) + 1;
    const std::vector<std::string> words =
        absl::StrSplit(table.substr(begin, at - begin), ' ', absl::SkipEmpty());
    if (words.size() != 9) continue;
    const std::string& remote = words[2];
    const std::size_t digits = remote.find(':');
    unsigned port = 0;
    if ((digits != 8 && digits != 32) || !absl::SimpleHexAtoi(remote.substr(digits + 1), &port))
      break;
    std::uint32_t address[4] = {};
    for (std::size_t i = 0; i < digits / 8; ++i) {
      if (!absl::SimpleHexAtoi(remote.substr(8 * i, 8), &address[i])) return std::nullopt;
    }
    return Peer{EndpointText({reinterpret_cast<const char*>(address), digits / 2}, port),
                words[5].substr(0, 3) == kZeroWindowTimer};
  }
  return std::nullopt;
}

}  // namespace dwell::internal
