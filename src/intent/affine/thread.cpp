#include "intent/affine/thread.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "ir/memory.h"

namespace rewarp::intent::affine {
namespace {

using enum ir::Opcode;
using ir::Op;
using ir::OpId;
using ir::Type;
using Kind = Term::Kind;

constexpr std::string_view kCarried = "a loop carries a value that is not a plain sum, minimum or maximum";

/// How a region ends. An exit has no target.
struct Jump {
  const Op* op = nullptr;
  std::vector<TermId> values;
};

bool isSame(const Touch& a, const Touch& b) { return isWithin(a, b) && isWithin(b, a); }

class Runner {
 public:
  Runner(const ir::Kernel& kernel, Context& context)
      : kernel_(kernel),
        premises_(context.premises),
        terms_(context.terms),
        indices_(context.indices),
        arithmetic_(context.arithmetic),
        values_(kernel.valueCount()) {}

  Thread run() {
    thread_.alignments.assign(kernel_.parameters.size(), 1);
    for (size_t i = 0; i < kernel_.parameters.size(); ++i) {
      const ir::Value value = kernel_.parameters[i].value;
      values_[value.index] = kernel_.parameters[i].aggregateSize != 0
                                 ? terms_.opaque(Type::Ptr, "a parameter is a struct")
                                 : terms_.add({.kind = Kind::Parameter, .type = kernel_.typeOf(value), .immediate = i});
    }
    runOps(kernel_.body.ops);
    return std::move(thread_);
  }

 private:
  void locate(const Op& op) {
    if (op.location.line != 0) premises_.location = terms_.location = op.location;
  }

  void note(std::string text) {
    const Evidence evidence{std::move(text), premises_.location};
    const auto isLike = [&](const Evidence& old) {
      return old.text == evidence.text && old.location.line == evidence.location.line;
    };
    if (std::ranges::none_of(thread_.evidence, isLike)) thread_.evidence.push_back(evidence);
  }

  /// None for a value whose op has not run yet.
  std::optional<TermId> known(ir::Value value) {
    const std::optional<uint64_t> bits = kernel_.constant(value);
    if (bits && !values_[value.index]) values_[value.index] = terms_.constant(kernel_.typeOf(value), *bits);
    return values_[value.index];
  }

  std::vector<TermId> operandsOf(const Op& op) {
    std::vector<TermId> operands;
    operands.reserve(op.operands.size());
    for (const ir::Value operand : op.operands) operands.push_back(*known(operand));
    return operands;
  }

  Jump runOps(std::span<const OpId> ops) {
    for (const OpId id : ops) {
      const Op& op = kernel_[id];
      locate(op);
      if (op.has(ir::Terminator)) return {&op, operandsOf(op)};
      if (op.has(ir::Pure)) {
        if (op.opcode != Constant) values_[op.result().index] = compute(op);
      } else if (op.opcode == Load || op.opcode == Store) {
        access(op);
      } else if (op.has(ir::Construct)) {
        Jump jump = op.opcode == If ? runIf(id) : op.opcode == Loop ? runLoop(id) : runOps(op.regions[0].ops);
        if (jump.op->target != id) return jump;
        for (size_t i = 0; i < op.results.size(); ++i) values_[op.results[i].index] = jump.values[i];
      } else {
        giveUp(fmt::format("the kernel has `{}`", nameOf(op.opcode)));
      }
    }
    return {};
  }

  TermId index(Type type, Size size) {
    return terms_.add({.kind = Kind::Index, .type = type, .size = std::move(size)});
  }

  TermId compute(const Op& op) {
    const Type type = kernel_.typeOf(op.result());
    switch (op.opcode) {
      case BlockId: return index(type, Size::variable(kFirstIndex + kGridVariable + op.immediate));
      case ThreadId: return index(type, Size::variable(kFirstIndex + kBlockVariable + op.immediate));
      case GridDim: return index(type, premises_.geometry(kGridVariable + op.immediate));
      case BlockDim: return index(type, premises_.geometry(kBlockVariable + op.immediate));
      case Undef: return terms_.opaque(type, "a variable is used before it is written");
      case Address: return terms_.opaque(type, "a local array is too large");
      case GlobalAddress: return terms_.opaque(type, "the kernel uses a global variable");
      default: return terms_.map(op.opcode, type, operandsOf(op));
    }
  }

