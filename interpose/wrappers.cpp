#include "interpose/wrappers.h"

#include <utility>

#include <dlfcn.h>
#include "core/decode/decoders.h"
#include "core/process/process.h"
#include "core/record/recorder.h"

namespace cuaudit::interpose {

constinit thread_local const LinkedRuntime* redirected_from = nullptr;

namespace {

using namespace decode;  // NOLINT(google-build-using-namespace)
using Word = std::uint64_t;

// Makes the call, given the real function. The wrappers with a decoder share one `intercept` through this.
using Forwarding = FunctionRef<int(void*)>;

template <class Forward>
[[gnu::noinline]] int intercept(Api api, bool per_thread, platform::ReturnSlot caller, record::Decoding decode,
                                Forward forward) {
  const LinkedRuntime* runtime = std::exchange(redirected_from, nullptr);
  if (runtime == nullptr) runtime = shared_runtime_for(*caller);
  void* real = runtime != nullptr ? runtime->functions[raw(api)][per_thread ? 1 : 0] : nullptr;
  if (real == nullptr) {
    // The program has a function of that name which the runtime lacks, or found the wrapper by looking the name up.
    real = dlsym(RTLD_NEXT, exported_name(api, per_thread).c_str());
    return real != nullptr ? forward(real) : raw(Status::insufficient_driver);
  }

  record::Recorder* recorder = process::recorder();
  if (recorder == nullptr || !recorder->takes(api)) return forward(real);
  const std::optional<int> forced =
      recorder->enter({api, per_thread, caller, &runtime->facts, runtime->facts.old_batch_abi}, decode);
  return recorder->leave(caller, decode, forced ? *forced : forward(real));
}

template <auto decoder>
constexpr bool is_nothing = false;
template <>
constexpr bool is_nothing<nothing> = true;

template <Api api, bool per_thread, auto decoder>
struct Wrapper;

// The parameters of an API with no decoder: all that the registers hold, and the most that any has on the stack.
struct StackWords {
  std::array<Word, 12> words;
};
using Undecoded = int(Word, Word, Word, Word, Word, Word, StackWords);

[[gnu::noinline]] __attribute__((no_sanitize("address"))) int intercept_undecoded(Api api, bool per_thread,
                                                                                  platform::ReturnSlot caller,
                                                                                  const std::array<Word, 6>& words,
                                                                                  const StackWords& rest) {
  const auto decode = [](decode::Request& /*request*/) {};
  const auto forward = [&](void* real) {
    return reinterpret_cast<Undecoded*>(real)(words[0], words[1], words[2], words[3], words[4], words[5], rest);
  };
  return intercept(api, per_thread, caller, record::Decoding(decode), forward);
}

template <Api api, bool per_thread>
struct Wrapper<api, per_thread, nothing> {
  __attribute__((no_sanitize("address"))) static int call(Word a, Word b, Word c, Word d, Word e, Word f,
                                                          StackWords rest) {
    return intercept_undecoded(api, per_thread, CUAUDIT_RETURN_SLOT(), {a, b, c, d, e, f}, rest);
  }
};

// Six more words than the decoder takes are passed on, whatever they hold. So one wrapper serves the toolkits in which
// an API has more parameters, and a decoder need not list those that it ignores.
template <Api api, bool per_thread, class... Parameters, void (*decoder)(decode::Request&, Parameters...)>
requires(!is_nothing<decoder>) struct Wrapper<api, per_thread, decoder> {
  __attribute__((no_sanitize("address"))) static int call(Parameters... arguments, Word a, Word b, Word c, Word d,
                                                          Word e, Word f) {
    const auto decode = [&](decode::Request& request) { decoder(request, arguments...); };
    const auto forward = [&](void* real) {
      return reinterpret_cast<decltype(&call)>(real)(arguments..., a, b, c, d, e, f);
    };
    return intercept(api, per_thread, CUAUDIT_RETURN_SLOT(), record::Decoding(decode), Forwarding(forward));
  }
};

}  // namespace

// An export is a jump through a pointer, so that its signature can come from the decoder.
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
