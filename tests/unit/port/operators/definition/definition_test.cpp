#include "port/operators/definition/definition.h"

#include <gmock/gmock.h>

#include <map>

namespace rewarp::port::operators {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

Definition read(const std::string& body, const std::string& before = "", const std::string& header = "") {
  const std::map<std::string, std::string> files{
      {"op/op_host/probe_def.cpp", "#include \"../../shared.h\"\n#include \"register/op_def_registry.h\"\n" + before +
                                       "\nnamespace ops { class Probe : public OpDef { public:\n"
                                       "explicit Probe(const char* name) : OpDef(name) {" +
                                       body + "}};\nOP_ADD(Probe); }"},
      {"shared.h", "#ifndef SHARED_H\n#define SHARED_H\n" + header + "\n#endif\n"}};
  return readDefinitions("op/op_host/probe_def.cpp",
                         [&](const std::string& path) {
                           return files.contains(path) ? std::optional(files.at(path)) : std::nullopt;
                         })
      .at(0);
}

Strings rowsOf(const Variant& variant) {
  Strings rows;
  for (const auto& [dtypes, formats] : variant.combinations) {
    std::string& row = rows.emplace_back();
    for (size_t i = 0; i < dtypes.size(); ++i)
      row += (i == 0 ? "" : " ") + dtypes[i] + (formats[i] == "ND" ? "" : "/" + formats[i]);
  }
  return rows;
}

TEST(Definition, HasParallelListsAsCombinations) {
  const Definition definition = read(R"(
    this->Input("x").DataType({ge::DT_FLOAT16, ge::DT_BF16}).Format({ge::FORMAT_ND, ge::FORMAT_NCHW});
    // this->Input("gone").DataType({ge::DT_INT8});
    Input("w").ParamType(OPTIONAL).DataType({ge::DT_FLOAT, /* ge::DT_INT8, */ ge::DT_BF16,});
    this->Output("y").Follow("x");
    this->AICore().SetTiling(optiling::Elsewhere).AddConfig("a").AddConfig("b");)");
  ASSERT_EQ(definition.variants.size(), 1);
  EXPECT_THAT(definition.variants[0].chips, ElementsAre("a", "b"));
  EXPECT_EQ(definition.variants[0].operands[1].presence, "optional");
  EXPECT_THAT(rowsOf(definition.variants[0]),
              ElementsAre("float16 float32 float16", "bfloat16/NCHW bfloat16 bfloat16/NCHW"));
}

TEST(Definition, CrossesFreeListsWithTheRows) {
  const Definition definition = read(R"(
    Input("x").DataType({DT_FLOAT, DT_INT8}).FormatList({FORMAT_ND});
    Input("i").DataTypeList({DT_INT32, DT_INT64});
    Output("y").Follow("i", FollowType::DTYPE);)");
  EXPECT_THAT(rowsOf(definition.variants[0]),
              ElementsAre("float32 int32 int32", "float32 int64 int64", "int8 int32 int32", "int8 int64 int64"));
}

TEST(Definition, GivesEachChipItsConfigurationAsItWasThen) {
  const Definition definition = read(R"(
    Input("x").DataType({DT_FLOAT}); Output("y").DataType({DT_FLOAT});
    OpAICoreConfig config;
    AICore().AddConfig("old", config);
    config.Input("x").DataType({DT_BF16});
    AICore().AddConfig("new", config);)");
  ASSERT_EQ(definition.variants.size(), 2);
  EXPECT_THAT(rowsOf(definition.variants[0]), ElementsAre("float32 float32"));
  EXPECT_THAT(rowsOf(definition.variants[1]), ElementsAre("bfloat16 float32"));
}

TEST(Definition, FollowsConstantsHelpersAndLoops) {
  const Definition definition = read(R"(
    std::vector<ge::DataType> wide;
    std::for_each(kTypes.cbegin(), kTypes.cend(), [&wide](ge::DataType t) { wide.push_back(widen(t)); });
    std::vector<ge::Format> formats(kTypes.size(), ge::FORMAT_ND);
    const char* names[] = {"a", "b"};
    for (auto n : names) Input(n).DataType(kTypes).Format({formats});
    auto add = [this](const char* n, const std::vector<ge::DataType>& types) { this->Output(n).DataType(types); };
    for (size_t i = 0; i < 3; ++i) { if (i == 0 || i > 1) continue; else add("y", wide); }
    Output("z").DataType(kByChip.find("new")->second);
    Output("m").DataType(BOTH);
    Attr("epsilon").AttrType(OPTIONAL).Float(kEpsilon);
    Attr("axes").ListInt({-1, 7 / 2});
    Attr("keep").Bool();)",
                                     R"(
    #define BOTH {ge::DT_BOOL, \
                  ge::DT_UINT8}
    static const std::vector<ge::DataType> kTypes{ge::DT_FLOAT16, ge::DT_INT8};
    const std::map<std::string, std::vector<ge::DataType>> kByChip = {{"old", {}}, {"new", {DT_DOUBLE, DT_INT4}}};
    constexpr float kEpsilon = 0.25f;)",
                                     R"(
    inline ge::DataType widen(ge::DataType t) {
      switch (t) { case ge::DT_BF16: case ge::DT_FLOAT16: return ge::DT_FLOAT; default: break; }
      return ge::DT_INT64;
    })");
  EXPECT_THAT(rowsOf(definition.variants[0]),
              ElementsAre("float16 float16 float32 float64 bool", "int8 int8 int64 int4 uint8"));
  ASSERT_EQ(definition.attributes.size(), 3);
  EXPECT_EQ(definition.attributes[0].defaultValue, "0.25");
  EXPECT_FALSE(definition.attributes[0].isRequired);
  EXPECT_EQ(definition.attributes[1].defaultValue, "[-1, 3]");
  EXPECT_EQ(definition.attributes[2].defaultValue, std::nullopt);
}

