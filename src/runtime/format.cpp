#include "runtime/format.h"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <optional>
#include <string_view>

#include "support/rounding.h"

namespace rewarp::runtime {
namespace {

/// Bounds widths and precisions, and so the memory that one conversion takes.
constexpr int kMaxField = 1 << 16;

class Formatter {
 public:
  Formatter(std::string_view format, uint64_t arguments, const MemoryReader& read)
      : rest_(format), arguments_(arguments), read_(read) {}

  std::string run() {
    std::string text;
    while (!rest_.empty()) {
      const std::string_view start = rest_;
      const std::optional<std::string> converted = take(1) == "%" ? conversion() : std::nullopt;
      text += converted ? *converted : start.substr(0, start.size() - rest_.size());
    }
    return text;
  }

 private:
  std::string_view take(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view takeAll(std::string_view characters) { return take(rest_.find_first_not_of(characters)); }
  bool accept(char character) { return rest_.starts_with(character) && !take(1).empty(); }

  template <typename T>
  std::optional<T> argument() {
    const uint64_t at = roundUp(offset_, sizeof(T));
    offset_ = at + sizeof(T);
    T value{};
    if (arguments_ == 0 || !read_(arguments_ + at, std::as_writable_bytes(std::span(&value, 1)))) return std::nullopt;
    return value;
  }

  int field() {
    if (accept('*')) return std::clamp(argument<int32_t>().value_or(0), -kMaxField, kMaxField);
    const std::string_view digits = takeAll("0123456789");
    int value = digits.empty() ? 0 : kMaxField;
    std::from_chars(digits.data(), digits.data() + digits.size(), value);
    return std::min(value, kMaxField);
  }

  std::optional<std::string> conversion() {
    flags_ = takeAll("-+ #0");
    width_ = field();
    precision_ = accept('.') ? field() : -1;
    const std::string length(takeAll("hljztL"));
    if (rest_.empty()) return std::nullopt;
    const char kind = take(1).front();
    if (kind == '%') return "%";
    if (kind == 'c') return render("c", argument<int32_t>());
    if (kind == 's') return string();
    if (kind == 'p' || kind == 'n') {
      const auto address = argument<uint64_t>();
      return kind == 'p' && address ? render("p", std::optional(reinterpret_cast<void*>(*address))) : std::nullopt;
    }
    if (std::string_view("aAeEfFgG").find(kind) != std::string_view::npos) return render({kind}, argument<double>());
    if (std::string_view("diouxX").find(kind) == std::string_view::npos) return std::nullopt;
    if (length.empty() || length == "h" || length == "hh") return render(length + kind, argument<int32_t>());
    return render(std::string("ll") + kind, argument<long long>());
  }

  std::optional<std::string> string() {
    const auto address = argument<uint64_t>();
    if (!address) return std::nullopt;
    const std::string text =
        *address == 0 ? "(null)" : readString(*address, read_, precision_ < 0 ? SIZE_MAX : precision_);
    return render("s", std::optional(text.c_str()));
  }

  /// The C library sees only a format built here, whose one conversion matches T.
  template <typename T>
  std::optional<std::string> render(const std::string& conversion, std::optional<T> value) const {
    if (!value) return std::nullopt;
    const std::string format = "%" + flags_ + "*.*" + conversion;
    std::string text(std::max(0, std::snprintf(nullptr, 0, format.c_str(), width_, precision_, *value)), '\0');
    std::snprintf(text.data(), text.size() + 1, format.c_str(), width_, precision_, *value);
    return text;
  }

  std::string_view rest_;
  uint64_t arguments_;
  const MemoryReader& read_;
  uint64_t offset_ = 0;
  std::string flags_;
  int width_ = 0;
  int precision_ = -1;
};

}  // namespace

std::string readString(uint64_t address, const MemoryReader& read, size_t limit) {
  std::string text;
  std::byte next{};
  while (text.size() < limit && read(address + text.size(), {&next, 1}) && next != std::byte{0}) {
    text += static_cast<char>(next);
  }
  return text;
}

std::string formatPrintf(uint64_t format, uint64_t arguments, const MemoryReader& read) {
  if (format == 0) return {};
  return Formatter(readString(format, read), arguments, read).run();
}

std::string formatPrintf(const char* format, const std::byte* arguments) {
  const auto read = [](uint64_t address, std::span<std::byte> bytes) {
    std::memcpy(bytes.data(), reinterpret_cast<const void*>(address), bytes.size());
    return true;
  };
  return formatPrintf(reinterpret_cast<uint64_t>(format), reinterpret_cast<uint64_t>(arguments), read);
}

}  // namespace rewarp::runtime
