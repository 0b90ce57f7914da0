#include "backend/substitute/theorems.h"

#include <cmath>

#include "backend/substitute/arguments.h"
#include "intent/plan/guard.h"
#include "intent/plan/text.h"
#include "intent/prove/prover.h"
#include "ir/text.h"
#include "runtime/cache.h"
#include "runtime/compiler.h"
#include "support/hash.h"

namespace rewarp::substitute {

intent::Recognition Theorems::find(const runtime::Launch& launch, runtime::Seconds budget) {
  constexpr size_t kMostKept = 16;
  const intent::Shape shape = shapeOf(kernel_, launch);
  std::unique_lock lock(mutex_);
  for (const intent::Theorem& theorem : latest_) {
    if (!whyNot(theorem.guard, theorem.plan, shape)) return theorem;
  }
  lock.unlock();
  intent::Recognition found = findInCacheOrProve(launch, budget);
  lock.lock();
  if (const auto* theorem = std::get_if<intent::Theorem>(&found)) latest_.push_front(*theorem);
  if (latest_.size() > kMostKept) latest_.pop_back();
  return found;
}

intent::Recognition Theorems::findInCacheOrProve(const runtime::Launch& launch, runtime::Seconds budget) const {
  const intent::Shape shape = shapeOf(kernel_, launch);
  Hasher key;
  key.add(runtime::compilerIdentity()).add(ir::print(ir::Program{program_.files, program_.globals, {kernel_}}));
  for (const uint64_t word : keyOf(kernel_, launch)) key.add(std::to_string(word));
  for (const intent::Shape::Argument& argument : shape.arguments) key.add(std::to_string(argument.bytes.value_or(0)));
  // A failure for want of time says nothing of an attempt that has twice as much.
  const std::string settled = key.digest() + ".proof";
  const std::string unsettled = key.add(std::to_string(std::ilogb(budget.count()))).digest() + ".proof";

  const runtime::Cache cache;
  for (const std::string& name : {settled, unsettled}) {
    if (const auto entry = cache.find(name)) return intent::parseRecognition(entry->contents, entry->path.string());
  }
  intent::Recognition found = intent::recognize(kernel_, shape, {.time = budget});
  const auto* obstacle = std::get_if<intent::Obstacle>(&found);
  cache.store(obstacle != nullptr && obstacle->isBudget ? unsettled : settled, intent::print(found));
  return found;
}

}  // namespace rewarp::substitute
