#include "backend/cpu/lower/records.h"

#include <algorithm>
#include <span>

#include "backend/cpu/lower/address_form.h"
#include "ir/memory.h"

namespace rewarp::cpu {
namespace {

using ir::Opcode;

constexpr int64_t kLongestRecord = 8;
/// Bounds the search for a record's other fields.
constexpr size_t kMostOpsApart = 512;

class Finder {
 public:
  Finder(const ir::Kernel& kernel, const Shapes& shapes, const analysis::Provenance& provenance, bool hugeBuffers)
      : kernel_(kernel), shapes_(shapes), provenance_(provenance), hugeBuffers_(hugeBuffers) {}

  void visit(const ir::Region& region) {
    for (size_t at = 0; at < region.ops.size(); ++at) {
      const ir::OpId id = region.ops[at];
      for (const ir::Region& nested : kernel_[id].regions) visit(nested);
      const int64_t length = recordLength(kernel_[id]);
      if (length == 0 || found.contains(id)) continue;
      collect(std::span(region.ops).subspan(at, std::min(kMostOpsApart, region.ops.size() - at)), length);
    }
  }

  RecordAccesses found;

 private:
  int64_t recordLength(const ir::Op& op) const {
    if (!ir::isPlainAccess(op)) return 0;
    const Shape shape = shapes_.of(op.operands[0]);
    const int64_t size = ir::accessSize(kernel_, op);
    const bool fits = shape.stride % size == 0 && shape.stride > size && shape.stride <= kLongestRecord * size;
    return shape.kind == Shape::Kind::Linear && fits ? shape.stride / size : 0;
  }

  void collect(std::span<const ir::OpId> ops, int64_t length) {
    const ir::Op& first = kernel_[ops[0]];
    const AddressForm base = decomposeAddress(kernel_, first.operands[0], !hugeBuffers_);
    const int64_t size = ir::accessSize(kernel_, first);
    std::vector<std::pair<ir::OpId, int64_t>> members;
    int64_t low = 0;
    int64_t high = 0;
    for (const ir::OpId id : ops) {
      const ir::Op& op = kernel_[id];
      if (op.opcode == first.opcode && recordLength(op) == length && ir::accessSize(kernel_, op) == size &&
          !found.contains(id)) {
        const AddressForm form = decomposeAddress(kernel_, op.operands[0], !hugeBuffers_);
        const auto offset = static_cast<int64_t>(form.constant - base.constant);
        const int64_t position = offset / size;
        const bool fresh = std::ranges::none_of(members, [&](const auto& member) { return member.second == position; });
        if (form.terms == base.terms && offset % size == 0 && fresh && position > high - length &&
            position < low + length) {
          members.emplace_back(id, position);
          low = std::min(low, position);
          high = std::max(high, position);
          continue;
        }
      }
      if (separates(op, first)) break;
    }
    if (members.size() * (first.opcode == Opcode::Load ? 4 : 1) < static_cast<size_t>(length)) return;

    auto record = std::make_shared<RecordAccess>();
    record->length = length;
    for (const auto& [id, position] : members) {
      record->fields.push_back({id, static_cast<uint32_t>(position - low)});
      found[id] = record;
    }
  }

  bool separates(const ir::Op& op, const ir::Op& access) const {
    if (op.has(ir::Construct | ir::Orders | ir::Observable)) return true;
    if (!op.has(ir::Reads | ir::Writes)) return false;
    if (!ir::isPlainAccess(op)) return true;
    return (op.has(ir::Writes) || access.has(ir::Writes)) && provenance_.mayAlias(op.operands[0], access.operands[0]);
  }

  const ir::Kernel& kernel_;
  const Shapes& shapes_;
  const analysis::Provenance& provenance_;
  const bool hugeBuffers_;
};

}  // namespace

RecordAccesses findRecordAccesses(const ir::Kernel& kernel, const ir::Region& body, const Shapes& shapes,
                                  const analysis::Provenance& provenance, bool hugeBuffers) {
  Finder finder(kernel, shapes, provenance, hugeBuffers);
  finder.visit(body);
  return std::move(finder.found);
}

}  // namespace rewarp::cpu
