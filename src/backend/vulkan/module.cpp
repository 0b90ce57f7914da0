#include "backend/vulkan/module.h"

#include <cstring>

namespace rewarp::vulkan {
namespace {

constexpr uint32_t kVersion = 0x00010500;

}  // namespace

void Module::append(Words& words, spv::Op op, const Words& operands) {
  words.push_back(static_cast<uint32_t>(operands.size() + 1) << spv::WordCountShift | op);
  words.insert(words.end(), operands.begin(), operands.end());
}

Words Module::withText(Words words, std::string_view text) {
  const size_t start = words.size();
  words.resize(start + text.size() / 4 + 1);
  std::memcpy(&words[start], text.data(), text.size());
  return words;
}

void Module::add(Section section, spv::Op op, const Words& operands) {
  append(sections_[static_cast<size_t>(section)], op, operands);
}

Id Module::compute(spv::Op op, Id type, Words operands) {
  operands.insert(operands.begin(), {type, newId()});
  add(Section::Code, op, operands);
  return operands[1];
}

Id Module::type(spv::Op op, const Words& operands) {
  Id& id = declared_[{op, operands}];
  if (id != 0) return id;
  Words all{id = newId()};
  all.insert(all.end(), operands.begin(), operands.end());
  add(Section::Globals, op, all);
  return id;
}

Id Module::constant(spv::Op op, Id type, const Words& operands) {
  Words all{type, 0};
  all.insert(all.end(), operands.begin(), operands.end());
  Id& id = declared_[{op, all}];
  if (id != 0) return id;
  all[1] = id = newId();
  add(Section::Globals, op, all);
  return id;
}

Id Module::variable(Id pointee, spv::StorageClass storage) {
  const Id id = newId();
  const bool isLocal = storage == spv::StorageClassFunction;
  add(isLocal ? Section::Locals : Section::Globals, spv::OpVariable,
      {pointerTo(pointee, storage), id, static_cast<uint32_t>(storage)});
  if (!isLocal) variables_.push_back(id);
  return id;
}

Words Module::finish(const Words& function) const {
  Words words{spv::MagicNumber, kVersion, 0, bound_, 0};
  for (const spv::Capability capability : capabilities_)
    append(words, spv::OpCapability, {static_cast<uint32_t>(capability)});
  for (size_t i = 0; i < std::size(sections_); ++i) {
    if (i == static_cast<size_t>(Section::Locals)) words.insert(words.end(), function.begin(), function.end());
    words.insert(words.end(), sections_[i].begin(), sections_[i].end());
  }
  append(words, spv::OpFunctionEnd, {});
  return words;
}

}  // namespace rewarp::vulkan
