#include "transform/simplify.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "analysis/ranges.h"
#include "ir/evaluate.h"
#include "transform/queries.h"

namespace rewarp::transform {
namespace {

using namespace ir;
using enum Opcode;

/// A pure op, which may not exist yet.
struct Expression {
  Opcode opcode;
  Type type;
  Value a;
  Value b;
  Value c;
};

/// An op whose right operand is constant.
struct Applied {
  Value to;
  uint64_t constant;
};

/// Each rule gives a simpler value for an expression whose operands are simplified already, or none.
class Simplifier {
 public:
  Simplifier(Kernel& kernel, std::optional<Dim3> block) : kernel_(kernel), ranges_(kernel, block) {}

  bool run() {
    visit(kernel_.body);
    return !replacements_.empty();
  }

 private:
  void visit(Region& region) {
    Builder out(kernel_, region.ops);
    for (const OpId id : std::exchange(region.ops, {})) {
      Op& op = kernel_[id];
      replaceOperands(op, replacements_);
      for (Region& nested : op.regions) visit(nested);
      out.location = op.location;
      out_ = &out;
      if (const Value simpler = op.has(Pure) && op.opcode != Constant ? simplify(op) : Value{}) {
        replacements_[op.result()] = simpler;
      } else {
        out.append(id);
      }
    }
    out_ = nullptr;
  }

  Value simplify(Op& op) {
    std::vector<Value>& in = op.operands;
    const Type type = typeOf(op.result());
    ranges_.update(op);
    if (const std::optional<uint64_t> only = ranges_.of(op.result()).constant()) return constant(type, *only);
    if (in.empty() || dependsOnLayout(op)) return {};
    if (op.has(Commutative) && bits(in[0])) std::swap(in[0], in[1]);
    const Expression e{op.opcode, type, in[0], in.size() > 1 ? in[1] : Value{}, in.size() > 2 ? in[2] : Value{}};
    if (!std::ranges::all_of(in, [&](Value value) { return bits(value).has_value(); })) return applyRules(e);
    return constant(type, evaluate(op.opcode, typeOf(op.opcode == Select ? e.b : e.a), type, *bits(e.a),
                                   bits(e.b).value_or(0), bits(e.c).value_or(0)));
  }

  /// Appends an op, unless it has a simpler form.
  Value make(Opcode opcode, Type type, std::vector<Value> operands) {
    const OpId id = kernel_.addOp({.opcode = opcode, .operands = std::move(operands), .location = out_->location});
    const Value result = kernel_.addResult(id, type);
    if (const Value simpler = simplify(kernel_[id])) return simpler;
    out_->append(id);
    return result;
  }

  Value make(Opcode opcode, Value a, Value b) {
    return make(opcode, fixedType(infoOf(opcode).result[0]).value_or(typeOf(a)), {a, b});
  }
  Value make(Opcode opcode, Value a, uint64_t b) {
    return make(opcode, a, constant(opcode == PtrAdd ? Type::I64 : typeOf(a), b));
  }
  Value logicalNot(Value a) { return make(Xor, a, 1); }
  Value constant(Type type, uint64_t value) { return out_->constant(type, value); }

  /// `value` as a `type`, by `extension` if that is wider.
  Value resize(Value value, Type type, Opcode extension) {
    if (typeOf(value) == type) return value;
    return make(bitWidth(type) < bitWidth(typeOf(value)) ? Trunc : extension, type, {value});
  }

  Type typeOf(Value value) const { return kernel_.typeOf(value); }
  std::optional<uint64_t> bits(Value value) const { return value ? kernel_.constant(value) : std::nullopt; }
  bool same(Value a, Value b) const { return transform::same(kernel_, a, b); }

  /// The first operand of `value`, if this op defines it.
  Value source(Value value, Opcode opcode) const {
    const Op* op = kernel_.definition(value, opcode);
    return op != nullptr ? op->operands[0] : Value{};
  }

