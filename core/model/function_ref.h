// A callable that is only borrowed, as C++26's std::function_ref is: it allocates nothing and must outlive this.
#pragma once

namespace cuaudit {

template <class Signature>
class FunctionRef;

template <class Result, class... Parameters>
class FunctionRef<Result(Parameters...)> {
 public:
  template <class Callable>
  explicit FunctionRef(const Callable& callable)
      : callable_(&callable), run_([](const void* it, Parameters... arguments) -> Result {
          return (*static_cast<const Callable*>(it))(arguments...);
        }) {}

  Result operator()(Parameters... arguments) const { return run_(callable_, arguments...); }

 private:
  const void* callable_;
  Result (*run_)(const void*, Parameters...);
};

}  // namespace cuaudit
