#include "backend/ptx/select/product.h"

#include <algorithm>

#include "backend/ptx/select/selection.h"

namespace rewarp::nvptx {
namespace {

/// Visits every number but the element's type and the batch's rank.
template <typename AnyProduct, typename Visit>
void forEachNumber(AnyProduct& product, const Visit& visit) {
  visit(product.depth);
  std::ranges::for_each(product.batch, visit);
  for (auto* factor : {&product.left, &product.right}) {
    for (auto* number : {&factor->parameter, &factor->offset, &factor->extent, &factor->stride, &factor->depthStride}) {
      visit(*number);
    }
    std::ranges::for_each(factor->batchStrides, visit);
  }
}

}  // namespace

int64_t Product::blocks() const {
  int64_t count = tilesOf(left) * tilesOf(right);
  for (const int64_t extent : batch) count *= extent;
  return count;
}

bool Product::isTransposed(const Factor& factor) const {
  return element != ir::Type::F32 && factor.stride == 1 && factor.depthStride != 1;
}

bool Product::isChunked(const Factor& factor, uint32_t multiple, bool canCopyParts) const {
  const auto isWhole = [&](int64_t elements) { return elements % (kWidestAccess / sizeOf(element)) == 0; };
  const bool transposed = isTransposed(factor);
  return multiple >= kWidestAccess && (transposed || factor.depthStride == 1) && isWhole(factor.offset) &&
         isWhole(transposed ? factor.depthStride : factor.stride) &&
         std::ranges::all_of(factor.batchStrides, isWhole) &&
         (canCopyParts || isWhole(transposed ? factor.extent : depth));
}

std::vector<int64_t> Product::pack() const {
  std::vector<int64_t> numbers{static_cast<int64_t>(element), std::ssize(batch)};
  forEachNumber(*this, [&](int64_t number) { numbers.push_back(number); });
  return numbers;
}

Product Product::unpack(std::span<const int64_t> numbers) {
  const auto next = [&] {
    if (numbers.empty()) internalError("the description of a matrix product is cut short");
    const int64_t number = numbers.front();
    numbers = numbers.subspan(1);
    return number;
  };
  Product product{.element = static_cast<ir::Type>(next())};
  product.batch.resize(next());
  product.left.batchStrides = product.right.batchStrides = product.batch;
  forEachNumber(product, [&](int64_t& number) { number = next(); });
  return product;
}

}  // namespace rewarp::nvptx
