// elfutils' libdw, loaded at run time. A host need not link it, and runs without it.

#ifndef DWELL_TELEMETRY_SYMBOLS_LIBDW_H_
#define DWELL_TELEMETRY_SYMBOLS_LIBDW_H_

#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>
#include <gelf.h>

#include <memory>

// clang-format off
#define DWELL_LIBDW_FUNCTIONS(F) \
  F(dwarf_attr) F(dwarf_attr_integrate) F(dwarf_begin_elf) F(dwarf_cfi_addrframe) \
  F(dwarf_cfi_end) F(dwarf_child) F(dwarf_diename) F(dwarf_end) F(dwarf_filesrc) \
  F(dwarf_formstring) F(dwarf_formudata) F(dwarf_frame_cfa) F(dwarf_frame_info) \
  F(dwarf_frame_register) F(dwarf_getcfi_elf) F(dwarf_getsrc_die) F(dwarf_getsrcfiles) \
  F(dwarf_haspc) F(dwarf_lineno) F(dwarf_linesrc) F(dwarf_nextcu) F(dwarf_offdie) \
  F(dwarf_ranges) F(dwarf_siblingof) F(dwarf_tag) F(dwelf_elf_gnu_build_id) \
  F(elf_begin) F(elf_cntl) F(elf_end) F(elf_getdata) F(elf_getscn) F(elf_getshdrstrndx) \
  F(elf_memory) F(elf_nextscn) F(elf_strptr) F(elf_version) F(gelf_getshdr) F(gelf_getsym)
// clang-format on

namespace dwell::symbols {

struct Libdw {
  // Null if it is not installed. The first call loads it, for good.
  static const Libdw* Get();

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define DWELL_POINTER(name) decltype(&::name) name;
  DWELL_LIBDW_FUNCTIONS(DWELL_POINTER)
#undef DWELL_POINTER
};

// The rest needs it to be there.
inline const Libdw& Dw() { return *Libdw::Get(); }

struct LibdwDeleter {
  void operator()(Elf* elf) const { Dw().elf_end(elf); }
  void operator()(Dwarf* dwarf) const { Dw().dwarf_end(dwarf); }
  void operator()(Dwarf_CFI* frames) const { Dw().dwarf_cfi_end(frames); }
};

template <typename T>
using Owned = std::unique_ptr<T, LibdwDeleter>;

// Calls visit(section, header, name).
template <typename Visit>
void ForEachSection(Elf* elf, const Visit& visit) {
  std::size_t names = 0;
  if (Dw().elf_getshdrstrndx(elf, &names) != 0) return;
  GElf_Shdr header{};
  for (Elf_Scn* section = nullptr; (section = Dw().elf_nextscn(elf, section)) != nullptr;) {
    if (Dw().gelf_getshdr(section, &header) == nullptr) continue;
    const char* name = Dw().elf_strptr(elf, names, header.sh_name);
    visit(section, header, std::string_view(name != nullptr ? name : ""));
  }
}

}  // namespace dwell::symbols

#endif  // DWELL_TELEMETRY_SYMBOLS_LIBDW_H_
