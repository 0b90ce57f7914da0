#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "backend/cpu/variant.h"
#include "port/spec/binding.h"

namespace rewarp::port {

/// Changes when a library's functions or their meaning do.
inline constexpr uint32_t kLibraryAbiVersion = 1;

/// What an exported library knows of its kernel: enough to make the binding that `rewarp.load` would.
struct Description {
  std::string program;  ///< In binary form, with the one kernel.
  Node spec;
  std::vector<std::string> assignments;  ///< As Spec::set takes them.
  std::vector<cpu::Variant> variants;

  Binding bind() const;

  /// Only the rewarp that writes these bytes reads them, so they are neither portable nor checked.
  std::string encode() const;
  static Description decode(std::string_view bytes);
};

}  // namespace rewarp::port
