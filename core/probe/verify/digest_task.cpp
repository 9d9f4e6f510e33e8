#include "core/probe/verify/digest_task.h"

namespace cuaudit::probe {

Task start_digest(Method method, const Endpoint& end, const Shape& shape, ProbeStream& stream) {
  if (is_immediate(method)) return start_immediate(method, end, shape, stream);
  if (method == Method::kernel) return start_kernel({0, chunks_in(shape.bytes())}, end, shape, stream);
  if (method == Method::in_owner) return start_in_owner(end, shape, stream);
  return method == Method::read_back ? start_read_back(end, shape, stream) : start_host_steps(end, shape, stream);
}

}  // namespace cuaudit::probe
