// flags: -Xcompiler -fopenmp
#include <omp.h>

#include <vector>

#define CHECK(condition) \
  if (!(condition)) return printf("line %d: %s\n", __LINE__, #condition), 1

#ifndef _OPENMP
#error "both sides see the macro"
#endif

__global__ void fill(int* out, int value) { out[threadIdx.x] = value; }

int main() {
  int* filled;
  cudaMallocManaged(&filled, 3 * 32 * sizeof(int));
  omp_set_num_threads(3);
#pragma omp parallel
  fill<<<1, 32>>>(filled + 32 * omp_get_thread_num(), 10 * omp_get_num_threads() + omp_get_thread_num());
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
  CHECK(filled[31] == 30 && filled[32] == 31 && filled[95] == 32);

  for (const int count : {1, 2, 3, 100}) {
    std::vector<int> visits(count), owner(count);
    long sum = 0;
    int last[3] = {}, even = -1, chunked = -1, dynamic = -1;
#pragma omp parallel
    {
#pragma omp for reduction(+ : sum) lastprivate(even)
      for (int i = 0; i < count; ++i) ++visits[i], sum += even = i;
#pragma omp for schedule(static, 7) lastprivate(chunked)
      for (size_t i = 0; i < visits.size(); ++i) ++visits[i], owner[chunked = i] = omp_get_thread_num();
#pragma omp for schedule(dynamic, 4) lastprivate(dynamic)
      for (long i = count - 1; i >= 0; --i) {
#pragma omp parallel for schedule(guided) if (count < 0)
        for (unsigned j = 0; j < 2; ++j) visits[i] += omp_get_num_threads();
        dynamic = i;
      }
#pragma omp sections
      {
        last[0] = even;
#pragma omp section
        last[1] = chunked;
#pragma omp section
        last[2] = dynamic;
      }
    }
    CHECK(sum == count * (count - 1) / 2);
    CHECK(last[0] == count - 1 && last[1] == count - 1 && last[2] == 0);
    for (int i = 0; i < count; ++i) CHECK(visits[i] == 4 && owner[i] == i / 7 % 3);
  }

  int critical = 0, single = 0, master = 0, reduced = 0;
#pragma omp parallel num_threads(4) reduction(+ : reduced)
  {
    for (int i = 0; i < 1000; ++i) {
#pragma omp critical
      ++critical;
    }
#pragma omp barrier
    reduced += critical;
#pragma omp single
    ++single;
#pragma omp master
    master += 1 + omp_get_thread_num();
  }
  CHECK(reduced == 4 * 4000 && single == 1 && master == 1);
  puts("PASS");
}
