// HTTP/1: "GET /path?query HTTP/1.1", lines of headers, an empty line, and a body.

#include "absl/strings/ascii.h"
#include "telemetry/requests/decoder.h"

namespace dwell::requests {
namespace {

// A proxy is given a whole address, which may hold a password.
std::string_view PathIn(std::string_view target) {
  target = target.substr(0, target.find_first_of("?#;"));
  if (target.starts_with('/')) return target;
  const std::size_t host = target.find("://");
  if (host == target.npos || target.find('@') != target.npos) return "";
  return target.substr(std::min(target.find('/', host + 3), target.size()));
}

}  // namespace

std::optional<Command> DecodeHttp(std::string_view bytes) {
  const Line first(bytes);
  const std::string_view verb =
      FindWord("GET HEAD POST PUT DELETE CONNECT OPTIONS TRACE PATCH", first[0]);
  if (verb.empty() || !first[2].starts_with("HTTP/1.")) return std::nullopt;
  Command command{verb, std::string(PathIn(first[1])), kOpenEnded};
  std::uint64_t body = 0;
  for (std::size_t at = first.length;;) {
    const Line header(bytes.substr(at));
    if (header.length == 0) return command;
    const std::string text = absl::AsciiStrToLower(std::string(bytes.substr(at, header.length)));
    at += header.length;
    if (header.words.empty()) {
      command.length = std::min(at + body, kOpenEnded);
      return command;
    }
    if (text.starts_with("transfer-encoding:")) return command;
    if (constexpr std::string_view kLength = "content-length:"; text.starts_with(kLength))
      body = SizeIn(Line(std::string_view(text).substr(kLength.size()))[0]).value_or(kOpenEnded);
  }
}

}  // namespace dwell::requests
