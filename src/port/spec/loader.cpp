#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "port/spec/node_values.h"
#include "port/spec/spec.h"

namespace rewarp::port {
namespace {

using Kind = Node::Kind;

double toleranceOf(const Node& node) {
  const std::optional<Number> number = parseNumber(textOf(node, "a number"));
  if (!number || !std::isfinite(*number) || *number < 0) node.mismatch("a finite number that is not negative");
  return static_cast<double>(*number);
}

std::pair<DataType, Encoding> dtypeOf(const Node& node) {
  std::string_view name = textOf(node, "a dtype");
  for (const std::string_view module : {"torch.", "numpy.", "np."}) {
    if (name.starts_with(module)) name.remove_prefix(module.size());
  }
  if (const auto dtype = parseDataType(name)) return {*dtype, Encoding::Plain};
  if (name == "tfloat32" || name == "tf32") return {DataType::Float32, Encoding::TFloat32};
  if (name == "float4_e2m1fn" || name == "fp4" || name == "e2m1") return {DataType::UInt8, Encoding::Float4};
  Names known = {"tfloat32", "float4_e2m1fn"};
  for (int i = 0; i <= static_cast<int>(DataType::Float8E5M2); ++i) known.push_back(nameOf(static_cast<DataType>(i)));
  node.mismatch("a dtype that rewarp knows", suggest(name, known));
}

Assumption assumptionOf(const Node& node, size_t index) {
  Assumption assumption{.id = fmt::format("assumption_{}", index + 1)};
  if (node.kind == Kind::Text) assumption.text = node.text;
  if (const Node* id = given(node, "id")) assumption.id = textOf(*id);
  if (const Node* text = given(node, "text")) assumption.text = textOf(*text);
  if (const Node* source = given(node, "source")) assumption.source = textOf(*source);
  if (const Node* flag = given(node, "can_validate")) assumption.canValidate = flagOf(*flag);
  if (const Node* uses = given(node, "required_for")) {
    for (const Node& use : listOf(*uses)) assumption.requiredFor.push_back(textOf(use));
  }
  return assumption;
}

class Loader {
 public:
  explicit Loader(const std::filesystem::path& path) { spec_.path = path; }

  Spec load(const Node& root) && {
    if (root.kind != Kind::Map) root.mismatch("a spec, which is a map with keys such as `launch` and `tensors`");
    expectMap(root, {"version", "source", "entry", "black_box", "launch", "symbols", "tensors", "arguments",
                     "assumptions", "verification"});
    spec_.launch.origin = {"launch", root.origin.location};
    if (const Node* node = given(root, "version"); node != nullptr && parseNumber(textOf(*node, "1")) != 1) {
      node->mismatch("1, the only version there is");
    }
    readKernelName(root);
    if (const Node* node = given(root, "source")) readSource(*node);
    if (const Node* node = given(root, "symbols")) readSymbols(*node);
    if (const Node* node = given(root, "launch")) readLaunch(*node);
    if (const Node* node = given(root, "tensors")) {
      for (const Node& tensor : entriesOf(*node, "a map of names to tensors")) readTensor(tensor);
    }
    if (const Node* node = given(root, "arguments")) {
      spec_.arguments =
          node->kind == Kind::List ? node->items : entriesOf(*node, "a map of names to values, or a list");
    }
    if (const Node* node = given(root, "assumptions")) readAssumptions(*node);
    if (const Node* node = given(root, "verification")) readVerification(*node);
    return std::move(spec_);
  }

 private:
  void expectMap(const Node& node, const Names& keys) { checkKeys(node, keys, spec_.warnings); }

  std::filesystem::path pathOf(const Node& node) const { return spec_.path.parent_path() / textOf(node, "a path"); }

  Expression expressionOf(const Node& node) {
    return spec_.parseExpression(textOf(node, "a number or an expression"), node.origin);
  }

  std::vector<Expression> expressionsOf(const Node& node) {
    std::vector<Expression> result;
    for (const Node& item : listOf(node)) result.push_back(expressionOf(item));
    return result;
  }

