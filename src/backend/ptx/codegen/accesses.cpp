#include <fmt/core.h>
#include <llvm/Support/NVPTXAddrSpace.h>

#include "backend/ptx/codegen/body.h"
#include "ir/memory.h"

namespace rewarp::nvptx {
namespace {

using enum ir::Opcode;
using ir::Order;
using llvm::Value;
using Effect = Unit::Effect;

std::string_view suffixOf(Space space) {
  return space == Space::Global ? ".global" : space == Space::Shared ? ".shared" : "";
}

std::string_view suffixOf(ir::Scope scope) {
  return scope == ir::Scope::Block ? ".cta" : scope == ir::Scope::Device ? ".gpu" : ".sys";
}

void emitFence(Unit& unit, const ir::Access& access) {
  const std::string_view scope = suffixOf(access.scope);
  const std::string text =
      unit.architecture.isVolta()
          ? fmt::format("fence{}{};", access.order == Order::Sequential ? ".sc" : ".acq_rel", scope)
          : fmt::format("membar{};", access.scope == ir::Scope::Device ? ".gl" : scope);
  unit.inlinePtx(text, {}, {}, Effect::Any);
}

/// LLVM sees plain accesses. One that has a guard or an order is inline PTX, so that it stays as it was selected.
class AccessWriter {
 public:
  AccessWriter(Body& body, ir::OpId id)
      : body_(body), unit_(body.unit), b_(body.b), op_(body.kernel[id]), transfer_(body.selection.transfers.at(id)) {}

  void emit() {
    if (transfer_.source) return copy();
    if (isReadModifyWrite(op_.opcode)) return withFences([&] { update(); });
    // No other thread reaches private memory, and PTX has no ordered access there.
    const bool isOrdered = op_.access.order != Order::None && transfer_.space != Space::Private;
    // Even without its optimiser, LLVM merges loads of one address.
    const bool isAsGiven = !unit_.optimizes && isPlainAccess(op_) && transfer_.space != Space::Private &&
                           op_.access.alignment >= transfer_.bytes;
    if (!isOrdered && !isAsGiven && !transfer_.isGuarded) return op_.opcode == Load ? loadPlainly() : storePlainly();
    withFences([&] { op_.opcode == Load ? loadInline() : storeInline(); });
  }

 private:
  /// A register and a constant.
  struct Operand {
    Value* base;
    int64_t offset;

    std::string text(size_t number) const {
      return offset == 0 ? fmt::format("[${}]", number) : fmt::format("[${}+{}]", number, offset);
    }
  };

  Value* inSpace(Value* pointer, Space space) const {
    if (suffixOf(space).empty()) return pointer;
    return b_.CreateAddrSpaceCast(pointer, b_.getPtrTy(space == Space::Global ? llvm::NVPTXAS::ADDRESS_SPACE_GLOBAL
                                                                              : llvm::NVPTXAS::ADDRESS_SPACE_SHARED));
  }

  Operand addressOf(ir::Value pointer, int64_t offset, Space space) const {
    while (const ir::Op* sum = body_.kernel.definition(pointer, PtrAdd)) {
      const std::optional<uint64_t> bytes = body_.kernel.constant(sum->operands[1]);
      if (!bytes || !llvm::isInt<24>(static_cast<int64_t>(*bytes + offset))) break;
      offset += static_cast<int64_t>(*bytes);
      pointer = sum->operands[0];
    }
    return {inSpace(body_[pointer], space), offset};
  }

  Operand address() const { return addressOf(op_.operands[0], transfer_.shift, transfer_.space); }

  Value* pointer() const {
    return inSpace(b_.CreatePtrAdd(body_[op_.operands[0]], b_.getInt64(transfer_.shift)), transfer_.space);
  }

  /// What a load gives, or a store takes.
  llvm::ArrayRef<ir::Value> values() const {
    return op_.opcode == Load ? llvm::ArrayRef(op_.results)
                              : llvm::ArrayRef(op_.operands).drop_front().drop_back(transfer_.isGuarded);
  }

  llvm::Type* integers(unsigned bytes) const {
    llvm::Type* element = b_.getIntNTy(8 * bytes);
    return bytes == transfer_.bytes ? element : llvm::FixedVectorType::get(element, transfer_.bytes / bytes);
  }

