#include "core/compare/difference.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace cuaudit::compare {
namespace {

double relative(double a, double b, double scale) {
  if (a == b) return 0;
  const double ratio = std::abs(a - b) / scale;
  return std::isfinite(ratio) && std::isfinite(scale) ? std::min(ratio, 1.0) : 1;
}

// The difference of the projections is an estimate of the norm of the buffers' difference.
double relative(const Snapshot& a, const Snapshot& b) {
  if (a.counts != b.counts) return 1;
  const double largest = std::max({-a.minimum, a.maximum, -b.minimum, b.maximum});
  double norm = std::max(a.norm, b.norm);
  const double root = std::sqrt(std::max(a.finite, 1.0F));
  // The squares of doubles can overflow or vanish.
  const bool has_norm = std::isfinite(norm) && norm >= largest / 2;
  if (!has_norm) norm = largest * root;
  return std::max({relative(a.minimum, b.minimum, largest), relative(a.maximum, b.maximum, largest),
                   relative(a.mean, b.mean, norm / root), has_norm ? relative(a.norm, b.norm, norm) : 0,
                   relative(a.projection, b.projection, norm)});
}

Difference unknown(SkipReason skip_reason) { return {.skip_reason = skip_reason}; }

std::optional<double> as_floating(const Argument& argument) {
  if (argument.type == "float") return std::bit_cast<float>(static_cast<std::uint32_t>(argument.value));
  return argument.type == "double" ? std::optional(std::bit_cast<double>(argument.value)) : std::nullopt;
}

}  // namespace

// Stale words of a struct can add views to one run alone.
void Differences::for_each_view(Both<Index> steps, FunctionRef<void(const View&, const View&)> visit) const {
  const auto firsts = traces[0].views_of(traces[0].steps[steps[0]]);
  std::vector<bool> taken(firsts.size());
  for (const View& b : traces[1].views_of(traces[1].steps[steps[1]])) {
    std::size_t position = 0;
    for (const View& a : firsts) {
      const std::size_t i = position++;
      if (taken[i] || a.argument != b.argument || a.slice != b.slice || a.whole_pool != b.whole_pool ||
          ((a.member || b.member) && traces[0].buffers[a.buffer].size != traces[1].buffers[b.buffer].size)) {
        continue;
      }
      taken[i] = true;
      visit(a, b);
      break;
    }
  }
}

Difference Differences::contents(const View& a, const View& b, Index View::*snapshot) const {
  if (a.*snapshot == no_index || b.*snapshot == no_index)
    return unknown(a.in_pool || b.in_pool ? SkipReason::pool : SkipReason::not_read);
  const Snapshot& first = traces[0].snapshots[a.*snapshot];
  const Snapshot& second = traces[1].snapshots[b.*snapshot];
  if (first.hash == second.hash) return {Outcome::same, 0};
  const bool has_addresses = traces[0].buffers[a.buffer].holds_pointers || traces[1].buffers[b.buffer].holds_pointers ||
                             (first.addresses != 0 && first.addresses == second.addresses);
  if (has_addresses) return unknown(SkipReason::addresses);
  if (a.contended || b.contended) return unknown(SkipReason::concurrent);
  if (a.element == Element::unknown || b.element == Element::unknown)
    return tolerance_ ? unknown(SkipReason::untyped) : Difference{Outcome::differs};
  const double distance = relative(first, second);
  const bool close = tolerance_ && is_floating(a.element) && is_floating(b.element) && distance <= *tolerance_;
  return {close ? Outcome::close : Outcome::differs, distance};
}

Difference Differences::before(const View& a, const View& b) const {
  const Difference difference = contents(a, b, &View::before);
  return a.slice && difference.differs() ? unknown(SkipReason::pool) : difference;
}

Difference Differences::after(const View& a, const View& b) const { return contents(a, b, &View::after); }

Difference Differences::written(const View& a, const View& b) const {
  if (!a.writes && !b.writes) return {};
  if (a.change != 0 && a.change == b.change) return {Outcome::same, 0};
  const Difference difference = after(a, b);
  if (!difference.differs()) return difference;
  if (!traces[0].may_have_changed(a) && !traces[1].may_have_changed(b)) return {};
  // The rest of such a buffer depends on the order of other threads' work, or on the pool's other blocks.
  const bool shared =
      a.slice || traces[0].buffers[a.buffer].has_several_threads || traces[1].buffers[b.buffer].has_several_threads;
  return shared && !before(a, b).agrees() ? unknown(a.slice ? SkipReason::pool : SkipReason::concurrent) : difference;
}

