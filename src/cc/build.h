#pragma once

#include <string>

#include "cc/invocation.h"

namespace rewarp::cc {

/// Takes the inputs as far as the goal, and returns the path of what a link has made.
std::string build(const Invocation& invocation);

}  // namespace rewarp::cc
