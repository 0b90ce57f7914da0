#include "port/capture/argument_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstring>

namespace rewarp::port {
namespace {

std::string spell(DataType type, const std::byte* at) {
  const Number number = loadNumber(type, at);
  if (!isFloat(type) || !std::isfinite(number)) return formatNumber(number);
  return type == DataType::Float64 ? fmt::format("{:#}", static_cast<double>(number))
                                   : fmt::format("{:#}", static_cast<float>(number));
}

}  // namespace

YAML::Node flowList() {
  YAML::Node list(YAML::NodeType::Sequence);
  list.SetStyle(YAML::EmitterStyle::Flow);
  return list;
}

std::string ArgumentReader::claimName(std::string_view wanted) {
  std::string stem(wanted);
  std::ranges::replace_if(stem, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  if (stem.empty() || std::isdigit(stem.front()) != 0) stem.insert(0, "_");
  std::string name = stem;
  for (int copy = 2; !names_.insert(name).second; ++copy) name = fmt::format("{}_{}", stem, copy);
  return name;
}

YAML::Node ArgumentReader::read(const std::string& name, const ir::Layout& layout, const std::byte* object) {
  return layout.fields.empty() ? YAML::Node(YAML::NodeType::Null) : readPart(name, {layout.fields}, object);
}

YAML::Node ArgumentReader::readPart(const std::string& name, const Part& part, const std::byte* object) {
  if (part.isField()) return readField(name, part.fields.front(), object);
  const std::vector<Part> members = part.parts();
  const bool isMap = std::ranges::all_of(members, [&](const Part& member) {
    return !member.name.empty() && !member.isElement() && std::ranges::count(members, member.name, &Part::name) == 1;
  });
  YAML::Node node;
  for (const Part& member : members) {
    const YAML::Node value = readPart(name, member, object);
    isMap ? node.force_insert(std::string(member.name), value) : node.push_back(value);
  }
  return node;
}

YAML::Node ArgumentReader::readField(const std::string& name, const ir::Field& field, const std::byte* object) {
  const bool isWhole = field.path.empty() && field.count == 1;
  const auto element = [&](uint64_t index) {
    const std::byte* first = object + field.offset;
    if (field.indirections == 0) return YAML::Node(spell(*field.element, first + index * sizeOf(*field.element)));
    return readPointer(field.path.empty() ? name : name + "." + field.path, isWhole, field,
                       first + index * sizeof(void*));
  };
  if (field.count == 1) return element(0);
  YAML::Node list = flowList();
  for (uint64_t i = 0; i < field.count; ++i) list.push_back(element(i));
  return list;
}

YAML::Node ArgumentReader::readPointer(const std::string& name, bool isClaimed, const ir::Field& field,
                                       const std::byte* at) {
  std::byte* address = nullptr;
  std::memcpy(static_cast<void*>(&address), at, sizeof address);
  const std::optional<Pointee> pointee = address != nullptr ? find_(address) : std::nullopt;
  if (!pointee) {
    if (address != nullptr) strays_.push_back(name);
    return YAML::Node(YAML::NodeType::Null);
  }
  if (field.indirections == 1) {
    pointers_.push_back({isClaimed ? name : claimName(name), address, field.element, *pointee});
    return mentions_.emplace_back(pointers_.back().name);
  }
  ir::Field entry = field;
  --entry.indirections;
  YAML::Node table = flowList();
  const uint64_t room = pointee->allocation.size() - (address - pointee->allocation.data());
  const uint64_t bytes = pointee->type ? pointee->type->bytes() : room;
  for (uint64_t i = 0; i < bytes / sizeof(void*); ++i) {
    table.push_back(readPointer(fmt::format("{}.{}", name, i), false, entry, address + i * sizeof(void*)));
  }
  return table;
}

}  // namespace rewarp::port
