#include "telemetry/outside/mapped_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <gelf.h>
#include <sys/stat.h>
#include <unistd.h>

#include "telemetry/gather/modules.h"
#include "telemetry/outside/runtime.h"
#include "telemetry/symbols/file_stamp.h"

namespace dwell::outside {
namespace {

using internal::Descriptor;
using internal::Purpose;

constexpr std::size_t kLargestNotes = 4096;
constexpr std::size_t kLargestSymbolTable = 32 << 20;

Elf* BeginElf(int fd) {
  elf_version(EV_CURRENT);
  return elf_begin(fd, ELF_C_READ, nullptr);  // Not mapped, since its owner could shrink it.
}

// O_PATH reads nothing and wakes no device. A file system that stacks on others, as a container's
// does, shows another device in the map; then only a file that is open to all will do.
Descriptor OpenIfMapped(const std::string& path, const Mapping& mapping) {
  const Descriptor found(open(path.c_str(), O_PATH | O_CLOEXEC), Purpose::kService);
  struct stat file {};
  if (!found || fstat(found.get(), &file) != 0 || !S_ISREG(file.st_mode) ||
      file.st_ino != mapping.inode ||
      (file.st_dev != mapping.device && (file.st_mode & S_IROTH) == 0)) {
    return {};
  }
  return {
      open(fmt::format("/proc/self/fd/{}", found.get()).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK),
      Purpose::kService};
}

bool IsOfReasonableSize(Elf* elf, std::size_t section) {
  GElf_Shdr header{};
  return gelf_getshdr(elf_getscn(elf, section), &header) != nullptr &&
         header.sh_size <= kLargestSymbolTable && (header.sh_flags & SHF_COMPRESSED) == 0;
}

}  // namespace

MappedFile::MappedFile(Descriptor file)
    : file_(std::move(file)), elf_(BeginElf(file_.get()), elf_end) {
  GElf_Phdr part{};
  for (int i = 0; gelf_getphdr(elf_.get(), i, &part) != nullptr; ++i) {
    if (part.p_type == PT_LOAD && (part.p_flags & PF_X) != 0)
      parts_.push_back({part.p_offset, part.p_filesz, part.p_vaddr});
    if (part.p_type != PT_NOTE || !build_id_.empty()) continue;
    std::string notes(std::min<std::size_t>(part.p_filesz, kLargestNotes), '\0');
    if (pread(file_.get(), notes.data(), notes.size(), static_cast<off_t>(part.p_offset)) > 0) {
      build_id_ = internal::ModuleMap::BuildIdIn(notes, part.p_align);
    }
  }
  if (struct stat status{}; build_id_.empty() && fstat(file_.get(), &status) == 0)
    stamp_ = symbols::StampOf(status);
}

std::optional<std::uint64_t> MappedFile::BiasOf(const Mapping& mapping) const {
  for (const CodePart& part : parts_) {
    if (part.file_offset + part.size > mapping.file_offset &&
        part.file_offset < mapping.file_offset + (mapping.end - mapping.begin)) {
      return mapping.begin - mapping.file_offset + part.file_offset - part.address;
    }
  }
  return std::nullopt;
}

bool MappedFile::IsWrittenInGo() const {
  const internal::MutexLock lock(mutex_);
  std::size_t names = 0;
  return elf_getshdrstrndx(elf_.get(), &names) == 0 && IsOfReasonableSize(elf_.get(), names) &&
         HasGoSections(elf_.get());
}

internal::CodeFile& MappedFile::Code(internal::MemoryBudget& budget) const {
  const internal::MutexLock lock(mutex_);
  const auto copy = [this] {
    return Descriptor(fcntl(file_.get(), F_DUPFD_CLOEXEC, 0), Purpose::kService);
  };
  return code_ ? *code_ : code_.emplace(copy, build_id_, budget);
}

std::shared_ptr<const MappedFile> MappedFiles::Open(int pid, const Mapping& mapping) {
  const internal::MutexLock lock(mutex_);
  const std::pair key(mapping.device, mapping.inode);
  if (const auto known = files_.find(key); known != files_.end() && !known->second.expired())
    return known->second.lock();

  // The path is as the observer would write it, unless the process has other mounts.
  Descriptor file = OpenIfMapped(mapping.path, mapping);
  if (!file) file = OpenIfMapped(fmt::format("/proc/{}/root{}", pid, mapping.path), mapping);
  // This one still leads to a program that an upgrade has replaced.
  if (!file) file = OpenIfMapped(fmt::format("/proc/{}/exe", pid), mapping);
  if (!file) return nullptr;
  std::erase_if(files_, [](const auto& each) { return each.second.expired(); });
  auto opened = std::make_shared<const MappedFile>(std::move(file));
  files_[key] = opened;
  return opened;
}

}  // namespace dwell::outside
