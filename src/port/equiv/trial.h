#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <random>
#include <span>
#include <string>

#include "intent/prove/prover.h"
#include "port/verify/reference.h"

/// Inputs that may tell two computations apart, and the judgement of their results.
namespace rewarp::port {

/// Values for the floating tensors that have no `init`. What a spec does say of its data always holds.
struct Distribution {
  std::string_view name;
  /// A kernel may well overflow or fault on these.
  bool isExtreme = false;
  /// Makes an element from the spec's own, which is in [-1, 1).
  double (*shape)(double element, std::mt19937_64& random);
};

/// The first is the spec's own.
std::span<const Distribution> distributions();

/// With `generatedOnly`, a tensor from a file counts as one that has no `init`.
std::unique_ptr<Workload> generate(const Binding& binding, const SymbolValues& values, const Distribution& distribution,
                                   uint64_t seed, bool generatedOnly = false);

/// An input that the prover chose, as far as the spec allows it.
struct Exhibit {
  std::unique_ptr<Workload> workload;
  bool isWhole = true;  ///< The spec allows all of it.
};

Exhibit realize(const Binding& binding, const intent::Counterexample& counterexample, uint64_t seed);

/// Why a counterexample that no run confirms leaves the question open.
std::string describeUnconfirmed(const Exhibit& exhibit);

/// Null if there is none.
const Tensor* findTensor(const Tensors& tensors, std::string_view name);

/// One side of a comparison: what it has made of an input, and how to run it on another. That gives none after a fault.
struct Rival {
  const Tensors& results;
  std::function<std::optional<Tensors>(const Workload&)> rerun;
};

/// The first element, as in "y[3] is 1.5, expected 2", where an output of `rival` is not what `reference` made of
/// `input`. The tolerance is the spec's, widened by how far either moves when the input's last bits change.
std::optional<std::string> findMismatch(const Workload& input, const Reference& reference, const Rival& rival,
                                        const RunOptions& options);

/// The same for an exhibit. The prover has ruled out rounding at the element that it names, so any difference counts.
std::optional<std::string> findMismatch(const Exhibit& exhibit, const intent::Counterexample& counterexample,
                                        const Reference& reference, const Rival& rival, const RunOptions& options);

/// False if `findMismatch` passes over results that differ, since the order of atomics decides them.
bool isComparable(const Workload& input, const Reference& reference, const Rival& rival, const RunOptions& options);

/// The tensors as the interpreter leaves them, unless the launch faults or exceeds the budget.
std::optional<Tensors> resultsOf(const Workload& input, const RunOptions& options, uint64_t budget);

/// An input on which two computations were run, and differed.
struct Refutation {
  std::string mismatch;
  std::unique_ptr<Workload> input;
};

}  // namespace rewarp::port