  std::optional<Applied> applied(Value value, Opcode opcode) const {
    const Op* op = kernel_.definition(value, opcode);
    if (op == nullptr || !bits(op->operands[1])) return std::nullopt;
    return Applied{op->operands[0], *bits(op->operands[1])};
  }

  Value applyRules(const Expression& e) {
    switch (e.opcode) {
      case Add:
      case PtrAdd: return sum(e);
      case Sub: return difference(e);
      case Mul:
      case Shl: return product(e);
      case SDiv:
      case UDiv:
      case SRem:
      case URem: return division(e);
      case LShr:
      case AShr: return shiftRight(e);
      case SMin:
      case SMax:
      case UMin:
      case UMax: return extremum(e);
      case And:
      case Or:
      case Xor: return logic(e);
      case Eq:
      case Ne: return equality(e);
      case SLt:
      case SLe:
      case ULt:
      case ULe: return ordering(e);
      case Select: return selection(e);
      case Trunc: return truncation(e);
      case ZExt:
      case SExt: return extension(e);
      case Bitcast:
        if (typeOf(e.a) == e.type) return e.a;
        return source(e.a, Bitcast) ? make(Bitcast, e.type, {source(e.a, Bitcast)}) : Value{};
      default: return isFloat(e.type) ? floating(e) : Value{};
    }
  }

  Value sum(const Expression& e) {
    const std::optional<uint64_t> k = bits(e.b);
    if (k == 0) return e.a;
    if (const auto left = applied(e.a, e.opcode)) {
      if (k) return make(e.opcode, left->to, left->constant + *k);
      return make(e.opcode, make(e.opcode, left->to, e.b), left->constant);
    }
    if (const auto right = applied(e.b, Add)) return make(e.opcode, make(e.opcode, e.a, right->to), right->constant);
    for (const auto& [x, y] : {std::pair{e.a, e.b}, std::pair{e.b, e.a}}) {
      const Op* sub = e.opcode == Add ? kernel_.definition(x, Sub) : nullptr;
      if (sub != nullptr && sub->operands[1] == y) return sub->operands[0];
      if (sub != nullptr && bits(sub->operands[0]) == 0 && !k) return make(Sub, y, sub->operands[1]);
    }
    return {};
  }

  Value difference(const Expression& e) {
    if (const std::optional<uint64_t> k = bits(e.b)) return make(Add, e.a, -*k);
    if (e.a == e.b) return constant(e.type, 0);
    if (const auto left = applied(e.a, Add)) return make(Add, make(Sub, left->to, e.b), left->constant);
    if (const auto right = applied(e.b, Add)) return make(Add, make(Sub, e.a, right->to), -right->constant);
    if (const Op* add = kernel_.definition(e.a, Add)) {
      if (add->operands[0] == e.b) return add->operands[1];
      if (add->operands[1] == e.b) return add->operands[0];
    }
    return {};
  }

  /// `mul` or `shl` as a multiplication by a constant.
  std::optional<Applied> scaled(Opcode opcode, Value a, Value b) const {
    if (!bits(b) || (opcode != Mul && opcode != Shl)) return std::nullopt;
    return Applied{a, evaluate(opcode, typeOf(a), typeOf(a), 1, *bits(b))};
  }

  Value product(const Expression& e) {
    const std::optional<Applied> outer = scaled(e.opcode, e.a, e.b);
    if (!outer) return {};
    const uint64_t k = outer->constant;
    if (k == 1) return e.a;
    if (const auto add = applied(e.a, Add)) return make(Add, make(Mul, add->to, k), add->constant * k);
    if (const Op* op = kernel_.definition(e.a); op != nullptr && op->operands.size() == 2) {
      if (const auto inner = scaled(op->opcode, op->operands[0], op->operands[1])) {
        return make(Mul, inner->to, inner->constant * k);
      }
    }
    return e.opcode == Mul && std::has_single_bit(k) ? make(Shl, e.a, std::countr_zero(k)) : Value{};
  }

