#include "mutate.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "ir/builder.h"
#include "ir/walk.h"

namespace rewarp::testing {
namespace {

using namespace ir;
using enum Opcode;
using Random = std::mt19937_64;

template <typename T>
T pick(std::initializer_list<T> choices, Random& random) {
  return choices.begin()[random() % choices.size()];
}

/// An op in its region, with one of its operands if it has any.
class Site {
 public:
  Site(Kernel& kernel, Region& region, size_t position, Random& random)
      : kernel(kernel),
        op(kernel[region.ops[position]]),
        operand(op.operands.empty() ? nullptr : &op.operands[random() % op.operands.size()]),
        region_(region),
        position_(position) {}

  Type type() const { return operand != nullptr ? kernel.typeOf(*operand) : Type::Ptr; }
  bool isIndex() const { return type() == Type::I32 || type() == Type::I64; }
  bool isConstant() const { return operand != nullptr && kernel.constant(*operand); }

  /// Gives the op, in place of the operand, what `make` builds from it.
  void replace(const auto& make) {
    std::vector<OpId> added;
    Builder builder(kernel, added, op.location);
    *operand = make(builder, *operand);
    region_.ops.insert(here(), added.begin(), added.end());
  }

  void erase() { region_.ops.erase(here()); }

  /// The results of the ops before it in the region that have the operand's type.
  std::vector<Value> neighbours() const {
    std::vector<Value> values;
    for (size_t i = 0; i < position_; ++i) {
      for (const Value result : kernel[region_.ops[i]].results) {
        if (kernel.typeOf(result) == type() && result != *operand) values.push_back(result);
      }
    }
    return values;
  }

  Kernel& kernel;
  Op& op;
  Value* const operand;

 private:
  std::vector<OpId>::iterator here() { return region_.ops.begin() + static_cast<ptrdiff_t>(position_); }

