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

void check_each_cut(sampler_syntax syntax, const char *source)
{
    sampler_vocab *vocab = new_byte_vocab();
    for (size_t length = 1; length <= strlen(source); length++) {
        note_case("%.*s", (int)length, source);
        char *cut = memcpy(new_array(length, 1), source, length);
        sampler_error error;
        sampler_grammar *grammar = sampler_grammar_new(vocab, syntax, cut, length, NULL, &error);
        if (!grammar)
            assert_status(error.status, SAMPLER_ERROR_SYNTAX);
        assert_true(grammar || length < strlen(source));
        sampler_grammar_free(grammar);
        free(cut);
    }
    sampler_vocab_free(vocab);
}
