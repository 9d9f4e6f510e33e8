// The table of APIs, as data. Its rows are in apis.def.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace cuaudit {

namespace trait {
inline constexpr unsigned plain = 0;
inline constexpr unsigned driver = 1U << 0U;
inline constexpr unsigned async = 1U << 1U;           // takes a stream and need not wait for it
inline constexpr unsigned decode_on_exit = 1U << 2U;  // has results, so it is decoded after it returns
inline constexpr unsigned benign_failure = 1U << 3U;  // a query or clean-up, whose failure does no harm by itself
inline constexpr unsigned status_only = 1U << 4U;  // changes no state that the audit follows, so only failures matter
inline constexpr unsigned launches = 1U << 5U;     // starts a kernel
inline constexpr unsigned undecoded = 1U << 6U;    // a row made from CUPTI's headers, whose effect is not known
inline constexpr unsigned frequent = 1U << 7U;  // called so often that it gets no CUPTI callback and no line in a log
inline constexpr unsigned polls = 1U << 8U;     // "not ready" is an answer from it, and no failure
}  // namespace trait

enum class Api : std::uint16_t {
#define RUNTIME(name, variant, decoder, traits) api_##name,
#define DRIVER(name, decoder, traits) api_##name,
#include "core/model/apis.def"
};

struct ApiInfo {
  Api id;
  std::string_view name;
  unsigned traits;

  [[nodiscard]] constexpr bool has(unsigned wanted) const { return (traits & wanted) != 0; }
};

// The last row stands for a name that a log holds and this build does not know.
inline constexpr Api unlisted_api = Api::api_cuUnlistedFunction;
inline constexpr std::size_t api_count = static_cast<std::size_t>(unlisted_api) + 1;

extern const std::array<ApiInfo, api_count> api_table;

inline const ApiInfo& info(Api api) { return api_table.at(static_cast<std::size_t>(api)); }

// As the user wrote it: without the driver's "_v2".
inline std::string_view api_name(Api api) { return info(api).name.substr(0, info(api).name.rfind("_v")); }

// Takes an exported name, with or without _ptds or _ptsz. Null if the table lacks it.
const ApiInfo* api_named(std::string_view name);

constexpr bool is_per_thread_variant(std::string_view name) {
  return name.ends_with("_ptds") || name.ends_with("_ptsz");
}

}  // namespace cuaudit
