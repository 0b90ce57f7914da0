#pragma once

#include <set>
#include <string>
#include <utility>

#include "ir/kernel.h"

namespace rewarp::cpu {

/// What code generation made of the user's source, in their words and in the source's order.
using Remarks = std::set<std::pair<ir::Location, std::string>>;

}  // namespace rewarp::cpu
