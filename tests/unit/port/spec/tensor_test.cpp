#include "port/spec/tensor.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <fstream>
#include <numeric>
#include <sstream>

#include "errors.h"
#include "port/spec/npy.h"
#include "support/files.h"

namespace rewarp::port {
namespace {

using namespace std::string_literals;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

Tensors make(const std::string& tensors, const TensorOptions& options = {}) {
  const Spec spec = parseSpec("tensors: {" + tensors + "}");
  return {spec, spec.values(), options};
}

std::vector<double> elementsOf(const Tensor& tensor) {
  std::vector<double> elements(tensor.type.count());
  tensor.read(0, elements);
  return elements;
}

std::string npy(const std::string& header, const std::string& data, char version = 1) {
  return "\x93NUMPY"s + version + '\0' + static_cast<char>(header.size()) + std::string(version == 1 ? 1 : 3, '\0') +
         header + data;
}

TEST(Tensors, DefaultsFillTheirRangeEvenly) {
  for (int i = 0; i <= static_cast<int>(DataType::Float64); ++i) {
    const auto dtype = static_cast<DataType>(i);
    SCOPED_TRACE(nameOf(dtype));
    const Tensors tensors = make(fmt::format("x: {{dtype: {}, shape: [20000]}}", nameOf(dtype)));
    const std::vector<double> elements = elementsOf(tensors[0]);
    const auto [least, most] = std::ranges::minmax(elements);
    const double low = isFloat(dtype) ? -1 : 0;
    const double high = isFloat(dtype) ? 1 : dtype == DataType::Bool ? 1 : 99;
    EXPECT_GE(least, low);
    EXPECT_TRUE(isFloat(dtype) ? most < high : most == high);
    EXPECT_NEAR(most - least, high - low, 0.01);
    EXPECT_NEAR(std::reduce(elements.begin(), elements.end()) / 20000, (low + high) / 2, (high - low) / 50);
    EXPECT_EQ(tensors[0].at(7), elements[7]);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(tensors[0].data) % 256, 0);
  }
}

TEST(Tensors, DependOnTheSeedAndTheNameAlone) {
  const Tensors both = make("x: {dtype: f32, shape: [8]}, y: {dtype: f32, shape: [8]}");
  EXPECT_NE(elementsOf(both[0]), elementsOf(both[1]));
  EXPECT_EQ(elementsOf(both[1]), elementsOf(make("y: {dtype: f32, shape: [4, 2], stride: [1, 7]}")[0]));
  EXPECT_NE(elementsOf(both[1]), elementsOf(make("y: {dtype: f32, shape: [8]}", {.seed = 1})[0]));
}

TEST(Tensors, FollowInit) {
  const Tensors tensors = make(R"(
    a: {dtype: bf16, shape: [3], init: {value: -2.5}}, b: {dtype: u64, shape: [], init: {value: 18446744073709551615}},
    c: {dtype: i8, shape: [5000], init: {range: [-128, 128], sorted: true}},
    d: {dtype: f16, shape: [500], init: {range: [-0.5, 3], sorted: true}},
    e: {dtype: f32, shape: [2], access: write}, f: {dtype: f32, shape: [2], access: write, init: zeros},
    g: {dtype: i32, shape: [0, 4], init: {range: [0, 0]}})");
  EXPECT_THAT(elementsOf(tensors[0]), Each(-2.5));
  EXPECT_EQ(tensors[1].at(0), UINT64_MAX);
  EXPECT_EQ(tensors[2].at(0), -128);
  EXPECT_EQ(tensors[2].at(4999), 127);
  EXPECT_TRUE(std::ranges::is_sorted(elementsOf(tensors[2])));
  EXPECT_TRUE(std::ranges::is_sorted(elementsOf(tensors[3])));
  EXPECT_LT(tensors[3].at(0), 0);
  EXPECT_FALSE(tensors.buffers()[4].initialized);
  EXPECT_TRUE(tensors.buffers()[5].initialized);
  EXPECT_EQ(tensors.buffers()[6].size, 0);
}

TEST(Tensors, Refuse) {
  const std::pair<const char*, const char*> cases[] = {
      {"dtype: f32, shape: [2 - 3]", "tensors.x.shape[0]: `2 - 3` is -1, and must be at least 0"},
      {"dtype: f32, shape: [1.5]", "not a 64-bit integer"},
      {"dtype: f32, shape: [4294967296, 4294967296]", "its size overflows 64 bits"},
      {"dtype: f32, shape: [3], stride: [4611686018427387904]", "its size overflows 64 bits"},
      {"dtype: f32, shape: [1e15]", "[out_of_memory]"},
      {"shape: [1]", "[missing_dtype]"},
      {"dtype: u8, shape: [1], init: {value: 256}", "uint8 cannot hold 256"},
      {"dtype: f16, shape: [1], init: {value: 1e6}", "float16 cannot hold 1000000"},
      {"dtype: e4m3, shape: [1], init: {value: 465}", "float8_e4m3fn cannot hold 465"},
      {"dtype: e4m3, shape: [1], init: {value: .inf}", "float8_e4m3fn cannot hold inf"},
      {"dtype: e5m2, shape: [1], init: {value: 61440}", "float8_e5m2 cannot hold 61440"},
      {"dtype: u8, shape: [1], init: {range: [-1, 4]}", "the range [-1, 4) is not a range of uint8"},
      {"dtype: i32, shape: [1], init: {range: [4, 4]}", "is empty"},
      {"dtype: f16, shape: [1], init: {range: [2049, 2049.5]}", "holds no float16"},
      {"dtype: f32, shape: [1], init: {file: absent.npy}", "1: tensors.x.init: "}};
  for (const auto& row : cases) EXPECT_THAT(errorOf([&] { make("x: {"s + row.first + "}"); }), HasSubstr(row.second));
  EXPECT_THAT(errorOf([] { make("xs: {dtype: u8, shape: []}", {.inputs = {{"x", "f"}}}); }),
              HasSubstr("did you mean `xs`?"));
}

TEST(Tensors, AliasesShareMemoryInClonesToo) {
  const Tensors tensors =
      make(R"(x: {dtype: i32, shape: [2], init: {value: 7}, alias_group: g}, z: {dtype: i32, shape: [2]},
                                  y: {dtype: i32, shape: [5000], access: write, alias_group: g})");
  const Tensors copy = tensors.clone();
  EXPECT_EQ(copy[0].data, copy[2].data);
  EXPECT_NE(copy[0].data, copy[1].data);
  EXPECT_NE(copy[0].data, tensors[0].data);
  EXPECT_EQ(copy[2].at(1), 7);
  EXPECT_EQ(copy[2].at(4999), 0);
  EXPECT_TRUE(copy[2].initialized);
}

TEST(Tensors, AChildWritesSharedOnesAndTrapsPastTheirEnd) {
  const Tensors tensors = make("x: {dtype: u8, shape: [256], init: zeros}", {.sharing = Sharing::WithChildren});
  volatile auto* bytes = reinterpret_cast<uint8_t*>(tensors[0].data);
  EXPECT_DEATH(std::fill_n(bytes + 255, 2, 9), "");
  EXPECT_EQ(tensors[0].at(255), 9);
}

TEST(Tensors, AskForHugePages) {
  if (!std::filesystem::exists("/sys/kernel/mm/transparent_hugepage")) GTEST_SKIP() << "this Linux has none";
  const Tensors tensors = make("x: {dtype: u8, shape: [4194304], init: zeros}");
  const std::string start = (std::ostringstream() << std::hex << reinterpret_cast<uintptr_t>(tensors[0].data)).str();
  std::ifstream mappings("/proc/self/smaps");
  std::string line;
  for (const std::string& prefix : {start + "-", "VmFlags:"s}) {
    while (std::getline(mappings, line) && !line.starts_with(prefix)) {
    }
  }
  EXPECT_THAT(line, HasSubstr(" hg"));
}

class Npy : public testing::Test {
 protected:
  Tensors read(const std::string& tensor, const std::string& contents) const {
    writeFile(path, contents);
    return make("x: {" + tensor + "}", {.inputs = {{"x", path}}});
  }

