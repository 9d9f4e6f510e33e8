// The wording of findings about what a kernel wrote.
#include "core/model/format.h"
#include "core/model/text.h"
#include "report/wording/facts/terms.h"
#include "report/wording/facts/traces.h"
#include "report/wording/phrases.h"

namespace cuaudit::report {
namespace {

std::string tracing_advice(const Subject& subject, std::string_view kernel) {
  return ". To trace it, run: " + trace_command(subject.record.process, kernel, subject.label(subject.finding.site));
}

Remark unread_launch(const Subject& subject, const facts::NumberedLaunch& unread) {
  return subject.remark("small launches are not all summarised, and one may have done it instead; the latest was " +
                            launch_phrase(subject, unread),
                        unread.site);
}

Wording hint(std::string message, Remark detail) {
  return {
      .message = std::move(message), .details = {std::move(detail)}, .help = "run again with --deep", .is_hint = true};
}

Remark work_beside() { return {"another stream had work running, which may have written them instead"}; }

}  // namespace

Wording word(const Subject& subject, const facts::KernelOverrun& facts) {
  if (facts.access) return word_traced(subject, facts, *facts.access);
  const facts::Elements& written = facts.written;
  const std::string_view side = written.offset < 0 ? "before the start" : "past the end";
  const bool inferred = facts.neighbour != SiteId::none || facts.work_beside || facts.unread;
  Wording wording{facts.earlier && !facts.unread
                      ? formatted("something wrote {} of {}, earlier than {}", side, buffer_phrase(subject, written),
                                  launch_phrase(subject, facts.launch))
                      : formatted("{} {}wrote {} of {}", launch_phrase(subject, facts.launch),
                                  inferred ? "probably " : "", side, buffer_phrase(subject, written))};
  const std::string length = counted(length_of(written), unit_of(written));
  if (written.count == 0) {
    wording.details.push_back(
        {formatted("the buffer has {}, and the bytes after it changed during the launch", length)});
  } else {
    const std::int64_t first = index_of(written);
    std::string text = formatted("the buffer has {}, and {} {}", length, unit_of(written), first);
    text += written.bits ? " now holds " + format_number(written.element, *written.bits) : " was written";
    if (written.count > 1)
      text +=
          formatted("; the writes reach {} {}", unit_of(written), first + static_cast<std::int64_t>(written.count) - 1);
    wording.details.push_back({text});
  }
  if (facts.neighbour != SiteId::none)
    wording.details.push_back(
        subject.remark("they belong to a buffer that no kernel was given to write", facts.neighbour));
  if (facts.work_beside && !facts.earlier) wording.details.push_back(work_beside());
  wording.help = facts.earlier
                     ? "check the kernels that reach it through a stored pointer, and the host if it is managed"
                     : "check the kernel's bounds test, and the size that was allocated";
  if (facts.unread) wording.details.push_back(unread_launch(subject, *facts.unread));
  if (!facts.earlier && !facts.launch.graph)
    wording.help += tracing_advice(subject, facts.unread ? "" : subject.kernel);
  return with_launch(subject, std::move(wording), facts.launch, {&written});
}

Wording word(const Subject& subject, const facts::RedzoneInOutput& facts) {
  return with_launch(
      subject,
      {launch_phrase(subject, facts.launch) + " read outside a buffer",
       {{formatted("{} holds a value of the redzones that --deep puts around buffers",
                   position_phrase(subject, facts.output))}},
       "check the indices of the kernel's first and last threads" + tracing_advice(subject, subject.kernel)},
      facts.launch, {&facts.output});
}

Wording word(const Subject& subject, const facts::UninitializedInput& facts) {
  if (facts.access) return word_traced(subject, facts, *facts.access);
  const facts::Elements& output = facts.output;
  const facts::Elements& unset = facts.input ? *facts.input : output;
  Wording wording{formatted("{} very likely reads {}, which nothing had {}", launch_phrase(subject, facts.launch),
                            buffer_phrase(subject, unset), facts.input ? "filled" : "set")};
  if (facts.input) {
    wording.details.push_back({formatted("{} of its {} were unset, from {} {}", unset.count,
                                         counted(length_of(unset), unit_of(unset)), unit_of(unset), index_of(unset))});
  }
  if (facts.unchanged) {
    wording.details.push_back(
        {"--deep fills new memory with NaNs, and the launch left them as they were; atomic sums of doubles do that, "
         "and so does a kernel that never writes the buffer"});
  } else {
    wording.details.push_back({formatted(
        "--deep fills new memory with NaNs, and the launch left {} from them, the first at {}",
        counted(output.count, "value that derives", "values that derive"), position_phrase(subject, output))});
  }
  if (facts.downloaded != SiteId::none)
    wording.details.push_back(subject.remark("they reached the host", facts.downloaded));
  wording.details.push_back(
      {"without --deep that memory holds zeros or old data, so the result differs from this run's"});
  wording.help =
      facts.input ? "upload or compute that buffer first" : "clear the buffer with cudaMemset before the launch";
  return with_launch(subject, std::move(wording), facts.launch, {facts.input ? &*facts.input : nullptr, &output});
}

Wording word(const Subject& subject, const facts::PartialWrite& facts) {
  const facts::Elements& unwritten = facts.unwritten;
  const facts::LaunchCall& call = facts.launch.call;
  Wording wording{formatted("{} left {} of the {} of {} unwritten", launch_phrase(subject, facts.launch),
                            unwritten.count, counted(length_of(unwritten), unit_of(unwritten)),
                            buffer_phrase(subject, unwritten))};
  wording.details.push_back({formatted("the first is {} {}", unit_of(unwritten), index_of(unwritten))});
  if (!facts.launch.graph) {
    wording.details.push_back(
        {formatted("the grid has {}{}", counted(times(call.grid.volume(), call.block.volume()), "thread"),
                   facts.short_grid ? ", and it ends before the kernel's writes do" : "")});
  }
  wording.details.push_back(subject.remark("the unwritten part is used", facts.used));
  wording.help = facts.short_grid ? "round the number of blocks up, and check which axis is which"
                                  : "check the grid and the kernel's bounds test";
  return with_launch(subject, std::move(wording), facts.launch, {&unwritten});
}

Wording word(const Subject& subject, const facts::NotANumber& facts) {
  const bool is_doubtful = facts.work_beside || facts.nans_nearby || facts.unread;
  Wording wording{formatted("{} {} {}, at {}", launch_phrase(subject, facts.launch),
                            is_doubtful ? "probably made" : "first wrote", facts.made_nan ? "inf" : "NaN",
                            position_phrase(subject, facts.first))};
  wording.details.push_back({facts.first.in_pool ? "it left that in " + counted(facts.first.count, "element")
                                                 : formatted("it left that in {} of the {}", facts.first.count,
                                                             counted(length_of(facts.first), "element"))});
  if (facts.nans_nearby)
    wording.details.push_back(
        {"an input was not read beforehand or has no known type, and may have held them already"});
  if (facts.unread) wording.details.push_back(unread_launch(subject, *facts.unread));
  if (facts.made_nan)
    wording.details.push_back(
        subject.remark("NaN followed in " + launch_phrase(subject, *facts.made_nan), facts.made_nan->site));
  const std::string nans = counted(facts.count, "NaN");
  wording.details.push_back(facts.downloaded != SiteId::none
                                ? subject.remark(nans + " reached the host", facts.downloaded)
                                : Remark{nans + " reached managed memory"});
  if (facts.work_beside) wording.details.push_back(work_beside());
  wording.help = facts.made_nan ? "look for an overflow or a division by zero"
                                : "look for 0 / 0, an overflow, or the root or logarithm of a negative number";
  if (!facts.traced && !facts.launch.graph) {
    wording.help += "; under --deep, a read outside a buffer or of memory that nothing wrote gives NaN too" +
                    tracing_advice(subject, facts.unread ? "" : subject.kernel);
  }
  return with_launch(subject, std::move(wording), facts.launch, {&facts.first});
}

Wording word(const Subject& subject, const facts::EarlyRead& facts) {
  const Element element = facts.read.element;
  const std::string writer = subject.kernel.empty() ? "a download" : kernel_phrase(subject);
  const std::string change =
      element == Element::unknown
          ? "the bytes there changed after this read"
          : formatted("it held {} then, and {} afterwards", format_number(element, facts.read.bits.value_or(0)),
                      format_number(element, facts.written));
  return {
      .message = formatted("the host reads {} before {} has written it", position_phrase(subject, facts.read), writer),
      .details = {{change},
                  subject.remark(subject.kernel.empty() ? "the download was queued" : "the kernel was launched",
                                 facts.queued),
                  {"--deep then waited for that work, so the rest of this run may have seen its results"}},
      .help = "wait for the stream or the device before this read",
      .names_one_launch = true};
}

Wording word(const Subject& subject, const facts::NansInDownload& facts) {
  return hint(
      "a download holds NaNs",
      subject.remark(formatted("it has at least {}, the first at element {}; its buffer was last given to a kernel",
                               facts.count, facts.first),
                     facts.launched));
}

Wording word(const Subject& subject, const facts::ZerosInDownload& facts) {
  return hint("a download of a kernel's output starts with nothing but zeros",
              subject.remark("its buffer was last given to a kernel", facts.launched));
}

Wording word(const Subject& subject, const facts::UnwrittenInput& facts) {
  return hint(kernel_phrase(subject) + " is given an input that nothing has written",
              {"it is " + argument_phrase(facts.argument) + ", which the kernel may not read"});
}

}  // namespace cuaudit::report