  unsigned valueBytes() const { return transfer_.bytes / values().size(); }
  /// Narrow values travel packed in words.
  unsigned registerBytes() const { return std::max(valueBytes(), std::min(transfer_.bytes, 4U)); }

  Value* join(llvm::ArrayRef<Value*> parts, unsigned bytes) const {
    if (parts.size() == 1) return parts[0];
    Value* vector = llvm::PoisonValue::get(integers(bytes));
    for (const auto& [i, part] : llvm::enumerate(parts)) vector = b_.CreateInsertElement(vector, part, i);
    return vector;
  }

  std::vector<Value*> split(Value* whole, unsigned bytes) const {
    std::vector<Value*> parts(transfer_.bytes / bytes, b_.CreateBitCast(whole, integers(bytes)));
    for (size_t i = 0; parts.size() > 1 && i < parts.size(); ++i) parts[i] = b_.CreateExtractElement(parts[i], i);
    return parts;
  }

  Value* gatherValues() const {
    std::vector<Value*> parts;
    for (const ir::Value value : values())
      parts.push_back(b_.CreateBitOrPointerCast(body_[value], b_.getIntNTy(8 * valueBytes())));
    return b_.CreateBitCast(join(parts, valueBytes()), integers(registerBytes()));
  }

  void scatterValues(Value* whole) const {
    for (const auto& [value, part] : llvm::zip(values(), split(whole, valueBytes()))) {
      body_[value] = b_.CreateBitOrPointerCast(part, body_.typeOf(value));
    }
  }

  llvm::Align alignment() const { return llvm::Align(std::min(op_.access.alignment, transfer_.bytes)); }

  void loadPlainly() {
    const bool isScalar = values().size() == 1;
    llvm::LoadInst* load = b_.CreateAlignedLoad(isScalar ? body_.typeOf(op_.result()) : integers(registerBytes()),
                                                pointer(), alignment(), op_.access.isVolatile);
    if (transfer_.isReadOnly)
      load->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(b_.getContext(), {}));
    isScalar ? void(body_[op_.result()] = load) : scatterValues(load);
  }

  void storePlainly() {
    Value* value = values().size() == 1 ? body_[values()[0]] : gatherValues();
    b_.CreateAlignedStore(value, pointer(), alignment(), op_.access.isVolatile);
  }

  /// Before Volta there are no orders, only fences.
  template <typename Emit>
  void withFences(const Emit& emit) {
    const Order order = op_.access.order;
    const bool releases = order >= Order::Release && op_.has(ir::Writes);
    const bool isOld = !unit_.architecture.isVolta();
    if (order == Order::Sequential || (isOld && releases)) emitFence(unit_, op_.access);
    emit();
    if (isOld && acquires()) emitFence(unit_, op_.access);
  }

  bool acquires() const {
    return op_.access.order >= Order::Acquire && op_.access.order != Order::Release && op_.has(ir::Reads);
  }

  std::string ordering() const {
    const bool isUpdate = isReadModifyWrite(op_.opcode);
    if (op_.access.order == Order::None && !isUpdate) return "";
    const std::string scope(suffixOf(op_.access.scope));
    if (!unit_.architecture.isVolta()) return isUpdate ? scope : ".volatile";
    const bool releases = op_.access.order >= Order::Release && op_.has(ir::Writes);
    return (acquires() && releases ? ".acq_rel" : acquires() ? ".acquire" : releases ? ".release" : ".relaxed") + scope;
  }

  /// Such as ".global.v4.b32".
  std::string modifiers() const {
    const unsigned count = transfer_.bytes / registerBytes();
    return fmt::format("{}{}{}{}.{}{}", ordering(), suffixOf(transfer_.space), transfer_.isReadOnly ? ".nc" : "",
                       count > 1 ? fmt::format(".v{}", count) : "", registerBytes() == 1 ? 'u' : 'b',
                       8 * registerBytes());
  }

  /// No register is narrower than 16 bits.
  llvm::Type* registerType() const { return b_.getIntNTy(8 * std::max(registerBytes(), 2U)); }

