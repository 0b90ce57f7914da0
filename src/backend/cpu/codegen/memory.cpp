#include "backend/cpu/codegen/memory.h"

#include <fmt/core.h>

#include <optional>

#include "backend/cpu/codegen/atomics.h"
#include "backend/cpu/codegen/pick_lanes.h"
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

/// Lanes at consecutive addresses.
struct Run {
  Values starts;       ///< The address of the first lane of each span, before any flip.
  int64_t stride = 0;  ///< Plus or minus the size.
  uint64_t flip = 0;   ///< Lane i of a vector has element i ^ flip of its memory.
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
    if (shape_.isAffine()) {
      remark(mask, fmt::format("lane by lane, as neighbours are {} bytes apart", shape_.stride));
      return mask.empty() ? strided(shape_.span, b_.getInt64(shape_.stride)) : indirect(mask);
    }
    if (mask.empty() && !f_.variant.huge && lanes_.shapes.isEvenlySpaced(address_)) {
      remark(mask, "lane by lane, as neighbours are a run-time stride apart");
      return evenlySpaced();
    }
    const std::optional<Indexed> indexed = asIndexed();
    if (const ir::Op* swap = indexed ? butterflyIn(*indexed) : nullptr) {
      remark(mask, "whole vectors, with lanes swapped");
      return wholeVectors(mask, [&](const Mask&) {
        return Run{
            {addressAt(*indexed, lanes_.scalar(swap->operands[0]))}, size_, *f_.kernel.constant(swap->operands[1])};
      });
    }
    const bool probes = indexed && (shape_.mayHaveStride(0) || shape_.mayHaveStride(size_)) && !f_.variant.huge;
    remark(mask, fmt::format("{}, {}", loads_ ? "gathered" : "scattered",
                             probes             ? "unless the lanes turn out consecutive"
                             : shape_.irregular ? "as the address comes from data"
                                                : "as the address is not linear in the thread"));
    return probes ? probe(*indexed, mask) : indirect(mask);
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
      Value* lane = lanes_.lowestOf(active);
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
    return wholeVectors(mask, [&](const Mask& active) {
      Run run{.stride = shape_.stride, .flip = shape_.stride < 0 ? lanes_.gang.lanes - 1 : 0};
      for (unsigned first = 0; first < lanes_.gang.threads; first += shape_.span)
        run.starts.push_back(spanStart(first, active));
      return run;
    });
  }

  /// Masked stores are slow without mask registers, so they are kept for when some lane really is inactive.
  Values wholeVectors(const Mask& mask, llvm::function_ref<Run(const Mask&)> locate) {
    if (mask.empty()) return streamIfLarge(locate(mask));
    const bool canMask = f_.machine.smallestMaskedAccess != 0 && size_ >= f_.machine.smallestMaskedAccess;
    const auto masked = [&] { return inBlock_ || canMask ? eachVector(locate(mask), mask, false) : laneByLane(mask); };
    if (inBlock_ || (canMask && (loads_ || f_.machine.hasMaskRegisters))) return masked();
    return f_.branch(lanes_.all(mask), [&] { return streamIfLarge(locate({})); }, masked);
  }

  Values streamIfLarge(const Run& run) {
    const int64_t spanBytes = lanes_.gang.threads / run.starts.size() * run.stride;
    const bool fillsLines = !loads_ && spanBytes >= kCacheLine && lanes_.gang.lanes * size_ >= 16;
    Value* streams = fillsLines ? f_.shouldStream(address_) : nullptr;
    if (streams == nullptr) return eachVector(run, {}, false);
    for (Value* start : run.starts) {
      streams = b_.CreateAnd(streams,
                             b_.CreateIsNull(b_.CreateAnd(b_.CreatePtrToInt(start, b_.getInt64Ty()), kCacheLine - 1)));
    }
    return f_.branch(streams, [&] { return eachVector(run, {}, true); }, [&] { return eachVector(run, {}, false); });
  }

  Values eachVector(const Run& run, const Mask& mask, bool streaming) {
    const unsigned span = lanes_.gang.threads / run.starts.size();
    const auto inMemoryOrder = [&](Value* vector) { return flipLanes(b_, vector, run.flip); };
    Values result;
    for (unsigned i = 0; i < lanes_.gang.vectors(); ++i) {
      const unsigned lowest = i * lanes_.gang.lanes + (run.stride < 0 ? lanes_.gang.lanes - 1 : 0);
      Value* at = b_.CreatePtrAdd(run.starts[lowest / span], b_.getInt64(lowest % span * run.stride));
      Value* active = mask.empty() ? nullptr : lanes_.toCondition(inMemoryOrder(mask[i]));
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

  /// Scalar accesses beat a gather, which would first have to build the offsets.
  Values strided(unsigned span, Value* stride) {
    Values result;
    for (unsigned i = 0; i < lanes_.gang.vectors(); ++i) {
      Value* vector = loads_ ? llvm::PoisonValue::get(lanes_.vectorType(type_)) : lanes_.vector(op_.operands[1], i);
      const unsigned intoSpan = i * lanes_.gang.lanes % span;
      Value* at = b_.CreatePtrAdd(lanes_.scalar(address_, {i * lanes_.gang.lanes - intoSpan}),
                                  b_.CreateMul(stride, b_.getInt64(intoSpan)));
      for (unsigned lane = 0; lane < lanes_.gang.lanes; ++lane, at = b_.CreatePtrAdd(at, stride)) {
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

  /// The first two lanes give the stride. If the last lane bears it out, no index has wrapped on the way.
  Values evenlySpaced() {
    const auto distanceTo = [&](unsigned lane) {
      return b_.CreatePtrDiff(b_.getInt8Ty(), lanes_.scalar(address_, {lane}), lanes_.scalar(address_));
    };
    const unsigned last = lanes_.gang.threads - 1;
    Value* stride = distanceTo(1);
    Value* holds = b_.CreateICmpEQ(distanceTo(last), b_.CreateMul(stride, b_.getInt64(last)));
    return f_.branch(holds, [&] { return strided(lanes_.gang.threads, stride); }, [&] { return laneByLane({}); });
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

  /// The `i ^ c` of a sorting network or an FFT, where it only swaps neighbours within each vector.
  const ir::Op* butterflyIn(const Indexed& indexed) const {
    const ir::Op* swap = f_.kernel.definition(indexed.index, Opcode::Xor);
    if (swap == nullptr || static_cast<int64_t>(indexed.scale) != size_) return nullptr;
    const Shape index = lanes_.shapes.of(swap->operands[0]);
    const bool alignedRun = index.kind == Kind::Linear && index.exact && index.stride == 1 &&
                            index.span == lanes_.gang.threads && index.zeros >= llvm::Log2_32(index.span);
    return alignedRun && f_.kernel.constant(swap->operands[1]).value_or(UINT64_MAX) < lanes_.gang.lanes ? swap
                                                                                                        : nullptr;
  }

  /// Indices that went through a division or a clamp are mostly consecutive or equal all the same, which is cheap to
  /// test.
  Values probe(const Indexed& indexed, const Mask& mask) {
    const Values indices = lanes_.vectors(indexed.index);
    llvm::Type* type = indices[0]->getType()->getScalarType();
    Value* lane = mask.empty() ? b_.getInt64(0) : lanes_.lowestOf(lanes_.bits(mask));
    Value* own = mask.empty() ? b_.CreateExtractElement(indices[0], lane)
                              : b_.CreateLoad(type, b_.CreateGEP(type, lanes_.spill(indices, 0), lane));
    const auto advancesBy = [&](int step) {
      Value* first =
          b_.CreateVectorSplat(lanes_.gang.lanes, step == 0 ? own : b_.CreateSub(own, b_.CreateTrunc(lane, type)));
      Mask agree;
      for (unsigned i = 0; i < indices.size(); ++i) {
        Value* expected = b_.CreateAdd(first, lanes_.sequence(type, i * lanes_.gang.lanes * step, step));
        agree.push_back(lanes_.toMask(b_.CreateICmpEQ(indices[i], expected)));
        if (!mask.empty()) agree[i] = b_.CreateOr(agree[i], b_.CreateNot(mask[i]));
      }
      return lanes_.all(agree);
    };
    const auto gather = [&] { return indirect(mask); };
    const auto broadcast = [&] {
      return Values(indices.size(), b_.CreateVectorSplat(lanes_.gang.lanes, one({addressAt(indexed, own)})));
    };
    const auto otherwise = [&] {
      return loads_ && shape_.mayHaveStride(0) ? f_.branch(advancesBy(0), broadcast, gather) : gather();
    };
    if (static_cast<int64_t>(indexed.scale) != size_ || !shape_.mayHaveStride(size_)) return otherwise();
    const auto locate = [&](const Mask&) {
      return Run{{b_.CreatePtrAdd(addressAt(indexed, own), b_.CreateMul(lane, b_.getInt64(-size_)))}, size_};
    };
    return f_.branch(advancesBy(1), [&] { return wholeVectors(mask, locate); }, otherwise);
  }

  bool hasInstruction() const { return size_ >= 4 && (loads_ ? f_.machine.hasGather : f_.machine.hasMaskRegisters); }

  /// A gather or a scatter. Where there is no such instruction, LLVM writes the lanes out one by one.
  Values indirect(const Mask& mask) {
    if (!mask.empty() && !hasInstruction()) return laneByLane(mask);
    const std::optional<Indexed> indexed = asIndexed();
    if (loads_ && mask.empty() && indexed && !f_.machine.gathersQuickly) return loadEach(*indexed);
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

  /// Reading an index from memory costs less than taking it out of a register, as LLVM would if it were not volatile.
  Values loadEach(const Indexed& indexed) {
    const Values indices = lanes_.vectors(indexed.index);
    llvm::Type* type = indices[0]->getType()->getScalarType();
    Value* buffer = lanes_.spill(indices, 0);
    Values result(indices.size(), llvm::PoisonValue::get(lanes_.vectorType(type_)));
    for (unsigned lane = 0; lane < lanes_.gang.threads; ++lane) {
      Value* index = b_.CreateLoad(type, b_.CreateConstGEP1_32(type, buffer, lane), true);
      Value*& vector = result[lane / lanes_.gang.lanes];
      vector = b_.CreateInsertElement(vector, one({addressAt(indexed, index)}), lane % lanes_.gang.lanes);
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
