// An OpenCL loader that forwards to the system's, describes a lesser device, and enforces what it has described.
//
// LESSER holds words such as `kernel_group=256`:
//   old, big_endian, unavailable, no_compiler, embedded   =N: the first N devices are so
//   gpu=1            every device says that it is a GPU
//   group=N          a device's groups have at most N work-items
//   kernel_group=N   so have those of each built kernel, whatever its device allows
//   local=N          a device has N bytes of local memory
//   kernel_local=N   a kernel that uses local memory takes N bytes more than it declares
//   arguments=N      a kernel's arguments may take N bytes
//   constants=N      a program may have N `__constant` tables
//   no_f64=1         a device has no `f64`
//   flush=1          a device flushes subnormals, and says so; with 2, it does not say so
#define _GNU_SOURCE
#include "loader.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    OUT_OF_RESOURCES = -5, BUILD_PROGRAM_FAILURE = -11, INVALID_VALUE = -30, INVALID_ARG_SIZE = -51,
    INVALID_WORK_GROUP_SIZE = -54,
    DEVICE_TYPE = 0x1000, MAX_WORK_GROUP_SIZE = 0x1004, MAX_WORK_ITEM_SIZES = 0x1005, MAX_PARAMETER_SIZE = 0x1017,
    SINGLE_FP_CONFIG = 0x101B, FP_DENORM = 1,
    MAX_CONSTANT_ARGS = 0x1021, LOCAL_MEM_SIZE = 0x1023, ENDIAN_LITTLE = 0x1026, AVAILABLE = 0x1027,
    COMPILER_AVAILABLE = 0x1028, PROFILE = 0x102E, VERSION = 0x102F, EXTENSIONS = 0x1030, PLATFORM = 0x1031,
    KERNEL_WORK_GROUP_SIZE = 0x11B0, KERNEL_LOCAL_MEM_SIZE = 0x11B2,
};

int clGetDeviceIDs(Object platform, uint64_t type, unsigned room, Object *devices, unsigned *count);

void *real_function(const char *name) {
    return dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), name);
}

size_t setting(const char *name) {
    const char *words = getenv("LESSER");
    size_t length = strlen(name);
    for (const char *at = words; at && (at = strstr(at, name)); at += length)
        if ((at == words || at[-1] == ' ') && at[length] == '=') return strtoull(at + length + 1, NULL, 10);
    return 0;
}

int answer(const void *bytes, size_t count, size_t room, void *value, size_t *size) {
    if (size) *size = count;
    if (value && room < count) return INVALID_VALUE;
    if (value) memcpy(value, bytes, count);
    return 0;
}

#define NUMBER(type, number) answer(&(type){number}, sizeof(type), room, value, size)
#define TEXT(text) answer(text, strlen(text) + 1, room, value, size)

int clGetDeviceInfo(Object device, unsigned query, size_t room, void *value, size_t *size) {
    Object platform, devices[16];
    unsigned count = 0, index = 0;
    REAL(clGetDeviceInfo)(device, PLATFORM, sizeof platform, &platform, NULL);
    clGetDeviceIDs(platform, 0xFFFFFFFF, 16, devices, &count);
    while (index < count && index < 16 && devices[index] != device) index++;

    size_t n;
    if (query == VERSION && index < setting("old")) return TEXT("OpenCL 1.1 lesser");
    if (query == PROFILE && index < setting("embedded")) return TEXT("EMBEDDED_PROFILE");
    if (query == ENDIAN_LITTLE && index < setting("big_endian")) return NUMBER(unsigned, 0);
    if (query == AVAILABLE && index < setting("unavailable")) return NUMBER(unsigned, 0);
    if (query == COMPILER_AVAILABLE && index < setting("no_compiler")) return NUMBER(unsigned, 0);
    if (query == DEVICE_TYPE && setting("gpu")) return NUMBER(uint64_t, 4);
    if (query == MAX_WORK_GROUP_SIZE && (n = setting("group"))) return NUMBER(size_t, n);
    if (query == MAX_WORK_ITEM_SIZES && (n = setting("group")))
        return answer((size_t[]){n, n, n}, 3 * sizeof n, room, value, size);
    if (query == LOCAL_MEM_SIZE && (n = setting("local"))) return NUMBER(uint64_t, n);
    if (query == MAX_PARAMETER_SIZE && (n = setting("arguments"))) return NUMBER(size_t, n);
    if (query == MAX_CONSTANT_ARGS && (n = setting("constants"))) return NUMBER(unsigned, n);
    if (query == EXTENSIONS) {
        char own[8192] = "", all[2 * sizeof own];
        REAL(clGetDeviceInfo)(device, query, sizeof own, own, NULL);
        char *f64 = strstr(own, "cl_khr_fp64");
        if (f64 && setting("no_f64")) memset(f64, ' ', strlen("cl_khr_fp64"));
        snprintf(all, sizeof all, "%s%s", own, added_extensions());
        return TEXT(all);
    }
    int status = REAL(clGetDeviceInfo)(device, query, room, value, size);
    if (query == SINGLE_FP_CONFIG && !status && value && setting("flush") == 1) *(uint64_t *)value &= ~FP_DENORM;
    return status;
}

