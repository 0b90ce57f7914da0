#pragma once

#include <span>
#include <string>

#include "backend/tilelang/script.h"

namespace rewarp::tilelang {

/// A variable that the block's number gives, and how many values it has.
struct Digit {
  std::string name;
  std::string count;
};

/// Opens what runs once for each value of the digits, of which the last varies fastest.
Script openBlocks(std::span<const Digit> digits, const std::string& buffers, Dialect dialect);

/// The kernel that has `body` inside what `head` has opened.
Kernel finish(const Signature& signature, const std::string& name, const Script& head, const Script& body);

}  // namespace rewarp::tilelang