  void access(const Op& op) {
    if (op.access.order != ir::Order::None) giveUp("an access is atomic");
    const std::vector<TermId> operands = operandsOf(op);
    const auto [tensor, offset] = arithmetic_.address(operands[0], path_);
    if (!tensor) giveUp("an address is null");
    const TilePlan::Parameter& parameter = premises_.parameters()[*tensor];
    const Type type = accessType(kernel_, op);
    const uint32_t size = sizeOf(parameter.type);
    const std::optional<Size> first = divideExactly(offset, size);
    if (type == Type::Ptr) giveUp("a pointer is kept in memory");
    if (!first || sizeOf(type) < size) giveUp(fmt::format("an access takes part of an element of {}", parameter.name));
    requireAligned(*tensor, offset, std::max(op.access.alignment, size));
    note((op.opcode == Load ? "loads " : "stores ") + parameter.name);

    std::vector<TermId> parts;
    for (uint32_t i = 0; i < sizeOf(type) / size; ++i) {
      Touch touch{*tensor, *first + i, path_, 0, premises_.location};
      if (op.opcode == Load) {
        parts.push_back(load(std::move(touch), parameter.type));
      } else {
        touch.value = terms_.extract(operands[1], i * bitWidth(parameter.type), parameter.type);
        store(std::move(touch));
      }
    }
    if (op.opcode == Load) values_[op.result().index] = terms_.pack(parts, type);
  }

  void requireAligned(uint32_t tensor, const Size& offset, uint32_t alignment) {
    constexpr std::string_view kToAlign = "to align an access";
    thread_.alignments[tensor] = std::max(thread_.alignments[tensor], alignment);
    premises_.exactQuotient(interceptOf(offset), alignment, kToAlign);
    for (const auto& [index, slope] : slopesOf(offset)) premises_.exactQuotient(slope, alignment, kToAlign);
  }

  TermId load(Touch touch, Type type) {
    for (const Touch& earlier : thread_.stores) {
      if (isWithin(touch, earlier)) return earlier.value;
    }
    touch.value = terms_.add({.kind = Kind::Load, .type = type, .immediate = touch.tensor, .size = touch.element});
    return thread_.loads.emplace_back(std::move(touch)).value;
  }

  void store(Touch touch) {
    if (!isPathExact_) giveUp("the threads that store do not form a range");
    std::erase_if(thread_.stores, [&](const Touch& earlier) { return isSame(touch, earlier); });
    thread_.stores.push_back(std::move(touch));
  }

  /// With no constraints, the path only bounds the threads that run the arm.
  Jump runArm(OpId id, size_t arm, const std::optional<Path>& constraints) {
    const Path outer = path_;
    const bool wasExact = std::exchange(isPathExact_, isPathExact_ && constraints);
    if (constraints) path_.insert(path_.end(), constraints->begin(), constraints->end());
    Jump jump = runOps(kernel_[id].regions[arm].ops);
    if (jump.op->target != id) giveUp("some threads jump past code that others run");
    path_ = outer;
    isPathExact_ = wasExact;
    return jump;
  }

  Jump runIf(OpId id) {
    const Op& op = kernel_[id];
    const TermId condition = *known(op.operands[0]);
    if (const std::optional<bool> holds = arithmetic_.decide(condition, path_))
      return runOps(op.regions[*holds ? 0 : 1].ops);
    const std::optional<Path> taken = arithmetic_.constraints(condition, true, path_);
    const std::optional<Path> skipped = arithmetic_.constraints(condition, false, path_);
    const auto select = [&](TermId a, TermId b) { return terms_.map(Select, terms_[a].type, {condition, a, b}); };

    const bool isOnData = !taken && !skipped;
    note(isOnData ? "chooses between two values" : "bounds an index");
    std::vector<Touch> others = thread_.stores;
    Jump first = runArm(id, 0, isOnData ? Path{} : taken);
    if (isOnData) std::swap(others, thread_.stores);
    const Jump second = runArm(id, 1, isOnData ? Path{} : skipped);
    locate(op);
    for (size_t i = 0; i < first.values.size(); ++i) first.values[i] = select(first.values[i], second.values[i]);
    if (!isOnData) return first;

    if (!std::ranges::is_permutation(others, thread_.stores, isSame))
      giveUp("a store depends on a condition that is not a bound");
    for (Touch& touch : thread_.stores) {
      touch.value = select(
          std::ranges::find_if(others, [&](const Touch& other) { return isSame(touch, other); })->value, touch.value);
    }
    return first;
  }

