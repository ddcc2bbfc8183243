/* The functions behind libsampler.Matcher. */
#include "arrays.h"
#include "callbacks.h"
#include "errors.h"
#include "functions.h"
#include "values.h"

static PyObject *matcher_new(py_call *call, PyObject *const *arguments)
{
    sampler_grammar *grammar = claim(call, arguments[0], GRAMMAR);
    return unlock(call) ? new_handle(call, MATCHER, sampler_matcher_new(grammar), NULL) : NULL;
}

static PyObject *matcher_clone(py_call *call, PyObject *const *arguments)
{
    const sampler_matcher *matcher = claim(call, arguments[0], MATCHER);
    return unlock(call) ? new_handle(call, MATCHER, sampler_matcher_clone(matcher), NULL) : NULL;
}

static PyObject *matcher_grammar(py_call *call, PyObject *const *arguments)
{
    const sampler_matcher *matcher = claim(call, arguments[0], MATCHER);
    if (!is_ready())
        return NULL;
    return new_handle(call, GRAMMAR, sampler_grammar_retain(sampler_matcher_grammar(matcher)),
                      NULL);
}

static PyObject *matcher_set_end_tokens(py_call *call, PyObject *const *arguments)
{
    sampler_matcher *matcher = claim(call, arguments[0], MATCHER);
    size_t count;
    const sampler_token *tokens = read_tokens(call, arguments[1], "tokens", &count);
    return none_if(
        unlock(call) &&
        matcher_is_ok(call, matcher, sampler_matcher_set_end_tokens(matcher, tokens, count)));
}

/* ---- Masks ---------------------------------------------------------------------------------- */

static size_t read_mask_words(PyObject *vocab_size)
{
    return (read_size(vocab_size, "vocab_size") + 31) / 32;
}

static PyObject *matcher_mask(py_call *call, PyObject *const *arguments)
{
    sampler_matcher *matcher = claim(call, arguments[0], MATCHER);
    matrix out = read_matrix(call, arguments[1], "out", MASK_WORDS, ONE_ROW | WRITTEN);
    require_shape(out, "out", 1, read_mask_words(arguments[2]));
    return none_if(
        unlock(call) &&
        matcher_is_ok(call, matcher, sampler_matcher_mask(matcher, out.data, out.columns)));
}

static PyObject *matcher_mask_draft(py_call *call, PyObject *const *arguments)
{
    sampler_matcher *matcher = claim(call, arguments[0], MATCHER);
    size_t count;
    const sampler_token *tokens = read_tokens(call, arguments[1], "tokens", &count);
    matrix out =
        read_matrix(call, arguments[2], "out", MASK_WORDS, MANY_ROWS | WRITTEN | END_TO_END);
    require_shape(out, "out", count + 1, read_mask_words(arguments[3]));
    if (!unlock(call))
        return NULL;
    size_t valid;
    sampler_status status =
        sampler_matcher_mask_draft(matcher, tokens, count, out.data, out.columns, &valid);
    return matcher_is_ok(call, matcher, status) ? PyLong_FromSize_t(valid) : NULL;
}

static PyObject *mask_batch(py_call *call, PyObject *const *arguments)
{
    items list = read_items(call, arguments[0], "matchers");
    sampler_matcher **matchers = allocate(call, list.count, sizeof(sampler_matcher *));
    for (size_t i = 0; matchers && i < list.count; i++)
        matchers[i] = claim(call, given(list.at[i]), MATCHER);
    matrix out =
        read_matrix(call, arguments[1], "out", MASK_WORDS, MANY_ROWS | WRITTEN | END_TO_END);
    require_shape(out, "out", list.count, 0);
    sampler_status *statuses = allocate(call, list.count, sizeof *statuses);
    if (!matchers || !statuses || !unlock(call))
        return NULL;
    sampler_status status =
        sampler_batch_mask(matchers, list.count, out.data, out.columns, statuses);

    lock(call);
    PyObject *failures = hold(call, PyDict_New());
    for (size_t i = 0; failures && i < list.count; i++) {
        if (statuses[i] != SAMPLER_OK) {
            sampler_error error = error_of_matcher(matchers[i], statuses[i]);
            note_failure(failures, i, &error);
            status = SAMPLER_OK;
        }
    }
    return is_ok(call, status, NULL) ? Py_XNewRef(failures) : NULL;
}

/* ---- Moving --------------------------------------------------------------------------------- */

static PyObject *matcher_check(py_call *call, PyObject *const *arguments)
{
    sampler_matcher *matcher = claim(call, arguments[0], MATCHER);
    sampler_token token = read_int32(arguments[1], "token");
    if (!unlock(call))
        return NULL;
    sampler_status status = sampler_matcher_check(matcher, token);
    bool is_rejected = status == SAMPLER_ERROR_REJECTED;
    return matcher_is_ok(call, matcher, is_rejected ? SAMPLER_OK : status)
               ? PyBool_FromLong(!is_rejected)
               : NULL;
}

static PyObject *matcher_accept(py_call *call, PyObject *const *arguments)
{
    sampler_matcher *matcher = claim(call, arguments[0], MATCHER);
    sampler_token token = read_int32(arguments[1], "token");
    return none_if(unlock(call) &&
                   matcher_is_ok(call, matcher, sampler_matcher_accept(matcher, token)));
}

