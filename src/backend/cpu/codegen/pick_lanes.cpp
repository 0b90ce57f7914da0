#include "backend/cpu/codegen/pick_lanes.h"

namespace rewarp::cpu {
namespace {

/// Builds the lanes that come from the vectors in `used`, halving that list so that the shuffles form a tree.
/// `picks` then says where each of them is in the vector returned, and holds -1 for the others.
llvm::Value* pickFrom(llvm::IRBuilder<>& b, const Values& vectors, llvm::ArrayRef<unsigned> used,
                      llvm::ArrayRef<unsigned> sources, llvm::MutableArrayRef<int> picks) {
  const int lanes = static_cast<int>(sources.size());
  if (used.size() == 1) {
    for (int i = 0; i < lanes; ++i)
      picks[i] = sources[i] / lanes == used[0] ? static_cast<int>(sources[i] % lanes) : -1;
    return vectors[used[0]];
  }
  llvm::SmallVector<int> upper(lanes);
  llvm::Value* left = pickFrom(b, vectors, used.take_front(used.size() / 2), sources, picks);
  llvm::Value* right = pickFrom(b, vectors, used.drop_front(used.size() / 2), sources, upper);
  for (int i = 0; i < lanes; ++i) picks[i] = upper[i] >= 0 ? upper[i] + lanes : picks[i];
  llvm::Value* merged = b.CreateShuffleVector(left, right, picks);
  for (int i = 0; i < lanes; ++i) picks[i] = picks[i] >= 0 ? i : -1;
  return merged;
}

}  // namespace

Values pickLanes(llvm::IRBuilder<>& b, const Values& vectors, llvm::ArrayRef<unsigned> sources) {
  const unsigned lanes = llvm::cast<llvm::FixedVectorType>(vectors[0]->getType())->getNumElements();
  Values result;
  for (; !sources.empty(); sources = sources.drop_front(lanes)) {
    llvm::SmallVector<unsigned> used;
    for (const unsigned source : sources.take_front(lanes)) {
      if (!llvm::is_contained(used, source / lanes)) used.push_back(source / lanes);
    }
    llvm::SmallVector<int> picks(lanes);
    llvm::Value* vector = pickFrom(b, vectors, used, sources.take_front(lanes), picks);
    result.push_back(llvm::ShuffleVectorInst::isIdentityMask(picks, static_cast<int>(lanes))
                         ? vector
                         : b.CreateShuffleVector(vector, picks));
  }
  return result;
}

llvm::Value* flipLanes(llvm::IRBuilder<>& b, llvm::Value* vector, uint64_t flip) {
  llvm::SmallVector<unsigned> sources(llvm::cast<llvm::FixedVectorType>(vector->getType())->getNumElements());
  for (unsigned lane = 0; lane < sources.size(); ++lane) sources[lane] = lane ^ flip;
  return pickLanes(b, {vector}, sources)[0];
}

}  // namespace rewarp::cpu
