#pragma once

#include <map>

#include "port/operators/definition/tokens.h"

namespace rewarp::port::operators {

/// Where a file's names are declared, whatever their namespace or class. Nothing is evaluated.
struct Declarations {
  std::multimap<std::string, size_t> functions;  ///< The position of each one's parameters.
  std::multimap<std::string, size_t> variables;  ///< That of each one's type.
  Strings registered;                            ///< The classes that OP_ADD names.
};

Declarations findDeclarations(Cursor& cursor);

}  // namespace rewarp::port::operators
