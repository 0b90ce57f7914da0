#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rewarp/pipeline.h"

namespace rewarp {

enum class Unary : uint8_t { Neg, Abs, Sqrt, Exp, Log, Sin, Cos, Tanh, Sigmoid, Relu, Gelu };
enum class Binary : uint8_t { Add, Sub, Mul, Div, Min, Max };
enum class Reduction : uint8_t { Sum, Min, Max };
enum class Scan : uint8_t { Inclusive, Exclusive };

struct SortChoice {
  enum class Algorithm : uint8_t { AlreadySorted, Merge, Counting, Radix };

  Algorithm algorithm = Algorithm::AlreadySorted;
  std::string reason;
};

struct AttentionShape {
  uint64_t heads = 1;  ///< Of the whole batch.
  uint64_t queries = 0;
  uint64_t keys = 0;
  uint64_t depth = 0;
  bool isCausal = false;  ///< Query i sees the keys up to i.
};

struct Pattern {
  std::string bytes;
  uint32_t tag = 0;
};

/// The bytes from `begin` up to, and not including, `end`.
struct Match {
  uint32_t tag = 0;
  uint32_t begin = 0;
  uint32_t end = 0;

  bool operator==(const Match&) const = default;
};

/// Standard operations, on any back end; docs/plans.md has the details. Each Argument is an array or a Resident, in
/// row-major order, with fewer than 2^31 elements, which are floats unless said otherwise. Copies are handles to the
/// same compiled kernels, and any number of threads may call at once. A call that is refused has touched no memory.
class REWARP_API Operations {
 public:
  /// `observe` gets the report of each kernel that runs, on the caller's thread.
  static Result<Operations> create(std::string_view backend = "auto", std::function<void(const Report&)> observe = {});

  Result<> map(Unary op, const Argument& x, const Argument& y) const;
  Result<> map(Binary op, const Argument& a, const Argument& b, const Argument& y) const;

  /// These four also take int32_t and uint32_t. `x` has a row for each element of `y`.
  Result<> reduce(Reduction op, const Argument& x, const Argument& y) const;
  /// Running sums.
  Result<> scan(Scan kind, const Argument& x, const Argument& y) const;
  /// In place, and ascending, with -0 before 0 and NaN last. A sample of the keys picks the algorithm.
  Result<SortChoice> sort(const Argument& keys) const;
  /// `rows` and `columns` are those of `x`.
  Result<> transpose(const Argument& x, const Argument& y, uint64_t rows, uint64_t columns) const;

  /// c (m by n) = a (m by k) times b (k by n).
  Result<> matmul(const Argument& a, const Argument& b, const Argument& c, uint64_t m, uint64_t n, uint64_t k) const;
  /// These three work on each row. That of a norm is as long as `weight`.
  Result<> softmax(const Argument& x, const Argument& y, uint64_t columns) const;
  Result<> rmsNorm(const Argument& x, const Argument& weight, const Argument& y, float epsilon = 1e-5F) const;
  Result<> layerNorm(const Argument& x, const Argument& weight, const Argument& bias, const Argument& y,
                     float epsilon = 1e-5F) const;
  /// softmax(q k' / sqrt(depth)) v. `q` and `out` are heads by queries by depth; `k` and `v`, heads by keys by depth.
  Result<> attention(const Argument& q, const Argument& k, const Argument& v, const Argument& out,
                     const AttentionShape& shape) const;

  /// Every match in the bytes of `text`, overlapping ones too, in order of `begin` and then of `patterns`.
  Result<std::vector<Match>> findPatterns(const Argument& text, std::span<const Pattern> patterns) const;

  struct State;

 private:
  explicit Operations(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

}  // namespace rewarp
