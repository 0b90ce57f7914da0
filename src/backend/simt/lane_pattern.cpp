#include "backend/simt/lane_pattern.h"

#include <algorithm>

#include "ir/evaluate.h"

namespace rewarp::simt {
namespace {

using ir::Opcode;

/// The ops that compute a value from the thread index, in order.
class Formula {
 public:
  explicit Formula(const ir::Kernel& kernel) : kernel_(kernel) {}

  /// The step that gives `value`. None if it depends on anything else, or is long.
  std::optional<size_t> add(ir::Value value) {
    const ir::Op* op = kernel_.definition(value);
    const auto known = std::ranges::find(steps_, op, &Step::op);
    if (known != steps_.end()) return known - steps_.begin();
    if (op == nullptr || ++visited_ > kMaxSteps) return std::nullopt;
    const bool isLeaf = op->opcode == Opcode::Constant || op->opcode == Opcode::ThreadId;
    if (!isLeaf && (op->operands.empty() || !op->has(ir::Pure) || !isArithmetic(*op))) return std::nullopt;

    Step step{op};
    for (size_t i = 0; i < op->operands.size(); ++i) {
      const std::optional<size_t> operand = add(op->operands[i]);
      if (!operand) return std::nullopt;
      step.operands[i] = *operand;
    }
    steps_.push_back(step);
    return steps_.size() - 1;
  }

  uint64_t evaluate(uint32_t thread) {
    for (auto& [op, operands, bits] : steps_) {
      if (op->operands.empty()) {
        bits = op->opcode == Opcode::Constant ? op->immediate : thread;
        continue;
      }
      const ir::Type type = kernel_.typeOf(op->operands[op->opcode == Opcode::Select ? 1 : 0]);
      bits = ir::evaluate(op->opcode, type, kernel_.typeOf(op->result()), steps_[operands[0]].bits,
                          steps_[operands[1]].bits, steps_[operands[2]].bits);
    }
    return steps_.back().bits;
  }

 private:
  static constexpr size_t kMaxSteps = 64;

  struct Step {
    const ir::Op* op;
    std::array<size_t, 3> operands{};
    uint64_t bits = 0;
  };

  /// Maths functions may differ from the interpreter's, and an address has no value yet.
  bool isArithmetic(const ir::Op& op) const {
    return !op.has(ir::Maths) && kernel_.typeOf(op.result()) != ir::Type::Ptr &&
           kernel_.typeOf(op.operands[0]) != ir::Type::Ptr;
  }

  const ir::Kernel& kernel_;
  std::vector<Step> steps_;
  size_t visited_ = 0;
};

}  // namespace

std::vector<uint64_t> tabulate(const ir::Kernel& kernel, ir::Value value, uint32_t threads) {
  Formula formula(kernel);
  std::vector<uint64_t> table(formula.add(value) ? threads : 0);
  for (uint32_t thread = 0; thread < table.size(); ++thread) table[thread] = formula.evaluate(thread);
  return table;
}

std::optional<std::array<unsigned, ir::kWarpSize>> findLanePattern(const ir::Kernel& kernel, ir::Value source,
                                                                   uint32_t threads) {
  const std::vector<uint64_t> sources = tabulate(kernel, source, threads);
  if (sources.empty()) return std::nullopt;
  std::array<unsigned, ir::kWarpSize> pattern{};
  for (uint32_t thread = 0; thread < threads; ++thread) {
    const unsigned lane = sources[thread] % ir::kWarpSize;
    if (thread < ir::kWarpSize) pattern[thread] = lane;
    if (lane != pattern[thread % ir::kWarpSize]) return std::nullopt;
  }
  return pattern;
}

}  // namespace rewarp::simt
