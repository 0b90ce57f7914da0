#include "port/exported/description.h"

#include <cstring>

#include "ir/binary.h"

namespace rewarp::port {
namespace {

struct Writer {
  void copy(const void* from, size_t size) { bytes.append(static_cast<const char*>(from), size); }
  std::string bytes;
};

struct Reader {
  void copy(void* to, size_t size) {
    std::memcpy(to, bytes.data(), size);
    bytes.remove_prefix(size);
  }
  std::string_view bytes;
};

/// One list of fields serves for writing and for reading.
template <typename Stream, typename T>
void transfer(Stream& stream, T& value) {
  const auto fields = [&](auto&... each) { (transfer(stream, each), ...); };
  using Plain = std::remove_const_t<T>;
  if constexpr (std::is_scalar_v<T>) {
    stream.copy(&value, sizeof value);
  } else if constexpr (std::is_same_v<Plain, Description>) {
    fields(value.program, value.spec, value.assignments, value.variants);
  } else if constexpr (std::is_same_v<Plain, Node>) {
    auto& [file, line, column] = value.origin.location;
    fields(value.kind, value.name, value.text, value.items, value.origin.key, file, line, column);
  } else if constexpr (std::is_same_v<Plain, cpu::Variant>) {
    auto& [block, huge, disjoint, merged] = value;
    fields(block.x, block.y, block.z, huge, disjoint, merged);
  } else {
    size_t size = value.size();
    fields(size);
    if constexpr (!std::is_const_v<T>) value.resize(size);
    for (auto& item : value) fields(item);
  }
}

}  // namespace

Binding Description::bind() const {
  Spec loaded = specOf(spec, spec.origin.location.file);
  for (const std::string& assignment : assignments) loaded.set(assignment);
  return {std::move(loaded), std::make_shared<const ir::Program>(ir::decode(program)), 0};
}

std::string Description::encode() const {
  Writer writer;
  transfer(writer, *this);
  return std::move(writer.bytes);
}

Description Description::decode(std::string_view bytes) {
  Reader reader{bytes};
  Description description;
  transfer(reader, description);
  return description;
}

}  // namespace rewarp::port
