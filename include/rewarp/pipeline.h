#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rewarp/arguments.h"
#include "rewarp/program.h"

namespace rewarp {

class Backend;

/// Forcing what the back end, the kernel or the call does not allow is an error.
enum class Mode : uint8_t { Auto, Force, Off };

struct Policy {
  /// By default, enough blocks for a thread to each element of the longest array that the kernel writes.
  std::optional<Extent> grid{};
  /// By default 256 threads, or as many as the kernel and the back end allow.
  std::optional<Extent> block{};
  uint32_t sharedBytes = 0;  ///< Of dynamic shared memory.
  /// Stops the kernel with a `timeout` fault. Compiling does not count.
  std::optional<std::chrono::duration<double>> timeout{};
  /// Refuses a kernel with a maths function that may be further than this from the interpreter's result.
  std::optional<uint32_t> maxUlps{};
  /// A fixed set of blocks loops over the grid. Auto does so for a grid beyond the back end's limit.
  Mode persistent = Mode::Auto;
  /// The code is specialised to facts that are checked at each launch, such as that no arrays overlap.
  Mode speculation = Mode::Auto;
  std::string label{};  ///< Names the call in its report and its problems.
  /// Gets what the kernel prints. Without it, that goes to standard output.
  std::function<void(std::string_view)> print{};
};

struct Call {
  std::vector<Argument> arguments{};
  Policy policy{};
};

/// What a call really did.
struct Report {
  std::string label;
  Extent grid;  ///< As the kernel saw it.
  Extent block;
  bool wasPersistent = false;
  bool wasSpeculative = false;
  std::chrono::nanoseconds time{};  ///< Of the kernel, without compiling or copying.
  Transfers transfers;
  std::vector<Problem> warnings;
  std::string backend;
  std::string routing;       ///< Why "auto" chose that one; empty if it was named.
  std::string substitution;  ///< What ran in the kernel's place, or why nothing did; empty if that is off.
};

/// A kernel on a back end, with storage for its Program's globals. Copies are handles to the same one, and any number
/// of threads may dispatch at once. A call that is refused has touched no memory.
class REWARP_API Pipeline {
 public:
  const Signature& signature() const;
  /// For "auto", the first that can run the kernel; each call's report says where it went.
  const std::shared_ptr<Backend>& backend() const;
  /// Another kernel of the Program, which shares the globals.
  Result<Pipeline> sibling(std::string_view kernel) const;

  /// Makes the checks of `dispatch`, and runs nothing.
  Result<> check(const std::vector<Argument>& arguments, const Policy& policy = {}) const;
  /// Returns when the kernel has ended, and its results are in the arrays that are not Resident.
  Result<Report> dispatch(const std::vector<Argument>& arguments, const Policy& policy = {}) const;
  /// Checks all the calls, then runs them in order.
  Result<std::vector<Report>> batch(std::span<const Call> calls) const;
  /// Runs calls in order until `next` has no more, and copies the arrays of their neighbours meanwhile. A call's
  /// memory is in use until `done` gets its report; at most two are at once. Both run on the caller's thread.
  Result<> stream(const std::function<std::optional<Call>()>& next,
                  const std::function<void(const Report&)>& done = {}) const;

  /// These copy the start of a global, by its name.
  Result<> writeGlobal(std::string_view name, std::span<const std::byte> bytes) const;
  Result<> readGlobal(std::string_view name, std::span<std::byte> bytes) const;

  struct State;
  explicit Pipeline(std::shared_ptr<State> state) : state_(std::move(state)) {}
  State& state() const { return *state_; }

 private:
  std::shared_ptr<State> state_;
};

struct PipelineOptions {
  std::string kernel{};  ///< May be left out if there is one.
  bool optimize = true;
  /// Lets the CPU back end run a faster proved equivalent, whose sums may round differently.
  bool substitute = false;
};

/// "auto" sends each call to the fastest back end that can run it; see docs/plans.md.
/// A back end may put off generating code until it knows a call's block.
REWARP_API Result<Pipeline> compile(const Program& program, std::string_view backend = "auto",
                                    const PipelineOptions& options = {});
/// This one need not be registered.
REWARP_API Result<Pipeline> compile(const Program& program, std::shared_ptr<Backend> backend,
                                    const PipelineOptions& options = {});

}  // namespace rewarp
