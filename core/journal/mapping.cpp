#include "core/journal/mapping.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace cuaudit::journal {
namespace {

[[noreturn]] void fail(int error, const std::filesystem::path& file) {
  throw std::system_error(error, std::generic_category(), file.string());
}

class Descriptor {
 public:
  explicit Descriptor(const std::filesystem::path& file, int flags = 0)
      : number_(open(file.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW | flags, S_IRUSR | S_IWUSR)) {
    if (number_ < 0) fail(errno, file);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number_); }

  [[nodiscard]] int number() const { return number_; }

 private:
  int number_;
};

}  // namespace

void create_private(const std::filesystem::path& file) { const Descriptor created(file, O_CREAT | O_EXCL); }

void reserve(const std::filesystem::path& file, std::size_t offset, std::size_t size) {
  // Passing the limit would raise SIGXFSZ in the audited program.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + size > limit.rlim_cur) fail(EFBIG, file);
  const Descriptor opened(file);
  int error = EINTR;
  while (error == EINTR) error = posix_fallocate(opened.number(), static_cast<off_t>(offset), static_cast<off_t>(size));
  if (error != 0) fail(error, file);
}

Mapping::Mapping(const std::filesystem::path& file, std::size_t offset, std::size_t size) {
  const Descriptor opened(file);
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, opened.number(), static_cast<off_t>(offset));
  if (start == MAP_FAILED) fail(errno, file);
  bytes_ = {static_cast<std::byte*>(start), size};
}

Mapping::Mapping(Mapping&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}

Mapping& Mapping::operator=(Mapping&& other) noexcept {
  std::swap(bytes_, other.bytes_);
  return *this;
}

Mapping::~Mapping() {
  if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
}

}  // namespace cuaudit::journal
