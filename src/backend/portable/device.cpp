#include "backend/portable/device.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <tuple>

#include "api/types.h"
#include "backend/device/variants.h"
#include "backend/maths/maths.h"
#include "ir/text.h"
#include "ir/walk.h"
#include "machine/derive.h"
#include "support/rounding.h"

namespace rewarp::portable {
namespace {

using ir::Opcode;

/// Code is compiled for a multiple of this, so that launches which differ a little share it.
constexpr uint32_t kSharedStep = 512;
/// What `emit` gives a kernel whose dynamic shared memory has no stated size.
constexpr uint32_t kUsualSharedBytes = 8192;
/// What one dispatch's spilled variables may take, unless a single block needs more. Every WebGPU device binds it.
constexpr uint64_t kScratchBytes = 128 << 20;
constexpr uint64_t kPrivateBytes = 16 << 10;
/// It takes half a minute to compile an array of 8 KB.
constexpr uint64_t kLlvmpipePrivateBytes = 512;

class PortableKernel final : public device::Kernel {
 public:
  PortableKernel(Device& device, Target target, std::shared_ptr<const ir::Program> program, bool optimize)
      : device_(device), target_(std::move(target)), program_(std::move(program)), optimize_(optimize) {}

  void prepare(const Launch& launch) override { compiledFor(launch); }

  void run(const Launch& launch) override {
    const Compiled& compiled = compiledFor(launch);
    std::vector<std::unique_ptr<device::Memory>> scratch;
    const auto place = [&](std::span<const std::byte> bytes, uint64_t size) {
      device::Memory& memory = *scratch.emplace_back(device_.allocate(size));
      memory.write(0, bytes);
      return &memory;
    };
    device::Memory* log = compiled.log.sites.empty()
                              ? nullptr
                              : place(std::vector<std::byte>(compiled.log.headerSize()), compiled.log.size());

    const Dim3 part = largestPart(compiled, api::toDim3(launch.grid));
    std::vector<Operand> operands;
    for (const auto [kind, index] : compiled.inputs) {
      switch (kind) {
        case Input::Kind::Argument:
          operands.push_back(isPointer(index) ? pointerTo(launch.arguments[index]) : scalarOf(launch.arguments[index]));
          break;
        case Input::Kind::Aggregate: {
          const Binding& given = launch.arguments[index];
          operands.push_back(pointerTo({.memory = place({given.host, given.size}, given.size)}));
          break;
        }
        case Input::Kind::Global: operands.push_back(pointerTo(launch.globals[index])); break;
        case Input::Kind::Log: operands.push_back(pointerTo({.memory = log})); break;
        case Input::Kind::GridExtent: operands.push_back({api::toDim3(launch.grid)[index]}); break;
        case Input::Kind::FirstBlock: operands.emplace_back(); break;
        case Input::Kind::Scratch:
          operands.push_back(pointerTo(
              {.memory = scratch.emplace_back(device_.allocate(part.count() * compiled.scratchBytes)).get()}));
          break;
        case Input::Kind::PartExtent: operands.push_back({part[index]}); break;
      }
    }
    dispatchInParts(compiled, api::toDim3(launch.grid), part, operands);
    if (log == nullptr) return;
    replayLog(
        compiled.log, [&](uint64_t offset, std::span<std::byte> bytes) { log->read(offset, bytes); }, *program_,
        launch);
  }

 private:
  struct Compiled {
    std::vector<Input> inputs;
    device::Log log;
    bool splitsGrids = false;
    uint64_t scratchBytes = 0;
    std::unique_ptr<Pipeline> pipeline;
  };

  static Operand pointerTo(const Binding& binding) {
    if (binding.memory == nullptr) return {reinterpret_cast<uintptr_t>(binding.host)};
    return {binding.memory->address() + binding.offset, binding.memory};
  }

  static Operand scalarOf(const Binding& binding) {
    Operand operand;
    std::memcpy(&operand.bits, binding.host, binding.size);
    return operand;
  }

