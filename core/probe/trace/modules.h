// The cubins of the loaded modules, and the code of a kernel that is traced.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "core/model/site.h"
#include "core/probe/trace/patcher.h"
#include "core/trace/code.h"
#include "core/trace/cubin.h"

namespace cuaudit::probe {

struct LoadedCubin {
  std::vector<std::uint8_t> bytes;
  std::optional<std::string> file;  // once it has been offered to the journal
};

class Modules {
 public:
  void add(Handle module, std::span<const std::uint8_t> cubin);
  void remove(Handle module);
  // Null if it is not loaded.
  std::shared_ptr<LoadedCubin> find(Handle module);

 private:
  std::mutex lock_;
  std::map<Handle, std::shared_ptr<LoadedCubin>> cubins_;
};

class TracedCode final : public trace::Code {
 public:
  // `architecture` is 90 for sm_90.
  TracedCode(Patcher& patcher, Handle module, std::string_view symbol, std::shared_ptr<LoadedCubin> cubin,
             int architecture);

  // False if the cubin lacks the kernel.
  [[nodiscard]] bool is_known() const { return kernel_ != nullptr; }
  // For the host, or for another kernel.
  [[nodiscard]] bool may_wait() const { return trace::may_wait(kernel_->code, architecture_); }
  // Once the module is patched.
  void find_functions();

  [[nodiscard]] Handle module() const { return module_; }
  [[nodiscard]] LoadedCubin& cubin() const { return *cubin_; }
  // It has no cubin's name.
  [[nodiscard]] KernelCode locate(std::uint32_t instruction) const;

  [[nodiscard]] bool is_near_fence(std::uint32_t /*instruction*/) const override { return has_fence_; }
  [[nodiscard]] bool is_strong(std::uint32_t instruction) const override;
  [[nodiscard]] bool is_exchange(std::uint32_t instruction) const override;
  [[nodiscard]] bool always_follows(std::uint32_t first, std::uint32_t second) const override;

 private:
  // The function, or null, and the offset in it.
  [[nodiscard]] std::pair<const trace::CubinFunction*, std::uint32_t> function_at(std::uint32_t instruction) const;
  void find(const trace::CubinFunction& function);

  Patcher& patcher_;
  Handle module_;
  std::shared_ptr<LoadedCubin> cubin_;
  int architecture_;
  std::vector<trace::CubinFunction> functions_;
  const trace::CubinFunction* kernel_ = nullptr;
  std::vector<std::pair<std::uint32_t, const trace::CubinFunction*>> starts_;
  bool has_fence_ = false;
};

}  // namespace cuaudit::probe
