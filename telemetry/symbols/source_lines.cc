#include "telemetry/symbols/source_lines.h"

#include <dwarf.h>

#include <filesystem>

#include "telemetry/symbols/plain_name.h"

namespace dwell::symbols {
namespace {

constexpr int kDeepestScope = 64;

template <typename Visit>
void ForEachChild(Dwarf_Die& parent, const Visit& visit) {
  Dwarf_Die child;
  for (int more = Dw().dwarf_child(&parent, &child); more == 0;
       more = Dw().dwarf_siblingof(&child, &child))
    visit(child);
}

std::string FunctionName(Dwarf_Die* function) {
  Dwarf_Attribute attribute;
  const char* name =
      Dw().dwarf_formstring(Dw().dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
  if (name == nullptr) name = Dw().dwarf_diename(function);
  return name != nullptr ? PlainName(name) : "";
}

std::string FullPath(Dwarf_Die* unit, const char* file) {
  if (file == nullptr) return "";
  Dwarf_Attribute attribute;
  const char* folder = Dw().dwarf_formstring(Dw().dwarf_attr(unit, DW_AT_comp_dir, &attribute));
  return (std::filesystem::path(folder != nullptr ? folder : "") / file).lexically_normal();
}

// Where an inlined function was called from.
SourceFrame CallSite(Dwarf_Die* unit, Dwarf_Die* inlined) {
  Dwarf_Attribute attribute;
  Dwarf_Word file = 0;
  Dwarf_Word line = 0;
  Dwarf_Files* files = nullptr;
  if (Dw().dwarf_formudata(Dw().dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) != 0 ||
      Dw().dwarf_formudata(Dw().dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) != 0 ||
      Dw().dwarf_getsrcfiles(unit, &files, nullptr) != 0) {
    return {};
  }
  return {"", FullPath(unit, Dw().dwarf_filesrc(files, file, nullptr, nullptr)),
          static_cast<std::int64_t>(line)};
}

// Adds the inlined calls under `parent` that hold the address, outermost first.
void AddInlined(Dwarf_Die& parent, Dwarf_Addr address, int depth, std::vector<Dwarf_Die>& scopes) {
  bool found = false;
  ForEachChild(parent, [&](Dwarf_Die& child) {
    if (found || depth == kDeepestScope || Dw().dwarf_haspc(&child, address) != 1) return;
    found = true;
    if (Dw().dwarf_tag(&child) == DW_TAG_inlined_subroutine) scopes.push_back(child);
    AddInlined(child, address, depth + 1, scopes);
  });
}

}  // namespace

// The linker leaves code that it has dropped at address 0.
void SourceLines::Ranges::Add(Dwarf_Die& owner) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (std::ptrdiff_t at = 0; (at = Dw().dwarf_ranges(&owner, at, &base, &start, &end)) > 0;) {
    if (start > 1 && start < end) by_start_.try_emplace(start, end, owner);
  }
}

Dwarf_Die* SourceLines::Ranges::Find(std::uint64_t address) {
  auto range = by_start_.upper_bound(address);
  if (range == by_start_.begin()) return nullptr;
  --range;
  return address < range->second.first ? &range->second.second : nullptr;
}

// Clang writes no index of addresses, so each unit is asked.
SourceLines::SourceLines(Dwarf* dwarf) {
  std::size_t header_size = 0;
  for (Dwarf_Off at = 0, next = 0;
       Dw().dwarf_nextcu(dwarf, at, &next, &header_size, nullptr, nullptr, nullptr) == 0;
       at = next) {
    if (Dwarf_Die unit; Dw().dwarf_offdie(dwarf, at + header_size, &unit) != nullptr)
      units_.Add(unit);
  }
}

// The code of a lambda or a local class is listed inside a function that doesn't hold it.
void SourceLines::AddFunctions(Dwarf_Die& parent, int depth, Ranges& functions) {
  ForEachChild(parent, [&](Dwarf_Die& child) {
    const int tag = Dw().dwarf_tag(&child);
    if (tag == DW_TAG_subprogram) functions.Add(child);
    if (tag != DW_TAG_inlined_subroutine && depth < kDeepestScope)
      AddFunctions(child, depth + 1, functions);
  });
}

std::vector<SourceFrame> SourceLines::Resolve(std::uint64_t address) {
  std::vector<SourceFrame> frames(1);
  Dwarf_Die* unit = units_.Find(address);
  if (unit == nullptr) return frames;
  if (Dwarf_Line* line = Dw().dwarf_getsrc_die(unit, address)) {
    int number = 0;
    Dw().dwarf_lineno(line, &number);
    frames[0].file = FullPath(unit, Dw().dwarf_linesrc(line, nullptr, nullptr));
    frames[0].line = number;
  }
  const auto [functions, is_new] = functions_.try_emplace(unit->addr);
  if (is_new) AddFunctions(*unit, 0, functions->second);
  Dwarf_Die* function = functions->second.Find(address);
  if (function == nullptr) return frames;
  std::vector<Dwarf_Die> inlined;
  AddInlined(*function, address, 0, inlined);
  for (auto scope = inlined.rbegin(); scope != inlined.rend(); ++scope) {
    frames.back().function = FunctionName(&*scope);
    frames.push_back(CallSite(unit, &*scope));
  }
  frames.back().function = FunctionName(function);
  return frames;
}

}  // namespace dwell::symbols
