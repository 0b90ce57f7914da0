// What a program does with a device whose memory may be its own: structs of pointers, symbols, printf, pointer tables.
#include <cstdio>
#include <vector>

struct View {
  char tag;
  int* data[2];
  int count;
};

__constant__ int factor;
__device__ unsigned counted;

__global__ void accumulate(View view) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= view.count) return;
  const int* chosen[2] = {view.data[0], view.data[0] + 1};
  atomicAdd(view.data[view.tag], factor * chosen[i & 1][i & ~1]);
  atomicAdd(&counted, 1);
}

__global__ void report(const int* total) { printf("total %d from %s\n", *total, "the device"); }

struct Node {
  Node* next;
  int value;
};

__device__ const char* words[] = {"wrong", "followed"};
__device__ int twice(int x) { return 2 * x; }
__device__ int (*function)(int) = twice;

__global__ void chain(Node* nodes, Node** head) {
  Node* own = nodes + threadIdx.x;
  own->value = threadIdx.x;
  own->next = threadIdx.x == 0 ? nullptr : own - 1;
  if (threadIdx.x == blockDim.x - 1) *(unsigned long long*)head = (unsigned long long)own;
}

__device__ int sum(const Node* node) { return node == nullptr ? 0 : node->value + sum(node->next); }

__global__ void follow(Node** head, int* out) { *out = sum(*head); }
__global__ void call(int (*given)(int), int* out) { *out = given(*out); }
__global__ void compare(int** table, const int* out) { printf("table %s\n", words[*table == out && *out == 90]); }

int main() {
  cudaDeviceProp properties;
  cudaGetDeviceProperties(&properties, 0);
  printf("%s\n", properties.name);

  std::vector<int> host(1001, 2);
  host.back() = 12;
  int* data;
  cudaMalloc(&data, 4 * host.size());
  cudaMemcpy(data, host.data(), 4 * host.size(), cudaMemcpyHostToDevice);
  const int three = 3;
  cudaMemcpyToSymbol(factor, &three, 4);
  accumulate<<<8, 128>>>({1, {data, data + 1000}, 1000});
  report<<<1, 1>>>(data + 1000);
  unsigned count = 0;
  cudaMemcpyFromSymbol(&count, counted, 4);
  printf("counted %u\n", count);

  Node* nodes;
  Node** head;
  int** table;
  int (*given)(int);
  cudaMalloc(&nodes, 10 * sizeof(Node));
  cudaMalloc(&head, 8);
  cudaMalloc(&table, 8);
  cudaMemset(head, 0, 8);
  cudaMemcpy(table, &data, 8, cudaMemcpyHostToDevice);
  cudaMemcpyFromSymbol(&given, function, 8);
  chain<<<1, 10>>>(nodes, head);
  follow<<<1, 1>>>(head, data);
  call<<<1, 1>>>(given, data);
  compare<<<1, 1>>>(table, data);
  return cudaDeviceSynchronize();
}
