// The runtime's callbacks for events, streams and the last error, which slow those calls and add nothing to what a
// wrapper sees. They stay off until some call of a runtime has got past the wrappers. If that is one of these, the
// driver call inside it has the same arguments and status, or there is no error to read yet.
#pragma once

#include <functional>
#include <string_view>

namespace cuaudit::cupti {

// Takes CUPTI's name for a callback.
bool can_defer(std::string_view name);

// `enable` is run by the first later call of `enable_deferred_callbacks`.
void defer_callbacks(std::function<void()> enable);
void enable_deferred_callbacks();

}  // namespace cuaudit::cupti
