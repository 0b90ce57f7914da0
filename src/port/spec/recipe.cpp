#include "port/spec/recipe.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "port/spec/element.h"
#include "port/spec/parts.h"

namespace rewarp::port {
namespace {

using Kind = Node::Kind;
using Fields = std::span<const ir::Field>;

constexpr uint64_t kPointerSize = 8;

uint64_t elementSize(const ir::Field& field) { return field.indirections > 0 ? kPointerSize : sizeOf(*field.element); }

/// Whether a layout's int8 may be a plain `char`, whose sign differs between machines.
bool mayBePlainChar(std::string_view spelling) {
  return spelling.find("signed") == std::string_view::npos && spelling.find("int8") == std::string_view::npos;
}

/// Such as `const uint4*`, which kernels also use to move 16 bytes of any type.
bool pointsToVector(std::string_view spelling) {
  const size_t end = spelling.find_last_not_of(" *", spelling.find('*'));
  for (const std::string_view scalar : {"char", "short", "int", "long", "float", "double", "half", "bfloat16"}) {
    if (end < spelling.size() && spelling.substr(0, end).ends_with(scalar))
      return spelling[end] >= '1' && spelling[end] <= '4';
  }
  return false;
}

void flatten(const Node& node, std::vector<const Node*>& leaves) {
  if (node.kind != Kind::List) return leaves.push_back(&node);
  for (const Node& item : node.items) flatten(item, leaves);
}

class RecipeMaker {
 public:
  RecipeMaker(const std::string& name, const ir::Layout& layout, Spec& spec, std::vector<Recipe>& tables)
      : name_(name), layout_(layout), spec_(spec), tables_(tables) {}

  void bind(Recipe& recipe, const Part& part, const Node& node) {
    if (part.fields.empty()) {
      if (node.kind != Kind::Null && !(node.kind == Kind::Map && node.items.empty())) {
        fail(node, fmt::format("`{}` has no fields that a spec can give", name_), "give it as null");
      }
      return;
    }
    const ir::Field& first = part.fields.front();
    const bool wrapsOne = part.fields.size() == 1 && node.kind == Kind::Text;
    if (part.isField() || wrapsOne) return bindField(recipe, first, node);
    if (node.kind == Kind::Map) return bindMembers(recipe, part, node);
    if (node.kind == Kind::List) return bindInOrder(recipe, part, node);
    if (node.kind == Kind::Null) return;
    if (!spec_.findTensor(node.text)) {
      fail(node, fmt::format("`{}` is a struct or an array, and `{}` is one value", nameOf(part), node.text),
           "give a map of its fields, or a list, under `arguments`");
    }
    bindContents(recipe, part.fields, node);
  }

 private:
  [[noreturn]] static void fail(const Node& node, std::string_view message, std::string fix = {}) {
    node.origin.fail("argument_mismatch", message, std::move(fix));
  }

  std::string nameOf(std::string_view path) const {
    return fmt::format("{}{}{}", name_, path.empty() || path.starts_with('[') ? "" : ".", path);
  }
  std::string nameOf(const Part& part) const { return nameOf(part.fields.front().path.substr(0, part.depth)); }

  /// Such as "`x` is `const float*`".
  std::string describe(const ir::Field& field) const {
    if (field.path.empty() && !layout_.spelling.empty()) return fmt::format("`{}` is `{}`", name_, layout_.spelling);
    return fmt::format("`{}` is `{}{}`", nameOf(field.path), field.element ? rewarp::nameOf(*field.element) : "void",
                       std::string(field.indirections, '*'));
  }

  void bindMembers(Recipe& recipe, const Part& whole, const Node& map) {
    const std::vector<Part> members = whole.parts();
    std::vector<uint64_t> givenOffsets;
    for (const Node& item : map.items) {
      const auto member = std::ranges::find(members, item.name, &Part::name);
      if (member == members.end()) {
        std::vector<std::string_view> known(members.size());
        std::ranges::transform(members, known.begin(), &Part::name);
        fail(item, fmt::format("`{}` has no field `{}`", nameOf(whole), item.name), suggest(item.name, known));
      }
      bind(recipe, *member, item);
      givenOffsets.push_back(member->fields.front().offset);
    }
    // Offsets decide, so that one member of a union stands for all.
    for (const Part& member : members) {
      if (std::ranges::count(givenOffsets, member.fields.front().offset) != 0) continue;
      fail(map, fmt::format("nothing gives the field `{}`", nameOf(member)),
           fmt::format("add `{}: VALUE`", member.name));
    }
  }

