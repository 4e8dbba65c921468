// What the observer takes from a host's memory: the bytes of its clients' requests, and its stacks.

#include <cstring>

#include "telemetry/gather/unwinder.h"
#include "telemetry/requests/summary.h"
#include "tests/fuzz/targets.h"

namespace dwell::fuzz {

// The first three bytes say where the turn began, how much was not copied, and if the start was
// seen.
void ClientBytes(const std::string& bytes) {
  if (bytes.size() < 3) return;
  internal::RequestBytes request{};
  request.kept = static_cast<std::uint16_t>(bytes.copy(request.bytes, sizeof request.bytes, 3));
  request.turn_from = static_cast<unsigned char>(bytes[0] - '0');
  request.length = request.kept + static_cast<unsigned char>(bytes[1] - '0');
  request.start = static_cast<std::uint8_t>(bytes[2] % 4);
  const requests::Summary hidden = requests::Summary::Of(request, /*shows_targets=*/false);
  Require(hidden.target.empty(), "there is no target unless it is asked for", hidden.target);
  const auto* begin = reinterpret_cast<const char*>(&request);
  for (const auto& [verb, count] : hidden.commands) {
    Require(verb.data() < begin || verb.data() >= begin + sizeof request,
            "a verb comes from a list", std::string(verb));
  }
  const requests::Summary shown = requests::Summary::Of(request, /*shows_targets=*/true);
  Require(shown.protocol != "http" || shown.target.find('?') == std::string::npos,
          "there is no query", shown.target);
}

// A word whose top byte is odd stands for an address in this program's code, or in the stack
// itself.
void Stacks(const std::string& bytes) {
  static internal::MemoryBudget budget(1 << 30);
  static const internal::ModuleMap modules =
      internal::ModuleMap::OfThisProcess(internal::ModuleMap({}), budget);
  const internal::ModuleMap::Module& program =
      *modules.Find(reinterpret_cast<std::uint64_t>(&Stacks));
  constexpr std::uint64_t kBase = 0x7000'0000'0000;
  std::vector<std::uint64_t> words(bytes.size() / 8 + 2);
  std::memcpy(words.data(), bytes.data(), bytes.size());
  for (std::uint64_t& word : words) {
    if ((word >> 56) % 4 == 1)
      word = program.code_begin + word % (program.code_end - program.code_begin);
    if ((word >> 56) % 4 == 3) word = kBase + word % (8 * words.size());
  }
  const internal::Stack stack = internal::Unwind(
      {words[0], kBase, words[1] % 2 == 0 ? std::optional(words[1]) : std::nullopt},
      {reinterpret_cast<const char*>(words.data()), 8 * words.size()}, modules,
      [](std::uint64_t /*address*/, std::span<char> /*into*/) { return std::size_t{0}; });
  Require(stack.size() <= internal::kMaxStackFrames + 1, "a stack has a bound", "");
  Require(stack.size() == 1 || modules.Find(stack.back()) != nullptr, "a stack ends in code", "");
}

}  // namespace dwell::fuzz
