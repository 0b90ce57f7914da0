#include <fmt/core.h>

#include <cstring>
#include <limits>

#include "ir/binary.h"
#include "ir/binary_format.h"
#include "ir/keywords.h"
#include "ir/verify.h"

namespace rewarp::ir {
namespace {

[[noreturn]] void refuse(std::string_view fileName, std::string_view reason,
                         const char* fix = "make it again from its source") {
  throw Error(Failure::BadInput, Diagnostic{.code = "invalid_binary",
                                            .message = fmt::format("cannot load this Program: {}", reason),
                                            .location = {std::string(fileName)},
                                            .suggestedFix = fix});
}

uint32_t wordAt(std::string_view header, size_t offset) {
  uint32_t word = 0;
  std::memcpy(&word, &header[offset], sizeof word);
  return word;
}

/// What follows the header, once that is found to be right.
std::string_view bodyOf(std::string_view bytes, std::string_view fileName) {
  if (!isBinary(bytes)) refuse(fileName, "it does not start as a binary Program does");
  if (bytes.size() < binary::kHeaderBytes) refuse(fileName, "it is cut short in its header");
  if (const uint32_t version = wordAt(bytes, binary::kVersionOffset); version != binary::kVersion) {
    refuse(fileName, fmt::format("it has format version {}, and this rewarp reads {}", version, binary::kVersion),
           "use a newer rewarp");
  }
  const uint32_t size = wordAt(bytes, binary::kSizeOffset);
  if (size > binary::kMaxBytes) {
    refuse(fileName, fmt::format("it claims {} bytes, and the limit is {}", size, binary::kMaxBytes));
  }
  if (size != bytes.size()) {
    refuse(fileName, fmt::format("it is {}: it has {} bytes, and should have {}",
                                 bytes.size() < size ? "cut short" : "too long", bytes.size(), size));
  }
  const std::string_view body = bytes.substr(binary::kHeaderBytes);
  if (hashOf(body) != bytes.substr(binary::kChecksumOffset, kHashDigits)) {
    refuse(fileName, "it is damaged: its checksum is wrong");
  }
  return body;
}

/// Trusts nothing that it reads: a checksum shows accidents only.
class Reader {
 public:
  Reader(std::string_view bytes, std::string_view fileName) : rest_(bytes), fileName_(fileName) {}

  template <typename... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }

  template <typename Value>
  Value read() {
    Value value{};
    get(value);
    return value;
  }

  /// An index into a list of `size` things.
  size_t index(size_t size, std::string_view what) {
    const auto number = read<uint64_t>();
    if (number >= size) fail(fmt::format("it names {} that does not exist", what));
    return number;
  }

  /// The length of a list, each of whose items takes at least a byte.
  size_t count() {
    const auto number = read<uint64_t>();
    if (number > rest_.size()) fail("a list runs past the end");
    return number;
  }

  void expectEnd() const {
    if (!rest_.empty()) fail("bytes are left over");
  }

  [[noreturn]] void fail(std::string_view reason) const { refuse(fileName_, reason); }

 private:
  template <std::unsigned_integral Number>
  void get(Number& number) {
    uint64_t value = 0;
    for (uint32_t shift = 0;; shift += 7) {
      if (rest_.empty()) fail("a number runs past the end");
      const uint64_t byte = static_cast<uint8_t>(rest_.front());
      rest_.remove_prefix(1);
      if (shift == 63 && byte > 1) fail("a number is too large");
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) break;
    }
    if (value > std::numeric_limits<Number>::max()) fail("a number is too large");
    number = static_cast<Number>(value);
  }

  template <typename Enum>
    requires std::is_enum_v<Enum>
  void get(Enum& value) {
    value = static_cast<Enum>(index(static_cast<size_t>(binary::lastOf(value)) + 1, "a type or an attribute"));
  }

  void get(std::string_view& text) {
    const size_t size = count();
    text = rest_.substr(0, size);
    rest_.remove_prefix(size);
  }

  void get(std::string& text) { text = read<std::string_view>(); }

  void get(std::vector<uint8_t>& data) {
    const auto bytes = read<std::string_view>();
    data.assign(bytes.begin(), bytes.end());
  }

  void get(std::optional<DataType>& type) {
    const auto name = read<std::string_view>();
    type = parseDataType(name);
    if (!type && !name.empty()) fail(fmt::format("there is no data type `{}`", name));
  }

  template <typename Item>
  void get(std::vector<Item>& items) {
    for (size_t left = count(); left != 0; --left) get(items.emplace_back());
  }

