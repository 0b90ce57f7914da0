#include "port/spec/initialize.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "port/spec/element.h"
#include "port/spec/npy.h"

namespace rewarp::port {
namespace {

/// SplitMix64, whose sequence is the same with every compiler and library.
class Random {
 public:
  Random(uint64_t seed, std::string_view name) : state_(seed) {
    for (const unsigned char letter : name) state_ = next() ^ letter;
    state_ = next();
  }

  uint64_t next() {
    uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

 private:
  uint64_t state_;
};

/// From `low` up to, and without, `high`.
struct Range {
  Number low;
  Number high;
  bool sorted = false;
  Origin origin;

  [[noreturn]] void fail(std::string_view problem, DataType dtype) const {
    origin.fail("bad_value",
                fmt::format("the range [{}, {}) {} {}", formatNumber(low), formatNumber(high), problem, nameOf(dtype)));
  }
};

template <typename T>
void drawIntegers(std::span<T> elements, const Range& range, DataType dtype, Random random) {
  if (!fits(range.low, dtype) || !fits(range.high - 1, dtype)) range.fail("is not a range of", dtype);
  // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8 is a number.
  const auto low = static_cast<uint64_t>(static_cast<T>(range.low));
  const auto last = static_cast<uint64_t>(range.high - 1 - range.low);
  const auto width = static_cast<unsigned __int128>(last) + 1;
  for (T& element : elements) element = static_cast<T>(low + static_cast<uint64_t>(random.next() * width >> 64));
  if (range.sorted) std::ranges::sort(elements);
}

template <typename Element>
void drawFloats(std::span<typename Element::Stored> elements, const Range& range, DataType dtype, Random random) {
  using Stored = typename Element::Stored;
  if (range.low < lowestOf(dtype) || range.high > highestOf(dtype)) range.fail("is not a range of", dtype);
  const auto low = static_cast<double>(range.low);
  const auto high = static_cast<double>(range.high);
  const auto inRange = [=](Stored value) { return Element::decode(value) >= low && Element::decode(value) < high; };
  const Stored middle = Element::encode(low / 2 + high / 2);
  const Stored inside = inRange(middle) ? middle : Element::encode(low);
  if (!inRange(inside)) range.fail("holds no", dtype);
  const auto at = [=](double share) {
    const Stored value = Element::encode(low * (1 - share) + high * share);
    return inRange(value) ? value : inside;
  };

  if constexpr (sizeof(Stored) <= 2) {
    // Rounding to so few bits is slow in software, and a table holds about as many values as half has in a range.
    constexpr int kBits = 12;
    std::vector<Stored> levels(1 << kBits);
    for (size_t i = 0; i < levels.size(); ++i) levels[i] = at(static_cast<double>(i) / (1 << kBits));
    for (Stored& element : elements) element = levels[random.next() >> (64 - kBits)];
  } else {
    for (Stored& element : elements) element = at(static_cast<double>(random.next() >> 11) * 0x1p-53);
  }
  if (range.sorted) std::ranges::sort(elements, {}, Element::decode);
}

Range rangeOf(const Init& init, DataType dtype, const SymbolValues& values) {
  if (init.kind != Init::Kind::Range)
    return isFloat(dtype) ? Range{-1, 1} : Range{0, dtype == DataType::Bool ? 2.0 : 100};
  const Range range{init.values[0].evaluate(values), init.values[1].evaluate(values), init.sorted, init.origin};
  if (!(range.low < range.high)) range.fail("is empty, so it holds no", dtype);
  return range;
}

template <typename Element>
void generate(std::span<typename Element::Stored> elements, const Init& init, DataType dtype,
              const SymbolValues& values, Random random) {
  if (init.kind == Init::Kind::Value) {
    const Number value = init.values[0].evaluate(values);
    if (!fits(value, dtype)) {
      init.origin.fail("bad_value", fmt::format("{} cannot hold {}", nameOf(dtype), formatNumber(value)));
    }
    std::ranges::fill(elements, Element::encode(value));
  } else if constexpr (std::is_integral_v<decltype(Element::decode({}))>) {
    drawIntegers(elements, rangeOf(init, dtype, values), dtype, random);
  } else {
    drawFloats<Element>(elements, rangeOf(init, dtype, values), dtype, random);
  }
}

}  // namespace

void initialize(const Tensor& tensor, const Init& init, const SymbolValues& values, uint64_t seed) {
  if (init.kind == Init::Kind::File) return readNpy(init.file, tensor, init.origin);
  const uint64_t count = tensor.type.count();
  if (count == 0) return;
  visitElement(tensor.type.dtype, [&]<typename Element>(Element) {
    using Stored = typename Element::Stored;
    std::vector<Stored> staged(tensor.type.isContiguous() ? 0 : count);
    Stored* elements = staged.empty() ? reinterpret_cast<Stored*>(tensor.data) : staged.data();
    generate<Element>({elements, count}, init, tensor.type.dtype, values, Random(seed, tensor.name));
    if (!staged.empty()) tensor.scatter(reinterpret_cast<const std::byte*>(elements));
  });
}

}  // namespace rewarp::port
