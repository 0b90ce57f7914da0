#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "intent/plan/shape.h"
#include "intent/trace/effort.h"
#include "intent/trace/memory.h"

namespace rewarp::intent {

/// What the blocks of a launch share.
struct Stage {
  const ir::Kernel& kernel;
  const Shape& shape;
  Terms& terms;
  Effort& effort;
  /// None, then one for each parameter, then one for each variable, then one for all the globals.
  std::vector<Object> objects;
  std::vector<Datum> arguments;
  Assumptions assumptions;
  uint32_t firstSite = 0;    ///< Plus an op's index, its site.
  std::vector<bool> hasRun;  ///< By op.
};

/// Runs the threads of a block in lock step. That gives the only possible result, since it gives up on a race. A thread
/// takes both arms of a branch on data, and its values are chosen where they meet.
class Executor {
 public:
  explicit Executor(Stage& stage);

  /// Runs the block at `origin`, for as much of `box` as does the same.
  std::vector<Touch> run(const Triple& origin, Box& box);

 private:
  using Lanes = std::vector<Lane>;

  /// A value in each thread, or one for all.
  struct Register {
    std::vector<Datum> data{Datum{}};
    Lane mask = 0;

    const Datum& operator[](Lane lane) const { return data[lane & mask]; }
  };

  /// The threads that wait at a construct's end, or for a loop's next iteration.
  struct Meeting {
    Lanes lanes;
    std::vector<bool> isHere;
    std::vector<TermId> paths;
    std::vector<Register> values;
  };

  void runRegion(const ir::Region& region, Lanes lanes);
  void runOp(ir::OpId id, Lanes& lanes);
  void branch(const ir::Op& op, const Lanes& lanes);
  void loop(ir::OpId id, Lanes lanes);
  void arrive(Meeting& meeting, const ir::Op& jump, const Lanes& lanes);
  Lanes leave(Meeting& meeting, std::span<const ir::Value> values);

  void compute(const ir::Op& op, const Lanes& lanes);
  void leaf(const ir::Op& op, const Lanes& lanes);
  void access(const ir::Op& op, const Lanes& lanes);
  void barrier(const Lanes& lanes);
  void exchange(const ir::Op& op, const Lanes& lanes);
  void requireTogether(const Lanes& lanes) const;

  const Register& operand(const ir::Op& op, size_t position) const;
  Datum* varying(Register& target) const;
  Datum* resultOf(const ir::Op& op) { return varying(registers_[op.result().index]); }
  void setUniform(ir::Value value, const Datum& datum);

  Stage& stage_;
  const ir::Kernel& kernel_;
  Lane threads_;
  std::vector<Register> registers_;
  Register zero_;
  std::vector<Meeting> ends_;  ///< These two by op.
  std::vector<Meeting> repeats_;
  std::vector<TermId> paths_;
  /// A thread that others have not waited for. That is right only if it exits with no further access or exchange.
  std::vector<bool> isLeftBehind_;

  // Of the run in progress.
  Triple origin_{};
  Box* box_ = nullptr;
  Arithmetic* arithmetic_ = nullptr;
  Memory* memory_ = nullptr;
};

}  // namespace rewarp::intent
