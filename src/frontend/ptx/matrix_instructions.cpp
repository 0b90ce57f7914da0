// A fragment is made of tiles of 8 rows and 4 registers: a row belongs to a group of four lanes, one register each.

#include <fmt/core.h>

#include <algorithm>

#include "frontend/ptx/semantics.h"
#include "frontend/ptx/special_registers.h"
#include "ir/warp.h"

namespace rewarp::ptx {
namespace {

using ir::Opcode;
using syntax::Operand;

constexpr unsigned kGroupSize = 4;
constexpr unsigned kTileRows = 8;

Value fromLane(Value value, Value lane, unsigned width = ir::kWarpSize) {
  Code& code = *value.code;
  return code.op(Opcode::ShuffleIndex, value.type, {code.word(UINT32_MAX), value, lane, code.word(width)});
}

void requireAll(Instruction& in, std::initializer_list<std::string_view> modifiers) {
  for (const std::string_view modifier : modifiers) in.require({modifier});
}

/// Where a lane is in a tile.
struct Place {
  explicit Place(Value lane) : group(lane >> 2), member(lane & 3) {}

  Value group;
  Value member;
};

/// Of a tile of 16-bit elements.
Value transpose(Value tile, const Place& place) {
  std::vector<Value> halves;
  for (const unsigned i : {0, 1}) {
    const Value row = place.member * 2 + i;
    const Value word = fromLane(tile, row * kGroupSize + (place.group >> 1));
    halves.push_back((word >> (place.group & 1) * 16).to(kU16));
  }
  return pack(halves);
}

void moveMatrix(Instruction& in) {
  requireAll(in, {"sync", "aligned", "m8n8", "trans", "b16"});
  const Value tile = in.read(1, kU32);
  in.write(0, transpose(tile, Place(laneId(in.code))));
}

/// `ldmatrix` and `stmatrix`. Each lane names one row, of 16 bytes. The warp accesses them as one.
void transferMatrices(Instruction& in) {
  requireAll(in, {"sync", "aligned", "m8n8", "b16"});
  const bool loads = in.opcode() == "ldmatrix";
  const bool transposes = in.take("trans");
  const Space space = in.space();
  const Value ownRow = fromPointer(in.address(loads ? 1 : 0, space), Space::Shared);
  const Place place(laneId(in.code));
  const auto meet = [&] { in.code.effect(Opcode::SyncWarp, {in.code.word(UINT32_MAX)}); };

  meet();
  for (unsigned i = 0; const Operand& tile : in.elements(loads ? 0 : 1, 1 << in.require({"x1", "x2", "x4"}))) {
    const Value row = fromLane(ownRow, place.group + kTileRows * i++);
    const Value address = toPointer(row + place.member * 4, Space::Shared);
    Value word = loads ? in.code.load(kU32, address) : in.read(tile, kU32);
    if (transposes) word = transpose(word, place);
    loads ? in.write(tile, word) : in.code.store(address, word);
  }
  meet();
}

/// The format of a factor's elements.
struct Element {
  std::string_view name;
  unsigned width;
  Type type;
};

constexpr Element kElements[] = {{"f16", 16, kF16}, {"bf16", 16, kBF16}, {"tf32", 32, kF32},
                                 {"f64", 64, kF64}, {"s8", 8, kS32},     {"u8", 8, kU32},
                                 {"s4", 4, kS32},   {"u4", 4, kU32},     {"b1", 1, kU32}};

Element takeElement(Instruction& in) {
  const auto find = [](std::string_view name) { return std::ranges::find(kElements, name, &Element::name); };
  const auto name = in.takeIf([&](std::string_view modifier) { return find(modifier) != std::end(kElements); });
  if (!name) in.refuse();
  return *find(*name);
}

Value elementOf(Value word, const Element& element, unsigned index) {
  if (element.type == kF64) return word;
  if (element.type == kF32) return (word & ~0x1fff).as(kF32);
  if (element.type.isFloat()) return word.piece(element.type, index).to(kF32);
  return (word << (32 - element.width * (index + 1))).as(element.type) >> (32 - element.width);
}

class MatrixProduct {
 public:
  explicit MatrixProduct(Instruction& in)
      : in_(in),
        result_(in.type({kF16, kF32, kF64, kS32})),
        left_(takeElement(in)),
        right_(takeElement(in)),
        addend_(in.type({kF16, kF32, kF64, kS32})),
        word_(left_.type == kF64 ? kF64 : kU32),
        sum_(!left_.type.isFloat() ? kS32
             : word_ == kF64       ? kF64
                                   : kF32) {
    requireAll(in, {"sync", "aligned", "row", "col"});
    takeShape();
    const auto accumulates = [&](Type type) { return type == sum_ || (type == kF16 && left_.type == kF16); };
    const bool isAlike = left_.type.isFloat() ? left_.name == right_.name : left_.width == right_.width;
    if (!isAlike || !accumulates(result_) || !accumulates(addend_)) in.refuse();
    if (sum_ == kF64) in.take("rn");
    if (left_.width == 1 && in.take("popc")) bitProduct_ = in.require({"and", "xor"}) == 0 ? Opcode::And : Opcode::Xor;
  }

