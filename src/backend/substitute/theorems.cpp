#include "backend/substitute/theorems.h"

#include "backend/substitute/arguments.h"
#include "intent/cache/cache.h"
#include "intent/plan/guard.h"
#include "ir/text.h"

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
  Hasher key;
  key.add(ir::print(ir::Program{program_.files, program_.globals, {kernel_}}));
  for (const uint64_t word : keyOf(kernel_, launch)) key.add(std::to_string(word));
  return intent::recognizeOnce(key, kernel_, shapeOf(kernel_, launch), {.time = budget}, intent::Unfinished::Remember);
}

}  // namespace rewarp::substitute
