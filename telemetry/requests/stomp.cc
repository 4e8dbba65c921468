// STOMP: a word on a line, lines of headers, an empty line, and a body that ends in a NUL.

#include "telemetry/requests/decoder.h"

namespace dwell::requests {

std::optional<Command> DecodeStomp(std::string_view bytes) {
  const Line first(bytes);
  Command command{
      FindWord("CONNECT STOMP SEND SUBSCRIBE UNSUBSCRIBE ACK NACK BEGIN COMMIT ABORT DISCONNECT",
               first[0]),
      "", kOpenEnded};
  if (command.verb.empty() || first.words.size() != 1) return std::nullopt;
  std::size_t at = first.length;
  std::uint64_t body = 0;  // A body with a stated length may hold NULs.
  for (Line header(bytes.substr(at)); !header.words.empty(); header = Line(bytes.substr(at))) {
    const std::string_view value = header[0].substr(header[0].find(':') + 1);
    if (header[0].starts_with("destination:")) command.target = value;
    if (header[0].starts_with("content-length:")) body = SizeIn(value).value_or(kOpenEnded);
    at += header.length;
  }
  // The next frame may come after empty lines.
  if (const std::size_t end = bytes.find('\0', at + Line(bytes.substr(at)).length + body);
      end != bytes.npos)
    command.length = std::min(bytes.find_first_not_of("\r\n", end + 1), bytes.size());
  return command;
}

}  // namespace dwell::requests