  /// How much `next` exceeds a loop's parameter by, if that is known before the loop.
  std::optional<TermId> stepOf(ir::Value parameter, ir::Value next, Type type) {
    if (next == parameter) return terms_.constant(type, 0);
    const Op* op = kernel_.definition(next);
    if (op == nullptr || bitWidth(kernel_.typeOf(next)) < bitWidth(type)) return std::nullopt;
    // A sum may be made in a wider type, and has the same low bits.
    if (op->opcode == Trunc || op->opcode == SExt || op->opcode == ZExt)
      return stepOf(parameter, op->operands[0], type);
    if (op->opcode != Add && op->opcode != Sub && op->opcode != PtrAdd) return std::nullopt;
    const size_t fixed = op->opcode == Add && known(op->operands[0]) ? 0 : 1;
    const std::optional<TermId> amount = known(op->operands[fixed]);
    const std::optional<TermId> rest = amount ? stepOf(parameter, op->operands[1 - fixed], type) : std::nullopt;
    if (!rest) return std::nullopt;
    return terms_.map(op->opcode == Sub ? Sub : Add, type, {*rest, terms_.extract(*amount, 0, type)});
  }

  /// A parameter that moves by a fixed step is a function of the counter. The others are opaque.
  std::vector<TermId> parametersOf(const Op& loop, const Op& repeat, uint32_t counter) {
    std::vector<TermId> parameters = operandsOf(loop);
    for (size_t i = 0; i < parameters.size(); ++i) {
      const Type type = terms_[parameters[i]].type;
      const Type amount = integerLike(type);
      const std::optional<TermId> step =
          isFloat(type) ? std::nullopt : stepOf(loop.regions[0].parameters[i], repeat.operands[i], amount);
      if (!step) {
        parameters[i] = terms_.opaque(type, kCarried);
        continue;
      }
      const TermId moved = terms_.map(Mul, amount, {index(amount, Size::variable(counter)), *step});
      parameters[i] = terms_.map(type == Type::Ptr ? PtrAdd : Add, type, {parameters[i], moved});
    }
    return parameters;
  }

  /// A loop that runs up to the lesser of two bounds meets both.
  Path boundsOf(TermId done, uint32_t counter) {
    const Term& test = terms_[done];
    const bool isSigned = test.is(SLt) || test.is(SLe);
    if ((!isSigned && !test.is(ULt) && !test.is(ULe)) || !terms_[test.operands[0]].is(isSigned ? SMin : UMin)) {
      return {arithmetic_.iterations(done, counter, path_)};
    }
    Path bounds;
    for (const TermId bound : terms_[test.operands[0]].operands) {
      const Path each = boundsOf(terms_.map(test.opcode, Type::I1, {bound, test.operands[1]}), counter);
      bounds.insert(bounds.end(), each.begin(), each.end());
    }
    return bounds;
  }

