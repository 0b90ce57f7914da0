"""What threads do together: votes, shuffles, reductions, atomics and cooperative groups."""

import functools
import operator

import numpy as np
import pytest
from intrinsics import check, launch, on_each_backend

# Two blocks of two warps each, with two dimensions so that a lane is not threadIdx.x % 32.
BLOCK = (8, 8)
VALUES = np.random.default_rng(5).integers(-40, 40, 128).tolist()
OPERANDS = {"t": np.arange(128, dtype="int32"), "v": np.array(VALUES, "int32")}
SPARSE = 0xF0000A67


def tile(t, size):
    return list(range(t - t % size, t - t % size + size))


def values(threads):
    return [VALUES[t] for t in threads]


def mask(truths):
    return sum(bool(truth) << position for position, truth in enumerate(truths))


def among_sparse(answer):
    """For an expression that only the lanes of SPARSE evaluate; `answer` gets a thread and its fellow members."""

    def of_thread(t, v):
        members = [other for other in tile(t, 32) if SPARSE >> other % 32 & 1]
        return answer(t, members) if t in members else -1

    return of_thread


def if_sparse(expression):
    return f"{SPARSE}u >> t % 32 & 1 ? (long long)({expression}) : -1"


@on_each_backend
def test_votes_shuffles_and_reductions(rewarp, backend):
    prelude = """
        #include <cuda_bf16.h>
        __device__ long long match_all(int v) {
          int same;
          unsigned lanes = __match_all_sync(~0u, v, &same);
          return 2ll * lanes + same;
        }
    """
    answers = {
        "__ballot_sync(~0u, v & 2)": lambda t, v: mask(x & 2 for x in values(tile(t, 32))),
        "__any_sync(~0u, t == 40)": lambda t, v: 40 in tile(t, 32),
        "__all_sync(~0u, t != 40)": lambda t, v: 40 not in tile(t, 32),
        "__uni_sync(~0u, t > 40)": lambda t, v: 40 not in tile(t, 32),
        "__syncthreads_count(v & 4)": lambda t, v: sum(x & 4 != 0 for x in values(tile(t, 64))),
        "__syncthreads_or(t == 40)": lambda t, v: t < 64,
        "__syncthreads_and(t != 40)": lambda t, v: t >= 64,
        "__match_any_sync(~0u, double(v))": lambda t, v: mask(x == v for x in values(tile(t, 32))),
        "match_all(t > 40)": lambda t, v: 0 if 40 in tile(t, 32) else 2**33 - 1,
        "__shfl_sync(~0u, v * 0x100000001ll, 11, 8)": lambda t, v: VALUES[tile(t, 8)[3]] * 0x100000001,
        "__shfl_up_sync(~0u, double(v), 3, 16)": lambda t, v: VALUES[t - 3] if t % 16 >= 3 else v,
        "__shfl_down_sync(~0u, __half(v), 5)": lambda t, v: VALUES[t + 5] if t % 32 < 27 else v,
        "__shfl_xor_sync(~0u, __floats2bfloat162_rn(t, v), 6).y": lambda t, v: VALUES[t ^ 6],
        "__shfl_xor(short(v), 1)": lambda t, v: VALUES[t ^ 1],
        "__reduce_add_sync(~0u, v)": lambda t, v: sum(values(tile(t, 32))),
    }
    for name, combine in {"add": operator.add, "min": min, "max": max}.items():
        answers[if_sparse(f"__reduce_{name}_sync({SPARSE}u, v)")] = among_sparse(
            lambda t, members, combine=combine: functools.reduce(combine, values(members))
        )
    for name, combine in {"max": max, "and": operator.and_, "or": operator.or_, "xor": operator.xor}.items():
        answers[if_sparse(f"__reduce_{name}_sync({SPARSE}u, v + 1u)")] = among_sparse(
            lambda t, members, combine=combine: functools.reduce(combine, [(x + 1) % 2**32 for x in values(members)])
        )
    check(rewarp, backend, answers, "int64", OPERANDS, prelude=prelude, block=BLOCK)


