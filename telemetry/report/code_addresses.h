// Puts the addresses of one record into a form that outlasts address-space randomisation.

#ifndef DWELL_TELEMETRY_REPORT_CODE_ADDRESSES_H_
#define DWELL_TELEMETRY_REPORT_CODE_ADDRESSES_H_

#include <memory>
#include <string>

#include "telemetry/format/event_records.h"
#include "telemetry/gather/evidence.h"
#include "telemetry/gather/target.h"

namespace dwell::internal {

// What it returns is valid for as long as it is. It finds the target's modules at first use.
class CodeAddresses {
 public:
  explicit CodeAddresses(Target& target) : target_(target) {}

  format::Address Of(std::uint64_t address);
  // The name of the exported function that holds the address, or else "module+0x1a2b".
  std::string Describe(std::uint64_t address);

  // A record's `wait` and `stacks`. It refers to its arguments.
  format::Gathered Gathered(const Evidence& evidence, const std::optional<ThreadWait>& wait);

 private:
  const ModuleMap::Module* Find(std::uint64_t address);
  format::Stacks Stacks(const Evidence& evidence);

  Target& target_;
  std::shared_ptr<const ModuleMap> modules_;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_REPORT_CODE_ADDRESSES_H_
