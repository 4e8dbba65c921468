#include "telemetry/gather/code_file.h"

#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>

#include <map>

#include "absl/strings/escaping.h"
#include "telemetry/os/mutex.h"
#include "telemetry/symbols/function_table.h"
#include "telemetry/symbols/source_lines.h"

namespace dwell::internal {

class CodeFile::Parts {
 public:
  // Past this, what has been looked up is forgotten.
  static constexpr std::size_t kMostRemembered = 8192;

  Parts(const Parts&) = delete;
  Parts(std::function<Descriptor()> open, std::string build_id, MemoryBudget& budget)
      : open_(std::move(open)), build_id_(std::move(build_id)), budget_(budget) {}
  ~Parts() { budget_.Give(taken_bytes_.load()); }

  void LoadFrames() DWELL_REQUIRES(frames_mutex) {
    if (std::exchange(has_tried_frames_, true) || symbols::Libdw::Get() == nullptr) return;
    Load(open_(), elf_for_frames_, IsForUnwinding, [this](Elf* elf) DWELL_REQUIRES(frames_mutex) {
      frames.reset(symbols::Dw().dwarf_getcfi_elf(elf));
    });
  }

  void LoadNames() DWELL_REQUIRES(names_mutex) {
    if (std::exchange(has_tried_names_, true) || symbols::Libdw::Get() == nullptr) return;
    const auto add_names = [this](Elf* elf) DWELL_REQUIRES(names_mutex) { functions.Add(elf); };
    Load(open_(), elf_for_names_, IsForNames, add_names);
    if (build_id_.size() < 3) return;
    // Where a distribution's debug package puts the names that were stripped.
    const std::string path =
        "/usr/lib/debug/.build-id/" + build_id_.substr(0, 2) + "/" + build_id_.substr(2) + ".debug";
    Load({open(path.c_str(), O_RDONLY | O_CLOEXEC), Purpose::kService}, debug_package_, IsForNames,
         add_names);
  }

  void LoadLines() DWELL_REQUIRES(lines_mutex) {
    if (std::exchange(has_tried_lines_, true) || symbols::Libdw::Get() == nullptr) return;
    Load(open_(), elf_for_lines_, IsDwarf, [this](Elf* elf) DWELL_REQUIRES(lines_mutex) {
      dwarf_.reset(symbols::Dw().dwarf_begin_elf(elf, DWARF_C_READ, nullptr));
      if (dwarf_ != nullptr) lines.emplace(dwarf_.get());
    });
  }

  std::string image;  // In place of a file.

 private:
  static bool IsForUnwinding(std::string_view name) { return name.starts_with(".eh_frame"); }
  static bool IsForNames(std::string_view name) {
    return name == ".eh_frame_hdr" || name.starts_with(".dyns") || name == ".symtab" ||
           name == ".strtab";
  }
  static bool IsDwarf(std::string_view name) {
    return name.find("debug_") <= 2 || name == ".gnu_debugaltlink";
  }

  // Calls read(elf) if the file is the right one and the wanted sections are plain and affordable.
  void Load(const Descriptor& file, symbols::Owned<Elf>& elf, bool (*is_wanted)(std::string_view),
            const std::function<void(Elf*)>& read) {
    const symbols::Libdw& dw = symbols::Dw();
    elf.reset(file             ? dw.elf_begin(file.get(), ELF_C_READ, nullptr)
              : !image.empty() ? dw.elf_memory(image.data(), image.size())
                               : nullptr);
    if (elf == nullptr) return;
    std::uint64_t bytes = 0;
    bool is_plain = true;
    symbols::ForEachSection(elf.get(),
                            [&](Elf_Scn*, const GElf_Shdr& header, std::string_view name) {
                              if (!is_wanted(name) || header.sh_type == SHT_NOBITS) return;
                              bytes += std::min<std::uint64_t>(header.sh_size, UINT32_MAX);
                              is_plain &= (header.sh_flags & SHF_COMPRESSED) == 0 &&
                                          !name.starts_with(".z") && !name.starts_with(".gnu");
                            });
    // libdw's indexes add to the sections themselves.
    bytes += bytes / 2;
    if (is_plain && IsRightBuild(elf.get()) && budget_.used() + bytes <= budget_.limit() / 2) {
      budget_.Take(bytes);
      taken_bytes_ += bytes;
      read(elf.get());
    }
    if (file) dw.elf_cntl(elf.get(), ELF_C_FDDONE);
  }

