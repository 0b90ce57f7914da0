#pragma once

extern __device__ int total;
__device__ int twice(int value);

/// Adds 1 to the total from another file, and returns how often that file's kernel has run.
int bump();
int report(int sum, int ownRuns, int otherRuns);
