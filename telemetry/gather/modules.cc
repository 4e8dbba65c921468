#include "telemetry/gather/modules.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <link.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <mutex>
#include <span>

#include "telemetry/format/text.h"
#include "telemetry/gather/code_file.h"
#include "telemetry/os/real_os.h"
#include "telemetry/symbols/file_stamp.h"

namespace dwell::internal {
namespace {

constinit std::mutex loader_mutex;

// No exception may pass through the dynamic loader, which holds a lock that the host needs.
int AddModule(dl_phdr_info* info, std::size_t /*size*/, void* modules) noexcept try {
  ModuleMap::Module module{.path = info->dlpi_name, .bias = info->dlpi_addr};
  for (int i = 0; i < info->dlpi_phnum; ++i) {
    const ElfW(Phdr)& segment = info->dlpi_phdr[i];
    const std::uint64_t begin = info->dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0) {
      module.code_begin = std::min(module.code_begin, begin);
      module.code_end = std::max<std::uint64_t>(module.code_end, begin + segment.p_memsz);
    } else if (segment.p_type == PT_NOTE && module.build_id.empty()) {
      module.build_id = ModuleMap::BuildIdIn(
          {reinterpret_cast<const char*>(begin), segment.p_memsz}, segment.p_align);
    }
  }
  static_cast<std::vector<ModuleMap::Module>*>(modules)->push_back(std::move(module));
  return 0;
} catch (const std::bad_alloc&) {
  return 1;
}

// `path` is where the file can be opened, which for the program holds even after an upgrade.
void FindFile(ModuleMap::Module& module, const std::string& path, MemoryBudget& budget) {
  if (!path.starts_with('/') && path.starts_with("linux-vdso")) {
    module.file = CodeFile::OfVdso(budget);
    return;
  }
  if (struct stat file{}; module.build_id.empty() && stat(path.c_str(), &file) == 0)
    module.stamp = symbols::StampOf(file);
  module.file = std::make_shared<CodeFile>(
      [path] { return Descriptor(OpenAboveFloor(path, O_RDONLY), Purpose::kService); },
      module.build_id, budget);
}

}  // namespace

std::string ModuleMap::BuildIdIn(std::string_view notes, std::size_t alignment) {
  const auto padded = [unit = std::size_t{alignment == 8 ? 8U : 4U}](std::size_t bytes) {
    return (bytes + unit - 1) & -unit;
  };
  for (std::size_t at = 0; at + sizeof(ElfW(Nhdr)) <= notes.size();) {
    ElfW(Nhdr) note;
    std::memcpy(&note, &notes[at], sizeof note);
    const std::size_t value = padded(at + sizeof note + note.n_namesz);
    if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 &&
        value + note.n_descsz <= notes.size() &&
        std::memcmp(&notes[at + sizeof note], "GNU", 4) == 0) {
      return fmt::format(
          "{:02x}",
          fmt::join(std::span(reinterpret_cast<const unsigned char*>(notes.data()) + value,
                              note.n_descsz),
                    ""));
    }
    at = padded(value + note.n_descsz);
  }
  return "";
}

ModuleMap ModuleMap::OfThisProcess(const ModuleMap& earlier, MemoryBudget& budget) {
  std::vector<Module> modules;
  {
    const std::lock_guard lock(loader_mutex);
    if (dl_iterate_phdr(AddModule, &modules) != 0) throw std::bad_alloc();
  }
  for (Module& module : modules) {
    const bool is_program = &module == modules.data() && module.path.empty();
    if (const Module* known = earlier.Find(module.code_begin);
        known != nullptr && known->bias == module.bias && known->build_id == module.build_id &&
        (is_program || known->path == module.path)) {
      module = *known;
      continue;
    }
    FindFile(module, is_program ? "/proc/self/exe" : module.path, budget);
    if (!is_program) continue;
    module.path = format::WithoutDeletedMark(ExecutablePath());
    if (format::BaseName(module.path) != program_invocation_short_name)
      module.name = program_invocation_short_name;
  }
  return ModuleMap(std::move(modules));
}

const ModuleMap::Module* ModuleMap::Find(std::uint64_t address) const {
  for (const Module& module : modules_) {
    if (address >= module.code_begin && address < module.code_end) return &module;
  }
  return nullptr;
}

void ModuleMap::LockForFork() noexcept { loader_mutex.lock(); }

void ModuleMap::UnlockAfterFork() noexcept { loader_mutex.unlock(); }

}  // namespace dwell::internal
