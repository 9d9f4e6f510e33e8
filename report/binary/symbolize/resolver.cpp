#include "report/binary/symbolize/resolver.h"

#include <map>

#include <fstream>
#include "core/model/text.h"
#include "report/binary/api_names.h"
#include "report/binary/status/status_flow.h"
#include "report/binary/symbolize/cubin_lines.h"
#include "report/binary/symbolize/launch.h"
#include "report/binary/symbolize/site_builder.h"
#include "report/binary/symbolize/tail_calls.h"

namespace cuaudit::report {

class Resolver::Cache {
 public:
  // Null unless the file is still the one that the process loaded.
  Binary* open(const Module& module) {
    const auto [entry, fresh] = binaries_.try_emplace(module.kept_as + module.path);
    const std::string& source = module.kept_as.empty() ? module.path : module.kept_as;
    if (auto file = fresh ? ElfFile::try_open(module.path, source) : std::nullopt) {
      entry->second = std::make_unique<Binary>(std::move(*file));
    }
    return entry->second && entry->second->file().build_id() == module.build_id ? entry->second.get() : nullptr;
  }

  // One that cannot be read has no lines.
  const CubinLines& cubin(const std::string& path) {
    std::unique_ptr<CubinLines>& lines = cubins_[path];
    if (lines != nullptr) return *lines;
    std::ifstream file(path, std::ios::binary);
    lines = std::make_unique<CubinLines>(std::vector<std::uint8_t>(std::istreambuf_iterator<char>(file), {}));
    return *lines;
  }

  SourceFiles sources;

 private:
  std::map<std::string, std::unique_ptr<CubinLines>> cubins_;
  std::map<std::string, std::unique_ptr<Binary>> binaries_;
};

namespace {

constexpr std::size_t most_frames = 256;

using Opener = std::function<Binary*(const Module&)>;

// One return address. Its file is opened only if it is looked into.
struct StackEntry {
  const Module* module = nullptr;
  Offset offset = 0;
  CodeOwner owner = CodeOwner::user;
};

class Resolution {
 public:
  Resolution(Opener open, std::span<const Module> modules, const Stack& stack)
      : open_(std::move(open)), modules_(modules), stack_(stack) {
    static const Module unknown;
    for (const ReturnAddress& frame : std::span(stack.frames).first(std::min(stack.frames.size(), most_frames))) {
      const Module& module = frame.module < modules.size() ? modules[frame.module] : unknown;
      entries_.push_back({&module, frame.offset, owner_of_module(module.path)});
    }
    drop_runtime();
  }

  Site site(SourceFiles& sources) {
    SiteBuilder builder;
    for (std::size_t i = 0; i < entries_.size() && !builder.is_complete(); i++) {
      const StackEntry& entry = entries_[i];
      Binary* binary = entry.owner == CodeOwner::user ? open_(*entry.module) : nullptr;
      if (binary == nullptr) {
        builder.add({.module = entry.module->path, .offset = entry.offset}, entry.module->build_id, entry.owner);
        continue;
      }
      add_tail_calls(builder, *binary, i);
      add_frames(builder, *binary, entry.offset);
    }
    Site site = builder.finish(sources);
    if (Binary* binary = begins_launch(stack_.api) && !entries_.empty() ? open_(*entries_[0].module) : nullptr) {
      site.kernel = kernel_launched_after(*binary, entries_[0].offset);
    }
    return site;
  }

  // Sets `lost_binary` if the answer depends on a file that is gone or has changed.
  StatusUse status(std::string& lost_binary) {
    FlowResult flow{.returned = {Reg::rax}};
    for (const StackEntry& entry : entries_) {
      Binary* binary = open_(*entry.module);
      if (binary == nullptr) {
        if (entry.owner == CodeOwner::user) lost_binary = entry.module->path;
        break;
      }
      // A launch stub discards the status; the program can learn it only as the last error.
      if (begins_launch(stack_.api)) return StatusUse::ignored;
      const Offset call = entry.offset - 1;
      // Without a build id, only this shows that the file has changed.
      const Instruction* instruction = binary->instruction_around(call);
      if (instruction != nullptr && (instruction->op != Op::call || instruction->next() != entry.offset)) {
        if (entry.module->build_id.empty()) lost_binary = entry.module->path;
        break;
      }
      const FlowResult here = follow_status(*binary, entry.offset, flow.returned);
      // Whatever calls through a pointer, such as libffi or a table of entry points, stores the result for its client.
      const bool forwards = here.unsure && &entry == entries_.data() && instruction != nullptr &&
                            binary->callee_of(*instruction).is_unknown();
      flow = {here.read || forwards, flow.unsure || here.unsure, here.returned};
      if (flow.read || flow.returned.empty()) break;
      if (flow.returned.has(Reg::rax) && binary->is_in_main(call)) return StatusUse::read;  // as the exit code
      if (binary->returns_in_rax(call) == false) flow.returned = {};
      if (flow.returned.empty()) break;
    }
    return flow.use();
  }

