// MQTT 3 and 5. A packet is a byte of type and flags, its length in up to four bytes, and its body.

#include "telemetry/requests/decoder.h"

namespace dwell::requests {
namespace {

// The packets that a client sends, by their first byte.
std::string_view MqttVerb(unsigned char first) {
  constexpr std::pair<unsigned char, std::string_view> kVerbs[] = {
      {0x10, "CONNECT"},    {0x40, "PUBACK"},    {0x50, "PUBREC"},      {0x62, "PUBREL"},
      {0x70, "PUBCOMP"},    {0x82, "SUBSCRIBE"}, {0xa2, "UNSUBSCRIBE"}, {0xc0, "PINGREQ"},
      {0xe0, "DISCONNECT"}, {0xf0, "AUTH"}};
  constexpr unsigned kQos = 0x06;
  if (first >> 4 == 3 && (first & kQos) != kQos) return "PUBLISH";
  const auto* found = std::ranges::find(kVerbs, first, [](const auto& each) { return each.first; });
  return found != std::end(kVerbs) ? found->second : "";
}

// Two bytes of size, and then text with no control character. Empty unless all of it is there.
std::optional<std::string_view> MqttString(std::string_view bytes) {
  if (bytes.size() < 2) return std::nullopt;
  const std::size_t size =
      static_cast<unsigned char>(bytes[0]) << 8 | static_cast<unsigned char>(bytes[1]);
  const std::string_view text = bytes.substr(2, size);
  const bool is_text = std::ranges::none_of(text, [](unsigned char c) { return c < ' '; });
  return text.size() == size && is_text ? std::optional(text) : std::nullopt;
}

}  // namespace

std::optional<Command> DecodeMqtt(std::string_view bytes) {
  if (bytes.size() < 2) return std::nullopt;
  std::uint64_t size = 0;
  std::size_t at = 1;
  for (bool goes_on = true; goes_on; ++at) {
    if (at == bytes.size() || at > 4) return std::nullopt;
    size |= static_cast<std::uint64_t>(bytes[at] & 0x7f) << (7 * (at - 1));
    goes_on = (bytes[at] & 0x80) != 0;
  }
  Command command{MqttVerb(bytes[0]), "", at + size};
  const std::string_view body = bytes.substr(at, size);
  // Many a first byte is valid, so the body must be of the right shape too.
  std::optional<std::string_view> text;
  if (command.verb == "CONNECT") {
    text = MqttString(body);
    return text == "MQTT" || text == "MQIsdp" ? std::optional(command) : std::nullopt;
  }
  if (command.verb == "PUBLISH") {
    text = MqttString(body);
  } else if (command.verb.ends_with("SUBSCRIBE")) {
    // After its id, version 5 has a list of properties, which is mostly empty.
    if (body.size() < 4) return std::nullopt;
    text = MqttString(body.substr(2));
    if (text.value_or("").empty() && body[2] == 0) text = MqttString(body.substr(3));
    text = text.value_or("");
  } else if (!command.verb.empty() && size <= 4) {
    text = "";
  }
  if (!text) return std::nullopt;
  command.target = *text;
  return command;
}

}  // namespace dwell::requests
