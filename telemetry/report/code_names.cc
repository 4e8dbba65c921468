#include "telemetry/report/code_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "telemetry/format/text.h"
#include "telemetry/gather/code_file.h"

namespace dwell::internal {
namespace {

constexpr std::size_t kLongestPath = 6;

bool StartsWithAny(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [text](auto start) { return text.starts_with(start); });
}

bool IsRuntimeFile(std::string_view path) {
  return StartsWithAny(format::BaseName(path),
                       {"libc.", "libc-", "libm.", "ld-", "libstdc++", "libc++", "libgcc_s",
                        "libpthread", "libdwell", "linux-vdso", "[vdso]", "libjemalloc",
                        "libtcmalloc", "libabsl", "libasan", "libtsan"});
}

// Templates and inline functions of the runtime's are compiled into the host's own files.
bool IsRuntimeFunction(const symbols::SourceFrame& frame) {
  return frame.file.starts_with("/usr/include/") ||
         frame.file.find("/include/c++/") != std::string::npos || frame.function == "_start" ||
         frame.function == "operator()" ||
         StartsWithAny(frame.function, {"std::", "__gnu_cxx::", "__gthread", "absl::",
                                        "dwell::internal::", "__interceptor", "__tsan", "__asan"});
}

}  // namespace

format::Address CodeNames::Of(std::uint64_t address) {
  if (const ModuleMap::Module* module = modules_->Find(address))
    return {module->path, module->build_id, address - module->bias, module->stamp, module->name};
  const auto [name, is_new] = compiled_code_.try_emplace(address);
  if (is_new) name->second = target_.NameOfCompiledCode(address);
  return {.offset = address, .name = name->second};
}

std::vector<format::Address> CodeNames::Of(const Stack& stack) {
  std::vector<format::Address> addresses;
  addresses.reserve(stack.size());
  for (const std::uint64_t address : stack) addresses.push_back(Of(address));
  return addresses;
}

const std::vector<CodeNames::Frame>& CodeNames::FramesAt(std::uint64_t address) {
  const auto [known, is_new] = frames_.try_emplace(address);
  std::vector<Frame>& frames = known->second;
  if (!is_new) return frames;
  const ModuleMap::Module* module = modules_->Find(address);
  if (module == nullptr) {
    if (const std::string_view name = Of(address).name; !name.empty())
      frames.push_back({{std::string(name)}, Owner::kHost});
    return frames;
  }
  const std::uint64_t offset = address - module->bias;
  CodeFile::Function function;
  std::vector<symbols::SourceFrame> lines;
  if (module->file != nullptr) {
    function = module->file->FunctionAt(offset);
    lines = module->file->PreparedLines(offset);
  }
  lines.resize(std::max<std::size_t>(lines.size(), 1));
  if (!function.name.empty()) lines.back().function = function.name;
  const bool is_library = StartsWithAny(module->path, {"/usr/lib", "/lib"}) &&
                          module->path.find(".so") != std::string::npos;
  for (symbols::SourceFrame& source : lines) {
    Frame& frame = frames.emplace_back();
    frame.is_named = !source.function.empty();
    if (!IsRuntimeFile(module->path) && !IsRuntimeFunction(source))
      frame.owner = is_library ? Owner::kLibrary : Owner::kHost;
    if (!frame.is_named) {
      source.function = fmt::format(
          "{}+{:#x}", module->name.empty() ? format::BaseName(module->path) : module->name,
          function.start != 0 ? function.start : offset);
    }
    frame.source = std::move(source);
  }
  return frames;
}

// A function without a name says less than its caller, unless that is only `main`.
std::vector<const CodeNames::Frame*> CodeNames::FramesOf(const Stack& stack, Owner least) {
  std::vector<const Frame*> frames;
  for (std::size_t i = 0; i < stack.size(); ++i) {
    for (const Frame& frame : FramesAt(stack[i] - (i > 0 ? 1 : 0))) {
      if (frame.owner >= least &&
          (frames.empty() || frames.back()->source.function != frame.source.function))
        frames.push_back(&frame);
    }
  }
  const auto tells = [](const Frame* frame) {
    return frame->is_named && frame->source.function != "main";
  };
  if (std::ranges::any_of(frames, tells))
    std::erase_if(frames, [](const Frame* frame) { return !frame->is_named; });
  return frames;
}

CodePath CodeNames::PathAmong(const std::map<Stack, std::uint64_t>& samples, Owner least) {
  struct Seen {
    std::uint64_t samples = 0;
    std::uint64_t depths = 0;  // From the innermost frame, summed over the samples.
    std::map<std::vector<const Frame*>, std::uint64_t> paths;
  };
  std::map<std::string_view, Seen> functions;
  std::uint64_t total = 0;
  for (const auto& [stack, count] : samples) {
    const std::vector<const Frame*> frames = FramesOf(stack, least);
    total += frames.empty() ? 0 : count;
    std::set<std::string_view> in_this;
    for (std::size_t i = 0; i < frames.size(); ++i) {
      if (!in_this.insert(frames[i]->source.function).second) continue;
      Seen& seen = functions[frames[i]->source.function];
      seen.samples += count;
      seen.depths += count * i;
      const auto path = std::span(frames).subspan(i, std::min(frames.size() - i, kLongestPath));
      seen.paths[{path.begin(), path.end()}] += count;
    }
  }
  const Seen* best = nullptr;
  for (const auto& [name, seen] : functions) {
    if (2 * seen.samples < total) continue;
    if (best == nullptr || seen.depths * best->samples < best->depths * seen.samples) best = &seen;
  }
  if (best == nullptr) return {};
  CodePath path;
  const auto commonest =
      std::ranges::max_element(best->paths, {}, [](const auto& each) { return each.second; });
  for (const Frame* frame : commonest->first) path.push_back(frame->source);
  return path;
}

// Some programs, such as Debian's Node, are a library with little more than `main` around it.
CodePath CodeNames::PathOf(const std::map<Stack, std::uint64_t>& samples) {
  CodePath path = PathAmong(samples, Owner::kHost);
  if (path.empty() || path[0].function == "main") return PathAmong(samples, Owner::kLibrary);
  return path;
}

std::optional<bool> CodeNames::IsCalledIn(std::uint64_t address, const Stack& stack) const {
  const auto start_of = [this](std::uint64_t within) -> std::uint64_t {
    const ModuleMap::Module* module = modules_->Find(within);
    const std::uint64_t start = module != nullptr && module->file != nullptr
                                    ? module->file->FunctionAt(within - 1 - module->bias).start
                                    : 0;
    return start != 0 ? start + module->bias : 0;
  };
  if (stack.empty() || start_of(address) == 0) return std::nullopt;
  return std::ranges::count(stack, start_of(address), start_of) > 0;
}

CodePath CodeNames::PathOfCaller(std::uint64_t address) {
  const CodePath path = PathAmong({{{address}, 1}}, Owner::kLibrary);
  return path.empty() ? PathAmong({{{address}, 1}}, Owner::kRuntime) : path;
}

}  // namespace dwell::internal
