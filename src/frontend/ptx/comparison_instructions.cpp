#include "frontend/ptx/rounding.h"
#include "frontend/ptx/semantics.h"

namespace rewarp::ptx {
namespace {

using ir::Opcode;

enum class Relation : uint8_t { Equal, NotEqual, Less, AtMost, Greater, AtLeast, Ordered };

/// None holds of a NaN.
Value holds(Relation relation, Value a, Value b) {
  switch (relation) {
    case Relation::Equal: return a == Term(b);
    case Relation::Less: return a < b;
    case Relation::AtMost: return a <= b;
    case Relation::Greater: return a > b;
    case Relation::AtLeast: return a >= b;
    case Relation::NotEqual: return a.type.isFloat() ? (a < b) | (a > b) : a != Term(b);
    default: return (a < b) | (a >= b);
  }
}

/// The comparison of each lane, and how to combine one with the optional predicate.
struct Test {
  explicit Test(Instruction& in) {
    const Type type = in.type();
    if (type.width < 16) in.refuse();
    const auto compare = takeComparison(in, type);
    const bool flushes = type.isFloat() && in.take("ftz");
    const auto lane = [&](size_t index, unsigned i) {
      const Value value = in.read(index, type).piece(type.lane(), i);
      return flushes ? flushSubnormal(value) : value;
    };
    for (unsigned i = 0; i < type.lanes; ++i) {
      const Value a = lane(1, i);
      lanes.push_back(compare(a, lane(2, i)));
    }
    constexpr Opcode kConnectives[] = {Opcode::And, Opcode::Or, Opcode::Xor};
    const std::optional<size_t> chosen = in.choose({"and", "or", "xor"});
    connective = kConnectives[chosen.value_or(0)];
    other = chosen ? in.read(3, kPredicate) : in.code.constant(kPredicate, 1);
  }

  Value combine(Value result) const { return apply(connective, result, other); }

  std::vector<Value> lanes;
  Opcode connective;
  Value other;
};

void setPredicate(Instruction& in) {
  const Test test(in);
  in.writeWithPredicate(test.combine(test.lanes[0]),
                        [&] { return test.combine(test.lanes.size() == 2 ? test.lanes[1] : !test.lanes[0]); });
}

void set(Instruction& in) {
  const Type type = in.type();
  const Test test(in);
  const Type lane = type.withWidth(type.bits().width / test.lanes.size());
  if (lane.width < 16 || (type.isFloat() && type.lanes != test.lanes.size())) in.refuse();
  const Value truth = lane.isFloat() ? in.code.real(lane, 1) : in.code.constant(lane, UINT64_MAX);
  std::vector<Value> results;
  results.reserve(test.lanes.size());
  for (const Value result : test.lanes) results.push_back(select(test.combine(result), truth, 0));
  in.write(0, pack(results));
}

void choose(Instruction& in, Type type, Value condition) {
  const Value a = in.read(1, type);
  in.write(0, select(condition, a, in.read(2, type)));
}

void selectBySign(Instruction& in) {
  const Type type = in.type();
  const Value c = in.read(3, in.type({kS32, kF32}));
  choose(in, type, (c.type.isFloat() && in.take("ftz") ? flushSubnormal(c) : c) >= 0);
}

constexpr Semantics kTable[] = {{"setp", setPredicate},
                                {"set", set},
                                {"selp", [](Instruction& in) { choose(in, in.type(), in.read(3, kPredicate)); }},
                                {"slct", selectBySign}};

}  // namespace

std::function<Value(Value, Value)> takeComparison(Instruction& in, Type type) {
  if (type.isFloat()) {
    // Each of these is the negation of the relation in its place.
    if (const std::optional<size_t> opposite = in.choose({"neu", "equ", "geu", "gtu", "leu", "ltu", "nan"})) {
      return [relation = Relation(*opposite)](Value a, Value b) { return !holds(relation, a, b); };
    }
  } else if (const std::optional<size_t> order = in.choose({"lo", "ls", "hi", "hs"})) {
    return [relation = Relation(*order + 2)](Value a, Value b) { return holds(relation, a.bits(), b.bits()); };
  }
  const auto relation = Relation(in.require({"eq", "ne", "lt", "le", "gt", "ge", "num"}));
  return [relation](Value a, Value b) { return holds(relation, a, b); };
}

SemanticsTable comparisonInstructions() { return kTable; }

}  // namespace rewarp::ptx
