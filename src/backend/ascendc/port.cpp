#include "backend/ascendc/port.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "backend/ascendc/offer.h"
#include "backend/ascendc/simt/generate.h"
#include "backend/ascendc/vector/generate.h"
#include "intent/cache/cache.h"
#include "intent/plan/guard.h"
#include "intent/plan/text.h"
#include "ir/binary.h"
#include "ir/walk.h"

namespace rewarp::ascendc {
namespace {

/// There is no other way to these chips, so a proof gets far longer than substitution gives it.
constexpr std::chrono::seconds kProofTime{30};
/// More than any machine's memory.
constexpr uint64_t kAddressSpacing = uint64_t{1} << 48;

intent::Recognition recognize(const ir::Program& program, const intent::Shape& shape) {
  Hasher key;
  key.add("ascendc").add(encode(program));
  for (const int64_t value : shape.values(program.kernels[0])) key.add(std::to_string(value));
  return intent::recognizeOnce(key, program.kernels[0], shape, {.time = kProofTime}, intent::Unfinished::TryAgain);
}

[[noreturn]] void refuse(const ir::Program& program, const std::string& reason, ir::Location location) {
  const ir::Kernel& kernel = program.kernels[0];
  const bool hasDouble = anyOp(kernel, kernel.body, [&](const ir::Op& op) {
    return !op.results.empty() && kernel.typeOf(op.result()) == ir::Type::F64;
  });
  throw Error(
      Failure::Unsupported,
      Diagnostic{.code = "no_intent",
                 .message = fmt::format("A2 and A3 have no threads, so `{}` needs a proved intent, and has none: {}",
                                        kernel.name, reason),
                 .location = program.resolve(location.line != 0 ? location : kernel.location),
                 .suggestedFix = fmt::format(
                     "{}port it thread for thread to the 950, with --npu-arch dav-3510",
                     hasDouble ? "use float in place of double, and " : "look for a plan with --allow-llm-plan, or ")});
}

}  // namespace

intent::Shape shapeOf(const ir::Kernel& kernel, const Case& launch) {
  intent::Shape shape{launch.grid, launch.block, launch.sharedBytes};
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    const Case::Argument& given = launch.arguments[i];
    intent::Shape::Argument& argument = shape.arguments.emplace_back();
    if (given.memory) {
      argument = {(*given.memory + 1) * kAddressSpacing + given.offset, given.size};
    } else {
      std::memcpy(&argument.bits, given.bytes.data(), std::min(given.bytes.size(), sizeof argument.bits));
    }
  }
  return shape;
}

intent::Recognition proveLaunch(const ir::Program& program, const Case& launch) {
  const ir::Kernel& kernel = program.kernels[0];
  for (const ir::Parameter& parameter : kernel.parameters) {
    if (parameter.aggregateSize != 0) return intent::Obstacle{fmt::format("`{}` is a struct", parameter.name)};
  }
  const intent::Shape shape = shapeOf(kernel, launch);
  std::optional<intent::Recognition> offered = proveOffered(kernel, shape, kProofTime);
  intent::Recognition found = offered ? std::move(*offered) : recognize(program, shape);
  if (const auto* theorem = std::get_if<intent::Theorem>(&found)) {
    if (const auto need = whyNot(theorem->guard, theorem->plan, shape)) return intent::Obstacle{"the proof " + *need};
  }
  return found;
}

Operator portKernel(const ir::Program& program, const Case& launch, std::string_view architecture, bool optimize) {
  if (architecture == kSimtArchitecture) return simt::generate(program, launch.block, launch.sharedBytes, optimize);

  intent::Recognition found = proveLaunch(program, launch);
  if (const auto* obstacle = std::get_if<intent::Obstacle>(&found))
    refuse(program, obstacle->reason, obstacle->location);
  return vector::generate(program, std::move(std::get<intent::Theorem>(found)));
}

}  // namespace rewarp::ascendc
