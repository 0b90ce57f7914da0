#include "backend/cpu/codegen/memory.h"

#include <fmt/core.h>

#include <optional>

#include "backend/cpu/codegen/atomics.h"
#include "backend/cpu/lower/address_form.h"
#include "ir/memory.h"

namespace rewarp::cpu {
namespace {

using ir::Opcode;
using llvm::Value;
using Kind = Shape::Kind;

/// The GPU would fault on a misaligned address. Here it only costs time, and finding it is the interpreter's job.
const llvm::Align kAnyAlignment(1);

/// An address that is a uniform base plus a multiple of one vector of indices.
struct Indexed {
  AddressForm base;
  ir::Value index;
  std::optional<Opcode> extension;
  uint64_t scale = 0;
};

/// Each method returns the pieces that a load gives, and nothing for a store.
class AccessEmitter {
 public:
  AccessEmitter(Lanes& lanes, const ir::Op& op)
      : lanes_(lanes),
        f_(lanes.f),
        b_(lanes.f.b),
        op_(op),
        address_(op.operands[0]),
        shape_(lanes.shapes.of(address_)),
        type_(ir::accessType(f_.kernel, op)),
        size_(ir::sizeOf(type_)),
        loads_(op.opcode == Opcode::Load),
        inBlock_(f_.provenance.staysInBlock(address_)) {}

  Values emit(const Mask& mask) {
    if (shape_.kind == Kind::Scalar &&
        (loads_ || (lanes_.shapes.isUniform(address_) && lanes_.shapes.isUniform(op_.operands[1])))) {
      remark(mask, "one scalar for many lanes");
      return scalars(mask);
    }
    if (!inBlock_ && !ir::isPlainAccess(op_)) {
      remark(mask, "lane by lane, as it is volatile or atomic");
      return laneByLane(mask);
    }
    if (shape_.kind == Kind::Linear && std::abs(shape_.stride) == size_) {
      remark(mask, shape_.stride < 0 ? "whole vectors, reversed" : "whole vectors");
      return consecutive(mask);
    }
    if (!mask.empty()) return hasInstruction() ? indirect(mask) : laneByLane(mask);
    if (shape_.isAffine()) {
      remark(mask, fmt::format("lane by lane, as neighbours are {} bytes apart", shape_.stride));
      return strided();
    }
    const std::optional<Indexed> indexed = asIndexed();
    const bool probes = indexed && !shape_.irregular && !f_.variant.huge;
    remark(mask, fmt::format("{}, {}", loads_ ? "gathered" : "scattered",
                             probes             ? "unless the lanes turn out consecutive"
                             : shape_.irregular ? "as the address comes from data"
                                                : "as the address is not linear in the thread"));
    return probes ? probe(*indexed) : indirect({});
  }

 private:
  template <typename Instruction>
  Instruction* tagged(Instruction* access) {
    f_.aliasTags.tag(access, address_);
    return access;
  }

  /// Only the full version is described, as the masked one runs at the edges.
  void remark(const Mask& mask, std::string_view how) {
    const auto isOwn = [&](analysis::Object object) {
      return f_.kernel.variables[object.index].space == ir::Variable::Space::Striped;
    };
    if (!mask.empty() || lanes_.gang.threads == 1 ||
        (inBlock_ && shape_.isAffine() && isOwn(f_.provenance.of(address_)[0])))
      return;
    f_.remark(op_.location, fmt::format("{}: {}", loads_ ? "load" : "store", how));
  }

  Value* one(const Values& operands) {
    const bool atomic = !inBlock_ && op_.access.order != ir::Order::None;
    const bool isVolatile = !inBlock_ && op_.access.isVolatile;
    const llvm::Align alignment = atomic ? llvm::Align(size_) : kAnyAlignment;
    const llvm::AtomicOrdering ordering = atomic ? orderingOf(op_.access.order) : llvm::AtomicOrdering::NotAtomic;
    if (!loads_) {
      tagged(b_.CreateAlignedStore(operands[1], operands[0], alignment, isVolatile))->setAtomic(ordering);
      return nullptr;
    }
    llvm::LoadInst* load = tagged(b_.CreateAlignedLoad(f_.typeOf(type_), operands[0], alignment, isVolatile));
    load->setAtomic(ordering);
    return load;
  }

