#include "report/binary/x86/binary.h"

#include "core/model/function_name.h"
#include "core/model/text.h"
#include "report/binary/api_names.h"

namespace cuaudit::report {
namespace {

// The places that gdb searches, on this machine alone.
std::optional<ElfFile> find_debug_file(const ElfFile& file) {
  const std::string& id = file.build_id();
  if (id.empty() || !file.section_named(".debug_info").bytes.empty()) return std::nullopt;
  std::vector<std::filesystem::path> candidates{"/usr/lib/debug/.build-id/" + id.substr(0, 2) + "/" + id.substr(2) +
                                                ".debug"};
  if (const std::string_view link = file.section_named(".gnu_debuglink").string_at(0); !link.empty()) {
    candidates.push_back(file.path().parent_path() / link);
    candidates.push_back(file.path().parent_path() / ".debug" / link);
  }
  for (const auto& path : candidates) {
    auto candidate = ElfFile::try_open(path);
    if (candidate && candidate->build_id() == id) return candidate;
  }
  return std::nullopt;
}

}  // namespace

const ElfFile& Binary::debug_file() {
  if (!searched_for_debug_file_) separate_debug_file_ = find_debug_file(file_);
  searched_for_debug_file_ = true;
  return separate_debug_file_ ? *separate_debug_file_ : file_;
}

const FunctionSymbols& Binary::symbols() {
  return symbols_ ? *symbols_ : symbols_.emplace(read_function_symbols(debug_file()));
}

const GotSlots& Binary::got_slots() { return got_slots_ ? *got_slots_ : got_slots_.emplace(read_got_slots(file_)); }

DebugInfo& Binary::debug_info() { return debug_info_ ? *debug_info_ : debug_info_.emplace(debug_file()); }

bool Binary::imports_runtime() {
  return std::ranges::any_of(got_slots(), [](const auto& slot) { return is_runtime_api(slot.second.name); });
}

std::span<const std::uint8_t> Binary::code_at(Offset address) {
  return file_.section_at(address).is_code() ? file_.bytes_at(address) : ByteSpan();
}

std::optional<Extent> Binary::function_at(Offset address) {
  if (const auto extent = unwind_.function_at(address)) return extent;
  const auto* symbol = symbols().find(address);
  return symbol == nullptr ? std::nullopt : std::optional(symbol->extent);
}

std::string_view Binary::symbol_at(Offset address) {
  const auto* symbol = symbols().find(address);
  return symbol == nullptr ? std::string_view() : split_once(symbol->value, '.').first;
}

bool Binary::is_in_main(Offset address) {
  const auto* symbol = symbols().find(address);
  return symbol != nullptr && (symbol->value == "main" || symbol->value == "main.cold");
}

Callee Binary::callee_in_slot(Offset slot) {
  const auto found = got_slots().find(slot);
  return found == got_slots().end() ? Callee{} : found->second;
}

Callee Binary::callee_at(Offset target) {
  if (file_.section_at(target).name.starts_with(".plt")) {
    Instruction jump = instruction_at(target);
    if (!jump.transfers()) jump = instruction_at(jump.next());  // after endbr64
    return jump.op == Op::jump && jump.source.is_global() ? callee_in_slot(jump.target()) : Callee{};
  }
  const auto* symbol = symbols().find(target);
  return {.name = symbol != nullptr && symbol->extent.begin == target ? symbol->value : "", .body = target};
}

Callee Binary::callee_of(const Instruction& transfer) {
  if (transfer.is_direct()) return callee_at(transfer.target());
  return transfer.source.is_global() ? callee_in_slot(transfer.target()) : Callee{};
}

bool Binary::is_whole_variable(Offset address, StackSlot slot) {
  return debug_info().is_whole_variable(address, slot, frame_at(address).value_or(StackSlot{}));
}

std::optional<bool> Binary::returns_in_rax(Offset address) {
  if (const auto known = debug_info().returns_in_rax(address)) return known;
  const bool destructor = bare_name(demangle(std::string(symbol_at(address)))).starts_with('~');
  return destructor ? std::optional(false) : std::nullopt;
}

}  // namespace cuaudit::report
