#pragma once

#include <string>

#include "support/diagnostic.h"

namespace rewarp::port {

/// Something that an analysis has found to hold one kernel back. No hint changes the code.
struct Hint {
  std::string kind;  ///< Such as "vector_load".
  std::string text;
  SourceLocation location;
  std::string analysis;
  /// The file that the finding is about, and the SHA-256 of its contents. Empty where there is none.
  std::string document;
  std::string sha256;
};

}  // namespace rewarp::port
