#include "toy.h"

#include <rewarp/compiler.h>
#include <rewarp/view.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>

namespace toy {
namespace {

using rewarp::Binding;
using rewarp::Extent;
using rewarp::Result;
using rewarp::Type;
using rewarp::view::Op;

/// Its addresses are not the host's, so a kernel can reach only what was uploaded.
struct Memory final : rewarp::DeviceMemory {
  Memory(uint64_t start, uint64_t size) : start(start), bytes(size) {}

  uint64_t address() const override { return start; }

  Result<> upload(uint64_t offset, std::span<const std::byte> from) override {
    std::ranges::copy(from, bytes.data() + offset);
    return {};
  }

  Result<> download(uint64_t offset, std::span<std::byte> to) override {
    std::copy_n(bytes.data() + offset, to.size(), to.data());
    return {};
  }

  const uint64_t start;
  std::vector<std::byte> bytes;
};

float real(uint64_t bits) { return std::bit_cast<float>(static_cast<uint32_t>(bits)); }

/// Each gets its operands with their signs extended, which also keeps their unsigned order.
const std::map<std::string_view, uint64_t (*)(uint64_t, uint64_t)> kArithmetic{
    {"add", [](uint64_t a, uint64_t b) { return a + b; }},
    {"ptradd", [](uint64_t a, uint64_t b) { return a + b; }},
    {"sub", [](uint64_t a, uint64_t b) { return a - b; }},
    {"mul", [](uint64_t a, uint64_t b) { return a * b; }},
    {"and", [](uint64_t a, uint64_t b) { return a & b; }},
    {"or", [](uint64_t a, uint64_t b) { return a | b; }},
    {"xor", [](uint64_t a, uint64_t b) { return a ^ b; }},
    {"shl", [](uint64_t a, uint64_t b) { return b < 64 ? a << b : 0; }},
    {"sext", [](uint64_t a, uint64_t) { return a; }},
    {"trunc", [](uint64_t a, uint64_t) { return a; }},
    {"eq", [](uint64_t a, uint64_t b) -> uint64_t { return a == b; }},
    {"ult", [](uint64_t a, uint64_t b) -> uint64_t { return a < b; }},
    {"slt", [](uint64_t a, uint64_t b) -> uint64_t { return static_cast<int64_t>(a) < static_cast<int64_t>(b); }},
    {"fadd", [](uint64_t a, uint64_t b) -> uint64_t { return std::bit_cast<uint32_t>(real(a) + real(b)); }},
    {"fmul", [](uint64_t a, uint64_t b) -> uint64_t { return std::bit_cast<uint32_t>(real(a) * real(b)); }},
};

uint32_t along(Extent extent, uint64_t axis) { return axis == 0 ? extent.x : axis == 1 ? extent.y : extent.z; }

uint32_t positionAlong(Extent extent, uint64_t axis, uint64_t index) {
  for (uint64_t i = 0; i < axis; ++i) index /= along(extent, i);
  return index % along(extent, axis);
}

uint64_t addressOf(const Binding& binding) { return binding.memory ? binding.memory->address() + binding.offset : 0; }

class Thread {
 public:
  Thread(const rewarp::view::Kernel& kernel, const rewarp::Launch& launch, uint64_t index)
      : kernel_(kernel), launch_(launch), index_(index), values_(kernel.types.size()) {}

  Result<> run() {
    for (size_t i = 0; i < launch_.arguments.size(); ++i) {
      const Binding& argument = launch_.arguments[i];
      uint64_t& value = values_[kernel_.body.parameters[i]] = addressOf(argument);
      if (argument.host != nullptr) std::memcpy(&value, argument.host, argument.size);
    }
    run(kernel_.body);
    return result_;
  }

 private:
  /// A jump, and how many more constructs it leaves. Without an op, the thread has ended.
  struct Jump {
    const Op* op = nullptr;
    uint64_t depth = 0;
  };

  Jump run(const rewarp::view::Region& region) {
    for (const Op& op : region.ops) {
      if (op.name == "break" || op.name == "continue") return {&op, op.immediate};
      if (op.name == "exit" || op.name == "unreachable" || !result_) break;
      if (!op.regions.empty()) {
        if (const std::optional<Jump> jump = runConstruct(op)) return *jump;
      } else if (const uint64_t bits = evaluate(op); !op.results.empty()) {
        values_[op.results[0]] = bits << spareBits(op.results[0]) >> spareBits(op.results[0]);
      }
    }
    return {};
  }

  /// None if the thread goes on after it.
  std::optional<Jump> runConstruct(const Op& op) {
    const rewarp::view::Region& region = op.regions[op.name == "if" && values_[op.operands[0]] == 0 ? 1 : 0];
    for (const Op* feeder = &op;;) {
      assign(region.parameters, feeder->operands);
      const Jump jump = run(region);
      if (jump.op == nullptr || jump.depth != 0) return Jump{jump.op, jump.depth - 1};
      feeder = jump.op;
      if (feeder->name == "continue") continue;
      assign(op.results, feeder->operands);
      return std::nullopt;
    }
  }

