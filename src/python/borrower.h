#pragma once

#include <nanobind/nanobind.h>

#include <memory>
#include <vector>

#include "port/call/signature.h"

namespace rewarp::python {

/// Turns the Python objects of one call into values, and keeps the arrays among them alive and in place.
/// Both its use and its destruction need the GIL.
class Borrower {
 public:
  explicit Borrower(size_t count) { loans_.reserve(count); }

  port::CallValue borrow(nanobind::handle object);

 private:
  struct Release {
    void operator()(DLManagedTensorVersioned* tensor) const;
  };

  /// One of the two holds the array.
  struct Loan {
    nanobind::object capsule;
    std::unique_ptr<DLManagedTensorVersioned, Release> managed;
  };

  void borrowArray(nanobind::handle object, port::CallValue& value);

  std::vector<Loan> loans_;
};

}  // namespace rewarp::python
