// Extensions that the lesser loader adds to a driver.
//
// LESSER holds words such as `host_buffers=1`:
//   host_buffers=1   cl_nv_create_buffer; with 2, mapping such a buffer gives a copy, as the specification allows
#include "loader.h"

#include <stdlib.h>
#include <string.h>

enum { MEM_ALLOC_HOST_PTR = 16 };

Object clCreateBuffer(Object context, uint64_t flags, size_t bytes, void *host, int *status);

const char *added_extensions(void) {
    if (setting("host_buffers")) return " cl_nv_create_buffer";
    if (setting("external_memory")) return " cl_khr_external_memory_opaque_fd cl_khr_external_semaphore_opaque_fd";
    return setting("gl_sharing") ? " cl_khr_gl_sharing" : "";
}

static Object host_buffer;
static void *mapped_copy;

static Object create_host_buffer(Object context, uint64_t flags, uint64_t location, size_t bytes, void *host,
                                 int *status) {
    return host_buffer = clCreateBuffer(context, flags | MEM_ALLOC_HOST_PTR, bytes, host, status);
}

void *clEnqueueMapBuffer(Object queue, Object memory, unsigned blocks, uint64_t flags, size_t offset, size_t bytes,
                         unsigned waits, const Object *events, Object *event, int *status) {
    if (memory == host_buffer && setting("host_buffers") == 2) return *status = 0, mapped_copy = calloc(bytes, 1);
    return REAL(clEnqueueMapBuffer)(queue, memory, blocks, flags, offset, bytes, waits, events, event, status);
}

int clEnqueueUnmapMemObject(Object queue, Object memory, void *mapped, unsigned waits, const Object *events,
                            Object *event) {
    return mapped == mapped_copy ? 0 : REAL(clEnqueueUnmapMemObject)(queue, memory, mapped, waits, events, event);
}

void *clGetExtensionFunctionAddressForPlatform(Object platform, const char *name) {
    if (!strcmp(name, "clCreateBufferNV")) return create_host_buffer;
    if (sharing_function(name)) return sharing_function(name);
    return REAL(clGetExtensionFunctionAddressForPlatform)(platform, name);
}
