// The wording of findings about what a buffer holds.
#include "core/model/format.h"
#include "core/model/text.h"
#include "report/wording/facts/terms.h"

namespace cuaudit::report {
namespace {

Wording with_mismatch(Wording wording, const facts::Digests& digests, facts::Race race) {
  wording.details.push_back(describe_digests(digests));
  if (race == facts::Race::likely) {
    wording.details.push_back({"other work, or the program, may have changed an end before it was hashed"});
    wording.help = "to be sure, run the copy with no other work in flight";
  } else if (race == facts::Race::possible) {
    wording.details.push_back(
        {"a kernel on another stream, which nothing orders with this copy, may have written an end"});
  }
  return wording;
}

}  // namespace

Wording word(const Subject& /*subject*/, const facts::CopyHadNoEffect& facts) {
  const std::string copy =
      formatted("the {} of {} reported success", name_of(facts.transfer), format_size(facts.bytes));
  return with_mismatch(
      {copy + ", but its destination did not change", {}, "check the driver and any virtualisation layer"},
      facts.digests, facts.race);
}

Wording word(const Subject& /*subject*/, const facts::CopyCorrupted& facts) {
  Wording wording{formatted("the {} of {} reported success, but its destination differs from its source",
                            name_of(facts.transfer), format_size(facts.bytes)),
                  {},
                  "check that no other thread writes either end during the copy; then check the driver and any "
                  "virtualisation layer"};
  if (const auto& bad = facts.first_bad) {
    wording.details.push_back({bad->size == 1 ? formatted("the first bad byte is at offset {}", raw(bad->begin))
                                              : formatted("the first bad byte is between offsets {} and {}",
                                                          raw(bad->begin), raw(bad->end()))});
  }
  // Only a copy that the host waited for has its first bad byte found exactly.
  if (facts.transfer == facts::TransferKind::download && !(facts.first_bad && facts.first_bad->size == 1)) {
    wording.help =
        "if the host changes the destination before it has waited for the copy, wait first; otherwise " + wording.help;
  }
  return with_mismatch(std::move(wording), facts.digests, facts.race);
}

Wording word(const Subject& /*subject*/, const facts::RedundantCopy& facts) {
  return {formatted("the {} of {} delivers what its destination already holds", name_of(facts.transfer),
                    format_size(facts.bytes)),
          {},
          "move it out of the loop, or copy only when the data has changed"};
}

Wording word(const Subject& subject, const facts::StaleResult& facts) {
  const std::string_view action = name_of(facts.written_as);
  return {formatted("the download returned the bytes that were {} before the launch", action),
          {subject.remark(formatted("they were {}", action), facts.written_at)},
          "make the launch succeed"};
}

Wording word(const Subject& subject, const facts::NeverFetched& facts) {
  return {.message = "nothing was downloaded after this launch",
          .details = {{formatted("the kernel may write the buffer {}, which was never fetched",
                                 origin_phrase(subject, facts.allocated))}},
          .help = "look for a missing cudaMemcpy, deep_copy or `update host`",
          .is_hint = true};
}

Wording word(const Subject& subject, const facts::LostResult& facts) {
  return {"the upload overwrites a kernel's output, which was never fetched",
          {subject.remark("it came from " + kernel_phrase(facts.kernel, subject.label(facts.launched)), facts.launched),
           {"nothing uses the buffer afterwards"}},
          "if this line is meant to fetch the result, swap its pointers and use cudaMemcpyDeviceToHost"};
}

Wording word(const Subject& /*subject*/, const facts::UnwrittenDownload& facts) {
  return {
      formatted("the download returns {} that nothing has written", facts.whole ? "memory" : format_size(facts.bytes)),
      {{formatted("bytes {} to {} are uninitialised", facts.offset, plus(facts.offset, facts.bytes))}},
      facts.given_to_kernel ? "check that the grid and the kernel's bounds cover the whole output"
                            : "check that this is the buffer which the kernel was given"};
}

Wording word(const Subject& subject, const facts::UnwrittenArgument& /*facts*/) {
  return {kernel_phrase(subject) + " is given a buffer that was never filled", {}, "stop when the copy fails"};
}

}  // namespace cuaudit::report
