// An asynchronous copy uses pageable memory, and so is not asynchronous.
#include "core/rules/all.h"

namespace cuaudit::rules {
namespace {

constexpr Bytes worth_pinning = 4096;

class PageableAsync final : public Check {
  void on_transfer(RuleContext& context, const Transfer& transfer) override {
    if (!context.call.succeeded() || !context.call.is_async() || transfer.bytes() < worth_pinning) return;
    if (!transfer.any_end([](const BoundEndpoint& end) { return is_pageable(end.end.pointer.memory); })) return;
    context.raise({Rule::pageable_async, facts::PageableAsync{transfer.kind()}});
  }
};

}  // namespace

constinit const RuleDefinition pageable_async{
    .explanation =
        {
            .summary = "An asynchronous copy of 4 KiB or more uses pageable memory.",
            .details = "The result is right, but the copy does not overlap with the host.",
            .faulty = "float* in = new float[n];\n"
                      "cudaMemcpyAsync(d, in, bytes, cudaMemcpyHostToDevice, s);\n",
            .fixed = "cudaMallocHost(&in, bytes);\n"
                     "cudaMemcpyAsync(d, in, bytes, cudaMemcpyHostToDevice, s);\n",
        },
    .make = make<PageableAsync>,
};

}  // namespace cuaudit::rules
