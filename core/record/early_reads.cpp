#include "core/record/early_reads.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <thread>
#include <utility>

#include "core/record/guard.h"

namespace cuaudit::record {
namespace {

// A loop that polls several flags comes back to the first within this many reads.
constexpr std::size_t touches_before_verdict = 8;
constexpr std::chrono::seconds patience(2);

constinit std::atomic<EarlyReads*> current{nullptr};

// The page must be open.
std::uint64_t value_at(Address address, unsigned width) {
  std::uint64_t value = 0;
  std::memcpy(&value, as_pointer(address), width);
  return value;
}

}  // namespace

void EarlyReads::watch(Output output) {
  current = this;
  if (given_up_ || !platform::trap_pages(output.pages, {on_touch, on_release})) return;
  const std::lock_guard guard(lock_);
  std::erase_if(outputs_, [&](const Output& each) { return each.pages == output.pages; });
  outputs_.push_back(std::move(output));
  watching_.store(true, std::memory_order_release);
}

bool EarlyReads::on_touch(const platform::Touch& touch) {
  bool keep = false;
  if (!in_own_code) guarded([&] { keep = current.load()->note(touch); });
  return keep;
}

// From here on the host's own accesses go unseen, so a changed value would prove nothing.
void EarlyReads::on_release() {
  EarlyReads& reads = *current.load();
  const std::lock_guard guard(reads.lock_);
  reads.outputs_.clear();
  reads.touched_.clear();
  reads.first_.reset();
}

bool EarlyReads::note(const platform::Touch& touch) {
  const std::lock_guard guard(lock_);
  const bool polls = std::ranges::count(touched_, touch.address) != 0;
  if (first_ && !polls && !touch.writes && touched_.size() < touches_before_verdict) {
    touched_.push_back(touch.address);
    return true;
  }
  const auto output =
      std::ranges::find_if(outputs_, [&](const Output& each) { return each.range.contains(touch.address); });
  if (!first_ && !touch.writes && output != outputs_.end() && !output->has_ended()) {
    const Address element{raw(touch.address) / output->width() * output->width()};
    first_ = FirstRead{*output, element, value_at(element, output->width()), platform::stack_of(touch)};
    touched_ = {touch.address};
    return true;
  }
  if (polls && !touch.writes) first_.reset();
  conclude();
  return false;
}

// The caller holds the lock, and the pages are released next.
void EarlyReads::conclude() {
  if (!first_) return;
  FirstRead& first = *first_;
  const Output& output = first.output;
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!output.has_ended() && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  given_up_ = !output.has_ended();
  platform::open_page(first.address);
  const std::uint64_t written = value_at(first.address, output.width());
  if (given_up_ || written == first.value) return;
  report_({.address = first.address,
           .element = output.element,
           .read = first.value,
           .written = written,
           .queued = output.queued,
           .kernel = output.kernel},
          std::move(first.stack));
}

void EarlyReads::finish() {
  if (!watching_.exchange(false)) return;
  platform::release_pages([] {
    EarlyReads& reads = *current.load();
    const std::lock_guard guard(reads.lock_);
    reads.conclude();
  });
}

}  // namespace cuaudit::record
