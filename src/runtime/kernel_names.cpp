#include "runtime/kernel_names.h"

#include <algorithm>

namespace rewarp::runtime {

std::vector<size_t> kernelsNamed(const ir::Program& program, std::string_view name) {
  std::vector<size_t> bySymbol;
  std::vector<size_t> byName;
  for (size_t i = 0; i < program.kernels.size() && !name.empty(); ++i) {
    if (program.kernels[i].symbol == name) bySymbol.push_back(i);
    if (program.kernels[i].name == name) byName.push_back(i);
  }
  return bySymbol.empty() ? byName : bySymbol;
}

std::vector<std::string> kernelChoices(const ir::Program& program) {
  std::vector<std::string> choices;
  choices.reserve(program.kernels.size());
  for (const ir::Kernel& kernel : program.kernels) {
    const bool isOverloaded = std::ranges::count(program.kernels, kernel.name, &ir::Kernel::name) > 1;
    choices.push_back(isOverloaded ? kernel.symbol : kernel.name);
  }
  return choices;
}

}  // namespace rewarp::runtime
