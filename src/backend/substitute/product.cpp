#include <fmt/core.h>

#include <algorithm>

#include "backend/substitute/matrices.h"
#include "backend/substitute/routine.h"
#include "support/rounding.h"

namespace rewarp::substitute {
namespace {

using intent::TilePlan;

constexpr int64_t kShortestEdge = 64;
/// More than one, so that a thread that starts late does not hold up the end.
constexpr int64_t kTilesPerThread = 2;

/// One dimension of the output, in equal parts of whole vectors.
struct Cut {
  int64_t extent;
  int64_t parts;

  int64_t edge() const { return divideUp(extent, parts * 16) * 16; }
  int64_t count() const { return divideUp(extent, edge()); }
};

class BatchedProduct final : public Routine {
 public:
  BatchedProduct(const TilePlan& plan, const Contraction& sum, const TilePlan::Access& output, const Term* old)
      : plan_(plan),
        type_(sum.type),
        alpha_(sum.scale),
        beta_(old != nullptr ? std::optional(old->scale) : std::nullopt),
        rows_(longestDimension(plan, axesOf(output) & ~axesOf(sum.b), {&sum.a, &output})),
        columns_(longestDimension(plan, axesOf(output) & ~axesOf(sum.a) & ~rows_.axes, {&sum.b, &output})),
        depth_(dimensionOf(plan, sum.axis)),
        batch_(axesOf(output) & ~rows_.axes & ~columns_.axes),
        batches_(pointsOf(plan, batch_)),
        a_(plan, sum.a, rows_, depth_, batch_),
        b_(plan, sum.b, depth_, columns_, batch_),
        c_(plan, output, rows_, columns_, batch_) {}

  std::string describe() const override {
    return fmt::format("a tuned {}gemm of {} x {} x {}{}", type_ == ir::Type::F64 ? 'd' : 's', rows_.extent,
                       columns_.extent, depth_.extent, batches_ == 1 ? "" : fmt::format(", {} times", batches_));
  }

  int64_t reuse() const override { return std::min({rows_.extent, columns_.extent, depth_.extent}); }

  runtime::Tunable tunable() const override { return tileEdgeTunable(); }

  void run(Arguments arguments, const Job& job) const override {
    const uint32_t threads = threadsFor(1.0 * batches_ * rows_.extent * columns_.extent * depth_.extent);
    Cut down{rows_.extent, divideUp(rows_.extent, job.tileEdge)};
    Cut across{columns_.extent, divideUp(columns_.extent, job.tileEdge)};
    // Each tile packs its rows of a and its columns of b anew, so there are as few as keep the threads busy.
    while (threads > 1 && down.count() * across.count() * batches_ < kTilesPerThread * threads) {
      Cut& longer = down.edge() >= across.edge() ? down : across;
      if (longer.edge() <= kShortestEdge) break;
      longer.parts *= 2;
    }
    const double alpha = valueOf(plan_, alpha_, arguments);
    const std::optional<double> beta = beta_ ? std::optional(valueOf(plan_, *beta_, arguments)) : std::nullopt;
    const int64_t tiles = down.count() * across.count();
    forEachTile(tiles * batches_, threads, job, [&](Worker& worker, int64_t tile) {
      const int64_t batch = tile / tiles;
      const int64_t row = tile % tiles / across.count() * down.edge(), column = tile % across.count() * across.edge();
      multiply({a_.at(arguments, batch).from(row, 0), b_.at(arguments, batch).from(0, column),
                c_.at(arguments, batch).from(row, column), std::min(down.edge(), rows_.extent - row),
                std::min(across.edge(), columns_.extent - column), depth_.extent, type_, alpha, beta},
               worker);
    });
  }

 private:
  const TilePlan& plan_;
  ir::Type type_;
  std::vector<Factor> alpha_;
  std::optional<std::vector<Factor>> beta_;
  Dimension rows_, columns_, depth_;
  Axes batch_;
  int64_t batches_;
  Matrices a_, b_, c_;
};

}  // namespace

std::unique_ptr<Routine> matchProduct(const TilePlan& plan, const TilePlan::Output& output) {
  std::vector<Term> terms = termsOf(plan, unrounded(plan, output));
  const auto isOld = [&](const Term& term) {
    const std::optional<intent::NodeId> id = term.only();
    return id && plan[*id].kind == TilePlan::Node::Kind::Load && plan[*id].access == output.access;
  };
  if (isOld(terms.front())) std::ranges::reverse(terms);
  if (terms.size() > 2 || (terms.size() == 2 && !isOld(terms.back()))) return nullptr;
  std::optional<Contraction> sum = asContraction(plan, terms.front());
  const uint32_t tensor = output.access.tensor;
  if (!sum || sum->a.tensor == tensor || sum->b.tensor == tensor || output.access.strides.contains(sum->axis)) {
    return nullptr;
  }
  return std::make_unique<BatchedProduct>(plan, *sum, output.access, terms.size() == 2 ? &terms.back() : nullptr);
}

}  // namespace rewarp::substitute
