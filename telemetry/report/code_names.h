// Puts the addresses of one record into forms that outlast the process: offsets in files, and the
// names of the host's own functions.

#ifndef DWELL_TELEMETRY_REPORT_CODE_NAMES_H_
#define DWELL_TELEMETRY_REPORT_CODE_NAMES_H_

#include <deque>
#include <map>
#include <memory>

#include "telemetry/diagnose/blame.h"
#include "telemetry/format/fields.h"
#include "telemetry/gather/target.h"
#include "telemetry/gather/unwinder.h"

namespace dwell::internal {

// What it returns is valid for as long as it is. It never waits for the host.
class CodeNames {
 public:
  CodeNames(const Target& target, std::shared_ptr<const ModuleMap> modules)
      : target_(target), modules_(std::move(modules)) {}

  format::Address Of(std::uint64_t address);
  std::vector<format::Address> Of(const Stack& stack);

  // The innermost of the host's own functions that is in half of the samples or more, and its
  // commonest callers. Empty if there is none.
  CodePath PathOf(const std::map<Stack, std::uint64_t>& samples);

  // For one address within a call. It may be in any code.
  CodePath PathOfCaller(std::uint64_t address);

  // Whether the function that holds this address is one of the stack's. Empty if that is unknown.
  std::optional<bool> IsCalledIn(std::uint64_t address, const Stack& stack) const;

 private:
  // How much a frame tells the host's authors.
  enum class Owner : std::uint8_t { kRuntime, kLibrary, kHost };

  struct Frame {
    symbols::SourceFrame source;
    Owner owner = Owner::kRuntime;
    bool is_named = true;
  };

  // Innermost first, with inlined calls spelled out.
  const std::vector<Frame>& FramesAt(std::uint64_t address);
  std::vector<const Frame*> FramesOf(const Stack& stack, Owner least);
  CodePath PathAmong(const std::map<Stack, std::uint64_t>& samples, Owner least);

  const Target& target_;
  const std::shared_ptr<const ModuleMap> modules_;
  std::map<std::uint64_t, std::vector<Frame>> frames_;
  std::map<std::uint64_t, std::string> compiled_code_;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_REPORT_CODE_NAMES_H_
