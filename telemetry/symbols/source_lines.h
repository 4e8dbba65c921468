// Resolves addresses to source lines and inlined calls, from DWARF. For one thread.
//
// It indexes the units once, and a unit's functions when it is first asked about, since searching
// for each address would take a millisecond.

#ifndef DWELL_TELEMETRY_SYMBOLS_SOURCE_LINES_H_
#define DWELL_TELEMETRY_SYMBOLS_SOURCE_LINES_H_

#include <cstdint>
#include <map>
#include <vector>

#include "telemetry/symbols/libdw.h"
#include "telemetry/symbols/source_frame.h"

namespace dwell::symbols {

class SourceLines {
 public:
  // `dwarf` must outlive it, and may be null.
  explicit SourceLines(Dwarf* dwarf);

  // Innermost first, and never empty. What is unknown is left empty.
  std::vector<SourceFrame> Resolve(std::uint64_t address);

 private:
  // The code of some units or functions.
  class Ranges {
   public:
    void Add(Dwarf_Die& owner);
    Dwarf_Die* Find(std::uint64_t address);

   private:
    std::map<std::uint64_t, std::pair<std::uint64_t, Dwarf_Die>> by_start_;  // With its end.
  };

  static void AddFunctions(Dwarf_Die& parent, int depth, Ranges& functions);

  Ranges units_;
  std::map<const void*, Ranges> functions_;  // By unit.
};

}  // namespace dwell::symbols

#endif  // DWELL_TELEMETRY_SYMBOLS_SOURCE_LINES_H_
