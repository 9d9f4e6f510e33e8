#include "core/probe/verify/digest_task.h"

#include "core/probe/digest/host_digest.h"

namespace cuaudit::probe {
namespace {

class ByPool final : public DigestTask {
 public:
  ByPool(const Endpoint& end, const Shape& shape) : digester_(shape.bytes()) { digester_.add(end, shape); }
  void release_memory(ProbeStream& /*stream*/) override { digester_.wait(); }
  [[nodiscard]] bool ready() const override { return true; }
  Parts parts() override { return digester_.finish(); }

 private:
  Digester digester_;
};

}  // namespace

Task start_digest(Method method, const Endpoint& end, const Shape& shape, ProbeStream& stream) {
  if (method == Method::now) return std::make_shared<ByPool>(end, shape);
  if (method == Method::kernel) return start_kernel(end, shape, stream);
  if (method == Method::in_owner) return start_in_owner(end, shape, stream);
  return method == Method::read_back ? start_read_back(end, shape, stream) : start_host_steps(end, shape, stream);
}

}  // namespace cuaudit::probe
