// What a person can change about one cause.

#ifndef DWELL_TELEMETRY_DIAGNOSE_BLAME_H_
#define DWELL_TELEMETRY_DIAGNOSE_BLAME_H_

#include <string>
#include <vector>

#include "telemetry/format/vocabulary.h"
#include "telemetry/symbols/source_frame.h"

namespace dwell::internal {

// The host's own function, with its line, and then its callers.
using CodePath = std::vector<symbols::SourceFrame>;

// "Compact < Background", of no more than `most` functions.
inline std::string PathText(const CodePath& path, std::size_t most) {
  std::string text;
  for (std::size_t i = 0; i < std::min(path.size(), most); ++i)
    text += (i > 0 ? " < " : "") + path[i].function;
  return text;
}

struct Blame {
  CodePath code;
  format::Obstacle obstacle = format::Obstacle::kUnknown;
  std::string on;       // Such as `on a mutex held by thread "compactor"`; or empty.
  std::string further;  // What follows that in a sentence: ", which was in fsync of ...".
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_DIAGNOSE_BLAME_H_