  void bindInOrder(Recipe& recipe, const Part& whole, const Node& list) {
    const std::vector<Part> parts = whole.parts();
    const bool isArray = parts.front().isElement();
    if (list.items.size() > parts.size() || (!isArray && list.items.size() < parts.size())) {
      fail(list, fmt::format("`{}` has {} {}, and the list has {}", nameOf(whole), parts.size(),
                             isArray ? "elements" : "fields", list.items.size()));
    }
    for (size_t i = 0; i < list.items.size(); ++i) bind(recipe, parts[i], list.items[i]);
  }

  void bindField(Recipe& recipe, const ir::Field& field, const Node& node) {
    const bool namesTensor = node.kind == Kind::Text && spec_.findTensor(node.text);
    if (mayBeAddress(field) && (namesTensor || node.kind == Kind::Null)) {
      return bindOne(recipe, {.path = field.path, .indirections = 1}, field.offset, node);
    }
    if (field.indirections == 0 && namesTensor) return bindContents(recipe, {&field, 1}, node);
    if (field.count == 1) {
      const bool isListOfOne = node.kind == Kind::List && node.items.size() == 1 && field.indirections < 2;
      return bindOne(recipe, field, field.offset, isListOfOne ? node.items[0] : node);
    }
    if (node.kind == Kind::Null) return;
    if (node.kind != Kind::List)
      fail(node, fmt::format("`{}` is an array of {}", nameOf(field.path), field.count), "give a list");

    // Rows cannot be told apart in a flat field, so a nested list must be whole.
    std::vector<const Node*> leaves;
    for (const Node& item : node.items) field.indirections > 1 ? leaves.push_back(&item) : flatten(item, leaves);
    if (leaves.size() > field.count || (leaves.size() < field.count && leaves.size() != node.items.size())) {
      fail(node,
           fmt::format("`{}` has {} elements, and the list has {}", nameOf(field.path), field.count, leaves.size()));
    }
    for (size_t i = 0; i < leaves.size(); ++i)
      bindOne(recipe, field, field.offset + i * elementSize(field), *leaves[i]);
  }

  void bindOne(Recipe& recipe, const ir::Field& field, uint64_t offset, const Node& node) {
    if (field.indirections == 0) return bindScalar(recipe, field, offset, node);
    if (node.kind == Kind::Null) return;
    if (field.indirections > 1) return bindTable(recipe, field, offset, node);
    const auto [name, elements] = splitPointer(node);
    const std::optional<size_t> tensor = spec_.findTensor(name);
    if (node.kind != Kind::Text || !tensor) {
      std::vector<std::string_view> known(spec_.tensors.size());
      std::ranges::transform(spec_.tensors, known.begin(),
                             [](const TensorSpec& t) -> std::string_view { return t.name; });
      const bool isMisspelt = isIdentifier(name) && !spec_.findSymbol(name) && !known.empty();
      fail(node, describe(field) + ", a pointer, which takes a tensor or null",
           isMisspelt ? suggest(name, known) : "declare it under `tensors`, with a dtype and a shape");
    }
    checkDtype(field, spec_.tensors[*tensor]);
    const uint64_t size = sizeOf(spec_.tensors[*tensor].dtype.value_or(DataType::UInt8));
    recipe.tensors.push_back({offset, *tensor, elements * size, node.origin});
  }

  /// `x + 16` is the tensor's name and a count of elements.
  static std::pair<std::string, uint64_t> splitPointer(const Node& node) {
    constexpr int64_t kMostElements = int64_t{1} << 60;
    std::string text = node.text;
    const size_t plus = text.find('+');
    if (plus == std::string::npos) return {text, 0};
    const std::optional<Number> number = parseNumber(text.erase(0, text.find_first_not_of(' ', plus + 1)));
    const int64_t elements = toInteger(number.value_or(-1)).value_or(-1);
    if (elements < 0 || elements > kMostElements) fail(node, "only a count of elements may be added to a tensor");
    text = node.text.substr(0, plus);
    return {text.erase(text.find_last_not_of(' ') + 1), elements};
  }

  void bindScalar(Recipe& recipe, const ir::Field& field, uint64_t offset, const Node& node) {
    if (node.kind != Kind::Text) fail(node, describe(field) + ", which takes a number");
    const std::optional<size_t> symbol = spec_.findSymbol(node.text);
    Expression value = symbol ? Expression::symbol(spec_.declareSymbol(node.text, {}), node.text, node.origin)
                              : spec_.parseExpression(node.text, node.origin);
    if (isFloat(*field.element)) spec_.requireNoDivision(value);
    const bool eitherSign = layout_.spelling.empty() ? isSignedInteger(*field.element) : isPlainChar(field);
    recipe.scalars.push_back({offset, *field.element, std::move(value), eitherSign, nameOf(field.path)});
  }

