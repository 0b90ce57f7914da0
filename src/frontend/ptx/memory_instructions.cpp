#include <algorithm>

#include "frontend/ptx/semantics.h"

namespace rewarp::ptx {
namespace {

using ir::Opcode;
using ir::Order;
using syntax::Operand;

/// These say only where data is cached. A policy is the last operand.
void skipCacheHints(Instruction& in) {
  if (in.take("L2::cache_hint")) in.operand(in.operandCount() - 1);
  const auto isHint = [](std::string_view name) { return name.starts_with("L1::") || name.starts_with("L2::"); };
  while (in.takeIf(isHint) || in.choose({"ca", "cg", "cs", "lu", "wb", "wt", "nc"})) continue;
}

/// What the instructions that access memory have in common.
struct Transfer {
  Transfer(Instruction& in, size_t addressIndex, ir::Access defaults)
      : type(in.type()), address(in.address(addressIndex, in.space())), access(takeOrdering(in, defaults)) {
    if (type == kPredicate) in.refuse();
    if (const std::optional<size_t> vector = in.choose({"v2", "v4", "v8"})) count = 2 << *vector;
    access.isVolatile |= in.choose({"volatile", "mmio"}).has_value();
    skipCacheHints(in);
  }

  Value addressOf(size_t index) const { return address + index * type.size(); }

  /// The first access of a vector promises the alignment of all.
  ir::Access accessOf(size_t index) const {
    ir::Access result = access;
    result.alignment = type.size() * (index == 0 ? count : index & -index);
    return result;
  }

