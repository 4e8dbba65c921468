#include "telemetry/symbols/libdw.h"

#include <dlfcn.h>

#include <optional>

namespace dwell::symbols {
namespace {

std::optional<Libdw> LoadLibdw() {
  Libdw table{};
  void* library = dlopen("libdw.so.1", RTLD_NOW | RTLD_LOCAL);
  bool is_whole = library != nullptr;
#define DWELL_FIND(name) \
  is_whole = is_whole && (table.name = reinterpret_cast<decltype(&::name)>(dlsym(library, #name)));
  DWELL_LIBDW_FUNCTIONS(DWELL_FIND)
#undef DWELL_FIND
  if (!is_whole) {
    dlerror();  // Or the host would find this failure as its own.
    return std::nullopt;
  }
  table.elf_version(EV_CURRENT);
  return table;
}

}  // namespace

const Libdw* Libdw::Get() {
  static const std::optional<Libdw> table = LoadLibdw();
  return table ? &*table : nullptr;
}

}  // namespace dwell::symbols
