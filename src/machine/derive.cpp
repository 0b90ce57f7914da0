#include "machine/derive.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/diagnostic.h"

namespace rewarp::machine {
namespace {

using S = MachineShape;

constexpr std::pair<uint64_t, uint64_t> kAttentionTiles[] = {{32, 32}, {32, 16}, {16, 32}, {16, 16},
                                                             {8, 16},  {16, 8},  {8, 8}};
constexpr uint64_t kSmallestEdge = 8;
constexpr uint64_t kLargestEdge = 128;
/// The bytes of a GPU lane's widest load.
constexpr uint64_t kWidestLoad = 16;
/// A CPU's tiles are on the stack.
constexpr uint64_t kMostStackBytes = 1 << 20;
/// More than most GPUs have, since too many blocks cost less than too few.
constexpr uint64_t kUsualSms = 128;

class Deriver {
 public:
  Deriver(const MachineShape& shape, const Problem& problem)
      : shape_(shape),
        problem_(problem),
        bytes_("bytes", sizeOf(problem.type)),
        sumBytes_("sum_bytes", std::max(sizeOf(problem.type), 4U)) {}

  Derivation run() {
    const Term workers = result_.define("num_workers", isGpu() ? gpuWorkers() : 1);
    const Term lanes =
        result_.define("vector_length", isGpu() ? field(&S::warpSize) : max(field(&S::vectorBits) / 8 / sumBytes_, 1));
    switch (problem_.op) {
      case Operator::Attention: attention(); break;
      case Operator::Matmul: matmul(); break;
      case Operator::Transpose: transpose(lanes); break;
      case Operator::Reduce: chunk(lanes, 1); break;
      case Operator::Elementwise:
        chunk(lanes, 3);
        result_.define("num_gangs", isGpu() ? residentBlocks(shape_, workers * lanes) : field(&S::cores));
        break;
    }
    return std::move(result_);
  }

 private:
  bool isGpu() const { return shape_.kind == Kind::Gpu; }
  Term field(Quantity S::* member) const { return termOf(shape_, member); }

  /// The warps that one scheduler holds. The bounds show only where they bind.
  Term gpuWorkers() const {
    const Term workers = field(&S::maxThreadsPerSm) / field(&S::warpSize) / field(&S::schedulersPerSm);
    const Term bounded = clamp(workers, 1, field(&S::maxThreadsPerBlock) / field(&S::warpSize));
    return bounded.value == workers.value ? workers : bounded;
  }

  /// Where a gang keeps its tiles. A cache also holds what streams past them.
  Term memory(Quantity S::* cache) const {
    if (shape_.kind == Kind::Cpu) return min(field(cache) / 2, kMostStackBytes);
    return field(isGpu() ? &S::sharedBytesPerBlock : &S::unifiedBufferBytes);
  }

  [[noreturn]] void refuse(const Term& room, uint64_t needed, std::string fix) const {
    throw Error(
        Failure::Unsupported,
        Diagnostic{.code = "tile_does_not_fit",
                   .message = fmt::format("no tile for {} fits on {}: the smallest, {}x{}, needs {} bytes in {}, "
                                          "and {} is {}",
                                          nameOf(problem_.op), shape_.deviceName, kSmallestEdge, kSmallestEdge, needed,
                                          nameOf(problem_.type), room.formula, room.value),
                   .suggestedFix = std::move(fix) + fmt::format("a machine with {} bytes would do", needed)});
  }

  static Term attentionBytes(const Term& bytes, uint64_t rows, uint64_t columns, uint64_t depth) {
    const Term m("M", rows), n("N", columns), d("D", depth);
    return bytes * (2 * m * d + 2 * n * d + m * n);
  }

  std::string whatAttentionFits(uint64_t room) const {
    std::string fix;
    const Term deepest = (Term(room) / bytes_ - kSmallestEdge * kSmallestEdge) / (4 * kSmallestEdge);
    if (deepest.value != 0) fix = fmt::format("--head-dim {} or less would fit; ", deepest.value);
    for (const auto& [name, bytes] : {std::pair("fp32", 4U), std::pair("fp16", 2U)}) {
      if (attentionBytes(bytes, kSmallestEdge, kSmallestEdge, problem_.headDimension).value <= room)
        return fix + fmt::format("--dtype {} would fit; ", name);
    }
    return fix;
  }

  void attention() {
    const Term room = memory(&S::l2Bytes);
    std::string tried;
    uint64_t needed = 0;
    for (const auto& [rows, columns] : kAttentionTiles) {
      const Term footprint = attentionBytes(bytes_, rows, columns, problem_.headDimension);
      needed = footprint.value;
      tried += fmt::format("{}{}x{}: {} {} {}", tried.empty() ? "" : "; ", rows, columns, needed,
                           needed > room.value ? ">" : "<=", room.value);
      if (needed > room.value) continue;
      result_.parameters.push_back(
          {"tile", {rows, columns}, "the first M x N whose footprint is within " + room.formula, tried});
      result_.define("footprint_bytes", footprint);
      return;
    }
    refuse(room, needed, whatAttentionFits(room.value));
  }

  /// The edge of the largest square of `bytes` that takes at most half of the room.
  Term squareEdge(const Term& room, const Term& bytes, const Term& most) {
    const Term edge = floorPow2(sqrt(room / 2 / bytes));
    if (edge.value < kSmallestEdge) refuse(room, 2 * kSmallestEdge * kSmallestEdge * bytes.value, "");
    const Term bounded = min(edge, most);
    result_.parameters.push_back({"tile", {bounded.value, bounded.value}, bounded.formula, bounded.numbers});
    return {"T", bounded.value};
  }

  /// The sums take half of the room, and a slice of each factor the rest.
  void matmul() {
    const Term room = memory(&S::l2Bytes);
    const Term edge = squareEdge(room, sumBytes_, kLargestEdge);
    const Term sums = sumBytes_ * edge * edge;
    const Term depth = result_.define("tile_depth", min(floorPow2((room - sums) / (2 * edge * bytes_)), edge));
    result_.define("footprint_bytes", sums + 2 * edge * depth * bytes_);
  }

  /// A warp moves a row at a time, and the padding puts a column in different banks.
  void transpose(const Term& lanes) {
    const Term edge = squareEdge(memory(&S::l1DataBytes), bytes_, isGpu() ? lanes : kLargestEdge);
    result_.define("footprint_bytes", bytes_ * edge * (edge + 1));
  }

  /// What a worker takes at a time: a widest load for each lane, or whole vectors of each array that fill the room.
  void chunk(const Term& lanes, uint64_t arrayCount) {
    const Term arrays("arrays", arrayCount);
    const Term elements =
        result_.define("chunk", isGpu() ? lanes * (kWidestLoad / bytes_)
                                        : max(roundDown(memory(&S::l1DataBytes) / (arrays * sumBytes_), lanes), lanes));
    result_.define("footprint_bytes", isGpu() ? 0 : arrays * sumBytes_ * elements);
  }

  const MachineShape& shape_;
  const Problem& problem_;
  const Term bytes_;
  const Term sumBytes_;  ///< Sums of 16-bit floats are kept in 32 bits.
  Derivation result_;
};

}  // namespace

Derivation derive(const MachineShape& shape, const Problem& problem) { return Deriver(shape, problem).run(); }

Term residentBlocks(const MachineShape& gpu, const Term& threads) {
  const Term sms = gpu.sms ? termOf(gpu, &S::sms) : Term("assumed_sms", kUsualSms);
  return sms * max(termOf(gpu, &S::maxThreadsPerSm) / threads, 1);
}

}  // namespace rewarp::machine
