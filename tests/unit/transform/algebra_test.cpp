#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>

#include "ir/builder.h"
#include "ir/evaluate.h"
#include "ir/text.h"
#include "ir/verify.h"
#include "transform/simplify.h"

namespace rewarp::transform {
namespace {

using namespace ir;
using enum Opcode;

/// Small graphs of integer ops over few values, which meet each rule far more often than whole random kernels do.
class Algebra : public testing::Test {
 protected:
  uint64_t bits(Type type) {
    const uint64_t choices[] = {
        0, 1, 2, random() % 9, -(random() % 4), 1ULL << random() % bitWidth(type), allOnes(type) / 2, random()};
    return choices[random() % std::size(choices)] & allOnes(type);
  }

  Value operand(Builder& out, Type type, int depth) {
    if (random() % 3 == 0) return out.constant(type, bits(type));
    if (depth != 0 && random() % 4 != 0) return expression(out, type, depth - 1);
    std::vector<Value> fitting = values;
    std::erase_if(fitting, [&](Value value) { return out.kernel().typeOf(value) != type; });
    return fitting[random() % fitting.size()];
  }

  Value expression(Builder& out, Type type, int depth) {
    static constexpr Opcode kLogic[] = {And, Or, Xor};
    static constexpr Opcode kComparisons[] = {Eq, Ne, SLt, SLe, ULt, ULe};
    static constexpr Opcode kArithmetic[] = {Add,  Add,  Add,  Sub,  Sub,  Mul,  Shl,  LShr, AShr,
                                             SDiv, UDiv, SRem, URem, SMin, SMax, UMin, UMax};
    const auto of = [&](Type t) { return operand(out, t, depth); };
    const auto any = [&](const auto& choices) { return choices[random() % std::size(choices)]; };
    const Type other = any(kTypes);
    const uint64_t kind = random() % 8;
    Value value;
    if (kind < 2 && other != type) {
      value = out.emit(other > type ? Trunc : kind == 0 ? ZExt : SExt, type, {of(other)});
    } else if (kind == 2) {
      value = out.emit(Select, {of(Type::I1), of(type), of(type)});
    } else if (kind == 3 || (type == Type::I1 && other == Type::I1)) {
      value = out.emit(any(kLogic), {of(type), of(type)});
    } else if (type == Type::I1) {
      value = out.emit(any(kComparisons), {of(other), of(other)});
    } else {
      value = out.emit(any(kArithmetic), {of(type), of(type)});
    }
    return values.emplace_back(value);
  }

  /// What the kernel stores.
  static std::vector<uint64_t> run(const Kernel& kernel, const std::vector<uint64_t>& arguments) {
    std::vector<uint64_t> known = arguments;
    known.resize(kernel.valueCount());
    std::vector<uint64_t> stored;
    for (const OpId id : kernel.body.ops) {
      const Op& op = kernel[id];
      std::array<uint64_t, 3> in{};
      std::ranges::transform(op.operands, in.begin(), [&](Value value) { return known[value.index]; });
      if (op.opcode == Store) stored.push_back(in[1]);
      if (!op.has(Pure)) continue;
      known[op.result().index] = op.opcode == Constant ? op.immediate
                                                       : evaluate(op.opcode, kernel.typeOf(op.operands.back()),
                                                                  kernel.typeOf(op.result()), in[0], in[1], in[2]);
    }
    return stored;
  }

  static constexpr Type kTypes[] = {Type::I1, Type::I8, Type::I8, Type::I32, Type::I64};
  std::mt19937_64 random{1};
  std::vector<Value> values;
};

TEST_F(Algebra, SimplifyKeepsEveryValue) {
  for (int trial = 0; trial < 4000; ++trial) {
    Program program{.kernels = std::vector<Kernel>(1)};
    Kernel& kernel = program.kernels[0];
    values.clear();
    for (const Type type : kTypes) values.push_back(kernel.addParameter({}, type));
    Builder out(kernel, kernel.body.ops);
    for (const Type type : kTypes) expression(out, type, 3);
    for (Value value : values) {
      if (kernel.typeOf(value) == Type::I1) value = out.emit(SExt, Type::I8, {value});
      out.access(Store, {out.constant(Type::Ptr, 0), value}, {});
    }
    out.emit(Exit);

    Program simplified = program;
    simplify(simplified.kernels[0]);
    ASSERT_TRUE(verify(simplified).empty()) << print(program);
    for (int sample = 0; sample < 4; ++sample) {
      std::vector<uint64_t> arguments;
      for (const Type type : kTypes) arguments.push_back(bits(type));
      ASSERT_EQ(run(simplified.kernels[0], arguments), run(kernel, arguments)) << print(program) << print(simplified);
    }
  }
}

}  // namespace
}  // namespace rewarp::transform
