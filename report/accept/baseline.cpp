#include "report/accept/baseline.h"

#include <algorithm>
#include <stdexcept>

#include "core/json/reader.h"
#include "core/model/format.h"
#include "core/model/format_error.h"
#include "core/model/text.h"
#include "report/findings/fingerprint.h"
#include "report/formats/formats.h"

namespace cuaudit::report {
namespace {

// Null where a field is missing. Fields of another type than expected count as missing too.
using JsonNode = const json::Parsed*;

json::ParsedDocument parse(std::string_view text) {
  // Each costs the parser memory, and a real report spends more than thirty bytes on each.
  constexpr std::ptrdiff_t container_limit = Baseline::size_limit / 32;
  if (std::count_if(text.begin(), text.end(), [](char c) { return c == '[' || c == '{'; }) > container_limit) {
    throw std::invalid_argument(formatted("it has more than {} arrays and objects", container_limit));
  }
  try {
    return json::ParsedDocument(without_byte_order_mark(text));
  } catch (const FormatError& error) {
    throw std::invalid_argument(formatted("not JSON in UTF-8: {}", trim(split_once(error.what(), ':').second)));
  }
}

JsonNode field_of(JsonNode object, const char* key) {
  return object != nullptr && json::is_object(*object) ? json::find(*object, key) : nullptr;
}

std::string text_of(JsonNode object, const char* key) {
  const JsonNode field = field_of(object, key);
  return field != nullptr && json::is_text(*field) ? std::string(trim(json::as_text(*field))) : "";
}

std::optional<std::uint64_t> number_of(JsonNode object, const char* key) {
  const JsonNode field = field_of(object, key);
  return field != nullptr && json::is_count(*field) ? std::optional(json::as_number(*field)) : std::nullopt;
}

bool has_list(JsonNode object, const char* key) {
  const JsonNode field = field_of(object, key);
  return field != nullptr && json::is_array(*field);
}

std::vector<JsonNode> items_of(JsonNode object, const char* key) {
  std::vector<JsonNode> items(has_list(object, key) ? json::size_of(*field_of(object, key)) : 0);
  for (std::size_t i = 0; i < items.size(); i++) items[i] = &json::item(*field_of(object, key), i);
  return items;
}

void check_schema(JsonNode report) {
  const auto schema = number_of(report, "schema");
  if (!schema || !has_list(report, "findings"))
    throw std::invalid_argument("not a report made by --json: it needs \"schema\" and \"findings\"");
  if (*schema != json_schema_version)
    throw std::invalid_argument(
        formatted("it has schema {}, and this cuaudit reads schema {}", *schema, json_schema_version));
}

Frame frame_of(JsonNode frame) {
  return {.module = text_of(frame, "module"),
          .function = text_of(frame, "function"),
          .file = text_of(frame, "file"),
          .line = static_cast<int>(number_of(frame, "line").value_or(0))};
}

BaselineEntryV1 entry_v1(JsonNode finding, const std::string& fingerprint, Level level) {
  BaselineEntryV1 entry{.fingerprint = fingerprint,
                        .level = level,
                        .rule = rule_named(text_of(finding, "rule")),
                        .count = number_of(finding, "count"),
                        .location = frame_of(field_of(finding, "location")),
                        .failure = failure_key(text_of(finding, "api"), text_of(finding, "status")),
                        .text = text_of(finding, "message")};
  entry.location.source = text_of(finding, "source");
  for (const JsonNode caller : items_of(finding, "callers")) entry.callers.push_back(frame_of(caller));
  for (const JsonNode detail : items_of(finding, "details")) entry.text += '\n' + text_of(detail, "text");
  return entry;
}

std::vector<Frame> native_frames(const Diagnostic& each) { return each.native; }

std::vector<Frame> innermost_frames(const Diagnostic& each) {
  if (each.skipped.empty() && each.callers.size() <= callers_kept) return {};
  std::vector<Frame> frames = each.skipped;
  frames.emplace_back(each.location.value_or(Frame{})).source = each.source;
  frames.insert(frames.end(), each.callers.begin(), each.callers.end());
  return frames;
}

// As a baseline has them that was made without Python's frames, or by a release that passed over no layer. All the
// lines above the frames that it kept were one finding.
std::vector<Diagnostic> placed_at(std::span<const Diagnostic> diagnostics,
                                  std::vector<Frame> (*frames_of)(const Diagnostic&)) {
  std::vector<Diagnostic> all(diagnostics.begin(), diagnostics.end());
  std::vector<Diagnostic*> merged;
  for (Diagnostic& each : all) {
    std::vector<Frame> frames = frames_of(each);
    if (frames.empty()) continue;
    if (frames_of == native_frames || frames.size() > 1 + callers_kept) merged.push_back(&each);
    frames.resize(std::min(frames.size(), 1 + callers_kept));
    each.skipped.clear();
    each.location = frames.front();
    each.source = frames.front().source;
    each.callers.assign(frames.begin() + 1, frames.end());
  }
  assign_fingerprints(all);
  for (Diagnostic* each : merged) each->fingerprint = each->fingerprint.substr(0, each->fingerprint.find('-')) + "-1";
  return all;
}

}  // namespace

Baseline::Baseline(std::string_view json_text) {
  const json::ParsedDocument report = parse(json_text);
  check_schema(&report.root());
  for (const char* list : {"findings", "accepted"}) {
    std::size_t position = 0;
    for (const JsonNode finding : items_of(&report.root(), list)) {
      position++;
      const std::string fingerprint = text_of(finding, "fingerprint");
      const auto level = value_named<Level>(text_of(finding, "severity"));
      if (fingerprint.empty() || !level) {
        throw std::invalid_argument(formatted("entry {} of \"{}\" needs a fingerprint and a severity", position, list));
      }
      // A suppressed finding comes back once its suppression is removed.
      if (text_of(finding, "accepted_by") == name_of(Acceptance::suppression)) continue;
      levels_[fingerprint] = *level;
      for (const JsonNode path : items_of(finding, "call_paths")) levels_[text_of(path, "fingerprint")] = *level;
      if (!has_list(finding, "call_paths")) entries_v1_.push_back(entry_v1(finding, fingerprint, *level));
    }
  }
  levels_.erase("");
}

std::vector<bool> Baseline::accepts(std::span<const Diagnostic> diagnostics) const {
  std::vector<bool> accepted(diagnostics.size());
  const auto accept = [&](std::span<const Diagnostic> worded) {
    for (std::size_t i = 0; i < worded.size(); i++) {
      const auto known = levels_.find(worded[i].fingerprint);
      if (known != levels_.end() && (known->second != Level::note || worded[i].level == Level::note))
        accepted[i] = true;
    }
    accept_v1(entries_v1_, worded, accepted);
  };
  accept(diagnostics);
  for (const auto frames_of : {native_frames, innermost_frames}) {
    if (std::ranges::any_of(diagnostics, [&](const Diagnostic& each) { return !frames_of(each).empty(); }))
      accept(placed_at(diagnostics, frames_of));
  }
  return accepted;
}

}  // namespace cuaudit::report
