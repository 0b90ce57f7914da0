#include "interpreter/memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace rewarp::interpreter {
namespace {

constexpr uint64_t kWindow = uint64_t{0x7f} << 56;
/// Each object in the window starts in the middle of this many addresses.
constexpr uint64_t kSpacing = uint64_t{1} << 24;
/// The same among 32-bit addresses, where the first stretch is empty.
constexpr uint32_t kSharedSpacing = 1 << 19;

Object::Kind kindOf(ir::Global::Space space) {
  if (space == ir::Global::Space::Device) return Object::Kind::Device;
  return space == ir::Global::Space::Constant ? Object::Kind::Constant : Object::Kind::Literal;
}

Object describe(const runtime::Buffer& buffer, Object::Kind kind, std::string_view name) {
  const auto address = reinterpret_cast<uint64_t>(buffer.data);
  return {kind, name, address, buffer.size, buffer.elementSize, buffer.initialized, buffer.data};
}

}  // namespace

Memory::Memory(const ir::Program& program, const ir::Kernel& kernel, const runtime::Launch& launch)
    : heap_(launch.heap ? *launch.heap : ownHeap_), threadsPerBlock_(launch.block.count()) {
  for (const runtime::Buffer& buffer : launch.buffers) {
    objects_.push_back(describe(buffer, Object::Kind::Tensor, buffer.name));
  }
  firstGlobal_ = objects_.size();
  for (size_t i = 0; i < program.globals.size(); ++i) {
    objects_.push_back(describe(launch.globals[i], kindOf(program.globals[i].space), program.globals[i].name));
  }
  mergeOverlappingBuffers();

  firstVariable_ = objects_.size();
  for (const ir::Variable& variable : kernel.variables) {
    using enum ir::Variable::Space;
    if (variable.space != Local) shared_.push_back(objects_.size());
    addToWindow({.kind = variable.space == Local ? Object::Kind::Local : Object::Kind::Shared,
                 .name = variable.name,
                 .size = variable.space == DynamicShared ? launch.dynamicSharedBytes : variable.size,
                 .elementSize = variable.elementSize,
                 .initialized = false,
                 .storage = static_cast<uint32_t>(objects_.size() - firstVariable_)});
  }
  firstParameter_ = objects_.size();
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    addToWindow({.kind = Object::Kind::Parameter,
                 .name = kernel.parameters[i].name,
                 .size = kernel.parameters[i].aggregateSize,
                 .data = static_cast<std::byte*>(const_cast<void*>(launch.arguments[i]))});
  }
  for (const runtime::Buffer& buffer : heap_.buffers()) addAllocation(buffer);
}

void Memory::addAllocation(const runtime::Buffer& buffer) {
  Object object = describe(buffer, Object::Kind::Heap, {});
  object.storage = allocations_.size();
  allocationAt_.erase(allocationAt_.lower_bound(object.address),
                      allocationAt_.lower_bound(object.address + object.size));
  allocationAt_[object.address] = object.storage;
  allocations_.push_back({object, Storage(object.size)});
}

uint64_t Memory::allocate(uint64_t size) {
  std::byte* data = heap_.allocate(size);
  if (data) addAllocation({.data = data, .size = size, .initialized = false});
  return reinterpret_cast<uint64_t>(data);
}

bool Memory::free(const Object& object, uint64_t address) {
  if (object.kind != Object::Kind::Heap || object.isFreed || object.address != address) return false;
  Allocation& allocation = allocations_[object.storage];
  allocation.object.isFreed = true;
  allocation.storage = Storage(0);
  return heap_.free(object.data);
}

uint32_t Memory::sharedOffset(uint64_t address) const {
  const Object* object = find(address);
  if (!object || object->kind != Object::Kind::Shared) return 0;
  const auto position = std::ranges::lower_bound(shared_, object - objects_.data()) - shared_.begin();
  return (position + 1) * kSharedSpacing + kSharedSpacing / 2 + (address - object->address);
}

uint64_t Memory::sharedAddress(uint32_t offset) const {
  const uint32_t position = offset / kSharedSpacing - 1;
  if (position >= shared_.size()) return 0;
  return objects_[shared_[position]].address + offset % kSharedSpacing - kSharedSpacing / 2;
}

