// Catches the host reading pinned or managed memory that queued work then changes.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "core/model/event.h"
#include "core/platform/page_traps.h"

namespace cuaudit::record {

// The pages stay protected after the first read, so the host cannot have changed the value itself, and a second read of
// the same address shows that it is polling.
class EarlyReads {
 public:
  struct Output {
    Range range;
    Range pages;
    Element element = Element::unknown;
    bool wholly_written = false;
    SiteId queued = SiteId::none;
    std::string_view kernel;
    std::function<bool()> has_ended;

    // How many bytes around a read are compared.
    [[nodiscard]] unsigned width() const {
      return element == Element::unknown && wholly_written ? 8 : width_of(element);
    }
  };

  // `read` lacks its site, which `stack` gives.
  using Report = std::function<void(EarlyRead read, std::vector<Address> stack)>;

  explicit EarlyReads(Report report) : report_(std::move(report)) {}

  void watch(Output output);

  // Releases the pages. If one was read, it first waits a bounded time for the work.
  void finish();

  [[nodiscard]] bool is_watching() const { return watching_.load(std::memory_order_acquire); }

 private:
  struct FirstRead {
    Output output;
    Address address{};
    std::uint64_t value = 0;
    std::vector<Address> stack;
  };

  static bool on_touch(const platform::Touch& touch);
  static void on_release();
  bool note(const platform::Touch& touch);
  void conclude();

  Report report_;
  std::mutex lock_;  // taken inside the lock of the page traps
  std::vector<Output> outputs_;
  std::optional<FirstRead> first_;
  std::vector<Address> touched_;
  std::atomic<bool> watching_{false};
  std::atomic<bool> given_up_{false};  // the work did not end, so it may be waiting for the host
};

}  // namespace cuaudit::record
