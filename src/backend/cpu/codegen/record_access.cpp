#include "backend/cpu/codegen/record_access.h"

#include <llvm/Analysis/VectorUtils.h>

#include <algorithm>

#include "backend/cpu/codegen/pick_lanes.h"
#include "ir/memory.h"

namespace rewarp::cpu {
namespace {

using llvm::Value;

/// Shuffles are quick only within 16 bytes, so a vector is handled as segments of that size which never mix. Segment s
/// of the vectors that go to or from memory holds, in order, the records of the lanes in segment s of the fields.
constexpr unsigned kSegmentBytes = 16;

class RecordEmitter {
 public:
  RecordEmitter(Lanes& lanes, const RecordAccess& record)
      : lanes_(lanes),
        b_(lanes.f.b),
        kernel_(lanes.f.kernel),
        record_(record),
        first_(kernel_[record.fields[0].op]),
        width_(lanes.gang.lanes),
        segment_(std::min(width_, kSegmentBytes / ir::accessSize(kernel_, first_))),
        type_(lanes.vectorType(ir::accessType(kernel_, first_))) {}

  void load() {
    std::vector<Values> results(record_.fields.size());
    for (unsigned index = 0; index < lanes_.gang.vectors(); ++index) {
      Values memory;
      for (unsigned i = 0; i < record_.length; ++i) {
        Values segments;
        for (unsigned lane = 0; lane < width_; lane += segment_)
          segments.push_back(loadSegment(index, lane * record_.length + i * segment_));
        memory.push_back(segments.size() == 1 ? segments[0] : llvm::concatenateVectors(b_, segments));
      }
      const Values fields = separate(memory);
      for (size_t i = 0; i < results.size(); ++i) {
        const auto [op, position] = record_.fields[i];
        results[i].push_back(cast(fields[position], lanes_.vectorType(ir::accessType(kernel_, kernel_[op]))));
      }
    }
    for (size_t i = 0; i < results.size(); ++i) lanes_.define(kernel_[record_.fields[i].op].result(), results[i]);
  }

  void store() {
    for (unsigned index = 0; index < lanes_.gang.vectors(); ++index) {
      Values fields(record_.length);
      for (const auto [op, position] : record_.fields)
        fields[position] = cast(lanes_.vector(kernel_[op].operands[1], index), type_);
      const Values memory = merge(fields);
      for (unsigned lane = 0; lane < width_; lane += segment_) {
        for (unsigned i = 0; i < record_.length; ++i) {
          Value* part = b_.CreateShuffleVector(memory[i], llvm::createSequentialMask(lane, segment_, 0));
          b_.CreateAlignedStore(part, addressOf(index, lane * record_.length + i * segment_), llvm::Align(1));
        }
      }
    }
  }

 private:
  /// The last record may end with the last field that is read.
  Value* loadSegment(unsigned index, unsigned element) {
    llvm::Type* type = llvm::FixedVectorType::get(type_->getScalarType(), segment_);
    const bool endsSpan = (index + 1) * width_ % span() == 0;
    const unsigned end = (width_ - 1) * record_.length +
                         std::ranges::max(record_.fields, {}, &RecordAccess::Field::position).position + 1;
    if (!endsSpan || element + segment_ <= end)
      return b_.CreateAlignedLoad(type, addressOf(index, element), llvm::Align(1));
    llvm::SmallVector<llvm::Constant*> exists;
    for (unsigned i = 0; i < segment_; ++i) exists.push_back(b_.getInt1(element + i < end));
    return b_.CreateMaskedLoad(type, addressOf(index, element), llvm::Align(1), llvm::ConstantVector::get(exists));
  }

  /// Element i of the result, counting across vectors within a segment, is element `source(i)` of the input.
  Values rearrange(const Values& vectors, llvm::function_ref<unsigned(unsigned)> source) {
    llvm::SmallVector<unsigned> sources;
    for (unsigned vector = 0; vector < vectors.size(); ++vector) {
      for (unsigned lane = 0; lane < width_; ++lane) {
        const unsigned from = source(vector * segment_ + lane % segment_);
        sources.push_back(from / segment_ * width_ + lane / segment_ * segment_ + from % segment_);
      }
    }
    return pickLanes(b_, vectors, sources);
  }

  /// Reads the elements as a matrix with this many columns, and transposes it.
  Values transpose(const Values& vectors, unsigned columns) {
    const unsigned rows = vectors.size() * segment_ / columns;
    return rearrange(vectors, [&](unsigned i) { return i % rows * columns + i / rows; });
  }

  /// A transposition by a product is one by each factor in turn, and one by 2 takes a single shuffle for each vector.
  Values separate(Values vectors) {
    unsigned length = record_.length;
    for (; length % 2 == 0; length /= 2) vectors = transpose(vectors, 2);
    return transpose(vectors, length);
  }

  Values merge(Values vectors) {
    const unsigned elements = record_.length * segment_;
    unsigned length = record_.length;
    for (; length % 2 == 0; length /= 2) vectors = transpose(vectors, elements / 2);
    return transpose(vectors, elements / length);
  }

  unsigned span() const { return lanes_.shapes.of(first_.operands[0]).span; }

  /// Of an element, counting from the first record of a vector.
  Value* addressOf(unsigned index, int64_t element) {
    const unsigned intoSpan = index * width_ % span();
    element += int64_t{intoSpan} * record_.length - record_.fields[0].position;
    Value* start = lanes_.scalar(first_.operands[0], {index * width_ - intoSpan});
    return b_.CreatePtrAdd(start, b_.getInt64(element * ir::accessSize(kernel_, first_)));
  }

  Value* cast(Value* vector, llvm::Type* type) {
    if (vector->getType() == type) return vector;
    llvm::Type* bits = type->getWithNewType(b_.getIntNTy(8 * ir::accessSize(kernel_, first_)));
    return b_.CreateBitOrPointerCast(b_.CreateBitOrPointerCast(vector, bits), type);
  }

  Lanes& lanes_;
  llvm::IRBuilder<>& b_;
  const ir::Kernel& kernel_;
  const RecordAccess& record_;
  const ir::Op& first_;
  const unsigned width_;
  const unsigned segment_;
  llvm::Type* type_;
};

}  // namespace

void emitRecordAccess(Lanes& lanes, const RecordAccess& record) {
  RecordEmitter emitter(lanes, record);
  if (lanes.f.kernel[record.fields[0].op].has(ir::Reads)) {
    emitter.load();
  } else {
    emitter.store();
  }
}

}  // namespace rewarp::cpu
