// One object of a type for each thread, which is deleted when that thread ends.
//
// It is not a thread_local object: those are destroyed before the static destructors, which may still call CUDA.
#pragma once

#include <pthread.h>

namespace cuaudit::platform {

template <class Object>
class PerThread {
 public:
  // Null until this thread has set one.
  static Object* get() { return own; }

  // Takes ownership. An earlier one is left alone, since after a fork it may be in the middle of its work.
  static void set(Object* object) { pthread_setspecific(key(), own = object); }

 private:
  static pthread_key_t key() {
    static const pthread_key_t only = [] {
      pthread_key_t made{};
      pthread_key_create(&made, [](void* object) {
        delete static_cast<Object*>(object);
        own = nullptr;
      });
      return made;
    }();
    return only;
  }

  static inline constinit thread_local Object* own = nullptr;
};

}  // namespace cuaudit::platform
