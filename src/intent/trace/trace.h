#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "intent/plan/shape.h"
#include "intent/plan/theorem.h"
#include "intent/trace/effort.h"
#include "intent/trace/index_set.h"
#include "intent/trace/terms.h"

namespace rewarp::intent {

/// An element's final value, in each block of a box.
struct Write {
  int64_t index = 0;
  SlopeId slope = 0;
  TermId value = kNoTerm;
  ir::Location location;
};

/// The elements of a tensor that one box of blocks writes, in increasing order.
struct Patch {
  Triple extent;
  std::vector<Write> writes;
};

/// All that a launch writes to one tensor. No element is written twice.
struct Output {
  std::vector<Patch> patches;
  IndexSet elements;
};

/// Two threads store to one place in no order. That is harmless only if they store the same bits.
struct RepeatedStore {
  TermId first = kNoTerm;
  TermId second = kNoTerm;
  std::string object;
  ir::Location location;
};

/// A launch that has no fault and no other race than its repeated stores, as terms.
struct Trace {
  std::vector<TilePlan::Parameter> parameters;
  std::map<uint32_t, Output> outputs;  ///< By the number that terms know the tensor by.
  Guard guard;
  std::vector<Evidence> evidence;
  std::vector<RepeatedStore> repeatedStores;
};

struct TraceOptions {
  /// The number that terms know each parameter by, where that is not its position.
  std::span<const uint32_t> numbers;
  /// Runs every block by itself, so that no slope is left.
  bool eachBlock = false;
};

/// Runs a launch on symbolic elements, one block for each box of blocks that do the same. Throws GiveUp.
Trace trace(const ir::Kernel& kernel, const Shape& shape, Terms& terms, Effort& effort,
            const TraceOptions& options = {});

}  // namespace rewarp::intent
