// Stand-ins for the extensions that share memory. Each keeps the two sides apart, and copies only on acquiring and
// releasing, so a missing or misplaced call shows as wrong values.
//
//   external_memory=1   memory is a file, a semaphore is a pipe, and a signal is a byte
//   gl_sharing=1        cl_khr_gl_sharing for buffers and GL_RGBA8 textures; with 2, every OpenGL context is refused
#include "loader.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    INVALID_OPERATION = -59, INVALID_PROPERTY = -64, CONTEXT_PLATFORM = 0x1084, GL_CONTEXT = 0x2008,
    MEMORY_OPAQUE_FD = 0x2060, SEMAPHORE_OPAQUE_FD = 0x2055, GL_RGBA = 0x1908, GL_UNSIGNED_BYTE = 0x1401,
};

Object clCreateBuffer(Object, uint64_t, size_t, void *, int *);
Object clCreateImage(Object, uint64_t, const void *, const void *, void *, int *);
int clEnqueueReadBuffer(Object, Object, unsigned, size_t, size_t, void *, unsigned, const Object *, Object *);
int clEnqueueWriteBuffer(Object, Object, unsigned, size_t, size_t, void *, unsigned, const Object *, Object *);
int clEnqueueReadImage(Object, Object, unsigned, size_t *, size_t *, size_t, size_t, void *, unsigned, void *, Object *);
int clEnqueueWriteImage(Object, Object, unsigned, size_t *, size_t *, size_t, size_t, void *, unsigned, void *, Object *);
int clEnqueueMarkerWithWaitList(Object, unsigned, const Object *, Object *);
int clFinish(Object);

// A memory object, and the descriptor or OpenGL name of its other side.
static struct Twin { Object memory; int name; size_t bytes, extent[3]; } twins[16];
static int twin_count;
static char data[4096];

static struct Twin *twin_of(Object memory) {
    struct Twin *twin = twins + twin_count - 1;
    while (twin->memory != memory) twin--;
    return twin;
}

static int transfer(Object queue, struct Twin *twin, int up, Object *event) {
    if (!twin->extent[0])
        return (up ? clEnqueueWriteBuffer : clEnqueueReadBuffer)(queue, twin->memory, 1, 0, twin->bytes, data, 0, NULL, event);
    size_t origin[3] = {0};
    return (up ? clEnqueueWriteImage : clEnqueueReadImage)(queue, twin->memory, 1, origin, twin->extent, 0, 0, data, 0, NULL, event);
}

Object clCreateBufferWithProperties(Object context, const uint64_t *properties, uint64_t flags, size_t bytes, void *host,
                                    int *status) {
    if (properties[0] != MEMORY_OPAQUE_FD) return *status = INVALID_PROPERTY, NULL;
    twins[twin_count] = (struct Twin){clCreateBuffer(context, flags, bytes, host, status), properties[1], bytes};
    return twins[twin_count++].memory;
}

static int acquire_file(Object queue, unsigned count, Object *memory, unsigned waits, Object *events, Object *event) {
    struct Twin *twin = twin_of(*memory);
    return pread(twin->name, data, twin->bytes, 0) < 0 ? INVALID_OPERATION : transfer(queue, twin, 1, event);
}

static int release_file(Object queue, unsigned count, Object *memory, unsigned waits, Object *events, Object *event) {
    struct Twin *twin = twin_of(*memory);
    return transfer(queue, twin, 0, event) || pwrite(twin->name, data, twin->bytes, 0) < 0 ? INVALID_OPERATION : 0;
}

static intptr_t create_semaphore(Object context, const uint64_t *properties, int *status) {
    if (properties[2] != SEMAPHORE_OPAQUE_FD) return *status = INVALID_PROPERTY, 0;
    *status = fcntl(properties[3], F_SETFL, O_NONBLOCK);
    return properties[3];
}

static int await(Object queue, unsigned count, intptr_t *pipe, void *payloads, unsigned waits, Object *events, Object *event) {
    return read(*pipe, data, 1) == 1 ? clEnqueueMarkerWithWaitList(queue, 0, NULL, event) : INVALID_OPERATION;
}

