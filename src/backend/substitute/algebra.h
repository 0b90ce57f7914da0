#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "intent/plan/plan.h"

/// A plan's values as sums and products, however its ops nest.
namespace rewarp::substitute {

/// The bits of each parameter of a plan: a scalar, or a tensor's address.
using Arguments = std::span<const uint64_t>;

struct Factor {
  intent::NodeId node;
  bool divides = false;

  bool operator==(const Factor&) const = default;
};

struct Term {
  std::vector<Factor> factors;  ///< Those that differ from element to element.
  std::vector<Factor> scale;    ///< Those that a launch's scalars settle.

  /// The node, if there is exactly one factor and it multiplies.
  std::optional<intent::NodeId> only() const;
};

/// It looks through conversions that lose nothing.
Term factorize(const intent::TilePlan& plan, intent::NodeId id);
std::vector<Term> termsOf(const intent::TilePlan& plan, intent::NodeId id);

/// What an output stores, before it is rounded to its tensor's type.
intent::NodeId unrounded(const intent::TilePlan& plan, const intent::TilePlan::Output& output);

double valueOf(const intent::TilePlan& plan, std::span<const Factor> scale, Arguments arguments);

/// A scale times the sum, in f32 or f64 and along the whole of an axis, of the products of two loads.
struct Contraction {
  intent::TilePlan::Access a, b;
  intent::AxisId axis;
  ir::Type type;
  std::vector<Factor> scale;
};

std::optional<Contraction> asContraction(const intent::TilePlan& plan, const Term& term);

}  // namespace rewarp::substitute
