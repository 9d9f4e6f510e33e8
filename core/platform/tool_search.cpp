#include "core/platform/tool_search.h"

#include <glob.h>

#include <cstdlib>
#include <filesystem>
#include <span>

#include "core/platform/images.h"

namespace cuaudit::platform {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> loaded(std::string_view file_prefix) {
  std::vector<fs::path> all;
  for (const Image& image : loaded_images()) all.emplace_back(image.path);
  std::erase_if(all, [&](const fs::path& path) { return !path.filename().string().starts_with(file_prefix); });
  return all;
}

// CUDA 10 and 11 have their minor version in the name.
constexpr const char* cupti_files = "libcupti.so.{1[01].[0-9],1[2-9]}";
constexpr const char* sanitizer_file = "libsanitizer-public.so";

void add_matches(std::vector<std::string>& names, const fs::path& folder, const char* files = cupti_files) {
  glob_t matches{};
  if (glob((folder / files).c_str(), GLOB_BRACE, nullptr, &matches) == 0) {
    const std::span paths(matches.gl_pathv, matches.gl_pathc);
    names.insert(names.end(), paths.rbegin(), paths.rend());
  }
  globfree(&matches);
}

// In a toolkit, a conda environment, a virtual environment or a folder of pip's --target.
void add_installed(std::vector<std::string>& names, const fs::path& root) {
  for (const char* folder :
       {"lib64", "lib", "extras/CUPTI/lib64", "lib/python3*/site-packages/nvidia/*/lib", "nvidia/*/lib"})
    add_matches(names, root / folder);
}

std::vector<fs::path> toolkit_roots() {
  std::vector<fs::path> roots;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV"}) {
    if (const char* root = std::getenv(variable)) roots.emplace_back(root);
  }
  roots.insert(roots.end(), {"/usr/local/cuda", "/opt/cuda"});
  return roots;
}

}  // namespace

std::vector<std::string> cupti_candidates(const std::string& option, const fs::path& prefix) {
  if (option == "off") return {};
  if (!option.empty()) return {option};

  std::vector<std::string> names;
  for (const fs::path& path : loaded("libcupti.so")) names.push_back(path);
  for (const fs::path& runtime : loaded("libcudart.so")) {
    for (const char* relative : {".", "../../cuda_cupti/lib", "../extras/CUPTI/lib64"}) {
      add_matches(names, runtime.parent_path() / relative);
    }
  }
  add_installed(names, prefix);
  names.insert(names.end(), {"libcupti.so.13", "libcupti.so.12"});
  for (const fs::path& root : toolkit_roots()) add_installed(names, root);
  return names;
}

std::vector<std::string> sanitizer_candidates(const std::string& option, const fs::path& prefix) {
  if (option == "off") return {};
  if (!option.empty()) return {option};

  std::vector<fs::path> roots = toolkit_roots();
  roots.insert(roots.begin(), prefix);
  std::vector<std::string> names;
  for (const fs::path& root : roots) {
    for (const char* folder : {"compute-sanitizer", "{lib/python3*/site-packages/,}nvidia/*/{compute-sanitizer,lib}"})
      add_matches(names, root / folder, sanitizer_file);
  }
  // Debian's and Ubuntu's own packages.
  add_matches(names, "/usr/lib/{nvidia-cuda-toolkit/compute-sanitizer,x86_64-linux-gnu}", sanitizer_file);
  names.emplace_back(sanitizer_file);
  return names;
}

}  // namespace cuaudit::platform