  /// These two keys may stand at the top or in `source`.
  void readKernelName(const Node& map) {
    SourceSpec& source = spec_.source;
    if (const Node* node = given(map, "black_box")) source.blackBox = flagOf(*node);
    const Node* entry = given(map, "entry");
    if (entry == nullptr) return;
    const std::string& name = textOf(*entry, "a kernel's name");
    if (std::ranges::count(name, '<') > std::ranges::count(name, '>')) {
      entry->mismatch("a `>` for each `<`", "put the name in quotes: inside { }, a comma ends it");
    }
    if (!source.entry.empty() && source.entry != name) {
      entry->origin.fail(
          "bad_spec", fmt::format("`{}` differs from the `entry` on line {}", name, source.entryOrigin.location.line));
    }
    source.entry = name;
    source.entryOrigin = entry->origin;
  }

  void readSource(const Node& map) {
    readKernelName(map);
    expectMap(map, {"files", "entry", "include_dirs", "defines", "black_box", "inline_extension"});
    SourceSpec& source = spec_.source;
    if (const Node* node = given(map, "files")) {
      for (const Node& file : listOf(*node)) source.files.push_back(pathOf(file));
    }
    if (const Node* node = given(map, "include_dirs")) {
      for (const Node& folder : listOf(*node)) source.includeDirs.push_back(pathOf(folder));
    }
    if (const Node* node = given(map, "defines")) {
      for (const Node& define : node->kind == Kind::Map ? node->items : listOf(*node)) readDefine(define, node->kind);
    }
  }

  void readDefine(const Node& node, Kind container) {
    std::string define = container == Kind::Map ? node.name : textOf(node, "NAME or NAME=VALUE");
    if (container == Kind::Map && node.kind != Kind::Null) define += "=" + textOf(node, "the macro's text");
    if (!isIdentifier(define.substr(0, define.find_first_of("=("))) || define.find('\n') != std::string::npos) {
      node.origin.fail("bad_spec", "expected a macro's name, and its text on one line");
    }
    spec_.source.defines.push_back(std::move(define));
  }

  void readSymbols(const Node& map) {
    for (const Node& node : entriesOf(map, "a map of names to numbers")) spec_.declareSymbol(node.name, node.origin);
    for (size_t i = 0; i < map.items.size(); ++i) {
      const Node& node = map.items[i];
      if (!isIdentifier(node.name)) {
        node.origin.fail("bad_spec", "this is not a name for a symbol",
                         "write `name: value`, with a space after the colon and no comma in the number");
      }
      if (node.kind == Kind::Null) continue;
      Expression definition = expressionOf(node);
      spec_.symbols[i].definition = std::move(definition);
      spec_.requireNoCycle(i);
    }
  }

  std::vector<Expression> readExtents(const Node& node) {
    std::vector<Expression> extents = expressionsOf(node);
    if (extents.empty() || extents.size() > 3) node.mismatch("one to three extents");
    return extents;
  }

  void readLaunch(const Node& map) {
    expectMap(map, {"grid", "block", "shared_memory", "stream"});
    LaunchSpec& launch = spec_.launch;
    launch.origin = map.origin;
    if (const Node* node = given(map, "grid")) launch.grid = readExtents(*node);
    if (const Node* node = given(map, "block")) launch.block = readExtents(*node);
    if (const Node* node = given(map, "shared_memory")) launch.sharedMemory = expressionOf(*node);
    if (const Node* node = given(map, "stream")) launch.stream = textOf(*node);
  }

