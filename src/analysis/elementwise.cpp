#include "analysis/elementwise.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>
#include <unordered_map>

#include "analysis/affine.h"
#include "ir/evaluate.h"
#include "ir/memory.h"
#include "ir/walk.h"

namespace rewarp::analysis {
namespace {

using namespace ir;

constexpr Affine kIndex{.element = 1};

bool isGeometry(const Op& op) { return op.opcode >= Opcode::ThreadId && op.opcode <= Opcode::GridDim; }

/// Whether it does the same in any thread of any kernel.
bool isSelfContained(const Op& op) {
  if (op.opcode == Opcode::Address || op.opcode == Opcode::GlobalAddress) return false;
  return isPlainAccess(op) || (op.has(Pure | Construct | Terminator) && !op.has(Lowered));
}

class Matcher {
 public:
  Matcher(const Kernel& kernel, const Dispatch& dispatch)
      : kernel_(kernel),
        dispatch_(dispatch),
        threads_(uint64_t{dispatch.grid.x} * dispatch.block.x),
        domain_{dispatch.block.x, dispatch.grid.x, threads_} {}

  std::variant<Elementwise, std::string> run() {
    checkOps();
    if (dispatch_.grid.count() != dispatch_.grid.x || dispatch_.block.count() != dispatch_.block.x) {
      refuse("is launched in more than one dimension");
    }
    if (threads_ == 0) refuse("has no threads");
    if (threads_ > kMaxElements) refuse("has more than 2^31 threads");
    if (obstacle_.empty()) {
      learnParameters();
      findFrame();
      for (const auto& [value, form] : forms_) {
        const Type type = kernel_.typeOf(value);
        if (form == kIndex && (type == Type::I32 || type == Type::I64)) result_.indices.insert(value);
      }
      for (const OpId root : result_.ops) walk(kernel_, root, [&](OpId id) { inspect(id); });
    }
    if (!obstacle_.empty()) return obstacle_;
    return std::move(result_);
  }

 private:
  void refuse(std::string reason) {
    if (obstacle_.empty()) obstacle_ = std::move(reason);
  }

  void checkOps() {
    if (!kernel_.rejections.empty()) refuse("cannot run");
    if (!kernel_.variables.empty()) refuse(fmt::format("keeps `{}` in memory of its own", kernel_.variables[0].name));
    walk(kernel_, kernel_.body, [&](OpId id) {
      const Op& op = kernel_[id];
      if (isSelfContained(op)) return;
      const bool isAccess = op.opcode == Opcode::Load || op.opcode == Opcode::Store;
      refuse(fmt::format("uses {}`{}`", isAccess ? "a volatile or atomic " : "", nameOf(op.opcode)));
    });
  }

  void learnParameters() {
    for (uint32_t i = 0; i < kernel_.parameters.size(); ++i) {
      const Value value = kernel_.parameters[i].value;
      const Type type = kernel_.typeOf(value);
      if (type == Type::Ptr) roots_[value] = i;
      forms_[value] = {type == Type::Ptr ? 0 : signExtend(dispatch_.arguments[i].bits, type)};
    }
  }

  std::optional<Affine> formOf(Value value) const {
    const auto it = forms_.find(value);
    return it == forms_.end() ? std::nullopt : std::optional(it->second);
  }

  std::optional<Affine> deriveLeaf(const Op& op) const {
    const bool isX = op.immediate == 0;
    switch (op.opcode) {
      case Opcode::Constant: return Affine{signExtend(op.immediate, kernel_.typeOf(op.result()))};
      case Opcode::ThreadId: return Affine{.thread = isX};
      case Opcode::BlockId: return Affine{.block = isX && dispatch_.grid.x > 1};
      case Opcode::BlockDim: return Affine{dispatch_.block[op.immediate]};
      case Opcode::GridDim: return Affine{dispatch_.grid[op.immediate]};
      default: return std::nullopt;
    }
  }