@on_each_backend
def test_cooperative_groups(rewarp, backend):
    prelude = """
        #include <cooperative_groups.h>
        #include <cooperative_groups/memcpy_async.h>
        #include <cooperative_groups/reduce.h>
        #include <cooperative_groups/scan.h>
        namespace cg = cooperative_groups;
        #define BLOCK cg::this_thread_block()
        #define WARP cg::tiled_partition<32>(BLOCK)
        #define EIGHT cg::tiled_partition<8>(WARP)
        #define ACTIVE cg::coalesced_threads()

        __device__ int mirrored(cg::thread_group group, int v) {
          __shared__ int slots[64];
          int* own = slots + BLOCK.thread_rank() - group.thread_rank();
          BLOCK.sync();
          own[group.thread_rank()] = v;
          group.sync();
          return own[group.size() - 1 - group.thread_rank()];
        }

        __device__ int staged(const int* from) {
          __shared__ int slots[100];
          cg::memcpy_async(BLOCK, slots, from, sizeof(slots));
          cg::wait(BLOCK);
          return slots[99 - BLOCK.thread_rank()];
        }
    """
    answers = {
        "cg::this_grid().thread_rank() * 1000 + cg::this_grid().size()": lambda t, v: t * 1000 + 128,
        "WARP.meta_group_rank() * 10 + WARP.meta_group_size()": lambda t, v: t % 64 // 32 * 10 + 2,
        "EIGHT.meta_group_rank() * 10 + EIGHT.thread_rank()": lambda t, v: t % 32 // 8 * 10 + t % 8,
        "EIGHT.ballot(v > 0)": lambda t, v: mask(x > 0 for x in values(tile(t, 8))),
        "EIGHT.match_any(v & 1)": lambda t, v: mask(x & 1 == v & 1 for x in values(tile(t, 8))),
        "EIGHT.any(t == 43)": lambda t, v: 43 in tile(t, 8),
        "EIGHT.shfl_down(make_int3(0, t, v), 2).z": lambda t, v: VALUES[t + 2] if t % 8 < 6 else v,
        "cg::reduce(WARP, float(v), cg::plus<float>())": lambda t, v: sum(values(tile(t, 32))),
        "cg::reduce(EIGHT, v, cg::greater<int>())": lambda t, v: max(values(tile(t, 8))),
        "cg::inclusive_scan(EIGHT, v)": lambda t, v: sum(VALUES[t - t % 8 : t + 1]),
        "cg::exclusive_scan(WARP, v)": lambda t, v: sum(VALUES[t - t % 32 : t]),
        "cg::reduce(cg::labeled_partition(WARP, t % 3), v, cg::less<int>())": lambda t, v: min(
            VALUES[other] for other in tile(t, 32) if other % 3 == t % 3
        ),
        "mirrored(BLOCK, v)": lambda t, v: VALUES[t ^ 63],
        "mirrored(EIGHT, v)": lambda t, v: VALUES[t ^ 7],
        "mirrored(cg::tiled_partition(BLOCK, 4), v)": lambda t, v: VALUES[t ^ 3],
        "staged(all_v)": lambda t, v: VALUES[99 - t % 64],
        "cg::labeled_partition(WARP, t % 3).meta_group_rank()": lambda t, v: t % 32 % 3,
        "cg::binary_partition(EIGHT, t % 8 < 3).shfl(v, 1)": lambda t, v: VALUES[t - t % 8 + (1 if t % 8 < 3 else 4)],
        "cg::invoke_one_broadcast(EIGHT, [](int x) { return x + 1; }, v)": lambda t, v: VALUES[t - t % 8] + 1,
        if_sparse("__ballot(v > 0)"): among_sparse(lambda t, members: sum((VALUES[m] > 0) << m % 32 for m in members)),
        if_sparse("__shfl(v, 5) + __any(t == 5) + 2 * __all(t != 37)"): among_sparse(
            lambda t, members: VALUES[tile(t, 32)[5]] + (5 in members) + 2 * (37 not in members)
        ),
        if_sparse("ACTIVE.thread_rank()"): among_sparse(lambda t, members: members.index(t)),
        if_sparse("ACTIVE.shfl(v, 5)"): among_sparse(lambda t, members: VALUES[members[5]]),
        if_sparse("ACTIVE.ballot(v > 0)"): among_sparse(lambda t, members: mask(x > 0 for x in values(members))),
        if_sparse("cg::reduce(ACTIVE, v, cg::plus<int>())"): among_sparse(lambda t, members: sum(values(members))),
    }
    check(rewarp, backend, answers, "int64", OPERANDS, prelude=prelude, block=BLOCK)


