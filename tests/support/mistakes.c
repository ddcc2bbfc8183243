#include "support/mistakes.h"

void check_mistakes(sampler_syntax syntax, sampler_status status, const struct mistake *mistakes,
                    size_t count)
{
    for (const struct mistake *mistake = mistakes; mistake < mistakes + count; mistake++) {
        note_case("%s", mistake->source);
        sampler_error error = compile_error(NULL, syntax, mistake->source, NULL);
        assert_contains(error.message, mistake->cause);
        assert_status(error.status, status);
        assert_int_equal(error.line, mistake->line);
        assert_int_equal(error.column, mistake->column);
    }
}
