#include "backend/vulkan/spirv.h"

#include <unordered_map>
#include <utility>

#include "backend/portable/statements.h"
#include "backend/vulkan/instructions.h"
#include "ir/memory.h"

namespace rewarp::vulkan {

using ir::Opcode;
using ir::Type;
using ir::Value;
using portable::Array;
using portable::Statement;
using Section = Module::Section;

namespace {

/// Under Vulkan's memory model, this publishes a thread's writes, and shows it those that others have published.
constexpr uint32_t kOrdersAll = uint32_t{spv::MemorySemanticsAcquireReleaseMask} |
                                spv::MemorySemanticsUniformMemoryMask | spv::MemorySemanticsWorkgroupMemoryMask |
                                spv::MemorySemanticsMakeAvailableMask | spv::MemorySemanticsMakeVisibleMask;

const std::map<Opcode, spv::Op> kAtomics{{Opcode::AtomicAdd, spv::OpAtomicIAdd},
                                         {Opcode::AtomicAnd, spv::OpAtomicAnd},
                                         {Opcode::AtomicOr, spv::OpAtomicOr},
                                         {Opcode::AtomicXor, spv::OpAtomicXor},
                                         {Opcode::AtomicSMin, spv::OpAtomicSMin},
                                         {Opcode::AtomicSMax, spv::OpAtomicSMax},
                                         {Opcode::AtomicUMin, spv::OpAtomicUMin},
                                         {Opcode::AtomicUMax, spv::OpAtomicUMax},
                                         {Opcode::AtomicExchange, spv::OpAtomicExchange}};

class Generator {
 public:
  explicit Generator(portable::Shader& shader) : shader_(shader), kernel_(shader.kernel) {}

  Words generate(const FloatControls& controls) {
    for (const spv::Capability capability :
         {spv::CapabilityShader, spv::CapabilityInt64, spv::CapabilityVulkanMemoryModel,
          spv::CapabilityPhysicalStorageBufferAddresses}) {
      module_.require(capability);
    }
    module_.add(Section::Preamble, spv::OpMemoryModel,
                {spv::AddressingModelPhysicalStorageBuffer64, spv::MemoryModelVulkan});
    declareArrays();
    write(portable::toStatements(shader_.kernel));
    if (isOpen_) code(spv::OpReturn, {});

    const Id main = module_.newId();
    Words entry = Module::withText({spv::ExecutionModelGLCompute, main}, "main");
    entry.insert(entry.end(), module_.variables().begin(), module_.variables().end());
    module_.add(Section::Entry, spv::OpEntryPoint, entry);
    module_.add(Section::Entry, spv::OpExecutionMode,
                {main, spv::ExecutionModeLocalSize, shader_.block.x, shader_.block.y, shader_.block.z});
    for (uint32_t wide = 0; wide < 2; ++wide) {
      if (controls.keepsSpecialValues[wide])
        askFor(main, spv::CapabilitySignedZeroInfNanPreserve, spv::ExecutionModeSignedZeroInfNanPreserve, 32 << wide);
      if (controls.keepsSubnormals[wide])
        askFor(main, spv::CapabilityDenormPreserve, spv::ExecutionModeDenormPreserve, 32 << wide);
    }

    const Id nothing = module_.type(spv::OpTypeVoid);
    Words function;
    Module::append(function, spv::OpFunction,
                   {nothing, main, spv::FunctionControlMaskNone, module_.type(spv::OpTypeFunction, {nothing})});
    Module::append(function, spv::OpLabel, {module_.newId()});
    return module_.finish(function);
  }

 private:
  struct Exits {
    Id merge, next;
  };

  void askFor(Id main, spv::Capability capability, spv::ExecutionMode mode, uint32_t width) {
    module_.require(capability);
    module_.add(Section::Entry, spv::OpExecutionMode, {main, static_cast<uint32_t>(mode), width});
  }

  void code(spv::Op op, const Words& operands) { module_.add(Section::Code, op, operands); }

  void declareArrays() {
    for (const Array& array : shader_.arrays) {
      if (array.kind == Array::Kind::Arguments) {
        arrays_.push_back(loadPushConstant());
        continue;
      }
      const Id type = module_.type(spv::OpTypeArray, {ops_.typeOf(array.word), ops_.word(array.length)});
      arrays_.push_back(module_.variable(type, storageOf(array)));
    }
  }

  static spv::StorageClass storageOf(const Array& array) {
    return array.kind == Array::Kind::Shared ? spv::StorageClassWorkgroup : spv::StorageClassFunction;
  }

  Id loadPushConstant() {
    const Id address = ops_.typeOf(Type::I64);
    const Id block = module_.type(spv::OpTypeStruct, {address});
    module_.add(Section::Decorations, spv::OpDecorate, {block, spv::DecorationBlock});
    module_.add(Section::Decorations, spv::OpMemberDecorate, {block, 0, spv::DecorationOffset, 0});
    const Id member = module_.compute(spv::OpAccessChain, module_.pointerTo(address, spv::StorageClassPushConstant),
                                      {module_.variable(block, spv::StorageClassPushConstant), ops_.word(0)});
    return module_.compute(spv::OpLoad, address, {member});
  }