  Values laneByLane(const Mask& mask) {
    const Values result = lanes_.forEachLane(mask, op_, [&](const Values& operands) { return one(operands); });
    return loads_ ? result : Values{};
  }

  /// The address of a span's first lane, as its active lanes imply it; spare memory if it has none.
  Value* spanStart(unsigned first, const Mask& mask) {
    const bool whole = shape_.span == lanes_.gang.threads;
    if (mask.empty() || (whole && shape_.exact)) return lanes_.scalar(address_, {first});
    Value* active = b_.CreateTrunc(b_.CreateLShr(lanes_.bits(mask), first), b_.getIntNTy(shape_.span));
    Value* start = lanes_.scalar(address_, {first});
    if (!shape_.exact) {
      Value* lane =
          b_.CreateZExt(b_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, active, b_.getFalse()), b_.getInt64Ty());
      Value* own = lanes_.scalar(address_, {first, b_.CreateTrunc(lane, b_.getInt32Ty())});
      start = b_.CreatePtrAdd(own, b_.CreateMul(lane, b_.getInt64(-shape_.stride)));
    }
    return whole ? start : b_.CreateSelect(b_.CreateIsNull(active), f_.spareMemory(), start);
  }

  Values scalars(const Mask& mask) {
    Values pieces;
    if (!loads_) return {one({lanes_.scalar(address_), lanes_.scalar(op_.operands[1])})};
    for (unsigned first = 0; first < lanes_.gang.threads; first += shape_.span)
      pieces.push_back(one({spanStart(first, mask)}));
    return pieces;
  }

  Values consecutive(const Mask& mask) {
    const auto along = [&](const Mask& active) {
      Values starts;
      for (unsigned first = 0; first < lanes_.gang.threads; first += shape_.span)
        starts.push_back(spanStart(first, active));
      return wholeVectors(starts, shape_.stride, active);
    };
    const bool canMask = f_.machine.smallestMaskedAccess != 0 && size_ >= f_.machine.smallestMaskedAccess;
    if (mask.empty() || inBlock_ || (canMask && (loads_ || f_.machine.hasMaskRegisters))) return along(mask);
    return f_.branch(
        lanes_.all(mask), [&] { return along({}); }, [&] { return canMask ? along(mask) : laneByLane(mask); });
  }

  /// `starts` has the address of the first lane of each span, and `stride` is plus or minus the size.
  Values wholeVectors(const Values& starts, int64_t stride, const Mask& mask) {
    const int64_t spanBytes = lanes_.gang.threads / starts.size() * stride;
    const bool fillsLines = !loads_ && mask.empty() && spanBytes >= kCacheLine && lanes_.gang.lanes * size_ >= 16;
    Value* streams = fillsLines ? f_.shouldStream(address_) : nullptr;
    if (streams == nullptr) return eachVector(starts, stride, mask, false);
    for (Value* start : starts) {
      streams = b_.CreateAnd(streams,
                             b_.CreateIsNull(b_.CreateAnd(b_.CreatePtrToInt(start, b_.getInt64Ty()), kCacheLine - 1)));
    }
    return f_.branch(
        streams, [&] { return eachVector(starts, stride, {}, true); },
        [&] { return eachVector(starts, stride, {}, false); });
  }

  Values eachVector(const Values& starts, int64_t stride, const Mask& mask, bool streaming) {
    const unsigned span = lanes_.gang.threads / starts.size();
    const auto inMemoryOrder = [&](Value* vector) { return stride < 0 ? b_.CreateVectorReverse(vector) : vector; };
    Values result;
    for (unsigned i = 0; i < lanes_.gang.vectors(); ++i) {
      const unsigned lowest = i * lanes_.gang.lanes + (stride < 0 ? lanes_.gang.lanes - 1 : 0);
      Value* at = b_.CreatePtrAdd(starts[lowest / span], b_.getInt64(lowest % span * stride));
      Value* active = mask.empty() ? nullptr : inMemoryOrder(lanes_.toCondition(mask[i]));
      if (loads_) {
        result.push_back(inMemoryOrder(loadVector(at, active)));
      } else {
        storeVector(inMemoryOrder(lanes_.vector(op_.operands[1], i)), at, active, streaming);
      }
    }
    return result;
  }

