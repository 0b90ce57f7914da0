#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/program.h"
#include "support/diagnostic.h"

namespace rewarp::ir {

/// Checks types against the op table, scopes, terminators, jump targets and indices. Empty for a valid program.
std::vector<Diagnostic> verify(const Program& program);

struct Flaw {
  std::string message;
  OpId op;  ///< None when a declaration is at fault.
};

/// The first thing wrong with one part of `program`.
std::optional<Flaw> findFlaw(const Program& program, const Kernel& kernel);
std::optional<Flaw> findFlaw(const Program& program, const Global& global);

}  // namespace rewarp::ir