  Id builtIn(spv::BuiltIn which, uint32_t axis) {
    const Id vector = module_.type(spv::OpTypeVector, {ops_.typeOf(Type::I32), 3});
    Id& variable = builtIns_[which];
    if (variable == 0) {
      variable = module_.variable(vector, spv::StorageClassInput);
      module_.add(Section::Decorations, spv::OpDecorate,
                  {variable, spv::DecorationBuiltIn, static_cast<uint32_t>(which)});
    }
    return module_.compute(spv::OpCompositeExtract, ops_.typeOf(Type::I32),
                           {module_.compute(spv::OpLoad, vector, {variable}), axis});
  }

  Id read(Value value) {
    const Type type = kernel_.typeOf(value);
    if (const auto variable = variables_.find(value); variable != variables_.end())
      return module_.compute(spv::OpLoad, ops_.typeOf(type), {variable->second});
    if (const auto found = values_.find(value); found != values_.end()) return found->second;
    return ops_.constant(type, kernel_.constant(value).value_or(0));
  }

  Id scopeOf(ir::Scope scope) {
    return ops_.word(scope == ir::Scope::Block ? spv::ScopeWorkgroup : spv::ScopeQueueFamily);
  }

  Id storedType(Type type) {
    if (sizeOf(type) >= 4) return ops_.typeOf(type);
    module_.require(sizeOf(type) == 1 ? spv::CapabilityStorageBuffer8BitAccess
                                      : spv::CapabilityStorageBuffer16BitAccess);
    return module_.type(spv::OpTypeInt, {bitWidth(type), 0});
  }

  Id access(const ir::Op& op) {
    const Type type = accessType(kernel_, op);
    const Id stored = storedType(type);
    const auto element = shader_.elementOf(op);
    const auto atAddress = [&](Id address) {
      return module_.compute(spv::OpConvertUToPtr, module_.pointerTo(stored, spv::StorageClassPhysicalStorageBuffer),
                             {address});
    };
    if (element && element->array.kind == Array::Kind::Arguments) {
      const Id offset = ops_.constant(Type::I64, 4 * *kernel_.constant(element->index));
      return module_.compute(
          spv::OpLoad, stored,
          {atAddress(ops_.compute(Opcode::Add, Type::I64, Type::I64, {arrays_[element->number], offset})),
           spv::MemoryAccessAlignedMask, 4});
    }
    const Id pointer = element
                           ? module_.compute(spv::OpAccessChain, module_.pointerTo(stored, storageOf(element->array)),
                                             {arrays_[element->number], read(element->index)})
                           : atAddress(read(op.operands[0]));
    if (op.access.order != ir::Order::None) return atomic(op, pointer, element ? ir::Scope::Block : op.access.scope);

    const bool isLoad = op.opcode == Opcode::Load;
    Words operands{pointer};
    if (!isLoad)
      operands.push_back(sizeOf(type) < 4 ? module_.compute(spv::OpUConvert, stored, {read(op.operands[1])})
                                          : read(op.operands[1]));
    if (!element || element->array.kind == Array::Kind::Shared) {
      uint32_t mask = uint32_t{spv::MemoryAccessAlignedMask} | spv::MemoryAccessNonPrivatePointerMask;
      if (op.access.isVolatile)
        mask |= uint32_t{spv::MemoryAccessVolatileMask} |
                (isLoad ? spv::MemoryAccessMakePointerVisibleMask : spv::MemoryAccessMakePointerAvailableMask);
      operands.insert(operands.end(), {mask, sizeOf(type)});
      if (op.access.isVolatile) operands.push_back(scopeOf(element ? ir::Scope::Block : ir::Scope::Device));
    }
    if (!isLoad) {
      code(spv::OpStore, operands);
      return 0;
    }
    const Id loaded = module_.compute(spv::OpLoad, stored, operands);
    return sizeOf(type) < 4 ? module_.compute(spv::OpUConvert, ops_.typeOf(type), {loaded}) : loaded;
  }

  Id atomic(const ir::Op& op, Id pointer, ir::Scope scope) {
    const Type type = accessType(kernel_, op);
    if (type == Type::I64) module_.require(spv::CapabilityInt64Atomics);
    const Id relaxed = ops_.word(spv::MemorySemanticsMaskNone);
    Words operands{pointer, scopeOf(scope), relaxed};
    if (op.opcode == Opcode::Load) return module_.compute(spv::OpAtomicLoad, ops_.typeOf(type), operands);
    if (op.opcode == Opcode::AtomicCas) operands.insert(operands.end(), {relaxed, read(op.operands[2])});
    operands.push_back(read(op.operands[1]));
    if (op.opcode != Opcode::Store) {
      return module_.compute(op.opcode == Opcode::AtomicCas ? spv::OpAtomicCompareExchange : kAtomics.at(op.opcode),
                             ops_.typeOf(type), operands);
    }
    code(spv::OpAtomicStore, operands);
    return 0;
  }

