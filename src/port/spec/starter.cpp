#include "port/spec/starter.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "ir/walk.h"
#include "port/spec/node_values.h"
#include "port/spec/parts.h"

namespace rewarp::port {
namespace {

/// By the number of axes along which a kernel takes its indices.
constexpr std::array kSizes{1024, 64, 16};
constexpr std::array kBlockEdges{256, 16, 8};

bool reads(const ir::Kernel& kernel, ir::Opcode index, size_t axis) {
  return ir::anyOp(kernel, kernel.body, [&](const ir::Op& op) { return op.opcode == index && op.immediate == axis; });
}

class Starter {
 public:
  explicit Starter(const ir::Kernel& kernel) : kernel_(kernel) {
    for (const size_t axis : {1, 2}) {
      if (reads(kernel, ir::Opcode::ThreadId, axis) || reads(kernel, ir::Opcode::BlockId, axis)) axes_ = axis + 1;
    }
    // The first integer parameter is most often the number of elements.
    const auto isCount = [&](const ir::Parameter& parameter) {
      const ir::Type type = kernel.typeOf(parameter.value);
      return !parameter.name.empty() && (type == ir::Type::I32 || type == ir::Type::I64);
    };
    const auto count = std::ranges::find_if(kernel.parameters, isCount);
    size_ = count == kernel.parameters.end() ? "size" : count->name;
    while (count == kernel.parameters.end() &&
           std::ranges::count(kernel.parameters, size_, &ir::Parameter::name) != 0) {
      size_ += '_';
    }
    symbols_.push_back(fmt::format("{}: {}", size_, kSizes[axes_ - 1]));
  }

  void add(const ir::Parameter& parameter, Access access) {
    const ir::Layout layout = layoutOf(kernel_, parameter);
    if (parameter.name.empty() || parameter.name == size_) return;
    const std::string value = valueOf({layout.fields}, parameter.name, access);
    if (value == parameter.name) return;
    const bool isSymbol = layout.fields.size() == 1 && parseNumber(value);
    (isSymbol ? symbols_ : arguments_).push_back(fmt::format("{}: {}", parameter.name, value));
  }

  std::string print(std::string_view sourceFile) const {
    const bool hasDynamicShared =
        std::ranges::count(kernel_.variables, ir::Variable::Space::DynamicShared, &ir::Variable::space) != 0;
    std::string text = fmt::format(
        "# The launch, the values and the shapes are guesses: correct them from the host code.\n"
        "version: 1\n"
        "source: {{files: [{}], entry: {}}}\n"
        "launch: {{{}{}}}\n",
        quote(sourceFile), quote(kernel_.name), extents(), hasDynamicShared ? ", shared_memory: 256 * 8" : "");
    for (const auto& [name, lines] :
         {std::pair("symbols", &symbols_), {"tensors", &tensors_}, {"arguments", &arguments_}}) {
      if (!lines->empty()) text += fmt::format("{}:\n  {}\n", name, fmt::join(*lines, "\n  "));
    }
    return text;
  }

 private:
  std::string extents() const {
    std::vector<std::string> grid;
    std::vector<int> block;
    for (size_t axis = 0; axis < axes_; ++axis) {
      block.push_back(axis == 0 || reads(kernel_, ir::Opcode::ThreadId, axis) ? kBlockEdges[axes_ - 1] : 1);
      const bool repeats = axes_ == 1 || reads(kernel_, ir::Opcode::BlockId, axis);
      grid.push_back(repeats ? fmt::format("\"ceil_div({}, {})\"", size_, block.back()) : "1");
    }
    return fmt::format("grid: [{}], block: [{}]", fmt::join(grid, ", "), fmt::join(block, ", "));
  }

  /// Declares the tensors that it names.
  std::string valueOf(const Part& part, const std::string& name, Access access) {
    if (part.fields.empty()) return "null";
    if (part.isField()) {
      const ir::Field& field = part.fields.front();
      if (field.count == 1) return valueOf(field.element, field.indirections, name, access);
      std::vector<std::string> items(field.indirections > 0 ? field.count : std::min<uint64_t>(field.count, 16));
      for (size_t i = 0; i < items.size(); ++i) {
        items[i] = valueOf(field.element, field.indirections, fmt::format("{}_{}", name, i), access);
      }
      return fmt::format("[{}]", fmt::join(items, ", "));
    }
    const std::vector<Part> parts = part.parts();
    std::vector<std::string> items;
    for (const Part& inner : parts) {
      const std::string label = inner.isElement() ? std::to_string(items.size()) : std::string(inner.name);
      items.push_back((inner.isElement() ? "" : label + ": ") +
                      valueOf(inner, fmt::format("{}_{}", name, label), access));
    }
    return fmt::format(fmt::runtime(parts.front().isElement() ? "[{}]" : "{{{}}}"), fmt::join(items, ", "));
  }

  std::string valueOf(std::optional<DataType> element, int indirections, const std::string& name, Access access) {
    if (indirections == 0 && element == DataType::Bool) return "true";
    if (indirections == 0 && element && isFloat(*element)) return "1.0";
    // With several axes, the other integers are most often the other extents.
    if (indirections == 0) return std::to_string(axes_ == 1 ? 1 : kSizes[axes_ - 1]);
    if (indirections > 1) return fmt::format("[{}]", valueOf(element, indirections - 1, name + "_0", access));
    tensors_.push_back(fmt::format("{}: {{dtype: {}, shape: [{}], access: {}}}", name,
                                   nameOf(element.value_or(DataType::UInt8)),
                                   fmt::join(std::vector(axes_, size_), ", "), nameOf(access)));
    return name;
  }

  const ir::Kernel& kernel_;
  size_t axes_ = 1;
  std::string size_;
  std::vector<std::string> symbols_;
  std::vector<std::string> tensors_;
  std::vector<std::string> arguments_;
};

}  // namespace

std::string starterSpec(const ir::Kernel& kernel, std::string_view sourceFile, std::span<const Access> access) {
  Starter starter(kernel);
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    const bool isConst = kernel.parameters[i].layout.spelling.starts_with("const ");
    starter.add(kernel.parameters[i], i < access.size() ? access[i] : isConst ? Access::Read : Access::ReadWrite);
  }
  return starter.print(sourceFile);
}

}  // namespace rewarp::port
