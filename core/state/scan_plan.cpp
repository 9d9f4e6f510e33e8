#include "core/state/scan_plan.h"

#include <algorithm>

#include "core/state/footprint_scans.h"
#include "core/state/hazards.h"
#include "core/state/work.h"

namespace cuaudit::state {
namespace {

constexpr std::size_t scan_limit = 64;
constexpr Bytes allocation_alignment = 512;
constexpr Bytes large_page = Bytes{2} << 20U;
// Reading managed memory moves it to the GPU.
constexpr Bytes largest_managed = Bytes{256} << 20U;

bool is_large_managed(const Buffer& buffer) {
  return buffer.kind() == AllocationKind::managed && buffer.range().size > largest_managed;
}

// Then the buffer is read as a pool is, in slices.
bool is_small_part(const Buffer& buffer, Bytes reached) {
  return buffer.kind() != AllocationKind::managed && buffer.range().size > 16 * large_page &&
         reached * 4 < buffer.range().size;
}

class Planner {
 public:
  Planner(const State& state, const Call& call) : state_(state), call_(call), hazards_(stream_hazards(state, call)) {}

  ScanPlan plan() {
    if (hazards_.capturing) return {};
    if (!state_.conditions.deep && (hazards_.work_beside || hazards_.may_be_gated)) return {};
    if (const auto* launch = std::get_if<Launch>(&call_.operation)) {
      const std::vector<BoundArgument> pointers =
          state_.conditions.deep ? buffer_pointers(state_.buffers, *launch) : std::vector<BoundArgument>();
      const Footprint* footprint = state_.footprints.find(call_, *launch, pointers.size());
      if (footprint != nullptr && is_small_launch(state_, *launch, pointers, *footprint, 1)) return {};
      add(*launch);
      if (footprint != nullptr && footprint->traced_at != 0) apply_footprint(*launch, pointers, *footprint);
      if (footprint != nullptr && is_routine_library_launch(state_, *launch, *footprint)) leave_untyped_unread();
      if (slices_.empty()) blind_slices_ = blind_slices_of(pointers);
    }
    if (const auto* launch = std::get_if<GraphLaunch>(&call_.operation)) add(*launch);
    if (const auto* copy = std::get_if<Copy>(&call_.operation)) plan_.scans = scans_of(*copy);
    // A scan behind a kernel that waits for the host could hold up the work that is to release it.
    if (hazards_.may_wait_for_host && (!uses_.empty() || !plan_.scans.empty()))
      plan_.skipped = "queued work may have been waiting for the host";
    if (plan_.skipped != nullptr) return {.skipped = plan_.skipped};

    std::vector<ScanRequest>& scans = plan_.scans;
    for (const Use& use : uses_) {
      const ScanRequest scan = scan_of(use);
      if (scan.contents.size != 0 || scan.rear.size != 0 || ((use.mixed || use.unread) && state_.conditions.deep))
        scans.push_back(scan);
      if (scan.contents.size != 0) continue;
      if (!use.mixed && !use.unread) plan_.skipped_buffer = "a managed buffer has over 256 MiB";
      plan_.lacks_footprint |= use.mixed && slices_.empty();
    }
    for (const ScanRequest& slice : slices_.empty() ? blind_slices_ : slices_) {
      const auto use = std::ranges::find(uses_, state_.buffers.live_at(slice.buffer), &Use::buffer);
      if (use != uses_.end() && (use->mixed || use->unread)) scans.push_back(slice);
    }
    if (state_.conditions.comparable) cover_pools();
    return std::move(plan_);
  }

 private:
  struct Use {
    const Buffer* buffer;
    Element element;
    bool mixed;
    bool writable = false;
    bool typed = false;
    bool only_read = false, only_written = false, untouched = false;  // by the footprint
    bool unread = false;
  };

  // No NaN could be seen in them. Most are the library's workspace, and far larger than what the kernel writes.
  void leave_untyped_unread() {
    for (Use& use : uses_) {
      if (!use.mixed && or_assumed(state_, use.element) != Element::unknown) continue;
      use.unread = use.only_read = true;
    }
  }