@on_each_backend
def test_groups_larger_than_a_warp(rewarp, backend):
    prelude = """
        #include <cooperative_groups.h>
        #include <cooperative_groups/reduce.h>
        #include <cooperative_groups/scan.h>
        namespace cg = cooperative_groups;
        __device__ cg::thread_block block() {
          __shared__ cg::block_tile_memory<256> memory;
          return cg::this_thread_block(memory);
        }
        #define HALF cg::tiled_partition<128>(block())
        #define PAIR cg::tiled_partition<64>(HALF)

        template <class Group>
        __device__ int mirrored(Group group, int t, int v) {
          static __device__ int slots[512];
          cg::this_grid().sync();
          slots[t] = v;
          group.sync();
          return slots[t ^ (group.size() - 1)];
        }

        #ifdef WITH_NVCC
        using Counter = cuda::atomic<int, cuda::thread_scope_block>;
        #else
        // Has the members that the collectives use of cuda::atomic, whose header is slow to read.
        struct Counter {
          int value;
          __device__ void store(int first) { value = first; }
          __device__ int fetch_add(int term) { return atomicAdd(&value, term); }
        };
        #endif
        __device__ int offset(int t, int v) {
          __shared__ Counter counters[4];
          Counter& own = counters[t % 256 / 64];
          cg::invoke_one(PAIR, [&] { own.store(1000); });
          cg::reduce_update_async(PAIR, own, 1, cg::plus<int>());
          PAIR.sync();
          return cg::exclusive_scan_update(PAIR, own, v);
        }
    """
    data = VALUES * 2 + VALUES[::-1] * 2
    data[200] = 99
    answers = {
        "PAIR.meta_group_rank() * 100 + PAIR.thread_rank()": lambda t, v: t % 128 // 64 * 100 + t % 64,
        "HALF.shfl(make_int2(t, v), 70).y": lambda t, v: data[t - t % 128 + 70],
        "PAIR.any(t == 100) + 2 * PAIR.all(t != 300)": lambda t, v: (t // 64 == 1) + 2 * (t // 64 != 4),
        "cg::reduce(HALF, double(v), cg::plus<double>())": lambda t, v: sum(data[u] for u in tile(t, 128)),
        "t / 64 % 2 ? cg::reduce(PAIR, v, cg::greater<int>()) : -1": lambda t, v: (
            max(data[u] for u in tile(t, 64)) if t // 64 % 2 else -1
        ),
        "cg::inclusive_scan(HALF, v)": lambda t, v: sum(data[t - t % 128 : t + 1]),
        "offset(t, v)": lambda t, v: 1064 + sum(data[t - t % 64 : t]),
        "mirrored(PAIR, t, v)": lambda t, v: data[t ^ 63],
        "mirrored(cg::this_grid(), t, v)": lambda t, v: data[t ^ 511],
    }
    if backend != "nvcc":
        answers["cg::reduce(HALF, v, cg::plus<double>())"] = answers["cg::reduce(HALF, double(v), cg::plus<double>())"]
    operands = {"t": np.arange(512, dtype="int32"), "v": np.array(data, "int32")}
    check(rewarp, backend, answers, "int64", operands, prelude=prelude, block=(64, 4))


@on_each_backend
@pytest.mark.parametrize("scope", ["", "_block", "_system"])
def test_atomics(rewarp, backend, scope):
    def folded(combine, start, bits):
        return functools.reduce(combine, [x % 2**bits for x in VALUES], start)

    updates = [
        ("int", 0, "atomicAdd{}(p, v)", sum(VALUES)),
        ("unsigned", 9999, "atomicSub{}(p, v)", 9999 - sum(VALUES)),
        ("unsigned long long", 2**40, "atomicAdd{}(p, v)", 2**40 + sum(VALUES)),
        ("float", 0, "atomicAdd{}(p, v * 0.5f)", sum(VALUES) / 2),
        ("double", 0, "atomicAdd{}(p, v * 0.25)", sum(VALUES) / 4),
        ("int", 0, "atomicMin{}(p, v)", min(VALUES)),
        ("long long", 0, "atomicMax{}(p, v)", max(VALUES)),
        ("unsigned", 0, "atomicMax{}(p, v)", folded(max, 0, 32)),
        ("unsigned long long", 99, "atomicMin{}(p, v)", folded(min, 99, 64)),
        ("int", -1, "atomicAnd{}(p, v | 9)", 9),
        ("unsigned long long", 64, "atomicOr{}(p, v & 5)", 69),
        ("unsigned", 0, "atomicXor{}(p, v)", folded(operator.xor, 0, 32)),
        ("unsigned", 0, "atomicInc{}(p, 9)", 128 % 10),
        ("unsigned", 0, "atomicDec{}(p, 9)", -128 % 10),
        ("float", 0, "atomicExch{}(p, 2.5f)", 2.5),
        ("unsigned long long", 7, "atomicCAS{}(p, 7, 1ull << 40)", 2**40),
        ("unsigned short", 7, "atomicCAS(p, (unsigned short)8, (unsigned short)9)", 7),
        ("__half", 0, "atomicAdd(p, __half(v % 2))", sum(int(np.fmod(x, 2)) for x in VALUES)),
        ("__nv_bfloat16", 0, "atomicAdd(p, __nv_bfloat16(1))", 128),
    ]
    results = ", ".join(
        f"after<{type_}>({start}, [=]({type_}* p) {{ {update.format(scope)}; }})" for type_, start, update, _ in updates
    )
    source = """
        #include <cuda_bf16.h>
        template <class T, class Update>
        __device__ double after(long long start, Update update) {
          __shared__ T cell;
          if (threadIdx.x == 0) cell = start;
          __syncthreads();
          update(&cell);
          __syncthreads();
          return cell;
        }

        __global__ void updates(const int* values, double* out) {
          int v = values[threadIdx.x];
          double results[] = {RESULTS};
          if (threadIdx.x == 0) memcpy(out, results, sizeof(results));
        }
    """.replace("RESULTS", results)
    got = launch(rewarp, backend, source, [1], [128], {"values": OPERANDS["v"]}, "float64", [len(updates)])
    assert got.tolist() == [want for *_, want in updates]


@on_each_backend
def test_memory_functions(rewarp, backend):
    prelude = """
        #include <cuda_fp16.h>
        __device__ int filled(int byte) { int word; memset(&word, byte, 4); return word; }
        __device__ float stored(int v) { float4 cell; __stcs(&cell, make_float4(1, 2, v, 4)); return __ldlu(&cell).z; }
        __device__ float added(int v) {
          __shared__ __half2 cells[64];
          __half2* own = cells + threadIdx.y * 8 + threadIdx.x;
          *own = __floats2half2_rn(1, 2);
          float before = atomicAdd(own, __floats2half2_rn(0, v)).y;
          return before * 100 + __high2float(*own);
        }
    """
    answers = {
        "__ldg(all_v + (t ^ 1))": lambda t, v: VALUES[t ^ 1],
        "__ldcg((const int4*)all_v + t / 4).w": lambda t, v: VALUES[t | 3],
        "__ldcv((const int4*)all_v + t / 4).z": lambda t, v: VALUES[t & ~3 | 2],
        "filled(t)": lambda t, v: t * 0x01010101,
        "stored(v)": lambda t, v: v,
        "added(v)": lambda t, v: 202 + v,
        "dim3(threadIdx).y * 10 + uint3(blockIdx).x": lambda t, v: t % 64 // 8 * 10 + t // 64,
    }
    check(rewarp, backend, answers, "int32", OPERANDS, prelude=prelude, block=BLOCK)
