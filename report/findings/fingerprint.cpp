#include "report/findings/fingerprint.h"

#include <xxhash.h>

#include <algorithm>
#include <cctype>
#include <tuple>
#include <unordered_map>

#include "core/model/format.h"
#include "report/binary/symbolize/code_owner.h"
#include "report/findings/fingerprint_v1.h"

namespace cuaudit::report {
namespace {

bool frame_comes_first(const Frame& a, const Frame& b) {
  return std::tie(a.file, a.line, a.offset) < std::tie(b.file, b.line, b.offset);
}

// It does not depend on --skip or the source root, nor on a layer's own frames, which change with its version.
std::string identity_of(const Diagnostic& each) {
  std::string identity = formatted("{}\n{}\n{}\n{}", info(each.rule).id, each.kind, each.api, each.kernel);
  for (auto frame = std::ranges::find_if_not(each.skipped, is_layer); frame != each.skipped.end(); ++frame)
    identity += '\n' + frame_identity(*frame, frame->source);
  identity += '\n' + frame_identity(each.location.value_or(Frame{}), each.source);
  for (const Frame& caller : each.callers) identity += '\n' + frame_identity(caller, caller.source);
  return identity;
}

}  // namespace

std::string frame_identity(const Frame& frame, std::string_view source) {
  const std::string_view path = frame.file.empty() ? frame.module : frame.file;
  std::string code(source.substr(0, source.find("//")));
  std::erase_if(code, [](unsigned char letter) { return std::isspace(letter) != 0; });
  return formatted("{}\n{}\n{}", path.substr(path.rfind('/') + 1),
                   frame.function.substr(0, frame.function.find(" [clone ")), code);
}

bool comes_first(const Diagnostic* a, const Diagnostic* b) {
  if (!a->location || !b->location) return a->location.has_value() && !b->location.has_value();
  if (frame_comes_first(*a->location, *b->location)) return true;
  return !frame_comes_first(*b->location, *a->location) &&
         std::ranges::lexicographical_compare(a->callers, b->callers, frame_comes_first);
}

std::string make_fingerprint(std::string_view identity, std::size_t ordinal) {
  return formatted("{:016x}-{}", XXH3_64bits(identity.data(), identity.size()), ordinal);
}

void assign_fingerprints(std::span<Diagnostic> diagnostics) {
  std::unordered_map<std::string, std::vector<Diagnostic*>> alike;
  for (Diagnostic& each : diagnostics) alike[identity_of(each)].push_back(&each);
  for (auto& [identity, group] : alike) {
    std::stable_sort(group.begin(), group.end(), comes_first);
    for (std::size_t i = 0; i < group.size(); i++) group[i]->fingerprint = make_fingerprint(identity, i + 1);
  }
  assign_fingerprints_v1(diagnostics);
}

}  // namespace cuaudit::report
