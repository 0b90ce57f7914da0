// Recursion, function pointers, virtual calls and alloca. Most checks run one function on both the host and the device.
#include <alloca.h>

#include <cstdio>

#define BOTH __host__ __device__
#define CHECK(condition) \
  if (!(condition)) return printf("line %d: %s\n", __LINE__, #condition), 1

using Word = unsigned long;
constexpr int kThreads = 40;

BOTH Word fibonacci(Word n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
BOTH Word direct(Word x) { return fibonacci(x % 12) + 1000 * fibonacci(x % 5); }

BOTH int male(int n);
BOTH int female(int n) { return n == 0 ? 1 : n - male(female(n - 1)); }
BOTH int male(int n) { return n == 0 ? 0 : n - female(male(n - 1)); }
BOTH Word mutual(Word x) { return 100 * male(x % 13) + female(x % 11); }

// The call is skipped in some iterations, so the loop is also entered in its middle.
BOTH int queens(int size, int row, int* columns) {
  if (row == size) return 1;
  int count = 0;
  for (int column = 0; column < size; ++column) {
    bool isFree = true;
    for (int above = 0; above < row && isFree; ++above) {
      isFree = columns[above] != column && abs(columns[above] - column) != row - above;
    }
    if (!isFree) continue;
    columns[row] = column;
    count += queens(size, row + 1, columns);
    if (count > 6) break;
  }
  return count;
}
BOTH Word callInLoop(Word x) {
  int columns[6];
  return queens(1 + x % 6, 0, columns);
}

struct Link {
  const Link* outer;
  short digits[3];
};
struct Pair {
  double weight;
  Word hash;
};
// Each call has its own locals and its own copy of `pair`.
BOTH Pair climb(int depth, const Link* outer, Pair pair) {
  if (depth == 0) {
    for (; outer; outer = outer->outer) pair.hash = pair.hash * 31 + outer->digits[pair.hash % 3];
    return pair;
  }
  const Link link{outer, {short(depth), short(pair.hash), 7}};
  pair.hash += fibonacci(depth);
  const Pair inner = climb(depth - 1, &link, pair);
  return {inner.weight / 2 + pair.weight, inner.hash ^ pair.hash};
}
BOTH Word frames(Word x) {
  const Pair result = climb(x % 7, nullptr, {64, x});
  return result.hash + Word(result.weight);
}

BOTH Word countDown(Word n, Word hash) { return n == 0 ? hash : countDown(n - 1, hash * 3 + n); }
BOTH Word tailCall(Word x) { return countDown(x == 0 ? 30000 : x, 1); }

BOTH Word scratch(int size, int depth) {
  int* numbers = static_cast<int*>(alloca(size * sizeof(int)));
  for (int i = 0; i < size; ++i) numbers[i] = i * depth + size;
  const Word inner = depth > 0 ? scratch(size + 1, depth - 1) : 0;
  return inner * 5 + numbers[inner % size];
}
BOTH Word large(int size) {
  char* bytes = static_cast<char*>(alloca(size));
  bytes[size / 2] = 3;
  return bytes[size / 2];
}
BOTH Word allocas(Word x) {
  Word total = scratch(1 + x % 5, x % 4);
  for (int i = 0; i < 20; ++i) total += large(50000 + x);
  return total;
}

struct Node {
  BOTH virtual Word value(Word x) const = 0;
};
struct Leaf : Node {
  BOTH Word value(Word x) const override { return x + 1; }
};
struct Tag {
  BOTH virtual int tag() const { return 3; }
};
struct Product : Tag, Node {
  BOTH Product(const Node* left, const Node* right) : left(left), right(right) {}
  BOTH Word value(Word x) const override { return left->value(x) * right->value(x + 1) + tag(); }
  const Node *left, *right;
};
BOTH Word virtualCalls(Word x) {
  const Leaf leaf;
  const Product a(&leaf, &leaf), b(&a, &leaf), c(&b, &a), d(&leaf, &c), e(&d, &b);
  const Node* const nodes[] = {&leaf, &a, &b, &c, &d, &e};
  Word (Node::* const member)(Word) const = &Node::value;
  return nodes[x % 6]->value(x) + (nodes[x % 5]->*member)(2);
}

// A cycle that only pointers close, with a switch, a variable that is set late, and a lambda.
BOTH Word evaluate(Word code, int depth);
BOTH Word sum(Word code, int depth) { return evaluate(code / 3, depth) + evaluate(code / 5 + 1, depth); }
BOTH Word series(Word code, int depth) {
  const auto term = [&](int i) { return evaluate(code + i, depth); };
  Word last;
  for (int i = 0;; ++i) {
    last = term(i);
    if (i == 2 || last % 4 == 0) break;
  }
  return last + 1;
}
BOTH Word evaluate(Word code, int depth) {
  Word (*const rules[])(Word, int) = {sum, series};
  switch (depth == 0 ? 0 : code % 4) {
    case 0: return code;
    case 1: code += evaluate(code + 1, depth - 1); [[fallthrough]];
    default: return 3 * rules[code / 4 % 2](code, depth - 1);
  }
}
BOTH Word throughPointers(Word x) { return evaluate(x * 7, 4); }

template <Word (*kFunction)(Word)>
__global__ void apply(Word* out) {
  out[threadIdx.x] = kFunction(threadIdx.x);
}

template <Word (*kFunction)(Word)>
bool agrees(Word* out) {
  apply<kFunction><<<1, kThreads>>>(out);
  bool same = cudaDeviceSynchronize() == cudaSuccess;
  for (int i = 0; i < kThreads; ++i) same = same && out[i] == kFunction(i);
  return same;
}

// Threads reach the barrier and the shuffle after different numbers of calls.
__device__ Word reduce(Word* terms, int count) {
  if (count == 1) return terms[0];
  if (threadIdx.x < count / 2) terms[threadIdx.x] += terms[threadIdx.x + count / 2];
  __syncthreads();
  return reduce(terms, count / 2) ^ count;
}
__device__ Word neighbour(int depth) {
  if (depth == 0) return __shfl_xor_sync(~0u, threadIdx.x, 1);
  return neighbour(depth - 1) * 2 + 1;
}
__global__ void together(Word* out) {
  __shared__ Word terms[32];
  terms[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = reduce(terms, 32);
}
__global__ void apart(Word* out) { out[threadIdx.x] = neighbour(threadIdx.x % 3); }

using Operation = int (*)(int, int);
__device__ int add(int a, int b) { return a + b; }
__device__ int multiply(int a, int b) { return a * b; }
__device__ Operation operations[] = {add, multiply};
__global__ void callOperation(Operation operation, Word* out) { *out = operation(6, 7); }

struct Shape {
  __device__ virtual ~Shape() {}
  __device__ virtual int area() const = 0;
};
struct Square : Shape {
  __device__ Square(int side, Word* deaths) : side(side), deaths(deaths) {}
  __device__ ~Square() override { atomicAdd(reinterpret_cast<unsigned long long*>(deaths), 1); }
  __device__ int area() const override { return side * side; }
  int side;
  Word* deaths;
};
struct Dot : Shape {
  __device__ int area() const override { return 0; }
};
__device__ Shape* shapes[8];
__global__ void create(Word* deaths) {
  shapes[threadIdx.x] = threadIdx.x % 2 ? static_cast<Shape*>(new Square(threadIdx.x, deaths)) : new Dot;
}
__global__ void consume(Word* out) {
  out[threadIdx.x] = shapes[threadIdx.x]->area();
  delete shapes[threadIdx.x];
}

__device__ Word descend(Word n) { return n == 0 ? 0 : descend(n - 1) / 2 + n; }
__global__ void deep(Word n, Word* out) { *out = descend(n); }

int main() {
  Word* out;
  CHECK(cudaMallocManaged(&out, kThreads * sizeof(Word)) == cudaSuccess);
  CHECK(agrees<direct>(out));
  CHECK(agrees<mutual>(out));
  CHECK(agrees<callInLoop>(out));
  CHECK(agrees<frames>(out));
  CHECK(agrees<tailCall>(out));
  CHECK(agrees<allocas>(out));
  CHECK(agrees<virtualCalls>(out));
  CHECK(agrees<throughPointers>(out));

  together<<<1, 32>>>(out);
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
  for (int i = 0; i < 32; ++i) CHECK(out[i] == (496 ^ 62));
  apart<<<1, 32>>>(out);
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
  for (int i = 0; i < 32; ++i) CHECK(out[i] == (((i ^ 1) + 1) << i % 3) - 1);

  Operation onHost[2];
  CHECK(cudaMemcpyFromSymbol(onHost, operations, sizeof onHost) == cudaSuccess);
  callOperation<<<1, 1>>>(onHost[0], out);
  callOperation<<<1, 1>>>(onHost[1], out + 1);
  CHECK(cudaDeviceSynchronize() == cudaSuccess && out[0] == 13 && out[1] == 42);

  out[8] = 0;
  create<<<1, 8>>>(out + 8);
  consume<<<1, 8>>>(out);
  CHECK(cudaDeviceSynchronize() == cudaSuccess && out[8] == 4);
  for (int i = 0; i < 8; ++i) CHECK(out[i] == (i % 2 ? i * i : 0));

  deep<<<1, 1>>>(5000, out);
  CHECK(cudaDeviceSynchronize() == cudaSuccess && *out == 9998);
  deep<<<1, 1>>>(1000000, out);
  CHECK(cudaDeviceSynchronize() != cudaSuccess && *out == 9998);
  puts("PASS");
}
