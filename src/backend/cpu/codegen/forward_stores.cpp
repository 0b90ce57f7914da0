#include "backend/cpu/codegen/forward_stores.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

#include <map>
#include <optional>

#include "backend/cpu/codegen/pick_lanes.h"

namespace rewarp::cpu {
namespace {

using llvm::Value;

/// Of a whole vector, or of the lanes that a constant mask names.
struct Access {
  llvm::FixedVectorType* type = nullptr;
  int64_t offset = 0;
  int64_t elementBytes = 0;
  llvm::Constant* mask = nullptr;
  Value* stored = nullptr;
  Value* fallback = nullptr;  ///< What a load gives in the other lanes.

  int64_t end() const { return offset + elementBytes * type->getNumElements(); }
};

std::optional<Access> asAccess(llvm::Instruction& instruction, const llvm::Argument& scratch) {
  using namespace llvm::PatternMatch;
  Access access;
  Value* address = nullptr;
  const bool matches =
      match(&instruction, m_Load(m_Value(address))) ||
      match(&instruction, m_Store(m_Value(access.stored), m_Value(address))) ||
      match(&instruction, m_MaskedLoad(m_Value(address), m_ImmConstant(access.mask), m_Value(access.fallback))) ||
      match(&instruction, m_MaskedStore(m_Value(access.stored), m_Value(address), m_ImmConstant(access.mask)));
  if (!matches || instruction.isVolatile()) return std::nullopt;
  access.type =
      llvm::dyn_cast<llvm::FixedVectorType>((access.stored != nullptr ? access.stored : &instruction)->getType());
  if (access.type == nullptr) return std::nullopt;
  const llvm::DataLayout& layout = instruction.getDataLayout();
  const uint64_t bits = layout.getTypeSizeInBits(access.type->getElementType());
  llvm::APInt offset(64, 0);
  if (bits % 8 != 0 || address->stripAndAccumulateConstantOffsets(layout, offset, true) != &scratch)
    return std::nullopt;
  access.offset = offset.getSExtValue();
  access.elementBytes = static_cast<int64_t>(bits / 8);
  if (access.mask != nullptr && access.mask->isAllOnesValue()) access.mask = nullptr;
  return access;
}

class Forwarder {
 public:
  void visit(llvm::Instruction& instruction, const std::optional<Access>& access) {
    if (!access) {
      if (instruction.mayWriteToMemory()) held_.clear();
      if (instruction.mayReadFromMemory()) markRead(held_);
    } else if (access->stored != nullptr) {
      store(instruction, *access);
    } else if (Value* value = assemble(instruction, *access)) {
      instruction.replaceAllUsesWith(value);
      instruction.eraseFromParent();
    } else {
      markRead(overlapping(access->offset, access->end()));
    }
  }

 private:
  struct Held {
    Access access;
    llvm::Instruction* unread = nullptr;  ///< The store, until something may have read what it wrote.
  };
  using Map = std::map<int64_t, Held>;

  static void markRead(auto&& entries) {
    for (auto& [offset, held] : entries) held.unread = nullptr;
  }

  llvm::iterator_range<Map::iterator> overlapping(int64_t from, int64_t to) {
    auto first = held_.lower_bound(from);
    if (first != held_.begin() && std::prev(first)->second.access.end() > from) --first;
    return {first, held_.lower_bound(to)};
  }

  void store(llvm::Instruction& instruction, const Access& access) {
    const auto overwritten = overlapping(access.offset, access.end());
    for (const auto& [offset, held] : overwritten) {
      const bool covered = access.mask == nullptr && offset >= access.offset && held.access.end() <= access.end();
      if (covered && held.unread != nullptr) held.unread->eraseFromParent();
    }
    held_.erase(overwritten.begin(), overwritten.end());
    if (access.mask == nullptr) held_[access.offset] = {access, &instruction};
  }

  /// Null unless every active lane is a lane of a vector that is held.
  Value* assemble(llvm::Instruction& load, const Access& access) {
    const unsigned lanes = access.type->getNumElements();
    Values vectors;
    llvm::SmallVector<unsigned> sources(lanes);
    for (unsigned lane = 0; lane < lanes; ++lane) {
      if (access.mask != nullptr && access.mask->getAggregateElement(lane)->isNullValue()) continue;
      const int64_t at = access.offset + lane * access.elementBytes;
      const auto found = overlapping(at, at + 1);
      if (found.empty()) return nullptr;
      const Access& held = found.begin()->second.access;
      if (held.type != access.type || (at - held.offset) % access.elementBytes != 0) return nullptr;
      if (vectors.empty() || vectors.back() != held.stored) vectors.push_back(held.stored);
      sources[lane] = (vectors.size() - 1) * lanes + (at - held.offset) / access.elementBytes;
    }
    if (vectors.empty()) return access.fallback;
    llvm::IRBuilder<> b(&load);
    Value* picked = pickLanes(b, vectors, sources)[0];
    return access.mask != nullptr ? b.CreateSelect(access.mask, picked, access.fallback) : picked;
  }

  /// By offset. No two overlap.
  Map held_;
};

}  // namespace

void forwardStores(llvm::Argument& scratch) {
  for (llvm::BasicBlock& block : *scratch.getParent()) {
    Forwarder forwarder;
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(block))
      forwarder.visit(instruction, asAccess(instruction, scratch));
  }
}

}  // namespace rewarp::cpu
