#include "port/spec/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "port/spec/document.h"
#include "port/spec/element.h"
#include "support/files.h"
#include "support/limits.h"

namespace rewarp::port {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kHeaderAlignment = 64;
constexpr size_t kMaxHeaderBytes = 1 << 20;

/// NumPy's code without its byte order, such as "f4".
std::string codeOf(DataType dtype) {
  dtype = numpyTypeOf(dtype);
  const char kind = dtype == DataType::Bool ? 'b' : isFloat(dtype) ? 'f' : isSignedInteger(dtype) ? 'i' : 'u';
  return fmt::format("{}{}", kind, sizeOf(dtype));
}

std::string describeCode(std::string_view code) {
  for (int i = 0; i <= static_cast<int>(DataType::Float64); ++i) {
    if (codeOf(static_cast<DataType>(i)) == code) return std::string(nameOf(static_cast<DataType>(i)));
  }
  return code.empty() ? "records" : fmt::format("`{}`", code);
}

struct Header {
  std::string code;
  bool bigEndian = false;
  bool fortranOrder = false;
  std::vector<int64_t> shape;
  size_t dataOffset = 0;
};

std::optional<Header> parseHeader(std::string_view file) {
  const size_t lengthAt = kMagic.size() + 2;
  if (file.size() < lengthAt + 4) return std::nullopt;
  const size_t lengthBytes = file[kMagic.size()] == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, &file[lengthAt], lengthBytes);
  Header header{.dataOffset = lengthAt + lengthBytes + length};
  if (header.dataOffset > file.size()) return std::nullopt;

  // The header is a Python dictionary, which is YAML once its tuples are lists.
  std::string text(file.substr(lengthAt + lengthBytes, length));
  std::ranges::replace(text, '(', '[');
  std::ranges::replace(text, ')', ']');
  Node root;
  try {
    root = parseDocument(text, {});
  } catch (const Error&) {
    return std::nullopt;
  }
  const Node* descr = root.find("descr");
  const Node* order = root.find("fortran_order");
  const Node* shape = root.find("shape");
  if (descr == nullptr || order == nullptr || shape == nullptr) return std::nullopt;
  header.code = descr->text.substr(descr->text.find_first_of("<>|=") == 0 ? 1 : 0);
  header.bigEndian = descr->text.starts_with('>');
  header.fortranOrder = order->text == "True";
  for (const Node& item : shape->items) {
    const std::optional<int64_t> extent = toInteger(parseNumber(item.text).value_or(-1));
    if (extent < 0) return std::nullopt;
    header.shape.push_back(*extent);
  }
  return header;
}

}  // namespace

void readNpy(const std::filesystem::path& path, const Tensor& tensor, const Origin& origin) {
  const auto fail = [&](std::string_view problem, std::string fix) {
    origin.fail("bad_npy", fmt::format("{} {}", path.string(), problem), std::move(fix));
  };
  std::string file;
  try {
    // The header is near the start, so a file or a stream of another kind is found out before all of it is read.
    file = readStartOf(path, kMaxHeaderBytes + tensor.type.count() * sizeOf(tensor.type.dtype));
  } catch (const Error& error) {
    origin.fail(error.diagnostics().front().code, error.what());
  }
  if (!file.starts_with(kMagic)) {
    fail(file.starts_with("PK") ? "is a zip archive, as numpy.savez and torch.save write" : "is not a .npy file",
         "save one array with numpy.save");
  }
  const std::optional<Header> header = parseHeader(file);
  if (!header) fail("has a damaged header", "save it again with numpy.save");

  const TensorType& type = tensor.type;
  if (header->code != codeOf(type.dtype)) {
    const DataType stored = numpyTypeOf(type.dtype);
    fail(fmt::format("holds {}, but tensor `{}` is {}", describeCode(header->code), tensor.name, nameOf(type.dtype)),
         stored != type.dtype ? fmt::format("save the bits of {} values as {}", nameOf(type.dtype), nameOf(stored))
                              : fmt::format("save `array.astype(\"{}\")`", nameOf(type.dtype)));
  }
  if (header->shape != type.shape) {
    fail(fmt::format("has shape {}, but tensor `{}` has {}", formatShape(header->shape), tensor.name,
                     formatShape(type.shape)),
         "reshape the array, or give the shape's symbols its sizes with --set");
  }
  const size_t size = sizeOf(type.dtype);
  const std::span data = std::as_writable_bytes(std::span(file)).subspan(header->dataOffset);
  if (data.size() / size < type.count()) {
    fail(fmt::format("is cut short: it has {} of its {} elements", data.size() / size, type.count()), "save it again");
  }
  if (header->bigEndian) {
    for (uint64_t i = 0; i < type.count(); ++i) std::ranges::reverse(data.subspan(i * size, size));
  }
  Tensor view = tensor;
  if (header->fortranOrder) {
    std::ranges::reverse(view.type.shape);
    std::ranges::reverse(view.type.strides);
  }
  view.scatter(data.data());
}

void writeNpy(const std::filesystem::path& path, const Tensor& tensor) {
  const TensorType& type = tensor.type;
  std::string header =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}", sizeOf(type.dtype) == 1 ? '|' : '<',
                  codeOf(type.dtype), fmt::join(type.shape, ", "), type.shape.size() == 1 ? "," : "");
  const size_t unpadded = kMagic.size() + 4 + header.size() + 1;
  header += std::string(-unpadded % kHeaderAlignment, ' ') + '\n';

  std::string file(kMagic);
  file += {1, 0, static_cast<char>(header.size() & 0xff), static_cast<char>(header.size() >> 8)};
  file += header;
  const size_t dataOffset = file.size();
  file.resize(dataOffset + type.count() * sizeOf(type.dtype));
  tensor.gather(reinterpret_cast<std::byte*>(file.data() + dataOffset));
  writeFile(path, file);
}

}  // namespace rewarp::port