  // `diff` needs all that a launch writes, so it gets the whole of a pool where slices may not have that.
  void cover_pools() {
    for (const Use& use : uses_) {
      const Range range = use.buffer->range();
      const auto pool = std::ranges::find(plan_.scans, range.begin, &ScanRequest::buffer);
      if (!use.mixed || !pool->read_after || (!slices_are_whole_ && is_large_managed(*use.buffer))) continue;
      pool->in_slices = true;
      if (!slices_are_whole_)
        plan_.scans.push_back({.buffer = range.begin,
                               .contents = range,
                               .read_before = true,
                               .read_after = true,
                               .slice = true,
                               .whole_pool = true});
    }
  }

  [[nodiscard]] bool can_read(const Buffer* buffer) const {
    if (buffer == nullptr || buffer->device != call_.device) return false;
    return buffer->kind() == AllocationKind::pooled ||
           (buffer->context == call_.context &&
            (buffer->kind() == AllocationKind::device || buffer->kind() == AllocationKind::managed));
  }

  // Null past the limit.
  Use* use_of(const Buffer& buffer) {
    const auto found = std::ranges::find(uses_, &buffer, &Use::buffer);
    if (found != uses_.end()) return &*found;
    if (uses_.size() < scan_limit) return &uses_.emplace_back(Use{&buffer, buffer.element, buffer.mixed});
    plan_.skipped_buffer = "a launch has over 64 buffers";
    return nullptr;
  }

  void add(const Launch& launch) {
    std::vector<BoundArgument> storage;
    const std::span pointers = bind_arguments(state_.buffers, launch, storage, true).pointers;
    // The program may free a buffer as soon as an event that the launch records has fired.
    if (!launch.events.empty()) plan_.skipped = "the launch itself records an event";
    if (launch.overlaps_previous) plan_.skipped = "a launch overlaps the one before it";
    for (const auto& [argument, buffer] : pointers) {
      if (argument->passing == Passing::volatile_pointer && (!can_read(buffer) || !state_.conditions.deep))
        plan_.skipped = "the kernel may wait for the host";
      // A word of a struct may be stale, and then nothing orders the launch with a stream-ordered free.
      if (!can_read(buffer) || (argument->passing == Passing::member && buffer->kind() == AllocationKind::pooled)) {
        if (buffer != nullptr && argument->passing != Passing::const_pointer)
          plan_.skipped_buffer =
              "a buffer is pinned, mapped, a symbol, on another GPU, or stream-ordered and passed in a struct";
        continue;
      }
      Use* use = use_of(*buffer);
      if (use == nullptr) continue;
      const Element element = element_of(*argument);
      use->mixed |= shows_mixed_types(*buffer, *argument) ||
                    (element != Element::unknown && use->element != Element::unknown && element != use->element);
      if (element != Element::unknown) use->element = element;
      use->writable |= argument->passing != Passing::const_pointer;
      use->typed |= argument->typed_pointer();
    }
    if (!state_.conditions.deep || !may_follow_pointers(state_, pointers)) return;
    for (const Address address : state_.escaped) {
      const Buffer* buffer = state_.buffers.live_at(address);
      Use* use = can_read(buffer) && buffer->kind() != AllocationKind::pooled ? use_of(*buffer) : nullptr;
      if (use != nullptr) use->writable = true;
    }
  }

  void apply_footprint(const Launch& launch, std::span<const BoundArgument> pointers, const Footprint& footprint) {
    slices_ = slices_of(state_, launch, pointers, footprint.pointers);
    slices_are_whole_ = footprint.whole && slices_.size() < slice_limit;
    for (Use& use : uses_) {
      const auto slice = std::ranges::find(slices_, use.buffer->range().begin, &ScanRequest::buffer);
      if (use.element == Element::unknown && slice != slices_.end()) use.element = slice->element;
    }
    if (!follows_footprint(state_, launch, footprint, 1)) return;
    // What the launch only reads is the same behind it, where one kernel can read everything.
    for (ScanRequest& slice : slices_) {
      if (slice.only_read) std::swap(slice.read_before, slice.read_after);
    }
    for (Use& use : uses_) {
      bool given = false;
      Offsets read;
      Offsets written;
      for (std::size_t i = 0; i < std::min(pointers.size(), footprint.pointers.size()); i++) {
        if (pointers[i].buffer != use.buffer) continue;
        const PointerUse& used = footprint.pointers[i];
        const auto at = static_cast<std::int64_t>(pointers[i].argument->address() - use.buffer->range().begin);
        given = true;
        read.widen({at + used.read.begin, at + used.read.end});
        written.widen({at + used.written.begin, at + used.written.end});
      }
      use.only_read = written.empty();
      use.only_written = !written.empty() && read.empty();
      use.untouched = given && written.empty() && read.empty();
      read.widen(written);
      use.mixed |= given && is_small_part(*use.buffer, static_cast<Bytes>(read.end - read.begin)) &&
                   !(use.only_read && is_current(*use.buffer, use.element));
    }
    std::erase_if(uses_, [](const Use& use) { return use.untouched; });
  }

