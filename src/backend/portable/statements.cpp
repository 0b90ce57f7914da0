#include "backend/portable/statements.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <unordered_set>
#include <utility>

#include "ir/builder.h"
#include "ir/walk.h"
#include "transform/queries.h"

namespace rewarp::portable {

using namespace ir;
using Kind = Statement::Kind;

namespace {

/// Compilers limit nesting, and WGSL's to 127.
constexpr int kMostAbsorbed = 24;

using Statements = std::vector<Statement>;
/// A jump's opcode and target.
using Goal = std::pair<Opcode, OpId>;
using Goals = std::set<Goal>;

Goal goalOf(const Op& jump) { return {jump.opcode, jump.target}; }

class Structurer {
 public:
  explicit Structurer(Kernel& kernel) : kernel_(kernel), extra_(kernel, unlisted_) {}

  Statements run() {
    plan(kernel_.body.ops, {{Opcode::Exit, {}}}, 0);
    Statements out;
    write(kernel_.body.ops, out);
    return out;
  }

 private:
  struct Breakable {
    OpId construct;
    Goals passing;  ///< Of the jumps that leave it on their way further out.
  };

  /// Finds the jumps that need no statement, because running off the end of `ops` reaches the goals in `ahead`.
  void plan(std::span<const OpId> ops, const Goals& ahead, int absorbed) {
    for (size_t i = 0; i < ops.size(); ++i) {
      const OpId id = ops[i];
      const Op& op = kernel_[id];
      if (op.has(Terminator)) {
        if (op.opcode == Opcode::Unreachable || ahead.contains(goalOf(op))) {
          implied_.insert(id);
        } else if (op.opcode == Opcode::Break) {
          left_.insert(op.target);
        }
      } else if (op.opcode == Opcode::Loop) {
        plan(op.regions[0].ops, {{Opcode::Continue, id}}, absorbed);
      } else if (op.has(Construct)) {
        const Op& next = kernel_[ops[i + 1]];
        const bool isLast =
            next.opcode == Opcode::Unreachable || (next.operands.empty() && ahead.contains(goalOf(next)));
        if (!isLast && absorbed < kMostAbsorbed && leavesBranch(id, ahead)) {
          absorbing_.insert(id);
          plan(op.regions[0].ops, ahead, absorbed);
          return plan(ops.subspan(i + 1), ahead, absorbed + 1);
        }
        Goals inner = isLast ? ahead : Goals{};
        inner.emplace(Opcode::Break, id);
        for (const Region& nested : op.regions) plan(nested.ops, inner, absorbed);
      }
    }
  }

  /// Whether it is a guard that jumps to the end of an `if` or a `block`. What follows it then becomes its else.
  bool leavesBranch(OpId id, const Goals& ahead) const {
    return kernel_[id].opcode == Opcode::If && transform::isGuard(kernel_, id) &&
           anyOp(kernel_, id, [&](const Op& op) { return op.opcode == Opcode::Break && ahead.contains(goalOf(op)); });
  }

  void write(std::span<const OpId> ops, Statements& out) {
    for (size_t i = 0; i < ops.size(); ++i) {
      const OpId id = ops[i];
      const Op& op = kernel_[id];
      if (absorbing_.contains(id)) {
        Statement branch{Kind::If, id, op.operands[0]};
        write(op.regions[0].ops, branch.body);
        write(ops.subspan(i + 1), branch.otherwise);
        return out.push_back(std::move(branch));
      }
      if (op.has(Construct)) {
        writeConstruct(id, out);
      } else if (op.has(Terminator)) {
        writeJump(id, out);
      } else if (op.opcode != Opcode::Constant && op.opcode != Opcode::Undef) {
        out.push_back({Kind::Op, id});
      }
    }
  }

  void writeConstruct(OpId id, Statements& out) {
    const Op& op = kernel_[id];
    for (const Value result : op.results) out.push_back({.kind = Kind::Declare, .value = result});
    const std::vector<Value>& parameters = op.regions[0].parameters;
    for (size_t i = 0; i < parameters.size(); ++i) out.push_back(declare(parameters[i], op.operands[i]));

    const bool isBreakable = op.opcode == Opcode::Loop || left_.contains(id);
    if (isBreakable) breakables_.push_back({id});
    Statement loop{op.opcode == Opcode::Loop ? Kind::Loop : Kind::Once, id};
    Statements& contents = isBreakable ? loop.body : out;
    if (op.opcode == Opcode::If) {
      Statement branch{Kind::If, id, op.operands[0]};
      write(op.regions[0].ops, branch.body);
      write(op.regions[1].ops, branch.otherwise);
      contents.push_back(std::move(branch));
    } else {
      write(op.regions[0].ops, contents);
    }
    if (!isBreakable) return;

    const Value no = extra_.constant(Type::I1, 0);
    if (const auto flag = flags_.find({Opcode::Continue, id}); flag != flags_.end())
      loop.body.insert(loop.body.begin(), declare(flag->second, no));
    if (const auto flag = flags_.find({Opcode::Break, id}); flag != flags_.end())
      out.push_back(declare(flag->second, no));
    out.push_back(std::move(loop));
    const Goals passing = std::move(breakables_.back().passing);
    breakables_.pop_back();
    for (const Goal& goal : passing)
      out.push_back({.kind = Kind::If, .value = flags_.at(goal), .body = {stepTowards(goal)}});
  }

  static Statement declare(Value variable, Value initial) {
    return {.kind = Kind::Declare, .value = variable, .moves = {{variable, initial}}};
  }

  Statement stepTowards(const Goal& goal) {
    if (breakables_.back().construct == goal.second)
      return {goal.first == Opcode::Break ? Kind::Break : Kind::Continue};
    breakables_.back().passing.insert(goal);
    return {Kind::Break};
  }

  void writeJump(OpId id, Statements& out) {
    const Op& op = kernel_[id];
    const bool isImplied = implied_.contains(id);
    if (!op.target) {
      if (!isImplied) out.push_back({Kind::Return});
      return;
    }
    const Op& target = kernel_[op.target];
    const std::vector<Value>& receivers = op.opcode == Opcode::Break ? target.results : target.regions[0].parameters;
    Statement assignment{Kind::Assign};
    for (size_t i = 0; i < receivers.size(); ++i) {
      if (receivers[i] != op.operands[i]) assignment.moves.push_back({receivers[i], op.operands[i]});
    }
    if (!isImplied && breakables_.back().construct != op.target) {
      Value& flag = flags_[goalOf(op)];
      if (!flag) flag = kernel_.addResult(extra_.block(), Type::I1);
      assignment.moves.push_back({flag, extra_.constant(Type::I1, 1)});
    }
    if (!assignment.moves.empty()) out.push_back(std::move(assignment));
    if (!isImplied) out.push_back(stepTowards(goalOf(op)));
  }

  Kernel& kernel_;
  std::vector<OpId> unlisted_;
  Builder extra_;
  std::unordered_set<OpId> implied_;
  std::unordered_set<OpId> left_;  ///< Constructs that a `break` statement leaves.
  std::unordered_set<OpId> absorbing_;
  std::vector<Breakable> breakables_;
  std::map<Goal, Value> flags_;
};

}  // namespace

std::vector<Statement> toStatements(Kernel& kernel) { return Structurer(kernel).run(); }

}  // namespace rewarp::portable
