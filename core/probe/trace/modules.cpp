#include "core/probe/trace/modules.h"

#include <algorithm>

namespace cuaudit::probe {

void Modules::add(Handle module, std::span<const std::uint8_t> cubin) {
  auto copy = std::make_shared<LoadedCubin>(LoadedCubin{{cubin.begin(), cubin.end()}});
  const std::lock_guard guard(lock_);
  cubins_[module] = std::move(copy);
}

void Modules::remove(Handle module) {
  const std::lock_guard guard(lock_);
  cubins_.erase(module);
}

std::shared_ptr<LoadedCubin> Modules::find(Handle module) {
  const std::lock_guard guard(lock_);
  const auto found = cubins_.find(module);
  return found != cubins_.end() ? found->second : nullptr;
}

TracedCode::TracedCode(Patcher& patcher, Handle module, std::string_view symbol, std::shared_ptr<LoadedCubin> cubin,
                       int architecture)
    : patcher_(patcher),
      module_(module),
      cubin_(std::move(cubin)),
      architecture_(architecture),
      functions_(trace::functions_of(cubin_->bytes)) {
  const auto found = std::ranges::find(functions_, symbol, &trace::CubinFunction::symbol);
  if (found != functions_.end()) kernel_ = &*found;
}

void TracedCode::find(const trace::CubinFunction& function) {
  const auto address = patcher_.address_of(module_, std::string(function.symbol));
  if (!address) return;
  starts_.emplace_back(static_cast<std::uint32_t>(raw(*address)), &function);
}

// A call through a pointer may reach any device function, but only the fences of named callees count.
void TracedCode::find_functions() {
  find(*kernel_);
  has_fence_ = trace::has_fence(kernel_->code);
  if (!trace::calls_out(kernel_->code)) return;
  const std::set<std::string_view> callees = trace::callees_of(cubin_->bytes, kernel_->symbol);
  for (const trace::CubinFunction& function : functions_) {
    if (&function == kernel_ || !trace::is_device_function(function.code)) continue;
    find(function);
    has_fence_ = has_fence_ || (callees.contains(function.symbol) && trace::has_fence(function.code));
  }
}

std::pair<const trace::CubinFunction*, std::uint32_t> TracedCode::function_at(std::uint32_t instruction) const {
  for (const auto& [start, function] : starts_) {
    if (instruction - start < function->code.size()) return {function, instruction - start};
  }
  return {};
}

KernelCode TracedCode::locate(std::uint32_t instruction) const {
  const auto [function, offset] = function_at(instruction);
  return function != nullptr ? KernelCode{{}, std::string(function->symbol), offset} : KernelCode{};
}

bool TracedCode::is_strong(std::uint32_t instruction) const {
  const auto [function, offset] = function_at(instruction);
  return function != nullptr && trace::is_strong_access(function->code, offset, architecture_);
}

bool TracedCode::is_exchange(std::uint32_t instruction) const {
  const auto [function, offset] = function_at(instruction);
  return function != nullptr && trace::is_exchange(function->code, offset);
}

bool TracedCode::always_follows(std::uint32_t first, std::uint32_t second) const {
  const auto [function, from] = function_at(first);
  const auto [other, to] = function_at(second);
  return function != nullptr && function == other && trace::runs_straight(function->code, from, to);
}

}  // namespace cuaudit::probe
