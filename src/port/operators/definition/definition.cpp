#include "port/operators/definition/definition.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "port/operators/definition/evaluator.h"
#include "support/strings.h"

namespace rewarp::port::operators {
namespace {

using Kind = Value::Kind;

constexpr size_t kMostCombinations = 10'000;

[[noreturn]] void fail(const Value& builder, std::string_view reason) {
  throw Unreadable(fmt::format("{}(\"{}\"): {}", builder.text, builder.name, reason));
}

std::string dtypeOf(const std::string& enumerator) {
  const std::string name = lowerCase(enumerator.substr(3));
  const std::optional<DataType> known = parseDataType(name);
  return known ? std::string(nameOf(*known)) : name;
}

/// The enumerator that is a method's argument, in lower case.
std::string optionOf(const Value& builder, const std::string& method, size_t position, const char* otherwise) {
  const auto call = builder.calls.find(method);
  if (call == builder.calls.end() || call->second.size() <= position) return otherwise;
  if (call->second[position]->kind != Kind::Symbol) fail(builder, method + " is not given an enumerator");
  return lowerCase(call->second[position]->text);
}

std::string print(const Value& attribute, const Value& value, bool isBool) {
  if (value.isNumber()) return !isBool ? formatNumber(value.number) : value.number != 0 ? "true" : "false";
  if (value.kind == Kind::Text || value.kind == Kind::Symbol) return value.text;
  if (value.kind != Kind::List) fail(attribute, "its default is not understood");
  Strings items;
  for (const Cell& item : value.items) items.push_back(print(attribute, *item, isBool));
  return fmt::format("[{}]", fmt::join(items, ", "));
}

Attribute attributeOf(const Value& builder) {
  static const std::map<std::string, std::string> kTypes{{"Bool", "bool"},
                                                         {"Float", "float"},
                                                         {"Int", "int"},
                                                         {"String", "string"},
                                                         {"ListBool", "list_bool"},
                                                         {"ListFloat", "list_float"},
                                                         {"ListInt", "list_int"},
                                                         {"ListListInt", "list_list_int"}};
  Attribute attribute{.name = builder.name, .isRequired = optionOf(builder, "AttrType", 0, "required") == "required"};
  for (const auto& [method, arguments] : builder.calls) {
    if (method == "AttrType") continue;
    if (!kTypes.contains(method) || !attribute.type.empty()) fail(builder, method + " is not understood here");
    attribute.type = kTypes.at(method);
    if (!arguments.empty()) attribute.defaultValue = print(builder, *arguments[0], method.ends_with("Bool"));
  }
  if (attribute.type.empty()) fail(builder, "it has no type");
  return attribute;
}

/// An operand's types or its formats.
struct Column {
  Strings entries;
  bool isFree = false;  ///< Any of its entries goes with any row of the parallel columns.
  std::optional<size_t> follows;
};

/// Two columns for each operand: its types, then its formats.
Column columnOf(const std::vector<Value>& operands, size_t index) {
  const Value& operand = operands[index / 2];
  const bool isType = index % 2 == 0;
  const std::string mode = optionOf(operand, "Follow", 1, "all");
  if (operand.calls.contains("Follow") && (mode == "all" || mode == (isType ? "dtype" : "format"))) {
    const Cells& arguments = operand.calls.at("Follow");
    for (size_t i = 0; i < index / 2 && !arguments.empty(); ++i) {
      if (operands[i].text == "Input" && operands[i].name == arguments[0]->text) return {.follows = 2 * i + index % 2};
    }
    fail(operand, "it follows no earlier input");
  }
  const std::string parallel = isType ? "DataType" : "Format";
  Column column{.isFree = !operand.calls.contains(parallel)};
  const auto call = operand.calls.find(column.isFree ? parallel + "List" : parallel);
  if (!isType && call == operand.calls.end()) return {{"ND"}, true};
  if (call == operand.calls.end() || call->second.size() != 1 || call->second[0]->items.empty()) {
    fail(operand, fmt::format("it has no list for {}", parallel));
  }
  // Braces around one list copy it.
  const Cells& written = call->second[0]->items;
  const bool isCopy = written.size() == 1 && written[0]->kind == Kind::List && !written[0]->items.empty();
  for (const Cell& item : isCopy ? written[0]->items : written) {
    if (item->kind != Kind::Symbol || !item->text.starts_with(isType ? "DT_" : "FORMAT_")) {
      fail(operand, fmt::format("an entry of {} is not understood", parallel));
    }
    column.entries.push_back(isType ? dtypeOf(item->text) : item->text.substr(std::string_view("FORMAT_").size()));
  }
  return column;
}

std::vector<Combination> combine(const std::vector<Value>& operands, const std::vector<Column>& columns) {
  std::optional<size_t> rows;
  size_t choices = 1;
  for (size_t i = 0; i < columns.size(); ++i) {
    const size_t size = columns[i].entries.size();
    if (columns[i].isFree) choices *= size;
    const bool isParallel = !columns[i].isFree && !columns[i].follows;
    if (isParallel && !rows) rows = size;
    if (isParallel && size != *rows) {
      fail(operands[i / 2], fmt::format("a list of {} stands beside lists of {}", size, *rows));
    }
    if (choices * rows.value_or(1) > kMostCombinations) throw Unreadable("it has too many combinations");
  }
  std::vector<Combination> all;
  std::set<Combination> seen;
  for (size_t number = 0; number < choices * rows.value_or(1); ++number) {
    Combination combination;
    size_t choice = number % choices;
    for (size_t i = 0; i < columns.size(); ++i) {
      const auto& [entries, isFree, follows] = columns[i];
      Strings& side = i % 2 == 0 ? combination.dtypes : combination.formats;
      side.push_back(follows ? side[*follows / 2] : entries[isFree ? choice % entries.size() : number / choices]);
      if (isFree) choice /= entries.size();
    }
    if (seen.insert(combination).second) all.push_back(std::move(combination));
  }
  return all;
}

/// A chip's configuration replaces what it says of an operand, and keeps the rest.
std::vector<Value> operandsOf(const Value& op, const Cells& overrides) {
  std::vector<Value> operands;
  for (const std::string_view direction : {"Input", "Output"}) {
    for (const Cells* cells : {&op.items, &overrides}) {
      for (const Cell& cell : *cells) {
        if (cell->text != direction) continue;
        const auto same = [&](const Value& other) { return other.text == direction && other.name == cell->name; };
        auto operand = std::ranges::find_if(operands, same);
        if (operand == operands.end()) operand = operands.insert(operand, *cell);
        operand->calls.erase("ParamType");
        for (const std::string list : {"DataType", "Format"}) {
          if (cell->calls.contains(list + "List")) operand->calls.erase(list);
          if (cell->calls.contains(list) && cells == &overrides && !cell->calls.contains("Follow") &&
              operand->calls.contains("Follow"))
            fail(*cell, "a chip gives a list to an operand that follows another");
        }
        for (const auto& [method, arguments] : cell->calls) operand->calls[method] = arguments;
      }
    }
  }
  return operands;
}

Variant variantOf(const Value& op, const Cells& overrides, bool isForAiCpu) {
  static const std::set<std::string> kMethods{"ParamType", "DataType",   "DataTypeList",
                                              "Format",    "FormatList", "Follow"};
  const std::vector<Value> operands = operandsOf(op, overrides);
  Variant variant;
  std::vector<Column> columns;
  for (const Value& operand : operands) {
    for (const auto& call : operand.calls) {
      if (!kMethods.contains(call.first)) fail(operand, call.first + " is not understood here");
    }
    const Column types = columns.emplace_back(columnOf(operands, columns.size()));
    columns.push_back(columnOf(operands, columns.size()));
    Strings dtypes = types.follows ? variant.operands[*types.follows / 2].dtypes : Strings();
    for (const std::string& dtype : types.entries) {
      if (std::ranges::count(dtypes, dtype) == 0) dtypes.push_back(dtype);
    }
    variant.operands.push_back(
        {operand.name, operand.text == "Output", optionOf(operand, "ParamType", 0, "required"), std::move(dtypes)});
  }
  if (!isForAiCpu && !operands.empty()) variant.combinations = combine(operands, columns);
  return variant;
}

Definition definitionOf(const Value& op) {
  Definition definition;
  Cells chips;
  for (const Cell& item : op.items) {
    if (item->text == "Attr") definition.attributes.push_back(attributeOf(*item));
    if (item->text == "AICore") chips = item->items;
    definition.isForAiCpu |= item->text == "AICPU";
  }
  definition.isForAiCpu &= chips.empty();
  if (chips.empty()) definition.variants.push_back(variantOf(op, {}, definition.isForAiCpu));
  for (const Cell& chip : chips) {
    const Variant variant = variantOf(op, chip->items, false);
    auto same = std::ranges::find_if(definition.variants, [&](const Variant& other) {
      return other.operands == variant.operands && other.combinations == variant.combinations;
    });
    if (same == definition.variants.end()) same = definition.variants.insert(same, variant);
    same->chips.push_back(chip->name);
  }
  return definition;
}

}  // namespace

std::vector<Definition> readDefinitions(const std::string& file, const FileReader& read) {
  Cursor cursor(file, read);
  const Declarations declarations = findDeclarations(cursor);
  if (declarations.registered.empty()) throw Unreadable("it has no OP_ADD outside macros and conditions");
  std::vector<Definition> definitions;
  for (const std::string& name : declarations.registered) {
    Definition& definition = definitions.emplace_back(definitionOf(*Evaluator(cursor, declarations).construct(name)));
    definition.name = name;
    definition.file = file;
  }
  return definitions;
}

}  // namespace rewarp::port::operators
