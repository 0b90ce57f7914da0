#pragma once

#include <random>
#include <string>

#include "target.h"

namespace rewarp::fuzz {

/// Makes a few changes to the bytes, words, numbers or lines of `input`. New material comes from it and from `seeds`.
std::string mutate(std::string input, const Inputs& seeds, std::mt19937& random);

}  // namespace rewarp::fuzz
