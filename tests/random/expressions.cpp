#include <cmath>

#include "writer.h"

namespace rewarp::testing {

using namespace ir;
using enum Opcode;

namespace {

bool isLegal(Opcode opcode, Type from, Type to) {
  if (opcode == Trunc) return bitWidth(to) < bitWidth(from);
  if (opcode == ZExt || opcode == SExt) return bitWidth(to) > bitWidth(from);
  return opcode == Bitcast ? from != to && bitWidth(to) == bitWidth(from) : opcode != FConvert || from != to;
}

}  // namespace

Type Writer::typeIn(TypeClass typeClass) {
  for (;;) {
    const Type type = oneIn(3) ? oneOf({Type::I32, Type::F32}) : static_cast<Type>(below(static_cast<int>(Type::Ptr)));
    if (belongsTo(type, typeClass) && (type != Type::F64 || !result_.isModest)) return type;
  }
}

uint64_t Writer::cornerBits(Type type) {
  const uint64_t sign = allOnes(type) / 2 + 1;
  const uint64_t any = random_();
  const int small = static_cast<int>(below(41)) - 8;
  if (oneIn(4)) return oneOf<uint64_t>({any, any, 0, 1, sign, sign - 1, sign + 1, UINT64_MAX}) & allOnes(type);
  if (!isFloat(type))
    return oneOf<uint64_t>(
               {1, 2, static_cast<uint64_t>(small), uint64_t{1} << any % bitWidth(type), bitWidth(type), any % 8}) &
           allOnes(type);
  const double corner = oneOf<double>({INFINITY, -INFINITY, 0x1p31, -0x1p31, 0x1p32, 0x1p63, 0x1p64, 65504, 0x1p-126});
  return encodeFloat(oneOf<double>({1, small / 2.0, small / 2.0, small / 7.0, small * 1e3, corner}), type);
}

Value Writer::remember(Value value, bool uniform) {
  known_.push_back({value, uniform});
  return value;
}

/// Prefers recent values, which makes long chains.
Value Writer::pick(Type type, bool uniform) {
  if (uniform && style_ == Style::HidesUniformity && oneIn(2)) return secretlyUniform(type);
  for (auto it = known_.rbegin(); it != known_.rend(); ++it) {
    if ((uniform && !it->uniform) || oneIn(2)) continue;
    if (kernel_.typeOf(it->value) == type || oneIn(6)) return convert(it->value, type);
  }
  if (type == Type::I1 || oneIn(3)) return out_.constant(type, cornerBits(type));
  return load(input_, uniform ? i32(below(kInputWords)) : global_, type);
}

/// All threads read the same value, each from its own address, so no analysis can know it.
Value Writer::secretlyUniform(Type type) {
  return convert(load(input_, op(Add, thread_, kPlateauStart), Type::I64), type);
}

Value Writer::withoutNaN(Value value) {
  const Type type = kernel_.typeOf(value);
  return isFloat(type) ? out_.emit(Select, {op(FNe, value, value), out_.real(type, 3), value}) : value;
}

Value Writer::convert(Value value, Type type) {
  const Type from = kernel_.typeOf(value);
  if (from == type) return value;
  if (isFloat(from)) return convert(out_.emit(Bitcast, integerLike(from), {withoutNaN(value)}), type);
  if (isFloat(type)) return out_.emit(SToF, type, {convert(value, Type::I32)});
  return out_.emit(bitWidth(type) < bitWidth(from) ? Trunc : oneOf({ZExt, SExt}), type, {value});
}

Value Writer::condition(bool uniform) {
  switch (below(uniform ? 4 : 7)) {
    case 0: return pick(Type::I1, uniform);
    case 1: return convert(load(input_, op(And, pick(Type::I32, uniform), 255), Type::I32), Type::I1);
    case 2: return out_.emit(oneOf({Eq, Ne, SLt, ULe}), {op(And, pick(Type::I32, uniform), 3), i32(1)});
    case 3: {
      // A short circuit, as a front end writes it.
      const OpId id = out_.ifElse(condition(uniform), {{Type::I1}});
      const size_t decided = below(2);
      inside({id, false}, decided, [&] { out_.breakFrom(id, {out_.constant(Type::I1, decided == 0)}); });
      inside({id, false}, 1 - decided, [&] { out_.breakFrom(id, {condition(uniform)}); });
      return kernel_[id].result();
    }
    case 4: return out_.emit(oneOf({SLt, ULt, SLe, Eq, Ne}), {thread_, i32(below(blockSize_ + 1))});
    case 5: return oneIn(2) ? op(SLt, global_, count_) : op(SLe, count_, global_);
    default: return op(Eq, op(And, thread_, oneOf({1, 3, 8, 31, 32})), 0);
  }
}

void Writer::anyOp() {
  const auto opcode = static_cast<Opcode>(below(std::size(kOpTable)));
  const OpInfo& info = infoOf(opcode);
  if (!has(opcode, Pure) || has(opcode, Maths) || info.operands.empty() || info.t == TypeClass::None) return anyOp();
  Type t{};
  Type u{};
  do {
    t = typeIn(info.t);
    u = info.u == TypeClass::None ? t : typeIn(info.u);
  } while (!isLegal(opcode, t, u));

  const bool uniform = oneIn(5);
  std::vector<Value> operands;
  for (const char letter : info.operands) {
    const Type type = fixedType(letter).value_or(t);
    const Value value = oneIn(operands.empty() ? 10 : 3) ? out_.constant(type, cornerBits(type)) : pick(type, uniform);
    operands.push_back(opcode == Bitcast || opcode == CopySign ? withoutNaN(value) : value);
  }
  const Value result = remember(out_.emit(opcode, fixedType(info.result[0]).value_or(u), operands), uniform);
  if (oneIn(3)) observe(result);
}

/// The chains of integer ops with constants that the optimiser has the most rules for.
void Writer::indexArithmetic() {
  Value value = oneIn(2) ? oneOf({thread_, global_}) : pick(typeIn(TypeClass::Integer));
  for (uint32_t steps = 2 + below(5); steps != 0; --steps) {
    const Type type = kernel_.typeOf(value);
    const Value other = oneIn(4) ? pick(type) : out_.constant(type, cornerBits(type));
    const auto [a, b] = oneIn(5) ? std::pair{other, value} : std::pair{value, other};
    if (oneIn(4)) {
      value = convert(value, typeIn(TypeClass::Integer));
    } else if (oneIn(5)) {
      const Value test = remember(op(oneOf({Eq, Ne, SLt, SLe, ULt, ULe}), a, b));
      value =
          oneIn(2) ? out_.emit(Select, {oneIn(2) ? test : out_.logicalNot(test), value, other}) : convert(test, type);
    } else {
      value =
          op(oneOf({Add, Add, Add, Sub, Mul, Shl, LShr, AShr, And, Or, Xor, SDiv, UDiv, SRem, URem, SMin, UMax}), a, b);
    }
  }
  observe(remember(value));
}

}  // namespace rewarp::testing
