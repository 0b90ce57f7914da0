#pragma once

#include <string_view>

#include "frontend/ptx/syntax.h"

namespace rewarp::ptx {

syntax::Module parseModule(std::string_view text);

/// The text of an `asm`, whose braces need not match.
std::vector<syntax::Statement> parseStatements(std::string_view text);

}  // namespace rewarp::ptx
