#include "plan/shadow.h"

#include <fmt/core.h>

#include <cmath>
#include <cstring>

#include "api/problems.h"
#include "api/program.h"
#include "api/types.h"
#include "backend/catalog/native.h"
#include "runtime/routing.h"

namespace rewarp::plan {
namespace {

using namespace api;

std::vector<Argument> allArrays(const Chain& chain) {
  std::vector<Argument> arrays;
  arrays.reserve(chain.arrays.size());
  for (const Chain::Use use : chain.arrays) arrays.push_back(chain.argumentOf(use));
  return arrays;
}

void copyVariables(const Pipeline::State& from, const Pipeline::State& to) {
  for (const ir::Global& global : irOf(from.program).globals) {
    if (global.space == ir::Global::Space::Literal) continue;
    std::vector<std::byte> bytes(global.size);
    from.globals->read(global.name, bytes);
    to.globals->write(global.name, bytes);
  }
}

uint64_t bitsAt(const Array& array, size_t index, Type type) {
  uint64_t bits = 0;
  std::memcpy(&bits, &array.bytes[index * sizeOf(type)], sizeOf(type));
  return bits;
}

bool isClose(uint64_t gotBits, uint64_t wantBits, ir::Type type, Tolerance tolerance) {
  if (gotBits == wantBits || !ir::isFloat(type)) return gotBits == wantBits;
  const double got = ir::decodeFloat(gotBits, type);
  const double want = ir::decodeFloat(wantBits, type);
  if (!std::isfinite(want)) return std::isnan(want) && std::isnan(got);
  return std::abs(got - want) <= tolerance.absolute + tolerance.relative * std::abs(want);
}

std::string print(uint64_t bits, Type type) {
  if (ir::isFloat(toIr(type)))
    return fmt::format("{:.{}g}", ir::decodeFloat(bits, toIr(type)), type == Type::F64 ? 17 : 9);
  return isSigned(type) ? std::to_string(ir::signExtend(bits, toIr(type))) : std::to_string(bits);
}

}  // namespace

Shadow::Shadow(const Chain& chain) : copies_(allArrays(chain)) {
  const std::shared_ptr<Backend>& interpreter = catalog::referenceBackend();
  std::map<const GlobalStorage*, std::shared_ptr<GlobalStorage>> variables;
  for (const Step& step : chain.steps) {
    const Pipeline::State& real = step.pipeline.state();
    std::shared_ptr<GlobalStorage>& shared = variables[real.globals.get()];
    const Pipeline twin(std::make_shared<Pipeline::State>(real.program, interpreter, PipelineOptions{}, shared));
    if (!shared) copyVariables(real, twin.state());
    shared = twin.state().globals;
    take(twin.dispatch(copies_[step.arguments], {.grid = step.policy.grid,
                                                 .block = step.policy.block,
                                                 .sharedBytes = step.policy.sharedBytes,
                                                 .label = step.policy.label + ", in the interpreter",
                                                 .print = [](std::string_view) {}}));
  }
}

std::string Shadow::compare(const Array& result, Tolerance tolerance) const {
  const Array expected = copies_[result];
  const Type type = result.element.value_or(Type::U8);
  for (size_t i = 0; i < result.bytes.size() / sizeOf(type); ++i) {
    const uint64_t got = bitsAt(result, i, type);
    const uint64_t want = bitsAt(expected, i, type);
    if (isClose(got, want, toIr(type), tolerance)) continue;
    return fmt::format("{} {} is {}, and should be {}", result.element ? "element" : "byte", i, print(got, type),
                       print(want, type));
  }
  return {};
}

}  // namespace rewarp::plan
