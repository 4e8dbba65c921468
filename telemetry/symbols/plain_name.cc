#include "telemetry/symbols/plain_name.h"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <string_view>

#include "absl/strings/str_replace.h"

namespace dwell::symbols {
namespace {

// How much of `rest` spells an operator, whose brackets open and close nothing.
std::size_t OperatorLength(std::string_view rest) {
  for (const std::string_view sign : {"()", "<=>", "<<", ">>", "->", "<", ">"}) {
    if (rest.starts_with(sign)) return sign.size();
  }
  return 0;
}

}  // namespace

std::string PlainName(const char* symbol) {
  const std::unique_ptr<char, void (*)(void*)> demangled(
      std::string_view(symbol).starts_with("_Z")
          ? abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr)
          : nullptr,
      std::free);
  std::string full =
      absl::StrReplaceAll(demangled != nullptr ? demangled.get() : symbol,
                          {{"(anonymous namespace)::", ""}, {") const", ")"}, {"[abi:cxx11]", ""}});
  // What follows these is the compiler's name for a copy, or the symbol's version.
  const std::string_view text =
      std::string_view(full).substr(0, std::min(full.find(" [clone "), full.find('@')));
  std::string name;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::size_t sign =
        text.substr(0, at).ends_with("operator") ? OperatorLength(text.substr(at)) : 0;
    if (sign > 0) {
      if (depth == 0) name += text.substr(at, sign);
      at += sign - 1;
    } else if (text[at] == '<' || text[at] == '(') {
      if (depth++ == 0 && text[at] == '<') name += "<>";
    } else if (text[at] == '>' || text[at] == ')') {
      --depth;
    } else if (depth == 0) {
      name += text[at];
    }
  }
  if (depth != 0) return full;
  // A template's name comes after the type that it returns.
  if (name.ends_with("<>")) name.erase(0, name.rfind(' ', name.find("operator")) + 1);
  return name;
}

}  // namespace dwell::symbols
