#include "frontend/cuda/compile.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>
#include <sstream>

#include "interpreter/interpreter.h"
#include "ir/text.h"
#include "ir/walk.h"
#include "language.cuh"
#include "runtime/globals.h"
#include "support/files.h"

namespace rewarp::frontend {
namespace {

using ir::Opcode;
using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

const std::string kFolder = REWARP_TESTS_DIR "/unit/frontend/cuda/";

const ir::Kernel& kernelNamed(const ir::Program& program, std::string_view name) {
  const auto found = std::ranges::find(program.kernels, name, &ir::Kernel::name);
  if (found == program.kernels.end()) throw std::runtime_error(fmt::format("no kernel {}", name));
  return *found;
}

/// Runs a kernel that takes two pointers, on one thread for each input.
struct Execution {
  Execution(const ir::Program& program, std::string_view name, std::vector<uint64_t> in) : out(in.size()) {
    const runtime::Buffer buffers[] = {{"in", reinterpret_cast<std::byte*>(in.data()), 8 * in.size(), 8, true},
                                       {"out", reinterpret_cast<std::byte*>(out.data()), 8 * in.size(), 8, false}};
    const void* arguments[] = {static_cast<const void*>(&buffers[0].data), static_cast<const void*>(&buffers[1].data)};
    const runtime::Globals globals(program);
    const runtime::Launch launch{{}, {static_cast<uint32_t>(in.size())}, 0, arguments, buffers, globals.buffers()};
    for (const Diagnostic& fault : interpreter::interpret(program, kernelNamed(program, name), launch).diagnostics) {
      faults += fmt::format("{}:{} ", fault.code, fault.location.line);
    }
  }

  std::vector<uint64_t> out;
  std::string faults;
};

TEST(CudaLanguage, AgreesWithTheHostCompiler) {
  const ir::Program program = compileCuda({.sources = {kFolder + "language.cuh"}}).program;
  std::mt19937_64 random(1);
  std::vector<uint64_t> inputs(256);
  for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = i < 64 ? i : random();

  const auto check = [&](const char* name, uint64_t (*function)(uint64_t)) {
    SCOPED_TRACE(name);
    for (const ir::Rejection& rejection : kernelNamed(program, name).rejections) FAIL() << rejection.reason;
    std::vector<uint64_t> expected(inputs.size());
    std::ranges::transform(inputs, expected.begin(), function);
    const Execution run(program, name, inputs);
    ASSERT_EQ(run.faults, "");
    EXPECT_EQ(run.out, expected);
  };
#define CHECK_CASE(name) check(#name, language::name);
  LANGUAGE_CASES(CHECK_CASE)
}

/// See shapes.cu. An if that only computes a value is left out.
std::string outline(const ir::Kernel& kernel, const ir::Region& region, std::vector<ir::OpId> open = {}) {
  std::string text;
  for (const ir::OpId id : region.ops) {
    const ir::Op& op = kernel[id];
    std::string word(ir::nameOf(op.opcode));
    if (op.has(ir::Construct)) {
      open.push_back(id);
      word += "{" + outline(kernel, op.regions[0], open) + "}";
      const std::string other = op.regions.size() > 1 ? outline(kernel, op.regions[1], open) : "";
      if (!other.empty()) word += "else{" + other + "}";
      open.pop_back();
    } else if (op.target) {
      word += std::to_string(open.end() - std::ranges::find(open, op.target));
    } else if (op.opcode == Opcode::Store) {
      word = std::to_string(*kernel.constant(op.operands[1]));
    } else if (!op.has(ir::Terminator | ir::BlockWide)) {
      continue;
    }
    if (word != "break1" && word != "if{}") text += (text.empty() ? "" : " ") + word;
  }
  return text;
}

TEST(CudaStructure, NestsAsTheSourceDoes) {
  const ir::Program program = compileCuda({.sources = {kFolder + "shapes.cu"}}).program;
  std::vector<std::string> lines;
  std::istringstream source(readFile(kFolder + "shapes.cu"));
  for (std::string line; std::getline(source, line);) lines.push_back(line);

  ASSERT_FALSE(program.kernels.empty());
  for (const ir::Kernel& kernel : program.kernels) {
    EXPECT_EQ("// " + outline(kernel, kernel.body), lines[kernel.location.line - 2]) << kernel.name;
  }
}

class CudaSource : public testing::Test {
 protected:
  std::string write(const std::string& name, std::string_view text) const {
    writeFile(directory_.path() / name, text);
    return directory_.path() / name;
  }

