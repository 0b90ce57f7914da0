// Stream capture and graphs. Each kernel appends a digit, so a number shows what ran and in which order.
#include <cstdio>
#include <thread>

#define EXPECT(...) \
  if (!(__VA_ARGS__)) printf("line %d: expected %s\n", __LINE__, #__VA_ARGS__), exit(1)
#define CHECK(...) EXPECT((__VA_ARGS__) == cudaSuccess)

__global__ void append(long* number, int digit) { *number = *number * 10 + digit; }

void appendNine(void* number) { *static_cast<long*>(number) = *static_cast<long*>(number) * 10 + 9; }

long* numbers;
cudaStream_t first, second;
cudaEvent_t event;

long replay(cudaGraphExec_t executable, int times = 1) {
  numbers[0] = numbers[1] = 0;
  for (int i = 0; i < times; ++i) CHECK(cudaGraphLaunch(executable, i % 2 ? second : first));
  CHECK(cudaDeviceSynchronize());
  return numbers[0];
}

cudaGraphExec_t instantiate(cudaGraph_t graph) {
  cudaGraphExec_t executable;
  CHECK(cudaGraphInstantiate(&executable, graph));
  return executable;
}

cudaGraph_t captureDigits(int a, int b) {
  cudaGraph_t graph;
  CHECK(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
  append<<<1, 1, 0, first>>>(numbers, a);
  if (b != 0) append<<<1, 1, 0, first>>>(numbers, b);
  CHECK(cudaStreamEndCapture(first, &graph));
  return graph;
}

void follow(cudaStream_t stream, cudaStream_t earlier) {
  CHECK(cudaEventRecord(event, earlier));
  CHECK(cudaStreamWaitEvent(stream, event));
}

void testForkAndJoin() {
  numbers[0] = 7;
  cudaGraph_t graph;
  cudaStreamCaptureStatus status;
  CHECK(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
  append<<<1, 1, 0, first>>>(numbers, 1);
  follow(second, first);
  CHECK(cudaStreamIsCapturing(second, &status));
  EXPECT(status == cudaStreamCaptureStatusActive);
  append<<<1, 1, 0, second>>>(numbers, 2);
  CHECK(cudaMemsetAsync(numbers + 1, 0xff, sizeof(long), first));
  follow(first, second);
  CHECK(cudaLaunchHostFunc(first, appendNine, numbers));
  CHECK(cudaMemcpyAsync(numbers + 2, numbers, sizeof(long), cudaMemcpyDefault, first));
  CHECK(cudaStreamEndCapture(first, &graph));
  CHECK(cudaDeviceSynchronize());
  EXPECT(numbers[0] == 7);

  size_t nodes, edges, roots;
  CHECK(cudaGraphGetNodes(graph, nullptr, &nodes));
  CHECK(cudaGraphGetEdges(graph, nullptr, nullptr, &edges));
  CHECK(cudaGraphGetRootNodes(graph, nullptr, &roots));
  EXPECT(nodes == 5 && edges == 5 && roots == 1);
  const cudaGraphExec_t executable = instantiate(graph);
  CHECK(cudaGraphDestroy(graph));
  EXPECT(replay(executable, 3) == 129129129 && numbers[1] == -1 && numbers[2] == numbers[0]);
  CHECK(cudaGraphExecDestroy(executable));
  EXPECT(cudaGraphLaunch(executable, first) == cudaErrorInvalidValue);
}

void testExplicitNodes() {
  cudaGraph_t graph, clone;
  cudaGraphNode_t kernel, host, child, fill, copy, record, cloned;
  int digit = 4;
  void* arguments[] = {&numbers, &digit};
  cudaKernelNodeParams launch = {reinterpret_cast<void*>(append), 1, 1, 0, arguments};
  const cudaHostNodeParams call = {appendNine, numbers};
  const cudaMemsetParams pattern = {numbers + 1, 0, 0x0102, 2, 3, 1};
  CHECK(cudaGraphCreate(&graph, 0));
  CHECK(cudaGraphAddKernelNode(&kernel, graph, nullptr, 0, &launch));
  CHECK(cudaGraphAddHostNode(&host, graph, nullptr, 0, &call));
  CHECK(cudaGraphAddChildGraphNode(&child, graph, &kernel, 1, captureDigits(5, 6)));
  CHECK(cudaGraphAddMemsetNode(&fill, graph, &child, 1, &pattern));
  CHECK(cudaGraphAddMemcpyNode1D(&copy, graph, &fill, 1, numbers + 2, numbers + 1, 8, cudaMemcpyDefault));
  CHECK(cudaGraphAddEventRecordNode(&record, graph, &copy, 1, event));
  CHECK(cudaGraphAddDependencies(graph, &host, &kernel, 1));
  EXPECT(cudaGraphAddDependencies(graph, &host, &kernel, 1) == cudaErrorInvalidValue);
  digit = 3;
  cudaGraphExec_t executable = instantiate(graph);
  EXPECT(replay(executable) == 9456 && numbers[2] == 0x010201020102);
  CHECK(cudaEventQuery(event));

  CHECK(cudaGraphExecKernelNodeSetParams(executable, kernel, &launch));
  EXPECT(replay(executable) == 9356);
  EXPECT(cudaGraphExecKernelNodeSetParams(executable, host, &launch) == cudaErrorInvalidValue);
  CHECK(cudaGraphNodeSetEnabled(executable, kernel, 0));
  EXPECT(replay(executable) == 956);

  CHECK(cudaGraphClone(&clone, graph));
  CHECK(cudaGraphNodeFindInClone(&cloned, kernel, clone));
  CHECK(cudaGraphKernelNodeGetParams(cloned, &launch));
  EXPECT(launch.func == append && *static_cast<int*>(launch.kernelParams[1]) == 4);
  digit = 8, launch.kernelParams = arguments;
  CHECK(cudaGraphKernelNodeSetParams(cloned, &launch));
  CHECK(cudaGraphDestroyNode(host));
  EXPECT(replay(instantiate(clone)) == 9856 && replay(instantiate(graph)) == 456);
  CHECK(cudaGraphAddDependencies(graph, &copy, &kernel, 1));
  EXPECT(cudaGraphInstantiate(&executable, graph) == cudaErrorInvalidValue);
}

void testUpdate() {
  const cudaGraphExec_t executable = instantiate(captureDigits(1, 2));
  cudaGraphExecUpdateResultInfo info;
  CHECK(cudaGraphExecUpdate(executable, captureDigits(3, 4), &info));
  EXPECT(cudaGraphExecUpdate(executable, captureDigits(5, 0), &info) == cudaErrorGraphExecUpdateFailure);
  EXPECT(info.result == cudaGraphExecUpdateErrorTopologyChanged && replay(executable) == 34);
}

void testStreamOrderedMemory() {
  long* scratch;
  cudaGraph_t graph;
  CHECK(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
  CHECK(cudaMallocAsync(&scratch, sizeof(long), first));
  CHECK(cudaMemcpyAsync(scratch, numbers, sizeof(long), cudaMemcpyDefault, first));
  append<<<1, 1, 0, first>>>(scratch, 6);
  CHECK(cudaMemcpyAsync(numbers, scratch, sizeof(long), cudaMemcpyDefault, first));
  CHECK(cudaFreeAsync(scratch, first));
  CHECK(cudaStreamEndCapture(first, &graph));
  const cudaGraphExec_t executable = instantiate(graph);
  CHECK(cudaGraphDestroy(graph));
  EXPECT(replay(executable, 3) == 666);
  CHECK(cudaGraphExecDestroy(executable));
  EXPECT(cudaMemset(scratch, 0, 1) == cudaErrorInvalidValue);

  // Memory that is freed outside its graph comes back with the next launch, and then outlives the graph.
  cudaMemAllocNodeParams request = {};
  request.poolProps.allocType = cudaMemAllocationTypePinned;
  request.poolProps.location.type = cudaMemLocationTypeDevice;
  request.bytesize = 64;
  cudaGraphNode_t node;
  cudaGraphNodeType type;
  CHECK(cudaGraphCreate(&graph, 0));
  CHECK(cudaGraphAddMemAllocNode(&node, graph, nullptr, 0, &request));
  CHECK(cudaGraphNodeGetType(node, &type));
  EXPECT(type == cudaGraphNodeTypeMemAlloc);
  EXPECT(cudaGraphAddMemFreeNode(&node, graph, nullptr, 0, numbers) == cudaErrorInvalidValue);
  const cudaGraphExec_t allocates = instantiate(graph);
  replay(allocates);
  CHECK(cudaFreeAsync(request.dptr, first));
  replay(allocates);
  CHECK(cudaGraphDestroy(graph));
  CHECK(cudaGraphExecDestroy(allocates));
  CHECK(cudaMemset(request.dptr, 0, 64));
  CHECK(cudaFree(request.dptr));
  EXPECT(cudaFree(request.dptr) == cudaErrorInvalidValue);
}

/// Does something inside a capture, and says whether it and the capture's end give these results.
template <class Call>
bool gives(cudaError_t during, cudaError_t atEnd, Call call, cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal) {
  cudaGraph_t graph;
  CHECK(cudaStreamBeginCapture(first, mode));
  const cudaError_t status = call();
  return cudaStreamEndCapture(first, &graph) == atEnd && status == during && !graph == (atEnd != cudaSuccess);
}

void testErrors() {
  const cudaError_t invalidated = cudaErrorStreamCaptureInvalidated, unsupported = cudaErrorStreamCaptureUnsupported;
  cudaGraph_t graph;
  void* memory;
  const auto allocate = [&] { return cudaMalloc(&memory, 8); };
  const auto allocateElsewhere = [&] {
    cudaError_t status;
    std::thread([&] { status = allocate(); }).join();
    return status;
  };
  EXPECT(cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal) == unsupported);
  EXPECT(cudaStreamEndCapture(first, &graph) == cudaErrorIllegalState);
  EXPECT(gives(unsupported, invalidated, [] { return cudaStreamSynchronize(first); }));
  EXPECT(gives(unsupported, invalidated, [] { return cudaDeviceSynchronize(); }));
  EXPECT(gives(unsupported, invalidated, allocate));
  EXPECT(gives(unsupported, invalidated, allocateElsewhere));
  EXPECT(gives(cudaSuccess, cudaSuccess, allocateElsewhere, cudaStreamCaptureModeThreadLocal));
  EXPECT(gives(cudaSuccess, cudaSuccess, allocate, cudaStreamCaptureModeRelaxed));
  EXPECT(gives(cudaErrorStreamCaptureImplicit, invalidated, [] { return cudaMemsetAsync(numbers, 0, 8); }));
  EXPECT(
      gives(cudaErrorCapturedEvent, invalidated, [] { return cudaEventRecord(event, first), cudaEventQuery(event); }));
  EXPECT(gives(cudaSuccess, cudaErrorStreamCaptureUnjoined,
               [] { return follow(second, first), cudaMemsetAsync(numbers, 0, 8, second); }));
  EXPECT(gives(cudaErrorStreamCaptureUnmatched, invalidated,
               [&] { return follow(second, first), cudaStreamEndCapture(second, &graph); }));
  CHECK(cudaEventRecord(event, second));
  EXPECT(gives(cudaErrorStreamCaptureIsolation, invalidated, [] { return cudaStreamWaitEvent(first, event); }));
  EXPECT(replay(instantiate(captureDigits(1, 2))) == 12);
}

void testDestroyedStreams() {
  cudaStream_t passing;
  CHECK(cudaStreamCreate(&passing));
  EXPECT(gives(cudaSuccess, cudaSuccess, [&] {
    follow(passing, first);
    append<<<1, 1, 0, passing>>>(numbers, 1);
    return follow(first, passing), cudaStreamDestroy(passing);
  }));

  void* memory;
  CHECK(cudaStreamCreate(&passing));
  CHECK(cudaStreamBeginCapture(passing, cudaStreamCaptureModeGlobal));
  follow(first, passing);
  CHECK(cudaStreamDestroy(passing));
  CHECK(cudaMalloc(&memory, 8));
  CHECK(cudaStreamSynchronize(first));
}

int main() {
  CHECK(cudaMallocManaged(&numbers, 3 * sizeof(long)));
  CHECK(cudaStreamCreate(&first));
  CHECK(cudaStreamCreate(&second));
  CHECK(cudaEventCreate(&event));
  testForkAndJoin();
  testExplicitNodes();
  testUpdate();
  testStreamOrderedMemory();
  testErrors();
  testDestroyedStreams();
  puts("PASS");
}
