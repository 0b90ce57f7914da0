#include "port/call/signature.h"

#include <gmock/gmock.h>

#include <deque>

#include "ir/text.h"
#include "port/call/dtype.h"

namespace rewarp::port {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Kind = CallValue::Kind;

constexpr std::string_view kProgram = R"(
kernel k(%n: i32 layout "int" [int32], %a: ptr, %b: ptr, %spare: ptr) {
  %value: i16 = load %a
  store %b, %value
})";

CallValue integer(Number value) { return {.kind = Kind::Integer, .number = value, .typeName = "int"}; }

class Calls : public testing::Test {
 protected:
  void declare(const std::string& a, const std::string& symbols = "n: 1") {
    binding_.emplace(parseSpec("launch: {grid: 1, block: 1}\narguments: {spare: null}\nsymbols: {" + symbols +
                               "}\ntensors: {a: {access: read, " + a + "}, b: {dtype: f16, shape: [4, 8]}}"),
                     std::make_shared<const ir::Program>(ir::parse(kProgram)), 0);
  }

  CallValue tensor(std::vector<int64_t> shape, std::vector<int64_t> strides = {}, DataType dtype = DataType::Float16) {
    const auto rank = static_cast<int32_t>(shape.size());
    tensors_.push_back({memory_,
                        {kDLCPU, 0},
                        rank,
                        toDLPack(dtype),
                        lists_.emplace_back(std::move(shape)).data(),
                        strides.empty() ? nullptr : lists_.emplace_back(std::move(strides)).data(),
                        0});
    return {.kind = Kind::Tensor, .tensor = &tensors_.back(), .typeName = "array"};
  }

  CheckedCall call(const std::vector<CallValue>& positional, const std::vector<Keyword>& keywords = {}) {
    CheckedCall checked;
    Signature(*binding_).check(positional, keywords, checked);
    return checked;
  }

  std::string errorOf(const std::vector<CallValue>& positional, const std::vector<Keyword>& keywords = {}) {
    try {
      call(positional, keywords);
    } catch (const Error& error) {
      return error.what();
    }
    return "no error";
  }

  std::optional<Binding> binding_;
  int16_t memory_[64] = {};
  std::deque<std::vector<int64_t>> lists_;
  std::deque<DLTensor> tensors_;
  CallValue good_ = tensor({4, 8}, {8, 1});
};

TEST_F(Calls, FollowThePackedAbi) {
  declare("dtype: f16, shape: [4, 8]");
  EXPECT_EQ(Signature(*binding_).describe(), "k(n, a, b, None)");
  EXPECT_EQ(call({good_, good_}).tensors[1].size, 64);
  EXPECT_THAT(call({{.kind = Kind::Bool, .number = 0}, good_, good_, {}}).values, ElementsAre(0));

  CallValue readOnly = good_;
  readOnly.isReadOnly = true;
  EXPECT_EQ(errorOf({readOnly, good_}), "no error");
  const CallValue remote = tensor({4, 8});
  tensors_.back().device.device_type = kDLCUDA;
  const CallValue null = tensor({4, 8});
  tensors_.back().data = nullptr;
  const CallValue odd = tensor({4, 8});
  tensors_.back().byte_offset = 1;

  const std::pair<std::vector<CallValue>, const char*> cases[] = {
      {{good_}, "k: num_args should be 2"},
      {{integer(1), good_, good_, {}, {}}, "k: num_args should be 4, got 5"},
      {{good_, good_, good_}, "kernel k scalar n expected integer, got array"},
      {{{.kind = Kind::Float, .number = 2}, good_, good_}, "kernel k scalar n expected integer"},
      {{integer(0x1p31), good_, good_}, "expected integer within the range of int32, got 2147483648"},
      {{integer(1), integer(1), good_}, "kernel k input a expected pointer or tensor handle, got int"},
      {{integer(1), {}, good_}, "k.a is expected to have non-NULL pointer"},
      {{integer(1), good_, good_, good_}, "spare is given by the spec"},
      {{tensor({4, 8, 1}), good_}, "kernel k input a ndim mismatch, expected 2"},
      {{tensor({4, 7}, {}, DataType::Float32), good_},
       "kernel k input a dtype mismatch, expected float16, got float32"},
      {{tensor({4, 7}, {16, 2}), good_}, "kernel k input a shape[1] violates packed ABI constraint"},
      {{tensor({4, 8}, {16, 2}), good_}, "kernel k input a strides[0] violates packed ABI constraint"},
      {{remote, good_}, "device_type mismatch"},
      {{null, good_}, "data pointer is NULL"},
      {{odd, good_}, "not aligned"},
      {{good_, readOnly}, "kernel k input b is read-only"}};
  for (const auto& [values, message] : cases) EXPECT_THAT(errorOf(values), HasSubstr(message));
  EXPECT_THAT(errorOf({good_, good_}, {{"a", good_}}), HasSubstr("got argument a twice"));
  EXPECT_THAT(errorOf({good_, good_}, {{"c", good_}}), HasSubstr("has no argument c"));
}

TEST_F(Calls, RelaxWhatCannotMatter) {
  declare("dtype: bool, shape: [n, 1]");
  EXPECT_EQ(call({tensor({3, 1}, {1, 99}, DataType::Int8), good_}).tensors[0].size, 3);
  const CallValue empty = tensor({0, 1}, {7, 7}, DataType::Bool);
  tensors_.back().data = nullptr;
  EXPECT_EQ(call({empty, good_}).tensors[0].size, 0);
}

TEST_F(Calls, TakeSymbolsFromTheCallThenShapesThenTheSpec) {
  declare("dtype: f16, shape: [n + 1, n + 1], stride: [ld, 1]", "n: 1, ld: 2");
  EXPECT_THAT(call({tensor({3, 3}, {5, 1}), good_}).values, ElementsAre(2, 5));
  EXPECT_THAT(errorOf({tensor({3, 4}), good_}), HasSubstr("got 4, expected 3, which is `n + 1` with n = 2"));
  EXPECT_THAT(errorOf({integer(1), tensor({3, 3}), good_}), HasSubstr("shape[0] violates"));

  declare("dtype: f16, shape: [4 * n + offset]", "n: 5, offset: 1");
  EXPECT_THAT(call({tensor({21}), good_}).values, ElementsAre(5, 1));
  EXPECT_THAT(call({tensor({10}), good_}, {{"offset", integer(2)}}).values, ElementsAre(2, 2));
  EXPECT_THAT(errorOf({tensor({9}), good_}), HasSubstr("got 9, expected 21"));

  declare("dtype: f16, shape: [4 * n + offset]", "n: , offset: 1");
  EXPECT_THAT(call({tensor({9}), good_}).values, ElementsAre(2, 1));

  declare("dtype: f16, shape: [total]", "n: 5, total: 2 * n");
  EXPECT_THAT(call({tensor({6}), good_}).values, ElementsAre(3, 6));
  EXPECT_THAT(errorOf({tensor({7}), good_}), HasSubstr("got 7, expected 10"));

  declare("dtype: f16, shape: [2]", "");
  EXPECT_THAT(errorOf({tensor({2}), good_}), HasSubstr("scalar n has no value"));
}

}  // namespace
}  // namespace rewarp::port
