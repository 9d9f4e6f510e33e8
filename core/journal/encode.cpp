#include "core/journal/json_mapping.h"

namespace cuaudit::journal {

template <class T>
std::string encode(const T& value) {
  return to_json(value).text();
}

template std::string encode(const ProcessInfo&);
template std::string encode(const Stack&);
template std::string encode(const Unchecked&);
template std::string encode(const Finding&);
template std::string encode(const Event&);
template std::string encode(const LogFraming&);

}  // namespace cuaudit::journal
