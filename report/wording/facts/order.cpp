// The wording of findings about the order of asynchronous work.
#include "core/model/format.h"
#include "core/model/text.h"
#include "report/wording/facts/terms.h"

namespace cuaudit::report {
namespace {

constexpr const char* wait_first = "wait for the stream, or for an event recorded after the copy, first";
constexpr const char* order_them = "use one stream for both, or order them with an event or cudaStreamSynchronize";

std::string accessor_phrase(const facts::RacingAccess& access) {
  return access.by == facts::Accessor::kernel ? kernel_phrase(access.kernel) : formatted("a {}", name_of(access.by));
}

std::string_view verb(const facts::RacingAccess& access) {
  if (!access.writes) return "reads";
  return access.by == facts::Accessor::kernel && !access.traced ? "may write" : "writes";
}

}  // namespace

Wording word(const Subject& /*subject*/, const facts::SourceChanged& facts) {
  return {formatted("the pinned source changed while its {} was still queued", name_of(facts.transfer)),
          {{"what arrived is not what the buffer held at the call"}, describe_digests(facts.digests)},
          wait_first};
}

Wording word(const Subject& subject, const facts::SourceReleased& facts) {
  return {formatted("the pinned source was released while its {} was still queued", name_of(facts.transfer)),
          {subject.remark(facts.api + " released it", facts.released)},
          wait_first};
}

Wording word(const Subject& /*subject*/, const facts::UnsyncedCopy& facts) {
  return {formatted("the asynchronous download of {} is never waited for", format_size(facts.bytes)),
          {{"the call returns before the data arrives, so the host may read what was there before"}},
          "call cudaStreamSynchronize on its stream before reading the result"};
}

Wording word(const Subject& subject, const facts::UnawaitedOutput& facts) {
  return {.message = formatted("the program never waits for {}, which may write {} memory", kernel_phrase(subject),
                               name_of(facts.memory)),
          .details = {{formatted("{} points into that memory, which is freed or left at exit with no wait or "
                                 "copy after this launch",
                                 argument_phrase(facts.argument))},
                      {"a launch returns before its kernel has run, so the host may have read the old contents"}},
          .help =
              "call cudaDeviceSynchronize or cudaStreamSynchronize before the host reads the result; if the host polls "
              "a flag instead, pass the flag as volatile"};
}

Wording word(const Subject& /*subject*/, const facts::PageableAsync& facts) {
  return {formatted("the asynchronous {} uses pageable memory, so the call holds up the host", name_of(facts.transfer)),
          {},
          "allocate the host buffer with cudaMallocHost"};
}

Wording word(const Subject& subject, const facts::UnfinishedUpload& facts) {
  return {kernel_phrase(subject) + " on a non-blocking stream may start before an upload has ended",
          {subject.remark("an upload from pageable memory returns once its data is staged; it was made",
                          facts.earlier_site)},
          "upload on the kernel's stream, or call cudaStreamSynchronize(0) first"};
}

Wording word(const Subject& subject, const facts::StreamRace& facts) {
  if (facts.later.by == facts::Accessor::free) {
    return {formatted("the buffer is freed while {} that {} it may still be queued", accessor_phrase(facts.earlier),
                      verb(facts.earlier)),
            {subject.remark("that work was queued", facts.earlier_site),
             {"a free of stream-ordered memory waits for no other stream"}},
            "free it with cudaFreeAsync on the stream that uses it last, or wait for that stream first"};
  }
  if (facts.earlier.by == facts::Accessor::allocation) {
    return {formatted("{} uses a buffer that another stream may not have allocated yet", accessor_phrase(facts.later)),
            {subject.remark("the allocation was queued", facts.earlier_site)},
            order_them};
  }
  return {
      formatted("{} {} a buffer that {} on another stream {}, with nothing to order them", accessor_phrase(facts.later),
                verb(facts.later), accessor_phrase(facts.earlier), verb(facts.earlier)),
      {subject.remark("that work was queued", facts.earlier_site),
       {"only the legacy default stream and blocking streams wait for each other"}},
      order_them};
}

Wording word(const Subject& subject, const facts::CopyOverlapsKernel& facts) {
  return {"the copy may still be running when the kernel starts",
          {subject.remark("the kernel was launched", facts.launched)},
          order_them};
}

}  // namespace cuaudit::report
