#include "cudart/tensors.h"

#include <algorithm>
#include <map>
#include <memory>
#include <span>

#include "cudart/state.h"

namespace rewarp::cudart {
namespace {

/// Enough for the slices of one buffer that one launch takes.
constexpr size_t kViewsKept = 32;
constexpr size_t kFewestToSweep = 256;

struct View {
  const void* data = nullptr;
  const char* dtype = nullptr;
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
};

struct Storage {
  std::unique_ptr<void, void (*)(void*)> owner;
  const __rewarpOwnerCalls* calls;
  const std::byte* data;
  size_t size;
  std::vector<View> views;  ///< The latest last.

  bool isLive() const { return calls->holds(owner.get(), data, size); }
};

using Storages = std::vector<Storage>;

/// Storages overlap where several wrap one array. Regions never do.
struct Region {
  const std::byte* end = nullptr;
  uint64_t number = 0;
  Storages storages;
};

std::map<const std::byte*, Region> regions;
size_t largestRegion = 0;
size_t sweepAt = kFewestToSweep;
uint64_t lastNumber = 0;

Region* regionAt(const std::byte* address) {
  const auto after = regions.upper_bound(address);
  return after == regions.begin() || address > std::prev(after)->second.end ? nullptr : &std::prev(after)->second;
}

std::optional<Allocation> livePartOf(const Region& region) {
  const std::byte* start = region.end;
  const std::byte* end = nullptr;
  for (const Storage& storage : region.storages) {
    if (!storage.isLive()) continue;
    start = std::min(start, storage.data);
    end = std::max(end, storage.data + storage.size);
  }
  if (end == nullptr) return std::nullopt;
  return Allocation{
      const_cast<std::byte*>(start), static_cast<size_t>(end - start), MemoryKind::Tensor, "tensor", 0, region.number};
}

void sweep(Storages& dead) {
  largestRegion = 0;
  for (auto next = regions.begin(); next != regions.end();) {
    auto& [start, region] = *next;
    if (livePartOf(region)) {
      largestRegion = std::max<size_t>(largestRegion, region.end - start);
      ++next;
    } else {
      std::ranges::move(region.storages, std::back_inserter(dead));
      next = regions.erase(next);
    }
  }
  sweepAt = std::max(2 * regions.size(), kFewestToSweep);
}

/// Makes one region of `fresh` and whatever lives on in the regions that it overlaps.
Storage& insert(Storage fresh, Storages& dead) {
  if (regions.size() >= sweepAt) sweep(dead);
  const std::byte* start = fresh.data;
  Region merged{start + fresh.size, ++lastNumber};
  for (auto after = regions.lower_bound(merged.end); after != regions.begin();) {
    const auto other = std::prev(after);
    if (other->second.end <= fresh.data) break;
    for (Storage& storage : other->second.storages) {
      const bool isLive = storage.isLive();
      if (isLive) start = std::min(start, storage.data);
      if (isLive) merged.end = std::max(merged.end, storage.data + storage.size);
      (isLive ? merged.storages : dead).push_back(std::move(storage));
    }
    regions.erase(other);
  }
  largestRegion = std::max<size_t>(largestRegion, merged.end - start);
  return regions.emplace(start, std::move(merged)).first->second.storages.emplace_back(std::move(fresh));
}

Storage& storageOf(const __rewarpTensor& tensor, Storages& dead) {
  const auto* data = static_cast<const std::byte*>(tensor.storage);
  if (Region* region = regionAt(data)) {
    for (Storage& storage : region->storages) {
      if (storage.owner.get() == tensor.owner && storage.data == data && storage.size == tensor.storageBytes) {
        return storage;
      }
    }
  }
  tensor.calls->retain(tensor.owner);
  return insert({{tensor.owner, tensor.calls->release}, tensor.calls, data, tensor.storageBytes}, dead);
}

/// Allocates nothing for a tensor that is noted again, as one is for each element of a loop on the host.
void remember(const __rewarpTensor& tensor, std::vector<View>& views) {
  auto slot = std::ranges::find(views, tensor.data, &View::data);
  if (slot == views.end()) slot = views.size() < kViewsKept ? views.emplace(views.end()) : views.begin();
  std::rotate(slot, slot + 1, views.end());
  View& view = views.back();
  view.data = tensor.data;
  view.dtype = tensor.dtype;
  view.shape.assign(tensor.shape, tensor.shape + tensor.rank);
  view.strides.assign(tensor.strides, tensor.strides + tensor.rank);
}

}  // namespace

std::optional<TensorView> findTensor(const void* pointer) {
  const auto* address = static_cast<const std::byte*>(pointer);
  const auto lock = lockState();
  const Region* region = regionAt(address);
  if (region == nullptr) return std::nullopt;
  for (auto storage = region->storages.rbegin(); storage != region->storages.rend(); ++storage) {
    const auto view = std::ranges::find(storage->views, pointer, &View::data);
    if (view == storage->views.end() || !storage->isLive()) continue;
    return TensorView{address, view->dtype != nullptr ? parseDataType(view->dtype) : std::nullopt, view->shape,
                      view->strides};
  }
  return std::nullopt;
}

std::optional<Allocation> findTensorStorage(const std::byte* address) {
  const Region* region = regionAt(address);
  const std::optional<Allocation> allocation = region != nullptr ? livePartOf(*region) : std::nullopt;
  return allocation && allocation->holds(address, 0) ? allocation : std::nullopt;
}

void listTensorStorages(size_t minimumSize, std::vector<Allocation>& found) {
  if (largestRegion < minimumSize) return;
  for (const auto& [start, region] : regions) {
    if (static_cast<size_t>(region.end - start) < minimumSize) continue;
    const std::optional<Allocation> allocation = livePartOf(region);
    if (allocation && allocation->size >= minimumSize) found.push_back(*allocation);
  }
}

}  // namespace rewarp::cudart

using namespace rewarp::cudart;

void __rewarpNoteTensor(const __rewarpTensor* tensor) {
  if (tensor->storageBytes == 0) return;
  // Releasing an owner may take Python's lock, so it comes after the runtime's is given up.
  Storages dead;
  const auto lock = lockState();
  remember(*tensor, storageOf(*tensor, dead).views);
}
