#include "report/findings/fingerprint_v1.h"

#include <algorithm>
#include <cctype>
#include <unordered_map>

#include "core/model/format.h"
#include "report/findings/fingerprint.h"
#include "report/places.h"
#include "report/wording/facts/terms.h"

namespace cuaudit::report {
namespace {

bool is_word_letter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

std::string kernel_phrase_v1(std::string_view kernel) {
  constexpr std::size_t longest = 160;
  if (kernel.empty()) return "a kernel";
  return formatted("kernel `{}{}`", kernel.substr(0, longest), kernel.size() > longest ? "..." : "");
}

// "12", "0x7f00" or "4.0 MiB".
std::size_t quantity_length(std::string_view text) {
  const std::size_t length = std::min(text.find_first_not_of("0123456789abcdefx."), text.size());
  for (const std::string_view unit : {" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"}) {
    if (text.substr(length).starts_with(unit)) return length + unit.size();
  }
  return length;
}

}  // namespace

std::string without_quantities(std::string_view message) {
  std::string rest;
  bool in_name = false;
  while (!message.empty()) {
    const char letter = message.front();
    if (letter == '`') in_name = !in_name;
    const bool quantity = !in_name && is_digit(letter) && (rest.empty() || !is_word_letter(rest.back()));
    rest += quantity ? '#' : letter;
    message.remove_prefix(quantity ? quantity_length(message) : 1);
  }
  return rest;
}

std::string headline_v1(const facts::Facts& facts, std::string_view kernel, std::string message) {
  if (const auto* copy = std::get_if<facts::CopyHadNoEffect>(&facts))
    return formatted("the {} of {} reported success and changed nothing", name_of(copy->transfer),
                     format_size(copy->bytes));
  const auto* fault = std::get_if<facts::KernelFault>(&facts);
  if (fault == nullptr) {
    const std::string phrase = kernel_phrase(kernel);
    const std::size_t at = message.find(phrase);
    return at == std::string::npos ? message : message.replace(at, phrase.size(), kernel_phrase_v1(kernel));
  }
  const facts::Suspect* first = fault->suspects.empty() ? nullptr : &fault->suspects.front();
  std::string culprit = "earlier work";
  if (first != nullptr) culprit = first->graph ? "a kernel of this graph" : kernel_phrase_v1(first->kernel);
  return culprit + " faulted with " + status_name(fault->status);
}

void assign_fingerprints_v1(std::span<Diagnostic> diagnostics) {
  std::unordered_map<std::string, std::vector<Diagnostic*>> alike;
  for (Diagnostic& each : diagnostics) {
    const std::string message = without_quantities(each.message_v1.empty() ? each.message : each.message_v1);
    const std::string frame = frame_identity(each.location.value_or(Frame{}), each.source);
    alike[formatted("{}\n{}\n{}", info(each.rule).id, message, frame)].push_back(&each);
  }
  for (auto& [identity, group] : alike) {
    std::stable_sort(group.begin(), group.end(), comes_first);
    std::unordered_map<std::string, std::size_t> ordinals;
    for (Diagnostic* each : group) {
      const std::string place = formatted("{} {}", each->level == Level::note, place_key(each->location));
      each->fingerprint_v1 = make_fingerprint(identity, ordinals.try_emplace(place, ordinals.size() + 1).first->second);
    }
  }
}

}  // namespace cuaudit::report