  /// In the block's own memory, inactive lanes may as well touch theirs, which can lie in a neighbouring variable.
  bool needsMasking() const { return !inBlock_ || f_.machine.hasMaskRegisters; }

  Value* loadVector(Value* at, Value* active) {
    llvm::Type* type = lanes_.vectorType(type_);
    if (active == nullptr) return tagged(b_.CreateAlignedLoad(type, at, kAnyAlignment));
    if (needsMasking()) return tagged(b_.CreateMaskedLoad(type, at, kAnyAlignment, active, zeros()));
    return b_.CreateAlignedLoad(type, at, kAnyAlignment);
  }

  void storeVector(Value* value, Value* at, Value* active, bool streaming) {
    if (streaming) {
      llvm::StoreInst* store =
          tagged(b_.CreateAlignedStore(value, at, llvm::Align(std::min(lanes_.gang.lanes * size_, kCacheLine))));
      store->setMetadata(llvm::LLVMContext::MD_nontemporal,
                         llvm::MDNode::get(b_.getContext(), llvm::ConstantAsMetadata::get(b_.getInt32(1))));
    } else if (active == nullptr) {
      tagged(b_.CreateAlignedStore(value, at, kAnyAlignment));
    } else if (needsMasking()) {
      tagged(b_.CreateMaskedStore(value, at, kAnyAlignment, active));
    } else {
      b_.CreateAlignedStore(b_.CreateSelect(active, value, loadVector(at, active)), at, kAnyAlignment);
    }
  }

  /// Scalar accesses at constant offsets beat a gather, which would first have to build the offsets.
  Values strided() {
    Values result;
    for (unsigned i = 0; i < lanes_.gang.vectors(); ++i) {
      Value* vector = loads_ ? llvm::PoisonValue::get(lanes_.vectorType(type_)) : lanes_.vector(op_.operands[1], i);
      const unsigned intoSpan = i * lanes_.gang.lanes % shape_.span;
      Value* start = lanes_.scalar(address_, {i * lanes_.gang.lanes - intoSpan});
      for (unsigned lane = 0; lane < lanes_.gang.lanes; ++lane) {
        Value* at = b_.CreatePtrAdd(start, b_.getInt64((intoSpan + lane) * shape_.stride));
        if (loads_) {
          vector = b_.CreateInsertElement(vector, one({at}), lane);
        } else {
          one({at, b_.CreateExtractElement(vector, lane)});
        }
      }
      if (loads_) result.push_back(vector);
    }
    return result;
  }

  std::optional<Indexed> asIndexed() const {
    Indexed indexed{decomposeAddress(f_.kernel, address_, false)};
    for (const auto [term, factor] : indexed.base.terms) {
      if (lanes_.shapes.isUniform(term)) continue;
      if (indexed.index || f_.kernel.typeOf(term) == ir::Type::Ptr) return std::nullopt;
      indexed.index = term;
      indexed.scale = factor;
    }
    if (indexed.base.terms.erase(indexed.index) == 0) return std::nullopt;
    const ir::Op* op = f_.kernel.definition(indexed.index);
    if (op != nullptr && (op->opcode == Opcode::SExt || op->opcode == Opcode::ZExt) &&
        f_.kernel.typeOf(op->operands[0]) == ir::Type::I32) {
      indexed.index = op->operands[0];
      indexed.extension = f_.ranges.isNonNegative(indexed.index) ? Opcode::SExt : op->opcode;
    }
    return indexed;
  }

  /// `index` is a scalar or a vector.
  Value* addressAt(const Indexed& indexed, Value* index) {
    Value* pointer = nullptr;
    Value* offset = b_.getInt64(indexed.base.constant);
    for (const auto [term, factor] : indexed.base.terms) {
      if (f_.kernel.typeOf(term) == ir::Type::Ptr) {
        pointer = lanes_.scalar(term);
      } else {
        offset = b_.CreateAdd(b_.CreateMul(lanes_.scalar(term), b_.getInt64(factor)), offset);
      }
    }
    if (pointer == nullptr) pointer = llvm::ConstantPointerNull::get(b_.getPtrTy());
    Value* wide = b_.CreateIntCast(index, index->getType()->getWithNewBitWidth(64), indexed.extension != Opcode::ZExt);
    Value* base = b_.CreatePtrAdd(pointer, offset);
    if (indexed.scale <= 8) return b_.CreateGEP(llvm::ArrayType::get(b_.getInt8Ty(), indexed.scale), base, wide);
    return b_.CreatePtrAdd(base, b_.CreateMul(wide, llvm::ConstantInt::get(wide->getType(), indexed.scale)));
  }