  void readTensor(const Node& map) {
    expectMap(map, {"dtype", "shape", "stride", "access", "init", "layout", "alias_group"});
    TensorSpec tensor{.name = map.name, .origin = map.origin};
    if (const Node* node = given(map, "dtype")) std::tie(tensor.dtype, tensor.encoding) = dtypeOf(*node);
    if (const Node* node = given(map, "shape")) tensor.shape = expressionsOf(*node);
    if (const Node* node = given(map, "stride")) {
      tensor.stride = expressionsOf(*node);
      if (tensor.shape && tensor.shape->size() != tensor.stride->size()) {
        node->mismatch(fmt::format("a stride for each of the shape's {} extents", tensor.shape->size()));
      }
    }
    if (const Node* node = given(map, "access")) {
      tensor.access = static_cast<Access>(choose(*node, "read, write or read_write", {"read", "write", "read_write"}));
    }
    if (const Node* node = given(map, "layout")) {
      choose(*node, "a row-major layout, since `stride` gives the others",
             {"contiguous", "row_major", "row_major_contiguous"});
      tensor.layout = node->text;
    }
    if (const Node* node = given(map, "alias_group")) tensor.aliasGroup = textOf(*node, "a name");
    tensor.init.origin = map.origin;
    if (const Node* node = given(map, "init")) tensor.init = readInit(*node);
    if (tensor.encoding == Encoding::Float4 && tensor.shape) packLastExtent(tensor);
    spec_.tensors.push_back(std::move(tensor));
  }

  void packLastExtent(TensorSpec& tensor) {
    if (tensor.shape->empty() || tensor.stride) {
      tensor.origin.fail("bad_spec", "a float4_e2m1fn tensor needs at least one extent, and takes no `stride`");
    }
    const Expression& values = tensor.packedExtent.emplace(tensor.shape->back());
    tensor.shape->back() = spec_.parseExpression(fmt::format("ceil_div({}, 2)", values.text()), values.origin());
  }

  Init readInit(const Node& node) {
    constexpr std::string_view kForms = "zeros, {value: V}, {range: [LOW, HIGH]} or {file: F.npy}";
    if (node.text == "zeros")
      return {.kind = Init::Kind::Value, .values = {Expression::constant(0)}, .origin = node.origin};
    if (node.kind != Kind::Map) node.mismatch(kForms);
    expectMap(node, {"value", "range", "file", "sorted"});

    const Node* value = given(node, "value");
    const Node* range = given(node, "range");
    const Node* file = given(node, "file");
    if (std::ranges::count(std::array{value, range, file}, nullptr) != 2) {
      node.origin.fail("bad_spec", fmt::format("expected exactly one of {}", kForms));
    }
    Init init{.origin = node.origin};
    if (value != nullptr) {
      init.kind = Init::Kind::Value;
      init.values = {expressionOf(*value)};
    } else if (range != nullptr) {
      init.kind = Init::Kind::Range;
      init.values = expressionsOf(*range);
      if (init.values.size() != 2) range->mismatch("[LOW, HIGH]");
    } else {
      init.kind = Init::Kind::File;
      init.file = pathOf(*file);
    }
    if (const Node* sorted = given(node, "sorted")) {
      init.sorted = flagOf(*sorted);
      if (range == nullptr) sorted->origin.fail("bad_spec", "only a `range` can be sorted");
    }
    return init;
  }

  void readAssumptions(const Node& list) {
    for (const Node& node : listOf(list)) {
      if (node.kind != Kind::Text) expectMap(node, {"id", "text", "required_for", "source", "can_validate"});
      spec_.assumptions.push_back(assumptionOf(node, spec_.assumptions.size()));
    }
  }

  void readVerification(const Node& map) {
    expectMap(map, {"reference", "tolerance"});
    VerificationSpec& verification = spec_.verification;
    verification.origin = map.origin;
    if (const Node* node = given(map, "reference")) {
      choose(*node, "golden, gpu or python_harness", {"golden", "gpu", "python_harness"});
      verification.reference = node->text;
    }
    if (const Node* tolerance = given(map, "tolerance")) {
      expectMap(*tolerance, {"atol", "rtol"});
      if (const Node* node = given(*tolerance, "atol")) verification.atol = toleranceOf(*node);
      if (const Node* node = given(*tolerance, "rtol")) verification.rtol = toleranceOf(*node);
    }
  }

  Spec spec_;
};

}  // namespace

Spec specOf(const Node& document, const std::filesystem::path& path) { return Loader(path).load(document); }

}  // namespace rewarp::port