// Digests decide. The statistics of the buffer, where a scan gives them, can only bring it within the tolerance.
OutputDifference Differences::transferred(Both<Index> steps) const {
  const Step& first = traces[0].steps[steps[0]];
  const Step& second = traces[1].steps[steps[1]];
  const auto either = [&](Delivery delivery) { return first.delivery == delivery || second.delivery == delivery; };
  if (first.value && first.value == second.value)
    return {either(Delivery::unverified) ? unknown(SkipReason::unverified) : Difference{Outcome::same, 0}};
  // No tolerance or address excuses a copy that did not deliver its source.
  if (either(Delivery::harmed) && first.value && second.value) return {{Outcome::differs}};
  if (first.copies_addresses || second.copies_addresses) return {unknown(SkipReason::addresses)};
  if (!first.value || !second.value) return {unknown(SkipReason::no_digest)};
  OutputDifference output{{Outcome::differs}};
  if (first.view_count == 0 || second.view_count == 0) return output;
  const View& a = traces[0].views[first.first_view];
  const View& b = traces[1].views[second.first_view];
  output.views = {&a, &b};
  const Difference read = contents(a, b, a.writes ? &View::after : &View::before);
  output.relative = read.outcome != Outcome::same ? read.relative : std::nullopt;
  if (read.outcome == Outcome::close && either(Delivery::unverified)) return {unknown(SkipReason::unverified)};
  if (read.outcome == Outcome::close) output.outcome = Outcome::close;
  if (a.before != no_index && b.before != no_index) {
    const std::uint32_t addresses = traces[0].snapshots[a.before].addresses;
    if (addresses != 0 && addresses == traces[1].snapshots[b.before].addresses) return {unknown(SkipReason::addresses)};
  }
  // A copy on the device only moves what other steps have made.
  if (tolerance_ && read.outcome == Outcome::unknown && traces[1].label_of(second).kind == StepKind::copy &&
      traces[0].has_summaries && traces[1].has_summaries) {
    return {read};
  }
  return output;
}

OutputDifference Differences::output(Both<Index> steps) const {
  if (!traces[1].label_of(traces[1].steps[steps[1]]).is_launch()) return transferred(steps);
  if (!traces[0].has_summaries || !traces[1].has_summaries) return {unknown(SkipReason::not_deep)};
  OutputDifference most;
  std::optional<SkipReason> skip_reason;
  std::size_t writes_to_visit = 0;
  for (const std::size_t run : {0U, 1U}) {
    const Trace& trace = traces.at(run);
    for (const View& view : trace.views_of(trace.steps[steps.at(run)]))
      writes_to_visit += trace.may_have_changed(view) ? 1U : 0U;
  }
  const auto compare = [&](const View& a, const View& b) {
    const Difference difference = written(a, b);
    const unsigned writes = (traces[0].may_have_changed(a) ? 1U : 0U) + (traces[1].may_have_changed(b) ? 1U : 0U);
    writes_to_visit -= writes;
    if (difference.outcome == Outcome::unknown && writes != 0 && !skip_reason) skip_reason = difference.skip_reason;
    if (std::pair(difference.outcome, difference.relative) > std::pair(most.outcome, most.relative))
      most = {difference, {&a, &b}};
  };
  for_each_view(steps, FunctionRef<void(const View&, const View&)>(compare));
  if (most.differs() || (!skip_reason && writes_to_visit == 0)) return most;
  return {unknown(skip_reason.value_or(SkipReason::not_read))};
}

std::optional<Both<Argument>> Differences::argument(Both<Index> steps) const {
  const Step& first = traces[0].steps[steps[0]];
  const Step& second = traces[1].steps[steps[1]];
  const std::vector<Argument>& firsts = traces[0].label_of(first).scalars;
  const std::vector<Argument>& seconds = traces[1].label_of(second).scalars;
  for (std::size_t i = 0; i < std::min(firsts.size(), seconds.size()); i++) {
    Both<Argument> both{firsts[i], seconds[i]};
    both[0].value = traces[0].scalars[first.first_scalar + i];
    both[1].value = traces[1].scalars[second.first_scalar + i];
    if (both[0].index != both[1].index || both[0].value == both[1].value) continue;
    const std::optional<double> a = as_floating(both[0]);
    const std::optional<double> b = as_floating(both[1]);
    if (!a || !b || relative(*a, *b, std::max(std::abs(*a), std::abs(*b))) > tolerance_.value_or(0)) return both;
  }
  return std::nullopt;
}

bool Differences::shapes_differ(Both<Index> steps) const {
  return traces[0].shapes[traces[0].steps[steps[0]].shape].hash !=
         traces[1].shapes[traces[1].steps[steps[1]].shape].hash;
}

}  // namespace cuaudit::compare
