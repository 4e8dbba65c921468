#include "review/symbols/symbolizer.h"

#include <elfutils/libdwfl.h>
#include <fmt/core.h>

#include <filesystem>
#include <set>

#include "absl/strings/escaping.h"
#include "telemetry/format/text.h"
#include "telemetry/symbols/file_stamp.h"
#include "telemetry/symbols/function_table.h"
#include "telemetry/symbols/source_lines.h"

namespace dwell::review {
namespace {

bool IsStamp(const std::string& version) { return version.find('@') != std::string::npos; }

}  // namespace

// libdwfl finds the separate debug file, if there is one.
class Symbolizer::Module {
 public:
  explicit Module(const std::string& path)
      : path_(path), session_(dwfl_begin(&kCallbacks), dwfl_end) {
    module_ = dwfl_report_elf(session_.get(), "", path.c_str(), -1, 0, /*add_p_vaddr=*/true);
    dwfl_report_end(session_.get(), nullptr, nullptr);
  }

  bool Is(const std::string& version) const {
    if (module_ == nullptr) return false;
    if (struct stat file{}; IsStamp(version))
      return stat(path_.c_str(), &file) == 0 && symbols::StampOf(file) == version;
    const unsigned char* bits = nullptr;
    GElf_Addr unused = 0;
    const int size = dwfl_module_build_id(module_, &bits, &unused);
    return size > 0 && version == absl::BytesToHexString({reinterpret_cast<const char*>(bits),
                                                          static_cast<std::size_t>(size)});
  }

  // Innermost first. A frame that has no name gets an empty one, and `start` is then its
  // function's.
  std::vector<SourceFrame> Resolve(std::uint64_t address, std::uint64_t& start) {
    if (!lines_) Index();
    std::vector<SourceFrame> frames = lines_->Resolve(address);
    symbols::Function function = functions_.Find(address);
    if (!function.name.empty()) frames.back().function = std::move(function.name);
    if (function.start != 0) start = function.start;
    return frames;
  }

 private:
  static constexpr Dwfl_Callbacks kCallbacks = {
      dwfl_build_id_find_elf, dwfl_standard_find_debuginfo, dwfl_offline_section_address, nullptr};

  void Index() {
    Dwarf_Addr bias = 0;
    Elf* file = dwfl_module_getelf(module_, &bias);
    Dwarf* dwarf = dwfl_module_getdwarf(module_, &bias);
    functions_.Add(file);
    if (dwarf != nullptr && dwarf_getelf(dwarf) != file) functions_.Add(dwarf_getelf(dwarf));
    lines_.emplace(dwarf);
  }

