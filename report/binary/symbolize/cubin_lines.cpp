#include "report/binary/symbolize/cubin_lines.h"

#include <dwarf.h>

#include "core/model/text.h"

namespace cuaudit::report {
namespace {

constexpr std::string_view code_prefix = ".text.";
constexpr Offset section_span = Offset{1} << 32U;

Offset begin_of_row(const auto& row) { return row.extent.begin; }

std::optional<Offset> address_in_cubin(const std::vector<Section>& sections, const std::optional<Elf64_Sym>& symbol) {
  if (!symbol || symbol->st_shndx >= sections.size() || !sections[symbol->st_shndx].is_code()) return std::nullopt;
  return symbol->st_shndx * section_span + symbol->st_value;
}

// Without -G or -rdc, a function that is not inlined lies in each kernel that calls it, as $KERNEL$FUNCTION.
ExtentMap<std::string_view> inner_functions_in(const std::vector<Section>& sections) {
  const auto table = std::ranges::find(sections, ".symtab", &Section::name);
  if (table == sections.end() || table->header.sh_link >= sections.size()) return {};
  std::vector<ExtentMap<std::string_view>::Entry> entries;
  for (std::size_t i = 0; const auto symbol = table->entry<Elf64_Sym>(i); i++) {
    const auto address = address_in_cubin(sections, symbol);
    if (!address || !platform::defines_function(*symbol) || symbol->st_value == 0) continue;
    const std::string_view name = sections[table->header.sh_link].string_at(symbol->st_name);
    entries.push_back(
        {{*address, *address + symbol->st_size}, name.starts_with('$') ? name.substr(name.find('$', 1) + 1) : name});
  }
  return ExtentMap<std::string_view>(std::move(entries));
}

// With -rdc, ptxas names its copies of a function SYMBOL$NUMBER.
std::string device_function_name(std::string_view symbol) {
  const std::size_t last = symbol.find_last_not_of("0123456789");
  const bool is_copy = last != std::string_view::npos && symbol[last] == '$';
  return demangle(std::string(is_copy ? symbol.substr(0, last) : symbol));
}

const char* inlined_symbol(Dwarf_Die& call) {
  Dwarf_Attribute attribute;
  for (const unsigned name : {DW_AT_MIPS_linkage_name, DW_AT_linkage_name, DW_AT_name}) {
    if (const char* text = dwarf_formstring(dwarf_attr_integrate(&call, name, &attribute))) return text;
  }
  return nullptr;
}

}  // namespace

CubinLines::CubinLines(std::vector<std::uint8_t> cubin) : cubin_(std::move(cubin)) {
  const std::vector<Section> sections = platform::sections_in(cubin_);
  if (sections.empty()) return;
  const SequenceStarts starts = relocate(sections);
  for (std::size_t i = 0; i < sections.size(); i++) {
    const std::string_view name = sections[i].name;
    if (name.starts_with(code_prefix)) sections_.emplace(name.substr(code_prefix.size()), i * section_span);
  }
  inner_functions_ = inner_functions_in(sections);

  elf_version(EV_CURRENT);
  elf_.reset(elf_memory(reinterpret_cast<char*>(cubin_.data()), cubin_.size()));
  if (elf_ != nullptr) dwarf_.reset(dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr));
  if (dwarf_ == nullptr) return;

  Rows rows;
  Dwarf_CU* unit = nullptr;
  Dwarf_Lines* table = nullptr;
  std::size_t count = 0;
  for (Dwarf_Off at = 0; dwarf_next_lines(dwarf_.get(), at, &at, &unit, nullptr, nullptr, &table, &count) == 0;)
    read_line_table(table, count, starts, rows);
  std::ranges::stable_sort(rows, {}, begin_of_row<Rows::value_type>);
  unit = nullptr;
  for (Dwarf_Die die; dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, nullptr, &die, nullptr) == 0;) {
    if (die.addr != nullptr) read_inlined_calls(die, rows);
  }
  rows_ = ExtentMap<Position>(std::move(rows));
}

// libdw sorts a line table's rows by address, but the rows refer to each other by their order in the file. So each
// sequence gets a stand-in address that keeps this order. The result gives the true address for each stand-in.
CubinLines::SequenceStarts CubinLines::relocate(const std::vector<Section>& sections) {
  SequenceStarts starts;
  for (const Section& table : sections) {
    if (table.header.sh_info >= sections.size()) continue;
    const Section& target = sections[table.header.sh_info];
    const bool is_lines = target.name == ".debug_line";
    if (!is_lines && target.name != ".debug_info" && target.name != ".debug_ranges") continue;
    for (const auto& [offset, symbol, addend] : platform::relocations_in(table, sections)) {
      const auto base = address_in_cubin(sections, symbol);
      const auto stored = read_at<Offset>(target.bytes, offset);
      if (!base || !stored) continue;
      Offset address = *base + addend.value_or(*stored);
      if (is_lines) address = starts.emplace(offset * section_span, address).first->first;
      std::memcpy(&cubin_[target.header.sh_offset + offset], &address, sizeof address);
    }
  }
  return starts;
}

