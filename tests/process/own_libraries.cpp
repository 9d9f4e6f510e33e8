// A program that exports its own spdlog and its own, deliberately different, xxHash.
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <cstdint>

#include "modes.h"

extern "C" std::uint64_t XXH3_64bits(const void* /*data*/, std::size_t size) {
  spdlog::info("own hash of {} bytes", size);
  return size;
}

int main() try {
  spdlog::set_default_logger(spdlog::stdout_logger_st("own"));
  spdlog::set_pattern("%n: %v");
  ignore_a_failure();
  spdlog::apply_all([](const auto& logger) { spdlog::info("logger {}", logger->name()); });
  return static_cast<int>(XXH3_64bits(nullptr, 0));
} catch (const std::exception&) {
  return 1;
}
