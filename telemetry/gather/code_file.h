// What a program or a library says about its own code: names, unwinding rules and source lines.
//
// Each part is read at its first use, if the memory budget has room. Nothing is mapped: the file
// could shrink, and a host's mlockall would lock all of it.

#ifndef DWELL_TELEMETRY_GATHER_CODE_FILE_H_
#define DWELL_TELEMETRY_GATHER_CODE_FILE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "telemetry/gather/frame_rule.h"
#include "telemetry/os/descriptors.h"
#include "telemetry/os/memory_budget.h"
#include "telemetry/symbols/source_frame.h"

namespace dwell::internal {

// Safe from any thread. Without libdw it knows nothing.
class CodeFile {
 public:
  struct Function {
    std::string name;         // Empty if it has none.
    std::uint64_t start = 0;  // 0 if that is unknown too.
  };

  // open() gives a descriptor of the file. It is used only if it has that build id, or none is
  // given.
  CodeFile(std::function<Descriptor()> open, std::string build_id, MemoryBudget& budget);
  ~CodeFile();

  // The kernel's own code in every process, which has no file.
  static std::shared_ptr<CodeFile> OfVdso(MemoryBudget& budget);

  // Addresses are those in the file.
  Function FunctionAt(std::uint64_t address);
  std::optional<FrameRule> RuleAt(std::uint64_t address);

  // Reading names and finding lines can take long, so the first does both ahead, and the second
  // never waits for that. Frames are innermost first. There are none if the lines are unknown.
  void PrepareNames(std::uint64_t address);
  std::vector<symbols::SourceFrame> PreparedLines(std::uint64_t address) const;

 private:
  class Parts;

  const std::unique_ptr<Parts> parts_;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_GATHER_CODE_FILE_H_