  bool isPointer(size_t index) const {
    const ir::Kernel& kernel = program_->kernels[0];
    return kernel.typeOf(kernel.parameters[index].value) == ir::Type::Ptr &&
           kernel.parameters[index].aggregateSize == 0;
  }

  /// WebGPU forbids binding one buffer twice. Null pointers share a buffer too.
  std::vector<uint32_t> aliasesOf(const Launch& launch) const {
    std::vector<uint32_t> aliases;
    if (target_.addressing != Target::Addressing::Buffers) return aliases;
    std::map<const DeviceMemory*, uint32_t> firsts;
    for (const std::span<const Binding> bindings : {launch.arguments, launch.globals}) {
      for (const Binding& binding : bindings) {
        const auto own = static_cast<uint32_t>(aliases.size());
        const bool isScalar = own < launch.arguments.size() && !isPointer(own);
        aliases.push_back(isScalar ? own : firsts.emplace(binding.memory, own).first->second);
      }
    }
    return aliases;
  }

  const Compiled& compiledFor(const Launch& launch) {
    const uint32_t rounded = roundUp(launch.sharedBytes, kSharedStep);
    const Variant variant{api::toDim3(launch.block),
                          rounded <= target_.maxSharedBytes / 4 ? rounded : launch.sharedBytes, aliasesOf(launch),
                          optimize_};
    return variants_.get(
        {{variant.block.x, variant.block.y, variant.block.z, variant.dynamicSharedBytes}, variant.aliases}, [&] {
          Shader shader = lower(*program_, target_, variant);
          Compiled compiled{shader.inputs, shader.log, shader.splitsGrids, shader.scratchBytes};
          compiled.pipeline = device_.build(std::move(shader));
          return compiled;
        });
  }

  /// A part spans an axis only if it has the whole of those before, so that blocks start in order.
  Dim3 largestPart(const Compiled& compiled, Dim3 grid) const {
    if (!compiled.splitsGrids) return grid;
    uint64_t room = compiled.scratchBytes != 0 ? kScratchBytes / compiled.scratchBytes : UINT64_MAX;
    std::array<uint32_t, 3> part{};
    for (int axis = 0; axis < 3; ++axis) {
      part[axis] = std::clamp<uint64_t>(room, 1, std::min(grid[axis], target_.maxGrid[axis]));
      room = part[axis] == grid[axis] ? room / part[axis] : 1;
    }
    return {part[0], part[1], part[2]};
  }

  static void dispatchInParts(const Compiled& compiled, Dim3 grid, Dim3 most, std::vector<Operand>& operands) {
    for (uint64_t z = 0; z < grid.z; z += most.z) {
      for (uint64_t y = 0; y < grid.y; y += most.y) {
        for (uint64_t x = 0; x < grid.x; x += most.x) {
          const std::array first{x, y, z};
          for (size_t i = 0; i < operands.size(); ++i) {
            if (compiled.inputs[i].kind == Input::Kind::FirstBlock) operands[i].bits = first[compiled.inputs[i].index];
          }
          const auto part = [&](int axis) {
            return static_cast<uint32_t>(std::min<uint64_t>(most[axis], grid[axis] - first[axis]));
          };
          compiled.pipeline->dispatch({part(0), part(1), part(2)}, operands);
        }
      }
    }
  }