  TemporaryDirectory folder;
  std::filesystem::path path = folder.path() / "x.npy";
};

TEST_F(Npy, ReadsEveryVersionAndOrder) {
  for (const char version : {1, 2, 3}) {
    const std::string file =
        npy("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }\n", "\0\1\0\4\0\2\0\5\0\3\1\0"s, version);
    EXPECT_THAT(elementsOf(read("dtype: i16, shape: [2, 3], stride: [8, 2]", file)[0]),
                ElementsAre(1, 2, 3, 4, 5, 256));
  }
  const std::string scalar = npy("{'descr': '<u2', 'fortran_order': False, 'shape': ()}", "\xc0\x3f");
  EXPECT_EQ(read("dtype: bf16, shape: []", scalar)[0].at(0), 1.5);
}

TEST_F(Npy, SaysHowAFileDiffers) {
  const std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': (2,), }";
  const std::string file = npy(header, "12345678");
  const std::tuple<const char*, std::string, const char*> cases[] = {
      {"dtype: f64, shape: [2]", file, "holds float32, but tensor `x` is float64"},
      {"dtype: f32, shape: [1, 2]", file, "has shape [2], but tensor `x` has [1, 2]"},
      {"dtype: f32, shape: [2]", npy(header, "1234567"), "it has 1 of its 2 elements"},
      {"dtype: f32, shape: [2]", file.substr(0, 20), "damaged header"},
      {"dtype: f32, shape: [2]", npy("{'descr': '<f4', 'shape': (", ""), "damaged header"},
      {"dtype: f32, shape: [2]", npy("{'descr': [('a', '<f4')], 'fortran_order': False, 'shape': (2,)}", ""),
       "holds records"},
      {"dtype: f32, shape: [2]", "PK\3\4", "zip archive"},
      {"dtype: f32, shape: [2]", "", "is not a .npy file"}};
  for (const auto& row : cases) {
    EXPECT_THAT(errorOf([&] { read(std::get<0>(row), std::get<1>(row)); }), HasSubstr(std::get<2>(row)));
  }
}

TEST_F(Npy, WritesRowMajorWhateverTheStrides) {
  const Tensors strided = make("x: {dtype: f32, shape: [3, 5], stride: [1, 4]}");
  writeNpy(path, strided[0]);
  const std::string file = readFile(path);
  EXPECT_EQ(file.size(), 128 + 15 * 4);
  EXPECT_THAT(file, HasSubstr("{'descr': '<f4', 'fortran_order': False, 'shape': (3, 5), }"));
  EXPECT_EQ(elementsOf(read("dtype: f32, shape: [3, 5]", file)[0]), elementsOf(strided[0]));
}

}  // namespace
}  // namespace rewarp::port
