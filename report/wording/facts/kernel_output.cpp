// The wording of findings about what a kernel wrote.
#include "core/model/format.h"
#include "core/model/text.h"
#include "report/wording/facts/terms.h"
#include "report/wording/phrases.h"

namespace cuaudit::report {
namespace {

std::string launch_phrase(const facts::NumberedLaunch& launch) {
  if (launch.graph) return "a kernel of this graph";
  return launch.kernel.empty() ? "a kernel" : formatted("launch {} of {}", launch.number, kernel_phrase(launch.kernel));
}

std::string_view unit_of(const facts::Elements& elements) {
  return elements.element == Element::unknown ? "byte" : "element";
}

std::uint64_t length_of(const facts::Elements& elements) { return elements.buffer_size / width_of(elements.element); }

std::int64_t index_of(const facts::Elements& elements) { return elements.offset / width_of(elements.element); }

std::string buffer_phrase(const Subject& subject, const facts::Elements& elements) {
  return "the buffer from " + brief_place(subject.place(elements.allocated));
}

// "element 1000 of the buffer from solver.cu:21".
std::string position_phrase(const Subject& subject, const facts::Elements& elements) {
  if (elements.in_pool) return formatted("element {} of its output", index_of(elements));
  return formatted("{} {} of {}", unit_of(elements), index_of(elements), buffer_phrase(subject, elements));
}

Wording finished(const Subject& subject, Wording wording, const facts::NumberedLaunch& launch,
                 std::initializer_list<const facts::Elements*> shown) {
  wording.names_one_launch = true;
  if (!launch.graph) wording.details.push_back(describe_launch(subject, launch.call));
  for (const facts::Elements* elements : shown) {
    if (elements == nullptr || elements->parts.empty()) continue;
    const bool outside = static_cast<Bytes>(elements->offset) >= elements->buffer_size;
    wording.maps.push_back(
        {.title = formatted("{}, {}", buffer_phrase(subject, *elements), format_size(elements->buffer_size)),
         .parts = elements->parts,
         .overrun_before = elements->offset < 0,
         .overrun_after = outside && elements->offset >= 0});
  }
  return wording;
}

Wording hint(std::string message, Remark detail) {
  return {.message = std::move(message),
          .details = {std::move(detail)},
          .help = "run again with --deep",
          .suggests_deep = true};
}

Remark work_beside() { return {"another stream had work running, which may have written them instead"}; }

}  // namespace

Wording word(const Subject& subject, const facts::KernelOverrun& facts) {
  const facts::Elements& written = facts.written;
  const std::string_view side = written.offset < 0 ? "before the start" : "past the end";
  const bool inferred = facts.neighbour != SiteId::none || facts.work_beside;
  Wording wording{facts.earlier ? formatted("something wrote {} of {}, earlier than {}", side,
                                            buffer_phrase(subject, written), launch_phrase(facts.launch))
                                : formatted("{} {}wrote {} of {}", launch_phrase(facts.launch),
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
  if (written.count == 0) wording.help += "; --deep gives the element";
  return finished(subject, std::move(wording), facts.launch, {&written});
}

Wording word(const Subject& subject, const facts::RedzoneInOutput& facts) {
  return finished(subject,
                  {launch_phrase(facts.launch) + " read outside a buffer",
                   {{formatted("{} holds a value of the redzones that --deep puts around buffers",
                               position_phrase(subject, facts.output))}},
                   "check the indices of the kernel's first and last threads"},
                  facts.launch, {&facts.output});
}

Wording word(const Subject& subject, const facts::UninitializedInput& facts) {
  const facts::Elements& output = facts.output;
  const facts::Elements& unset = facts.input ? *facts.input : output;
  Wording wording{formatted("{} very likely reads {}, which nothing had {}", launch_phrase(facts.launch),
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
        "--deep fills new memory with NaNs and huge numbers, and the launch left {} from them, the first at {}",
        counted(output.count, "value that derives", "values that derive"), position_phrase(subject, output))});
  }
  if (facts.downloaded != SiteId::none)
    wording.details.push_back(subject.remark("they reached the host", facts.downloaded));
  wording.details.push_back(
      {"without --deep that memory holds zeros or old data, so the result differs from this run's"});
  wording.help =
      facts.input ? "upload or compute that buffer first" : "clear the buffer with cudaMemset before the launch";
  return finished(subject, std::move(wording), facts.launch, {facts.input ? &*facts.input : nullptr, &output});
}

Wording word(const Subject& subject, const facts::PartialWrite& facts) {
  const facts::Elements& unwritten = facts.unwritten;
  const facts::LaunchCall& call = facts.launch.call;
  Wording wording{formatted("{} left {} of the {} of {} unwritten", launch_phrase(facts.launch), unwritten.count,
                            counted(length_of(unwritten), unit_of(unwritten)), buffer_phrase(subject, unwritten))};
  wording.details.push_back({formatted("the first is {} {}", unit_of(unwritten), index_of(unwritten))});
  if (!facts.launch.graph) {
    wording.details.push_back(
        {formatted("the grid has {}{}", counted(times(call.grid.volume(), call.block.volume()), "thread"),
                   facts.short_grid ? ", as many as the elements that were written" : "")});
  }
  wording.details.push_back(subject.remark("the unwritten part is used", facts.used));
  wording.help = facts.short_grid ? "round the number of blocks up" : "check the grid and the kernel's bounds test";
  return finished(subject, std::move(wording), facts.launch, {&unwritten});
}

Wording word(const Subject& subject, const facts::NotANumber& facts) {
  Wording wording{formatted("{} {}first wrote {}, at {}", launch_phrase(facts.launch),
                            facts.work_beside || facts.nans_nearby ? "probably " : "", facts.made_nan ? "inf" : "NaN",
                            position_phrase(subject, facts.first))};
  wording.details.push_back({facts.first.in_pool ? "it left that in " + counted(facts.first.count, "element")
                                                 : formatted("it left that in {} of the {}", facts.first.count,
                                                             counted(length_of(facts.first), "element"))});
  if (facts.nans_nearby) wording.details.push_back({"older NaNs lay in the same pool, and may have been its input"});
  if (facts.made_nan)
    wording.details.push_back(
        subject.remark("NaN followed in " + launch_phrase(*facts.made_nan), facts.made_nan->site));
  const std::string nans = counted(facts.count, "NaN");
  wording.details.push_back(facts.downloaded != SiteId::none
                                ? subject.remark(nans + " reached the host", facts.downloaded)
                                : Remark{nans + " reached managed memory"});
  if (facts.work_beside) wording.details.push_back(work_beside());
  wording.help = facts.made_nan ? "look for an overflow or a division by zero"
                                : "look for 0 / 0, an overflow, or the root or logarithm of a negative number; under "
                                  "--deep, a read outside a buffer gives NaN too";
  if (facts.first.in_pool) wording.help += ", and so does one of memory that nothing has set";
  return finished(subject, std::move(wording), facts.launch, {&facts.first});
}

Wording word(const Subject& subject, const facts::EarlyRead& facts) {
  const Element element = facts.read.element;
  const std::string writer = subject.kernel.empty() ? "a download" : kernel_phrase(subject.kernel);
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
  return hint(kernel_phrase(subject.kernel) + " is given an input that nothing has written",
              {"it is " + argument_phrase(facts.argument) + ", which the kernel may not read"});
}

}  // namespace cuaudit::report