  /// A loop keeps the code small. Each turn takes the depth that one register covers.
  void emit() {
    const std::vector<Value> a = read(1, rowTiles_ * depthTiles_, word_);
    const std::vector<Value> b = read(2, depthTiles_, word_);
    const std::vector<Value> c = readAddend();
    const bool saturates = sum_ == kS32 && in_.take("satfinite");
    std::vector<Cell> sums;
    sums.reserve(c.size());
    for (const Value addend : c) sums.push_back(in_.code.cell(saturates ? addend.like(0) : addend));

    // B is held by columns, and a lane's results are in two neighbouring ones.
    const Value firstHolder = Place(laneId(in_.code)).member * (2 * kGroupSize);
    in_.code.repeat(in_.code.word(kGroupSize * depthTiles_), [&](Value turn) {
      const Value member = turn & (kGroupSize - 1);
      const auto atDepth = [&](const std::vector<Value>& tiles, unsigned tile) {
        return depthTiles_ == 1 ? tiles[tile] : select(turn < kGroupSize, tiles[tile], tiles[tile + tiles.size() / 2]);
      };
      const Value holder = firstHolder + member;
      const Value column = atDepth(b, 0);
      const std::vector<Value> columns[] = {unpack(fromLane(column, holder), right_),
                                            unpack(fromLane(column, holder + kGroupSize), right_)};
      for (unsigned tile = 0; tile < rowTiles_; ++tile) {
        const std::vector<Value> row = unpack(fromLane(atDepth(a, tile), member, kGroupSize), left_);
        for (const unsigned i : {0, 1}) accumulate(sums[2 * tile + i], row, columns[i]);
      }
    });

    std::vector<Value> d;
    d.reserve(c.size());
    for (const Cell& sum : sums) {
      d.push_back(saturates ? saturate(sum.get().to(kS64) + c[d.size()], 32, true).to(kS32) : sum.get().to(result_));
    }
    for (size_t i = 0; const Operand& target : in_.elements(0, result_ == kF16 ? rowTiles_ : d.size())) {
      in_.write(target, result_ == kF16 ? pack({d[2 * i], d[2 * i + 1]}) : d[i]);
      ++i;
    }
  }

 private:
  void takeShape() {
    const unsigned tileDepth = kGroupSize * word_.width / left_.width;
    for (const unsigned rows : {1, 2}) {
      for (unsigned depth = 1; depth <= rows; ++depth) {
        if (!in_.take(fmt::format("m{}n8k{}", rows * kTileRows, depth * tileDepth))) continue;
        rowTiles_ = rows;
        depthTiles_ = depth;
        return;
      }
    }
    in_.refuse();
  }

  std::vector<Value> read(size_t index, size_t count, Type type) {
    std::vector<Value> values;
    for (const Operand& operand : in_.elements(index, count)) values.push_back(in_.read(operand, type));
    return values;
  }

  std::vector<Value> readAddend() {
    if (addend_ != kF16) return read(3, 2 * rowTiles_, addend_);
    std::vector<Value> values;
    for (const Value pair : read(3, rowTiles_, kU32))
      std::ranges::copy(unpack(pair, left_), std::back_inserter(values));
    return values;
  }

  /// Single bits stay together.
  std::vector<Value> unpack(Value word, const Element& element) const {
    if (bitProduct_) return {word};
    std::vector<Value> values(word_.width / element.width);
    for (unsigned i = 0; i < values.size(); ++i) values[i] = elementOf(word, element, i);
    return values;
  }

  void accumulate(const Cell& sum, const std::vector<Value>& row, const std::vector<Value>& column) const {
    Value total = sum.get();
    for (size_t i = 0; i < row.size(); ++i) {
      total = bitProduct_        ? total + apply(Opcode::PopCount, apply(*bitProduct_, row[i], column[i]))
              : sum_.isInteger() ? total + row[i] * column[i]
                                 : fma(row[i], column[i], total);
    }
    sum.set(total);
  }

  Instruction& in_;
  // In the order of the modifiers.
  Type result_;
  Element left_;
  Element right_;
  Type addend_;
  Type word_;
  Type sum_;
  std::optional<Opcode> bitProduct_;
  unsigned rowTiles_ = 0;
  unsigned depthTiles_ = 0;
};

constexpr Semantics kTable[] = {{"ldmatrix", transferMatrices},
                                {"stmatrix", transferMatrices},
                                {"movmatrix", moveMatrix},
                                {"mma", [](Instruction& in) { MatrixProduct(in).emit(); }}};

}  // namespace

SemanticsTable matrixInstructions() { return kTable; }

}  // namespace rewarp::ptx