 private:
  static void add_frames(SiteBuilder& builder, Binary& binary, Offset return_address) {
    for (Frame& frame : frames_at(binary, return_address)) builder.add(std::move(frame), binary.file().build_id());
  }

  // Leaves the API's caller as the first entry.
  void drop_runtime() {
    // The API's own function raises its callback, so a static runtime without symbols holds exactly one frame.
    bool api_frame_due = stack_.from_callback && is_runtime_api(stack_.api);
    const auto in_runtime = [&](const StackEntry& entry) {
      if (entry.owner == CodeOwner::runtime) {
        if (entry.module->path.find("libcudart") != std::string::npos) api_frame_due = false;
        return true;
      }
      if (entry.owner != CodeOwner::user) return false;
      Binary* binary = open_(*entry.module);
      const std::string symbol(binary == nullptr ? "" : binary->symbol_at(entry.offset - 1));
      const bool due = std::exchange(api_frame_due, false);
      return symbol.empty() ? due : owner_of_function({.function = demangle(symbol)}) == CodeOwner::runtime;
    };
    const auto first = std::find_if_not(entries_.begin(), entries_.end(), in_runtime);
    if (first != entries_.end()) entries_.erase(entries_.begin(), first);
  }

  // Adds the functions that ran between an entry and the one inside it, and jumped on.
  void add_tail_calls(SiteBuilder& builder, Binary& binary, std::size_t index) {
    const Instruction* call = binary.instruction_around(entries_[index].offset - 1);
    if (call == nullptr || call->op != Op::call) return;
    const Callee callee = binary.callee_of(*call);
    std::function<bool(const Callee&)> wanted = [&](const Callee& candidate) {
      return candidate.name == stack_.api ||
             (is_api(candidate.name) && plain_api_name(candidate.name) == plain_api_name(stack_.api));
    };
    if (index > 0) {
      const StackEntry& inner = entries_[index - 1];
      const auto function =
          inner.module == entries_[index].module ? binary.function_at(inner.offset - 1) : std::nullopt;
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
      Binary* binary = owner_of_module(module.path) == CodeOwner::user ? open_(module) : nullptr;
      if (const auto body = binary == nullptr ? std::nullopt : exported_function(binary->file(), name)) {
        return {binary, body};
      }
    }
    return {};
  }

  Opener open_;
  std::span<const Module> modules_;
  const Stack& stack_;
  std::vector<StackEntry> entries_;
};

}  // namespace

Resolver::Resolver() : cache_(std::make_unique<Cache>()) {}

Resolver::~Resolver() = default;

Site Resolver::resolve(std::span<const Module> modules, const Stack& stack, bool analyse_status) {
  Resolution resolution([this](const Module& module) { return cache_->open(module); }, modules, stack);
  Site site = resolution.site(cache_->sources);
  if (analyse_status && !site.in_library) site.status = resolution.status(site.lost_binary);
  return site;
}

Site Resolver::resolve(const KernelCode& code) {
  std::vector<Frame> frames = cache_->cubin(code.cubin).frames_at(code.symbol, code.offset);
  // As in the inlined atomicAdd of CUDA's headers.
  const auto own = std::ranges::find(frames, CodeOwner::user, owner_of_function);
  if (own != frames.end()) frames.erase(frames.begin(), own);
  for (Frame& frame : frames) frame.source = cache_->sources.line_of(frame);
  Site site{.location = frames.front(), .callers = {frames.begin() + 1, frames.end()}};
  site.source = std::exchange(site.location.source, {});
  return site;
}

Site Resolver::add_python(Site site, const Stack& stack) {
  site.test = stack.test;
  site.label = stack.label;
  if (stack.python.empty()) return site;
  site.location.source = site.source;
  site.native = std::exchange(site.callers, {stack.python.begin() + 1, stack.python.end()});
  site.native.insert(site.native.begin(), std::exchange(site.location, stack.python.front()));
  site.source = cache_->sources.line_of(site.location);
  for (Frame& caller : site.callers) caller.source = cache_->sources.line_of(caller);
  return site;
}

}  // namespace cuaudit::report
