#pragma once

#include <string>
#include <string_view>

#include "ir/program.h"
#include "runtime/parameters.h"
#include "support/dim3.h"

namespace rewarp::runtime {

/// The parameters that `rewarp tune` has kept in the cache for one kernel on one device, by block size. The kernel is
/// known by its code, so moving its file or editing a comment loses nothing.
class Tuned {
 public:
  /// `device` differs between any two on which the best parameters could.
  Tuned(std::string_view device, const ir::Program& program, size_t kernel);
  /// For a back end that knows a kernel and its device by a hash of its own.
  explicit Tuned(std::string key) : key_(std::move(key)) {}

  /// Empty where none are kept, or $REWARP_TUNED is 0.
  Parameters find(Dim3 block) const;
  /// Keeping none goes back to the derived ones.
  void keep(Dim3 block, const Parameters& parameters) const;
  /// Leaves what other searches have kept: a kernel's own code and its replacement are tuned apart.
  void replace(Dim3 block, std::span<const Tunable> searched, Parameters best) const;

 private:
  std::string nameOf(Dim3 block) const;
  Parameters read(Dim3 block) const;

  std::string key_;
};

}  // namespace rewarp::runtime
