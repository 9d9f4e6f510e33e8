// The functions that start a program. They put back the variables that keep it in the audit.
#pragma once

namespace cuaudit::interpose {

// Until this has run, they pass each environment on as it is.
void start_following_children();

}  // namespace cuaudit::interpose
