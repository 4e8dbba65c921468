#include "telemetry/symbols/function_table.h"

#include <dwarf.h>

#include <algorithm>
#include <cstring>

#include "telemetry/format/text.h"
#include "telemetry/symbols/plain_name.h"

namespace dwell::symbols {

void FunctionTable::Add(Elf* elf) {
  ForEachSection(elf, [&](Elf_Scn* section, const GElf_Shdr& header, std::string_view name) {
    if ((header.sh_flags & SHF_COMPRESSED) != 0 || header.sh_type == SHT_NOBITS) return;
    if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
      AddSymbols(elf, section, header);
    if (name == ".eh_frame_hdr") AddStarts(section, header);
  });
  // Of a function's aliases the last is used, so `write` comes after `__write`.
  std::ranges::stable_sort(symbols_, {}, [](const Symbol& symbol) {
    return std::pair(symbol.start, symbol.name[0] != '_');
  });
  std::ranges::sort(starts_);
}

void FunctionTable::AddSymbols(Elf* elf, Elf_Scn* section, const GElf_Shdr& header) {
  Elf_Data* data = Dw().elf_getdata(section, nullptr);
  GElf_Sym symbol{};
  for (int i = 0; Dw().gelf_getsym(data, i, &symbol) != nullptr; ++i) {
    if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_size == 0) continue;
    if (const char* name = Dw().elf_strptr(elf, header.sh_link, symbol.st_name))
      symbols_.push_back({symbol.st_value, symbol.st_size, name});
  }
}

// After 12 bytes come pairs of offsets from the section: of a function, and of its rules.
void FunctionTable::AddStarts(Elf_Scn* section, const GElf_Shdr& header) {
  const Elf_Data* data = Dw().elf_getdata(section, nullptr);
  if (data == nullptr || data->d_size < 12) return;
  const auto* bytes = static_cast<const unsigned char*>(data->d_buf);
  if (bytes[3] != (DW_EH_PE_datarel | DW_EH_PE_sdata4)) return;
  for (std::size_t at = 12; at + 8 <= data->d_size; at += 8) {
    std::int32_t offset = 0;
    std::memcpy(&offset, bytes + at, sizeof offset);
    starts_.push_back(header.sh_addr + offset);
  }
}

Function FunctionTable::Find(std::uint64_t address) const {
  constexpr std::size_t kLongestName = 256;
  // In a stripped file the nearest symbol is often another function, so it must cover the address.
  if (const auto next = std::ranges::upper_bound(symbols_, address, {}, &Symbol::start);
      next != symbols_.begin() && address - next[-1].start < next[-1].size) {
    return {std::string(format::CutAtCharacter(PlainName(next[-1].name), kLongestName)),
            next[-1].start};
  }
  const auto after = std::ranges::upper_bound(starts_, address);
  return {.start = after != starts_.begin() ? after[-1] : 0};
}

}  // namespace dwell::symbols