  Device& device_;
  const Target target_;
  const std::shared_ptr<const ir::Program> program_;
  const bool optimize_;
  device::Variants<std::pair<std::array<uint32_t, 4>, std::vector<uint32_t>>, Compiled> variants_;
};

}  // namespace

std::vector<uint64_t> packArguments(std::span<const Operand> operands) {
  std::vector<uint64_t> words(operands.size() + 1);
  std::ranges::transform(operands, words.begin() + 1, &Operand::bits);
  return words;
}

Variant variantOf(const EmitOptions& options) {
  return {.block = api::toDim3(options.block),
          .dynamicSharedBytes = options.sharedBytes != 0 ? options.sharedBytes : kUsualSharedBytes,
          .optimize = options.optimize};
}

Target limitedTo(Target target, const machine::MachineShape* shape) {
  if (shape == nullptr) return target;
  target.name = shape->deviceName;
  target.maxSharedBytes = std::min<uint64_t>(shape->sharedBytesPerBlock.value, UINT32_MAX);
  return target;
}

void Device::adopt(machine::MachineShape shape) {
  shape_ = std::move(shape);
  if (!shape_.warpSize) shape_.warpSize = machine::assumed(32);
  shape_.maxThreadsPerSm = machine::assumed(std::max(machine::kUsualThreadsPerSm, shape_.maxThreadsPerBlock.value));
  shape_.schedulersPerSm = machine::assumed(machine::kUsualSchedulers);
  target_.maxSharedBytes = limitedTo(target_, &shape_).maxSharedBytes;
}

Capabilities Device::capabilities() const {
  const uint32_t threads = std::min<uint64_t>(Capabilities{}.maxThreads, shape_.maxThreadsPerBlock.value);
  Capabilities result{.maxThreads = std::min(threads, target_.maxBlock.x),
                      .maxSharedBytes = target_.maxSharedBytes,
                      .persistentBlocks = static_cast<uint32_t>(machine::residentBlocks(shape_).value)};
  result.ops.emplace();
  for (size_t i = 0; i < std::size(ir::kOpTable); ++i) {
    const auto opcode = static_cast<Opcode>(i);
    if (has(opcode, ir::Lowered) || missingFeature(opcode, target_)) continue;
    result.ops->emplace(nameOf(opcode));
    if (has(opcode, ir::Maths) && !target_.hasCLibrary)
      result.mathsUlpsByOp.emplace(nameOf(opcode), maths::ulpsOf(opcode));
  }
  if (!target_.hasWideAtomics) result.maxAtomicBytes = 4;
  if (!target_.hasDoubles) result.missingTypes.insert(Type::F64);
  return result;
}

/// (1 + e)(1 - e) - 1 is 0 unless the product stays exact.
bool Device::fuses(ir::Type type) {
  const std::scoped_lock lock(probing_);
  if (const auto known = fuses_.find(type); known != fuses_.end()) return known->second;
  const double e = type == ir::Type::F32 ? 0x1p-20 : 0x1p-40;
  std::array values{encodeFloat(1 + e, type), encodeFloat(1 - e, type), encodeFloat(-1, type)};
  const std::unique_ptr<device::Memory> memory = allocate(sizeof values);
  memory->write(0, std::as_bytes(std::span(values)));
  const auto program = std::make_shared<const ir::Program>(ir::parse(fmt::format(
      "kernel probe(%p: ptr) {{ %q = ptradd %p, i64 8 %r = ptradd %p, i64 16 %a: {0} = load %p %b: {0} = load %q "
      "%c: {0} = load %r %d = fma %a, %b, %c store %p, %d }}",
      nameOf(type))));
  const Binding argument{.memory = memory.get(), .size = sizeof values};
  PortableKernel(*this, target_, program, false).run({.arguments = {&argument, 1}});
  memory->read(0, std::as_writable_bytes(std::span(values)));
  return fuses_[type] = decodeFloat(values[0], type) != 0;
}

std::unique_ptr<device::Kernel> Device::compile(std::shared_ptr<const ir::Program> program, bool optimize) {
  Target target = target_;
  target.maxPrivateBytes = std::min(target.maxPrivateBytes, target.isLlvmpipe ? kLlvmpipePrivateBytes : kPrivateBytes);
  const ir::Kernel& kernel = program->kernels[0];
  const auto mayFuse = [&](ir::Type type) {
    return !target.hasCLibrary && ir::anyOp(kernel, kernel.body, [&](const ir::Op& op) {
      return (op.opcode == Opcode::Fma || op.has(ir::Maths)) && kernel.typeOf(op.result()) == type;
    });
  };
  if (mayFuse(ir::Type::F32)) target.fusesFloats = fuses(ir::Type::F32);
  if (mayFuse(ir::Type::F64)) target.fusesDoubles = fuses(ir::Type::F64);
  return std::make_unique<PortableKernel>(*this, std::move(target), std::move(program), optimize);
}

}  // namespace rewarp::portable
