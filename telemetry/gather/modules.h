// Turns addresses into a form that outlasts address-space randomisation.

#ifndef DWELL_TELEMETRY_GATHER_MODULES_H_
#define DWELL_TELEMETRY_GATHER_MODULES_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "telemetry/os/memory_budget.h"

namespace dwell::internal {

class CodeFile;

// The code that was loaded when this was made.
class ModuleMap {
 public:
  struct Module {
    std::string path;
    std::string build_id;  // Hex; empty if it was linked without one.
    std::uint64_t bias = 0;
    std::uint64_t code_begin = UINT64_MAX;
    std::uint64_t code_end = 0;
    std::string stamp;               // Its size and time, in place of a build id.
    std::string name;                // That the program was started by, if its file has another.
    std::shared_ptr<CodeFile> file;  // Null if it is out of reach.
  };

  explicit ModuleMap(std::vector<Module> modules) : modules_(std::move(modules)) {}
  // It shares the files that `earlier` has too.
  static ModuleMap OfThisProcess(const ModuleMap& earlier, MemoryBudget& budget);

  // The module whose code holds the address. The address less its bias is the one in its ELF file.
  const Module* Find(std::uint64_t address) const;

  // The build id in an ELF segment of notes, in hex; empty if it has none.
  static std::string BuildIdIn(std::string_view notes, std::size_t alignment);

  // A fork while the map is being made would leave the child's dynamic loader locked.
  static void LockForFork() noexcept;
  static void UnlockAfterFork() noexcept;

 private:
  std::vector<Module> modules_;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_GATHER_MODULES_H_
