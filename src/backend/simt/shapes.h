#pragma once

#include <optional>
#include <unordered_map>

#include "analysis/ranges.h"
#include "analysis/uniformity.h"
#include "backend/simt/gang.h"
#include "ir/kernel.h"

namespace rewarp::simt {

/// How a value differs across the lanes of a gang. A span is an aligned run of lanes, at least a vector long.
struct Shape {
  enum class Kind : uint8_t {
    Scalar,     ///< The same within each span.
    Linear,     ///< Within each span, a lane has `stride` more than the one before.
    Predicate,  ///< Comparisons of those two kinds, whose outcome for a whole gang scalar code can often tell.
    Vector,
  };

  Kind kind = Kind::Vector;
  uint32_t span = 1;
  int64_t stride = 0;
  /// Low bits that are zero in each span's first lane.
  uint32_t zeros = 0;
  /// When false, a 32-bit index in it may wrap between lanes, and the stride holds only modulo 2^32. That is enough for
  /// an address: lanes that stay within one object of under 4 GiB are then at the predicted distances from each other.
  bool exact = true;
  /// It comes from loaded data, so lanes are unlikely to turn out equal or consecutive.
  bool irregular = false;
  /// For a vector: what most lanes are expected to have more than the one before, if the arithmetic suggests anything.
  std::optional<int64_t> likelyStride;

  bool isAffine() const { return kind == Kind::Scalar || kind == Kind::Linear; }
  /// For an address: whether it is worth testing at run time for this stride.
  bool mayHaveStride(int64_t bytes) const { return !irregular && likelyStride.value_or(bytes) == bytes; }
};

/// The shapes of the values in a thread loop. A shape other than Vector holds in every race-free run.
class Shapes {
 public:
  Shapes(const ir::Kernel& kernel, const ir::Region& body, Gang gang, const analysis::Ranges& ranges, bool hugeBuffers);

  Shape of(ir::Value value) const { return of(value, control_); }
  bool isUniform(ir::Value value) const { return !control_.varies(value); }
  const analysis::Uniformity& control() const { return control_; }
  Gang gang() const { return gang_; }

  /// Whether each lane has the same amount more than the one before, modulo 2^32, though that may not be a constant.
  bool isEvenlySpaced(ir::Value value, int depth = 0) const;

  /// Whether a linear value's lanes are surely in order, read as signed or as unsigned.
  bool staysInOrder(ir::Value value, bool isSigned) const { return staysInOrder(value, of(value), isSigned); }

 private:
  Shape of(ir::Value value, const analysis::Uniformity& known) const;
  bool staysInOrder(ir::Value value, const Shape& shape, bool isSigned) const;
  Shape infer(const ir::Op& op, const analysis::Uniformity& known) const;
  std::optional<int64_t> guessStride(const ir::Op& op, const analysis::Uniformity& known) const;
  Shape inferWarpOp(const ir::Op& op, const analysis::Uniformity& known) const;
  Shape inferLinear(const ir::Op& op, const Shape& a, const Shape& b) const;
  Shape extend(const ir::Op& op, Shape a) const;
  Shape divide(const Shape& a, uint64_t divisor, bool remainder) const;
  Shape uniform() const { return {.kind = Shape::Kind::Scalar, .span = gang_.threads}; }

  const ir::Kernel& kernel_;
  const Gang gang_;
  const analysis::Ranges& ranges_;
  const bool hugeBuffers_;
  std::unordered_map<ir::Value, Shape> shapes_;
  const analysis::Uniformity control_;
};

}  // namespace rewarp::simt