  bool IsRightBuild(Elf* elf) const {
    const void* id = nullptr;
    const ssize_t size = build_id_.empty() ? 0 : symbols::Dw().dwelf_elf_gnu_build_id(elf, &id);
    return size >= 0 && build_id_ == absl::BytesToHexString({static_cast<const char*>(id),
                                                             static_cast<std::size_t>(size)});
  }

  const std::function<Descriptor()> open_;
  const std::string build_id_;
  MemoryBudget& budget_;
  std::atomic<std::size_t> taken_bytes_{0};
  bool has_tried_frames_ = false;
  bool has_tried_names_ = false;
  bool has_tried_lines_ = false;
  // What follows refers to these.
  symbols::Owned<Elf> elf_for_frames_;
  symbols::Owned<Elf> elf_for_names_;
  symbols::Owned<Elf> debug_package_;
  symbols::Owned<Elf> elf_for_lines_;
  symbols::Owned<Dwarf> dwarf_;

 public:
  // Sorting a large program's names takes long, and unwinding must not wait for that.
  Mutex frames_mutex;
  symbols::Owned<Dwarf_CFI> frames DWELL_GUARDED_BY(frames_mutex);
  std::map<std::uint64_t, std::optional<FrameRule>> rules DWELL_GUARDED_BY(frames_mutex);

  Mutex names_mutex;
  symbols::FunctionTable functions DWELL_GUARDED_BY(names_mutex);

  Mutex lines_mutex;
  std::optional<symbols::SourceLines> lines DWELL_GUARDED_BY(lines_mutex);

  Mutex prepared_mutex;
  std::map<std::uint64_t, std::vector<symbols::SourceFrame>> prepared
      DWELL_GUARDED_BY(prepared_mutex);
};

CodeFile::CodeFile(std::function<Descriptor()> open, std::string build_id, MemoryBudget& budget)
    : parts_(std::make_unique<Parts>(std::move(open), std::move(build_id), budget)) {}

CodeFile::~CodeFile() = default;

std::shared_ptr<CodeFile> CodeFile::OfVdso(MemoryBudget& budget) {
  auto file = std::make_shared<CodeFile>([] { return Descriptor(); }, "", budget);
  if (const auto* header = reinterpret_cast<const ElfW(Ehdr)*>(getauxval(AT_SYSINFO_EHDR))) {
    file->parts_->image.assign(
        reinterpret_cast<const char*>(header),
        header->e_shoff + std::size_t{header->e_shnum} * header->e_shentsize);
  }
  return file;
}

CodeFile::Function CodeFile::FunctionAt(std::uint64_t address) {
  const MutexLock lock(parts_->names_mutex);
  parts_->LoadNames();
  symbols::Function function = parts_->functions.Find(address);
  return {std::move(function.name), function.start};
}

std::optional<FrameRule> CodeFile::RuleAt(std::uint64_t address) {
  const MutexLock lock(parts_->frames_mutex);
  parts_->LoadFrames();
  if (parts_->frames == nullptr) return std::nullopt;
  if (parts_->rules.size() == Parts::kMostRemembered) parts_->rules.clear();
  const auto [rule, is_new] = parts_->rules.try_emplace(address);
  if (is_new) rule->second = FrameRule::Find(parts_->frames.get(), address);
  return rule->second;
}

void CodeFile::PrepareNames(std::uint64_t address) {
  {
    const MutexLock lock(parts_->names_mutex);
    parts_->LoadNames();
  }
  const MutexLock lock(parts_->lines_mutex);
  parts_->LoadLines();
  if (!parts_->lines || !PreparedLines(address).empty()) return;
  std::vector<symbols::SourceFrame> frames = parts_->lines->Resolve(address);
  const MutexLock prepared_lock(parts_->prepared_mutex);
  if (parts_->prepared.size() == Parts::kMostRemembered) parts_->prepared.clear();
  parts_->prepared[address] = std::move(frames);
}

std::vector<symbols::SourceFrame> CodeFile::PreparedLines(std::uint64_t address) const {
  const MutexLock lock(parts_->prepared_mutex);
  const auto found = parts_->prepared.find(address);
  if (found == parts_->prepared.end()) return {};
  return found->second;
}

}  // namespace dwell::internal
