// The phrases that several kinds of finding share.
#pragma once

#include <string>
#include <string_view>

#include "report/wording/facts/wording.h"

namespace cuaudit::report {

// "kernel `scale(float*)`", or "a kernel". The second is for the finding's own.
std::string kernel_phrase(std::string_view kernel, const SiteLabel& label = {});
std::string kernel_phrase(const Subject& subject);

// "from main.cu:21", behind the buffer's name if it has one.
std::string origin_phrase(const Subject& subject, SiteId allocated);

// "4096 bytes (4.0 KiB)".
std::string exact_size(Bytes bytes);

std::string_view block_noun(Memory memory);

// "argument 2 (float*)".
std::string argument_phrase(const Argument& argument);

// "<<<4, 256>>>".
std::string chevrons(Dim3 grid, Dim3 block, Bytes shared);

std::string scalar_value(const Argument& argument);

// Runs the process again, and traces every launch of that kernel; of all kernels if it is empty.
std::string trace_command(const ProcessInfo& process, std::string_view kernel, const SiteLabel& label);

// "thread 3 of block (0, 2)".
std::string thread_phrase(const KernelAccess& access, const facts::LaunchCall& launch);

// "read", "wrote" or "atomically updated".
std::string_view past_tense(AccessKind does);

// "launch 3 of kernel `scale(float*)`".
std::string launch_phrase(const Subject& subject, const facts::NumberedLaunch& launch);

// "element" or "byte", the index of the first, and the length of their buffer in that unit.
std::string_view unit_of(const facts::Elements& elements);
std::int64_t index_of(const facts::Elements& elements);
std::uint64_t length_of(const facts::Elements& elements);

// "the buffer from solver.cu:21", and "element 1000 of" it.
std::string buffer_phrase(const Subject& subject, const facts::Elements& elements);
std::string position_phrase(const Subject& subject, const facts::Elements& elements);

// Adds the launch's arguments, and a map of each of those buffers.
Wording with_launch(const Subject& subject, Wording wording, const facts::NumberedLaunch& launch,
                    std::initializer_list<const facts::Elements*> shown);

// The configuration and the arguments. A pointer is shown as its buffer: "[4.0 KiB from main.cu:12] + 64".
Remark describe_launch(const Subject& subject, const facts::LaunchCall& launch);

Remark describe_digests(const facts::Digests& digests);

}  // namespace cuaudit::report
