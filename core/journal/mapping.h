// Shared mappings of files. No descriptor stays open, since the audited program may close or reuse any.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>

namespace cuaudit::journal {

// All of these throw std::system_error, and none follows a link.

// Makes a new, empty file that only its owner can read.
void create_private(const std::filesystem::path& file);

// Claims disk space, so that a full disk is an error here and not a SIGBUS later.
void reserve(const std::filesystem::path& file, std::size_t offset, std::size_t size);

class Mapping {
 public:
  Mapping() = default;
  Mapping(const std::filesystem::path& file, std::size_t offset, std::size_t size);
  Mapping(Mapping&& other) noexcept;
  Mapping& operator=(Mapping&& other) noexcept;
  ~Mapping();

  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

 private:
  std::span<std::byte> bytes_;
};

}  // namespace cuaudit::journal
