#include "core/journal/registry.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstring>

#include "core/model/text.h"

namespace cuaudit::journal {
namespace {

// An abstract address, which outlasts the removal of the folder. The end of the folder's name is random.
sockaddr_un socket_address(std::string_view folder) {
  sockaddr_un address{.sun_family = AF_UNIX};
  folder.substr(folder.rfind('/') + 1).copy(&address.sun_path[1], sizeof address.sun_path - 1);
  return address;
}

// A datagram, with room for one descriptor.
struct Datagram {
  Datagram(void* data, std::size_t size) : text{data, size} {}

  iovec text;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{.msg_iov = &text, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
};

void send_registration(const std::filesystem::path& journal, const std::string& module, int file) {
  std::string text = journal.filename().string() + '\0' + module;
  sockaddr_un address = socket_address(journal.parent_path().native());
  Datagram datagram(text.data(), text.size());
  datagram.header.msg_name = &address;
  datagram.header.msg_namelen = sizeof address;
  cmsghdr* rights = CMSG_FIRSTHDR(&datagram.header);
  *rights = {.cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(CMSG_DATA(rights), &file, sizeof file);
  if (file < 0) datagram.header.msg_controllen = 0;

  const int sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  if (sender < 0) return;
  const timeval patience{.tv_sec = 1};  // for a reporter that has been stopped
  setsockopt(sender, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  while (sendmsg(sender, &datagram.header, MSG_NOSIGNAL) < 0 && errno == EINTR) {
  }
  close(sender);
}

}  // namespace

int open_registry(std::string_view folder) {
  const sockaddr_un address = socket_address(folder);
  const int registry = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  if (registry < 0 || bind(registry, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) return registry;
  close(registry);
  return -1;
}

void register_process(const std::filesystem::path& journal) { send_registration(journal, {}, -1); }

void register_module(const std::filesystem::path& journal, const std::string& path, const std::filesystem::path& file) {
  const int opened = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (opened < 0) return;
  send_registration(journal, path, opened);
  close(opened);
}

std::optional<Registration> receive_registration(int registry) {
  std::array<char, NAME_MAX + PATH_MAX> text{};
  Datagram datagram(text.data(), text.size());
  const ssize_t size = TEMP_FAILURE_RETRY(recvmsg(registry, &datagram.header, MSG_CMSG_CLOEXEC));
  if (size <= 0) return std::nullopt;
  const auto [journal, module] = split_once({text.data(), static_cast<std::size_t>(size)}, '\0');
  Registration registration{std::string(journal), std::string(module)};
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&datagram.header);
      rights != nullptr && rights->cmsg_len >= CMSG_LEN(sizeof(int)))
    std::memcpy(&registration.file, CMSG_DATA(rights), sizeof registration.file);
  return registration;
}

}  // namespace cuaudit::journal
