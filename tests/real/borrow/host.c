/* A host that links its own copy of the loader, and loads the plug-in that its argument names. */
#define CL_TARGET_OPENCL_VERSION 110
#include <CL/cl.h>
#include <assert.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { FRAMES = 8, BYTES = 1000 };

int main(int count, char **arguments) {
    static unsigned char frames[FRAMES][BYTES];
    cl_platform_id platform;
    cl_device_id device;
    assert(count == 2 && !clGetPlatformIDs(1, &platform, NULL));
    assert(!clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem input = clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, NULL, NULL);
    cl_mem output = clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, NULL, NULL);

    void *library = dlopen(arguments[1], RTLD_NOW | RTLD_LOCAL);
    assert(library);
    void *(*start)(cl_command_queue) = dlsym(library, "plugin_new");
    bool (*render)(void *, cl_command_queue, cl_mem, cl_mem) = dlsym(library, "plugin_render");
    void (*end)(void *) = dlsym(library, "plugin_free");

    void *plugin = start(queue);
    assert(plugin);
    cl_event reads[FRAMES];
    for (int frame = 0; frame < FRAMES; frame++) {
        memset(frames[frame], frame, BYTES);
        assert(!clEnqueueWriteBuffer(queue, input, CL_FALSE, 0, BYTES, frames[frame], 0, NULL, NULL));
        assert(render(plugin, queue, input, output));
        assert(!clEnqueueReadBuffer(queue, output, CL_FALSE, 0, BYTES, frames[frame], 0, NULL, &reads[frame]));
    }
    end(plugin);
    /* Not clFinish, which on rusticl 22 ignores what a release of the queue has flushed. */
    assert(!dlclose(library) && !clWaitForEvents(FRAMES, reads));
    for (int frame = 0; frame < FRAMES; frame++)
        for (int i = 0; i < BYTES; i++) assert(frames[frame][i] == frame + 40);

    char line[1024];
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps)) assert(!strstr(line, "libOpenCL.so") || strstr(line, "/own-loader"));
    assert(!clReleaseMemObject(input) && !clReleaseMemObject(output));
    assert(!clReleaseCommandQueue(queue) && !clReleaseContext(context));
    puts("host: ok");
}