  void assign(const std::vector<uint32_t>& to, const std::vector<uint32_t>& from) {
    std::vector<uint64_t> bits(to.size());
    for (size_t i = 0; i < to.size(); ++i) bits[i] = values_[from[i]];
    for (size_t i = 0; i < to.size(); ++i) values_[to[i]] = bits[i];
  }

  uint64_t evaluate(const Op& op) {
    const auto operand = [&](size_t i) { return values_[op.operands[i]]; };
    const uint64_t threads = launch_.block.count();
    if (op.name == "const") return op.immediate;
    if (op.name == "thread_id") return positionAlong(launch_.block, op.immediate, index_ % threads);
    if (op.name == "block_id") return positionAlong(launch_.grid, op.immediate, index_ / threads);
    if (op.name == "block_dim") return along(launch_.block, op.immediate);
    if (op.name == "grid_dim") return along(launch_.grid, op.immediate);
    if (op.name == "global_address") return addressOf(launch_.globals[op.immediate]);
    if (op.name == "zext") return operand(0);
    if (op.name == "select") return operand(operand(0) != 0 ? 1 : 2);
    if (op.name == "udiv") return operand(1) != 0 ? operand(0) / operand(1) : UINT64_MAX;
    if (op.name == "load" || op.name == "store") return access(op);
    return kArithmetic.at(op.name)(extended(op.operands.front()), extended(op.operands.back()));
  }

  uint64_t access(const Op& op) {
    const uint32_t value = op.results.empty() ? op.operands[1] : op.results[0];
    const uint32_t size = rewarp::sizeOf(kernel_.types[value]);
    for (const std::span<const Binding> bindings : {launch_.arguments, launch_.globals}) {
      for (const Binding& binding : bindings) {
        const uint64_t offset = values_[op.operands[0]] - addressOf(binding);
        if (binding.memory == nullptr || offset >= binding.size || size > binding.size - offset) continue;
        std::byte* bytes = static_cast<Memory*>(binding.memory)->bytes.data() + binding.offset + offset;
        op.results.empty() ? std::memcpy(bytes, &values_[value], size) : std::memcpy(&values_[value], bytes, size);
        return values_[value];
      }
    }
    result_ = rewarp::Problem{rewarp::Problem::Kind::KernelFault, "out_of_bounds", "a thread left its arrays",
                              "check its index", op.location};
    return 0;
  }

  uint32_t spareBits(uint32_t value) const {
    return kernel_.types[value] == Type::Bool ? 63 : 64 - 8 * rewarp::sizeOf(kernel_.types[value]);
  }

  uint64_t extended(uint32_t value) const {
    return static_cast<int64_t>(values_[value] << spareBits(value)) >> spareBits(value);
  }

  const rewarp::view::Kernel& kernel_;
  const rewarp::Launch& launch_;
  const uint64_t index_;
  std::vector<uint64_t> values_;
  Result<> result_;
};

class Executable final : public rewarp::Executable {
 public:
  explicit Executable(const rewarp::Program& program) : kernel_(rewarp::view::read(program).kernels[0]) {}

  Result<> run(const rewarp::Launch& launch) override {
    for (uint64_t i = 0; i < launch.grid.count() * launch.block.count(); ++i) {
      if (Result<> ended = Thread(kernel_, launch, i).run(); !ended) return ended;
    }
    return {};
  }

 private:
  const rewarp::view::Kernel kernel_;
};

}  // namespace

rewarp::Capabilities Backend::capabilities() const {
  rewarp::Capabilities capabilities{
      .missingTypes = {Type::F16, Type::BF16, Type::F64}, .maxGrid = {64, 64, 64}, .persistentBlocks = 4};
  capabilities.ops = {"const", "thread_id", "block_id", "block_dim", "grid_dim", "global_address",
                      "zext",  "select",    "udiv",     "load",      "store",    "if",
                      "block", "loop",      "break",    "continue",  "exit",     "unreachable"};
  for (const auto& [name, function] : kArithmetic) capabilities.ops->emplace(name);
  return capabilities;
}

Result<std::unique_ptr<rewarp::Executable>> Backend::compile(const rewarp::Program& program, bool optimize) {
  for (const rewarp::Parameter& parameter : program.kernels()[0].parameters) {
    if (parameter.type) continue;
    return rewarp::Problem{rewarp::Problem::Kind::Unsupported, "unsupported_construct",
                           "the toy takes no struct by value", "pass its fields"};
  }
  if (!optimize) return {std::make_unique<Executable>(program)};
  const Result<rewarp::Optimized> optimized = rewarp::optimize(program, capabilities());
  if (!optimized) return optimized.problems();
  return {std::make_unique<Executable>(optimized->program)};
}

Result<std::unique_ptr<rewarp::DeviceMemory>> Backend::allocate(uint64_t size) {
  return {std::make_unique<Memory>(nextAddress_.fetch_add((size / 256 + 1) * 256), size)};
}

}  // namespace toy
