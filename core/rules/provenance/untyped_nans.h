// Follows float32 NaNs through memory whose type no signature gives, as in a framework's pool.
#pragma once

#include "core/rules/provenance/lineage.h"

namespace cuaudit::rules {

// The origin of the NaNs that a launch was given in such memory; null if there are none.
std::shared_ptr<const Origin> untyped_input_nans(const LaunchResult& launch_result);

// Notes where a launch left NaNs. They have the origin `inherited`, if it is not null.
void trace_untyped_launch(const LaunchResult& launch_result, const std::shared_ptr<const Origin>& inherited);

void trace_untyped_copy(const LaunchResult& launch_result);

// Null unless NaNs that were followed lie at that address.
std::shared_ptr<const Origin> origin_of_nan_at(const Contents& buffer, Address address);

}  // namespace cuaudit::rules
