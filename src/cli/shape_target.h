#pragma once

#include <map>
#include <optional>
#include <string>

#include "cli/console.h"
#include "machine/shape.h"
#include "rewarp/compiler.h"

namespace rewarp::cli {

/// The machine of --shape or $REWARP_SHAPE, which code is to be for. Whatever cannot be is a BadInput Error.
class TargetShape {
 public:
  /// None if neither is given.
  static std::optional<TargetShape> read(const std::string& flag, Console& console);

  const machine::MachineShape& shape() const { return shape_; }

  /// `user` is what wants it, such as "--to asm".
  void require(machine::Kind kind, std::string_view user) const;
  [[noreturn]] void refuse(std::string_view user) const;

  /// Each takes the value of the flag that also chooses it, which must be empty or the same.
  std::string processor(const std::string& given, std::string_view user) const;
  std::string ptxArchitecture(const std::string& given, std::string_view user) const;

  /// Sets the variables by which that back end chooses its code.
  void configure(const std::string& backend, const std::map<std::string, std::string>& options) const;

  /// Throws an Unsupported Error if a block of the program's one kernel is too large for the GPU. In PTX a kernel may
  /// ask for more shared memory than it can declare.
  void requireRoom(const Program& program, uint64_t threads, uint64_t dynamicSharedBytes, bool isPtx) const;

 private:
  std::string agreed(std::string own, const std::string& given, std::string_view flag) const;

  std::string origin_;  ///< Such as "--shape h100.txt".
  machine::MachineShape shape_;
};

}  // namespace rewarp::cli
