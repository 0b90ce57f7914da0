#pragma once

#include <string>
#include <vector>

#include "backend/portable/shader.h"

namespace rewarp::ascendc::simt {

struct KernelText {
  struct Parameter {
    portable::Input input;
    std::string type;
  };

  std::string text;                   ///< With the headers, types and helpers that it needs.
  std::vector<Parameter> parameters;  ///< Only the inputs that it uses.
};

/// Spells what `lower` gives as the kernel `name`.
KernelText print(portable::Shader& shader, const std::string& name);

}  // namespace rewarp::ascendc::simt
