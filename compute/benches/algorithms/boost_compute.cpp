// c++ -O1 boost_compute.cpp -lOpenCL -o boost_compute
#define CL_TARGET_OPENCL_VERSION 120
#include <boost/compute/algorithm.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/function.hpp>

#include "peer.h"

namespace compute = boost::compute;

int main(int, char **arguments) {
    puts("Boost.Compute");
    Data data(arguments[1]);
    auto queue = compute::system::default_queue();
    compute::vector<unsigned> x(data.random, queue), runs(data.runs, queue), a(x.size()), b(x.size());

    auto timed = [&](const char *name, auto work, compute::vector<unsigned> &output, const Words &expected) {
        auto reset = [&] {
            compute::copy(x.begin(), x.end(), a.begin(), queue);
            compute::copy(runs.begin(), runs.end(), b.begin(), queue);
            queue.finish();
        };
        auto is_right = [&] {
            Words found(expected.size());
            compute::copy_n(output.begin(), found.size(), found.begin(), queue);
            return found == expected;
        };
        job(name, reset, [&] { work(), queue.finish(); }, is_right);
    };
    BOOST_COMPUTE_FUNCTION(bool, is_odd, (unsigned x), { return x & 1; });
    timed("sort keys", [&] { compute::sort(a.begin(), a.end(), queue); }, a, data.sorted);
    timed("sort pairs", [&] { compute::stable_sort_by_key(a.begin(), a.end(), b.begin(), queue); }, b, data.values);
    timed("scan", [&] { compute::exclusive_scan(x.begin(), x.end(), a.begin(), queue); }, a, data.offsets);
    timed("keep half", [&] { compute::copy_if(x.begin(), x.end(), a.begin(), is_odd, queue); }, a, data.odd);
    timed("reduce runs", [&] { compute::reduce_by_key(runs.begin(), runs.end(), x.begin(), a.begin(), b.begin(), queue); }, b, data.totals);
}
