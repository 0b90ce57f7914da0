#pragma once

#include <string>
#include <string_view>

#include "ir/program.h"

namespace rewarp::ir {

struct PrintOptions {
  bool locations = true;
};

/// The text form, described in docs/ir.md. Values are numbered in order, so equal programs print alike.
std::string print(const Program& program, PrintOptions options = {});

/// Reads and verifies the text form. Throws a BadInput Error located in `fileName`.
Program parse(std::string_view text, std::string_view fileName = "<ir>");

}  // namespace rewarp::ir
