#include "calls.h"

#include "tool.h"

#include <dlfcn.h>
#include <string.h>

#define LINKED_CALL(name) .name = sampler_##name,
const struct calls linked_calls = {EACH_CALL(LINKED_CALL)};

/* ISO C has no cast from dlsym's result to a pointer to a function, so the bytes are copied. */
static void load_call(void *library, const char *name, void *call)
{
    void *address = dlsym(library, name);
    if (!address)
        die("%s", dlerror());
    memcpy(call, &address, sizeof address);
}

struct calls load_calls(const char *path)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        die("%s", dlerror());

    struct calls calls;
#define LOAD_CALL(name) load_call(library, "sampler_" #name, &calls.name);
    EACH_CALL(LOAD_CALL)
    return calls;
}
