#pragma once

#include <vector>

#include "ir/program.h"
#include "support/diagnostic.h"

namespace rewarp::ir {

/// Checks types against the op table, scopes, terminators, jump targets and indices. Empty for a valid program.
std::vector<Diagnostic> verify(const Program& program);

}  // namespace rewarp::ir
