#include "cli/injection_sites.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "core/model/apis.h"
#include "core/model/format.h"
#include "core/model/libraries.h"
#include "core/model/text.h"
#include "report/binary/scan.h"

namespace cuaudit::cli {
namespace {

namespace fs = std::filesystem;

bool is_chosen(const report::ScannedCall& call, const Injection& injection) {
  const Frame& at = call.site.location;
  const std::string wanted = ("/" / fs::path(injection.file)).lexically_normal();
  if (at.line != injection.line || !("/" / fs::path(at.file)).lexically_normal().string().ends_with(wanted))
    return false;
  const ApiInfo* api = api_named(call.api);
  return injection.api.empty() || call.launch ||
         written_name(api != nullptr ? api->name : call.api) == written_name(injection.api);
}

}  // namespace

fs::path find_program(const std::string& name) {
  const char* search = std::getenv("PATH");
  if (name.find('/') != std::string::npos || search == nullptr) return name;
  for (const std::string_view folder : split(search, ':')) {
    if (fs::path file = fs::path(folder) / name; access(file.c_str(), X_OK) == 0) return file;
  }
  return name;
}

std::vector<Injection> locate_injections(const std::vector<Injection>& injections, const std::string& program) {
  if (std::all_of(injections.begin(), injections.end(), [](const Injection& one) { return one.file.empty(); })) {
    return injections;
  }
  const fs::path binary = fs::weakly_canonical(find_program(program));
  std::vector<report::ScannedCall> calls;
  try {
    calls = report::scan_binary(binary);
  } catch (const std::runtime_error& error) {
    throw std::invalid_argument(formatted("--inject at=FILE:LINE looks in the program itself: {}", error.what()));
  }
  std::vector<Injection> located = injections;
  for (Injection& injection : located) {
    if (injection.file.empty()) continue;
    for (const report::ScannedCall& call : calls) {
      if (is_chosen(call, injection)) injection.offsets.push_back(call.return_offset);
    }
    if (injection.offsets.empty()) {
      throw std::invalid_argument(formatted("--inject: {} has no such CUDA call at {}:{}; it must be built with -g",
                                            program, injection.file, injection.line));
    }
    injection.file.clear();
    injection.module = binary.filename();
  }
  return located;
}

}  // namespace cuaudit::cli
