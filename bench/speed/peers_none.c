#include "contender.h"

const struct contender *const peer_contenders[] = {NULL};
