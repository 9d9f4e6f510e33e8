// In place of the rest, in a build without the Sanitizer API's headers.
#include "sanitizer/subscriber.h"

namespace cuaudit::sanitizer {

bool subscribe(const std::string& /*option*/) { return false; }

}  // namespace cuaudit::sanitizer
