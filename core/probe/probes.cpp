#include "core/probe/probes.h"

namespace cuaudit::probe {
namespace {

constinit std::atomic<Probes*> current{nullptr};

}  // namespace

Probes& probes() {
  Probes* known = current.load(std::memory_order_acquire);
  if (known != nullptr) return *known;
  auto* made = new Probes;
  if (current.compare_exchange_strong(known, made)) return *made;
  delete made;
  return *known;
}

void replace_probes(const Driver* driver) {
  const Probes& old = probes();
  current = new Probes{.chosen_driver = driver,
                       .memory_generation = old.memory_generation + 1,
                       .module_generation = old.module_generation + 1};
}

}  // namespace cuaudit::probe