  template <typename Record>
    requires requires(Record& record) { binary::fieldsOf(record); }
  void get(Record& record) {
    std::apply(*this, binary::fieldsOf(record));
  }

  std::string_view rest_;
  std::string_view fileName_;
};

/// Values are made in the order of their numbers, so a number is also a handle.
class KernelDecoder {
 public:
  KernelDecoder(Reader in, const std::vector<Opcode>& opcodes) : in_(in), opcodes_(opcodes) {}

  Kernel run() {
    in_(kernel_);
    for (size_t left = in_.count(); left != 0; --left) {
      auto parameter = in_.read<Parameter>();
      kernel_.addParameter(std::move(parameter), in_.read<Type>());
    }
    readOps(kernel_.body);
    in_.expectEnd();
    return std::move(kernel_);
  }

 private:
  void readOps(Region& region) {
    for (size_t left = in_.count(); left != 0; --left) region.ops.push_back(readOp());
  }

  OpId readOp() {
    const OpId id = kernel_.addOp({.opcode = opcodes_[in_.index(opcodes_.size(), "an op")]});
    Op& op = kernel_[id];
    in_(op.location);
    for (size_t left = in_.count(); left != 0; --left) {
      const size_t defined = kernel_.valueCount();
      op.operands.push_back({static_cast<uint32_t>(defined - 1 - in_.index(defined, "a value"))});
    }
    if (op.has(Immediate)) in_(op.immediate);
    if (keywords::usesAccess(op)) in_(op.access);
    if (binary::hasTarget(op.opcode)) op.target = open_[open_.size() - 1 - in_.index(open_.size(), "a construct")];
    for (size_t left = in_.count(); left != 0; --left) kernel_.addResult(id, in_.read<Type>());
    if (op.has(Construct)) readRegions(id);
    return id;
  }

  void readRegions(OpId id) {
    if (open_.size() == kMaxNesting) in_.fail(fmt::format("constructs nest over {} deep", kMaxNesting));
    Op& op = kernel_[id];
    op.regions.resize(op.opcode == Opcode::If ? 2 : 1);
    if (op.opcode == Opcode::Loop) {
      for (size_t left = in_.count(); left != 0; --left) kernel_.addLoopParameter(id, in_.read<Type>());
    }
    open_.push_back(id);
    for (Region& region : op.regions) readOps(region);
    open_.pop_back();
  }

  Reader in_;
  const std::vector<Opcode>& opcodes_;
  Kernel kernel_;
  std::vector<OpId> open_;
};

}  // namespace

bool isBinary(std::string_view bytes) { return bytes.starts_with(binary::kMagic); }

std::string_view binaryAt(const void* start) {
  const auto* header = static_cast<const char*>(start);
  const bool isOurs = std::strncmp(header, binary::kMagic.data(), binary::kMagic.size()) == 0;
  return {header, isOurs ? wordAt({header, binary::kHeaderBytes}, binary::kSizeOffset) : 0};
}

BinaryProgram::BinaryProgram(std::string_view bytes, std::string_view fileName) : fileName_(fileName) {
  Reader in(bodyOf(bytes, fileName), fileName);
  for (const std::string_view name : in.read<std::vector<std::string_view>>()) {
    const std::optional<Opcode> opcode = parseOpcode(name);
    if (!opcode) refuse(fileName, fmt::format("this rewarp has no op `{}`", name), "use a newer rewarp");
    opcodes_.push_back(*opcode);
  }
  in(declarations_.files, declarations_.globals);
  for (size_t left = in.count(); left != 0; --left) in(symbols_.emplace_back(), kernels_.emplace_back());
  in.expectEnd();

  for (const Global& global : declarations_.globals) {
    if (const auto flaw = findFlaw(declarations_, global))
      in.fail(fmt::format("in `{}`: {}", global.name, flaw->message));
  }
}

Kernel BinaryProgram::kernel(size_t index) const {
  Kernel kernel = KernelDecoder(Reader(kernels_.at(index), fileName_), opcodes_).run();
  kernel.symbol = symbols_[index];
  if (const auto flaw = findFlaw(declarations_, kernel)) {
    refuse(fileName_, fmt::format("in `{}`: {}", kernel.name, flaw->message));
  }
  return kernel;
}

Program decode(std::string_view bytes, std::string_view fileName) {
  const BinaryProgram stored(bytes, fileName);
  Program program = stored.declarations();
  for (size_t i = 0; i < stored.symbols().size(); ++i) program.kernels.push_back(stored.kernel(i));
  return program;
}

}  // namespace rewarp::ir
