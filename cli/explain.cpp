// `cuaudit explain`: a rule or a symptom for a terminal, or the Markdown reference.
#include "core/rules/engine/explain.h"

#include <iostream>

#include "cli/commands.h"
#include "cli/symptoms.h"
#include "core/model/format.h"
#include "core/model/text.h"

namespace cuaudit::cli {
namespace {

std::string wrapped(std::string_view text) {
  constexpr std::size_t width = 100;
  std::string lines;
  for (const std::string_view paragraph : split(text, '\n')) {
    std::size_t column = 0;
    for (const std::string_view word : split(paragraph, ' ')) {
      const bool breaks = column > 0 && column + 1 + word.size() > width;
      if (column > 0) lines += breaks ? '\n' : ' ';
      column = (breaks || column == 0 ? 0 : column + 1) + word.size();
      lines += word;
    }
    lines += '\n';
  }
  return lines;
}

std::string indented(std::string_view code) {
  std::string lines;
  for (code = trim(code); !code.empty();) {
    const auto [line, rest] = split_once(code, '\n');
    lines += formatted("    {}\n", line);
    code = rest;
  }
  return lines;
}

std::string as_text(const RuleInfo& rule) {
  const Explanation& about = rules::explain(rule.rule);
  return formatted("{} ({})\n\n{}\n{}\nFaulty:\n{}\nFixed:\n{}", rule.id, name_of(rule.level), wrapped(about.summary),
                   wrapped(about.details), indented(about.faulty), indented(about.fixed));
}

std::string as_markdown(const RuleInfo& rule) {
  const Explanation& about = rules::explain(rule.rule);
  return formatted("## {}\n\n{}\n{}\nFaulty:\n\n```cuda\n{}\n```\n\nFixed:\n\n```cuda\n{}\n```\n", rule.id,
                   wrapped(about.summary), wrapped(about.details), trim(about.faulty), trim(about.fixed));
}

std::string listed(const RuleInfo& rule) {
  return formatted("{:24}{:9}{}\n", rule.id, name_of(rule.level), rules::explain(rule.rule).summary);
}

std::string listing() {
  std::string text;
  for (const RuleInfo& rule : rule_table) text += listed(rule);
  return text;
}

std::string as_text(const Symptom& symptom) {
  std::string text = formatted("{}\n\n{}", symptom.title, wrapped(symptom.advice));
  if (!symptom.rules.empty()) text += "\nThe rules that can name its cause:\n";
  for (const Rule rule : symptom.rules) text += listed(info(rule));
  return text;
}

std::string reference() {
  std::string text =
      "# Rules\n\nThis page is the output of `cuaudit explain --markdown`. An error is certain, a warning is very "
      "likely,\nand a note never fails a run.\n\n| Rule | Level | Summary |\n|---|---|---|\n";
  for (const RuleInfo& rule : rule_table) {
    text +=
        formatted("| [`{0}`](#{0}) | {1} | {2} |\n", rule.id, name_of(rule.level), rules::explain(rule.rule).summary);
  }
  for (const RuleInfo& rule : rule_table) text += '\n' + as_markdown(rule);
  return text;
}

}  // namespace

int explain_command(const Invocation& invocation) {
  if (invocation.operands.empty()) {
    std::cout << (invocation.markdown ? reference() : listing());
    return 0;
  }
  const std::string& name = invocation.operands.front();
  if (const auto rule = rule_named(name)) {
    std::cout << (invocation.markdown ? as_markdown(info(*rule)) : as_text(info(*rule)));
  } else if (const auto symptom = symptom_named(name)) {
    std::cout << as_text(*symptom);
  } else {
    throw std::invalid_argument(
        formatted("`{}` is not a rule, a CUDA error, or one of zeros, nan, garbage, segfault, hang and oom; `cuaudit "
                  "explain` lists the rules",
                  name));
  }
  return 0;
}

}  // namespace cuaudit::cli
