#include "core/probe/verify/pending_check.h"

#include "core/probe/digest/host_digest.h"

namespace cuaudit::probe {

void compare_ends(Completion& result, const Parts& source, const Parts& after, const Endpoint& from,
                  const Shape& shape) {
  result.source = fold(source);
  result.after = fold(after);
  if (result.source == result.after) return;
  if (!result.first_bad) result.first_bad = first_difference(source, after, shape.bytes());
  if (!result.source_at_call) return;
  // The program may be freeing it on another thread.
  if (const std::optional<Parts> later = digest_if_mapped(from, shape)) {
    result.source_later = fold(*later);
  } else {
    result.skip_reason = Verdict::raced;
  }
}

}  // namespace cuaudit::probe
