#include "backend/cpu/lower/split_inductions.h"

#include <optional>

#include "analysis/uniformity.h"
#include "ir/builder.h"
#include "ir/rewrite.h"
#include "ir/walk.h"

namespace rewarp::cpu {
namespace {

using ir::Opcode;
using ir::Value;

struct Step {
  Value amount;
  bool subtracts;
};

/// A `continue`, and what it has added to the parameter.
struct Advance {
  ir::Region* region;
  std::vector<Step> steps;
};

class InductionSplitter {
 public:
  explicit InductionSplitter(ir::Kernel& kernel) : kernel_(kernel), uniformity_(kernel) {}

  void run() {
    ir::walkRegions(kernel_, kernel_.body, [&](ir::Region& region) {
      for (size_t at = 0; at < region.ops.size(); ++at) {
        const ir::OpId loop = region.ops[at];
        if (kernel_[loop].opcode != Opcode::Loop || uniformity_.continuesApart(loop)) continue;
        std::vector<ir::OpId> before;
        for (size_t i = 0, count = kernel_[loop].operands.size(); i < count; ++i) split(loop, i, before);
        region.ops.insert(region.ops.begin() + at, before.begin(), before.end());
        at += before.size();
      }
    });
    ir::replaceUses(kernel_, kernel_.body, replacements_);
  }

 private:
  std::optional<std::vector<Step>> stepsBetween(Value parameter, Value next) const {
    std::vector<Step> steps;
    while (next != parameter) {
      const ir::Op* op = kernel_.definition(next);
      if (op == nullptr || (op->opcode != Opcode::Add && op->opcode != Opcode::Sub && op->opcode != Opcode::PtrAdd)) {
        return std::nullopt;
      }
      const size_t amount = op->opcode == Opcode::Add && uniformity_.varies(op->operands[1]) ? 0 : 1;
      if (uniformity_.varies(op->operands[amount])) return std::nullopt;
      steps.push_back({op->operands[amount], op->opcode == Opcode::Sub});
      next = op->operands[1 - amount];
    }
    return steps;
  }

  std::vector<Advance> advancesOf(ir::OpId loop, size_t position) {
    ir::Region& body = kernel_[loop].regions[0];
    std::vector<Advance> advances;
    bool regular = true;
    ir::walkRegions(kernel_, body, [&](ir::Region& region) {
      const ir::Op& jump = kernel_[region.ops.back()];
      if (jump.opcode != Opcode::Continue || jump.target != loop) return;
      const auto steps = stepsBetween(body.parameters[position], jump.operands[position]);
      if (steps) advances.push_back({&region, *steps});
      regular &= steps.has_value();
    });
    return regular ? advances : std::vector<Advance>{};
  }

  /// The old parameter is left for dead-code elimination.
  void split(ir::OpId id, size_t position, std::vector<ir::OpId>& before) {
    ir::Op& loop = kernel_[id];
    const Value start = loop.operands[position];
    if (!uniformity_.varies(start)) return;
    const std::vector<Advance> advances = advancesOf(id, position);
    if (advances.empty()) return;

    const ir::Type type = ir::integerLike(kernel_.typeOf(start));
    const Value counter = kernel_.addLoopParameter(id, type);
    loop.operands.push_back(ir::Builder(kernel_, before, loop.location).constant(type, 0));
    for (const Advance& advance : advances) {
      const ir::OpId jump = advance.region->ops.back();
      advance.region->ops.pop_back();
      ir::Builder b(kernel_, advance.region->ops, kernel_[jump].location);
      Value next = counter;
      for (const Step step : advance.steps)
        next = b.emit(step.subtracts ? Opcode::Sub : Opcode::Add, {next, step.amount});
      kernel_[jump].operands.push_back(next);
      b.append(jump);
    }

    ir::Region& body = loop.regions[0];
    std::vector<ir::OpId> sum;
    replacements_[body.parameters[position]] =
        ir::Builder(kernel_, sum, loop.location)
            .emit(type == kernel_.typeOf(start) ? Opcode::Add : Opcode::PtrAdd, {start, counter});
    body.ops.insert(body.ops.begin(), sum.front());
  }

  ir::Kernel& kernel_;
  const analysis::Uniformity uniformity_;
  ir::ValueMap replacements_;
};

}  // namespace

void splitInductions(ir::Kernel& kernel) { InductionSplitter(kernel).run(); }

}  // namespace rewarp::cpu
