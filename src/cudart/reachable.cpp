#include "cudart/reachable.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "backend/cpu/variant.h"
#include "cudart/settings.h"

namespace rewarp::cudart {

// Compiled code reaches all of the host's memory, so the CPU back end asks only where the parameters point and whether
// anything is huge. Its launches then cost the same however many allocations there are.
Reachable::Reachable(const ir::Kernel& kernel, std::span<const void* const> arguments, std::pmr::memory_resource& arena)
    : complete_(settings().backend->name() != "cpu"), buffers_(&arena) {
  buffers_.reserve(arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    const ir::Parameter& parameter = kernel.parameters[i];
    const bool isPointer = parameter.aggregateSize == 0 && kernel.typeOf(parameter.value) == ir::Type::Ptr;
    if (isPointer && parameter.layout.fields.empty()) addPointee(arguments[i], parameter, {.indirections = 1});
    for (const ir::Field& field : parameter.layout.fields) {
      if (field.indirections != 0 && (isPointer || complete_)) addPointee(arguments[i], parameter, field);
    }
  }
  const size_t direct = buffers_.size();
  for (const Allocation& allocation : allocations(complete_ ? 0 : cpu::kHugeBufferBytes)) add(allocation, direct);
}

void Reachable::addPointee(const void* argument, const ir::Parameter& parameter, const ir::Field& field) {
  const void* pointer = nullptr;
  std::memcpy(static_cast<void*>(&pointer), static_cast<const std::byte*>(argument) + field.offset, sizeof(void*));
  const std::optional<Allocation> allocation = findAllocation(pointer);
  runtime::Buffer* buffer = allocation ? add(*allocation, buffers_.size()) : nullptr;
  if (buffer == nullptr || !complete_ || pointer != buffer->data) return;
  buffer->name = names_.emplace_front(field.path.empty() ? parameter.name : parameter.name + "." + field.path);
  buffer->elementSize = field.indirections > 1 ? sizeof(void*) : field.element ? sizeOf(*field.element) : 1;
}

runtime::Buffer* Reachable::add(const Allocation& allocation, size_t searched) {
  if (std::ranges::count(std::span(buffers_).first(searched), allocation.data, &runtime::Buffer::data) != 0) {
    return nullptr;
  }
  std::string_view name = allocation.origin;
  if (complete_ && allocation.kind != MemoryKind::Variable) {
    name = names_.emplace_front(fmt::format("{}#{}", allocation.origin, allocation.number));
  }
  return &buffers_.emplace_back(runtime::Buffer{name, allocation.data, allocation.size, 1, !isUnwritten(allocation)});
}

}  // namespace rewarp::cudart
