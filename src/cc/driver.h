#pragma once

#include <string>
#include <vector>

namespace rewarp::cc {

/// Does what nvcc would with these arguments, prints any errors, and returns the exit status. See docs/cc.md.
int drive(const std::vector<std::string>& arguments);

}  // namespace rewarp::cc
