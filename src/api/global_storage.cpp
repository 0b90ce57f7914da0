#include "api/global_storage.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "api/problems.h"

namespace rewarp::api {

std::unique_ptr<DeviceMemory> allocateOn(Backend& backend, uint64_t size) {
  std::unique_ptr<DeviceMemory> memory = take(backend.allocate(std::max<uint64_t>(size, 1)));
  if (!memory) internalError(fmt::format("the {} back end gave no memory", backend.name()));
  return memory;
}

GlobalStorage::GlobalStorage(const ir::Program& program, Backend& backend) : host_(program) {
  for (const ir::Global& global : program.globals) {
    names_.push_back(global.space == ir::Global::Space::Literal ? "" : global.name);
  }
  for (const runtime::Buffer& buffer : host_.buffers()) bindings_.push_back({.host = buffer.data, .size = buffer.size});
  if (!backend.capabilities().usesHostMemory) moveToDevice(program, backend);
}

void GlobalStorage::moveToDevice(const ir::Program& program, Backend& backend) {
  for (Binding& binding : bindings_) {
    binding = {.memory = device_.emplace_back(allocateOn(backend, binding.size)).get(), .size = binding.size};
  }
  const std::span<const runtime::Buffer> images = host_.buffers();
  for (size_t i = 0; i < images.size(); ++i) {
    for (const auto& [offset, target] : program.globals[i].relocations) {
      if (device_[target]->address() == 0) {
        refuse(
            Failure::Unsupported, "unsupported_construct",
            fmt::format("`{}` holds a pointer, and the {} back end has no addresses", images[i].name, backend.name()),
            "store an index instead");
      }
      uint64_t address = 0;
      std::memcpy(&address, images[i].data + offset, sizeof address);
      address += device_[target]->address() - reinterpret_cast<uintptr_t>(images[target].data);
      std::memcpy(images[i].data + offset, &address, sizeof address);
    }
    take(device_[i]->upload(0, {images[i].data, images[i].size}));
  }
  host_ = runtime::Globals({});
}

const Binding& GlobalStorage::find(std::string_view name, size_t size) const {
  const auto found = name.empty() ? names_.end() : std::ranges::find(names_, name);
  if (found == names_.end()) {
    refuse(Failure::BadInput, "unknown_name", fmt::format("no global is named `{}`", name),
           "name a variable in Device or Constant space that a kernel uses");
  }
  const Binding& binding = bindings_[found - names_.begin()];
  if (size > binding.size) {
    refuse(Failure::BadInput, "bad_call", fmt::format("`{}` has {} bytes, not {}", name, binding.size, size),
           "copy no more than it has");
  }
  return binding;
}

void GlobalStorage::write(std::string_view name, std::span<const std::byte> bytes) const {
  const Binding& binding = find(name, bytes.size());
  if (binding.memory != nullptr) {
    take(binding.memory->upload(0, bytes));
  } else {
    std::ranges::copy(bytes, binding.host);
  }
}

void GlobalStorage::read(std::string_view name, std::span<std::byte> bytes) const {
  const Binding& binding = find(name, bytes.size());
  if (binding.memory != nullptr) {
    take(binding.memory->download(0, bytes));
  } else {
    std::copy_n(binding.host, bytes.size(), bytes.begin());
  }
}

}  // namespace rewarp::api
