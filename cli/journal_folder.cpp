#include "cli/journal_folder.h"

#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace cuaudit::cli {

namespace fs = std::filesystem;

JournalFolder::JournalFolder(const std::string& out) : kept_(!out.empty()) {
  std::error_code error;
  const fs::path parent = kept_ ? fs::path(out) : fs::temp_directory_path(error);
  if (kept_) fs::create_directories(parent, error);
  if (!error) {
    std::string name = fs::absolute(parent) / "cuaudit-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) error.assign(errno, std::generic_category());
    path_ = name;
  }
  if (error) throw std::system_error(error, kept_ ? "cannot write --out " + out : "cannot write to TMPDIR");
}

void JournalFolder::clean_up() const {
  std::error_code ignored;
  if (kept_) {
    fs::remove(path_, ignored);  // only if it is empty
  } else {
    fs::remove_all(path_, ignored);
  }
}

}  // namespace cuaudit::cli
