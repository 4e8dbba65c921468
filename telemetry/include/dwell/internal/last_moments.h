// For `dwell recover`, which may be linked to the shared library. No host needs it.

#ifndef DWELL_INTERNAL_LAST_MOMENTS_H_
#define DWELL_INTERNAL_LAST_MOMENTS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "dwell/internal/linkage.h"

namespace dwell::internal {

struct LastMoments {
  std::string header;
  // What the log lacks: marks, slow and stuck events, losses, summaries, and last the exit.
  std::vector<std::string> lines;
  std::string sentence;  // For people.
  std::string dump;      // The history, as the bytes of a dump.
  std::string dump_name;
  std::vector<std::string> warnings;  // On what the file lacks.
};

// Reads a recorder's file, on any file system, and changes nothing. Its errors do not name the
// file.
DWELL_EXPORT absl::StatusOr<LastMoments> RecoverFile(const std::string& path);

}  // namespace dwell::internal

#endif  // DWELL_INTERNAL_LAST_MOMENTS_H_
