#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "port/spec/spec.h"

namespace rewarp::port {

/// Values of a spec's shape symbols, in the order of Spec::shapeSymbols.
using Size = std::vector<int64_t>;

/// The sizes at which a spec can be launched.
class Sizes {
 public:
  /// The spec must be complete, and outlive this.
  explicit Sizes(const Spec& spec);

  /// The spec's own.
  const Size& user() const { return user_; }
  const std::string& name(size_t axis) const { return spec_.symbols[symbols_[axis]].name; }
  SymbolValues valuesAt(const Size& size) const;

  /// A size that should cost `factor` times less, if `size` can shrink that far. It removes blocks before it changes
  /// what a block does, and keeps what it can of each symbol's powers of two, as kernels often rely on both.
  Size shrink(Size size, double factor) const;

  /// Values below the user's at which kernels tend to break: a lone element, part of a warp, one past a warp or a
  /// block, and one short of `base`.
  std::vector<int64_t> edgeValues(size_t axis, int64_t base) const;

 private:
  /// None where the launch has no value.
  std::optional<uint64_t> blocksAt(const Size& size) const;

  const Spec& spec_;
  std::vector<size_t> symbols_;
  Size user_;
};

/// Guesses what a kernel needs of a symbol, such as "a multiple of 4". It works when the symbol is `good`, and fails
/// when it is any of `bad`; `works` tries another value.
std::string inferPrecondition(int64_t good, const std::vector<int64_t>& bad, const std::function<bool(int64_t)>& works);

}  // namespace rewarp::port
