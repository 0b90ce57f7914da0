#pragma once

#include <map>
#include <variant>

#include "intent/plan/shape.h"
#include "port/operators/lock.h"
#include "port/spec/binding.h"

namespace rewarp::port::operators {

/// A proved kernel as the call of an operator.
struct Call {
  struct Tensor {
    std::string name;
    std::string dtype;
    std::vector<int64_t> shape;  ///< The spec's.
    std::vector<int64_t> view;   ///< The same elements, as the operator must see them.
    bool isContiguous = true;
  };

  /// In the operator's own order: x, weight, bias; a, b, c; q, k, v. None for one that the kernel does without.
  std::vector<std::optional<Tensor>> inputs;
  Tensor output;
  /// Such as epsilon, as a number or in terms of the kernel's parameters.
  std::map<std::string, std::string> facts;
  Strings essential;  ///< The facts without which an operator computes something else.
  Strings differences;
};

/// The only output of a plan that holds of a binding's own launch.
class Computation {
 public:
  Computation(const Binding& binding, const intent::TilePlan& plan);

  /// For a kernel that the prover names with this kind and subkind: its call, or why it has none.
  std::variant<Call, std::string> asNamed(const std::string& kind, const std::string& subkind) const;

  /// The call, if each element of the output is one of the signature's formulas over the reals.
  std::optional<Call> asFormula(const Signature& signature) const;

 private:
  class Reader;

  Call::Tensor tensorOf(const intent::TilePlan::Access& access) const;

  const Binding& binding_;
  intent::Shape shape_;
  intent::TilePlan plan_;  ///< Specialised.
};

}  // namespace rewarp::port::operators
