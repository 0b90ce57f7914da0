#include "random_kernel.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "ir/walk.h"
#include "writer.h"

namespace rewarp::testing {

using namespace ir;

namespace {

/// A copy of some words that ends where accessible memory does.
class GuardedCopy {
 public:
  explicit GuardedCopy(const std::vector<uint64_t>& words) : size_(words.size() * sizeof words[0]) {
    void* memory = mmap(nullptr, 2 * kRoom, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (size_ > kRoom || memory == MAP_FAILED || mprotect(memory, kRoom, PROT_READ | PROT_WRITE) != 0) {
      throw std::runtime_error("the input cannot be mapped");
    }
    memory_ = static_cast<std::byte*>(memory);
    std::memcpy(buffer().data, words.data(), size_);
  }
  GuardedCopy(const GuardedCopy&) = delete;
  GuardedCopy& operator=(const GuardedCopy&) = delete;
  ~GuardedCopy() { munmap(memory_, 2 * kRoom); }

  runtime::Buffer buffer() const { return {"in", memory_ + kRoom - size_, size_}; }

 private:
  /// A multiple of every page size.
  static constexpr size_t kRoom = 1 << 16;

  size_t size_;
  std::byte* memory_ = nullptr;
};

}  // namespace

RandomKernel::RandomKernel(uint64_t seed, bool modest) : isModest(modest) { Writer(*this, seed).write(seed % 8 == 0); }

Output RandomKernel::outputOf(const std::function<void(const runtime::Launch&)>& run) const {
  const GuardedCopy in(input);
  // A word lies between the outputs, as a pointer just past one buffer counts as reaching it.
  Output out(2 * outputWords + 1);
  const auto part = [&](const char* name, size_t first) {
    return runtime::Buffer{name, reinterpret_cast<std::byte*>(&out[first]), outputWords * sizeof out[0]};
  };
  const runtime::Buffer buffers[] = {in.buffer(), part("out", 0), part("second", outputWords + 1)};
  const void* const arguments[] = {static_cast<const void*>(&buffers[0].data),
                                   static_cast<const void*>(&buffers[1].data),
                                   static_cast<const void*>(&buffers[outputsOverlap ? 1 : 2].data), &count};
  run({.grid = grid,
       .block = block,
       .dynamicSharedBytes = dynamicSharedBytes,
       .arguments = arguments,
       .buffers = buffers});
  return out;
}

Writer::Writer(RandomKernel& result, uint64_t seed)
    : result_(result), kernel_(result.program.kernels.emplace_back()), out_(kernel_, kernel_.body.ops), random_(seed) {}

void Writer::write(bool meets) {
  result_.block = oneOf<Dim3>(
      {{1}, {5}, {7, 5, 3}, {32}, {32}, {48}, {64}, {64}, {128}, {8, 4}, {4, 4, 4}, {16, 16}, {32, 8}, {256}});
  style_ = oneIn(2) ? Style::Plain : oneOf({Style::Flat, Style::HidesUniformity, Style::SplitsWarps, Style::Waits});
  if (meets) style_ = Style::Meets;
  if (meets && !oneIn(4)) result_.block = oneOf<Dim3>({{64}, {128}, {4, 4, 4}});
  if (style_ == Style::Flat && !oneIn(4)) result_.block = oneOf<Dim3>({{7, 5, 3}, {8, 4}, {16, 16}, {32, 8}});
  if (style_ == Style::Plain && result_.block.count() % 64 == 0 && oneIn(3)) style_ = Style::Recurrent;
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
  std::fill_n(&result_.input[kPlateauStart], blockSize_, below(256) * 0x0101010101010101);
  result_.outputsOverlap = oneIn(4);
  result_.besideHugeBuffer = oneIn(8);
  exitsApart_ = oneIn(3);
  votesInLoops_ = lanesDrift() || result_.count % 2 == 0;
  statementsLeft_ = oneOf({4, 8, 8, 15, 15, 25});

  kernel_.name = kernel_.symbol = "random";
  input_ = kernel_.addParameter({.name = "in"}, Type::Ptr);
  output_ = kernel_.addParameter({.name = "out"}, Type::Ptr);
  secondOutput_ = kernel_.addParameter({.name = "second"}, Type::Ptr);
  count_ = remember(kernel_.addParameter({.name = "count"}, Type::I32), true);
  prologue();
  while (statementsLeft_ > 0) statements();
  if (meets) meetInEveryWay();
  observe(known_.back().value);
  if (oneIn(2)) branchOrBlock();
  if (exchange_ && oneIn(4)) chooseAcrossJoin();
  out_.emit(Opcode::Exit);

  result_.program.files = {"random"};
  uint32_t line = 0;
  walk(kernel_, kernel_.body, [&](OpId id) { kernel_[id].location = {.line = ++line, .column = 1}; });
  kernel_.location = {.line = 1, .column = 1};
}

}  // namespace rewarp::testing
