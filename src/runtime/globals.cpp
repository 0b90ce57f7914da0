#include "runtime/globals.h"

#include <algorithm>
#include <cstring>

namespace rewarp::runtime {
namespace {

/// What a GPU gives each variable in practice. Source that casts one to a wider type relies on it.
constexpr uint32_t kMinimumAlignment = 256;

uint32_t elementSizeOf(const ir::Layout& layout) {
  if (layout.fields.size() != 1) return 1;
  const ir::Field& field = layout.fields.front();
  if (field.indirections != 0) return sizeof(void*);
  return field.element ? sizeOf(*field.element) : 1;
}

}  // namespace

void Globals::initialize(const ir::Global& global, std::byte* storage) {
  std::ranges::copy(global.initializer, reinterpret_cast<uint8_t*>(storage));
}

Globals::Globals(const ir::Program& program, std::span<std::byte* const> placed) {
  // The buffers view the names, which must not move.
  names_.reserve(program.globals.size());
  for (const ir::Global& global : program.globals) {
    std::byte* data = placed.empty() ? nullptr : placed[buffers_.size()];
    if (data == nullptr) {
      data = storage_.emplace_back(global.size, std::max(global.alignment, kMinimumAlignment)).data();
      std::memset(data, 0, global.size);
      initialize(global, data);
    }
    buffers_.push_back({names_.emplace_back(global.name), data, global.size, elementSizeOf(global.layout)});
  }
  for (size_t i = 0; i < buffers_.size(); ++i) {
    for (const auto& [offset, target] : program.globals[i].relocations) {
      uintptr_t address = 0;
      std::memcpy(&address, buffers_[i].data + offset, sizeof address);
      address += reinterpret_cast<uintptr_t>(buffers_[target].data);
      std::memcpy(buffers_[i].data + offset, &address, sizeof address);
    }
  }
}

}  // namespace rewarp::runtime