  void add(const GraphLaunch& launch) {
    const auto found = state_.graphs.find(launch.graph);
    if (found == state_.graphs.end() || !found->second.build.complete || !found->second.build.recorded_events.empty() ||
        !found->second.build.allocations.empty()) {
      plan_.skipped = "a graph allocates, records events or has nodes that are not understood";
      return;
    }
    const Graph& graph = found->second;
    for (const Launch& each : graph.summary_is_stale ? graph.build.launches : graph.summary.launches) add(each);
    // Its copies and fills may write what its kernels only read.
    for (Use& use : uses_) use.writable = true;
  }

  [[nodiscard]] bool is_current(const Buffer& buffer, Element element) const {
    const Contents* known = buffer.scanned.get();
    return known != nullptr && known->read_alone != 0 && known->read_as == element && !hazards_.work_beside &&
           known->read_alone >= std::max(buffer.last_write, state_.last_unbounded_write) &&
           buffer.kind() != AllocationKind::managed && !buffer.exported && !is_escaped(state_, buffer);
  }

  [[nodiscard]] Range front_redzone(const Buffer& buffer) const {
    const Address begin = buffer.range().begin;
    if (raw(begin) % large_page == 0 || buffer.header != 0 || buffer.kind() == AllocationKind::pooled) return {};
    const Range guard{Address{raw(begin) - front_redzone_size}, front_redzone_size};
    const Buffer* previous = state_.buffers.last_before(begin);
    const bool padded = previous != nullptr && previous->allocation.has_redzone &&
                        previous->range().end() + previous->allocation.padding == begin;
    return buffer.allocation.has_front_redzone || padded ? guard : Range{};
  }

  void add_redzones(ScanRequest& scan, const Buffer& buffer) const {
    scan.rear = {buffer.range().end(), buffer.allocation.padding - front_redzone_size};
    scan.front = front_redzone(buffer);
  }

  // The bytes up to the next multiple of the alignment are unused. Failing those, the next buffer serves if no kernel
  // has reason to write it.
  [[nodiscard]] Range rear_without_redzone(const Use& use) const {
    const Buffer& buffer = *use.buffer;
    const Address end = buffer.range().end();
    if (buffer.kind() != AllocationKind::device || !use.typed || raw(end) % large_page == 0) return {};
    const Bytes unused = (allocation_alignment - raw(end) % allocation_alignment) % allocation_alignment;
    const Buffer* next = state_.buffers.live_at(end + (unused == 0 ? 0 : unused - 1));
    if (unused != 0) return next == nullptr ? Range{end, unused} : Range{};
    if (next == nullptr || next->kind() != AllocationKind::device || next->header != 0 || next->writable_by_kernel ||
        !sees_all_writes(state_, *next)) {
      return {};
    }
    const auto* launch = std::get_if<Launch>(&call_.operation);
    const bool given =
        std::ranges::any_of(uses_, [&](const Use& each) { return each.buffer == next && each.writable; });
    std::vector<BoundArgument> pointers;
    if (given || launch == nullptr || uses_.size() == scan_limit) return {};
    const Kernel kernel = bind_arguments(state_.buffers, *launch, pointers, true);
    if (kernel.may_write_any || kernel.may_have_hidden_pointers) return {};
    return {end, std::min(next->range().size, allocation_alignment)};
  }

