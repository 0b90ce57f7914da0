#pragma once

#include <memory>
#include <string>

#include "backend/substitute/algebra.h"
#include "backend/substitute/tiles.h"

namespace rewarp::substitute {

/// Computes one output of a specialised plan through BLAS.
class Routine {
 public:
  virtual ~Routine() = default;

  virtual std::string describe() const = 0;
  /// The least extent of its matrices, which bounds how often BLAS uses each element that it loads.
  virtual int64_t reuse() const = 0;
  /// The size of its own tiles.
  virtual runtime::Tunable tunable() const = 0;
  /// Leaves the output unfinished if the deadline passes.
  virtual void run(Arguments arguments, const Job& job) const = 0;
};

/// Each gives null for an output of another form, or one that is also a factor. No axis may be empty, and the routine
/// keeps a reference to the plan.

/// A contraction, which may be added to a multiple of the output's old value.
std::unique_ptr<Routine> matchProduct(const intent::TilePlan& plan, const intent::TilePlan::Output& output);

/// softmax(scale q k) v in f32, full or causal, with the maximum subtracted.
std::unique_ptr<Routine> matchAttention(const intent::TilePlan& plan, const intent::TilePlan::Output& output);

}  // namespace rewarp::substitute