  ir::Program compile(std::string_view text, const std::string& entry = "") const {
    return compileCuda({.sources = {write("k.cu", text)}, .entry = entry}).program;
  }

  std::string textOf(std::string_view text) const { return ir::print(compile(text), {.locations = false}); }

  Diagnostic errorOf(std::string_view text, const std::string& entry = "") const {
    try {
      compile(text, entry);
    } catch (const Error& error) {
      EXPECT_EQ(error.failure(), Failure::BadInput);
      return error.diagnostics().front();
    }
    ADD_FAILURE() << "compiled with the entry " << entry;
    return {};
  }

 private:
  TemporaryDirectory directory_;
};

constexpr std::string_view kEntries = R"(
  namespace nn { namespace { template <typename T, int N = 2> __global__ void scale(T* p) { *p *= N; } } }
  namespace a::b { static __global__ void twin(int*) {} __global__ void inner(int*) {} }
  namespace c { __global__ void twin(int*) {} }
  extern "C" __global__ void plain(int*) {}
  template <int N> __global__ void launched(int*) {}
  int main() { launched<3><<<1, 1>>>(nullptr); } // no final newline)";

TEST_F(CudaSource, FindsTheEntry) {
  for (const auto& [entry, name] : {std::pair{"plain", "plain"},
                                    {"inner", "a::b::inner"},
                                    {"b::twin", "a::b::twin"},
                                    {"launched", "launched<3>"},
                                    {"nn::scale<float, 2 * 2>", "nn::scale<float, 4>"},
                                    {"scale<int32_t>", "nn::scale<int, 2>"}}) {
    const ir::Program program = compile(kEntries, entry);
    ASSERT_EQ(program.kernels.size(), 1U);
    EXPECT_EQ(program.kernels[0].name, name);
    EXPECT_TRUE(program.globals.empty());
  }
  EXPECT_THAT(uninstantiatedKernels({.sources = {write("k.cu", kEntries)}}), ElementsAre("nn::scale"));
}

TEST_F(CudaSource, ExplainsAWrongEntry) {
  EXPECT_THAT(errorOf(kEntries, "absent").message, AllOf(HasSubstr("plain"), HasSubstr("nn::scale<...>")));
  EXPECT_THAT(errorOf(kEntries, "twin").message, EndsWith("a::b::twin; c::twin"));
  EXPECT_THAT(errorOf(kEntries, "scale").message, HasSubstr("is a template"));
  EXPECT_THAT(errorOf(kEntries, "nn::scale<flaot>").message,
              AllOf(HasSubstr("cannot instantiate"), HasSubstr("flaot'")));
  for (const char* entry : {"plain; int x", "scale<int>, x<1>", "scale<int", "scale<int>\n#error", "scale<int/*>"}) {
    EXPECT_THAT(errorOf(kEntries, entry).message, HasSubstr("is not the name of a kernel")) << entry;
  }
}

TEST_F(CudaSource, GivesClangsErrorAndNotes) {
  const Diagnostic error = errorOf("__device__ int f(int);\n__global__ void k() {\n  f(1, 2);\n}\n");
  EXPECT_EQ(error.code, "compile_error");
  EXPECT_EQ(error.message, "no matching function for call to 'f'");
  EXPECT_THAT(error.location.file, EndsWith("k.cu"));
  EXPECT_EQ(std::pair(error.location.line, error.location.column), std::pair(3U, 3U));
  ASSERT_EQ(error.related.size(), 1U);
  EXPECT_EQ(error.related[0].location.line, 1U);
}

TEST_F(CudaSource, TakesNvccsDialectAndCxx20) {
  EXPECT_THAT(textOf("__global__ void k(int* p, long n) { register int a[] = {n}; *p = a[0]; }"), HasSubstr("trunc"));
  EXPECT_THAT(textOf("template <class T> concept Any = true; __device__ int f(Any auto x) { return x; }\n"
                     "__global__ void k(int* p) { *p = f(7); }"),
              HasSubstr("i32 7"));
}

TEST_F(CudaSource, LinksSourcesAndLocatesInThem) {
  const std::string header = write("twice.h", "\n\n\n\n__device__ void twice(int* p) { *p *= 2; }\n");
  const std::string listed = write("listed.h", "__device__ int defined() { return 1; }\n");
  const std::string first = write("a \"b\":1;.cu",
                                  "\xEF\xBB\xBF#include \"twice.h\"\r\n#include \"listed.h\"\r\n"
                                  "__device__ void set(int* p) {\r\n  twice(p); }\r\n");
  const std::string second =
      write("k.cu", "__device__ void set(int*);\ntemplate <class T> __global__ void k(T* p) { set(p + OFFSET); }");
  const Compilation result =
      compileCuda({.sources = {first, listed, second}, .entry = "k<int>", .defines = {"OFFSET=1"}});
  EXPECT_THAT(result.dependencies, testing::IsSupersetOf({std::filesystem::canonical(header)}));

  const ir::Kernel& kernel = result.program.kernels.at(0);
  std::vector<SourceLocation> stores;
  ir::walk(kernel, kernel.body, [&](ir::OpId id) {
    if (kernel[id].opcode == Opcode::Store) stores.push_back(result.program.resolve(kernel[id].location));
  });
  EXPECT_THAT(stores, ElementsAre(SourceLocation{first, 4, 3}));
}

TEST_F(CudaSource, RejectsOnlyTheKernelsThatItCannotExpress) {
  const ir::Program program = compile(R"(__device__ int first(int n, ...) { return n < 2 ? n : first(n - 1, n) + 1; }
    __global__ void variadic_function(int* p) { *p = first(*p, 2); }
    __global__ void indirect_call(void (*f)(float)) { f(1); }
    __global__ void inline_asm(int* p) { asm("mov.u32 %0, %%envreg3;" : "=r"(*p)); }
    __device__ int elsewhere(); __global__ void undefined_symbol(int* p) { *p = elsewhere(); }
    template <int N> __device__ void grow(int* p) { if constexpr (N > 0) grow<N - 1>(p), grow<N - 1>(p); else ++*p; }
    __global__ void kernel_size(int* p) { grow<40>(p); }
    __global__ void fine(int* p) { asm volatile("" ::: "memory"); if (sizeof(int) == 2) *p = first(3); })");
  std::vector<uint32_t> lines;
  for (const ir::Kernel& kernel : program.kernels) {
    EXPECT_FALSE(kernel.parameters.empty());
    for (const ir::Rejection& rejection : kernel.rejections) {
      EXPECT_EQ(rejection.feature, kernel.name);
      lines.push_back(rejection.location.line);
    }
  }
  EXPECT_THAT(lines, ElementsAre(2, 3, 4, 5, 7));
}

TEST_F(CudaSource, LocatesTheReadOfAnUnwrittenLocal) {
  const ir::Program program = compile(R"(using Word = unsigned long;
    __global__ void scalar(Word* in, Word* out) { Word sum;
      if (*in) sum = 1;
      Word copy = sum;
      *out = copy; }
    __global__ void member(Word* in, Word* out) { struct { Word a, b; } pair; pair.a = 1;
      *out = *in ? pair.a : pair.b; }
    __global__ void stale(Word* in, Word* out) { for (Word i = 0; i < 2; ++i) { Word last; if (i == 0 || *in) last = i;
      *out = last; } }
    __global__ void summed(Word* in, Word* out) { Word sum; if (*in) sum = 0; if (*in) *out = sum;
      for (int i = 0; i < 2; ++i) sum += i;
      *out = sum; })");
  for (const auto& [name, line] : {std::pair{"scalar", 4}, {"member", 7}, {"stale", 9}, {"summed", 11}}) {
    EXPECT_EQ(Execution(program, name, {1}).faults, "") << name;
    EXPECT_EQ(Execution(program, name, {0}).faults, fmt::format("uninitialized_read:{} ", line)) << name;
  }
}

TEST_F(CudaSource, KeepsAnOverrunAtAConstantIndex) {
  const ir::Program program = compile(R"(__device__ void set(long* a, int i) { a[i] = 1; }
    __global__ void k(long* in, long* out) { long a[2] = {*in, 2}; set(a, 2); *out = a[0]; })");
  EXPECT_EQ(Execution(program, "k", {0}).faults, "out_of_bounds:1 ");
}

TEST_F(CudaSource, GivesTheGpusAnswerWhereCxxHasNone) {
  const ir::Program program = compile(R"(
    __device__ unsigned mask(int width) { return (1u << width) - 1; }
    __device__ int whole(float x) { return x; }
    __global__ void k(long* in, long* out) {
      const long answers[] = {mask(32), whole(1e20f), (unsigned char)float(*in), (unsigned short)-float(*in)};
      out[threadIdx.x] = answers[threadIdx.x];
    })");
  EXPECT_THAT(Execution(program, "k", {300, 0, 0, 0}).out, ElementsAre(0xffffffff, 0x7fffffff, 44, 0));
}

TEST_F(CudaSource, ContractsAProductThatOnlySumsUse) {
  const ir::Program program = compile(R"(
    __global__ void statements(float* p, float a, float b) { const float t = a * b; *p = 1 - t; }
    __global__ void two(float* p, float a, float b) { *p = a * a + b * b; }
    __global__ void kept(float* p, float a, float b) { p[0] = a * b; p[1] = p[2] + __fmul_rn(a, b); }
    __global__ void shared(float* p, float a, float b) { const float t = a * b; p[0] = t; p[1] = t + 1; })");
  std::vector<std::string> arithmetic;
  for (const ir::Kernel& kernel : program.kernels) {
    std::string& text = arithmetic.emplace_back();
    ir::walk(kernel, kernel.body, [&](ir::OpId id) {
      if (ir::nameOf(kernel[id].opcode).starts_with('f')) text += fmt::format("{} ", ir::nameOf(kernel[id].opcode));
    });
  }
  EXPECT_THAT(arithmetic, ElementsAre("fneg fma ", "fmul fma ", "fmul fmul fadd ", "fmul fadd "));
}

TEST_F(CudaSource, DescribesParametersAndVariables) {
  const std::string text = textOf(R"(#include <cuda_fp16.h>
    enum class Mode : short { A };
    struct Base { bool on; };
    struct Box : Base { float2 corner[2]; Mode mode; const half2* rows[3]; };
    namespace nn { static __constant__ float taps[4]; }
    __device__ int counts[2] = {0, 7};
    __device__ int* cursor = counts + 1;
    __global__ void k(const float4* __restrict__ x, Box box, Box* boxes, bool flag) {
      extern __shared__ float a[];
      extern __shared__ int b[];
      const int table[] = {3, 1, 4};
      a[0] = nn::taps[1] + box.corner[flag].y + table[b[1]];
    })");
  for (const char* part : {R"(%x: ptr restrict layout "const float4*" [float32*])", "corner[1].y", "float16*",
                           R"(layout "Box*" [void*])", "%flag: i8", "constant size 16 align 4 name \"nn::taps\"",
                           "@table literal", "@cursor device", "dynamic_shared $b"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
  EXPECT_THAT(text, AllOf(Not(HasSubstr("local")), Not(HasSubstr("$a")), HasSubstr("global_address @2")));
}

}  // namespace
}  // namespace rewarp::frontend