  void bindTable(Recipe& recipe, const ir::Field& field, uint64_t offset, const Node& list) {
    if (list.kind != Kind::List) {
      fail(list, describe(field) + ", an array of pointers", "give a list of tensors under `arguments`");
    }
    ir::Field entry = field;
    --entry.indirections;
    Recipe table{.name = nameOf(field.path), .size = list.items.size() * kPointerSize};
    for (size_t i = 0; i < list.items.size(); ++i) {
      entry.path = fmt::format("{}[{}]", field.path, i);
      bindOne(table, entry, i * kPointerSize, list.items[i]);
    }
    recipe.tables.push_back({offset, tables_.size()});
    tables_.push_back(std::move(table));
  }

  void bindContents(Recipe& recipe, Fields fields, const Node& node) {
    const size_t tensor = *spec_.findTensor(node.text);
    uint64_t end = 0;
    for (const ir::Field& field : fields) {
      if (field.indirections > 0) fail(node, describe(field) + ", which a tensor's elements cannot give");
      end = std::max(end, field.offset + field.count * elementSize(field));
    }
    const auto alike = [&](const ir::Field& field) { return field.element == fields.front().element; };
    if (std::ranges::all_of(fields, alike)) checkDtype(fields.front(), spec_.tensors[tensor]);
    const bool isWhole = fields.size() == layout_.fields.size();
    const uint64_t start = isWhole ? 0 : fields.front().offset;
    recipe.contents.push_back({start, (isWhole ? recipe.size : end) - start, tensor, node.origin});
  }

  /// A layout with no spelling, as from PTX, knows sizes and not types.
  bool isUntyped(const ir::Field& field, DataType size) const {
    return layout_.spelling.empty() && field.indirections == 0 && field.element == size;
  }
  bool mayBeAddress(const ir::Field& field) const { return field.count == 1 && isUntyped(field, DataType::Int64); }

  bool isPlainChar(const ir::Field& field) const {
    return field.element == DataType::Int8 && mayBePlainChar(layout_.spelling);
  }

  void checkDtype(const ir::Field& field, const TensorSpec& tensor) {
    if (!field.element || !tensor.dtype || field.element == tensor.dtype) return;
    if (isUntyped(field, DataType::Int8) || (tensor.dtype == DataType::UInt8 && isPlainChar(field))) return;
    // CUDA's own storage type for fp8 is unsigned char.
    if (numpyTypeOf(*tensor.dtype) == DataType::UInt8 && field.element == DataType::UInt8) return;
    if ((tensor.dtype == DataType::Bool || tensor.encoding == Encoding::Float4) && sizeOf(*field.element) == 1) return;
    Diagnostic diagnostic = tensor.origin.diagnostic(
        "dtype_mismatch",
        fmt::format("its dtype is {}, but the kernel's {}", rewarp::nameOf(*tensor.dtype), describe(field)),
        fmt::format("write `dtype: {}`", rewarp::nameOf(*field.element)));
    if (field.indirections == 0 || !pointsToVector(layout_.spelling)) throw Error(Failure::BadInput, diagnostic);
    diagnostic.severity = Severity::Warning;
    diagnostic.suggestedFix += ", unless the kernel uses the vector only to move bytes";
    spec_.warnings.push_back(std::move(diagnostic));
  }

  const std::string& name_;
  const ir::Layout& layout_;
  Spec& spec_;
  std::vector<Recipe>& tables_;
};

}  // namespace

bool Recipe::Scalar::holds(Number number) const {
  const Number wrapped = number + 2 * lowestOf(type);
  return fits(number, type) || (eitherSign && wrapped < 0 && fits(wrapped, type));
}

void Recipe::Scalar::store(const SymbolValues& values, std::byte* object) const {
  const Number number = value.evaluate(values);
  if (!holds(number)) {
    value.origin().fail("bad_value", fmt::format("`{}` is {} in the kernel, which cannot hold {}", name, nameOf(type),
                                                 formatNumber(number)));
  }
  storeNumber(eitherSign && number > highestOf(type) ? number + 2 * lowestOf(type) : number, type, object + offset);
}

Recipe makeRecipe(const std::string& name, const ir::Layout& layout, uint64_t size, const Node& argument, Spec& spec,
                  std::vector<Recipe>& tables) {
  Recipe recipe{.name = name, .size = size};
  RecipeMaker(name, layout, spec, tables).bind(recipe, {layout.fields}, argument);
  return recipe;
}

}  // namespace rewarp::port