  /// Adds the guard to the operands, which come after `results`.
  std::string guard(std::vector<Value*>& operands, size_t results) const {
    if (!transfer_.isGuarded) return "";
    operands.push_back(body_[op_.operands.back()]);
    return fmt::format("@${} ", results + operands.size() - 1);
  }

  void loadInline() {
    const size_t count = transfer_.bytes / registerBytes();
    const Operand from = address();
    std::vector<Value*> operands{from.base};
    std::string text;
    for (size_t i = 0; transfer_.isGuarded && i < count; ++i) {
      text += fmt::format("mov.b{} ${}, 0;\n\t", registerType()->getScalarSizeInBits(), i);
    }
    text +=
        fmt::format("{}ld{} {}, {};", guard(operands, count), modifiers(), registerList(0, count), from.text(count));
    std::vector<Value*> parts = unit_.inlinePtx(text, std::vector(count, registerType()), operands,
                                                transfer_.isGuarded ? Effect::Reads : Effect::Any);
    for (Value*& part : parts) part = b_.CreateTrunc(part, b_.getIntNTy(8 * registerBytes()));
    scatterValues(join(parts, registerBytes()));
  }

  void storeInline() {
    const Operand to = address();
    std::vector<Value*> operands{to.base};
    for (Value* part : split(gatherValues(), registerBytes())) operands.push_back(b_.CreateZExt(part, registerType()));
    const std::string registers = registerList(1, operands.size() - 1);
    const std::string text = fmt::format("{}st{} {}, {};", guard(operands, 0), modifiers(), to.text(0), registers);
    unit_.inlinePtx(text, {}, operands, Effect::Any);
  }

  void copy() {
    const Operand to = address();
    const Operand from = addressOf(op_.operands[1], transfer_.source->shift, Space::Global);
    std::vector<Value*> operands{to.base, from.base};
    const bool fillsZeros = transfer_.source->fillsZeros;
    if (fillsZeros)
      operands.push_back(b_.CreateSelect(body_[op_.operands.back()], b_.getInt32(transfer_.bytes), b_.getInt32(0)));
    const std::string text =
        fmt::format("{}cp.async.ca.shared.global {}, {}, {}{};", fillsZeros ? "" : guard(operands, 0), to.text(0),
                    from.text(1), transfer_.bytes, fillsZeros ? ", $2" : "");
    unit_.inlinePtx(text, {}, operands, Effect::Any);
  }

  void update() {
    constexpr const char* kOperations[] = {"add.u", "and.b", "or.b",  "xor.b",  "min.s", "max.s", "min.u",
                                           "max.u", "inc.u", "dec.u", "exch.b", "add.f", "cas.b"};
    const ir::Type type = accessType(body_.kernel, op_);
    const char* operation = type == ir::Type::F16 ? "add.noftz.f"
                            : type == ir::Type::BF16
                                ? "add.noftz.bf"
                                : kOperations[static_cast<int>(op_.opcode) - static_cast<int>(AtomicAdd)];
    llvm::Type* carrier = type == ir::Type::F16 ? b_.getInt16Ty() : unit_.typeOf(type);
    const Operand at = address();
    std::vector<Value*> operands{at.base};
    for (const ir::Value operand : llvm::drop_begin(op_.operands))
      operands.push_back(b_.CreateBitCast(body_[operand], carrier));
    const std::string text = fmt::format("atom{}{}.{}{} $0, {}, $2{};", ordering(), suffixOf(transfer_.space),
                                         operation, bitWidth(type), at.text(1), op_.opcode == AtomicCas ? ", $3" : "");
    body_[op_.result()] =
        b_.CreateBitCast(unit_.inlinePtx(text, carrier, operands, Effect::Any)[0], unit_.typeOf(type));
  }

  Body& body_;
  Unit& unit_;
  llvm::IRBuilder<>& b_;
  const ir::Op& op_;
  const Transfer& transfer_;
};

}  // namespace

void emitAccess(Body& body, ir::OpId id) {
  body.kernel[id].opcode == Fence ? emitFence(body.unit, body.kernel[id].access) : AccessWriter(body, id).emit();
}

}  // namespace rewarp::nvptx
