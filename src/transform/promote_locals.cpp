#include "transform/promote_locals.h"

#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "ir/memory.h"
#include "ir/walk.h"
#include "transform/queries.h"

namespace rewarp::transform {
namespace {

using namespace ir;

/// A variable with more parts than this is better off in memory.
constexpr size_t kMaxSlices = 512;

Value convert(Builder& out, Opcode opcode, Type type, Value value) {
  return out.kernel().typeOf(value) == type ? value : out.emit(opcode, type, {value});
}

class Promoter {
 public:
  explicit Promoter(Kernel& kernel) : kernel_(kernel), candidates_(kernel.variables.size()) {}

  bool run() {
    findAccesses();
    for (const Candidate& candidate : candidates_) {
      if (!candidate.escapes) slice(candidate.accesses);
    }
    if (slices_.empty()) return false;
    std::vector<OpId> start;
    Builder out(kernel_, start);
    for (const Slice& slice : slices_) current_.push_back(out.emit(Opcode::Undef, slice.type));
    visit(kernel_.body);
    kernel_.body.ops.insert(kernel_.body.ops.begin(), start.begin(), start.end());
    return true;
  }

 private:
  struct Place {
    uint32_t variable;
    uint32_t offset;
  };

  struct Candidate {
    std::vector<OpId> accesses;
    bool escapes = false;
  };

  /// Bytes that every access takes whole or not at all.
  struct Slice {
    uint64_t offset;
    Type type;
  };

  /// The slices that an access covers.
  struct Span {
    uint32_t first;
    uint32_t end;
  };

  void findAccesses() {
    walk(kernel_, kernel_.body, [&](OpId id) {
      const Op& op = kernel_[id];
      if (op.opcode == Opcode::Address && isPerThread(kernel_, op)) {
        places_[op.result()] = {static_cast<uint32_t>(op.immediate), 0};
      }
      for (size_t i = 0; i < op.operands.size(); ++i) {
        const auto it = places_.find(op.operands[i]);
        if (it == places_.end()) continue;
        const Place place = it->second;
        Candidate& candidate = candidates_[place.variable];
        if (op.opcode == Opcode::PtrAdd && kernel_.constant(op.operands[1])) {
          places_[op.result()] = {place.variable,
                                  static_cast<uint32_t>(place.offset + *kernel_.constant(op.operands[1]))};
        } else if (i == 0 && (op.opcode == Opcode::Load || op.opcode == Opcode::Store)) {
          candidate.accesses.push_back(id);
          candidate.escapes |= op.access.isVolatile && !fits(op, place);
        } else {
          candidate.escapes = true;
        }
      }
    });
  }

  /// A volatile access that does not is a fault, which must stay.
  bool fits(const Op& access, Place place) const {
    const Variable& variable = kernel_.variables[place.variable];
    return uint64_t{place.offset} + sizeOf(movedType(access)) <= variable.size &&
           (place.offset | variable.alignment) % access.access.alignment == 0;
  }

  Type movedType(const Op& access) const {
    return kernel_.typeOf(access.opcode == Opcode::Load ? access.result() : access.operands[1]);
  }
  uint64_t offsetOf(const Op& access) const { return places_.at(access.operands[0]).offset; }

  void slice(const std::vector<OpId>& accesses) {
    std::set<uint64_t> cuts;
    for (const OpId id : accesses)
      cuts.insert({offsetOf(kernel_[id]), offsetOf(kernel_[id]) + sizeOf(movedType(kernel_[id]))});
    if (cuts.size() > kMaxSlices) return;

    std::map<uint64_t, Type> types;
    for (const OpId id : accesses) {
      const Op& op = kernel_[id];
      const Type moved = movedType(op);
      for (uint64_t offset = offsetOf(op); offset < offsetOf(op) + sizeOf(moved);) {
        const uint32_t size = std::bit_floor(*cuts.upper_bound(offset) - offset);
        Type& type = types.try_emplace(offset, integerOfSize(size)).first->second;
        if (size == sizeOf(moved) && isInteger(type)) type = moved;
        offset += size;
      }
    }
    const size_t first = slices_.size();
    for (const auto& [offset, type] : types) slices_.push_back({offset, type});
    const auto indexOf = [&](uint64_t offset) -> uint32_t {
      return std::ranges::lower_bound(slices_.begin() + first, slices_.end(), offset, {}, &Slice::offset) -
             slices_.begin();
    };
    for (const OpId id : accesses) {
      const uint64_t offset = offsetOf(kernel_[id]);
      spans_[id] = {indexOf(offset), indexOf(offset + sizeOf(movedType(kernel_[id])))};
    }
  }

