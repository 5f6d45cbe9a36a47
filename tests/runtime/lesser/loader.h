// What the parts of the lesser loader share. It needs no OpenCL headers.
#pragma once
#include <stddef.h>
#include <stdint.h>

typedef void *Object;

// The system loader's function of this name and type.
#define REAL(function) ((__typeof__(&function))real_function(#function))
void *real_function(const char *name);

// The number after `NAME=` among the words of the variable LESSER, or 0.
size_t setting(const char *name);

// Answers a query as OpenCL does.
int answer(const void *bytes, size_t count, size_t room, void *value, size_t *size);

// The extensions that the settings add.
const char *added_extensions(void);

// The function of this name in the extensions that share memory, or null.
void *sharing_function(const char *name);
