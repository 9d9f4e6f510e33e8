#include "core/platform/cupti_search.h"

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

void add_matches(std::vector<std::string>& names, const fs::path& folder) {
  glob_t found{};
  // CUDA 10 and 11 have their minor version in the name.
  if (glob((folder / "libcupti.so.{1[01].[0-9],1[2-9]}").c_str(), GLOB_BRACE, nullptr, &found) == 0) {
    const std::span paths(found.gl_pathv, found.gl_pathc);
    names.insert(names.end(), paths.rbegin(), paths.rend());
  }
  globfree(&found);
}

// In a toolkit, a conda environment, a virtual environment or a folder of pip's --target.
void add_installed(std::vector<std::string>& names, const fs::path& root) {
  for (const char* folder :
       {"lib64", "lib", "extras/CUPTI/lib64", "lib/python3*/site-packages/nvidia/*/lib", "nvidia/*/lib"})
    add_matches(names, root / folder);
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
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV"}) {
    if (const char* root = std::getenv(variable)) add_installed(names, root);
  }
  for (const char* root : {"/usr/local/cuda", "/opt/cuda"}) add_installed(names, root);
  return names;
}

}  // namespace cuaudit::platform
