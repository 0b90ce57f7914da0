#include "port/spec/parts.h"

#include <algorithm>

namespace rewarp::port {

std::vector<Part> Part::parts() const {
  std::vector<Part> result;
  for (size_t i = 0; i < fields.size(); ++i) {
    const std::string_view path = fields[i].path;
    const size_t start = depth + (path.substr(depth).starts_with('.') ? 1 : 0);
    const size_t end = std::min(path.find_first_of(".[", start + 1), path.size());
    const std::string_view step = path.substr(start, end - start);
    // A field that ends here is a part of its own, even where two base classes give two of them one name.
    if (result.empty() || result.back().name != step || end == path.size()) {
      result.push_back({fields.subspan(i, 1), end, step});
    } else {
      result.back().fields = {result.back().fields.data(), result.back().fields.size() + 1};
    }
  }
  return result;
}

ir::Layout layoutOf(const ir::Kernel& kernel, const ir::Parameter& parameter) {
  if (!parameter.layout.fields.empty() || parameter.aggregateSize != 0) return parameter.layout;
  constexpr DataType kScalars[] = {DataType::Bool,     DataType::Int8,    DataType::Int16,
                                   DataType::Int32,    DataType::Int64,   DataType::Float16,
                                   DataType::BFloat16, DataType::Float32, DataType::Float64};
  const ir::Type type = kernel.typeOf(parameter.value);
  if (type == ir::Type::Ptr) return {.fields = {{.indirections = 1}}};
  return {.fields = {{.element = kScalars[static_cast<size_t>(type)]}}};
}

}  // namespace rewarp::port
