// The report as people read it.
#include "core/model/text.h"

#include <algorithm>
#include <span>

#include "core/model/format.h"
#include "report/formats/formats.h"
#include "report/wording/detail_lines.h"
#include "report/wording/phrases.h"
#include "report/wording/printable.h"
#include "report/wording/summary.h"
#include "report/wording/values.h"

namespace cuaudit::report {
namespace {

// The parameters of a terminal's "select graphic rendition".
constexpr std::string_view bold = "1";
constexpr std::string_view margin = "1;34";
constexpr std::string_view advice = "1;32";
constexpr std::array<std::string_view, names_of<Level>.size()> level_styles{"1;36", "1;33", "1;31"};

constexpr std::size_t consequence_limit = 8;
constexpr std::size_t step_limit = 4;
constexpr std::size_t bytes_a_line = 16;

class Writer {
 public:
  Writer(const Report& report, const Options& options, bool colour)
      : report_(&report), options_(&options), colour_(colour) {}

  std::string write() && {
    const std::vector<FindingGroup> groups = shown_groups(*report_, *options_);
    const std::uint64_t hidden_notes = groups_in(*report_).size() - groups.size();
    bool lacks_lines = false;
    for (const FindingGroup& group : groups) {
      write_group(group);
      for (const Diagnostic* linked : group.consequences) {
        if (linked->last_failure) write_group({.root = linked, .level = linked->level});
      }
      lacks_lines |= group.root->location && group.root->location->file.empty();
    }
    if (options_->copies || options_->values) write_copies();
    if (options_->copies) write_buffers();
    for (const Notice& notice : notices_beside_summary(*report_)) say(describe(notice, *report_));
    for (const std::string& unused : report_->unused_suppressions) say("unused suppression at " + unused);
    if (lacks_lines) say("build with -g to see files and lines");
    if (groups.empty()) write_hint();
    if (hidden_notes > 0) say(counted(hidden_notes, "note") + " not shown; see --notes");
    say(summary_of(*report_));
    return std::move(out_);
  }

 private:
  [[nodiscard]] std::string styled(std::string_view style, std::string_view text) const {
    return colour_ ? formatted("\x1b[{}m{}\x1b[0m", style, printable(text)) : printable(text);
  }

  void line(std::string_view style, std::string_view label, std::string_view text) {
    out_ += styled(style, label) + printable(text) + '\n';
  }

  void plain_line(std::string_view text) { out_ += printable(text) + '\n'; }
  void say(std::string_view text) { line(bold, "cuaudit: ", text); }

  void write_group(const FindingGroup& group) {
    const Diagnostic& root = *group.root;
    out_ += styled(level_styles.at(raw(root.level)), formatted("{}[{}]", name_of(root.level), info(root.rule).id));
    out_ += styled(bold, ": " + headline(root)) + '\n';
    const ShownLine shown = shown_line(root);
    const std::string number = formatted("{:2}", shown.line);
    const std::string indent(number.size(), ' ');
    if (root.location) line(margin, indent + "--> ", shown.place);
    if (!shown.source.empty()) line(margin, number + " |   ", shown.source);
    for (const std::string& text : detail_lines(group, *report_, options_->notes ? SIZE_MAX : consequence_limit)) {
      line(margin, indent + " = ", text);
    }
    if (root.history) write_history(*root.history, indent + " ", options_->notes ? SIZE_MAX : step_limit);
    if (!root.help.empty()) line(advice, "help: ", root.help);
    out_ += '\n';
  }

  void write_history(const PlacedHistory& history, const std::string& indent, std::size_t limit) {
    for (const std::string& text : history_lines(history, limit)) plain_line(indent + text);
  }

  void write_hint() {
    const auto hint = std::ranges::find_if(report_->diagnostics,
                                           [](const Diagnostic& each) { return each.is_hint && !each.accepted; });
    if (hint == report_->diagnostics.end()) return;
    say(formatted("at {}, {}; if the result is wrong, {}", brief_place(hint->location), hint->message, hint->help));
  }

  void write_copies() {
    if (report_->copy_sites.empty()) return;
    line(bold, "copies:", "");
    for (const CopySite& site : report_->copy_sites) {
      plain_line(formatted("  {} {}: {}{}", brief_place(site.at), name_of(site.direction), describe(site.counts),
                           site.digest ? formatted(", digest {:016x}", raw(*site.digest)) : ""));
      for (const std::string& text : {describe_statistics(site), describe_first_values(site)}) {
        if (!text.empty()) plain_line("    " + text);
      }
      const std::span bytes(site.first_bytes);
      for (std::size_t at = 0; at < bytes.size(); at += bytes_a_line) {
        const auto row = bytes.subspan(at, std::min(bytes_a_line, bytes.size() - at));
        plain_line(formatted("    {:04x}  {}", at, hexadecimal(row, " ")));
      }
    }
    out_ += '\n';
  }

  void write_buffers() {
    if (report_->buffers.empty()) return;
    line(bold, "buffers:", "");
    for (const PlacedHistory& history : report_->buffers) write_history(history, "  ", SIZE_MAX);
    out_ += '\n';
  }

  const Report* report_;
  const Options* options_;
  bool colour_;
  std::string out_;
};

}  // namespace

std::string to_text(const Report& report, const Options& options) { return Writer(report, options, false).write(); }

std::string to_coloured_text(const Report& report, const Options& options) {
  return Writer(report, options, true).write();
}

}  // namespace cuaudit::report
