/* The least of an OpenCL library. STATUS and COUNT set what clGetPlatformIDs answers. */

#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#ifndef STATUS
#define STATUS 0
#endif
#ifndef COUNT
#define COUNT 1
#endif

static void say(const char *event) {
#ifdef CHATTY
    puts(event);
    fflush(stdout);
#endif
}

__attribute__((constructor)) static void opened(void) { say("opened"); }

#ifndef NOT_OPENCL
int clGetPlatformIDs(unsigned room, void **platforms, unsigned *count) {
    static char platform;
    say("listed");
    if (room > 0) platforms[0] = &platform;
    if (count) *count = COUNT;
    return STATUS;
}
#endif

/* Like PoCL, finds no device while another thread is still setting it up. */
int clGetDeviceIDs(void *platform, uint64_t type, unsigned room, void **devices, unsigned *count) {
    static atomic_int begun, ready;
    if (!atomic_exchange(&begun, 1)) {
        usleep(50000);
        ready = 1;
    }
    if (count) *count = ready;
    return ready ? 0 : -1;
}

int clGetPlatformInfo(void *platform, unsigned query, size_t room, char *text, size_t *size) {
    const char *answer = query == 0x0901 ? "OpenCL 1.2 stub" : "cl_khr_gl_sharing";
    if (room > strlen(answer)) strcpy(text, answer);
    if (size) *size = strlen(answer) + 1;
    return 0;
}

/* Exported, with no lookup that would hand it out. */
void *clCreateFromGLBuffer(void *context, uint64_t flags, unsigned buffer, int *status) { return 0; }
