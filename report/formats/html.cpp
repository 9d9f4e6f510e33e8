// The report as one page that needs no network and no script.

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "core/model/format.h"
#include "core/model/function_name.h"
#include "core/model/text.h"
#include "report/formats/formats.h"
#include "report/formats/html_charts.h"
#include "report/formats/html_style.h"
#include "report/formats/markup.h"
#include "report/verdict.h"
#include "report/wording/detail_lines.h"
#include "report/wording/phrases.h"
#include "report/wording/summary.h"
#include "report/wording/values.h"

namespace cuaudit::report {
namespace {

constexpr std::size_t timeline_limit = 200;
constexpr std::size_t memory_chart_limit = 8;

pugi::xml_node add_section(pugi::xml_node body, const char* id, std::string_view title) {
  const auto section = add_element(body, "section", {{"id", id}});
  add_element(section, "h2", {}, title);
  return section;
}

void add_list(pugi::xml_node parent, const std::vector<std::string>& items) {
  if (items.empty()) return;
  const auto list = add_element(parent, "ul");
  for (const std::string& item : items) add_element(list, "li", {}, item);
}

// The rest of the card cuts names short, and shows only the first callers.
void add_stack(pugi::xml_node card, const Diagnostic& root) {
  if (!root.location) return;
  const auto folded = add_element(card, "details");
  add_element(folded, "summary", {}, "Stack and full names");
  if (!root.kernel.empty()) add_element(folded, "pre", {}, "kernel " + root.kernel);
  const auto list = add_element(folded, "ol", {{"class", "place"}});
  for (const std::vector<Frame>& frames : {root.native, root.skipped, {*root.location}, root.callers}) {
    for (const Frame& frame : frames) add_element(list, "li", {}, full_place(frame, SIZE_MAX));
  }
}

void add_group(pugi::xml_node parent, const FindingGroup& group, const Report& report) {
  const Diagnostic& root = *group.root;
  const auto card = add_element(parent, "article", {{"class", name_of(root.level)}, {"id", root.fingerprint}});
  const auto title = add_element(card, "h3");
  add_element(title, "span", {{"class", "rule"}}, formatted("{}[{}] ", name_of(root.level), info(root.rule).id));
  add_element(title, "span", {}, headline(root));
  const ShownLine shown = shown_line(root);
  if (root.location) add_element(card, "p", {{"class", "place"}}, shown.place);
  if (!shown.source.empty()) add_element(card, "pre", {}, shown.source);
  add_list(card, detail_lines(group, report));
  add_stack(card, root);
  for (const BufferMap& map : root.maps) add_buffer_map(card, map);
  if (root.history) add_timeline(card, *root.history);
  if (!root.help.empty()) add_element(card, "p", {}, "help: " + root.help);
}

void add_findings(pugi::xml_node body, const Report& report, const Options& options) {
  std::vector<FindingGroup> groups = groups_in(report);
  if (groups.empty()) return;
  pugi::xml_node parent = add_section(body, "findings", "Findings");
  const auto notes = std::stable_partition(groups.begin(), groups.end(), [](const FindingGroup& group) {
    return group.level != Level::note || group.root->last_failure;
  });
  for (auto group = groups.begin(); group != groups.end(); ++group) {
    if (group == notes && !options.notes) {
      parent = add_element(parent, "details");
      add_element(parent, "summary", {}, counted(static_cast<std::uint64_t>(groups.end() - notes), "note"));
    }
    add_group(parent, *group, report);
  }
}

void add_copy_row(pugi::xml_node table, const CopySite& site, Bytes most) {
  const auto row = add_element(table, "tr");
  add_element(row, "td", {{"class", "place"}}, brief_place(site.at));
  add_element(row, "td", {}, name_of(site.direction));
  add_element(row, "td", {}, format_size(site.counts.bytes));
  const auto bar = add_element(add_element(row, "td"), "div", {{"class", "bar"}});
  const Bytes verified = std::min(site.counts.verified_bytes, site.counts.bytes);
  for (const auto& [tone, bytes] : {std::pair{"good", verified}, {"warning", site.counts.bytes - verified}}) {
    const double share = 100 * static_cast<double>(bytes) / static_cast<double>(std::max<Bytes>(most, 1));
    add_element(bar, "span", {{"class", tone}, {"style", formatted("width:{:.1f}%", share)}});
  }
  add_element(row, "td", {{"class", "verdict"}}, describe(site.counts));
  std::vector<std::string> lines{describe_statistics(site), describe_first_values(site),
                                 hexadecimal(site.first_bytes, " ")};
  std::erase(lines, "");
  if (lines.empty()) return;
  const auto values = add_element(add_element(table, "tr"), "td", {{"colspan", "5"}, {"class", "values"}});
  add_element(values, "pre", {}, joined(lines, "\n"));
}

pugi::xml_node add_table(pugi::xml_node section, std::initializer_list<const char*> titles) {
  const auto table = add_element(add_element(add_element(section, "figure"), "table"), "tbody");
  const auto head = add_element(table, "tr");
  for (const char* title : titles) add_element(head, "th", {}, title);
  return table;
}

void add_kernel_name(pugi::xml_node cell, const std::string& kernel) {
  constexpr std::size_t longest = 80;
  const std::string lambda = lambda_phrase(kernel);
  if (kernel.size() > longest || !lambda.empty()) {
    cell = add_element(cell, "details");
    add_element(cell, "summary", {}, lambda.empty() ? bare_name(kernel) : lambda);
  }
  add_element(cell, "span", {}, kernel);
}

void add_kernels(pugi::xml_node body, const Report& report) {
  if (report.kernels.empty()) return;
  std::map<std::string_view, std::set<std::string>> rules;
  for (const Diagnostic& each : report.diagnostics) {
    if (each.level != Level::note && !each.accepted) rules[each.kernel].emplace(info(each.rule).id);
  }
  const auto table = add_table(add_section(body, "kernels", "Kernels"), {"Kernel", "Launches", "Findings"});
  for (const KernelRow& kernel : report.kernels) {
    const auto row = add_element(table, "tr");
    const std::set<std::string>& found = rules[kernel.name];
    add_kernel_name(add_element(row, "td", {{"class", "place verdict"}}), kernel.name);
    add_element(row, "td", {}, std::to_string(kernel.launches));
    add_element(row, "td", {}, joined(std::vector(found.begin(), found.end()), ", "));
  }
}

void add_copies(pugi::xml_node body, std::vector<CopySite> sites) {
  if (sites.empty()) return;
  std::stable_sort(sites.begin(), sites.end(),
                   [](const auto& a, const auto& b) { return a.counts.bytes > b.counts.bytes; });
  const auto table = add_table(add_section(body, "copies", "Bytes moved by call site"),
                               {"Call site", "Direction", "Bytes", "", "Verdict"});
  for (const CopySite& site : sites) add_copy_row(table, site, sites.front().counts.bytes);
}

// Draws the first `limit` items, and says how many are left.
template <class Item>
void add_charts(pugi::xml_node section, const std::vector<Item>& items, std::size_t limit,
                void (*draw)(pugi::xml_node, const Item&)) {
  for (const Item& item : std::span(items).first(std::min(limit, items.size()))) draw(section, item);
  if (items.size() > limit) add_element(section, "p", {}, formatted("{} more are not drawn.", items.size() - limit));
}

void add_memory(pugi::xml_node body, std::vector<Process> processes) {
  std::erase_if(processes,
                [](const Process& p) { return p.totals.peak_device_bytes == 0 || p.memory.sample_count == 0; });
  if (processes.empty()) return;
  std::stable_sort(processes.begin(), processes.end(), [](const Process& a, const Process& b) {
    return a.totals.peak_device_bytes > b.totals.peak_device_bytes;
  });
  add_charts(add_section(body, "memory", "Device memory in use"), processes, memory_chart_limit, add_memory_chart);
}

}  // namespace

std::string to_html(const Report& report, const Options& options) {
  pugi::xml_document document;
  const auto body = add_element(document, "body");
  add_element(body, "h1", {}, "cuaudit");
  add_element(body, "p", {{"id", "summary"}, {"data-verdict", name_of(verdict_of(report))}}, summary_of(report));
  std::vector<std::string> remarks;
  for (const Notice& notice : notices_beside_summary(report)) remarks.push_back(describe(notice, report));
  for (const std::string& unused : report.unused_suppressions) remarks.push_back("unused suppression at " + unused);
  add_list(body, remarks);
  add_findings(body, report, options);
  if (report.comparison && report.comparison->launches != 0)
    add_difference_chart(add_section(body, "differences", "Difference over launches"), *report.comparison);
  add_kernels(body, report);
  add_copies(body, report.copy_sites);
  add_memory(body, report.processes);
  if (!report.buffers.empty())
    add_charts(add_section(body, "buffers", "Buffers"), report.buffers, timeline_limit, add_timeline);
  constexpr unsigned as_html = pugi::format_raw | pugi::format_no_declaration | pugi::format_no_empty_element_tags;
  return formatted("{}{}\n</html>\n", html_head, serialise(document, as_html));
}

}  // namespace cuaudit::report