  void visit(Region& region) {
    Builder out(kernel_, region.ops);
    for (const OpId id : std::exchange(region.ops, {})) {
      Op& op = kernel_[id];
      replaceOperands(op, replacements_);
      out.location = op.location;
      const auto span = spans_.find(id);
      if (span == spans_.end()) {
        if (op.has(Construct)) visitConstruct(id);
        if (op.target) passCurrent(op, written_[op.target]);
        out.append(id);
      } else if (op.opcode == Opcode::Load) {
        replacements_[op.result()] = read(out, span->second, movedType(op));
      } else {
        write(out, span->second, op.operands[1]);
      }
    }
  }

  void passCurrent(Op& op, const std::set<uint32_t>& slices) const {
    for (const uint32_t slice : slices) op.operands.push_back(current_[slice]);
  }

  void visitConstruct(OpId id) {
    Op& op = kernel_[id];
    std::set<uint32_t>& written = written_[id];
    walk(kernel_, id, [&](OpId inner) {
      const auto span = kernel_[inner].opcode == Opcode::Store ? spans_.find(inner) : spans_.end();
      if (span == spans_.end()) return;
      for (uint32_t slice = span->second.first; slice < span->second.end; ++slice) written.insert(slice);
    });
    if (op.opcode == Opcode::Loop) {
      passCurrent(op, written);
      for (const uint32_t slice : written) current_[slice] = kernel_.addLoopParameter(id, slices_[slice].type);
    }
    std::vector<std::pair<uint32_t, Value>> entry;
    entry.reserve(written.size());
    for (const uint32_t slice : written) entry.emplace_back(slice, current_[slice]);
    for (Region& region : op.regions) {
      for (const auto& [slice, value] : entry) current_[slice] = value;
      visit(region);
    }
    for (const uint32_t slice : written) current_[slice] = kernel_.addResult(id, slices_[slice].type);
  }

  uint64_t shiftOf(Span span, uint32_t slice) const { return 8 * (slices_[slice].offset - slices_[span.first].offset); }

  Value read(Builder& out, Span span, Type type) const {
    if (span.end - span.first == 1) return convert(out, Opcode::Bitcast, type, current_[span.first]);
    Value whole;
    for (uint32_t slice = span.first; slice < span.end; ++slice) {
      const Value bits = convert(out, Opcode::Bitcast, integerLike(slices_[slice].type), current_[slice]);
      const Value wide = out.emit(Opcode::ZExt, integerLike(type), {bits});
      whole = whole ? out.emit(Opcode::Or, {whole, out.withConstant(Opcode::Shl, wide, shiftOf(span, slice))}) : wide;
    }
    return convert(out, Opcode::Bitcast, type, whole);
  }

  void write(Builder& out, Span span, Value value) {
    const bool splits = span.end - span.first > 1;
    if (splits) value = convert(out, Opcode::Bitcast, integerLike(kernel_.typeOf(value)), value);
    for (uint32_t slice = span.first; slice < span.end; ++slice) {
      const Type type = slices_[slice].type;
      Value part = slice == span.first ? value : out.withConstant(Opcode::LShr, value, shiftOf(span, slice));
      if (splits) part = out.emit(Opcode::Trunc, integerLike(type), {part});
      current_[slice] = convert(out, Opcode::Bitcast, type, part);
    }
  }

  Kernel& kernel_;
  std::vector<Candidate> candidates_;
  std::unordered_map<Value, Place> places_;
  std::vector<Slice> slices_;
  std::unordered_map<OpId, Span> spans_;
  std::unordered_map<OpId, std::set<uint32_t>> written_;
  std::vector<Value> current_;
  ValueMap replacements_;
};

}  // namespace

bool promoteLocals(Kernel& kernel) {
  // A local variable is how a thread keeps a value from one `threads` to the next.
  if (anyOp(kernel, kernel.body, [](const Op& op) { return op.opcode == Opcode::Threads; })) return false;
  return Promoter(kernel).run();
}

}  // namespace rewarp::transform
