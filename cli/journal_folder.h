// The private folder that one run writes its journals to.
#pragma once

#include <filesystem>
#include <string>

namespace cuaudit::cli {

class JournalFolder {
 public:
  // Made under `out` and kept, or, if that is empty, made in the temporary folder and removed with this object.
  // Throws std::system_error.
  explicit JournalFolder(const std::string& out);
  JournalFolder(const JournalFolder&) = delete;
  JournalFolder& operator=(const JournalFolder&) = delete;
  ~JournalFolder() { clean_up(); }

  // What the destructor does.
  void clean_up() const;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  bool kept_;
};

}  // namespace cuaudit::cli