  Value division(const Expression& e) {
    const std::optional<uint64_t> k = bits(e.b);
    if (e.opcode == SDiv || e.opcode == SRem) {
      const bool sameUnsigned = k == 1 || (ranges_.isNonNegative(e.a) && ranges_.isNonNegative(e.b));
      return sameUnsigned ? make(e.opcode == SDiv ? UDiv : URem, e.a, e.b) : Value{};
    }
    if (e.opcode == URem && ranges_.of(e.a).high < ranges_.of(e.b).low) return e.a;
    if (!k || !std::has_single_bit(*k)) return {};
    return e.opcode == UDiv ? make(LShr, e.a, std::countr_zero(*k)) : make(And, e.a, *k - 1);
  }

  Value shiftRight(const Expression& e) {
    const std::optional<uint64_t> k = bits(e.b);
    if (k == 0) return e.a;
    if (e.opcode == AShr && ranges_.isNonNegative(e.a)) return make(LShr, e.a, e.b);
    const std::optional<Applied> inner = applied(e.a, e.opcode);
    const uint32_t width = bitWidth(e.type);
    return k && *k < width && inner && inner->constant < width ? make(e.opcode, inner->to, inner->constant + *k)
                                                               : Value{};
  }

  Value extremum(const Expression& e) {
    if (e.a == e.b) return e.a;
    const bool isSigned = e.opcode == SMin || e.opcode == SMax;
    if (isSigned && !(ranges_.isNonNegative(e.a) && ranges_.isNonNegative(e.b))) return {};
    const bool least = e.opcode == SMin || e.opcode == UMin;
    if (ranges_.of(e.a).high <= ranges_.of(e.b).low) return least ? e.a : e.b;
    if (ranges_.of(e.b).high <= ranges_.of(e.a).low) return least ? e.b : e.a;
    return {};
  }

  /// The bits of `value` that may be set.
  uint64_t possibleBits(Value value) const {
    const analysis::Range range = ranges_.of(value);
    if (range.constant()) return range.low;
    return UINT64_MAX >> std::countl_zero(range.high) >> range.trailingZeros << range.trailingZeros;
  }

  Value logic(const Expression& e) {
    if (e.a == e.b) return e.opcode == Xor ? constant(e.type, 0) : e.a;
    const std::optional<uint64_t> k = bits(e.b);
    if (k) {
      if (e.opcode == And ? (possibleBits(e.a) & ~*k) == 0 : *k == 0) return e.a;
      if (const auto inner = applied(e.a, e.opcode)) {
        return make(e.opcode, inner->to, evaluate(e.opcode, e.type, e.type, inner->constant, *k));
      }
      if (e.type == Type::I1) return e.opcode == Xor ? inverse(e.a) : Value{};
      if (e.opcode == Or && (possibleBits(e.a) & *k) == 0) return make(Add, e.a, e.b);
    }
    const Value x = source(e.a, ZExt);
    if (!x || typeOf(x) != Type::I1) return {};
    const Value y = narrowed(e.b, Type::I1, ZExt);
    return y ? make(ZExt, e.type, {make(e.opcode, x, y)}) : Value{};
  }

  bool isFreeToInvert(Value condition, int depth = 3) const {
    const Op* op = kernel_.definition(condition);
    if (op == nullptr) return false;
    if (op->opcode != And && op->opcode != Or)
      return (op->opcode >= Eq && op->opcode <= FNe) || negated(kernel_, condition);
    return depth != 0 && isFreeToInvert(op->operands[0], depth - 1) && isFreeToInvert(op->operands[1], depth - 1);
  }