static PyObject *matcher_validate(py_call *call, PyObject *const *arguments)
{
    sampler_matcher *matcher = claim(call, arguments[0], MATCHER);
    size_t count;
    const sampler_token *tokens = read_tokens(call, arguments[1], "tokens", &count);
    if (!unlock(call))
        return NULL;
    size_t valid;
    sampler_status status = sampler_matcher_validate(matcher, tokens, count, &valid);
    return matcher_is_ok(call, matcher, status) ? PyLong_FromSize_t(valid) : NULL;
}

static PyObject *matcher_rollback(py_call *call, PyObject *const *arguments)
{
    sampler_matcher *matcher = claim(call, arguments[0], MATCHER);
    size_t count = read_size(arguments[1], "count");
    return none_if(unlock(call) &&
                   matcher_is_ok(call, matcher, sampler_matcher_rollback(matcher, count)));
}

static PyObject *matcher_reset(py_call *call, PyObject *const *arguments)
{
    sampler_matcher *matcher = claim(call, arguments[0], MATCHER);
    return none_if(unlock(call) && matcher_is_ok(call, matcher, sampler_matcher_reset(matcher)));
}

static PyObject *matcher_prefill(py_call *call, PyObject *const *arguments)
{
    sampler_matcher *matcher = claim(call, arguments[0], MATCHER);
    sampler_text text = read_text(arguments[1], "text");
    return none_if(unlock(call) &&
                   matcher_is_ok(call, matcher, sampler_matcher_prefill(matcher, text)));
}

/* ---- What must come, and the end ------------------------------------------------------------ */

static PyObject *matcher_forced_bytes(py_call *call, PyObject *const *arguments)
{
    sampler_matcher *matcher = claim(call, arguments[0], MATCHER);
    size_t limit = read_size(arguments[1], "limit");
    char *bytes = allocate(call, limit, 1);
    if (!unlock(call))
        return NULL;
    size_t length;
    sampler_status status = sampler_matcher_forced(matcher, bytes, limit, &length);
    return matcher_is_ok(call, matcher, status) ? new_bytes(bytes, length) : NULL;
}

static PyObject *matcher_forced(py_call *call, PyObject *const *arguments)
{
    sampler_matcher *matcher = claim(call, arguments[0], MATCHER);
    callbacks context = {.call = call, .tokenize = given(arguments[1])};
    size_t limit = read_size(arguments[2], "limit");
    sampler_token *tokens = allocate(call, limit, sizeof *tokens);
    if (!unlock(call))
        return NULL;
    size_t count;
    sampler_status status = sampler_matcher_forced_tokens(
        matcher, context.tokenize ? call_tokenize : NULL, &context, tokens, limit, &count);
    return matcher_is_ok(call, matcher, status) ? new_token_list(tokens, count) : NULL;
}

static PyObject *matcher_finish_within(py_call *call, PyObject *const *arguments)
{
    sampler_matcher *matcher = claim(call, arguments[0], MATCHER);
    size_t tokens = read_size(arguments[1], "budget");
    return none_if(unlock(call) &&
                   matcher_is_ok(call, matcher, sampler_matcher_finish_within(matcher, tokens)));
}

static PyObject *matcher_least_budget(py_call *call, PyObject *const *arguments)
{
    sampler_matcher *matcher = claim(call, arguments[0], MATCHER);
    if (!unlock(call))
        return NULL;
    size_t tokens;
    sampler_status status = sampler_matcher_least_budget(matcher, &tokens);
    return matcher_is_ok(call, matcher, status) ? PyLong_FromSize_t(tokens) : NULL;
}

static PyObject *ask(py_call *call, PyObject *owner, bool (*question)(const sampler_matcher *))
{
    const sampler_matcher *matcher = claim(call, owner, MATCHER);
    return is_ready() ? PyBool_FromLong(question(matcher)) : NULL;
}

static PyObject *matcher_can_end(py_call *call, PyObject *const *arguments)
{
    return ask(call, arguments[0], sampler_matcher_can_end);
}

static PyObject *matcher_has_ended(py_call *call, PyObject *const *arguments)
{
    return ask(call, arguments[0], sampler_matcher_has_ended);
}

static PyObject *matcher_was_hurried(py_call *call, PyObject *const *arguments)
{
    return ask(call, arguments[0], sampler_matcher_was_hurried);
}

const py_function matcher_functions[] = {
    {"matcher_new", matcher_new, 1},
    {"matcher_clone", matcher_clone, 1},
    {"matcher_grammar", matcher_grammar, 1},
    {"matcher_set_end_tokens", matcher_set_end_tokens, 2},
    {"matcher_mask", matcher_mask, 3},
    {"matcher_mask_draft", matcher_mask_draft, 4},
    {"mask_batch", mask_batch, 2},
    {"matcher_check", matcher_check, 2},
    {"matcher_accept", matcher_accept, 2},
    {"matcher_validate", matcher_validate, 2},
    {"matcher_rollback", matcher_rollback, 2},
    {"matcher_reset", matcher_reset, 1},
    {"matcher_prefill", matcher_prefill, 2},
    {"matcher_forced_bytes", matcher_forced_bytes, 2},
    {"matcher_forced", matcher_forced, 3},
    {"matcher_finish_within", matcher_finish_within, 2},
    {"matcher_least_budget", matcher_least_budget, 1},
    {"matcher_can_end", matcher_can_end, 1},
    {"matcher_has_ended", matcher_has_ended, 1},
    {"matcher_was_hurried", matcher_was_hurried, 1},
    {0},
};
