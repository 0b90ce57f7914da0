#include <fmt/core.h>

#include <algorithm>

#include "backend/substitute/matrices.h"
#include "backend/substitute/routine.h"
#include "backend/substitute/softmax.h"
#include "support/rounding.h"

namespace rewarp::substitute {
namespace {

using intent::NodeId;
using intent::TilePlan;
using ir::Opcode;
using Kind = TilePlan::Node::Kind;

/// A tile has as many queries as keep its scores within this, and a causal one wastes half a square of that side.
constexpr int64_t kScoresPerTile = 1 << 20;

struct Pattern {
  Contraction scores;  ///< Of the queries, a, and the keys, b.
  TilePlan::Access values;
  intent::AxisId key;
  std::optional<intent::AxisId> upTo;
};

Matrix denseMatrix(float* data, int64_t columns) {
  return {reinterpret_cast<std::byte*>(data), ir::Type::F32, columns, 1};
}

class Attention final : public Routine {
 public:
  Attention(const TilePlan& plan, const Pattern& pattern, const TilePlan::Access& output, const Dimension& queries,
            const Dimension& width)
      : plan_(plan),
        scale_(pattern.scores.scale),
        isCausal_(pattern.upTo.has_value()),
        queries_(queries),
        keys_(dimensionOf(plan, pattern.key)),
        depth_(dimensionOf(plan, pattern.scores.axis)),
        width_(width),
        batch_(axesOf(output) & ~queries.axes & ~width.axes),
        heads_(pointsOf(plan, batch_)),
        q_(plan, pattern.scores.a, queries_, depth_, batch_),
        k_(plan, pattern.scores.b, depth_, keys_, batch_),
        v_(plan, pattern.values, keys_, width_, batch_),
        out_(plan, output, queries_, width_, batch_) {}

  std::string describe() const override {
    return fmt::format("two tuned sgemms around a {}softmax, for {} heads of {} x {} x {}", isCausal_ ? "causal " : "",
                       heads_, queries_.extent, keys_.extent, depth_.extent);
  }

  /// The softmax is in vectors however narrow a head is.
  int64_t reuse() const override { return std::min(queries_.extent, keys_.extent); }

  runtime::Tunable tunable() const override { return queryTileTunable(); }

  void run(Arguments arguments, const Job& job) const override {
    const int64_t step = std::clamp<int64_t>(kScoresPerTile / keys_.extent, 1, job.queryTile);
    const int64_t tiles = divideUp(queries_.extent, step);
    const double products = 1.0 * heads_ * queries_.extent * keys_.extent * (depth_.extent + width_.extent);
    const auto scale = static_cast<float>(valueOf(plan_, scale_, arguments));
    forEachTile(tiles * heads_, threadsFor(products), job, [&](Worker& worker, int64_t tile) {
      // The longest causal rows come first, so that the threads finish together.
      const int64_t first = (tiles - 1 - tile % tiles) * step;
      attend(arguments, tile / tiles, first, std::min(step, queries_.extent - first), scale, worker);
    });
  }

 private:
  int64_t keysFor(int64_t query) const { return isCausal_ ? std::min(keys_.extent, query + 1) : keys_.extent; }

  void attend(Arguments arguments, int64_t head, int64_t first, int64_t count, float scale, Worker& worker) const {
    const int64_t keys = keysFor(first + count - 1), common = keysFor(first), width = width_.extent;
    const Matrix v = v_.at(arguments, head);
    if (!isFinite(v.from(common, 0), keys - common, width)) {
      // A weight of zero does not hide such a value from the queries before it.
      for (int64_t query = first; query < first + count; ++query) attend(arguments, head, query, 1, scale, worker);
      return;
    }
    auto* scores = worker.scratch<float>(Worker::Buffer::Scores, count * keys);
    multiply({q_.at(arguments, head).from(first, 0), k_.at(arguments, head), denseMatrix(scores, keys), count, keys,
              depth_.extent},
             worker);
    auto* sums = worker.scratch<float>(Worker::Buffer::Weights, count);
    for (int64_t row = 0; row < count; ++row) {
      float* weights = scores + row * keys;
      sums[row] = exponentiate(weights, keysFor(first + row), scale);
      std::fill(weights + keysFor(first + row), weights + keys, 0.F);
    }
    auto* totals = worker.scratch<float>(Worker::Buffer::Totals, count * width);
    multiply({denseMatrix(scores, keys), v, denseMatrix(totals, width), count, width, keys}, worker);
    for (int64_t row = 0; row < count; ++row) {
      for (float& total : std::span(totals + row * width, width)) total /= sums[row];
    }
    storeRows(totals, count, width, out_.at(arguments, head).from(first, 0));
  }

