// How a step of one run differs from a step of the other.
#pragma once

#include "core/compare/trace.h"
#include "core/model/function_ref.h"

namespace cuaudit::compare {

enum class Outcome : std::uint8_t { unknown, same, close, differs };

// Why the output of a step was not compared.
enum class SkipReason : std::uint8_t {
  not_deep,
  not_read,
  no_output,
  pool,
  addresses,
  concurrent,
  untyped,
  no_digest,
  unverified,
  moved,  // it agrees, but in another stream or thread
};
inline constexpr std::size_t gap_count = raw(SkipReason::moved) + 1;

struct Difference {
  Outcome outcome{};
  std::optional<double> relative;                  // where both have statistics
  SkipReason skip_reason = SkipReason::no_output;  // if the outcome is unknown

  [[nodiscard]] bool agrees() const { return outcome == Outcome::same || outcome == Outcome::close; }
  [[nodiscard]] bool differs() const { return outcome == Outcome::differs; }
};

// The first run's, then the second's.
template <class T>
using Both = std::array<T, 2>;

struct OutputDifference : Difference {
  Both<const View*> views{};  // that differ most; null for a step with none
};

class Differences {
 public:
  Differences(const Both<Trace>& both, std::optional<double> tolerance) : traces(both), tolerance_(tolerance) {}

  const Both<Trace>& traces;

  // Visits the views that stand for the same argument.
  void for_each_view(Both<Index> steps, FunctionRef<void(const View&, const View&)> visit) const;

  [[nodiscard]] Difference before(const View& a, const View& b) const;
  [[nodiscard]] Difference after(const View& a, const View& b) const;
  [[nodiscard]] OutputDifference output(Both<Index> steps) const;

  // The first scalar argument that differs, with its values.
  [[nodiscard]] std::optional<Both<Argument>> argument(Both<Index> steps) const;
  [[nodiscard]] bool shapes_differ(Both<Index> steps) const;

 private:
  [[nodiscard]] Difference contents(const View& a, const View& b, Index View::*snapshot) const;
  [[nodiscard]] Difference written(const View& a, const View& b) const;
  [[nodiscard]] OutputDifference transferred(Both<Index> steps) const;

  std::optional<double> tolerance_;
};

}  // namespace cuaudit::compare