  void write(const ir::Op& op) {
    Id result = 0;
    if (op.has(ir::Reads | ir::Writes)) {
      result = access(op);
    } else if (op.opcode == Opcode::Barrier) {
      code(spv::OpControlBarrier, {scopeOf(ir::Scope::Block), scopeOf(ir::Scope::Block), ops_.word(kOrdersAll)});
    } else if (op.opcode == Opcode::Fence) {
      code(spv::OpMemoryBarrier, {scopeOf(op.access.scope), ops_.word(kOrdersAll)});
    } else if (op.operands.empty()) {
      result = builtIn(op.opcode == Opcode::ThreadId ? spv::BuiltInLocalInvocationId : spv::BuiltInWorkgroupId,
                       op.immediate);
    } else if (op.opcode != Opcode::SharedPointer) {
      Words operands;
      for (const Value operand : op.operands) operands.push_back(read(operand));
      result = ops_.compute(op.opcode, kernel_.typeOf(op.operands.back()), kernel_.typeOf(op.result()), operands);
    }
    if (result != 0) values_[op.result()] = result;
  }

  void assign(const std::vector<Statement::Move>& moves) {
    Words sources;
    for (const Statement::Move& move : moves) sources.push_back(read(move.from));
    for (size_t i = 0; i < moves.size(); ++i) code(spv::OpStore, {variables_.at(moves[i].to), sources[i]});
  }

  void open(Id label) {
    code(spv::OpLabel, {label});
    isOpen_ = true;
  }

  void jump(Id label) {
    if (std::exchange(isOpen_, false)) code(spv::OpBranch, {label});
  }

  void writeBranch(const Statement& branch) {
    const Id condition = read(branch.value);
    const Id then = module_.newId();
    const Id merge = module_.newId();
    const Id otherwise = branch.otherwise.empty() ? merge : module_.newId();
    code(spv::OpSelectionMerge, {merge, spv::SelectionControlMaskNone});
    code(spv::OpBranchConditional, {condition, then, otherwise});
    open(then);
    write(branch.body);
    jump(merge);
    if (otherwise != merge) {
      open(otherwise);
      write(branch.otherwise);
      jump(merge);
    }
    open(merge);
  }

  void writeLoop(const Statement& loop) {
    const Id header = module_.newId();
    const Id body = module_.newId();
    const Exits exits = loops_.emplace_back(Exits{module_.newId(), module_.newId()});
    jump(header);
    open(header);
    code(spv::OpLoopMerge, {exits.merge, exits.next, spv::LoopControlMaskNone});
    jump(body);
    open(body);
    write(loop.body);
    jump(loop.kind == Statement::Kind::Loop ? exits.next : exits.merge);
    open(exits.next);
    jump(header);
    open(exits.merge);
    loops_.pop_back();
  }

  void write(const std::vector<Statement>& statements) {
    using enum Statement::Kind;
    for (const Statement& statement : statements) {
      if (!isOpen_) open(module_.newId());
      switch (statement.kind) {
        case Op: write(kernel_[statement.op]); break;
        case Declare:
          variables_[statement.value] =
              module_.variable(ops_.typeOf(kernel_.typeOf(statement.value)), spv::StorageClassFunction);
          [[fallthrough]];
        case Assign: assign(statement.moves); break;
        case If: writeBranch(statement); break;
        case Loop:
        case Once: writeLoop(statement); break;
        case Break: jump(loops_.back().merge); break;
        case Continue: jump(loops_.back().next); break;
        case Return:
          code(spv::OpReturn, {});
          isOpen_ = false;
          break;
      }
    }
  }

  portable::Shader& shader_;
  const ir::Kernel& kernel_;
  Module module_;
  Instructions ops_{module_};
  Words arrays_;  ///< A variable, or for the arguments their address.
  std::map<spv::BuiltIn, Id> builtIns_;
  std::unordered_map<Value, Id> values_;
  std::unordered_map<Value, Id> variables_;
  std::vector<Exits> loops_;
  bool isOpen_ = true;  ///< The current block has no terminator yet.
};

}  // namespace

portable::Target standardTarget() {
  // Vulkan leaves the remainder of a negative number undefined.
  return {.name = "Vulkan",
          .addressing = portable::Target::Addressing::Addresses,
          .missingOps = {Opcode::SMulHigh, Opcode::UMulHigh, Opcode::SRem}};
}

Words generateSpirv(portable::Shader& shader, const FloatControls& controls) {
  return Generator(shader).generate(controls);
}

}  // namespace rewarp::vulkan