TEST(Definition, ClaimsNoCombinationsForTheAiCpu) {
  const Definition definition = read(R"(
    Input("x").DataType({DT_FLOAT, DT_INT8}); Output("y").DataType({DT_BOOL}); AICPU().UserDefined(true);)");
  EXPECT_TRUE(definition.isForAiCpu);
  EXPECT_THAT(definition.variants[0].operands[0].dtypes, ElementsAre("float32", "int8"));
  EXPECT_THAT(definition.variants[0].combinations, ElementsAre());
}

TEST(Definition, IsNeverGuessed) {
  const std::pair<std::string, std::string> cases[] = {
      {R"(Input("x").DataType(kElsewhere);)", "`kElsewhere` has no definition"},
      {R"(Input("x").DataType({DT_FLOAT}); addMore(*this);)", "`addMore` has no definition"},
      {R"(Input("x").DataType({DT_FLOAT, DT_INT8}); Output("y").DataType({DT_FLOAT});)", "a list of 1 stands beside"},
      {R"(Input("x").DataType({DT_FLOAT}).Novel(1);)", "Novel is not understood"},
      {R"(Output("y").Follow("x");)", "follows no earlier input"},
      {"\n#ifdef NEW\nAICore().AddConfig(\"new\");\n#endif\n", "line 6: it depends on a condition"},
      {"while (true) {}", "`while` has no definition"},
      {"for (int i = 0; i < 1;) {}", "too many steps"},
      {"std::vector<int> v(1000000000000, 0);", "too many steps"},
      {"Probe(name);", "nested too deeply"},
      {"int n = " + std::string(5000, '(') + "1" + std::string(5000, ')') + ";", "nested too deeply"},
      {"/*", "ends too soon"},
  };
  for (const auto& entry : cases) {
    EXPECT_THAT([&] { read(entry.first); }, ThrowsMessage<Unreadable>(HasSubstr(entry.second))) << entry.first;
  }
}

}  // namespace
}  // namespace rewarp::port::operators
