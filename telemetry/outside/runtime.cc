#include "telemetry/outside/runtime.h"

#include <gelf.h>

namespace dwell::outside {
namespace {

std::string_view NameAt(Elf* elf, std::size_t table, std::size_t offset) {
  const char* name = elf_strptr(elf, table, offset);
  return name != nullptr ? name : "";
}

// Whether matches(section, header) holds for any.
bool AnySection(Elf* elf, const auto& matches) {
  GElf_Shdr header{};
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    if (gelf_getshdr(section, &header) != nullptr && matches(section, header)) return true;
  }
  return false;
}

}  // namespace

bool HasGoSections(Elf* elf) {
  std::size_t names = 0;
  return elf_getshdrstrndx(elf, &names) == 0 &&
         AnySection(elf, [&](Elf_Scn* /*section*/, const GElf_Shdr& header) {
           const std::string_view name = NameAt(elf, names, header.sh_name);
           return name == ".go.buildinfo" || name == ".note.go.buildid" ||
                  name.ends_with(".gopclntab");
         });
}

bool NeedsLiburing(Elf* elf) {
  return AnySection(elf, [&](Elf_Scn* section, const GElf_Shdr& header) {
    Elf_Data* data = header.sh_type == SHT_DYNAMIC ? elf_getdata(section, nullptr) : nullptr;
    GElf_Dyn entry{};
    for (int i = 0; data != nullptr && gelf_getdyn(data, i, &entry) != nullptr; ++i) {
      if (entry.d_tag == DT_NEEDED &&
          NameAt(elf, header.sh_link, entry.d_un.d_val).starts_with("liburing"))
        return true;
    }
    return false;
  });
}

}  // namespace dwell::outside
