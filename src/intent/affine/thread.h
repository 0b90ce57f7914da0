#pragma once

#include <vector>

#include "intent/affine/arithmetic.h"

namespace rewarp::intent::affine {

/// A load or a store of one element, made for each value of the indices that meets the path. A load may be skipped.
struct Touch {
  uint32_t tensor = 0;
  Size element;
  Path path;
  TermId value = 0;
  ir::Location location;
};

/// What any one thread does. The loads' terms are right only if no other touch stores to the same element.
struct Thread {
  std::vector<Touch> loads;
  std::vector<Touch> stores;         ///< With the last value that each gets.
  std::vector<uint32_t> alignments;  ///< That each parameter needs.
  std::vector<Evidence> evidence;
};

/// What the steps of one proof share.
struct Context {
  Context(const ir::Kernel& kernel, const Shape& example) : premises(kernel, example) {}

  Premises premises;
  Terms terms;
  Indices indices{premises};
  Arithmetic arithmetic{terms, indices, premises};
};

/// Runs an optimised kernel on terms. It visits each op once: both arms of a branch, and a loop's body for any
/// iteration.
Thread runThread(const ir::Kernel& kernel, Context& context);

/// Whether `touch` is at the element of `store`, and only where that runs too.
bool isWithin(const Touch& touch, const Touch& store);

}  // namespace rewarp::intent::affine
