#include "backend/cpu/codegen/record_access.h"

#include <algorithm>

#include "backend/cpu/codegen/pick_lanes.h"
#include "ir/memory.h"

namespace rewarp::cpu {
namespace {

using llvm::Value;

class RecordEmitter {
 public:
  RecordEmitter(Lanes& lanes, const RecordAccess& record)
      : lanes_(lanes),
        b_(lanes.f.b),
        kernel_(lanes.f.kernel),
        record_(record),
        first_(kernel_[record.fields[0].op]),
        width_(lanes.gang.lanes),
        type_(lanes.vectorType(ir::accessType(kernel_, first_))) {}

  void load() {
    const uint32_t highest = std::ranges::max(record_.fields, {}, &RecordAccess::Field::position).position;
    // The last record may end with its last field that is read, so the last load stops there.
    const unsigned lastStart = (width_ - 1) * record_.length + highest + 1 - width_;
    const unsigned last = (lastStart + width_ - 1) / width_;
    std::vector<Values> results(record_.fields.size());
    for (unsigned index = 0; index < lanes_.gang.vectors(); ++index) {
      Values memory;
      for (unsigned i = 0; i <= last; ++i) {
        memory.push_back(
            b_.CreateAlignedLoad(type_, addressOf(index, std::min(i * width_, lastStart)), llvm::Align(1)));
      }
      for (size_t field = 0; field < results.size(); ++field) {
        llvm::SmallVector<unsigned> sources;
        for (unsigned lane = 0; lane < width_; ++lane) {
          const unsigned element = lane * record_.length + record_.fields[field].position;
          sources.push_back(element < last * width_ ? element : element - lastStart + last * width_);
        }
        const ir::Type type = ir::accessType(kernel_, kernel_[record_.fields[field].op]);
        results[field].push_back(cast(pickLanes(b_, memory, sources)[0], lanes_.vectorType(type)));
      }
    }
    for (size_t field = 0; field < results.size(); ++field)
      lanes_.define(kernel_[record_.fields[field].op].result(), results[field]);
  }

  void store() {
    llvm::SmallVector<unsigned> sources;
    for (unsigned element = 0; element < width_ * record_.length; ++element) {
      sources.push_back(element % record_.length * width_ + element / record_.length);
    }
    for (unsigned index = 0; index < lanes_.gang.vectors(); ++index) {
      Values fields(record_.length);
      for (const auto [op, position] : record_.fields)
        fields[position] = cast(lanes_.vector(kernel_[op].operands[1], index), type_);
      const Values memory = pickLanes(b_, fields, sources);
      for (unsigned i = 0; i < memory.size(); ++i)
        b_.CreateAlignedStore(memory[i], addressOf(index, i * width_), llvm::Align(1));
    }
  }

 private:
  /// Of an element, counting from the first record of a vector.
  Value* addressOf(unsigned index, int64_t element) {
    const unsigned intoSpan = index * width_ % lanes_.shapes.of(first_.operands[0]).span;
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
