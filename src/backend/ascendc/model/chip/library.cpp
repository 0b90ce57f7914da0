// The high-level calls, by what they mean. The vendor's own polynomials are less accurate.
#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "backend/ascendc/model/chip/lanes.h"
#include "backend/ascendc/model/chip/numbers.h"
#include "backend/ascendc/model/chip/trap.h"

namespace ascend_model {
namespace {

struct Region {
  const Local* view;
  int64_t count;

  int64_t bytes() const { return count * sizeOf(view->type); }
};

/// The call may write anywhere in its scratch, and needs at least `bytes` of it.
void spoilScratch(Core& core, const Local* scratch, int64_t bytes, std::initializer_list<Region> operands) {
  for (const Region& operand : operands) {
    if (operand.view == nullptr) continue;
    requireAligned(*operand.view);
    core.requireInside(*operand.view, operand.view->offset, operand.bytes());
    if (scratch != nullptr && overlap(*scratch, scratch->bytes, *operand.view, operand.bytes())) {
      fail("operand_overlap", "the scratch overlaps an operand");
    }
  }
  if (scratch != nullptr) {
    requireAligned(*scratch);
    core.requireInside(*scratch, scratch->offset, 0);
  }
  const int64_t available = scratch != nullptr ? scratch->bytes : usableBytes() - core.layout.usedBytes;
  if (available < bytes) fail("scratch_budget", "it needs %ld bytes of scratch, and has %ld", bytes, available);
  if (scratch == nullptr) return;
  core.touch(scratch->offset, scratch->bytes, Access::Write);
  core.poison(scratch->offset, scratch->bytes);
}

/// The least scratch that the vendor's tiling calls give, in repeats.
int64_t scratchRepeats(Function function, Type type, bool hasScalar) {
  const bool isHalf = type == Type::Half;
  switch (function) {
    case Function::Tanh: return isHalf ? 4 : 1;
    case Function::Sigmoid: return 1;
    case Function::Erf:
    case Function::Sin:
    case Function::Cos: return isHalf ? 8 : 3;
    case Function::Gelu: return 3;
    case Function::Power: return isHalf ? 14 : (type == Type::Float ? 5 : 6) + (hasScalar ? 1 : 0);
    default: return 0;
  }
}

double evaluate(Function function, double x, double y) {
  switch (function) {
    case Function::Tanh: return std::tanh(x);
    case Function::Sigmoid: return 1 / (1 + std::exp(-x));
    case Function::Erf: return std::erf(x);
    case Function::Sin: return std::sin(x);
    case Function::Cos: return std::cos(x);
    case Function::Log: return std::log(x);
    case Function::Gelu: return x / (1 + std::exp(-1.5957691216057308 * (x + 0.044715 * x * x * x)));
    case Function::Silu: return x / (1 + std::exp(-x));
    default: return std::pow(x, y);
  }
}

void requireRows(const Rows& rows, Type type) {
  requireType(type, kFloats);
  requireRange("the number of rows", rows.count, 1, INT32_MAX);
  requireRange("the length of a row", rows.width, 1, rows.pitch);
  if (rows.pitch * sizeOf(type) % kBlockBytes != 0) {
    fail("misaligned", "a row takes %ld bytes, which is no multiple of 32", rows.pitch * sizeOf(type));
  }
}

std::vector<double> knownValues(Type type, const Lanes& lanes, int64_t first, int64_t count) {
  std::vector<double> values(count);
  for (int64_t i = 0; i < count; ++i) {
    const Lane& lane = lanes[first + i];
    if (lane.unknown != 0) failOnUnknown(lane.isPadding, "reduces", first + i);
    values[i] = decode(type, lane.bits);
  }
  return values;
}

constexpr Lane kPaddingLane{~uint64_t{0}, ~uint64_t{0}, true};

}  // namespace

void apply(const Site& site, Function function, const Local& to, Argument first, Argument second, const Local* scratch,
           int64_t count) {
  Core& core = issue(site, PIPE_V);
  const Type type = to.type;
  requireType(type, kFloats | (function == Function::Power ? typesOf(Type::I32) : 0));
  if (!hasWork(count)) return;
  const int64_t repeats = scratchRepeats(function, type, first.tensor == nullptr || second.tensor == nullptr);
  spoilScratch(core, scratch, repeats * kRepeatBytes, {{&to, count}, {first.tensor, count}, {second.tensor, count}});
  const int64_t bytes = count * sizeOf(type);
  const auto read = [&](const Argument& argument) {
    if (argument.tensor == nullptr) return Lanes(count, {argument.scalar});
    if (function != Function::Gelu)
      requireApart(to, bytes, *argument.tensor, bytes, "the source, which it reads again");
    requireApartOrSame(to, bytes, *argument.tensor, bytes);
    return load(core, *argument.tensor, count);
  };
  const Lanes xs = read(first);
  const Lanes ys = read(second);
  Lanes results(count);
  for (int64_t i = 0; i < count; ++i) {
    const double x = decode(type, xs[i].bits);
    if ((function == Function::Sin || function == Function::Cos) && xs[i].unknown == 0 && std::fabs(x) > 65504) {
      fail("out_of_domain", "element %ld is %g, and it takes -65504 to 65504", i, x);
    }
    results[i].bits = encode(type, evaluate(function, x, decode(type, ys[i].bits)));
    results[i].dependOn(xs[i]);
    results[i].dependOn(ys[i]);
  }
  store(core, to, results);
}

void broadcast(const Site& site, const Local& to, const Local& from, int rank, int axis, const uint32_t* toShape,
               const uint32_t* fromShape, const Local* scratch) {
  Core& core = issue(site, PIPE_V);
  requireType(to.type, kFloats | kIntegers8, kMovable | kIntegers);
  requireRange("dim", rank, 1, 2);
  requireRange("axis", axis, 0, rank - 1);
  for (int i = 0; i < rank; ++i) {
    if (fromShape[i] == toShape[i] || (i == axis && fromShape[i] == 1)) continue;
    fail("bad_parameter", "an extent of %u does not broadcast to %u on axis %d", fromShape[i], toShape[i], i);
  }
  const int64_t rows = rank == 2 ? toShape[0] : 1;
  const int64_t columns = toShape[rank - 1];
  const int64_t fromRows = rank == 2 ? fromShape[0] : 1;
  const int64_t fromColumns = fromShape[rank - 1];
  const int64_t size = sizeOf(to.type);
  if (rank == 2 && axis == 0 && columns * size % kBlockBytes != 0) {
    fail("misaligned", "a row takes %ld bytes, which is no multiple of 32", columns * size);
  }
  if (!hasWork(rows * columns)) return;
  spoilScratch(core, scratch, 0, {{&to, rows * columns}, {&from, fromRows * fromColumns}});
  requireApart(to, rows * columns * size, from, fromRows * fromColumns * size, "the source");
  const Lanes sources = load(core, from, fromRows * fromColumns);
  Lanes results(rows * columns);
  for (int64_t i = 0; i < rows * columns; ++i) {
    results[i] = sources[i / columns % fromRows * fromColumns + i % columns % fromColumns];
  }
  store(core, to, results);
}

void cumulativeSum(const Site& site, const Local& to, const Local* lastRow, const Local& from, const Local* scratch,
                   const Rows& rows, bool isAlongRows) {
  Core& core = issue(site, PIPE_V);
  requireRows(rows, to.type);
  const int64_t count = rows.count * rows.pitch;
  spoilScratch(core, scratch, 0, {{&to, count}, {&from, count}, {lastRow, rows.pitch}});
  Lanes lanes = load(core, from, count);
  std::vector<double> sums(count);
  const int64_t step = isAlongRows ? 1 : rows.pitch;
  for (int64_t i = 0; i < count; ++i) {
    const bool isFirst = isAlongRows ? i % rows.pitch == 0 : i < rows.pitch;
    sums[i] = rounded(Type::Float, decode(to.type, lanes[i].bits) + (isFirst ? 0 : sums[i - step]));
    lanes[i].bits = encode(to.type, sums[i]);
    if (!isFirst) lanes[i].dependOn(lanes[i - step]);
  }
  store(core, to, lanes);
  if (lastRow != nullptr) store(core, *lastRow, Lanes(lanes.end() - rows.pitch, lanes.end()));
}

void softmax(const Site& site, const Local& to, const Local* sums, const Local* maxima, const Local& from,
             const Local* scratch, const Rows& rows) {
  Core& core = issue(site, PIPE_V);
  const Type type = to.type;
  requireRows(rows, type);
  const int64_t count = rows.count * rows.pitch;
  const int64_t perBlock = kBlockBytes / sizeOf(type);
  spoilScratch(core, scratch, scratchOfRows(rows.pitch),
               {{&to, count}, {&from, count}, {sums, rows.count * perBlock}, {maxima, rows.count * perBlock}});
  requireApartOrSame(to, count * sizeOf(type), from, count * sizeOf(type));
  const Lanes sources = load(core, from, count);
  Lanes results(count, kPaddingLane);
  Lanes rowSums;
  Lanes rowMaxima;
  for (int64_t start = 0; start < count; start += rows.pitch) {
    const std::vector<double> row = knownValues(type, sources, start, rows.width);
    const double largest = std::ranges::max(row);
    double sum = 0;
    for (const double value : row) sum += std::exp(value - largest);
    for (int64_t i = 0; i < rows.width; ++i) results[start + i] = {encode(type, std::exp(row[i] - largest) / sum)};
    rowSums.insert(rowSums.end(), perBlock, {encode(type, sum)});
    rowMaxima.insert(rowMaxima.end(), perBlock, {encode(type, largest)});
  }
  store(core, to, results);
  if (sums != nullptr) store(core, *sums, rowSums);
  if (maxima != nullptr) store(core, *maxima, rowMaxima);
}

void normalize(const Site& site, const Local& to, const Local& from, const Normalization& with, const Local* scratch,
               const Rows& rows) {
  Core& core = issue(site, PIPE_V);
  const Type type = to.type;
  requireRows(rows, type);
  const int64_t count = rows.count * rows.pitch;
  const int64_t bytes = count * sizeOf(type);
  spoilScratch(core, scratch, scratchOfRows(rows.pitch),
               {{&to, count},
                {&from, count},
                {with.gamma, rows.width},
                {with.beta, rows.width},
                {with.means, rows.count},
                {with.variances, rows.count}});
  requireApartOrSame(to, bytes, from, bytes);
  requireApart(to, bytes, *with.gamma, rows.width * sizeOf(type), "gamma");
  const bool isCentred = with.beta != nullptr;
  const Lanes sources = load(core, from, count);
  const Lanes gamma = load(core, *with.gamma, rows.width);
  const Lanes beta = isCentred ? load(core, *with.beta, rows.width) : Lanes(rows.width);
  Lanes results(count, kPaddingLane);
  Lanes means;
  Lanes variances;
  const auto width = static_cast<double>(rows.width);
  for (int64_t start = 0; start < count; start += rows.pitch) {
    const std::vector<double> row = knownValues(type, sources, start, rows.width);
    double mean = 0;
    double variance = 0;
    for (const double value : row) mean += isCentred ? value / width : 0;
    for (const double value : row) variance += (value - mean) * (value - mean) / width;
    const double scale = 1 / std::sqrt(variance + decode(type, with.epsilon));
    for (int64_t i = 0; i < rows.width; ++i) {
      Lane& result = results[start + i];
      result = {encode(type, (row[i] - mean) * scale * decode(type, gamma[i].bits) + decode(type, beta[i].bits))};
      result.dependOn(gamma[i]);
      result.dependOn(beta[i]);
    }
    means.push_back({encode(type, mean)});
    variances.push_back({encode(type, variance)});
  }
  store(core, to, results);
  if (!isCentred) return;
  store(core, *with.means, means);
  store(core, *with.variances, variances);
}

}  // namespace ascend_model
