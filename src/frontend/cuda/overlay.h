#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "frontend/cuda/clang_command.h"

namespace rewarp::frontend {

/// Files as Clang is to see them: with other contents, but the same names and neighbours.
class Overlay {
 public:
  /// Empty if there is no such file.
  std::string read(const std::string& file) const;
  void replace(const std::string& file, std::string contents);

  /// Writes the contents in `directory`, and gives the command that reads them from there.
  Arguments addTo(Arguments command, const std::filesystem::path& directory) const;

 private:
  std::map<std::string, std::string> contents_;  ///< By absolute path.
};

}  // namespace rewarp::frontend
