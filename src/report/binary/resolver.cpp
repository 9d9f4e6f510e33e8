#include "report/binary/resolver.h"

#include <map>

#include "model/text.h"
#include "report/binary/api_names.h"
#include "report/binary/launch.h"
#include "report/binary/site_builder.h"
#include "report/binary/status_flow.h"
#include "report/binary/tail_calls.h"

namespace cuaudit::report {

class Resolver::Cache {
 public:
  // Null unless the file is still the one that the process loaded.
  Binary* open(const Module& module) {
    const auto [entry, fresh] = binaries_.try_emplace(module.path);
    if (auto file = fresh ? ElfFile::try_open(module.path) : std::nullopt) {
      entry->second = std::make_unique<Binary>(std::move(*file));
    }
    return entry->second && entry->second->file().build_id() == module.build_id ? entry->second.get() : nullptr;
  }

 private:
  std::map<std::string, std::unique_ptr<Binary>> binaries_;
};

namespace {

constexpr std::size_t most_frames = 256;

using Opener = std::function<Binary*(const Module&)>;

// One return address. Its file is opened only if it is looked into.
struct Level {
  const Module* module = nullptr;
  Offset offset = 0;
  Origin origin = Origin::user;
};

class Resolution {
 public:
  Resolution(Opener open, std::span<const Module> modules, const Stack& stack)
      : open_(std::move(open)), modules_(modules), stack_(stack) {
    static const Module unknown;
    for (const ReturnAddress& frame : std::span(stack.frames).first(std::min(stack.frames.size(), most_frames))) {
      const Module& module = frame.module < modules.size() ? modules[frame.module] : unknown;
      levels_.push_back({&module, frame.offset, origin_of_module(module.path)});
    }
    drop_runtime();
  }

  Site site() {
    SiteBuilder builder;
    for (std::size_t i = 0; i < levels_.size() && !builder.is_complete(); i++) {
      const Level& level = levels_[i];
      Binary* binary = level.origin == Origin::user ? open_(*level.module) : nullptr;
      if (binary == nullptr) {
        builder.add({.module = level.module->path, .offset = level.offset}, level.module->build_id, level.origin);
        continue;
      }
      add_tail_calls(builder, *binary, i);
      add_frames(builder, *binary, level.offset);
    }
    Site site = builder.finish();
    if (Binary* binary = begins_launch(stack_.api) && !levels_.empty() ? open_(*levels_[0].module) : nullptr) {
      site.kernel = kernel_launched_after(*binary, levels_[0].offset);
    }
    return site;
  }

  StatusUse status() {
    Fate fate{.returned = {Reg::rax}};
    for (const Level& level : levels_) {
      Binary* binary = open_(*level.module);
      if (binary == nullptr) break;
      // A launch stub discards the status; the program can learn it only as the last error.
      if (begins_launch(stack_.api)) return StatusUse::ignored;
      const Offset call = level.offset - 1;
      // Without a build id, only this shows that the file has changed.
      const Instruction* instruction = binary->instruction_around(call);
      if (instruction != nullptr && (instruction->op != Op::call || instruction->next() != level.offset)) break;
      const Fate here = follow_status(*binary, level.offset, fate.returned);
      // Whatever calls through a pointer, such as libffi or a table of entry points, stores the result for its client.
      const bool forwards = here.unsure && &level == levels_.data() && instruction != nullptr &&
                            binary->callee_of(*instruction).is_unknown();
      fate = {here.read || forwards, fate.unsure || here.unsure, here.returned};
      if (fate.read || fate.returned.empty()) break;
      if (fate.returned.has(Reg::rax) && binary->is_in_main(call)) return StatusUse::read;  // as the exit code
      if (binary->returns_in_rax(call) == false) fate.returned = {};
      if (fate.returned.empty()) break;
    }
    return fate.verdict();
  }

 private:
  static void add_frames(SiteBuilder& builder, Binary& binary, Offset return_address) {
    for (Frame& frame : frames_at(binary, return_address)) builder.add(std::move(frame), binary.file().build_id());
  }

  // Leaves the API's caller as the first level.
  void drop_runtime() {
    // The API's own function raises its callback, so a static runtime without symbols holds exactly one frame.
    bool api_frame_due = stack_.from_callback && is_runtime_api(stack_.api);
    const auto in_runtime = [&](const Level& level) {
      if (level.origin == Origin::runtime) {
        if (level.module->path.find("libcudart") != std::string::npos) api_frame_due = false;
        return true;
      }
      if (level.origin != Origin::user) return false;
      Binary* binary = open_(*level.module);
      const std::string symbol(binary == nullptr ? "" : binary->symbol_at(level.offset - 1));
      const bool due = std::exchange(api_frame_due, false);
      return symbol.empty() ? due : origin_of_function({.function = demangle(symbol)}) == Origin::runtime;
    };
    const auto first = std::find_if_not(levels_.begin(), levels_.end(), in_runtime);
    if (first != levels_.end()) levels_.erase(levels_.begin(), first);
  }

  // Adds the functions that ran between a level and the one inside it, and jumped on.
  void add_tail_calls(SiteBuilder& builder, Binary& binary, std::size_t index) {
    const Instruction* call = binary.instruction_around(levels_[index].offset - 1);
    if (call == nullptr || call->op != Op::call) return;
    const Callee callee = binary.callee_of(*call);
    std::function<bool(const Callee&)> wanted = [&](const Callee& candidate) {
      return is_api(candidate.name) && plain_api_name(candidate.name) == plain_api_name(stack_.api);
    };
    if (index > 0) {
      const Level& inner = levels_[index - 1];
      const auto function = inner.module == levels_[index].module ? binary.function_at(inner.offset - 1) : std::nullopt;
      if (!function) return;
      wanted = [begin = function->begin](const Callee& candidate) { return candidate.body == begin; };
    }
    if (wanted(callee) || is_api(callee.name)) return;
    const auto [owner, body] =
        index == 0 && !callee.body ? definition_of(callee.name) : std::pair(&binary, callee.body);
    if (!body) return;
    for (const Offset jump : tail_calls_between(*owner, *body, wanted)) add_frames(builder, *owner, jump);
  }

  std::pair<Binary*, std::optional<Offset>> definition_of(std::string_view name) {
    for (const Module& module : name.empty() ? std::span<const Module>() : modules_) {
      Binary* binary = origin_of_module(module.path) == Origin::user ? open_(module) : nullptr;
      if (const auto body = binary == nullptr ? std::nullopt : exported_function(binary->file(), name)) {
        return {binary, body};
      }
    }
    return {};
  }

  Opener open_;
  std::span<const Module> modules_;
  const Stack& stack_;
  std::vector<Level> levels_;
};

}  // namespace

Resolver::Resolver() : cache_(std::make_unique<Cache>()) {}

Resolver::~Resolver() = default;

Site Resolver::resolve(std::span<const Module> modules, const Stack& stack, bool analyse_status) {
  Resolution resolution([this](const Module& module) { return cache_->open(module); }, modules, stack);
  Site site = resolution.site();
  if (analyse_status && !site.in_library) site.status = resolution.status();
  return site;
}

}  // namespace cuaudit::report
