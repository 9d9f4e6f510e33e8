// Wording that several rules share.
#pragma once

#include <string>

#include "core/model/text.h"
#include "core/state/state.h"
#include "core/state/work.h"

namespace cuaudit::rules {

using namespace state;  // NOLINT(google-build-using-namespace)

// As the user wrote it: without the driver's "_v2".
std::string_view api_name(Api api);
inline std::string_view api_name(const Call& call) { return api_name(call.api); }

// "kernel `scale(float*, int)`", or "a kernel" if it has no name.
std::string kernel_phrase(std::string_view kernel);

// "upload", "download", "copy" or "fill".
std::string_view noun(Direction direction);
std::string_view noun(const Transfer& transfer);

// "65536 bytes (64.0 KiB)".
std::string exact_size(Bytes bytes);

// "pinned buffer", "heap block", ...
std::string_view block_noun(Memory memory);

// "argument 1 (float*)".
std::string argument_phrase(const Argument& argument);

// "it was launched as <<<64, 256>>>(0x7f0000000000, 100)".
Detail launch_detail(const Launch& launch);

// "digests: source 0123..., destination ... before and ... after".
Detail digest_detail(const Completion& completion);

// Adds the digests of a copy whose ends differ. The level falls if other work could be the reason.
void add_mismatch(Finding& finding, const PendingCopy& copy, const Completion& completion, Verdict verdict,
                  const Streams& streams);

// "cudaMemcpy returned cudaErrorInvalidValue" and the driver's reason; nothing if the call succeeded.
void add_status(Finding& finding, const Call& call);

}  // namespace cuaudit::rules