  /// Indices that went through a division or a clamp are mostly consecutive or equal all the same, which is cheap to
  /// test.
  Values probe(const Indexed& indexed) {
    const Values indices = lanes_.vectors(indexed.index);
    Value* first = b_.CreateExtractElement(indices[0], uint64_t{0});
    const auto advancesBy = [&](int step) {
      Mask agree;
      for (unsigned i = 0; i < indices.size(); ++i) {
        Value* steps = lanes_.sequence(first->getType(), i * lanes_.gang.lanes * step, step);
        agree.push_back(lanes_.toMask(
            b_.CreateICmpEQ(indices[i], b_.CreateAdd(b_.CreateVectorSplat(lanes_.gang.lanes, first), steps))));
      }
      return lanes_.all(agree);
    };
    const auto broadcast = [&] {
      return Values(indices.size(), b_.CreateVectorSplat(lanes_.gang.lanes, one({addressAt(indexed, first)})));
    };
    const auto unless = [&] {
      return loads_ ? f_.branch(advancesBy(0), broadcast, [&] { return indirect({}); }) : indirect({});
    };
    if (static_cast<int64_t>(indexed.scale) != size_) return unless();
    return f_.branch(advancesBy(1), [&] { return wholeVectors({addressAt(indexed, first)}, size_, {}); }, unless);
  }

  bool hasInstruction() const { return size_ >= 4 && (loads_ ? f_.machine.hasGather : f_.machine.hasMaskRegisters); }

  /// A gather or a scatter. Where there is no such instruction, LLVM writes the lanes out one by one.
  Values indirect(const Mask& mask) {
    const std::optional<Indexed> indexed = asIndexed();
    Values result;
    for (unsigned i = 0; i < lanes_.gang.vectors(); ++i) {
      Value* addresses = indexed ? addressAt(*indexed, lanes_.vector(indexed->index, i)) : lanes_.vector(address_, i);
      Value* active = mask.empty() ? nullptr : lanes_.toCondition(mask[i]);
      if (loads_) {
        result.push_back(b_.CreateMaskedGather(lanes_.vectorType(type_), addresses, kAnyAlignment, active, zeros()));
      } else {
        b_.CreateMaskedScatter(lanes_.vector(op_.operands[1], i), addresses, kAnyAlignment, active);
      }
    }
    return result;
  }

  Value* zeros() { return llvm::Constant::getNullValue(lanes_.vectorType(type_)); }

  Lanes& lanes_;
  Function& f_;
  llvm::IRBuilder<>& b_;
  const ir::Op& op_;
  const ir::Value address_;
  const Shape shape_;
  const ir::Type type_;
  const int64_t size_;
  const bool loads_;
  const bool inBlock_;
};

}  // namespace

void emitAccess(Lanes& lanes, const ir::Op& op, const Mask& mask) {
  const Values pieces = AccessEmitter(lanes, op).emit(mask);
  if (!op.results.empty()) lanes.define(op.result(), pieces);
}

void emitPrefetch(Lanes& lanes, ir::Value address) {
  const Shape shape = lanes.shapes.of(address);
  if (shape.kind != Kind::Linear || shape.stride < 0 || shape.stride > kCacheLine) return;
  llvm::IRBuilder<>& b = lanes.f.b;
  for (unsigned first = 0; first < lanes.gang.threads; first += shape.span) {
    for (int64_t offset = 0; offset < shape.span * shape.stride; offset += kCacheLine) {
      Value* line = b.CreatePtrAdd(lanes.scalar(address, {first}), b.getInt64(offset));
      // For reading, into the second-level cache, as data.
      b.CreateIntrinsic(b.getVoidTy(), llvm::Intrinsic::prefetch, {line, b.getInt32(0), b.getInt32(2), b.getInt32(1)});
    }
  }
}

}  // namespace rewarp::cpu