  [[nodiscard]] ScanRequest scan_of(const Use& use) const {
    const Buffer& buffer = *use.buffer;
    const Allocate& allocation = buffer.allocation;
    const bool managed = buffer.kind() == AllocationKind::managed;
    ScanRequest scan{.buffer = buffer.range().begin,
                     .element = use.mixed ? Element::unknown : or_assumed(state_, use.element)};
    if (state_.conditions.deep && !use.mixed && !use.unread && !is_large_managed(buffer)) {
      scan.contents = buffer.range();
      scan.current = is_current(buffer, scan.element);
      scan.read_before = !scan.current;
    }
    scan.only_read = use.only_read;
    scan.only_written = use.only_written;
    if (!use.writable || use.only_read) return scan;
    scan.read_after = true;
    if (allocation.has_redzone) {
      add_redzones(scan, buffer);
      scan.read_before |= managed;
    } else if (!use.mixed) {
      scan.rear = rear_without_redzone(use);
      scan.read_before |= scan.rear.size != 0;
    }
    return scan;
  }

  std::vector<ScanRequest> scans_of(const Copy& copy) {
    const Transfer transfer = bind_transfer(state_.buffers, copy);
    const Buffer* source = transfer.source ? transfer.source->buffer : nullptr;
    if (!transfer.source || !can_read(source) || !source->range().covers(transfer.source->span)) return {};
    if (transfer.is(Direction::on_device) && can_read(transfer.to.buffer))
      return {{.buffer = transfer.to.buffer->range().begin}, {.buffer = source->range().begin}};
    if (!transfer.is(Direction::download) || transfer.bytes() == 0 || source->kind() == AllocationKind::managed)
      return {};
    ScanRequest scan{.buffer = source->range().begin,
                     .contents = transfer.source->span,
                     .element = source->mixed ? Element::unknown : source->element};
    const Contents* known = source->scanned.get();
    if (source->mixed && known != nullptr) scan.element = known->type_at(scan.contents.begin);
    scan.element = or_assumed(state_, scan.element);
    if (raw(scan.contents.begin) % width_of(scan.element) != 0) scan.element = Element::unknown;
    const bool has_unread_launch = known != nullptr && known->unread;
    if (has_unread_launch && source->allocation.has_redzone) add_redzones(scan, *source);
    scan.current = scan.contents == source->range() && is_current(*source, scan.element) && !has_unread_launch;
    // The copy needs no multiprocessor, and a kernel that holds them all may be waiting for it.
    constexpr std::uint64_t fewest_multiprocessors = 8;
    scan.read_before = !scan.current && hazards_.blocks_beside < fewest_multiprocessors;
    if (!scan.current && !scan.read_before) plan_.skipped_buffer = "a download ran beside a kernel";
    return {scan};
  }

  const State& state_;
  const Call& call_;
  const StreamHazards hazards_;
  std::vector<Use> uses_;
  std::vector<ScanRequest> slices_, blind_slices_;
  bool slices_are_whole_ = false;
  ScanPlan plan_;
};

}  // namespace

ScanPlan plan_scans(const State& state, const Call& call) { return Planner(state, call).plan(); }

bool rear_is_next_buffer(const ScanRequest& scan, const Buffer& buffer) {
  return scan.rear.size != 0 && !buffer.allocation.has_redzone && raw(scan.rear.begin) % allocation_alignment == 0;
}

Element element_of(const Argument& argument) {
  std::string_view type = argument.type;
  if (!argument.typed_pointer() || argument.size < 2) return Element::unknown;
  if (type.starts_with("float")) return Element::float32;
  if (type.starts_with("double")) return Element::float64;
  if (type.starts_with("__half")) return Element::float16;
  if (type.starts_with("__nv_bfloat16")) return Element::bfloat16;
  if (type.starts_with("unsigned ")) type.remove_prefix(type.find(' ') + 1);
  if (type.starts_with("int")) return Element::int32;
  return type.starts_with("long") ? Element::int64 : Element::unknown;
}

Element or_assumed(const State& state, Element element) {
  return element != Element::unknown ? element : state.conditions.assumed_type;
}

}  // namespace cuaudit::state