  /// A pointer's form is its offset from its root, so only `ptradd` may use that.
  std::optional<Affine> derive(const Op& op) const {
    if (op.operands.empty()) return deriveLeaf(op);
    std::array<Affine, 3> forms;
    std::array<uint64_t, 3> bits{};
    for (size_t i = 0; i < op.operands.size(); ++i) {
      const Type type = kernel_.typeOf(op.operands[i]);
      const std::optional<Affine> form = formOf(op.operands[i]);
      if (!form || (type == Type::Ptr && op.opcode != Opcode::PtrAdd)) return std::nullopt;
      forms[i] = *form;
      bits[i] = static_cast<uint64_t>(form->constant) & allOnes(type);
    }
    const Type type = kernel_.typeOf(op.result());
    if (type == Type::Ptr && op.opcode != Opcode::PtrAdd) return std::nullopt;
    if (type == Type::Ptr || !std::ranges::all_of(forms, &Affine::isConstant)) {
      return applyAffine(op.opcode, type, forms[0], forms[1], domain_);
    }
    const Type operandType = kernel_.typeOf(op.operands.back());
    return Affine{signExtend(evaluate(op.opcode, operandType, type, bits[0], bits[1], bits[2]), type)};
  }

  void learn(const Op& op) {
    if (!op.has(Pure) || op.has(Maths)) return;
    if (op.opcode == Opcode::PtrAdd && roots_.contains(op.operands[0])) roots_[op.result()] = roots_.at(op.operands[0]);
    std::optional<Affine> form = derive(op);
    if (!form) return;
    if (!isLoop_ && form->block == (dispatch_.grid.x > 1 ? form->thread * dispatch_.block.x : 0)) {
      form = Affine{.constant = form->constant, .element = form->element + form->thread};
    }
    forms_[op.result()] = *form;
  }

  void take(std::span<const OpId> ops) {
    for (const OpId root : ops) walk(kernel_, root, [&](OpId id) { learn(kernel_[id]); });
    result_.ops.insert(result_.ops.end(), ops.begin(), ops.end());
  }

  /// Takes the ops up to the first that does more than compute or load, and returns the rest.
  std::span<const OpId> takeHead(std::span<const OpId> ops) {
    const auto end = std::ranges::find_if(
        ops, [&](OpId id) { return !kernel_[id].has(Pure) && kernel_[id].opcode != Opcode::Load; });
    take({ops.begin(), end});
    return {end, ops.end()};
  }

  /// The n of a condition that says `index < n`, or that says `n <= index` if `isNegated`.
  std::optional<uint64_t> boundOf(Value condition, bool isNegated) const {
    const Op* test = kernel_.definition(condition);
    if (test == nullptr) return std::nullopt;
    const bool isSigned = test->opcode == (isNegated ? Opcode::SLe : Opcode::SLt);
    if (!isSigned && test->opcode != (isNegated ? Opcode::ULe : Opcode::ULt)) return std::nullopt;
    const Type type = kernel_.typeOf(test->operands[0]);
    const std::optional<Affine> bound = formOf(test->operands[isNegated ? 0 : 1]);
    if (formOf(test->operands[isNegated ? 1 : 0]) != kIndex || !bound || !bound->isConstant()) return std::nullopt;
    return isSigned && bound->constant < 0 ? 0 : static_cast<uint64_t>(bound->constant) & allOnes(type);
  }

  bool onlyBreaks(const Region& arm, OpId target) const {
    const Op& first = kernel_[arm.ops.front()];
    return first.opcode == Opcode::Break && first.target == target;
  }

