// cmocka for C++. Include it last: it has macros with names that the standard library uses.
#ifndef TESTS_CPP_CMOCKA_HPP
#define TESTS_CPP_CMOCKA_HPP

#include <csetjmp>
#include <cstdarg>
#include <cstddef>
#include <cstdint>
#include <cstring>

extern "C" {
#include <cmocka.h>
}

#define assert_ok(call) assert_int_equal(call, SAMPLER_OK)
#define assert_contains(text, part) assert_non_null(std::strstr(text, part))
#define assert_empty(handle) assert_true(!(handle))

#endif
