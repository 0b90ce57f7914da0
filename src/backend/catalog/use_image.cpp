#include "backend/catalog/use_image.h"

#include <algorithm>
#include <cstddef>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "analysis/provenance.h"
#include "backend/catalog/image.h"
#include "backend/simt/patterns.h"
#include "ir/rewrite.h"
#include "ir/walk.h"
#include "transform/optimize.h"

namespace rewarp::catalog {

using namespace ir;
using enum Opcode;
using analysis::Object;
using Kind = Object::Kind;
using Entry = Image::Entry;

namespace {

class Translator {
 public:
  Translator(Program& program, bool hasHeap)
      : program_(program),
        kernel_(program.kernels[0]),
        provenance_(kernel_),
        parameters_(kernel_.parameters.size()),
        image_(kernel_.addParameter({.name = "memory"}, Type::Ptr)),
        map_(kernel_.addParameter({.name = "map"}, Type::Ptr)),
        start_(kernel_, prologue_, kernel_.location),
        hasOtherMemory_(hasHeap) {}

  std::vector<uint32_t> run() {
    survey();
    for (uint32_t i = 0; i < parameters_; ++i) {
      const Value value = kernel_.parameters[i].value;
      if (kernel_.typeOf(value) == Type::Ptr && !isOwn({Kind::Parameter, i}))
        onHost_[value] = start_.emit(Bitcast, Type::Ptr, {rootOf({Kind::Parameter, i}).address});
    }
    rewrite(kernel_.body, {});
    replaceUses(kernel_, kernel_.body, onHost_);
    kernel_.body.ops.insert(kernel_.body.ops.begin(), prologue_.begin(), prologue_.end());
    return {followed_.begin(), followed_.end()};
  }

 private:
  struct Root {
    Value address, shift;
  };
  struct Range {
    Value start, size, shift;
  };
  /// By the pointer that earlier accesses are offsets from. Later ones from it are in the same allocation.
  using Ranges = std::unordered_map<Value, Range>;

  void rewrite(Region& region, Ranges known) {
    for (const OpId id : std::exchange(region.ops, {})) {
      Op& op = kernel_[id];
      Builder b(kernel_, region.ops, op.location);
      if (op.opcode == GlobalAddress) {
        const Object global{Kind::Global, static_cast<uint32_t>(op.immediate)};
        onHost_[op.result()] = b.emit(Bitcast, Type::Ptr, {rootOf(global).address});
        continue;
      }
      // The host reads what is printed from the device.
      if (op.opcode == Store && isPrinted(op)) op.operands[1] = translate(b, op.operands[1], nullptr);
      if (op.opcode == Print || op.opcode == Trap) op.operands[0] = translate(b, op.operands[0], nullptr);
      if (op.has(Reads | Writes)) op.operands[0] = translate(b, op.operands[0], &known);
      b.append(id);
      for (Region& nested : op.regions) rewrite(nested, known);
    }
  }

  void survey() {
    walk(kernel_, kernel_.body, [&](OpId id) {
      const Op& op = kernel_[id];
      if (op.opcode == Print)
        printed_.insert(provenance_.of(op.operands[1]).begin(), provenance_.of(op.operands[1]).end());
    });
    for (uint32_t i = 0; i < parameters_; ++i)
      hasOtherMemory_ |= isOwn({Kind::Parameter, i}) && provenance_.escapes({Kind::Parameter, i});
    for (uint32_t i = 0; i < kernel_.variables.size(); ++i)
      variablesEscape_ |= provenance_.escapes({Kind::Variable, i}) && !printed_.contains({Kind::Variable, i});
  }

  /// Whether its address is the device's.
  bool isOwn(Object object) const {
    return object.kind == Kind::Variable ||
           (object.kind == Kind::Parameter && kernel_.parameters[object.index].aggregateSize != 0);
  }

  bool isPrinted(const Op& store) const {
    const std::vector<Object>& places = provenance_.of(store.operands[0]);
    return kernel_.typeOf(store.operands[1]) == Type::Ptr && places.size() == 1 && printed_.contains(places[0]);
  }

  Value read(Builder& b, Value entry, size_t field) const {
    const Value offset = b.withConstant(Add, b.withConstant(Mul, entry, sizeof(Entry)), field);
    return b.load(Type::I64, b.emit(PtrAdd, {map_, b.emit(ZExt, Type::I64, {offset})}), {.alignment = 8});
  }

  const Root& rootOf(Object object) {
    const auto [found, isNew] = roots_.try_emplace(object);
    if (isNew) {
      const Value entry =
          start_.constant(Type::I32, 1 + object.index + (object.kind == Kind::Global ? parameters_ : 0));
      found->second = {read(start_, entry, offsetof(Entry, start)), read(start_, entry, offsetof(Entry, shift))};
    }
    return found->second;
  }