  Region& region_;
  size_t position_;
};

bool shiftInteger(Site& site, Random& random) {
  if (!site.isIndex()) return false;
  site.replace([&](Builder& b, Value value) { return b.withConstant(pick({Add, Sub}, random), value, 1); });
  return true;
}

bool scaleIntegerConstant(Site& site, Random& random) {
  if (!site.isIndex() || !site.isConstant()) return false;
  site.replace([&](Builder& b, Value value) { return b.withConstant(pick({Mul, SDiv}, random), value, 2); });
  return true;
}

/// Only sizes beyond the spec's show it.
bool wrapIndex(Site& site, Random&) {
  if (!site.isIndex() || site.isConstant()) return false;
  site.replace([](Builder& b, Value value) { return b.withConstant(And, value, 1023); });
  return true;
}

/// Only some odd sizes, or only even ones, show it.
bool roundBound(Site& site, Random& random) {
  if (!site.isIndex() || site.kernel.definition(*site.operand) != nullptr) return false;
  site.replace([&](Builder& b, Value value) {
    return random() % 2 == 0 ? b.withConstant(Or, value, 1) : b.withConstant(And, value, ~uint64_t{2});
  });
  return true;
}

bool changeRealConstant(Site& site, Random& random) {
  if (!isFloat(site.type()) || !site.isConstant()) return false;
  const double old = decodeFloat(*site.kernel.constant(*site.operand), site.type());
  const double value = std::abs(old) > 1e30 ? pick({0.0, -1.0, -64.0, -1e4}, random)
                                            : pick({old * 1.01 + 0.01, old + 1, old * 2 - 0.5}, random);
  site.replace([&](Builder& b, Value) { return b.real(site.type(), value); });
  return true;
}

/// Only large values, or only NaN, show it.
bool filterReal(Site& site, Random& random) {
  if (!isFloat(site.type()) || site.isConstant()) return false;
  site.replace([&](Builder& b, Value value) {
    const Value zero = b.real(site.type(), 0);
    const Value limit = b.real(site.type(), 100);
    switch (random() % 4) {
      case 0: return b.emit(FMin, {value, limit});
      case 1: return b.emit(Select, {b.emit(FLt, {limit, value}), zero, value});
      case 2: return b.emit(Select, {b.emit(FNe, {value, value}), zero, value});
      default: return b.emit(FMax, {value, b.real(site.type(), -INFINITY)});
    }
  });
  return true;
}

bool changeOpcode(Site& site, std::initializer_list<std::pair<const Opcode, Opcode>> changes) {
  const std::map<Opcode, Opcode> next(changes);
  if (!next.contains(site.op.opcode)) return false;
  site.op.opcode = next.at(site.op.opcode);
  return true;
}

bool changeComparison(Site& site, Random&) {
  return changeOpcode(site,
                      {{SLt, SLe}, {SLe, SLt}, {ULt, ULe}, {ULe, ULt}, {FLt, FLe}, {FLe, FLt}, {Eq, Ne}, {Ne, Eq}});
}

bool changeArithmetic(Site& site, Random&) {
  return changeOpcode(site, {{FAdd, FSub},
                             {FSub, FAdd},
                             {FMul, FDiv},
                             {FDiv, FMul},
                             {FMax, FMin},
                             {Exp, Exp2},
                             {Exp2, Exp},
                             {Sqrt, Rsqrt},
                             {Rsqrt, Sqrt},
                             {Add, Sub},
                             {SMin, SMax},
                             {SDiv, SRem},
                             {SRem, SDiv},
                             {ShuffleXor, ShuffleDown},
                             {ShuffleDown, ShuffleXor},
                             {ThreadId, BlockId},
                             {GridDim, BlockDim}});
}

bool swapOperands(Site& site, Random&) {
  if (!infoOf(site.op.opcode).operands.ends_with("TT") || site.op.has(Commutative)) return false;
  std::swap(site.op.operands.end()[-1], site.op.operands.end()[-2]);
  return true;
}

bool useNeighbour(Site& site, Random& random) {
  const std::vector<Value> neighbours = site.operand != nullptr ? site.neighbours() : std::vector<Value>();
  if (neighbours.empty()) return false;
  *site.operand = neighbours[random() % neighbours.size()];
  return true;
}

bool dropBarrier(Site& site, Random&) {
  if (site.op.opcode != Barrier && site.op.opcode != SyncWarp) return false;
  site.erase();
  return true;
}

bool dropStore(Site& site, Random&) {
  if (site.op.opcode != Store) return false;
  site.erase();
  return true;
}

constexpr std::pair<const char*, bool (*)(Site&, Random&)> kMutations[] = {
    {"an integer off by one", shiftInteger},
    {"an integer constant doubled or halved", scaleIntegerConstant},
    {"an index wrapped", wrapIndex},
    {"a bound rounded", roundBound},
    {"another real constant", changeRealConstant},
    {"a real filtered", filterReal},
    {"another comparison", changeComparison},
    {"another op", changeArithmetic},
    {"operands swapped", swapOperands},
    {"another operand", useNeighbour},
    {"a barrier dropped", dropBarrier},
    {"a store dropped", dropStore},
};

/// Each pure op may move before the one that precedes it.
void reorder(Kernel& kernel, Region& region, Random& random) {
  for (size_t i = 1; i < region.ops.size(); ++i) {
    Op& op = kernel[region.ops[i]];
    if (op.has(Commutative) && random() % 2 == 0) std::swap(op.operands[0], op.operands[1]);
    const std::vector<Value>& before = kernel[region.ops[i - 1]].results;
    const bool isFree = op.has(Pure) && std::ranges::find_first_of(op.operands, before) == op.operands.end();
    if (isFree && random() % 2 == 0) std::swap(region.ops[i - 1], region.ops[i]);
  }
}

/// Block i takes the tile of the i-th from the end.
void reverseBlocks(Kernel& kernel, Region& region) {
  Builder builder(kernel, region.ops);
  for (const OpId id : std::exchange(region.ops, {})) {
    if (Op& op = kernel[id]; op.opcode == BlockId) {
      const Value last = builder.withConstant(Sub, builder.leaf(GridDim, op.immediate), 1);
      op.operands = {last, builder.leaf(BlockId, op.immediate)};
      op.opcode = Sub;
      op.immediate = 0;
    }
    builder.append(id);
  }
}

}  // namespace

std::string mutate(Kernel& kernel, Random& random) {
  std::vector<std::pair<Region*, size_t>> places;
  walkRegions(kernel, kernel.body, [&](Region& region) {
    for (size_t i = 0; i < region.ops.size(); ++i) places.emplace_back(&region, i);
  });
  while (true) {
    // The kind comes first, so that a kernel's two barriers weigh as much as its hundred sums.
    const auto& [name, apply] = kMutations[random() % std::size(kMutations)];
    for (size_t attempt = 0; attempt < 2 * places.size(); ++attempt) {
      const auto [region, position] = places[random() % places.size()];
      Site site(kernel, *region, position, random);
      const std::string_view opcode = nameOf(site.op.opcode);
      if (apply(site, random)) return fmt::format("{} at the {} of line {}", name, opcode, site.op.location.line);
    }
  }
}

void disguise(Kernel& kernel, Random& random) {
  kernel.name = kernel.symbol = "disguised";
  for (size_t i = 0; i < kernel.parameters.size(); ++i) kernel.parameters[i].name = fmt::format("p{}", i);
  for (size_t i = 0; i < kernel.variables.size(); ++i) kernel.variables[i].name = fmt::format("v{}", i);
  const bool reverses = random() % 2 == 0;
  walkRegions(kernel, kernel.body, [&](Region& region) {
    if (reverses) reverseBlocks(kernel, region);
    reorder(kernel, region, random);
  });
}

}  // namespace rewarp::testing
