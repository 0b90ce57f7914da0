#pragma once

#include <cstring>
#include <random>
#include <vector>

#include "intent/plan/shape.h"
#include "interpreter/interpreter.h"

namespace rewarp::intent {

/// A shape whose tensors exist, each of `elements` seeded values. They are small multiples of a quarter, so sums are
/// the same in any order.
class Tensors {
 public:
  Tensors(const TilePlan& plan, const Shape& scalars, size_t elements)
      : shape(scalars), contents(plan.parameters.size()) {
    std::mt19937 random(elements);
    for (size_t i = 0; i < contents.size(); ++i) {
      const auto& [name, type, isTensor] = plan.parameters[i];
      if (!isTensor) continue;
      contents[i].resize(elements * sizeOf(type));
      for (size_t offset = 0; offset < contents[i].size(); offset += sizeOf(type)) {
        const int64_t value = static_cast<int64_t>(random() % 17) - 8;
        const uint64_t bits = isFloat(type) ? encodeFloat(static_cast<double>(value) / 4, type) : value;
        std::memcpy(&contents[i][offset], &bits, sizeOf(type));
      }
      shape.arguments[i].bits = reinterpret_cast<uintptr_t>(contents[i].data());
      shape.arguments[i].bytes = contents[i].size();
    }
  }

  /// Runs a kernel on them in the interpreter, and returns its first fault or warning.
  std::string interpret(const ir::Program& program, const ir::Kernel& kernel, Dim3 grid, Dim3 block) {
    std::vector<const void*> arguments;
    std::vector<runtime::Buffer> buffers;
    for (size_t i = 0; i < contents.size(); ++i) {
      arguments.push_back(&shape.arguments[i].bits);
      if (contents[i].empty()) continue;
      buffers.push_back({kernel.parameters[i].name, contents[i].data(), *shape.arguments[i].bytes});
    }
    const interpreter::Result result =
        interpreter::interpret(program, kernel, {grid, block, 0, arguments, buffers}, {.operationBudget = 100'000'000});
    if (!result.diagnostics.empty()) return result.diagnostics.front().message;
    return result.outcome == interpreter::Outcome::Finished ? "" : "it does not end";
  }

  Shape shape;
  std::vector<std::vector<std::byte>> contents;
};

}  // namespace rewarp::intent
