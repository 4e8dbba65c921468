// Resolves the addresses in a log to functions and lines, with libdw. For one thread.
//
// A file is used only if its build id, or else its size and time, is the one in the log, so a
// rebuilt binary never gives a wrong name.

#ifndef DWELL_REVIEW_SYMBOLS_SYMBOLIZER_H_
#define DWELL_REVIEW_SYMBOLS_SYMBOLIZER_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "review/analyse/code_times.h"
#include "telemetry/symbols/perf_map.h"
#include "telemetry/symbols/source_frame.h"

namespace dwell::review {

// A function that has no name is called "libc.so.6+0x9a2f0", by where it begins.
using symbols::SourceFrame;

// The innermost frame outside the system's libraries and headers. Without source files to go by, it
// is the innermost outside libc and dwell.
const SourceFrame& OwnFrame(const std::vector<SourceFrame>& frames);

class Symbolizer {
 public:
  // A module that is not at its logged path is looked for by name in `folders`.
  explicit Symbolizer(std::vector<std::string> folders);
  Symbolizer(const Symbolizer&) = delete;
  ~Symbolizer();

  // The frames of a stack, innermost first, with inlined calls spelled out. Each address is
  // resolved once.
  std::vector<SourceFrame> Resolve(const CodeTimes::Stack& stack);

  // The call that a return address follows: its innermost frame in the program's own code.
  SourceFrame Caller(const CodeAddress& return_address);

  // One for each module that could not be used.
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  class Module;

  const std::vector<SourceFrame>& Frames(const CodeAddress& address, bool is_return);
  Module* Find(const std::string& path, const std::string& version);
  std::vector<std::string> PlacesOf(const std::string& path, const std::string& version) const;
  std::string NameOfCompiledCode(const std::string& pid, std::uint64_t address);

  const std::vector<std::string> folders_;
  std::map<std::pair<std::string, std::string>, std::unique_ptr<Module>> modules_;
  std::map<std::pair<CodeAddress, bool>, std::vector<SourceFrame>> resolved_;
  std::map<std::string, symbols::PerfMap> compiled_code_;  // By process.
  std::vector<std::string> warnings_;
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_SYMBOLS_SYMBOLIZER_H_
