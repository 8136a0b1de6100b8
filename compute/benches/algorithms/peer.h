// What the peers share with main.rs: the data, the timing and the form of the output.
#pragma once
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

using Words = std::vector<unsigned>;

struct Data {
    Words random, runs, sorted, values, offsets, odd, totals, bins = Words(256);

    explicit Data(const char *log2) {
        auto mix = [](unsigned x, unsigned factor) { return (x ^ x >> 15) * factor; };
        std::vector<unsigned long long> pairs;
        unsigned sum = 0;
        for (unsigned i = 0; i < 1u << atoi(log2); i++) {
            unsigned x = mix(mix(mix(i, 0x9E3779B1), 0x85EBCA6B), 0xC2B2AE35);
            random.push_back(x);
            runs.push_back(i / 100);
            pairs.push_back((unsigned long long)x << 32 | i / 100);
            offsets.push_back(sum);
            sum += x;
            if (x & 1) odd.push_back(x);
            if (i % 100 == 0) totals.push_back(0);
            totals.back() += x;
            bins[x >> 24]++;
        }
        std::sort(pairs.begin(), pairs.end());
        for (auto pair : pairs) {
            sorted.push_back(pair >> 32);
            values.push_back((unsigned)pair);
        }
    }
};

// `reset` and `work` wait for the device.
template <class Reset, class Work, class Check> void job(const char *name, Reset reset, Work work, Check is_right) {
    double times[10];
    for (double &time : times) {
        reset();
        auto start = std::chrono::steady_clock::now();
        work();
        time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }
    if (!is_right()) {
        fprintf(stderr, "%s is wrong\n", name);
        exit(1);
    }
    std::sort(times + 1, times + 10);
    printf("%.9f %s\n", times[5], name);
}
