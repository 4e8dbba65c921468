#include "telemetry/requests/summary.h"

#include <fmt/core.h>

#include "telemetry/format/text.h"
#include "telemetry/requests/decoder.h"

namespace dwell::requests {
namespace {

using internal::RequestBytes;

constexpr std::size_t kLongestTarget = 120;
constexpr std::size_t kMostVerbsInText = 4;

// The first that fits is taken. One with blocks comes before any that would read on into them.
constexpr std::pair<std::string_view, Decoder> kProtocols[] = {{"resp", DecodeResp},
                                                               {"http", DecodeHttp},
                                                               {"stomp", DecodeStomp},
                                                               {"memcached", DecodeMemcached},
                                                               {"beanstalkd", DecodeBeanstalkd},
                                                               {"resp", DecodeInlineResp},
                                                               {"mqtt", DecodeMqtt}};

bool IsTls(std::string_view bytes) {
  return bytes.size() >= 2 && bytes[0] >= 0x14 && bytes[0] <= 0x17 && bytes[1] == 3;
}

// Adds the commands that reach into the last turn's bytes. Returns how far it could follow them.
std::uint64_t Follow(Decoder decode, std::string_view bytes, const RequestBytes& request,
                     Summary& summary) {
  std::uint64_t at = 0;
  while (at < bytes.size()) {
    const std::optional<Command> command = decode(bytes.substr(at));
    if (!command) break;
    const bool is_open_ended = command->length >= kOpenEnded;
    at += command->length;
    // One whose end is unknown may have ended in an earlier turn.
    if (at <= request.turn_from || (is_open_ended && bytes.size() < request.turn_from)) continue;
    summary.target = summary.commands.empty() ? command->target : "";
    const auto same = std::ranges::find(summary.commands, command->verb,
                                        [](const auto& each) { return each.first; });
    ++(same != summary.commands.end() ? *same : summary.commands.emplace_back(command->verb, 0))
          .second;
  }
  return at;
}

}  // namespace

Summary Summary::Of(const RequestBytes& request, bool shows_targets) {
  const std::string_view bytes(request.bytes,
                               std::min<std::size_t>(request.kept, RequestBytes::kRoom));
  if (IsTls(bytes)) return {.why_unknown = "tls"};
  Summary summary;
  std::uint64_t reach = 0;
  for (const auto& [protocol, decode] : kProtocols) {
    const bool may_be_it = request.start == RequestBytes::kSeen ||
                           (request.start == RequestBytes::kOneByte && decode == DecodeMqtt);
    summary.protocol = protocol;
    if (may_be_it && (reach = Follow(decode, bytes, request, summary)) > 0) break;
  }
  if (summary.commands.empty())
    return {.why_unknown = request.start == RequestBytes::kSeen && request.turn_from == 0
                               ? "not_recognised"
                               : "start_not_seen"};
  summary.has_more = reach < request.length;
  summary.target = shows_targets ? format::CutAtCharacter(summary.target, kLongestTarget) : "";
  return summary;
}

std::string Summary::Text() const {
  if (commands.empty()) return "";
  if (commands.size() == 1 && commands[0].second == 1 && !has_more)
    return fmt::format("{}{}{}", commands[0].first, target.empty() ? "" : " ", target);
  std::string text = "a pipeline of ";
  for (std::size_t i = 0; i < std::min(commands.size(), kMostVerbsInText); ++i)
    text += fmt::format("{}{} {}", i > 0 ? ", " : "", commands[i].second, commands[i].first);
  return text + (has_more || commands.size() > kMostVerbsInText ? " and more" : "");
}

}  // namespace dwell::requests
