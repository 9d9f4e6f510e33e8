#include "core/rules/engine/shared_facts.h"

namespace cuaudit::rules {

const state::Buffer* downloaded_output(const state::State& state, const state::Transfer& transfer) {
  if (state.conditions.deep || transfer.copy == nullptr || !transfer.copy->statistics || !transfer.source)
    return nullptr;
  const state::Buffer* buffer = transfer.source->buffer;
  return buffer != nullptr && is_by_kernel(buffer->last_write_was) ? buffer : nullptr;
}

facts::Race race_of(const state::PendingCopy& copy, const Completion& completion, Verdict verdict,
                    const state::Streams& streams) {
  if (verdict == Verdict::raced) return facts::Race::likely;
  const Bytes unmoved = completion.before == completion.after ? copy.bytes : completion.unmoved;
  if (unmoved >= state::min_size_for_certain_noop) return facts::Race::none;
  return copy.may_have_raced(streams) ? facts::Race::possible : facts::Race::none;
}

}  // namespace cuaudit::rules
