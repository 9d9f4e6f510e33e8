#include "report/binary/elf/debug_info.h"

#include <dwarf.h>

namespace cuaudit::report {
namespace {

using Entries = std::vector<ExtentMap<Dwarf_Die>::Entry>;

constexpr std::size_t deepest_nest = 256;
constexpr std::size_t most_scopes = 4U << 20U;  // damaged sibling links can make a tree look endless

template <class Visit>
void each_child(Dwarf_Die parent, Visit visit) {
  Dwarf_Die child;
  for (int end = dwarf_child(&parent, &child); end == 0; end = dwarf_siblingof(&child, &child)) visit(child);
}

void add_ranges(Dwarf_Die die, Entries& entries) {
  Dwarf_Addr base = 0;
  Extent extent;
  for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &extent.begin, &extent.end)) > 0;) {
    // The linker leaves the functions that it dropped at address 0 or 1.
    if (extent.begin > 1 && extent.begin < extent.end) entries.push_back({extent, die});
  }
}

// GCC puts the code of lambdas and local classes inside the entries of their types, so the whole tree is searched.
Entries functions_of(Dwarf_Die unit) {
  Dwarf_Die split;
  const bool is_split = dwarf_cu_info(unit.cu, nullptr, nullptr, nullptr, &split, nullptr, nullptr, nullptr) == 0 &&
                        split.addr != nullptr;
  Entries entries;
  std::vector pending{is_split ? split : unit};
  for (std::size_t visits = 0; !pending.empty() && visits < most_scopes; visits++) {
    const Dwarf_Die parent = pending.back();
    pending.pop_back();
    each_child(parent, [&](Dwarf_Die& child) {
      const int tag = dwarf_tag(&child);
      if (tag == DW_TAG_subprogram) add_ranges(child, entries);
      if (tag != DW_TAG_inlined_subroutine && dwarf_haschildren(&child) > 0) pending.push_back(child);
    });
  }
  return entries;
}

std::string text_of(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
  return text == nullptr ? "" : text;
}

Dwarf_Word number_of(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&die, name, &attribute), &number);
  return number;
}

std::optional<Dwarf_Die> type_of(Dwarf_Die die) {
  Dwarf_Attribute attribute;
  Dwarf_Die type;
  if (dwarf_formref_die(dwarf_attr_integrate(&die, DW_AT_type, &attribute), &type) == nullptr) return std::nullopt;
  return dwarf_peel_type(&type, &type) == 0 ? std::optional(type) : std::nullopt;
}

std::optional<Dwarf_Op> location_of(Dwarf_Die die, unsigned name, Offset address) {
  Dwarf_Attribute attribute;
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  const int found = dwarf_getlocation_addr(dwarf_attr(&die, name, &attribute), address, &operations, &count, 1);
  return found == 1 && count == 1 ? std::optional(*operations) : std::nullopt;
}

std::string absolute_path(Dwarf_Die unit, const char* file) {
  if (file == nullptr) return {};
  const std::filesystem::path path = std::filesystem::path(text_of(unit, DW_AT_comp_dir)) / file;
  return path.lexically_normal();
}

}  // namespace

// The units' own ranges are used, since clang writes no .debug_aranges.
DebugInfo::DebugInfo(const ElfFile& file)
    : elf_(open_with_libelf(file)),
      dwarf_(elf_ == nullptr ? nullptr : dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr), dwarf_end) {
  Entries entries;
  Dwarf_CU* unit = nullptr;
  for (Dwarf_Die die; dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, nullptr, &die, nullptr) == 0;) {
    if (die.addr != nullptr) add_ranges(die, entries);
  }
  std::ranges::reverse(entries);  // of the units that define an inline function, the linker kept the first one's
  units_ = DieMap(std::move(entries));
}