  /// Takes `loop { pure ops; if done { jump }; body; continue }`.
  Jump runLoop(OpId id) {
    const Op& op = kernel_[id];
    const ir::Region& body = op.regions[0];
    const auto hasEffect = [&](OpId inner) { return !kernel_[inner].has(ir::Pure); };
    const auto at = std::ranges::find_if(body.ops, hasEffect);
    const Op& test = kernel_[*at];
    const Op& repeat = kernel_[body.ops.back()];
    const auto onlyJumps = [&](const ir::Region& arm) { return std::ranges::count_if(arm.ops, hasEffect) == 1; };
    if (test.opcode != If || !std::ranges::all_of(test.regions, onlyJumps) || !test.results.empty() ||
        repeat.opcode != Continue || repeat.target != id) {
      giveUp("a loop does not start with its test");
    }
    const uint32_t counter = indices_.addCounter();
    const TermId firstInside = terms_.next();
    const std::vector<TermId> parameters = parametersOf(op, repeat, counter);
    for (size_t i = 0; i < parameters.size(); ++i) values_[body.parameters[i].index] = parameters[i];
    runOps({body.ops.begin(), at});
    Jump leave = runOps(test.regions[0].ops);
    if (leave.op->target == *at || (leave.op->target == id && leave.op->opcode == Continue) ||
        runOps(test.regions[1].ops).op->target != *at) {
      giveUp("a loop does not start with its test");
    }

    locate(test);
    note("loops");
    const Path bounds = boundsOf(*known(test.operands[0]), counter);
    path_.insert(path_.end(), bounds.begin(), bounds.end());
    const Jump next = runOps({at + 1, body.ops.end()});
    if (next.op != &repeat) giveUp("a loop has a second way out");
    path_.resize(path_.size() - bounds.size());

    locate(test);
    for (TermId& value : leave.values) {
      if (value < firstInside || terms_.bitsOf(value)) continue;
      const size_t i = std::ranges::find(parameters, value) - parameters.begin();
      const std::optional<TermId> total = i < parameters.size() && bounds.size() == 1
                                              ? fold(*known(op.operands[i]), value, next.values[i], counter, bounds[0])
                                              : std::nullopt;
      value = total ? *total : terms_.opaque(terms_[value].type, kCarried);
    }
    return leave;
  }

  /// What `next` combines `carried` with, by `opcode`. Any other use of `carried` stays in it, and is opaque.
  std::optional<TermId> contribution(TermId carried, TermId next, ir::Opcode opcode, std::set<TermId>& seen) {
    const Term& term = terms_[next];
    if (term.kind != Kind::Map || next < carried || foldOf(term) != opcode || !seen.insert(next).second)
      return std::nullopt;
    for (size_t side = 0; side < (term.is(Fma) || term.is(FSub) ? 1 : 2); ++side) {
      const TermId rest = term.operands[term.is(Fma) ? 2 : side];
      const std::optional<TermId> earlier = rest == carried ? std::nullopt : contribution(carried, rest, opcode, seen);
      if (rest != carried && !earlier) continue;
      terms_.location = term.location;
      const TermId own = term.is(Fma)    ? terms_.map(FMul, term.type, {term.operands[0], term.operands[1]})
                         : term.is(FSub) ? terms_.map(FNeg, term.type, {term.operands[1]})
                                         : term.operands[1 - side];
      return earlier ? terms_.map(opcode, term.type, {*earlier, own}) : own;
    }
    return std::nullopt;
  }

  static ir::Opcode foldOf(const Term& term) { return term.is(Fma) || term.is(FSub) ? FAdd : term.opcode; }

  std::optional<TermId> fold(TermId initial, TermId carried, TermId next, uint32_t counter, const Size& constraint) {
    const ir::Opcode opcode = foldOf(terms_[next]);
    const Type type = terms_[carried].type;
    if (terms_[carried].kind != Kind::Opaque || !isFold(opcode)) return std::nullopt;
    const Size extent = premises_.tighten(constraint) + Size::variable(counter) + 1;
    if (hasIndex(extent)) return terms_.opaque(type, "a fold's length differs between threads");
    std::set<TermId> seen;
    const std::optional<TermId> each = contribution(carried, next, opcode, seen);
    if (!each) return std::nullopt;
    const TermId total = terms_.add({Kind::Fold, type, opcode, {*each}, counter, extent});
    return terms_.bitsOf(initial) == identityOf(opcode, type) ? total : terms_.map(opcode, type, {initial, total});
  }

  const ir::Kernel& kernel_;
  Premises& premises_;
  Terms& terms_;
  Indices& indices_;
  Arithmetic& arithmetic_;
  std::vector<std::optional<TermId>> values_;
  Thread thread_;
  Path path_;
  bool isPathExact_ = true;  ///< Every thread that meets the path is here, or in the other arm of a branch on data.
};

}  // namespace

bool isWithin(const Touch& touch, const Touch& store) {
  return touch.tensor == store.tensor && touch.element == store.element &&
         std::ranges::all_of(store.path, [&](const Size& fact) { return std::ranges::count(touch.path, fact) != 0; });
}

Thread runThread(const ir::Kernel& kernel, Context& context) { return Runner(kernel, context).run(); }

}  // namespace rewarp::intent::affine
