// Matmul and its tiling.
#include "model/product.h"

#include <algorithm>
#include <cstring>
#include <tuple>
#include <vector>

#include "backend/ascendc/model/chip/numbers.h"
#include "backend/ascendc/model/chip/sharing.h"
#include "backend/ascendc/model/chip/trap.h"

namespace ascend_model {
namespace {

constexpr int kMostProducts = 4;
constexpr int64_t kFractal = 16;
constexpr const char* kOperandNames[] = {"A", "B", "C", "the bias"};

bool canMultiply(const Type* types) {
  if (types[0] != types[1]) return false;
  if (types[0] == Type::I8) return types[2] == Type::I32;
  return isAmong(types[0], kFloats | kBFloat) && isAmong(types[2], kFloats | kBFloat);
}

/// A matrix in global memory.
struct Matrix {
  Global view;
  int64_t rows;
  int64_t columns;
  int64_t pitch;
  bool isTransposed = false;
};

/// `Sum` is what the cube unit accumulates in.
template <typename Sum>
std::vector<Sum> read(Core& core, const Matrix& matrix) {
  const int64_t lines = matrix.isTransposed ? matrix.columns : matrix.rows;
  const int64_t length = matrix.isTransposed ? matrix.rows : matrix.columns;
  const int64_t size = sizeOf(matrix.view.type);
  std::vector<Sum> values(lines * length);
  for (int64_t line = 0; line < lines; ++line) {
    const int64_t offset = line * matrix.pitch * size;
    const uintptr_t address = matrix.view.address + offset;
    const uint8_t* unknown = sharing::touch(core, matrix.view, offset, length * size, Access::Read).unknownAt(address);
    for (int64_t i = 0; i < length; ++i) {
      if (unknown[i * size] != 0) failOnUnknown(false, "reads", line * matrix.pitch + i);
      uint64_t bits = 0;
      std::memcpy(&bits, reinterpret_cast<const void*>(address + i * size), size);
      values[matrix.isTransposed ? i * lines + line : line * length + i] =
          static_cast<Sum>(decode(matrix.view.type, bits));
    }
  }
  return values;
}

template <typename Sum>
void multiply(Core& core, const Matrix& left, const Matrix& right, const Global& bias, const Matrix& to, bool adds) {
  // In a mixed kernel the scalar unit sends a message to the cube core, and waits for its answer.
  const bool isAsked = core.kind == KernelKind::Mixed;
  if (isAsked) core.pipes.pass(PIPE_S, PIPE_FIX);
  core.pipes.issue(isAsked ? PIPE_FIX : PIPE_MTE2);
  const int64_t n = to.columns;
  const std::vector<Sum> a = read<Sum>(core, left);
  const std::vector<Sum> b = read<Sum>(core, right);
  const std::vector<Sum> start = bias.address != 0 ? read<Sum>(core, {bias, 1, n, n}) : std::vector<Sum>(n);
  core.pipes.pass(isAsked ? PIPE_FIX : PIPE_MTE2, PIPE_FIX);
  core.pipes.issue(PIPE_FIX);

  const Type type = to.view.type;
  const int64_t size = sizeOf(type);
  std::vector<Sum> row;
  for (int64_t i = 0; i < to.rows; ++i) {
    row = start;
    for (int64_t k = 0; k < left.columns; ++k) {
      const Sum factor = a[i * left.columns + k];
      for (int64_t j = 0; j < n; ++j) row[j] += factor * b[k * n + j];
    }
    const int64_t offset = i * to.pitch * size;
    const uintptr_t address = to.view.address + offset;
    uint8_t* unknown = sharing::touch(core, to.view, offset, n * size, Access::Write, adds).unknownAt(address);
    for (int64_t j = 0; j < n; ++j) {
      auto* element = reinterpret_cast<void*>(address + j * size);
      uint64_t bits = 0;
      std::memcpy(&bits, element, size);
      if (adds && unknown[j * size] != 0) failOnUnknown(false, "adds to", i * to.pitch + j);
      bits = encode(type, adds ? rounded(type, row[j]) + decode(type, bits) : row[j]);
      std::memcpy(element, &bits, size);
    }
    std::memset(unknown, 0, n * size);
  }
  if (isAsked) core.pipes.pass(PIPE_FIX, PIPE_S);
}

}  // namespace

void Product::enter(const Site& site) const {
  ascend_model::enter(site);
  if (!isEnrolled_) fail("matmul_misuse", "REGIST_MATMUL_OBJ must come first");
}

void Product::enrol(const Site& site, const TCubeTiling& tiling) {
  Core& core = ascend_model::enter(site);
  if (core.kind != (kinds_.isCubeOnly ? KernelKind::Cube : KernelKind::Mixed)) {
    fail("kernel_kind",
         "Matmul needs a __cube__ kernel with ASCENDC_CUBE_ONLY, or a __mix__ one with a cube core without");
  }
  if (!core.layout.buffers.empty()) fail("matmul_misuse", "it must come before any InitBuffer");
  if (++core.products > kMostProducts) fail("buffer_budget", "a kernel has at most %d Matmul objects", kMostProducts);
  if (!canMultiply(kinds_.types)) {
    fail("unsupported_type", "%s times %s cannot give %s", nameOf(kinds_.types[0]), nameOf(kinds_.types[1]),
         nameOf(kinds_.types[2]));
  }
  if (tiling.usedCoreNum <= 0) fail("matmul_misuse", "the tiling does not come from a GetTiling that succeeded");
  for (int i = 0; i < (tiling.isBias != 0 ? 4 : 3); ++i) {
    if (tiling.modelTypes[i] == kinds_.types[i]) continue;
    fail("matmul_misuse", "%s is %s here, and %s in the tiling", kOperandNames[i], nameOf(kinds_.types[i]),
         nameOf(tiling.modelTypes[i]));
  }
  tiling_ = tiling;
  isEnrolled_ = true;
  setWholeShape(site, tiling.M, tiling.N, tiling.Ka, tiling.Kb, 0);
  setShape(site, tiling.singleCoreM, tiling.singleCoreN, tiling.singleCoreK);
}

void Product::setWholeShape(const Site& site, int64_t m, int64_t n, int64_t ka, int64_t kb, int64_t kc) {
  enter(site);
  if (hasFreshOperand_) fail("matmul_misuse", "it must come before SetTensorA and SetTensorB");
  for (const int64_t extent : {m, n, ka, kb}) requireRange("an extent", extent, 1, INT32_MAX);
  wholeM_ = m;
  wholeN_ = n;
  wholeKa_ = ka;
  wholeKb_ = kb;
  pitchC_ = kc > 0 ? kc : n;
}

void Product::setShape(const Site& site, int64_t m, int64_t n, int64_t k) {
  enter(site);
  if (m != -1) m_ = m;
  if (n != -1) n_ = n;
  if (k != -1) k_ = k;
  requireRange("the core's share of M", m_, 1, tiling_.singleCoreM);
  requireRange("the core's share of N", n_, 1, tiling_.singleCoreN);
  requireRange("the core's share of K", k_, 1, tiling_.singleCoreK);
}

void Product::setOperand(const Site& site, int index, const Global& tensor, bool isTransposed) {
  enter(site);
  if (isTransposed != tiling_.modelIsTransposed[index] || (isTransposed && !kinds_.mayTranspose[index])) {
    fail("matmul_misuse", "this call, the MatmulType and the tiling must agree on whether %s is transposed",
         kOperandNames[index]);
  }
  operands_[index] = tensor;
  isTransposed_[index] = isTransposed;
  hasFreshOperand_ = true;
}

void Product::setBias(const Site& site, const Global& tensor) {
  enter(site);
  if (tiling_.isBias == 0) fail("matmul_misuse", "the tiling has no bias; call EnableBias(true)");
  requireType(tensor.type, kinds_.types[0] == Type::I8 ? typesOf(Type::I32) : kFloats, kBFloat);
  bias_ = tensor;
}

void Product::iterateAll(const Site& site, const Global& to, int atomic) {
  enter(site);
  if (operands_[0].address == 0 || operands_[1].address == 0) {
    fail("matmul_misuse", "SetTensorA and SetTensorB must come first");
  }
  if (atomic > 1) fail("not_modelled", "the model's only atomic operation is addition");
  Core& core = *runningCore();
  const Matrix left{operands_[0], m_, k_, isTransposed_[0] ? wholeM_ : wholeKa_, isTransposed_[0]};
  const Matrix right{operands_[1], k_, n_, isTransposed_[1] ? wholeKb_ : wholeN_, isTransposed_[1]};
  (to.type == Type::I32 ? multiply<int64_t> : multiply<float>)(core, left, right, bias_, {to, m_, n_, pitchC_},
                                                               atomic != 0);
  hasFreshOperand_ = false;
  if (!needsEnd_) ++core.unfinishedProducts;
  needsEnd_ = true;
}

void Product::end(const Site& site) {
  enter(site);
  if (needsEnd_) --runningCore()->unfinishedProducts;
  needsEnd_ = false;
}

bool tileProduct(TCubeTiling& tiling, int64_t m, int64_t n, int64_t cores) {
  const int64_t least = std::min<int64_t>({m, n, tiling.singleCoreK, tiling.M, tiling.N, tiling.Ka, tiling.Kb, cores});
  if (least <= 0 || cores > vectorCores() || !canMultiply(tiling.modelTypes)) return false;
  // Both axes are split where they can be, so that a kernel that assumes otherwise fails here.
  int64_t rowParts = 1;
  int64_t columnParts = 1;
  const auto share = [](int64_t extent, int64_t parts, int64_t fixed) {
    return std::min(extent, fixed > 0 ? fixed : roundUp(divideUp(extent, parts), kFractal));
  };
  for (bool grew = true; grew;) {
    grew = false;
    for (auto [parts, other, extent, fixed] : {std::tuple{&rowParts, &columnParts, m, tiling.singleCoreM},
                                               std::tuple{&columnParts, &rowParts, n, tiling.singleCoreN}}) {
      const int64_t wanted = fixed > 0 ? divideUp(extent, fixed) : std::min(*parts + 1, divideUp(extent, kFractal));
      if (wanted == *parts || wanted * *other > cores) continue;
      *parts = wanted;
      grew = true;
    }
  }
  tiling.singleCoreM = static_cast<int32_t>(share(m, rowParts, tiling.singleCoreM));
  tiling.singleCoreN = static_cast<int32_t>(share(n, columnParts, tiling.singleCoreN));
  tiling.usedCoreNum =
      static_cast<int32_t>(std::min(cores, divideUp(m, tiling.singleCoreM) * divideUp(n, tiling.singleCoreN)));
  return true;
}

}  // namespace ascend_model
