#include "interpose/wrappers.h"

#include <utility>

#include <dlfcn.h>
#include "core/decode/decoders.h"
#include "core/process/process.h"
#include "core/record/recorder.h"
#include "interpose/stack_words.h"

namespace cuaudit::interpose {

constinit thread_local const LinkedRuntime* redirected_from = nullptr;

namespace {

using namespace decode;  // NOLINT(google-build-using-namespace)

// All that the registers hold is passed on, and the most that any API has on the stack. So one wrapper serves the
// toolkits in which an API has more parameters, and a decoder need not list those that it ignores.
using RuntimeWords = StackWords<12>;
using AnyCall = int(Word, Word, Word, Word, Word, Word, RuntimeWords);

constinit thread_local decode::Request* being_decoded = nullptr;

// Called with the words of the API's own call, it gives the decoder its typed arguments.
template <auto decoder>
struct Decoder;

template <class... Parameters, void (*decoder)(decode::Request&, Parameters...)>
struct Decoder<decoder> {
  static int call(Parameters... arguments) {
    decoder(*being_decoded, arguments...);
    return 0;
  }
};

[[gnu::noinline]] int intercept(Api api, bool per_thread, platform::ReturnSlot caller, void* decoder,
                                const std::array<Word, 6>& words, const RuntimeWords& on_stack) {
  const LinkedRuntime* runtime = std::exchange(redirected_from, nullptr);
  const RuntimeWords rest = readable_part(on_stack);
  const auto forward = [&](void* function) {
    return reinterpret_cast<AnyCall*>(function)(words[0], words[1], words[2], words[3], words[4], words[5], rest);
  };
  if (runtime == nullptr) runtime = shared_runtime_for(*caller);
  void* real = runtime != nullptr ? runtime->functions[raw(api)][per_thread ? 1 : 0] : nullptr;
  if (real == nullptr) {
    // The program has a function of that name which the runtime lacks, or found the wrapper by looking the name up.
    real = dlsym(RTLD_NEXT, exported_name(api, per_thread).c_str());
    return real != nullptr ? forward(real) : raw(Status::insufficient_driver);
  }
  record::Recorder* recorder = process::recorder();
  if (recorder == nullptr || !recorder->takes(api, caller)) return forward(real);
  const auto decode = [&](decode::Request& request) {
    being_decoded = &request;
    forward(decoder);
  };
  const std::optional<int> forced = recorder->enter(
      {api, per_thread, caller, &runtime->facts, runtime->facts.old_batch_abi}, record::Decoding(decode));
  return recorder->leave(caller, record::Decoding(decode), forced ? *forced : forward(real));
}

template <Api api, bool per_thread, auto decoder>
struct Wrapper {
  __attribute__((no_sanitize("address"))) static int call(Word a, Word b, Word c, Word d, Word e, Word f,
                                                          RuntimeWords rest) {
    return intercept(api, per_thread, CUAUDIT_RETURN_SLOT(), reinterpret_cast<void*>(Decoder<decoder>::call),
                     {a, b, c, d, e, f}, rest);
  }
};

}  // namespace

// An export is a jump through a pointer, since its signature is not the one that the runtime declares.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define EXPORT(symbol, name, per_thread, decoder)                                      \
  extern "C" [[gnu::used]] constinit auto* const cuaudit_##symbol =                    \
      &Wrapper<Api::api_##name, per_thread, decoder>::call;                            \
  asm(".pushsection .text\n.globl " #symbol "\n.type " #symbol ", @function\n" #symbol \
      ":\nendbr64\njmp *cuaudit_" #symbol "(%rip)\n.size " #symbol ", .-" #symbol "\n.popsection");
#define EXPORT_ONLY(name, decoder)
#define EXPORT_PTDS(name, decoder) EXPORT(name##_ptds, name, true, decoder)
#define EXPORT_PTSZ(name, decoder) EXPORT(name##_ptsz, name, true, decoder)
#define RUNTIME(name, variant, decoder, traits) EXPORT(name, name, false, decoder) EXPORT_##variant(name, decoder)
#define DRIVER(name, decoder, traits)
#include "core/model/apis.def"

void* wrapper_for(Api api, bool per_thread) {
  const auto either = [&](auto* plain, auto* own) {
    return per_thread ? reinterpret_cast<void*>(own) : reinterpret_cast<void*>(plain);
  };
  switch (api) {
#define VARIANT_ONLY(name) static_cast<void*>(nullptr)
#define VARIANT_PTDS(name) cuaudit_##name##_ptds
#define VARIANT_PTSZ(name) cuaudit_##name##_ptsz
#define RUNTIME(name, variant, decoder, traits) \
  case Api::api_##name:                         \
    return either(cuaudit_##name, VARIANT_##variant(name));
#define DRIVER(name, decoder, traits)
#include "core/model/apis.def"
    default:
      return nullptr;
  }
}
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace cuaudit::interpose
