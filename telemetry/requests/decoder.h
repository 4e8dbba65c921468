// Names the commands in the first bytes that a client sent.
//
// A verb comes only from a list of known ones, and only where a command can begin. So no part of a
// payload is ever taken for one. A target is a key, a topic or a path, and never a value.

#ifndef DWELL_TELEMETRY_REQUESTS_DECODER_H_
#define DWELL_TELEMETRY_REQUESTS_DECODER_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dwell::requests {

struct Command {
  std::string_view verb;  // As its list spells it.
  std::string target;     // Empty if it has none, or if that is not all there.
  // From its first byte to the next command's. kOpenEnded if the bytes end too soon to tell.
  std::uint64_t length = 0;
};

inline constexpr std::uint64_t kOpenEnded = UINT32_MAX;

// Each protocol has one, in a file of its own. It is empty unless `bytes` begin with a known
// command.
using Decoder = std::optional<Command> (*)(std::string_view bytes);
std::optional<Command> DecodeResp(std::string_view bytes);
std::optional<Command> DecodeInlineResp(std::string_view bytes);
std::optional<Command> DecodeMqtt(std::string_view bytes);
std::optional<Command> DecodeHttp(std::string_view bytes);
std::optional<Command> DecodeMemcached(std::string_view bytes);
std::optional<Command> DecodeBeanstalkd(std::string_view bytes);
std::optional<Command> DecodeStomp(std::string_view bytes);

// The entry of `list`, whose words have a space between each two, that equals `word`; else empty.
std::string_view FindWord(std::string_view list, std::string_view word);

// The words of the first line. It has none unless that line is whole.
struct Line {
  explicit Line(std::string_view bytes);

  std::string_view operator[](std::size_t index) const {
    return index < words.size() ? words[index] : "";
  }

  std::vector<std::string_view> words;
  std::size_t length = 0;  // With its end.
};

// Empty unless the text is a decimal number under kOpenEnded.
std::optional<std::uint64_t> SizeIn(std::string_view text);

}  // namespace dwell::requests

#endif  // DWELL_TELEMETRY_REQUESTS_DECODER_H_
