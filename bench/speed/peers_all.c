#include "peers.h"

const struct contender *const peer_contenders[] = {&llama_contender, &exllamav2_contender,
                                                   &numpy_contender, NULL};
