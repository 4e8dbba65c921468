// beanstalkd: a line, and for `put` a job whose size is the line's last word.

#include "telemetry/requests/decoder.h"

namespace dwell::requests {

std::optional<Command> DecodeBeanstalkd(std::string_view bytes) {
  const Line line(bytes);
  if (line[0] == "put") {
    const std::optional<std::uint64_t> size = SizeIn(line[4]);
    return size ? std::optional(Command{"put", "", line.length + *size + 2}) : std::nullopt;
  }
  if (const auto verb = FindWord("use watch ignore stats-tube pause-tube", line[0]); !verb.empty())
    return Command{verb, std::string(line[1]), line.length};
  const std::string_view verb = FindWord(
      "reserve reserve-with-timeout reserve-job delete release bury touch peek peek-ready "
      "peek-delayed peek-buried kick kick-job stats stats-job list-tubes list-tube-used "
      "list-tubes-watched",
      line[0]);
  return verb.empty() ? std::nullopt : std::optional(Command{verb, "", line.length});
}

}  // namespace dwell::requests