static size_t group_limit(void) {
    return setting("kernel_group") ? setting("kernel_group") : setting("group");
}

int clGetKernelWorkGroupInfo(Object kernel, Object device, unsigned query, size_t room, void *value, size_t *size) {
    if (query == KERNEL_WORK_GROUP_SIZE && group_limit()) return NUMBER(size_t, group_limit());
    int status = REAL(clGetKernelWorkGroupInfo)(kernel, device, query, room, value, size);
    if (query == KERNEL_LOCAL_MEM_SIZE && !status && value && *(uint64_t *)value)
        *(uint64_t *)value += setting("kernel_local");
    return status;
}

int clEnqueueNDRangeKernel(Object queue, Object kernel, unsigned rank, const size_t *offset, const size_t *global,
                           const size_t *group, unsigned waits, const Object *events, Object *event) {
    size_t items = 1;
    for (unsigned axis = 0; group && axis < rank; axis++) items *= group[axis];
    if (group_limit() && items > group_limit()) return INVALID_WORK_GROUP_SIZE;
    uint64_t local = 0;
    if (setting("local")) clGetKernelWorkGroupInfo(kernel, NULL, KERNEL_LOCAL_MEM_SIZE, sizeof local, &local, NULL);
    if (local > setting("local")) return OUT_OF_RESOURCES;
    return REAL(clEnqueueNDRangeKernel)(queue, kernel, rank, offset, global, group, waits, events, event);
}

// A kernel's first launch sets all its arguments in order, and that is the one that counts.
int clSetKernelArg(Object kernel, unsigned index, size_t bytes, const void *value) {
    static _Thread_local Object current;
    static _Thread_local size_t next, total;
    if (kernel != current || index != next) total = 0;
    current = kernel, next = index + 1;
    total = (total + bytes - 1) / bytes * bytes + bytes;
    if (setting("arguments") && total > setting("arguments")) return INVALID_ARG_SIZE;
    return REAL(clSetKernelArg)(kernel, index, bytes, value);
}

Object clCreateProgramWithSource(Object context, unsigned count, const char **texts, const size_t *sizes, int *status) {
    size_t tables = 0;
    for (const char *at = texts[0]; (at = strstr(at, "\n__constant ")); at++) tables++;
    if (setting("constants") && tables > setting("constants")) return *status = BUILD_PROGRAM_FAILURE, NULL;
    return REAL(clCreateProgramWithSource)(context, count, texts, sizes, status);
}

int clBuildProgram(Object program, unsigned count, const Object *devices, const char *options, void *notify, void *data) {
    char all[4096];
    snprintf(all, sizeof all, "%s%s", options ? options : "", setting("flush") ? " -cl-denorms-are-zero" : "");
    return REAL(clBuildProgram)(program, count, devices, all, notify, data);
}
