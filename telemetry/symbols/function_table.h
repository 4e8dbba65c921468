// Where the functions of an ELF file begin, and what they are called.
//
// A stripped file names only what it exports. But its index of unwinding rules still lists where
// every function begins, so its time can be totalled by function.

#ifndef DWELL_TELEMETRY_SYMBOLS_FUNCTION_TABLE_H_
#define DWELL_TELEMETRY_SYMBOLS_FUNCTION_TABLE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "telemetry/symbols/libdw.h"

namespace dwell::symbols {

struct Function {
  std::string name;         // As PlainName gives it; empty if it has none.
  std::uint64_t start = 0;  // 0 if that is unknown too.
};

class FunctionTable {
 public:
  // Takes what the file has. It must outlive the table.
  void Add(Elf* elf);

  Function Find(std::uint64_t address) const;

 private:
  struct Symbol {
    std::uint64_t start;
    std::uint64_t size;
    const char* name;
  };

  void AddSymbols(Elf* elf, Elf_Scn* section, const GElf_Shdr& header);
  void AddStarts(Elf_Scn* section, const GElf_Shdr& header);

  // Both are in the order of address.
  std::vector<Symbol> symbols_;
  std::vector<std::uint64_t> starts_;
};

}  // namespace dwell::symbols

#endif  // DWELL_TELEMETRY_SYMBOLS_FUNCTION_TABLE_H_