  Value inverse(Value condition) {
    const Op* op = kernel_.definition(condition);
    if (op == nullptr) return {};
    if (op->opcode == And || op->opcode == Or) {
      if (!isFreeToInvert(op->operands[0]) || !isFreeToInvert(op->operands[1])) return {};
      const Value first = logicalNot(op->operands[0]);
      return make(op->opcode == And ? Or : And, first, logicalNot(op->operands[1]));
    }
    constexpr std::pair<Opcode, Opcode> kInverses[] = {{Eq, Ne}, {FEq, FNe}, {SLt, SLe}, {ULt, ULe}};
    for (const auto& [one, other] : kInverses) {
      if (op->opcode != one && op->opcode != other) continue;
      const size_t first = op->has(Commutative) ? 0 : 1;
      return make(op->opcode == one ? other : one, op->operands[first], op->operands[1 - first]);
    }
    return {};
  }

  /// The value of this type that `extension` turns into `value`.
  Value narrowed(Value value, Type type, Opcode extension) {
    if (const std::optional<uint64_t> k = bits(value)) {
      return evaluate(extension, type, typeOf(value), *k & allOnes(type)) == *k ? constant(type, *k) : Value{};
    }
    const Value narrow = source(value, extension);
    return narrow && typeOf(narrow) == type ? narrow : Value{};
  }

  /// Compares two extended values as they were.
  Value narrowComparison(const Expression& e) {
    for (const Opcode extension : {ZExt, SExt}) {
      const Value extended = source(bits(e.a) ? e.b : e.a, extension);
      if (!extended || (typeOf(extended) == Type::I1 && !has(e.opcode, Commutative))) continue;
      const Value a = narrowed(e.a, typeOf(extended), extension);
      const Value b = a ? narrowed(e.b, typeOf(extended), extension) : Value{};
      if (!b) continue;
      if (extension == ZExt && (e.opcode == SLt || e.opcode == SLe)) return make(e.opcode == SLt ? ULt : ULe, a, b);
      return make(e.opcode, a, b);
    }
    return {};
  }

  Value equality(const Expression& e) {
    if (e.a == e.b) return constant(Type::I1, e.opcode == Eq);
    if (const std::optional<uint64_t> k = bits(e.b)) {
      if (typeOf(e.a) == Type::I1) return (*k != 0) == (e.opcode == Eq) ? e.a : logicalNot(e.a);
      if (const auto add = applied(e.a, Add)) return make(e.opcode, add->to, *k - add->constant);
      const Op* select = kernel_.definition(e.a, Select);
      if (select != nullptr && bits(select->operands[1]) && bits(select->operands[2])) {
        const std::vector<Value>& in = select->operands;
        return make(Select, Type::I1, {in[0], make(e.opcode, in[1], e.b), make(e.opcode, in[2], e.b)});
      }
    }
    return narrowComparison(e);
  }

  Value ordering(const Expression& e) {
    const bool strict = e.opcode == SLt || e.opcode == ULt;
    if (e.a == e.b) return constant(Type::I1, !strict);
    // Ranges have decided a comparison with either end of the type, so the constant can move by one.
    const Opcode less = e.opcode == SLe ? SLt : ULt;
    if (!strict && bits(e.b)) return make(less, e.a, *bits(e.b) + 1);
    if (!strict && bits(e.a)) return make(less, constant(typeOf(e.a), *bits(e.a) - 1), e.b);
    return narrowComparison(e);
  }

