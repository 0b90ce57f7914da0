#include "operations/operand.h"

#include <fmt/format.h>

#include <algorithm>

#include "api/snapshot.h"
#include "support/diagnostic.h"

namespace rewarp::operations {
namespace {

/// Null for a plain array.
const Resident::State* residentOf(const Operand& operand) {
  const auto* resident = std::get_if<Resident>(&operand.argument.content);
  return resident != nullptr ? &resident->state() : nullptr;
}

void requireApart(const Operand& output, const Operand& input) {
  if (api::overlap(output.array.bytes, input.array.bytes)) {
    refuse(fmt::format("`{}` overlaps `{}`", output.name, input.name));
  }
}

}  // namespace

void refuse(std::string message) {
  throw Error(Failure::BadInput, Diagnostic{.code = "bad_operand",
                                            .message = std::move(message),
                                            .suggestedFix = "docs/plans.md says what each operation takes"});
}

const Array& requireArray(std::string_view name, const Argument& argument) {
  if (const Array* array = api::arrayOf(argument)) return *array;
  refuse(fmt::format("`{}` must be an array, not a scalar", name));
}

Operand::Operand(std::string_view name, const Argument& argument, std::initializer_list<Type> types)
    : name(name),
      argument(argument),
      array(requireArray(name, argument)),
      type(array.element.value_or(*types.begin())),
      count(array.bytes.size() / 4) {
  if (std::ranges::count(types, type) == 0) {
    std::vector<std::string_view> names;
    for (const Type allowed : types) names.push_back(nameOf(allowed));
    refuse(fmt::format("`{}` has {} elements, and must have {}", name, nameOf(type), fmt::join(names, " or ")));
  }
  if (array.bytes.size() % 4 != 0 || reinterpret_cast<uintptr_t>(array.bytes.data()) % 4 != 0) {
    refuse(fmt::format("the address and the size of `{}` must be multiples of 4 bytes", name));
  }
  if (array.bytes.size() / 4 > kMaxElements) refuse(fmt::format("`{}` has 2^31 elements or more", name));
}

void Operand::requireShape(std::initializer_list<uint64_t> extents) const {
  constexpr uint64_t kTooMany = kMaxElements + 1;
  uint64_t product = 1;
  for (const uint64_t extent : extents) product = std::min(product * std::min(extent, kTooMany), kTooMany);
  if (product == count) return;
  refuse(fmt::format("`{}` has {} elements, and must have {}", name, count, fmt::join(extents, " by ")));
}

uint32_t Operand::rowsOf(uint64_t columns) const {
  if (count == 0) return 0;
  if (columns != 0 && count % columns == 0) return count / columns;
  refuse(fmt::format("`{}` has {} elements, which is not a multiple of {}", name, count, columns));
}

void Operand::requireOutput(std::initializer_list<const Operand*> inputs,
                            std::initializer_list<const Operand*> inPlace) const {
  if (!array.isWritable) refuse(fmt::format("`{}` is written, and must not be const", name));
  for (const Operand* input : inputs) requireApart(*this, *input);
  for (const Operand* input : inPlace) {
    const bool isSame = input->array.bytes.data() == array.bytes.data() && input->count == count &&
                        residentOf(*input) == residentOf(*this);
    if (!isSame) requireApart(*this, *input);
  }
}

}  // namespace rewarp::operations