  /// The last that starts at or below `address`.
  Range search(Builder& b, Value address) {
    if (!count_)
      count_ = start_.emit(Trunc, Type::I32, {read(start_, start_.constant(Type::I32, 0), offsetof(Entry, size))});
    const OpId loop = b.loop({b.constant(Type::I32, 1 + parameters_ + program_.globals.size()), count_}, {{Type::I32}});
    Builder body = b.inside(loop);
    const Value first = kernel_[loop].regions[0].parameters[0];
    const Value count = kernel_[loop].regions[0].parameters[1];
    const Value half = body.withConstant(LShr, count, 1);
    const OpId done = body.ifElse(body.withConstant(Eq, half, 0));
    body.inside(done, 0).breakFrom(loop, {first});
    body.inside(done, 1).breakFrom(done);
    const Value middle = body.emit(Add, {first, half});
    const Value isAbove = body.emit(ULe, {read(body, middle, offsetof(Entry, start)), address});
    body.continueWith(loop, {body.emit(Select, {isAbove, middle, first}), body.emit(Sub, {count, half})});
    const Value entry = kernel_[loop].result();
    return {read(b, entry, offsetof(Entry, start)), read(b, entry, offsetof(Entry, size)),
            read(b, entry, offsetof(Entry, shift))};
  }

  /// `known` is null for a pointer that is only printed.
  Value translate(Builder& b, Value pointer, Ranges* known) {
    const std::vector<Object>& objects = provenance_.of(pointer);
    const auto own = [&](Object object) { return isOwn(object); };
    if (std::ranges::all_of(objects, own)) return pointer;
    const Value address = b.emit(Bitcast, Type::I64, {pointer});
    if (const Object object = objects[0]; objects.size() == 1 && object.kind != Kind::Unknown) {
      const Root& root = rootOf(object);
      if (object.kind == Kind::Parameter) {
        followed_.insert(object.index);
      } else if (program_.globals[object.index].space == Global::Space::Literal) {
        return b.emit(PtrAdd, {b.leaf(GlobalAddress, object.index), b.emit(Sub, {address, root.address})});
      }
      return b.emit(PtrAdd, {image_, b.emit(Add, {address, root.shift})});
    }

    Value base = pointer;
    while (const Op* sum = kernel_.definition(base, PtrAdd)) base = sum->operands[0];
    const bool isFirst = known == nullptr || !known->contains(base);
    const Range range = isFirst ? search(b, address) : known->at(base);
    if (known != nullptr) known->emplace(base, range);
    const Value isMapped = b.emit(ULt, {b.emit(Sub, {address, range.start}), range.size});
    const Value offset = b.emit(Add, {address, range.shift});
    const auto isStruct = [&](Object object) { return object.kind == Kind::Parameter && isOwn(object); };
    if (known == nullptr || hasOtherMemory_ || std::ranges::any_of(objects, isStruct))
      return b.emit(Select, {isMapped, b.emit(PtrAdd, {image_, offset}), pointer});

    const Value inImage =
        b.emit(PtrAdd, {image_, b.emit(Select, {isMapped, offset, b.constant(Type::I64, Image::kSink)})});
    const bool mayBeVariable = variablesEscape_ || std::ranges::any_of(objects, own);
    const Value isVariable =
        mayBeVariable ? b.emit(Or, {b.emit(IsShared, {pointer}), b.emit(IsLocal, {pointer})}) : b.constant(Type::I1, 0);
    if (isFirst) {
      simt::when(b, b.logicalNot(b.emit(Or, {isMapped, isVariable})), [&](Builder& missed) {
        missed.access(Store, {image_, missed.constant(Type::I32, 1)}, {.alignment = 4});
      });
    }
    return mayBeVariable ? b.emit(Select, {isVariable, pointer, inImage}) : inImage;
  }

  const Program& program_;
  Kernel& kernel_;
  const analysis::Provenance provenance_;
  const uint32_t parameters_;
  const Value image_;
  const Value map_;
  std::vector<OpId> prologue_;
  Builder start_;
  Value count_;
  ValueMap onHost_;
  std::map<Object, Root> roots_;
  std::set<Object> printed_;  ///< The variables that hold printf's arguments.
  std::set<uint32_t> followed_;
  bool variablesEscape_ = false;
  bool hasOtherMemory_;  ///< A pointer from memory may be into the device's heap, or a struct parameter.
};

}  // namespace

std::vector<uint32_t> useImage(Program& program, bool hasHeap) {
  transform::optimize(program.kernels[0]);
  return Translator(program, hasHeap).run();
}

}  // namespace rewarp::catalog
