#include "core/state/streams.h"

#include <algorithm>
#include <utility>

namespace cuaudit::state {
namespace {

// No call tells that a thread's default stream, or a destroyed stream's work, has ended. This many of each are kept.
constexpr std::size_t stream_limit = 4096;
// A search of the pending streams gives its cautious answer after this many.
constexpr std::size_t search_limit = 32;

Stream::Key key_of(const Call& call) {
  if (call.stream == legacy_stream) return {call.stream, call.context};
  if (call.stream == per_thread_stream) return {call.stream, call.context, call.thread};
  return {call.stream};
}

Stream::Kind default_kind(const Call& call) {
  return call.stream == legacy_stream ? Stream::Kind::legacy : Stream::Kind::blocking;
}

bool follows(const Stream& later, Epoch epoch) { return later.id == epoch.stream || later.clock.knows(epoch); }

bool implicitly_ordered(Stream::Kind kind, Handle context, const Stream& other) {
  using Kind = Stream::Kind;
  return context == other.context && kind != other.kind && kind != Kind::non_blocking &&
         other.kind != Kind::non_blocking;
}

}  // namespace

const Stream* Streams::find(const Call& call) const {
  const Stream::Key key = key_of(call);
  const Stream*& recent = recent_by_key_[KeyHash()(key)];
  if (recent != nullptr && recent->key == key) return recent;
  const auto found = by_key_.find(key);
  return recent = found == by_key_.end() ? nullptr : found->second;
}

const Stream* Streams::find(StreamId id) const {
  const Stream*& recent = recent_by_id_[raw(id)];
  if (recent != nullptr) return recent;
  const auto found = streams_.find(id);
  return recent = found == streams_.end() ? nullptr : &found->second;
}

const Stream* Streams::legacy_of(Handle context) const {
  const auto found = contexts_.find(context);
  return found == contexts_.end() ? nullptr : find(found->second.legacy);
}

Stream& Streams::of(const Call& call) {
  if (const Stream* known = find(call)) return const_cast<Stream&>(*known);
  const Stream::Key key = key_of(call);
  if (call.stream == per_thread_stream && ++per_thread_count_ % stream_limit == 0) forget_idle_threads();
  const StreamId id{++count_};
  Stream& stream = streams_[id] =
      Stream{.id = id, .key = key, .kind = default_kind(call), .context = call.context, .device = call.device};
  by_key_[key] = &stream;
  if (stream.kind == Stream::Kind::legacy) contexts_[call.context].legacy = id;
  return stream;
}

void Streams::forget_idle_threads() {
  for (auto next = streams_.begin(); next != streams_.end();) {
    Stream& stream = (next++)->second;
    if (stream.key.stream == per_thread_stream && !stream.has_pending(Queued::anything) &&
        stream.capture == StreamId::none)
      erase(stream);
  }
}

void Streams::release_key(const Stream& stream) {
  recent_by_key_[KeyHash()(stream.key)] = nullptr;
  by_key_.erase(stream.key);
}

void Streams::erase(Stream& stream) {
  for (std::size_t kind = 0; kind < queued_kinds; kind++) {
    if (stream.ticks[kind] > stream.done) pending_[kind].erase(stream.entries[kind]);
  }
  recent_by_id_[raw(stream.id)] = nullptr;
  if (stream.last(Queued::work) > forgotten_work_.tick) forgotten_work_ = {stream.id, stream.last(Queued::work)};
  newly_seen_.push_back(stream.id);
  if (!stream.destroyed) release_key(stream);
  streams_.erase(StreamId{stream.id});
}

void Streams::destroy(Stream& stream) {
  if (!stream.has_pending(Queued::anything)) return erase(stream);
  release_key(stream);
  stream.destroyed = true;
  destroyed_.push_back(stream.id);
  if (destroyed_.size() <= stream_limit) return;
  if (Stream* oldest = edit(destroyed_.front())) erase(*oldest);
  destroyed_.pop_front();
}

void Streams::mark(Stream& stream, Queued what, Tick now) {
  std::list<Stream*>& pending = pending_[raw(what)];
  auto& entry = stream.entries[raw(what)];
  if (stream.has_pending(what)) {
    pending.splice(pending.begin(), pending, entry);
  } else if (now > stream.done) {
    entry = pending.insert(pending.begin(), &stream);
  }
  stream.ticks[raw(what)] = now;
}

void Streams::join(Stream& stream, Stream& earlier) {
  if (!earlier.has_pending(Queued::anything)) return;
  const auto done = [this](Epoch epoch) { return is_done(epoch); };
  earlier.clock.share(earlier.position(), IsDone(done));
  stream.clock.join(stream.id, earlier.position(), earlier.clock, IsDone(done));
}

void Streams::enter(Stream& stream, Tick now) {
  // With one stream there is nothing to be ordered with.
  if (stream.kind != Stream::Kind::non_blocking && (stream.kind != Stream::Kind::legacy || streams_.size() > 1)) {
    ImplicitOrder& order = contexts_[stream.context];
    if (stream.kind == Stream::Kind::legacy) {
      for (const StreamId id : order.ahead_of_legacy) {
        if (Stream* other = edit(id)) {
          other->ahead_of_legacy = false;
          join(stream, *other);
        }
      }
      order.ahead_of_legacy.clear();
    } else {
      if (Stream* legacy = edit(order.legacy)) join(stream, *legacy);
      if (!std::exchange(stream.ahead_of_legacy, true)) order.ahead_of_legacy.push_back(stream.id);
      if (order.ahead_of_legacy.size() > 2 * streams_.size())
        std::erase_if(order.ahead_of_legacy, [this](StreamId id) { return find(id) == nullptr; });
    }
  }
  mark(stream, Queued::anything, now);
}

Position Streams::position_of(Stream& stream, Tick horizon) {
  const auto done = [this](Epoch epoch) { return is_done(epoch); };
  stream.clock.share(stream.position(), IsDone(done));
  return {stream.position(), stream.clock, horizon};
}

void Streams::follow(Stream& stream, const Position& position) {
  const auto done = [this](Epoch epoch) { return is_done(epoch); };
  stream.clock.join(stream.id, position.epoch, position.clock, IsDone(done));
}

void Streams::follow_context(Stream& stream, Handle context) {
  for (Stream* other : pending_[raw(Queued::anything)]) {
    if (other != &stream && other->context == context) join(stream, *other);
  }
}

void Streams::mark_kernel(Stream& stream, std::uint64_t blocks, Tick now) {
  stream.largest_grid = stream.has_pending(Queued::kernel) ? std::max(stream.largest_grid, blocks) : blocks;
  mark(stream, Queued::kernel, now);
}

bool Streams::is_capturing(std::uint32_t thread) const {
  return std::ranges::any_of(capturing_, [&](StreamId id) {
    const Stream* stream = find(id);
    return stream != nullptr && stream->capture == id && stream->capturing_thread == thread;
  });
}

void Streams::join_capture(Stream& stream, StreamId origin) {
  if (std::exchange(stream.capture, origin) == StreamId::none) capturing_.push_back(stream.id);
}

void Streams::end_capture(StreamId origin) {
  std::erase_if(capturing_, [&](StreamId id) {
    Stream* stream = edit(id);
    if (stream != nullptr && stream->capture == origin) stream->capture = StreamId::none;
    return stream == nullptr || stream->capture == StreamId::none;
  });
}

bool Streams::is_capture(StreamId origin) const {
  const Stream* stream = find(origin);
  return stream != nullptr && stream->capture == origin;
}

void Streams::advance(Epoch epoch, Tick horizon) {
  Stream* stream = edit(epoch.stream);
  if (stream == nullptr) return;
  if (epoch.tick > stream->seen) newly_seen_.push_back(stream->id);
  stream->seen = std::max(stream->seen, epoch.tick);
  const Tick done = std::min(epoch.tick, horizon);
  if (done <= stream->done) return;
  for (std::size_t kind = 0; kind < queued_kinds; kind++) {
    if (stream->ticks[kind] > stream->done && stream->ticks[kind] <= done) pending_[kind].erase(stream->entries[kind]);
  }
  stream->done = done;
  if (stream->has_pending(Queued::anything)) return;
  stream->clock = {};
  if (stream->destroyed) erase(*stream);
}

// The position itself comes last, since its stream gives up its clock once it is done.
void Streams::wait_for(Epoch epoch, const Clock& clock, Tick horizon) {
  all_newly_seen_ |= clock.may_follow_all > all_seen_;
  all_seen_ = std::max(all_seen_, clock.may_follow_all);
  // A shared part can have this very stream in it.
  const Clock kept = clock;
  const Epoch origin = kept.shared_origin();
  if (horizon == 0 ? !may_be_seen(origin) : !is_done(origin)) {
    for (const Epoch earlier : kept.shared_part()) advance(earlier, horizon);
  }
  for (const Epoch earlier : kept.own_part()) advance(earlier, horizon);
  advance(epoch, horizon);
}

void Streams::may_have_waited_implicitly(const Stream& stream) {
  const auto found = contexts_.find(stream.context);
  if (found == contexts_.end() || stream.kind == Stream::Kind::non_blocking) return;
  const ImplicitOrder& order = found->second;
  for (const StreamId id : stream.kind == Stream::Kind::legacy ? order.ahead_of_legacy : std::span(&order.legacy, 1)) {
    if (const Stream* other = find(id)) may_have_waited_for(*other);
  }
}

void Streams::wait_for_context(Handle context, Tick horizon) {
  std::vector<std::pair<StreamId, Tick>> covered;
  for (const Stream* stream : pending_[raw(Queued::anything)]) {
    if (stream->context == context || stream->context == Handle{} || context == Handle{}) {
      covered.emplace_back(stream->id, horizon);
    } else if (std::ranges::count(green_contexts_, stream->context) != 0) {
      covered.emplace_back(stream->id, 0);
    }
  }
  for (const auto& [id, certain_until] : covered) {
    if (const Stream* stream = find(id)) wait_for(*stream, certain_until);
  }
}

void Streams::forget_context(Handle context) {
  wait_for_context(context, UINT64_MAX);
  for (auto next = streams_.begin(); next != streams_.end();) {
    Stream& stream = (next++)->second;
    if (stream.context == context) erase(stream);
  }
  contexts_.erase(context);
}

bool Streams::is_done(Epoch epoch) const {
  const Stream* stream = find(epoch.stream);
  return stream == nullptr || epoch.tick <= stream->done;
}

bool Streams::may_be_seen(Epoch epoch) const {
  const Stream* stream = find(epoch.stream);
  return stream == nullptr || epoch.tick <= std::max(stream->seen, all_seen_);
}

bool Streams::certainly_precedes(Epoch epoch, const Stream& later) const {
  return follows(later, epoch) || is_done(epoch);
}

// A stream that waits for a value may be released by any other work.
bool Streams::may_precede(Epoch epoch, const Stream& later) const {
  return follows(later, epoch) || epoch.tick <= later.clock.may_follow_all || may_be_seen(epoch) ||
         later.has_pending(Queued::value_wait);
}

template <class Stop>
bool Streams::search_unordered(Queued what, const Call& call, const Stop& stop) const {
  const std::list<Stream*>& pending = pending_[raw(what)];
  if (pending.empty()) return false;
  const Stream* own = find(call);
  const Stream::Kind kind = own != nullptr ? own->kind : default_kind(call);
  const Handle context = own != nullptr ? own->context : call.context;
  const Stream* legacy = kind == Stream::Kind::blocking ? legacy_of(context) : nullptr;
  std::size_t searched = 0;
  return std::ranges::any_of(pending, [&](const Stream* other) {
    const Epoch epoch{other->id, other->last(what)};
    const bool ordered = implicitly_ordered(kind, context, *other) || (own != nullptr && follows(*own, epoch)) ||
                         (legacy != nullptr && follows(*legacy, epoch));
    return (!ordered && stop(*other)) || ++searched > search_limit;
  });
}

bool Streams::concurrent(Queued what, const Call& call) const {
  return search_unordered(what, call, [](const Stream& /*other*/) { return true; });
}

bool Streams::concurrent_on_device(Queued what, const Call& call) const {
  const Stream* own = find(call);
  const int device = own != nullptr ? own->device : call.device;
  return search_unordered(what, call, [&](const Stream& other) { return other.may_be_on(device); });
}

// A green context has only some of the multiprocessors.
std::uint64_t Streams::blocks_beside(const Call& call) const {
  std::uint64_t blocks = 0;
  const bool unknown = search_unordered(Queued::kernel, call, [&](const Stream& other) {
    if (other.may_be_on(call.device)) blocks = plus(blocks, other.largest_grid);
    return !green_contexts_.empty();
  });
  return unknown ? UINT64_MAX : blocks;
}

bool Streams::ahead(Queued what, const Call& call) const {
  const Stream* own = find(call);
  if (own != nullptr && own->has_pending(what)) return true;
  const Stream::Kind kind = own != nullptr ? own->kind : default_kind(call);
  const Handle context = own != nullptr ? own->context : call.context;
  std::size_t searched = 0;
  return kind != Stream::Kind::non_blocking && std::ranges::any_of(pending_[raw(what)], [&](const Stream* other) {
           return implicitly_ordered(kind, context, *other) || ++searched > search_limit;
         });
}

bool Streams::is_ahead(const Stream& stream, const Call& call) const {
  const Stream* own = find(call);
  if (own == nullptr) return implicitly_ordered(default_kind(call), call.context, stream);
  return own == &stream || implicitly_ordered(own->kind, own->context, stream);
}

// A green context runs beside its primary one.
bool Streams::has_kernel_of_other_context(const Call& call) const {
  const std::list<Stream*>& latest = pending_[raw(Queued::kernel)];
  const auto is_other = [&](const Stream* other) {
    return other->context != call.context && other->device == call.device;
  };
  return green_contexts_.empty() &&
         std::any_of(latest.begin(),
                     std::next(latest.begin(), static_cast<std::ptrdiff_t>(std::min(latest.size(), search_limit))),
                     is_other);
}

bool Streams::queued_beside(Queued what, Epoch epoch, int device) const {
  return std::ranges::any_of(streams_, [&](const auto& entry) {
    return entry.second.last(what) > epoch.tick && entry.second.may_be_on(device) && !follows(entry.second, epoch);
  });
}

}  // namespace cuaudit::state
