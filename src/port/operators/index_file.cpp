#include "port/operators/index_file.h"

#include <fmt/format.h>

#include <algorithm>

#include "port/session/json_values.h"
#include "port/spec/number.h"
#include "support/files.h"

namespace rewarp::port::operators {
namespace {

namespace fs = std::filesystem;

constexpr const char* kReindex = "run `rewarp library index`";

template <typename Convert>
auto vectorOf(const Json& array, const Convert& convert) {
  std::vector<decltype(convert(array))> items;
  for (const Json& item : array) items.push_back(convert(item));
  return items;
}

Json jsonOf(const Node& node, bool isRank = false) {
  isRank |= node.name == "rank";
  if (node.kind == Node::Kind::Null) return {};
  if (node.kind == Node::Kind::Text)
    return isRank ? orNull(toInteger(parseNumber(node.text).value_or(0))) : Json(node.text);
  if (node.kind == Node::Kind::List) return arrayOf(node.items, [&](const Node& item) { return jsonOf(item, isRank); });
  Json object = Json::object();
  for (const Node& item : node.items) object[item.name] = jsonOf(item);
  return object;
}

Json jsonOf(const Source& source) {
  return {{"id", source.id},
          {"kind", "local_git"},
          {"path", source.folder.string()},
          {"revision", source.revision},
          {"license", source.license},
          {"license_file", source.licenseFile},
          {"checksum", {{"algorithm", "sha256"}, {"file", source.checksumFile}, {"value", source.checksum}}}};
}

Json jsonOf(const Variant& variant) {
  const auto operand = [](const Operand& it) -> Json {
    return {{"name", it.name},
            {"direction", it.isOutput ? "output" : "input"},
            {"presence", it.presence},
            {"dtypes", it.dtypes}};
  };
  const auto combination = [](const Combination& it) -> Json {
    return {{"dtypes", it.dtypes}, {"formats", it.formats}};
  };
  return {{"chips", variant.chips},
          {"operands", arrayOf(variant.operands, operand)},
          {"combinations", arrayOf(variant.combinations, combination)}};
}

Variant variantOf(const Json& json) {
  const auto operand = [](const Json& it) {
    return Operand{it.at("name"), it.at("direction") == "output", it.at("presence"), it.at("dtypes")};
  };
  const auto combination = [](const Json& it) { return Combination{it.at("dtypes"), it.at("formats")}; };
  Variant variant{json.at("chips"), vectorOf(json.at("operands"), operand),
                  vectorOf(json.at("combinations"), combination)};
  for (const auto& [dtypes, formats] : variant.combinations) {
    if (dtypes.size() != variant.operands.size() || formats.size() != dtypes.size())
      throw Unreadable("a combination is cut short");
  }
  return variant;
}

Json jsonOf(const Definition& definition) {
  const auto attribute = [](const Attribute& it) -> Json {
    return {{"name", it.name}, {"type", it.type}, {"required", it.isRequired}, {"default", orNull(it.defaultValue)}};
  };
  return {{"name", definition.name},
          {"file", definition.file},
          {"engine", definition.isForAiCpu ? "aicpu" : "aicore"},
          {"attributes", arrayOf(definition.attributes, attribute)},
          {"variants", arrayOf(definition.variants, [](const Variant& it) { return jsonOf(it); })}};
}

Definition definitionOf(const Json& json) {
  const auto attribute = [](const Json& it) {
    Attribute read{it.at("name"), it.at("type"), it.at("required")};
    if (!it.at("default").is_null()) read.defaultValue = it.at("default").get<std::string>();
    return read;
  };
  if (json.at("variants").empty()) throw Unreadable("a definition is empty");
  return {json.at("name"), json.at("file"), json.at("engine") == "aicpu", vectorOf(json.at("attributes"), attribute),
          vectorOf(json.at("variants"), variantOf)};
}

Json jsonOf(const Index& index, const Operator& op) {
  const HotEntry* entry = index.entryOf(op);
  const Node* signature = entry != nullptr ? entry->node.find("contract_signature") : nullptr;
  return {{"op", op.name},
          {"aliases", op.aliases},
          {"interfaces", op.interfaces},
          {"family", entry != nullptr ? orNull(entry->family) : Json()},
          {"rank", entry != nullptr ? orNull(entry->rank) : Json()},
          {"hotset_entry", orNull(op.hot)},
          {"source", op.source},
          {"source_paths", op.paths},
          {"files_sha256", op.hash},
          {"file_licenses", op.licenses},
          {"contract_signature", signature != nullptr ? jsonOf(*signature) : Json()},
          {"definitions", arrayOf(op.definitions, [](const Definition& it) { return jsonOf(it); })},
          {"unreadable", op.unreadable}};
}

Operator operatorOf(const Json& json, const Lock& lock) {
  Operator op{json.at("op"),
              json.at("aliases"),
              json.at("interfaces"),
              json.at("source"),
              json.at("source_paths"),
              json.at("files_sha256"),
              json.at("file_licenses"),
              vectorOf(json.at("definitions"), definitionOf),
              json.at("unreadable")};
  if (!json.at("hotset_entry").is_null()) op.hot = json.at("hotset_entry").get<size_t>();
  if ((op.hot && *op.hot >= lock.hotset.size()) || std::ranges::count(lock.sources, op.source, &Source::id) == 0 ||
      op.paths.empty()) {
    throw Unreadable("an operator is not of its lock");
  }
  return op;
}

Json resultOf(const Index& index, const Operator& op, const std::string& matchType, const std::string& evidence) {
  const Source& source = index.sourceOf(op);
  Json result = jsonOf(index, op);
  result.erase("hotset_entry");
  result["source"] = jsonOf(source);
  result["match_type"] = matchType;
  result["evidence"] = Strings{
      evidence, fmt::format("{} is at {}, and the operator's files have the indexed hash", source.id, source.revision)};
  return result;
}

Index indexOf(const Json& json, const fs::path& path, const fs::path& givenLock) {
  const Origin origin{.key = path};
  if (json.at("index_version") != kIndexVersion) {
    origin.fail("stale_index",
                fmt::format("the index has format {}, and this rewarp reads format {}", json.at("index_version").dump(),
                            kIndexVersion),
                kReindex);
  }
  fs::path lock = givenLock;
  if (lock.empty()) {
    lock = fs::proximate(fs::canonical(path).parent_path() / json.at("lock").at("path").get<std::string>());
    if (!fs::exists(lock)) {
      origin.fail("stale_index", fmt::format("the index is stale: its lock, '{}', is gone", lock.string()),
                  "name the lock with --lock");
    }
  }
  Index index{loadLock(lock)};
  if (json.at("lock").at("sha256") != index.lock.hash) {
    origin.fail("stale_index",
                fmt::format("the index is stale: it was not made from '{}' as that is now", lock.string()), kReindex);
  }
  index.operators = vectorOf(json.at("operators"), [&](const Json& it) { return operatorOf(it, index.lock); });
  index.excluded = vectorOf(json.at("excluded"), [](const Json& it) {
    return Exclusion{it.at("source"), it.at("path"), it.at("file"), it.at("license")};
  });
  return index;
}

}  // namespace

Json summaryOf(const Index& index) {
  Json unreadable = Json::array();
  for (const Operator& op : index.operators) {
    for (const auto& [file, reason] : op.unreadable)
      unreadable.push_back({{"source", op.source}, {"file", file}, {"reason", reason}});
  }
  const auto exclusion = [](const Exclusion& it) -> Json {
    return {{"source", it.source}, {"path", it.path}, {"file", it.file}, {"license", it.license}};
  };
  return {{"sources", arrayOf(index.lock.sources, [](const Source& it) { return jsonOf(it); })},
          {"operator_count", index.operators.size()},
          {"hotset_count", index.lock.hotset.size()},
          {"definitions_read", index.filesRead},
          {"definitions_found", index.filesRead + index.filesUnreadable},
          {"unreadable", unreadable},
          {"excluded", arrayOf(index.excluded, exclusion)}};
}

void saveIndex(const Index& index, const fs::path& path) {
  const fs::path lock = fs::weakly_canonical(fs::absolute(index.lock.path).parent_path()) / index.lock.path.filename();
  const fs::path folder = fs::weakly_canonical(fs::absolute(path)).parent_path();
  Json json{{"index_version", kIndexVersion},
            {"lock", {{"path", lock.lexically_relative(folder).string()}, {"sha256", index.lock.hash}}}};
  json.update(summaryOf(index));
  json["operators"] = arrayOf(index.operators, [&](const Operator& op) { return jsonOf(index, op); });
  createDirectories(path.parent_path());
  writeFile(path, json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n");
}

Index loadIndex(const fs::path& path, const fs::path& lock) {
  const auto refuse = [&] {
    return Error(Failure::BadInput,
                 Origin{.key = path}.diagnostic("bad_index", "this is not a whole index of rewarp's", kReindex));
  };
  try {
    return indexOf(Json::parse(readFile(path)), path, lock);
  } catch (const Json::exception&) {
    throw refuse();
  } catch (const Unreadable&) {
    throw refuse();
  }
}

Json toJson(const Index& index, const Found& found) {
  return resultOf(index, *found.op, found.matchType,
                  fmt::format("the name is `{}`, but for case and punctuation", found.name));
}

Json toJson(const Index& index, const Candidate& candidate) {
  Json result = resultOf(index, *candidate.op, candidate.isByFormula ? "formula" : "contract_signature",
                         candidate.isByFormula ? "the proved expression is the signature's formula over the reals"
                                               : "the proved intent is the signature's");
  result["chips"] = candidate.chips;
  result["arguments"] =
      arrayOf(candidate.arguments, [](const auto& it) { return Json{{"name", it.first}, {"value", it.second}}; });
  result["differences"] = candidate.differences;
  result["obstacles"] = candidate.obstacles;
  return result;
}

}  // namespace rewarp::port::operators
