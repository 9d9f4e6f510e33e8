#include "core/platform/cupti_search.h"

#include <glob.h>
#include <link.h>

#include <cstdlib>
#include <filesystem>
#include <span>

namespace cuaudit::platform {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> loaded(std::string_view file_prefix) {
  std::vector<fs::path> all;
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void* paths) {
        static_cast<std::vector<fs::path>*>(paths)->emplace_back(module->dlpi_name);
        return 0;
      },
      &all);
  std::erase_if(all, [&](const fs::path& path) { return !path.filename().string().starts_with(file_prefix); });
  return all;
}

void add_matches(std::vector<std::string>& names, const fs::path& folder) {
  glob_t found{};
  if (glob((folder / "libcupti.so.1[0-9]").c_str(), 0, nullptr, &found) == 0) {
    const std::span paths(found.gl_pathv, found.gl_pathc);
    names.insert(names.end(), paths.rbegin(), paths.rend());
  }
  globfree(&found);
}

}  // namespace

std::vector<std::string> cupti_candidates(const std::string& option) {
  if (option == "off") return {};
  if (!option.empty()) return {option};

  std::vector<std::string> names;
  for (const fs::path& path : loaded("libcupti.so")) names.push_back(path);
  for (const fs::path& runtime : loaded("libcudart.so")) {
    for (const char* relative : {".", "../../cuda_cupti/lib", "../extras/CUPTI/lib64"}) {
      add_matches(names, runtime.parent_path() / relative);
    }
  }
  names.insert(names.end(), {"libcupti.so.13", "libcupti.so.12"});

  std::vector<fs::path> roots;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV"}) {
    if (const char* root = std::getenv(variable)) roots.emplace_back(root);
  }
  roots.insert(roots.end(), {"/usr/local/cuda", "/opt/cuda"});
  for (const fs::path& root : roots) {
    for (const char* folder : {"lib64", "lib", "extras/CUPTI/lib64", "lib/python3*/site-packages/nvidia/*/lib"}) {
      add_matches(names, root / folder);
    }
  }
  return names;
}

}  // namespace cuaudit::platform
