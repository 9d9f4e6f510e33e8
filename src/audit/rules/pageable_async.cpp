// An asynchronous copy uses pageable memory, and so is not asynchronous.
#include "audit/phrases.h"
#include "audit/rules/all.h"
#include "model/format.h"

namespace cuaudit::audit {
namespace {

constexpr Bytes worth_pinning = 4096;

class PageableAsync final : public Check {
  void on_transfer(Scene& scene, const Transfer& transfer) override {
    if (!scene.call.succeeded() || !scene.call.is_async() || transfer.bytes() < worth_pinning) return;
    if (!transfer.any_end([](const BoundEnd& end) { return is_pageable(end.end.place.memory); })) return;
    scene.raise({Rule::pageable_async}, [&](Finding& finding) {
      finding.message =
          formatted("the asynchronous {} uses pageable memory, so the call holds up the host", noun(transfer));
      finding.help = "allocate the host buffer with cudaMallocHost";
    });
  }
};

}  // namespace

constinit const RuleDefinition pageable_async{
    .rule = Rule::pageable_async,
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

}  // namespace cuaudit::audit
