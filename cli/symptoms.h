// What `cuaudit explain` says of a symptom or a CUDA error.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/rules.h"

namespace cuaudit::cli {

struct Symptom {
  std::string title;
  std::string advice;
  std::vector<Rule> rules;  // that can cause it, the likeliest first
};

// Takes "zeros", "nan", "garbage", "segfault", "hang" or "oom", or an error's number or name, in either case.
std::optional<Symptom> symptom_named(std::string_view name);

}  // namespace cuaudit::cli