  Value selection(const Expression& e) {
    const auto [condition, yes, no] = std::array{e.a, e.b, e.c};
    if (bits(condition)) return *bits(condition) != 0 ? yes : no;
    if (same(yes, no)) return yes;
    if (const Value plain = negated(kernel_, condition)) return make(Select, e.type, {plain, no, yes});
    if (e.type == Type::I1) {
      if (bits(yes) == 1 || yes == condition) return make(Or, condition, no);
      if (bits(no) == 0 || no == condition) return make(And, condition, yes);
      if (bits(yes)) return make(And, logicalNot(condition), no);
      if (bits(no)) return make(Or, logicalNot(condition), yes);
    } else if (isInteger(e.type) && bits(yes) == 1 && bits(no) == 0) {
      return make(ZExt, e.type, {condition});
    }
    if (source(yes, Select) == condition)
      return make(Select, e.type, {condition, kernel_.definition(yes)->operands[1], no});
    if (source(no, Select) == condition)
      return make(Select, e.type, {condition, yes, kernel_.definition(no)->operands[2]});

    const Op* test = kernel_.definition(condition);
    if (test == nullptr || test->opcode < SLt || test->opcode > ULe) return {};
    const bool isSigned = test->opcode <= SLe;
    if (same(test->operands[0], yes) && same(test->operands[1], no)) return make(isSigned ? SMin : UMin, yes, no);
    if (same(test->operands[0], no) && same(test->operands[1], yes)) return make(isSigned ? SMax : UMax, yes, no);
    return {};
  }

  Value truncation(const Expression& e) {
    for (const Opcode inner : {ZExt, SExt, Trunc}) {
      if (const Value x = source(e.a, inner)) return resize(x, e.type, inner);
    }
    const std::optional<Applied> add = e.type == Type::I1 ? std::nullopt : applied(e.a, Add);
    return add ? make(Add, make(Trunc, e.type, {add->to}), add->constant) : Value{};
  }

  Value extension(const Expression& e) {
    if (const Value x = source(e.a, e.opcode)) return make(e.opcode, e.type, {x});
    if (e.opcode == SExt) return ranges_.isNonNegative(e.a) ? make(ZExt, e.type, {e.a}) : Value{};
    const Type narrow = typeOf(e.a);
    if (const Value x = source(e.a, Trunc); x && ranges_.of(x).high <= allOnes(narrow)) return resize(x, e.type, ZExt);
    if (const auto add = applied(e.a, Add)) {
      const analysis::Range x = ranges_.of(add->to);
      const bool neverWraps = x.high <= allOnes(narrow) - add->constant;
      const bool alwaysWraps = x.low > allOnes(narrow) - add->constant;
      if (neverWraps || alwaysWraps) {
        return make(Add, make(ZExt, e.type, {add->to}), add->constant | (alwaysWraps ? ~allOnes(narrow) : 0));
      }
    }
    return {};
  }

  Value floating(const Expression& e) {
    const auto is = [&](double value) { return bits(e.b) == encodeFloat(value, e.type); };
    switch (e.opcode) {
      case FAdd: return is(-0.0) ? e.a : Value{};
      case FSub: return is(0.0) ? e.a : Value{};
      case FMul: return is(1.0) ? e.a : Value{};
      case FDiv: {
        if (!bits(e.b)) return {};
        const double divisor = decodeFloat(*bits(e.b), e.type);
        const uint64_t reciprocal = encodeFloat(1 / divisor, e.type);
        int exponent = 0;
        const bool exact =
            std::fabs(std::frexp(divisor, &exponent)) == 0.5 && decodeFloat(reciprocal, e.type) * divisor == 1;
        return exact ? make(FMul, e.a, reciprocal) : Value{};
      }
      case FNeg: return source(e.a, FNeg);
      case FAbs: return source(e.a, FAbs) ? e.a : Value{};
      case FConvert: {
        if (typeOf(e.a) == e.type) return e.a;
        const Value x = source(e.a, FConvert);
        return x && bitWidth(typeOf(x)) < bitWidth(typeOf(e.a)) ? make(FConvert, e.type, {x}) : Value{};
      }
      default: return {};
    }
  }

  Kernel& kernel_;
  analysis::Ranges ranges_;
  ValueMap replacements_;
  Builder* out_ = nullptr;
};

}  // namespace

bool simplify(Kernel& kernel, std::optional<Dim3> block) { return Simplifier(kernel, block).run(); }

}  // namespace rewarp::transform