static int notify(Object queue, unsigned count, intptr_t *pipe, void *payloads, unsigned waits, Object *events, Object *event) {
    clFinish(queue);
    return write(*pipe, data, 1) == 1 ? clEnqueueMarkerWithWaitList(queue, 0, NULL, event) : INVALID_OPERATION;
}

void *sharing_function(const char *name) {
    if (!strcmp(name, "clEnqueueAcquireExternalMemObjectsKHR")) return acquire_file;
    if (!strcmp(name, "clEnqueueReleaseExternalMemObjectsKHR")) return release_file;
    if (!strcmp(name, "clCreateSemaphoreWithPropertiesKHR")) return create_semaphore;
    if (!strcmp(name, "clEnqueueWaitSemaphoresKHR")) return await;
    if (!strcmp(name, "clEnqueueSignalSemaphoresKHR")) return notify;
    return strcmp(name, "clReleaseSemaphoreKHR") ? NULL : close;
}

#define GL(name, ...) \
    ((void (*)(__VA_ARGS__))((void *(*)(const char *))dlsym(dlopen("libEGL.so.1", RTLD_NOW), "eglGetProcAddress"))(#name))

static Object paired_context;

Object clCreateContext(const intptr_t *properties, unsigned count, Object *devices, void *notify, void *data, int *status) {
    int is_paired = properties[2] && properties[4] == GL_CONTEXT && properties[5];
    if (is_paired && setting("gl_sharing") != 1) return *status = INVALID_OPERATION, NULL;
    Object context = REAL(clCreateContext)((intptr_t[]){CONTEXT_PLATFORM, properties[1], 0}, count, devices, notify, data, status);
    return is_paired ? paired_context = context : context;
}

Object clCreateFromGLBuffer(Object context, uint64_t flags, unsigned name, int *status) {
    if (context != paired_context) return *status = INVALID_OPERATION, NULL;
    int bytes;
    GL(glGetNamedBufferParameteriv, unsigned, unsigned, int *)(name, 0x8764, &bytes);
    twins[twin_count] = (struct Twin){clCreateBuffer(context, flags, bytes, NULL, status), name, bytes};
    return twins[twin_count++].memory;
}

Object clCreateFromGLTexture(Object context, uint64_t flags, unsigned target, int level, unsigned name, int *status) {
    if (context != paired_context) return *status = INVALID_OPERATION, NULL;
    int size[2], format;
    GL(glGetTextureLevelParameteriv, unsigned, int, unsigned, int *)(name, level, 0x1003, &format);
    if (format != 0x8058) return *status = INVALID_OPERATION, NULL; // only GL_RGBA8 is shared
    for (int axis = 0; axis < 2; axis++)
        GL(glGetTextureLevelParameteriv, unsigned, int, unsigned, int *)(name, level, 0x1000 + axis, size + axis);
    unsigned rgba8[] = {0x10B5, 0x10D2};
    size_t description[9] = {0x10F1, size[0], size[1]};
    Object image = clCreateImage(context, flags, rgba8, description, NULL, status);
    twins[twin_count++] = (struct Twin){image, name, 0, {size[0], size[1], 1}};
    return image;
}

int clEnqueueAcquireGLObjects(Object queue, unsigned count, Object *memory, unsigned waits, Object *events, Object *event) {
    struct Twin *twin = twin_of(*memory);
    if (twin->extent[0])
        GL(glGetTextureImage, unsigned, int, unsigned, unsigned, int, void *)(twin->name, 0, GL_RGBA, GL_UNSIGNED_BYTE, sizeof data, data);
    else
        GL(glGetNamedBufferSubData, unsigned, size_t, size_t, void *)(twin->name, 0, twin->bytes, data);
    return transfer(queue, twin, 1, event);
}

int clEnqueueReleaseGLObjects(Object queue, unsigned count, Object *memory, unsigned waits, Object *events, Object *event) {
    struct Twin *twin = twin_of(*memory);
    int status = transfer(queue, twin, 0, event);
    if (twin->extent[0])
        GL(glTextureSubImage2D, unsigned, int, int, int, int, int, unsigned, unsigned, void *)
        (twin->name, 0, 0, 0, twin->extent[0], twin->extent[1], GL_RGBA, GL_UNSIGNED_BYTE, data);
    else
        GL(glNamedBufferSubData, unsigned, size_t, size_t, void *)(twin->name, 0, twin->bytes, data);
    return status;
}
