// nvcc -O3 -arch=native cub.cu -o cub
#include <cub/cub.cuh>

#include "peer.h"

struct IsOdd {
    __device__ bool operator()(unsigned x) const { return x & 1; }
};
struct Add {
    __device__ unsigned operator()(unsigned a, unsigned b) const { return a + b; }
};

int main(int, char **arguments) {
    printf("CUB %d.%d\n", CUB_MAJOR_VERSION, CUB_MINOR_VERSION);
    Data data(arguments[1]);
    int n = data.random.size();
    unsigned *x, *runs, *a, *b, *few;
    for (auto own : {&x, &runs, &a, &b, &few}) cudaMalloc(own, 4ull * n);
    void *room;
    size_t size = 16ull * n + (1 << 20);
    cudaMalloc(&room, size);
    cudaMemcpy(x, data.random.data(), 4ull * n, cudaMemcpyHostToDevice);
    cudaMemcpy(runs, data.runs.data(), 4ull * n, cudaMemcpyHostToDevice);

    auto holds = [](unsigned *memory, const Words &expected) {
        Words found(expected.size());
        return !cudaMemcpy(found.data(), memory, 4 * found.size(), cudaMemcpyDeviceToHost) && found == expected;
    };
    auto timed = [&](const char *name, auto work, unsigned *output, const Words &expected) {
        auto reset = [&] { cudaMemset(output, 0, 4ull * n), cudaDeviceSynchronize(); };
        job(name, reset, [&] { work(), cudaDeviceSynchronize(); }, [&] { return holds(output, expected); });
    };
    timed("copy", [&] { cudaMemcpyAsync(a, x, 4ull * n, cudaMemcpyDeviceToDevice); }, a, data.random);
    timed("sort keys", [&] { cub::DeviceRadixSort::SortKeys(room, size, x, a, n); }, a, data.sorted);
    timed("sort pairs", [&] { cub::DeviceRadixSort::SortPairs(room, size, x, a, runs, b, n); }, b, data.values);
    timed("scan", [&] { cub::DeviceScan::ExclusiveSum(room, size, x, a, n); }, a, data.offsets);
    timed("keep half", [&] { cub::DeviceSelect::If(room, size, x, a, few, n, IsOdd()); }, a, data.odd);
    timed("reduce runs", [&] { cub::DeviceReduce::ReduceByKey(room, size, runs, a, x, b, few, Add(), n); }, b, data.totals);
    timed("histogram", [&] { cub::DeviceHistogram::HistogramEven(room, size, x, few, 257, 0ll, 1ll << 32, n); }, few, data.bins);
}