  void findFrame() {
    const std::span<const OpId> rest = takeHead(kernel_.body.ops);
    const Op& first = kernel_[rest.front()];
    const bool isLast = rest.size() == 2 && first.results.empty();
    if (isLast && first.opcode == Opcode::Loop && first.operands.size() == 1 && formOf(first.operands[0]) == kIndex) {
      return takeLoop(rest.front());
    }
    const bool isGuard = isLast && first.opcode == Opcode::If && onlyBreaks(first.regions[1], rest.front());
    const std::optional<uint64_t> bound = isGuard ? boundOf(first.operands[0], false) : std::nullopt;
    if (bound) result_.frame = rest.front();
    domain_.elements = result_.count = std::min(bound.value_or(threads_), threads_);
    take(bound ? std::span(first.regions[0].ops) : rest);
  }

  void takeLoop(OpId loop) {
    const Region& body = kernel_[loop].regions[0];
    isLoop_ = true;
    result_.frame = loop;
    // What was the index so far is only the first of the thread's indices.
    std::erase_if(forms_, [](const auto& entry) { return entry.second.element != 0; });
    forms_[body.parameters[0]] = kIndex;
    domain_.elements = kMaxElements;

    const std::span<const OpId> rest = takeHead(body.ops);
    const Op& test = kernel_[rest.front()];
    const bool isTest =
        test.opcode == Opcode::If && onlyBreaks(test.regions[0], loop) && onlyBreaks(test.regions[1], rest.front());
    const std::optional<uint64_t> bound = isTest ? boundOf(test.operands[0], true) : std::nullopt;
    if (!bound || !test.results.empty() || bitWidth(kernel_.typeOf(body.parameters[0])) < 32) {
      return refuse("has a loop that is not a grid-stride loop");
    }
    if (*bound > kMaxElements - threads_) return refuse("has indices beyond 2^31");
    domain_.elements = result_.count = *bound;
    take(rest.subspan(1));
  }

  bool endsElement(const Op& op) const { return op.has(Terminator) && (!op.target || op.target == result_.frame); }

  void inspect(OpId id) {
    const Op& op = kernel_[id];
    if (isLoop_ && endsElement(op)) {
      if (op.opcode != Opcode::Continue) return refuse("leaves its loop early");
      if (formOf(op.operands[0]) != Affine{.constant = threads_, .element = 1}) refuse("does not step by the grid");
      return;
    }
    const bool isGeometric = isGeometry(op) || std::ranges::any_of(op.operands, [&](Value used) {
                               return result_.geometric.contains(used);
                             });
    if (isGeometric && !op.has(Pure)) refuse("depends on its thread or block, and not only on the element's index");
    if (isGeometric && op.has(Pure) && !result_.indices.contains(op.result())) result_.geometric.insert(op.result());
    if (isPlainAccess(op)) addAccess(id);
  }

  void addAccess(OpId id) {
    const Op& op = kernel_[id];
    const auto root = roots_.find(op.operands[0]);
    if (root == roots_.end()) return refuse("uses a pointer that may be into any array");
    if (op.opcode == Opcode::Store && kernel_.parameters[root->second].aggregateSize != 0) refuse("writes a parameter");
    Elementwise::Access& access = result_.accesses.emplace_back(
        Elementwise::Access{.op = id, .parameter = root->second, .isStore = op.opcode == Opcode::Store});
    const std::optional<Affine> at = formOf(op.operands[0]);
    if (at && at->thread == 0 && at->block == 0 && at->constant >= 0 &&
        at->constant + accessSize(kernel_, op) <= at->element) {
      access.slot = {static_cast<uint64_t>(at->element), static_cast<uint64_t>(at->constant)};
    }
  }

  const Kernel& kernel_;
  const Dispatch& dispatch_;
  uint64_t threads_;
  AffineDomain domain_;
  bool isLoop_ = false;
  std::unordered_map<Value, Affine> forms_;
  std::unordered_map<Value, uint32_t> roots_;  ///< The parameter that a pointer comes from.
  Elementwise result_;
  std::string obstacle_;
};

}  // namespace

std::variant<Elementwise, std::string> matchElementwise(const Kernel& kernel, const Dispatch& dispatch) {
  return Matcher(kernel, dispatch).run();
}

}  // namespace rewarp::analysis