  const std::string path_;
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  Dwfl_Module* module_;
  symbols::FunctionTable functions_;
  std::optional<symbols::SourceLines> lines_;
};

Symbolizer::Symbolizer(std::vector<std::string> folders) : folders_(std::move(folders)) {}
Symbolizer::~Symbolizer() = default;

// A running process still leads to the files of its container, and to a program that was replaced.
std::vector<std::string> Symbolizer::PlacesOf(const std::string& path,
                                              const std::string& version) const {
  namespace fs = std::filesystem;
  std::vector<std::string> places = {path};
  for (const std::string& folder : folders_)
    places.insert(places.end(),
                  {fmt::format("{}/{}", folder, format::BaseName(path)), folder + path});
  if (!IsStamp(version) && version.size() > 2 && version.find('/') == std::string::npos)
    places.push_back(fmt::format("/usr/lib/debug/.build-id/{}/{}.debug", version.substr(0, 2),
                                 version.substr(2)));
  std::error_code error;
  for (fs::directory_iterator process("/proc", error), end; !error && process != end;
       process.increment(error)) {
    std::error_code unreadable;
    const std::string program = fs::read_symlink(process->path() / "exe", unreadable);
    if (unreadable) continue;
    if (format::WithoutDeletedMark(program) == path) places.push_back(process->path() / "exe");
    places.push_back(process->path().string() + "/root" + path);
  }
  return places;
}

Symbolizer::Module* Symbolizer::Find(const std::string& path, const std::string& version) {
  const auto [entry, added] = modules_.try_emplace({path, version});
  // The kernel's vDSO has no file.
  if (!added || path.starts_with("linux-vdso") || path == "[vdso]") return entry->second.get();
  std::string trouble = version.empty() ? "was linked without a build id" : "is not on this host";
  std::set<std::pair<dev_t, ino_t>> tried;
  for (const std::string& place :
       PlacesOf(std::string(format::WithoutDeletedMark(path)), version)) {
    if (struct stat file{}; version.empty() || stat(place.c_str(), &file) != 0 ||
                            !S_ISREG(file.st_mode) ||
                            !tried.emplace(file.st_dev, file.st_ino).second)
      continue;
    auto module = std::make_unique<Module>(place);
    if (module->Is(version)) return (entry->second = std::move(module)).get();
    trouble = "has been rebuilt since the log was written";
  }
  warnings_.push_back(format::Printable(fmt::format(
      "{} {}, so its addresses stay as offsets{}", path, trouble,
      version.empty() ? ""
      : IsStamp(version)
          ? "; name a folder that has a copy of the same size and time with --binaries"
          : fmt::format("; name a folder that has build {} with --binaries", version))));
  return nullptr;
}

std::string Symbolizer::NameOfCompiledCode(const std::string& pid, std::uint64_t address) {
  const auto [map, added] = compiled_code_.try_emplace(pid);
  if (added && pid.find('/') == std::string::npos)
    map->second.Follow("/tmp/perf-" + pid + ".map", std::nullopt);
  std::string name = map->second.NameAt(address);
  if (!name.empty()) return name;
  if (added)
    warnings_.emplace_back(
        "code that was compiled at run time has no names without /tmp/perf-PID.map; start Node "
        "with --perf-basic-prof, or run `jcmd PID Compiler.perfmap` on a JVM");
  return fmt::format("{:#x}", address);
}

const std::vector<SourceFrame>& Symbolizer::Frames(const CodeAddress& address, bool is_return) {
  const auto [entry, added] = resolved_.try_emplace({address, is_return});
  if (!added) return entry->second;
  const auto& [path, version, offset, name] = address;
  if (path.empty()) {
    return entry->second = {{.function = name.empty() ? NameOfCompiledCode(version, offset) : name,
                             .module = "(compiled at run time)"}};
  }
  Module* module = symbols::Libdw::Get() != nullptr ? Find(path, version) : nullptr;
  std::uint64_t start = offset;
  // A return address is just past its call, and may be on the next line.
  entry->second = module != nullptr ? module->Resolve(offset - (is_return ? 1 : 0), start)
                                    : std::vector<SourceFrame>(1);
  for (SourceFrame& frame : entry->second) {
    frame.module = name.empty() ? format::BaseName(path) : name;
    if (frame.function.empty()) frame.function = fmt::format("{}+{:#x}", frame.module, start);
  }
  return entry->second;
}

std::vector<SourceFrame> Symbolizer::Resolve(const CodeTimes::Stack& stack) {
  std::vector<SourceFrame> frames;
  for (const CodeAddress& address : stack) {
    const std::vector<SourceFrame>& more = Frames(address, /*is_return=*/&address != stack.data());
    frames.insert(frames.end(), more.begin(), more.end());
  }
  return frames;
}

SourceFrame Symbolizer::Caller(const CodeAddress& return_address) {
  return OwnFrame(Frames(return_address, /*is_return=*/true));
}

const SourceFrame& OwnFrame(const std::vector<SourceFrame>& frames) {
  const auto is_runtime = [](const SourceFrame& frame) {
    return frame.module.starts_with("libc.") || frame.module.starts_with("libdwell");
  };
  for (const SourceFrame& frame : frames) {
    // Distributions build their libraries with relative paths.
    if (frame.file.starts_with('/') && !frame.file.starts_with("/usr/include/") &&
        !frame.file.starts_with("/usr/lib/") && !is_runtime(frame)) {
      return frame;
    }
  }
  const auto outside = std::ranges::find_if_not(frames, is_runtime);
  return outside != frames.end() ? *outside : frames[0];
}

}  // namespace dwell::review
