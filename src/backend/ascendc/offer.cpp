#include "backend/ascendc/offer.h"

#include "intent/plan/given.h"
#include "intent/plan/guard.h"
#include "intent/prove/prover.h"

namespace rewarp::ascendc {
namespace {

std::optional<intent::Theorem> offered;

/// A launch does not say what a `void*` points to, as a spec does.
void addElementTypes(intent::Shape& shape, const intent::TilePlan& plan) {
  using enum DataType;
  for (size_t i = 0; i < plan.parameters.size(); ++i) {
    for (const DataType type : {Float16, BFloat16, Float32, Float64, UInt8, Int16, Int32, Int64}) {
      if (plan.parameters[i].isTensor && intent::storageType(type) == plan.parameters[i].type)
        shape.arguments[i].element = type;
    }
  }
}

}  // namespace

void offer(intent::Theorem theorem) { offered = std::move(theorem); }

std::optional<intent::Recognition> proveOffered(const ir::Kernel& kernel, intent::Shape shape,
                                                std::chrono::seconds time) {
  if (!offered) return std::nullopt;
  const intent::TilePlan& plan = offered->plan;
  if (!whyNot(offered->guard, plan, shape)) return *offered;
  if (const std::optional<std::string> excess = findExcess(plan, shape))
    return intent::Obstacle{"the given plan does not fit this size: " + *excess};

  addElementTypes(shape, plan);
  auto verdict = intent::prove(kernel, shape, plan, {.time = time});
  if (auto* theorem = std::get_if<intent::Theorem>(&verdict)) return withOwnReaches(std::move(*theorem), shape);
  auto* obstacle = std::get_if<intent::Obstacle>(&verdict);
  if (obstacle == nullptr) return intent::Obstacle{"the given plan is wrong at this size"};
  obstacle->reason = "the given plan has no proof at this size: " + obstacle->reason;
  return *obstacle;
}

}  // namespace rewarp::ascendc