void Memory::addToWindow(Object object) {
  if (object.size >= kSpacing / 2) {
    throw Error(Failure::Unsupported, Diagnostic{.code = "unsupported_construct",
                                                 .message = fmt::format("`{}` has {} bytes, far more than a GPU allows",
                                                                        object.name, object.size)});
  }
  object.address = kWindow + (objects_.size() - firstVariable_) * kSpacing + kSpacing / 2;
  objects_.push_back(object);
}

void Memory::mergeOverlappingBuffers() {
  std::vector<uint32_t> order(objects_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](uint32_t index) { return std::pair(objects_[index].address, index); });
  for (auto next = order.begin(); next != order.end();) {
    const uint64_t start = objects_[*next].address;
    uint64_t end = start;
    bool initialized = false;
    std::vector<uint32_t> members;
    for (; next != order.end() && (members.empty() || objects_[*next].address < end); ++next) {
      end = std::max(end, objects_[*next].address + objects_[*next].size);
      initialized = initialized || objects_[*next].initialized;
      members.push_back(*next);
    }
    for (const uint32_t member : members) {
      objects_[member].storage = extents_.size();
      objects_[member].initialized = initialized;
    }
    extents_.push_back({start, std::move(members), Storage(end - start)});
  }
}

const Object* Memory::findAllocation(uint64_t address) const {
  const auto after = allocationAt_.upper_bound(address);
  if (after == allocationAt_.begin()) return nullptr;
  const Object& object = allocations_[std::prev(after)->second].object;
  return address - object.address <= object.size ? &object : nullptr;
}

const Object* Memory::find(uint64_t address) const {
  if (address >= kWindow) {
    const uint64_t index = firstVariable_ + (address - kWindow) / kSpacing;
    return index < objects_.size() ? &objects_[index] : nullptr;
  }
  if (const Object* allocation = findAllocation(address)) return allocation;
  const auto after = std::ranges::upper_bound(extents_, address, {}, &Extent::address);
  if (after == extents_.begin()) return nullptr;
  const Object* best = nullptr;
  for (const uint32_t index : std::prev(after)->objects) {
    const Object& object = objects_[index];
    if (object.holds(address, 0) && (!best || object.address + object.size > best->address + best->size)) {
      best = &object;
    }
  }
  return best;
}

uint16_t Memory::provenanceOf(uint64_t address) const {
  const Object* object = strayEscaped_ ? nullptr : find(address);
  if (!object) return 0;
  const size_t number =
      1 + (object->kind == Object::Kind::Heap ? objects_.size() + object->storage : object - objects_.data());
  return number <= UINT16_MAX ? number : 0;
}

void Memory::escape(uint64_t address, uint16_t provenance) {
  if (provenance == 0) return;
  const Object& object = *objectOf(address, provenance);
  strayEscaped_ = strayEscaped_ || (!object.holds(address, 1) && find(address) != &object);
}

std::vector<VariableInstance> Memory::createVariables() const {
  std::vector<VariableInstance> variables;
  for (uint32_t index = firstVariable_; index < firstParameter_; ++index) {
    const Object& object = objects_[index];
    const uint64_t size = object.size * (object.kind == Object::Kind::Local ? threadsPerBlock_ : 1);
    variables.push_back({{static_cast<std::byte*>(std::calloc(size + 1, 1)), {}}, Storage(size)});
    if (!variables.back().data) throw std::bad_alloc();
  }
  return variables;
}

Place Memory::place(const Object& object, uint64_t address, std::vector<VariableInstance>& variables, uint32_t thread) {
  uint64_t offset = address - object.address;
  if (object.isVariable()) {
    if (object.kind == Object::Kind::Local) offset += thread * object.size;
    VariableInstance& variable = variables[object.storage];
    return {&object, address, variable.data.get() + offset, &variable.storage, offset};
  }
  if (!object.isWritable()) return {&object, address, object.data + offset};
  if (object.kind == Object::Kind::Heap) {
    return {&object, address, object.data + offset, &allocations_[object.storage].storage, offset};
  }
  Extent& extent = extents_[object.storage];
  return {&object, address, object.data + offset, &extent.storage, address - extent.address};
}

void Memory::describeEffects(Result& result, Taint taint) const {
  for (uint32_t index = 0; index < firstVariable_; ++index) {
    const Object& object = objects_[index];
    const Extent& extent = extents_[object.storage];
    (index < firstGlobal_ ? result.buffers : result.globals)
        .push_back(extent.storage.effects(object.address - extent.address, object.size, taint));
  }
}

}  // namespace rewarp::interpreter
