#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "ir/binary.h"
#include "ir/binary_format.h"
#include "ir/keywords.h"

namespace rewarp::ir {
namespace {

static_assert(std::endian::native == std::endian::little);

class Writer {
 public:
  template <typename... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }

  std::string take() { return std::move(bytes_); }

 private:
  void put(std::unsigned_integral auto number) {
    uint64_t rest = number;
    for (; rest >= 0x80; rest >>= 7) bytes_ += static_cast<char>(rest | 0x80);
    bytes_ += static_cast<char>(rest);
  }

  template <typename Enum>
    requires std::is_enum_v<Enum>
  void put(Enum value) {
    put(static_cast<uint8_t>(value));
  }

  void put(std::string_view text) {
    put(text.size());
    bytes_ += text;
  }

  void put(const std::vector<uint8_t>& data) { put({reinterpret_cast<const char*>(data.data()), data.size()}); }
  void put(std::optional<DataType> type) { put(type ? nameOf(*type) : ""); }

  template <typename Item>
  void put(const std::vector<Item>& items) {
    put(items.size());
    for (const Item& item : items) put(item);
  }

  template <typename Record>
    requires requires(const Record& record) { binary::fieldsOf(record); }
  void put(const Record& record) {
    std::apply(*this, binary::fieldsOf(record));
  }

  std::string bytes_;
};

class KernelEncoder {
 public:
  /// `opNames` grows by each op's name when it is first met.
  KernelEncoder(const Kernel& kernel, std::vector<std::string_view>& opNames)
      : kernel_(kernel), opNames_(opNames), numbers_(kernel.valueCount()) {}

  std::string run() {
    out_(kernel_, kernel_.parameters.size());
    for (const Parameter& parameter : kernel_.parameters) {
      out_(parameter);
      define(parameter.value);
    }
    writeOps(kernel_.body);
    return out_.take();
  }

 private:
  void define(Value value) {
    numbers_[value.index] = defined_++;
    out_(kernel_.typeOf(value));
  }

  void define(const std::vector<Value>& values) {
    out_(values.size());
    for (const Value value : values) define(value);
  }

  size_t numberOf(Opcode opcode) {
    const size_t number = std::ranges::find(opNames_, nameOf(opcode)) - opNames_.begin();
    if (number == opNames_.size()) opNames_.push_back(nameOf(opcode));
    return number;
  }

  void writeOps(const Region& region) {
    out_(region.ops.size());
    for (const OpId id : region.ops) writeOp(id);
  }

  void writeOp(OpId id) {
    const Op& op = kernel_[id];
    out_(numberOf(op.opcode), op.location.line != 0 ? op.location : Location{}, op.operands.size());
    for (const Value operand : op.operands) out_(defined_ - 1 - numbers_[operand.index]);
    if (op.has(Immediate)) out_(op.immediate);
    if (keywords::usesAccess(op)) out_(op.access);
    if (binary::hasTarget(op.opcode)) {
      out_(static_cast<size_t>(std::find(open_.rbegin(), open_.rend(), op.target) - open_.rbegin()));
    }
    define(op.results);

    open_.push_back(id);
    for (const Region& region : op.regions) {
      if (op.opcode == Opcode::Loop) define(region.parameters);
      writeOps(region);
    }
    open_.pop_back();
  }

  const Kernel& kernel_;
  std::vector<std::string_view>& opNames_;
  Writer out_;
  std::vector<uint32_t> numbers_;
  uint32_t defined_ = 0;
  std::vector<OpId> open_;
};

std::string word(uint32_t value) { return {reinterpret_cast<const char*>(&value), sizeof value}; }

}  // namespace

std::string encode(const Program& program) {
  std::vector<std::string_view> opNames;
  std::vector<std::string> kernels;
  kernels.reserve(program.kernels.size());
  for (const Kernel& kernel : program.kernels) kernels.push_back(KernelEncoder(kernel, opNames).run());

  Writer out;
  out(opNames, program.files, program.globals, kernels.size());
  for (size_t i = 0; i < kernels.size(); ++i) out(program.kernels[i].symbol, kernels[i]);
  const std::string body = out.take();

  const size_t size = binary::kHeaderBytes + body.size();
  if (size > binary::kMaxBytes) {
    throw Error(
        Failure::Unsupported,
        Diagnostic{.code = "program_too_large",
                   .message = fmt::format("the Program takes {} bytes, and the limit is {}", size, binary::kMaxBytes),
                   .suggestedFix = "split the source, or fill its large variables at run time"});
  }
  return std::string(binary::kMagic) + word(binary::kVersion) + word(size) + hashOf(body) + body;
}

}  // namespace rewarp::ir
