#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "frontend/cuda/clang_command.h"

/// Which of a compilation's flags its prelude is compiled with. The fewer, the more builds share one prelude.
namespace rewarp::frontend {

using MacroNames = std::set<std::string, std::less<>>;

class PreludeFlags {
 public:
  PreludeFlags(const Arguments& flags, const std::vector<std::string>& headers);

  /// Whether the headers are a library's, found through -isystem. Only the macros that they test matter to those.
  bool areOfLibrary() const { return owner_ == Owner::Library; }

  Arguments get() const;

  /// Keeps the definitions of these macros too. Returns whether that adds any.
  bool keep(const MacroNames& names);

 private:
  enum class Owner : uint8_t { Rewarp, Library, Caller };

  void add(const std::string& flag);
  bool matters(const std::string& macro) const;

  Owner owner_;
  Arguments flags_;
  std::map<std::string, std::string> macros_;  ///< The last -D or -U of each.
  MacroNames kept_;
};

/// Every name in an #if, #ifdef or the like of these files.
MacroNames testedMacros(const std::vector<std::filesystem::path>& files);

}  // namespace rewarp::frontend
