// The runtime's callbacks for launches, events, streams and the last error, which slow those calls and add nothing to
// what a wrapper sees. They stay off until there is a sign that calls can get past the wrappers: a library is opened in
// a way that allows it, or CUPTI shows a runtime call or a launch outside any wrapped call. If that call's own callback
// is still off, the driver call inside it has the same arguments and status, or there is no error to read yet.
#pragma once

#include <functional>
#include <string_view>

namespace cuaudit::cupti {

// Takes CUPTI's name for a callback.
bool can_defer(std::string_view name);

// Takes the arguments of the program's dlopen.
bool lets_calls_past_wrappers(std::string_view file, int flags);

// `enable` is run once, at the first sign. If there has been one already, that is now.
void defer_callbacks(std::function<void()> enable);
void enable_deferred_callbacks();

}  // namespace cuaudit::cupti
