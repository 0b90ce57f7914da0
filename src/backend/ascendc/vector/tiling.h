#pragma once

#include <map>
#include <string>
#include <vector>

#include "backend/ascendc/project/operator.h"
#include "backend/ascendc/vector/stages.h"
#include "intent/plan/theorem.h"

namespace rewarp::ascendc::vector {

/// A float as C++ on a vector core, with every bit.
std::string literalOf(float value);

/// The struct `t` that carries every size and scalar to the kernels, and the host function that checks the guard and
/// fills it. The kernels' own text is then the same for every shape. Each function gives an expression, and adds what
/// that needs to the struct.
class Tiling {
 public:
  /// `staged` is the theorem's plan as Stages has it. Both must outlive this.
  Tiling(const intent::Theorem& theorem, const TilePlan& staged);

  std::string size(const std::string& name, const Size& size);
  std::string extent(AxisId axis);
  std::string stride(const TilePlan::Access& access, AxisId axis);
  /// The element at these indices of the access's axes.
  std::string index(const TilePlan::Access& access, const std::map<AxisId, std::string>& indices);
  std::string scalar(uint32_t parameter);
  std::string real(float value);

  /// Adds the two files and the requirements.
  void finish(Operator& op) const;

 private:
  struct Field {
    std::string name;
    std::string type;
    std::string value;
    bool mayOverflow = false;
  };

  std::string add(const Field& field);
  std::string declareVariables() const;
  std::string checkGuard(std::vector<std::string>& requirements) const;

  const intent::Theorem& theorem_;
  const TilePlan& staged_;
  std::vector<std::string> variables_;
  std::vector<Field> fields_;
};

}  // namespace rewarp::ascendc::vector
