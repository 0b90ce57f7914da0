#pragma once

#include <string>
#include <string_view>

#include "cc/invocation.h"

namespace rewarp::cc {

/// A Makefile's rule by which `target` depends on `files`: a source, and then its headers.
std::string makeRule(const std::string& target, const Words& files, const Invocation& invocation);

/// What the one rule that a compiler has written depends on.
Words prerequisitesOf(std::string_view rule);

}  // namespace rewarp::cc