std::vector<Dwarf_Die> DebugInfo::nest_at(Offset address) {
  const auto* found = units_.find(address);
  if (found == nullptr) return {};
  Dwarf_Die unit = found->value;
  const auto [functions, fresh] = functions_.try_emplace(dwarf_dieoffset(&unit));
  if (fresh) functions->second = DieMap(functions_of(unit));
  const auto* function = functions->second.find(address);
  if (function == nullptr) return {};

  std::vector nest{function->value};
  for (std::size_t entry = 0; entry < std::min(nest.size(), deepest_nest); entry++) {
    each_child(nest[entry], [&](Dwarf_Die& child) {
      const int tag = dwarf_tag(&child);
      const bool is_scope = tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block;
      if (is_scope && nest.size() == entry + 1 && dwarf_haspc(&child, address) > 0) nest.push_back(child);
    });
  }
  return nest;
}

std::vector<SourceScope> DebugInfo::scopes_at(Offset address) {
  const auto* found = units_.find(address);
  if (found == nullptr) return {};
  Dwarf_Die unit = found->value;
  Dwarf_Line* row = dwarf_getsrc_die(&unit, address);
  SourceScope scope{.file = absolute_path(unit, dwarf_linesrc(row, nullptr, nullptr))};
  dwarf_lineno(row, &scope.line);
  Dwarf_Files* files = nullptr;
  dwarf_getsrcfiles(&unit, &files, nullptr);

  std::vector<SourceScope> scopes;
  for (auto nest = nest_at(address); !nest.empty(); nest.pop_back()) {
    Dwarf_Die& die = nest.back();
    if (dwarf_tag(&die) == DW_TAG_lexical_block) continue;
    scope.symbol = text_of(die, DW_AT_linkage_name);
    if (scope.symbol.empty()) scope.symbol = text_of(die, DW_AT_name);
    scopes.push_back(scope);
    scope.file = absolute_path(unit, dwarf_filesrc(files, number_of(die, DW_AT_call_file), nullptr, nullptr));
    scope.line = static_cast<int>(number_of(die, DW_AT_call_line));
  }
  if (scopes.empty()) scopes.push_back(scope);
  return scopes;
}

std::optional<bool> DebugInfo::returns_in_rax(Offset address) {
  auto nest = nest_at(address);
  if (nest.empty()) return std::nullopt;
  if (const auto type = type_of(nest.front())) return number_of(*type, DW_AT_encoding) != DW_ATE_float;
  // With -g1 no function has a type, so its absence means void only in a unit that describes types.
  Dwarf_Die unit;
  bool has_types = false;
  if (dwarf_diecu(&nest.front(), &unit, nullptr, nullptr) == nullptr) return std::nullopt;
  Dwarf_Die child;
  for (int end = dwarf_child(&unit, &child); end == 0 && !has_types; end = dwarf_siblingof(&child, &child)) {
    has_types = dwarf_tag(&child) == DW_TAG_base_type;
  }
  return has_types ? std::optional(false) : std::nullopt;
}

bool DebugInfo::is_whole_variable(Offset address, StackSlot slot, StackSlot frame) {
  const auto nest = nest_at(address);
  const auto base = nest.empty() ? std::nullopt : location_of(nest.front(), DW_AT_frame_base, address);
  if (!base) return false;
  if (base->atom == DW_OP_call_frame_cfa && slot.base == frame.base) {
    slot.offset -= frame.offset;
  } else if (base->atom != DW_OP_reg0 + raw(slot.base)) {
    return false;
  }
  bool whole = false;
  for (const Dwarf_Die& scope : nest) {
    each_child(scope, [&](Dwarf_Die& variable) {
      const auto location = location_of(variable, DW_AT_location, address);
      if (!location || location->atom != DW_OP_fbreg || location->number != static_cast<Dwarf_Word>(slot.offset))
        return;
      const auto type = type_of(variable);
      whole = whole || (type && number_of(*type, DW_AT_byte_size) == sizeof(int));
    });
  }
  return whole;
}

}  // namespace cuaudit::report
