// Each kernel follows the outline that it must have: its constructs, the constants that it stores, and its jumps other
// than a region's ordinary end. A jump names how many constructs it leaves.

// if{exit} 1 barrier 2 exit
__global__ void earlyReturn(volatile int* p) {
  if (p[1] > 0 || p[2] > 0) return;
  *p = 1;
  __syncthreads();
  *p = 2;
}

// if{if{1}} exit
__global__ void guard(volatile int* p) {
  if (p[1] && p[2]) *p = 1;
}

// if{1}else{2} 3 exit
__global__ void ifElse(volatile int* p) {
  if (p[1]) {
    *p = 1;
  } else {
    *p = 2;
  }
  *p = 3;
}

// loop{if{}else{break2} if{1 break2} 2 continue1} 3 exit
__global__ void workThenBreak(volatile int* p, int n) {
  for (int i = 0; i < n; ++i) {
    if (p[i]) {
      *p = 1;
      break;
    }
    *p = 2;
  }
  *p = 3;
}

__device__ void withLock(volatile int* p) {
  while (true) {
    if (p[1]) continue;
    *p = 1;
    break;
  }
  *p = 2;
}

// loop{if{}else{1 break2} continue1} 2 3 exit
__global__ void breakEndsInlinedLoop(volatile int* p) {
  withLock(p);
  *p = 3;
}

__device__ void returnsFromLoop(volatile int* p) {
  for (;;) {
    if (p[1]) continue;
    *p = 1;
    return;
  }
}

// loop{if{}else{1 break2} continue1} 2 exit
__global__ void returnEndsInlinedLoop(volatile int* p) {
  returnsFromLoop(p);
  *p = 2;
}

// loop{1 if{}else{break2} continue1} 2 exit
__global__ void doWhile(volatile int* p) {
  do {
    *p = 1;
  } while (p[1]);
  *p = 2;
}

__device__ __noinline__ void returnsEarly(volatile int* p) {
  if (p[1]) return;
  *p = 1;
  if (p[2]) return;
  *p = 2;
}

// if{}else{1 if{}else{2}} barrier exit
__global__ void meetsAfterCall(volatile int* p) {
  returnsEarly(p);
  __syncthreads();
}

// loop{if{}else{break2} if{exit} barrier continue1} 1 exit
__global__ void returnInLoop(volatile int* p, int n) {
  for (int i = 0; i < n; ++i) {
    if (p[i]) return;
    __syncthreads();
  }
  *p = 1;
}

// block{loop{if{}else{break2} loop{if{}else{break2} if{1 break4} continue1} continue1} 2} 3 exit
__global__ void leavesTwoLoops(volatile int* p, int n) {
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) {
      if (p[j]) {
        *p = 1;
        goto out;
      }
    }
  }
  *p = 2;
out:
  *p = 3;
}

// if{1}else{if{2}else{3}} 4 exit
__global__ void switchOf(volatile int* p) {
  switch (p[1]) {
    case 5:
    case 6: *p = 1; break;
    case 9: *p = 2; break;
    default: *p = 3;
  }
  *p = 4;
}

// if{if{1}else{2}}else{if{3}else{if{4}else{5}}} 6 exit
__global__ void longSwitch(volatile int* p) {
  switch (p[1]) {
    case 1: *p = 1; break;
    case 2: *p = 2; break;
    case 3: *p = 3; break;
    case 4: *p = 4; break;
    default: *p = 5;
  }
  *p = 6;
}

// loop{if{barrier} 1 if{}else{break2} continue1} exit
__global__ void twoEntries(volatile int* p) {
  if (p[1]) goto middle;
  do {
    __syncthreads();
  middle:
    *p = 1;
  } while (p[2]);
}
