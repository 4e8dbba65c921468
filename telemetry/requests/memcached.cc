// memcached's text protocol: a line, and for some commands a block whose size the line gives.

#include "telemetry/requests/decoder.h"

namespace dwell::requests {

std::optional<Command> DecodeMemcached(std::string_view bytes) {
  struct Form {
    std::string_view verbs;
    std::size_t key_at;   // 0 for none.
    std::size_t size_at;  // The same.
  };
  constexpr Form kForms[] = {
      {"set add replace append prepend cas", 1, 4},
      {"ms", 1, 2},
      {"get gets delete incr decr touch mg md ma me", 1, 0},
      {"gat gats", 2, 0},
      {"mn stats flush_all version verbosity slabs lru_crawler cache_memlimit", 0, 0}};
  const Line line(bytes);
  for (const auto& [verbs, key_at, size_at] : kForms) {
    const std::string_view verb = FindWord(verbs, line[0]);
    if (verb.empty()) continue;
    const std::optional<std::uint64_t> size = SizeIn(line[size_at]);
    if (size_at != 0 && !size) return std::nullopt;
    return Command{verb, std::string(key_at != 0 ? line[key_at] : ""),
                   line.length + (size_at != 0 ? size.value_or(0) + 2 : 0)};
  }
  return std::nullopt;
}

}  // namespace dwell::requests
