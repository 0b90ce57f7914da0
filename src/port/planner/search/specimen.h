#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "intent/plan/shape.h"
#include "port/verify/workload.h"

namespace rewarp::port::planner {

/// A kernel at the smallest size that is found to work, and its runs in the interpreter there.
class Specimen {
 public:
  struct Run {
    Tensors before;
    Tensors after;
  };

  /// Changes the element of a floating input at these coordinates.
  using Change = std::function<double(size_t tensor, const std::vector<int64_t>& coordinates, double element)>;

  Specimen(const Binding& binding, const RunOptions& options, uint64_t seed);

  /// On data of several kinds, where every result is a number. None if no size works.
  const std::vector<Run>& runs() const { return runs_; }
  /// The results for the first run's input, after a change. None after a fault.
  std::optional<Tensors> rerun(const Change& change) const;

  const intent::Shape& shape() const { return shape_; }
  /// A size in the syntax of plans, which is `small` here and `own` in the spec's launch: a product of parameters and
  /// of the geometry if there is one, and otherwise a number.
  std::string nameSize(int64_t small, int64_t own) const;

 private:
  std::optional<Run> runAt(const SymbolValues& values, const Tensors* start, const Change& change) const;
  std::optional<SymbolValues> findSize() const;

  const Binding& binding_;
  const RunOptions& options_;
  SymbolValues values_;
  intent::Shape shape_;
  std::vector<Run> runs_;
};

}  // namespace rewarp::port::planner
