// A program or a library that a watched process has mapped.
//
// The observer may be root while the process is not, and the process controls what its paths lead
// to. So a file is read only if it is the very one that is mapped, which the process has read
// itself.

#ifndef DWELL_TELEMETRY_OUTSIDE_MAPPED_FILE_H_
#define DWELL_TELEMETRY_OUTSIDE_MAPPED_FILE_H_

#include <libelf.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "telemetry/gather/code_file.h"
#include "telemetry/os/mutex.h"
#include "telemetry/outside/proc_files.h"

namespace dwell::outside {

// Safe from any thread.
class MappedFile {
 public:
  explicit MappedFile(internal::Descriptor file);

  const std::string& build_id() const { return build_id_; }
  // What to take off an address in the mapping, to get the one in the file.
  std::optional<std::uint64_t> BiasOf(const Mapping& mapping) const;
  bool IsWrittenInGo() const;

  const std::string& stamp() const { return stamp_; }  // Empty if it has a build id.
  // It lives as long as this does.
  internal::CodeFile& Code(internal::MemoryBudget& budget) const;

 private:
  struct CodePart {
    std::uint64_t file_offset;
    std::uint64_t size;
    std::uint64_t address;
  };

  const internal::Descriptor file_;
  std::string build_id_;
  std::string stamp_;
  std::vector<CodePart> parts_;

  mutable internal::Mutex mutex_;
  const std::unique_ptr<Elf, int (*)(Elf*)> elf_ DWELL_GUARDED_BY(mutex_);
  mutable std::optional<internal::CodeFile> code_ DWELL_GUARDED_BY(mutex_);
};

// Lets processes share the files that they have in common. Safe from any thread.
class MappedFiles {
 public:
  // Null if the file cannot be reached, or has been replaced.
  std::shared_ptr<const MappedFile> Open(int pid, const Mapping& mapping);

 private:
  internal::Mutex mutex_;
  std::map<std::pair<dev_t, ino_t>, std::weak_ptr<const MappedFile>> files_
      DWELL_GUARDED_BY(mutex_);
};

}  // namespace dwell::outside

#endif  // DWELL_TELEMETRY_OUTSIDE_MAPPED_FILE_H_