  Type type;
  Value address;
  ir::Access access;
  size_t count = 1;
};

void load(Instruction& in) {
  // These two pass the first-level cache by, and so code polls with them.
  const Transfer transfer(in, 1, {.isVolatile = in.choose({"cv", "cg"}).has_value()});
  if (transfer.access.order > Order::Acquire) in.refuse();
  for (size_t i = 0; const Operand& target : in.elements(0, transfer.count)) {
    in.write(target, in.code.load(transfer.type.stored(), transfer.addressOf(i), transfer.accessOf(i)));
    ++i;
  }
}

void store(Instruction& in) {
  const Transfer transfer(in, 0, {});
  if (transfer.access.order > Order::Relaxed && transfer.access.order != Order::Release) in.refuse();
  for (size_t i = 0; const Operand& source : in.elements(1, transfer.count)) {
    const Value value = in.read(source, transfer.type);
    in.code.store(transfer.addressOf(i), value, transfer.accessOf(i));
    ++i;
  }
}

Opcode takeAtomicOperation(Instruction& in, Type type) {
  constexpr Opcode kOpcodes[] = {Opcode::AtomicAdd, Opcode::AtomicAnd, Opcode::AtomicOr,  Opcode::AtomicXor,
                                 Opcode::AtomicInc, Opcode::AtomicDec, Opcode::AtomicCas, Opcode::AtomicExchange};
  if (type.isFloat()) {
    in.take("noftz");
    in.require({"add"});
    return Opcode::AtomicFAdd;
  }
  if (in.take("min")) return type.isSigned() ? Opcode::AtomicSMin : Opcode::AtomicUMin;
  if (in.take("max")) return type.isSigned() ? Opcode::AtomicSMax : Opcode::AtomicUMax;
  return kOpcodes[in.require({"add", "and", "or", "xor", "inc", "dec", "cas", "exch"})];
}

/// `red` is `atom` without its first operand. Each lane of a packed type or a vector is atomic by itself.
void readModifyWrite(Instruction& in) {
  const size_t first = in.opcode() == "atom" ? 1 : 0;
  const Transfer transfer(in, first, {.order = Order::Relaxed});
  const Type lane = transfer.type.lane();
  const Opcode opcode = takeAtomicOperation(in, lane);
  std::vector<Value> results;
  for (const Operand& source : in.elements(first + 1, transfer.count)) {
    const Value address = transfer.addressOf(results.size());
    std::vector<Value> old;
    for (unsigned i = 0; i < transfer.type.lanes; ++i) {
      std::vector operands{in.read(source, transfer.type).piece(lane, i)};
      if (opcode == Opcode::AtomicCas) operands.push_back(in.read(first + 2, lane));
      old.push_back(in.code.atomic(opcode, address + i * lane.size(), operands, transfer.access));
    }
    results.push_back(pack(old));
  }
  if (first == 0) return;
  for (size_t i = 0; const Operand& target : in.elements(0, transfer.count)) in.write(target, results[i++]);
}

void fence(Instruction& in) {
  // No other proxy reaches memory here, so there is nothing to order against one.
  if (in.take("proxy")) return void(in.require({"alias"}));
  const bool isSequential = in.opcode() == "membar" || in.take("sc");
  const ir::Access access = takeOrdering(in, {.order = isSequential ? Order::Sequential : Order::AcquireRelease});
  if (access.order == Order::Relaxed) in.refuse();
  in.code.fence(access);
}

void convertAddress(Instruction& in) {
  const bool fromGeneric = in.take("to");
  const Space space = in.space();
  if (space == Space::Generic) in.refuse();
  const Value pointer = toPointer(in.read(1, in.type({kU64})), fromGeneric ? Space::Generic : space);
  in.write(0, fromPointer(pointer, fromGeneric ? space : Space::Generic).to(kU64));
}

void isInSpace(Instruction& in) {
  const Space space = in.space();
  const Value pointer = in.read(1, kU64).as(kPointer);
  const Value isShared = in.code.op(Opcode::IsShared, kPredicate, {pointer});
  const Value isLocal = in.code.op(Opcode::IsLocal, kPredicate, {pointer});
  if (space != Space::Shared && space != Space::Local && space != Space::Global) in.refuse();
  in.write(0, space == Space::Shared ? isShared : space == Space::Local ? isLocal : !(isShared | isLocal));
}

void copyWords(Code& code, Value to, std::optional<Value> from, uint32_t size) {
  for (uint32_t offset = 0; offset < size; offset += 4) {
    const ir::Access access{.alignment = offset == 0 ? size : 4};
    const Value word = from ? code.load(kU32, *from + offset, access) : code.word(0);
    code.store(to + offset, word, access);
  }
}

/// The copy is done at once, which is one of the orders that it may have, and so no group is ever pending.
void copyAsync(Instruction& in) {
  in.require({"async"});
  if (in.choose({"commit_group", "wait_all"})) return;
  if (in.take("wait_group")) return void(in.read(0, kU32));
  if (in.take("mbarrier")) return arriveAfterCopies(in);

  const size_t count = in.operandCount() - in.take("L2::cache_hint");
  if (in.space() != Space::Shared || in.space() != Space::Global) in.refuse();
  skipCacheHints(in);
  const Value to = in.address(0, Space::Shared);
  const Value from = in.address(1, Space::Global);
  const Operand& size = in.operand(2);
  if (size.kind != Operand::Kind::Integer || (size.bits != 4 && size.bits != 8 && size.bits != 16)) {
    syntax::malformed(size.position, "the size of a copy is the constant 4, 8 or 16");
  }
  if (count < in.operandCount()) in.operand(std::min<size_t>(count, 4));
  if (count <= 3) return copyWords(in.code, to, from, size.bits);

  const Value given = in.isPredicate(3) ? select(in.read(3, kPredicate), in.code.word(0), size.bits) : in.read(3, kU32);
  const auto copyPart = [&] {
    copyWords(in.code, to, std::nullopt, size.bits);
    in.code.repeat(given, [&](Value i) { in.code.store(to + i, in.code.load(kU8, from + i)); });
  };
  in.code.when(given < size.bits, copyPart, [&] { copyWords(in.code, to, from, size.bits); });
}

/// A hint about caches, whose address may be anything.
void hint(Instruction& in) {
  in.choose({"L1", "L2"});
  skipCacheHints(in);
  in.address(0, in.space());
  if (!in.opcode().starts_with("prefetch")) in.read(1, kU32);
}

/// Nothing reads a policy, so any value will do.
void createPolicy(Instruction& in) {
  in.choose({"fractional", "range", "cvt"});
  in.take("L2");
  in.space();
  skipCacheHints(in);
  in.write(0, in.code.constant(in.type({kU64}), 0));
  in.operand(in.operandCount() - 1);
}

constexpr Semantics kTable[] = {{"ld", load},
                                {"ldu", load},
                                {"st", store},
                                {"atom", readModifyWrite},
                                {"red", readModifyWrite},
                                {"fence", fence},
                                {"membar", fence},
                                {"cvta", convertAddress},
                                {"isspacep", isInSpace},
                                {"cp", copyAsync},
                                {"prefetch", hint},
                                {"prefetchu", hint},
                                {"applypriority", hint},
                                {"discard", hint},
                                {"createpolicy", createPolicy}};

}  // namespace

ir::Access takeOrdering(Instruction& in, ir::Access access) {
  constexpr Order kOrders[] = {Order::Relaxed, Order::Acquire, Order::Release, Order::AcquireRelease};
  constexpr ir::Scope kScopes[] = {ir::Scope::Block, ir::Scope::Device, ir::Scope::Device, ir::Scope::System};
  in.take("weak");
  if (const auto order = in.choose({"relaxed", "acquire", "release", "acq_rel"})) access.order = kOrders[*order];
  if (const auto scope = in.choose({"cta", "gpu", "gl", "sys"})) access.scope = kScopes[*scope];
  return access;
}

SemanticsTable memoryInstructions() { return kTable; }

}  // namespace rewarp::ptx
