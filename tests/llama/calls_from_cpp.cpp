#include "calls.c" // NOLINT(bugprone-suspicious-include): the same source, as C++