// With -lineinfo, the row of inlined code names the row of its call. ptxas counts from the start of the sequence, which
// is one function's rows, but libdw counts from the start of the table.
void CubinLines::read_line_table(Dwarf_Lines* table, std::size_t count, const SequenceStarts& starts, Rows& rows) {
  std::vector<Dwarf_Line*> lines;
  std::vector<Position> sequence;
  Dwarf_Addr previous = 0;
  for (std::size_t i = 0; i < count; i++) {
    Dwarf_Line* line = lines.emplace_back(dwarf_onesrcline(table, i));
    Dwarf_Addr address = 0;
    dwarf_lineaddr(line, &address);
    const auto start = starts.find(address - address % section_span);
    if (start == starts.end()) continue;  // the linker dropped this function
    if (address / section_span != previous / section_span) sequence.clear();
    if (!sequence.empty() && address > previous) {
      rows.push_back(
          {{start->second + previous % section_span, start->second + address % section_span}, sequence.back()});
    }
    previous = address;

    Position position{.file = dwarf_linesrc(line, nullptr, nullptr)};
    dwarf_lineno(line, &position.line);
    if (Dwarf_Line* context = dwarf_linecontext(table, line)) {
      const auto caller = static_cast<std::size_t>(std::ranges::lower_bound(lines, context) - lines.begin());
      if (caller < sequence.size()) {
        position.call = calls_.size();
        calls_.push_back({dwarf_linefunctionname(dwarf_.get(), line), sequence[caller]});
      }
    }
    sequence.push_back(position);
  }
}

// With -G, only .debug_info tells what is inlined. Inner calls are read later, and so take their rows from outer ones.
void CubinLines::read_inlined_calls(Dwarf_Die unit, Rows& rows) {
  Dwarf_Files* files = nullptr;
  dwarf_getsrcfiles(&unit, &files, nullptr);
  std::vector<std::pair<Dwarf_Die, std::optional<std::size_t>>> pending{{unit, std::nullopt}};
  // Damaged sibling links can make a tree look endless.
  for (std::size_t visits = 0; !pending.empty() && visits < cubin_.size(); visits++) {
    auto [die, call] = pending.back();
    pending.pop_back();
    Dwarf_Die next;
    if (visits > 0 && dwarf_siblingof(&die, &next) == 0) pending.emplace_back(next, call);
    if (dwarf_tag(&die) == DW_TAG_inlined_subroutine) {
      Dwarf_Attribute attribute;
      Dwarf_Word file = 0, line = 0;
      dwarf_formudata(dwarf_attr(&die, DW_AT_call_file, &attribute), &file);
      dwarf_formudata(dwarf_attr(&die, DW_AT_call_line, &attribute), &line);
      calls_.push_back(
          {inlined_symbol(die), {dwarf_filesrc(files, file, nullptr, nullptr), static_cast<int>(line), call}});
      call = calls_.size() - 1;
      Dwarf_Addr base = 0, begin = 0, end = 0;
      for (std::ptrdiff_t range = 0; (range = dwarf_ranges(&die, range, &base, &begin, &end)) > 0;) {
        auto row = std::ranges::lower_bound(rows, begin, {}, begin_of_row<Rows::value_type>);
        for (; row != rows.end() && row->extent.begin < end; ++row) row->value.call = call;
      }
    }
    if (dwarf_child(&die, &next) == 0) pending.emplace_back(next, call);
  }
}

std::vector<Frame> CubinLines::frames_at(std::string_view symbol, std::uint64_t offset) const {
  Position position;
  if (const auto section = sections_.find(symbol); section != sections_.end() && offset < section_span) {
    const auto* inner = inner_functions_.find(section->second + offset);
    const auto* row = rows_.find(section->second + offset);
    if (inner != nullptr) symbol = inner->value;
    // The compiler's own routines have no rows, and the last row before them extends over them.
    if (row != nullptr && (inner == nullptr || inner->extent.contains(row->extent.begin))) position = row->value;
  }
  std::vector<Frame> frames;
  const auto add_frame = [&](std::string_view function) {
    frames.push_back({.offset = offset,
                      .function = device_function_name(function),
                      .file = std::filesystem::path(position.file == nullptr ? "" : position.file).lexically_normal(),
                      .line = position.line});
  };
  while (position.call) {
    const InlinedCall& call = calls_[*position.call];
    add_frame(call.symbol == nullptr ? "" : call.symbol);
    position = call.site;
  }
  add_frame(symbol);
  return frames;
}

}  // namespace cuaudit::report
