#include "report/binary/symbolize/site_builder.h"

#include "core/model/function_name.h"
#include "core/model/text.h"

namespace cuaudit::report {
namespace {

constexpr std::size_t most_layer_frames = 48;

}  // namespace

std::vector<Frame> frames_at(Binary& binary, Offset return_address) {
  const Offset call = return_address - 1;
  std::vector<SourceScope> scopes = binary.debug_info().scopes_at(call);
  if (scopes.empty()) scopes.emplace_back();
  // A line table alone does not show what was inlined, so a line in CUDA's headers may stand for the user's.
  if (scopes.back().symbol.empty() && owner_of_function({.file = scopes.back().file}) != CodeOwner::user)
    scopes.back() = {};
  // DWARF gives a static function only its bare name.
  if (!scopes.back().symbol.starts_with("_Z")) {
    if (const auto symbol = binary.symbol_at(call); !symbol.empty()) scopes.back().symbol = symbol;
  }
  std::vector<Frame> frames;
  frames.reserve(scopes.size());
  for (SourceScope& scope : scopes) {
    frames.push_back({binary.file().path(), return_address, demangle(scope.symbol), std::move(scope.file), scope.line});
  }
  return frames;
}

// nvcc gives the function that a launch calls the kernel's own name, and the file and line of its definition.
bool SiteBuilder::is_host_side_of_kernel(const Frame& frame) const {
  if (!after_stub_ || bare_name(frame.function) != bare_name(site_.kernel)) return false;
  const std::vector<std::string_view> types = parameter_types(frame.function);
  return !frame.function.ends_with(')') || types == parameter_types(site_.kernel);
}

void SiteBuilder::add(Frame frame, const std::string& build_id, CodeOwner module_owner) {
  if (is_complete()) return;
  CodeOwner owner = module_owner == CodeOwner::user ? owner_of_function(frame) : module_owner;
  if (site_.in_library && found_ != Found::user && may_be_library_entry(frame)) owner = CodeOwner::library;
  if (owner == CodeOwner::glue) {
    if (std::string kernel = kernel_of_stub(frame.function); !kernel.empty() && found_ != Found::user) {
      site_.kernel = std::move(kernel);
      after_stub_ = true;
    }
  } else {
    if (is_host_side_of_kernel(frame)) owner = CodeOwner::glue;
    after_stub_ = false;
  }
  if (found_ == Found::nothing) site_.in_library = owner == CodeOwner::library;
  saw_main_ = frame.function == "main";

  const Found rank = owner == CodeOwner::user ? Found::user : owner == CodeOwner::system ? Found::system : Found::cuda;
  if (rank == Found::user && in_layer_) {
    in_layer_ = layer_frames_ < most_layer_frames && is_layer(frame);
    layer_frames_ += in_layer_ ? 1 : 0;
  }
  if (rank > found_) {
    found_ = rank;
    site_.location = std::move(frame);
    site_.build_id = build_id;
  } else if (rank == Found::user) {
    site_.callers.push_back(std::move(frame));
  }
}

bool SiteBuilder::is_complete() const { return saw_main_ || site_.callers.size() == layer_frames_ + callers_kept; }

Site SiteBuilder::finish(SourceFiles& sources) {
  site_.source = sources.line_of(site_.location);
  for (Frame& caller : site_.callers) caller.source = sources.line_of(caller);
  return std::move(site_);
}

}  // namespace cuaudit::report
