#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <utility>

#include "port/spec/initialize.h"
#include "port/spec/tensor.h"
#include "support/control_groups.h"
#include "support/rounding.h"

namespace rewarp::port {
namespace {

constexpr uint64_t kAlignment = 256;
/// Address space only. It is wide enough to catch an index that is off by a row.
constexpr uint64_t kGuardBytes = uint64_t{1} << 22;

/// The kernel grants far more than it has, and ends the process when the pages are touched.
std::atomic<uint64_t> liveBytes = 0;

uint64_t pageSize() { return sysconf(_SC_PAGESIZE); }

double gibibytes(uint64_t bytes) { return static_cast<double>(bytes) * 0x1p-30; }

[[noreturn]] void outOfMemory(const Tensor& tensor, std::string_view reason) {
  throw Error(Failure::Unsupported,
              Diagnostic{.code = "out_of_memory",
                         .message = fmt::format("tensor `{}` of shape {} needs {:.1f} GiB: {}", tensor.name,
                                                formatShape(tensor.type.shape), gibibytes(tensor.type.bytes()), reason),
                         .suggestedFix = "choose smaller sizes with --set"});
}

void requireKnownInputs(const Spec& spec, const TensorOptions& options) {
  for (const auto& [name, path] : options.inputs) {
    if (spec.findTensor(name)) continue;
    std::vector<std::string_view> known;
    known.reserve(spec.tensors.size());
    for (const TensorSpec& tensor : spec.tensors) known.push_back(tensor.name);
    Origin{"--input " + name}.fail("bad_usage", "the spec has no such tensor", suggest(name, known));
  }
}

}  // namespace

/// The memory of one alias group. It ends as near to the upper guard as its alignment allows.
class Tensors::Allocation {
 public:
  Allocation(const Tensor& largest, Sharing sharing) : size_(largest.type.bytes()) {
    static const uint64_t installed = usableMemory();
    if (liveBytes + size_ > installed) {
      outOfMemory(largest, fmt::format("this machine has {:.1f} GiB, and other tensors take {:.1f}",
                                       gibibytes(installed), gibibytes(liveBytes)));
    }
    const uint64_t usable = roundUp(size_, pageSize());
    void* base = mmap(nullptr, usable + 2 * kGuardBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (base == MAP_FAILED) outOfMemory(largest, std::strerror(errno));
    mapping_ = {static_cast<std::byte*>(base), Unmap{usable}};
    liveBytes += usable;

    std::byte* start = mapping_.get() + kGuardBytes;
    const int flags = (sharing == Sharing::WithChildren ? MAP_SHARED : MAP_PRIVATE) | MAP_ANONYMOUS | MAP_FIXED;
    if (usable != 0 && mmap(start, usable, PROT_READ | PROT_WRITE, flags, -1, 0) == MAP_FAILED) {
      outOfMemory(largest, std::strerror(errno));
    }
    // NumPy asks for them too, and they spare a launch many misses in the TLB.
    if (sharing == Sharing::Private) madvise(start, usable, MADV_HUGEPAGE);
    data_ = start + usable - roundUp(size_, kAlignment);
  }

  std::byte* data() const { return data_; }
  uint64_t size() const { return size_; }

 private:
  struct Unmap {
    uint64_t usable;

    void operator()(std::byte* base) const {
      munmap(base, usable + 2 * kGuardBytes);
      liveBytes -= usable;
    }
  };

  std::unique_ptr<std::byte, Unmap> mapping_{nullptr, Unmap{0}};
  std::byte* data_ = nullptr;
  uint64_t size_;
};

Tensors::Tensors() = default;
Tensors::Tensors(Tensors&&) noexcept = default;
Tensors& Tensors::operator=(Tensors&&) noexcept = default;
Tensors::~Tensors() = default;

Tensors::Tensors(const Spec& spec, const SymbolValues& values, const TensorOptions& options) {
  requireKnownInputs(spec, options);
  size_t groups = 0;
  for (const TensorSpec& tensor : spec.tensors) {
    const size_t first =
        std::ranges::find(spec.tensors, tensor.aliasGroup, &TensorSpec::aliasGroup) - spec.tensors.begin();
    allocationOf_.push_back(tensor.aliasGroup.empty() || first == tensors_.size() ? groups++ : allocationOf_[first]);
    tensors_.push_back({tensor.name, TensorType::evaluate(tensor, values)});
  }
  allocate(options.sharing);
  fill(spec, values, options);
}

void Tensors::allocate(Sharing sharing) {
  std::vector<const Tensor*> largest;
  for (size_t i = 0; i < size(); ++i) {
    if (allocationOf_[i] == largest.size()) largest.push_back(&tensors_[i]);
    if (tensors_[i].type.bytes() > largest[allocationOf_[i]]->type.bytes()) largest[allocationOf_[i]] = &tensors_[i];
  }
  for (const Tensor* tensor : largest) allocations_.emplace_back(*tensor, sharing);
  for (size_t i = 0; i < size(); ++i) tensors_[i].data = allocations_[allocationOf_[i]].data();
}

void Tensors::fill(const Spec& spec, const SymbolValues& values, const TensorOptions& options) {
  std::vector<Init> inits;
  for (const TensorSpec& tensor : spec.tensors) {
    Init init = tensor.init;
    if (const auto input = options.inputs.find(tensor.name); input != options.inputs.end() && !options.generatedOnly) {
      init = {.kind = Init::Kind::File, .file = input->second, .origin = {"--input " + tensor.name}};
    }
    inits.push_back(std::move(init));
  }

  // What the user chose comes last, so that it is what aliases hold.
  std::vector<bool> filled(allocations_.size());
  for (const bool chosen : {false, true}) {
    for (size_t i = 0; i < size(); ++i) {
      if ((inits[i].kind != Init::Kind::Default) != chosen) continue;
      if (!chosen && spec.tensors[i].access == Access::Write) continue;
      const bool generated = inits[i].kind == Init::Kind::File && options.generatedOnly;
      initialize(tensors_[i], generated ? Init{} : inits[i], values, options.seed);
      filled[allocationOf_[i]] = true;
    }
  }
  for (size_t i = 0; i < size(); ++i) tensors_[i].initialized = filled[allocationOf_[i]];
}

Tensors Tensors::clone(Sharing sharing) const {
  Tensors copy;
  copy.tensors_ = tensors_;
  copy.allocationOf_ = allocationOf_;
  copy.allocate(sharing);
  copy.copyFrom(*this);
  return copy;
}

void Tensors::copyFrom(const Tensors& other) {
  if (!std::ranges::equal(allocations_, other.allocations_, {}, &Allocation::size, &Allocation::size)) {
    internalError("copying between tensors of different sizes");
  }
  for (size_t i = 0; i < allocations_.size(); ++i) {
    std::copy_n(other.allocations_[i].data(), allocations_[i].size(), allocations_[i].data());
  }
}

std::vector<runtime::Buffer> Tensors::buffers() const {
  std::vector<runtime::Buffer> result;
  result.reserve(size());
  for (const Tensor& tensor : tensors_) {
    result.push_back({tensor.name, tensor.data, tensor.type.bytes(), sizeOf(tensor.type.dtype), tensor.initialized});
  }
  return result;
}

}  // namespace rewarp::port
