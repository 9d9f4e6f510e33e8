#include "cli/arguments.h"

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <iostream>

#include "cli/help.h"
#include "cli/verbs.h"
#include "core/model/format.h"
#include "core/model/text.h"

namespace cuaudit::cli {
namespace {

const VerbInfo& verb_named(std::span<const std::string> words) {
  const auto* found = std::find_if(verbs.begin(), verbs.end(),
                                   [&](const VerbInfo& row) { return !words.empty() && row.word == words.front(); });
  return found != verbs.end() ? *found : verbs.front();
}

void declare(CLI::App& app, const OptionInfo& option, Invocation& invocation) {
  const std::string flag = formatted("--{}", option.name);
  const auto set = [&option, &invocation, flag](const std::string& value) {
    try {
      if (value.empty()) throw std::invalid_argument("expected a value");
      option.set(invocation.options, value);
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(formatted("{} {}: {}", flag, value, error.what()));
    }
    if (option.shapes_run || option.name == "values" || option.name == "command-lines")
      invocation.run_variables[variable_for(option)] = value;
  };
  if (option.value_name.empty()) {
    app.add_flag_function(flag, [set](std::int64_t count) { set(count > 0 ? "1" : "0"); });
    return;
  }
  CLI::Option* declared = app.add_option_function<std::string>(flag, set);
  // A second list of accepted findings would silently replace the first, so that stays an error.
  if (option.name != "suppress" && option.name != "baseline") declared->take_last();
  if (option.name == "inject" || option.name == "skip") declared->join(';');
}

double parse_tolerance(const std::string& text) {
  const std::string_view number = trim(text);
  double tolerance = -1;
  const char* end = std::from_chars(number.data(), number.data() + number.size(), tolerance).ptr;
  if (end != number.data() + number.size() || !(tolerance >= 0 && tolerance < 1))
    throw std::invalid_argument(formatted("--tolerance {}: expected a number from 0 to below 1, such as 1e-5", text));
  return tolerance;
}

std::vector<std::string> operands_in(std::vector<std::string> rest, const VerbInfo& verb) {
  const auto own_end = verb.verb == Verb::run ? rest.begin() + (rest.empty() ? 0 : 1) : rest.end();
  const auto dashed =
      std::find_if(rest.begin(), own_end, [](const std::string& word) { return word.starts_with('-'); });
  if (dashed != own_end) {
    if (*dashed != "--") {
      throw std::invalid_argument(
          formatted("unknown option {}; see `cuaudit {}{}--help`", *dashed, verb.word, verb.word.empty() ? "" : " "));
    }
    rest.erase(dashed);
  }
  if (rest.size() < verb.fewest_operands || rest.size() > verb.most_operands) {
    throw std::invalid_argument(formatted("usage: cuaudit {}; see `cuaudit --help`", verb.usage));
  }
  return rest;
}

}  // namespace

std::optional<Invocation> parse_arguments(std::span<const std::string> words) {
  const VerbInfo& verb = verb_named(words);
  const auto [options, problems] = options_from_environment(environ);
  Invocation invocation{.verb = verb.verb, .options = options};

  CLI::App app;
  app.allow_extras()->prefix_command(verb.verb == Verb::run);
  app.set_version_flag("--version", "cuaudit " CUAUDIT_VERSION);
  app.set_help_all_flag("--man");
  for (const OptionInfo& option : option_table()) {
    if (takes(verb.verb, option)) declare(app, option, invocation);
  }
  if (verb.verb == Verb::explain) app.add_flag("--markdown", invocation.markdown);
  if (verb.verb == Verb::diff) {
    app.add_option_function<std::string>("--tolerance",
                                         [&](const std::string& text) { invocation.tolerance = parse_tolerance(text); })
        ->take_last();
  }
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend() - (verb.verb == Verb::run ? 0 : 1)));
  } catch (const CLI::CallForHelp&) {
    std::cout << help_for(verb);
    return std::nullopt;
  } catch (const CLI::CallForAllHelp&) {
    std::cout << manual_page();
    return std::nullopt;
  } catch (const CLI::CallForVersion& version) {
    std::cout << version.what() << '\n';
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw std::invalid_argument(error.what());
  }

  const std::vector<std::string> rest = app.remaining();
  if (verb.verb == Verb::run && verb_named(rest).verb != Verb::run) {
    std::vector<std::string> verb_first(words.begin(), words.end());
    const auto word = verb_first.end() - static_cast<std::ptrdiff_t>(rest.size());
    std::rotate(verb_first.begin(), word, word + 1);
    return parse_arguments(verb_first);
  }
  invocation.operands = operands_in(rest, verb);
  if (!problems.empty()) throw std::invalid_argument(formatted("{}", joined(problems, "; ")));
  return invocation;
}

}  // namespace cuaudit::cli