  const TilePlan& plan_;
  std::vector<Factor> scale_;
  bool isCausal_;
  Dimension queries_, keys_, depth_, width_;
  Axes batch_;
  int64_t heads_;
  Matrices q_, k_, v_, out_;
};

/// Removes the first factor that is such a node.
const TilePlan::Node* take(const TilePlan& plan, Term& term, Kind kind, bool divides = false) {
  const auto found = std::ranges::find_if(
      term.factors, [&](const Factor& factor) { return plan[factor.node].kind == kind && factor.divides == divides; });
  if (found == term.factors.end()) return nullptr;
  const TilePlan::Node* node = &plan[found->node];
  term.factors.erase(found);
  return node;
}

/// sum(p v) / sum(p), with the division inside the first sum or outside it, where p = exp(score - max(score)).
std::optional<Pattern> findPattern(const TilePlan& plan, NodeId value) {
  Term term = factorize(plan, value);
  const TilePlan::Node* sum = take(plan, term, Kind::Reduce);
  if (sum == nullptr || sum->opcode != Opcode::FAdd || sum->type != ir::Type::F32) return std::nullopt;
  const Term body = factorize(plan, sum->operands.front());
  // A divisor alone may stand outside, as it does not depend on the key.
  if (!std::ranges::all_of(term.factors, &Factor::divides)) return std::nullopt;
  term.factors.insert(term.factors.end(), body.factors.begin(), body.factors.end());
  term.scale.insert(term.scale.end(), body.scale.begin(), body.scale.end());
  const auto isOne = [&](const Factor& factor) {
    return plan[factor.node].kind == Kind::Constant && valueOf(plan, {&factor, 1}, {}) == 1;
  };
  const TilePlan::Node* total = take(plan, term, Kind::Reduce, true);
  const TilePlan::Node* values = take(plan, term, Kind::Load);
  const std::optional<NodeId> weight = term.only();
  if (total == nullptr || values == nullptr || !weight || !std::ranges::all_of(term.scale, isOne)) return std::nullopt;

  const auto folds = [&](const TilePlan::Node& node, Opcode opcode, NodeId operand) {
    return node.kind == Kind::Reduce && node.opcode == opcode && node.operands.front() == operand &&
           node.axis == sum->axis && node.upTo == sum->upTo;
  };
  if (!folds(*total, Opcode::FAdd, *weight) || plan[*weight].opcode != Opcode::Exp) return std::nullopt;
  const TilePlan::Node& shifted = plan[plan[*weight].operands.front()];
  if (shifted.opcode != Opcode::FSub || !folds(plan[shifted.operands[1]], Opcode::FMax, shifted.operands[0])) {
    return std::nullopt;
  }
  std::optional<Contraction> scores = asContraction(plan, factorize(plan, shifted.operands[0]));
  if (!scores || scores->type != ir::Type::F32 || scores->axis == sum->axis) return std::nullopt;
  if ((axesOf(scores->a) & bitOf(sum->axis)) != 0) std::swap(scores->a, scores->b);
  return Pattern{*scores, values->access, sum->axis, sum->upTo};
}

}  // namespace

std::unique_ptr<Routine> matchAttention(const TilePlan& plan, const TilePlan::Output& output) {
  const std::optional<Pattern> pattern = findPattern(plan, unrounded(plan, output));
  if (!pattern) return nullptr;
  const TilePlan::Access &q = pattern->scores.a, &k = pattern->scores.b, &v = pattern->values, &out = output.access;
  if (out.tensor == q.tensor || out.tensor == k.tensor || out.tensor == v.tensor) return nullptr;
  if (((axesOf(q) | axesOf(out)) & bitOf(pattern->key)) != 0) return nullptr;

  // The output's width may be the same axis as the scores' depth.
  const Axes depth = bitOf(pattern->scores.axis);
  const Axes ownedByQuery = axesOf(out) & ~axesOf(k) & ~axesOf(v) & ~depth;
  const Dimension queries =
      pattern->upTo ? dimensionOf(plan, *pattern->upTo) : longestDimension(plan, ownedByQuery, {&q, &out});
  const Axes outsideScores = axesOf(out) & ~queries.axes & (~(axesOf(q) | axesOf(k)) | depth);
  const Dimension width = longestDimension(plan, outsideScores, {&v, &out});
  if ((queries.axes & ~ownedByQuery) != 0 || width.axes != outsideScores) return nullptr;
  return std::make_unique<Attention>(plan, *pattern, out, queries, width);
}

}  // namespace rewarp::substitute
