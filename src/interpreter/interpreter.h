#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/program.h"
#include "runtime/launch.h"
#include "support/diagnostic.h"

/// The reference interpreter. It defines what a Program means, and finds a kernel's faults; see docs/interpreter.md.
namespace rewarp::interpreter {

/// The codes of the faults that the interpreter reports, which are those that Options::allowed may list.
std::span<const std::string_view> faultCodes();

struct Progress {
  uint64_t blocksFinished = 0;
  uint64_t blockCount = 0;
  uint64_t operations = 0;
};

struct Options {
  /// Picks the order of blocks and of threads. With 0, both run in increasing order.
  uint64_t seed = 0;
  /// Stops the run after about this many operations, with no diagnostic.
  std::optional<uint64_t> operationBudget;
  /// Stops the run with a `timeout` fault.
  std::optional<std::chrono::duration<double>> timeout;
  /// These faults become warnings, and the run goes on as a GPU probably would. Nothing goes on after `deadlock` or
  /// `timeout`. With `data_race`, the lanes of a warp run in lock step.
  std::vector<std::string> allowed;
  /// The distinct linear indices of the blocks to run, in the order to start them. Empty for the whole grid.
  std::vector<uint64_t> blocks;
  /// Called about every million operations. It may throw, to abandon the run.
  std::function<void(const Progress&)> progress;
};

enum class Outcome : uint8_t {
  Finished,
  Faulted,        ///< A fault stopped the run.
  BudgetExpired,  ///< Options::operationBudget ran out.
  NeedsAllBlocks  ///< The blocks in Options::blocks wait for something that another block may do.
};

/// How far a result may differ under another schedule. This may over-approximate.
enum class OrderDependence : uint8_t {
  None,      ///< Not at all. This includes updates by commutative integer atomics.
  Rounding,  ///< It derives from a sum made by floating-point atomics.
  Arbitrary  ///< It derives, through data, an address or a branch, from what an atomic or a flag returned.
};

/// Consecutive bytes of a buffer that the launch wrote in the same way.
struct WrittenRange {
  uint64_t offset = 0;
  uint64_t size = 0;
  OrderDependence order = OrderDependence::None;
  /// An atomic updated them, or they depend on other blocks. After a run of some blocks, they are not final.
  bool sharedBetweenBlocks = false;
  /// They are copies of bytes that were never written, as a struct's padding is, so any value will do.
  bool undefined = false;

  bool operator==(const WrittenRange&) const = default;
};

struct BufferEffects {
  std::vector<WrittenRange> written;  ///< In increasing order, and disjoint.
  /// The greatest in `written`.
  OrderDependence order = OrderDependence::None;
  /// Another schedule may write bytes that `written` does not list, or leave out some that it does.
  bool footprintMayVary = false;
};

struct Result {
  Outcome outcome = Outcome::Finished;
  /// Errors first, and one for each code and place in the source.
  std::vector<Diagnostic> diagnostics;
  uint64_t operations = 0;
  /// Sums, products, quotients, roots, minima, maxima and maths functions count once, and a multiply-add twice.
  uint64_t floatOperations = 0;
  uint64_t blocksFinished = 0;
  std::vector<BufferEffects> buffers;  ///< For each of Launch::buffers.
  std::vector<BufferEffects> globals;  ///< For each of Launch::globals.

  bool hasErrors() const { return !diagnostics.empty() && diagnostics.front().severity == Severity::Error; }
};

/// Runs a launch on its own buffers, and touches no other memory. The first fault that is not allowed stops it.
/// Throws a BadInput Error for an illegal launch, and an Unsupported one for a kernel that has rejections.
Result interpret(const ir::Program& program, const ir::Kernel& kernel, const runtime::Launch& launch,
                 const Options& options = {});

}  // namespace rewarp::interpreter
