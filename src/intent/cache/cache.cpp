#include "intent/cache/cache.h"

#include <cmath>

#include "intent/plan/text.h"
#include "runtime/cache.h"
#include "runtime/compiler.h"

namespace rewarp::intent {

Recognition recognizeOnce(Hasher key, const ir::Kernel& kernel, const Shape& shape, const Budget& budget,
                          Unfinished unfinished) {
  key.add(runtime::compilerIdentity());
  for (const Shape::Argument& argument : shape.arguments) key.add(std::to_string(argument.bytes.value_or(0)));
  const std::string settled = key.digest() + ".proof";
  const std::string unsettled = key.add(std::to_string(std::ilogb(budget.time.count()))).digest() + ".proof";

  const runtime::Cache cache;
  std::optional<runtime::Cache::Entry> entry = cache.find(settled);
  if (!entry && unfinished == Unfinished::Remember) entry = cache.find(unsettled);
  if (entry) return parseRecognition(entry->contents, entry->path.string());

  Recognition found = recognize(kernel, shape, budget);
  const auto* obstacle = std::get_if<Obstacle>(&found);
  const bool isSettled = obstacle == nullptr || !obstacle->isBudget;
  if (!isSettled && unfinished == Unfinished::TryAgain) return found;
  // Reading it back numbers the nodes afresh, and every run must give the same code.
  return parseRecognition(cache.store(isSettled ? settled : unsettled, print(found)).contents);
}

}  // namespace rewarp::intent
