#include "sampler.h"

const char *sampler_version(void)
{
    return SAMPLER_VERSION;
}
