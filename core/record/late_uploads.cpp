#include "core/record/late_uploads.h"

#include <algorithm>
#include <mutex>

namespace cuaudit::record {

void LateUploads::add(const Call& upload, std::shared_ptr<probe::KernelDigest> digest,
                      std::shared_ptr<probe::Scratch> scratch) {
  const std::lock_guard guard(lock_);
  if (StreamKey::of(upload) != stream_) launch_held();
  const auto& copy = std::get<Copy>(upload.operation);
  stream_ = StreamKey::of(upload);
  scratch_ = std::move(scratch);
  held_.push_back(std::move(digest));
  held_destinations_.push_back(copy.to.span(copy.shape));
  if (run_.size() <= probe::job_limit) run_.push_back(upload.site);
  in_run_ = true;
  // Only its own thread can queue work in a thread's default stream.
  if (run_.size() >= probe::job_limit || !followed_.contains(upload.site) || upload.stream == per_thread_stream)
    launch_held();
}

bool LateUploads::may_continue_run(const Call& call) const {
  const auto* copy = std::get_if<Copy>(&call.operation);
  if (copy == nullptr || call.is_async() || StreamKey::of(call) != stream_ ||
      copy->from.declared != DeclaredKind::host || copy->to.declared != DeclaredKind::device)
    return false;
  const Range destination = copy->to.span(copy->shape);
  return std::ranges::none_of(held_destinations_, [&](Range each) { return each.overlaps(destination); });
}

void LateUploads::before_work(const Call& call) {
  if (in_run_) {
    const std::lock_guard guard(lock_);
    if (!may_continue_run(call)) end_run();
  }
  sole_stream_.await(StreamKey::of(call));
}

void LateUploads::before_wait() {
  if (!in_run_) return;
  const std::lock_guard guard(lock_);
  end_run();
}

void LateUploads::before_other_call() {
  before_wait();
  sole_stream_.await();
}

void LateUploads::end_run() {
  launch_held();
  if (run_.empty()) return;
  if (run_.size() <= probe::job_limit) {
    followed_.insert(run_.begin(), run_.end() - 1);
    followed_.erase(run_.back());
  } else {
    for (const SiteId site : run_) followed_.erase(site);
  }
  run_.clear();
  in_run_ = false;
}

void LateUploads::launch_held() {
  if (held_.empty()) return;
  const probe::InContext in_context(*probe::driver(), scratch_->home.context);
  probe::ProbeStream stream{scratch_, as_pointer<CUstream>(stream_.stream),
                            in_context ? probe::Placement::in_stream : probe::Placement::nowhere};
  probe::KernelDigest::launch(held_, stream);
  const auto has_run = [digests = std::exchange(held_, {})] {
    return std::ranges::all_of(digests, &probe::KernelDigest::ready);
  };
  sole_stream_.note(stream_, std::move(scratch_), has_run);
  held_destinations_.clear();
}

}  // namespace cuaudit::record
