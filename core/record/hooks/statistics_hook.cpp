#include "core/record/hooks/statistics_hook.h"

#include "core/platform/held_exceptions.h"

namespace cuaudit::record {
namespace {

constexpr Bytes most_without_values = Bytes{256} << 10U;

}  // namespace

void StatisticsHook::after(CallFrame& frame) {
  const Call& call = frame.call();
  const Options& options = session_.options;
  Copy* copy = frame.operation<Copy>();
  if (copy == nullptr || !call.succeeded() || call.is_async() || call.injected || options.no_verify ||
      !copy->shape.flat() || direction_of(*copy) != Direction::download || !is_host(copy->to.pointer.memory) ||
      !(options.copies || options.values || downloads_.take(call.site))) {
    return;
  }
  const Element element = session_.query([&](const state::State& state) {
    const state::Buffer* source = state.buffers.live(copy->from);
    return source != nullptr && !source->mixed ? source->element : Element::unknown;
  });
  if (element == Element::unknown || raw(copy->from.address) % width_of(element) != 0) return;
  const Bytes bytes = options.values ? copy->shape.width : std::min(copy->shape.width, most_without_values);
  const platform::HeldExceptions held;
  copy->statistics = statistics_of({as_pointer<const std::uint8_t*>(copy->to.address), bytes}, element);
}

}  // namespace cuaudit::record
