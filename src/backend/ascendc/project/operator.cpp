#include "backend/ascendc/project/operator.h"

#include <algorithm>
#include <set>

#include "support/strings.h"

namespace rewarp::ascendc {
namespace {

constexpr size_t kLongest = 48;

/// Those that a CUDA source may use as names, or that can come from a Program's text.
constexpr std::string_view kReserved =
    " alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char class compl concept const "
    "const_cast consteval constexpr constinit continue decltype default delete do double dynamic_cast else enum errno "
    "explicit export extern false float for friend goto half if inline int linux long main mutable namespace new "
    "noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires return "
    "short signed sizeof static static_assert static_cast std stderr stdin stdout struct switch template this "
    "thread_local throw true try typedef typeid typename typeof union unix unsigned using virtual void volatile while "
    "xor xor_eq as async await def del elif except finally from global import in is lambda nonlocal pass raise with "
    "yield None True False EOF NAN NULL ";

/// An operator's header has its name, and must not hide one of these.
constexpr std::string_view kHeaders =
    " alloca cpu_debug_launch ctype endian features fenv inttypes kernel_operator limits locale math pthread sched "
    "signal stdarg stddef stdint stdio stdlib string strings time unistd wchar ";

std::string identifier(std::string_view name) {
  std::string text;
  for (const char c : name.substr(0, kLongest)) {
    if (isLetter(c) || isDigit(c)) {
      text += c;
    } else if (!text.empty() && text.back() != '_') {
      text += '_';
    }
  }
  if (text.ends_with('_')) text.pop_back();
  if (text.empty()) return "unnamed";
  const bool mayBeMacro = text.size() > 3 && std::ranges::none_of(text, [](char c) { return c >= 'a' && c <= 'z'; });
  const auto isIn = [&](std::string_view list) { return list.find(" " + text + " ") != std::string_view::npos; };
  const bool isTaken = isIn(kReserved) || isIn(kHeaders) || text.ends_with("_t");
  if (isDigit(text.front()) || text.starts_with("cuda_")) text = "the_" + text;
  return mayBeMacro || isTaken ? text + "_arg" : text;
}

}  // namespace

std::vector<std::string> identifiers(std::span<const std::string> names) {
  std::set<std::string> used;
  std::vector<std::string> result;
  result.reserve(names.size());
  for (const std::string& name : names) {
    const std::string base = identifier(name);
    std::string text = base;
    for (int number = 2; !used.insert(text).second; ++number) text = base + "_" + std::to_string(number);
    result.push_back(text);
  }
  return result;
}

}  // namespace rewarp::ascendc
