#include "random_kernel.h"

#include "writer.h"

namespace rewarp::testing {

using namespace ir;

RandomKernel::RandomKernel(uint64_t seed) { Writer(*this, seed).write(); }

std::vector<uint64_t> RandomKernel::outputOf(const std::function<void(const runtime::Launch&)>& run) const {
  std::vector<uint64_t> in = input;
  std::vector<uint64_t> out(outputWords);
  const runtime::Buffer buffers[] = {{"in", reinterpret_cast<std::byte*>(in.data()), in.size() * sizeof in[0]},
                                     {"out", reinterpret_cast<std::byte*>(out.data()), out.size() * sizeof out[0]}};
  const void* const arguments[] = {static_cast<const void*>(&buffers[0].data),
                                   static_cast<const void*>(&buffers[1].data), &count};
  run({.grid = grid,
       .block = block,
       .dynamicSharedBytes = dynamicSharedBytes,
       .arguments = arguments,
       .buffers = buffers});
  return out;
}

Writer::Writer(RandomKernel& result, uint64_t seed)
    : result_(result), kernel_(result.program.kernels.emplace_back()), out_(kernel_, kernel_.body.ops), random_(seed) {}

void Writer::write() {
  result_.block =
      oneOf<Dim3>({{1}, {5}, {7, 5, 3}, {32}, {32}, {48}, {64}, {8, 4}, {4, 4, 4}, {16, 16}, {32, 8}, {256}});
  blockSize_ = result_.block.count();
  result_.grid = blockSize_ > 64 ? oneOf<Dim3>({{1}, {2}}) : oneOf<Dim3>({{1}, {2}, {3}, {2, 2}, {1, 2, 2}});
  threadCount_ = blockSize_ * result_.grid.count();
  result_.count = below(oneOf({1, 3}) * threadCount_ + 1);
  while (result_.input.size() < kInputWords) {
    const Type type = typeIn(TypeClass::Storable);
    uint64_t word = 0;
    for (uint32_t shift = 0; shift < 64; shift += bitWidth(type)) word |= cornerBits(type) << shift;
    result_.input.push_back(word);
  }
  exitsApart_ = oneIn(3);
  statementsLeft_ = oneOf({6, 15, 30, 60});

  kernel_.name = kernel_.symbol = "random";
  input_ = kernel_.addParameter({.name = "in"}, Type::Ptr);
  output_ = kernel_.addParameter({.name = "out"}, Type::Ptr);
  count_ = remember(kernel_.addParameter({.name = "count"}, Type::I32), true);
  prologue();
  while (statementsLeft_ > 0) statements();
  observe(known_.back().value);
  if (oneIn(2)) branchOrBlock();
  out_.emit(Opcode::Exit);
}

}  // namespace rewarp::testing
