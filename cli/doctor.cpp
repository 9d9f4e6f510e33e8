// `cuaudit doctor`: says what cuaudit will be able to see on this machine, and in one binary.

#include <algorithm>
#include <iostream>

#include "cli/binary_facts.h"
#include "cli/commands.h"
#include "cli/injection_sites.h"
#include "cli/machine_facts.h"
#include "cli/program_environment.h"
#include "core/model/format.h"
#include "report/wording/printable.h"

namespace cuaudit::cli {
namespace {

enum class Health : std::uint8_t { ok, note, problem };

struct Observation {
  Health health;
  std::string subject;
  std::string text;
};

Observation check_library() {
  const std::filesystem::path library = library_path();
  if (std::filesystem::exists(library)) return {Health::ok, "library", library};
  return {Health::problem, "library", library.string() + " is missing; keep bin/ and lib/ side by side"};
}

Observation check_kernels(const DriverFacts& driver) {
  constexpr int cuda = CUAUDIT_KERNELS_CUDA;
  constexpr int oldest = CUAUDIT_KERNELS_OLDEST;
  const std::string needs = formatted("cuaudit's own need a driver for CUDA {} and sm_{} or later", cuda, oldest);
  if (driver.major_version >= cuda && std::ranges::min(driver.gpus, {}, &Gpu::architecture).architecture >= oldest)
    return {Health::ok, "kernels", needs};
  return {Health::note, "kernels", needs + ", so here copies are read back and --deep sees no kernel's output"};
}

std::vector<Observation> check_driver(const DriverFacts& driver) {
  constexpr std::string_view without_gpu = "; CUDA calls will fail here, but `scan` and `replay` work";
  if (driver.version.empty()) return {{Health::problem, "driver", formatted("{}{}", driver.fault, without_gpu)}};
  std::vector<Observation> checks{{Health::ok, "driver", "supports CUDA " + driver.version}};
  for (const DriverFeature* feature : driver.missing)
    checks.push_back(
        {Health::note, "driver", formatted("it is older than {}, so {}", feature->since, feature->without)});
  for (const Gpu& gpu : driver.gpus) {
    const bool works = gpu.round_trip_fault.empty();
    checks.push_back({works ? Health::ok : Health::problem, formatted("GPU {}", &gpu - driver.gpus.data()),
                      formatted("{} (sm_{}): {}", gpu.name, gpu.architecture,
                                works ? "1 MiB went there and came back intact" : gpu.round_trip_fault)});
    if (!gpu.registers_host_memory)
      checks.push_back(
          {Health::problem, "GPU", gpu.name + " lacks cuMemHostRegister, so no copy or kernel can be checked on it"});
  }
  if (!driver.gpus.empty()) checks.push_back(check_kernels(driver));
  if (!driver.fault.empty()) checks.push_back({Health::problem, "GPU", formatted("{}{}", driver.fault, without_gpu)});
  return checks;
}

Observation check_cupti(const std::string& option) {
  if (option == "off") return {Health::note, "CUPTI", "turned off, so the driver API and libraries go unseen"};
  if (const std::string file = find_cupti(option); !file.empty()) return {Health::ok, "CUPTI", file};
  return {Health::problem, "CUPTI",
          "not found, so the driver API and libraries go unseen; install the CUDA toolkit or pass --cupti FILE"};
}

Observation check_tracing(const Options& options, const std::vector<Gpu>& gpus) {
  constexpr int oldest = 70;
  const auto missing = [](std::string_view why) {
    return Observation{Health::note, "tracing", formatted("--deep cannot trace kernels: {}", why)};
  };
  if (!CUAUDIT_TRACES) return missing("this cuaudit was built without the Sanitizer API's headers");
  if (options.sanitizer == "off" || options.cupti == "off") return missing("it is turned off");
  if (std::ranges::any_of(gpus, [](const Gpu& gpu) { return gpu.architecture < oldest; }))
    return missing("that needs sm_70 or later");
  if (const std::string file = find_sanitizer_api(options.sanitizer); !file.empty())
    return {Health::ok, "tracing", file};
  return missing(
      "libsanitizer-public.so was not found; install the toolkit's compute-sanitizer or conda-forge's "
      "cuda-sanitizer-api, or pass --sanitizer FILE");
}

Observation check_linking(const BinaryFacts& binary) {
  if (!binary.dynamic) return {Health::problem, "runtime", "the binary is fully static, so nothing can be preloaded"};
  if (!binary.shared_runtime.empty()) return {Health::ok, "runtime", "shared (" + binary.shared_runtime + ")"};
  if (binary.static_runtime && binary.has_symbols) return {Health::ok, "runtime", "static"};
  if (binary.static_runtime) {
    return {Health::note, "runtime", "static and stripped: its calls are seen only through CUPTI, which needs a GPU"};
  }
  if (binary.offloads)
    return {Health::ok, "runtime", "OpenACC or OpenMP offload, whose calls of the driver CUPTI sees"};
  if (binary.links_driver) return {Health::ok, "runtime", "none; it uses the driver API, which CUPTI sees"};
  return {Health::note, "runtime", "none is linked; the program may load CUDA through a library"};
}

Observation check_code(const BinaryFacts& binary, const std::vector<Gpu>& gpus) {
  const DeviceCode& code = binary.code;
  if (code.empty() && binary.offloads)
    return {Health::ok, "GPU code", "an offload image, whose architectures are not checked"};
  if (code.empty()) return {Health::note, "GPU code", "none in this file"};
  std::vector<std::string> names;
  for (const int architecture : code.machine_code) names.push_back(formatted("sm_{}", architecture));
  for (const int architecture : code.ptx) names.push_back(formatted("compute_{}", architecture));
  const std::string held = joined(names, ", ");
  for (const Gpu& gpu : gpus) {
    if (code.runs_on(gpu.architecture)) continue;
    return {Health::problem, "GPU code",
            formatted("{}; none runs on {}, so build with -arch=sm_{}", held, gpu.name, gpu.architecture)};
  }
  return {Health::ok, "GPU code", held};
}

Observation check_lines(const BinaryFacts& binary) {
  if (binary.has_lines) return {Health::ok, "lines", "it has debug information"};
  return {Health::note, "lines", "no debug information; build with -g to see files and lines"};
}

}  // namespace

int doctor_command(const Invocation& invocation) {
  std::optional<BinaryFacts> binary;
  if (!invocation.operands.empty()) {
    const std::string& name = invocation.operands.front();
    binary = read_binary_facts(
        platform::ElfFile(std::filesystem::exists(name) ? std::filesystem::path(name) : find_program(name)));
  }
  const DriverFacts driver = examine_driver();
  std::vector<Observation> checks = check_driver(driver);
  checks.insert(checks.begin(), check_library());
  checks.push_back(check_cupti(invocation.options.cupti));
  checks.push_back(check_tracing(invocation.options, driver.gpus));
  if (binary)
    checks.insert(checks.end(), {check_linking(*binary), check_code(*binary, driver.gpus), check_lines(*binary)});

  constexpr auto labels = spelled("ok", "note", "problem");
  for (const Observation& check : checks) {
    std::cout << formatted("{:9}{:10}{}\n", labels.at(raw(check.health)), check.subject, report::printable(check.text));
  }
  return std::any_of(checks.begin(), checks.end(), [](const Observation& c) { return c.health == Health::problem; })
             ? 1
             : 0;
}

}  // namespace cuaudit::cli
