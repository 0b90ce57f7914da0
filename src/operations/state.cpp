#include "operations/state.h"

#include <fmt/core.h>

#include "api/problems.h"
#include "ir/binary.h"
#include "rewarp/backend.h"

// The build compiles kernels/library.cu to this file.
asm(".pushsection .rodata\n"
    ".hidden rewarpOperationKernels\n"
    "rewarpOperationKernels: .incbin \"" REWARP_KERNELS_FILE
    "\"\n"
    ".popsection");
extern "C" const char rewarpOperationKernels[];

namespace rewarp {
namespace {

using namespace operations;

const Program& library() {
  static const Program program = api::take(Program::decode(ir::binaryAt(rewarpOperationKernels), "<operations>"));
  return program;
}

std::string instance(std::string_view name, Type type) {
  return fmt::format("{}<{}>", name, type == Type::F32 ? "float" : type == Type::I32 ? "int" : "unsigned int");
}

}  // namespace

Result<Operations> Operations::create(std::string_view backend, std::function<void(const Report&)> observe) {
  return api::guard([&] {
    api::take(findBackend(backend));
    return Operations(std::make_shared<State>(std::string(backend), std::move(observe)));
  });
}

void Operations::State::launch(const std::string& kernel, uint64_t blocks, const std::vector<Argument>& arguments,
                               Extent block) {
  if (blocks == 0) return;
  std::unique_lock lock(mutex);
  auto it = pipelines.find(kernel);
  if (it == pipelines.end()) it = pipelines.emplace(kernel, api::take(compile(library(), backend, {kernel}))).first;
  lock.unlock();
  const Policy policy{.grid = Extent{static_cast<uint32_t>(blocks)}, .block = block, .label = kernel};
  const Report report = api::take(it->second.dispatch(arguments, policy));
  if (observe) observe(report);
}

void Operations::State::forEach(const std::string& kernel, uint64_t count, const std::vector<Argument>& arguments) {
  launch(kernel, ceilDiv(count, kernels::kThreads), arguments);
}

void Operations::State::reduce(Type type, kernels::Binary op, const Argument& x, const Argument& y, uint32_t rows,
                               uint32_t columns) {
  const uint32_t chunks = std::max(ceilDiv(columns, kernels::kChunk), 1U);
  const Scratch partial(chunks == 1 ? 0 : rows * chunks);
  launch(instance("reduceChunks", type), uint64_t{rows} * chunks,
         {uint32_t{op}, x, chunks == 1 ? y : partial.resident, columns, chunks});
  if (chunks > 1) reduce(type, op, partial.resident, y, rows, chunks);
}

void Operations::State::scan(Type type, Scan kind, const Argument& x, const Argument& y, uint32_t count) {
  const uint32_t chunks = ceilDiv(count, kernels::kChunk);
  const Scratch totals(chunks);
  if (chunks > 1) {
    launch(instance("reduceChunks", type), chunks, {uint32_t{kernels::kAdd}, x, totals.resident, count, chunks});
    scan(type, Scan::Inclusive, totals.resident, totals.resident, chunks);
  }
  launch(instance("scanChunks", type), chunks, {x, totals.resident, y, count, uint32_t{kind == Scan::Exclusive}});
}

}  // namespace rewarp
