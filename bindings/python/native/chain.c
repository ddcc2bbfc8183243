/* The functions behind libsampler.Chain, but for those that read a row. */
#include "arrays.h"
#include "callbacks.h"
#include "errors.h"
#include "functions.h"
#include "values.h"

static PyObject *chain_new(py_call *call, PyObject *const *arguments)
{
    size_t vocab_size = read_size(arguments[0], "vocab_size");
    uint64_t seed = read_unsigned(arguments[1], "seed", UINT64_MAX);
    sampler_chain_options options = {.size = sizeof options, .strict = read_bool(arguments[2])};
    if (!is_ready())
        return NULL;
    sampler_error error;
    sampler_chain *chain = sampler_chain_new_with(vocab_size, seed, &options, NULL, &error);
    return new_handle(call, CHAIN, chain, &error);
}

static PyObject *chain_clone(py_call *call, PyObject *const *arguments)
{
    const sampler_chain *chain = claim(call, arguments[0], CHAIN);
    sampler_error error;
    return unlock(call) ? new_handle(call, CHAIN, sampler_chain_clone_with(chain, &error), &error)
                        : NULL;
}

static PyObject *chain_address(py_call *call, PyObject *const *arguments)
{
    sampler_chain *chain = claim(call, arguments[0], CHAIN);
    return is_ready() ? PyLong_FromVoidPtr(chain) : NULL;
}

static PyObject *chain_vocab_size(py_call *call, PyObject *const *arguments)
{
    const sampler_chain *chain = claim(call, arguments[0], CHAIN);
    return is_ready() ? PyLong_FromSize_t(sampler_chain_vocab_size(chain)) : NULL;
}

static PyObject *chain_isa(py_call *call, PyObject *const *arguments)
{
    const sampler_chain *chain = claim(call, arguments[0], CHAIN);
    return is_ready() ? PyUnicode_FromString(sampler_chain_isa(chain)) : NULL;
}

static PyObject *chain_set_isa(py_call *call, PyObject *const *arguments)
{
    sampler_chain *chain = claim(call, arguments[0], CHAIN);
    const char *name = read_string(arguments[1], "isa");
    return none_if(is_ready() && chain_is_ok(call, chain, sampler_chain_set_isa(chain, name)));
}

static PyObject *chain_seed(py_call *call, PyObject *const *arguments)
{
    const sampler_chain *chain = claim(call, arguments[0], CHAIN);
    return is_ready() ? PyLong_FromUnsignedLongLong(sampler_chain_seed(chain)) : NULL;
}

static PyObject *chain_reseed(py_call *call, PyObject *const *arguments)
{
    sampler_chain *chain = claim(call, arguments[0], CHAIN);
    uint64_t seed = read_unsigned(arguments[1], "seed", UINT64_MAX);
    return none_if(is_ready() && chain_is_ok(call, chain, sampler_chain_reseed(chain, seed)));
}

/* ---- Stages --------------------------------------------------------------------------------- */

static PyObject *chain_parse(py_call *call, PyObject *const *arguments)
{
    sampler_chain *chain = claim(call, arguments[0], CHAIN);
    const char *text = read_string(arguments[1], "text");
    return none_if(unlock(call) && chain_is_ok(call, chain, sampler_chain_parse(chain, text)));
}

static PyObject *chain_print(py_call *call, PyObject *const *arguments)
{
    const sampler_chain *chain = claim(call, arguments[0], CHAIN);
    size_t length = is_ready() ? sampler_chain_print(chain, NULL, 0) : 0;
    char *text = allocate(call, length + 1, 1);
    return text ? new_str((sampler_text){text, sampler_chain_print(chain, text, length + 1)})
                : NULL;
}

static PyObject *chain_add_grammar(py_call *call, PyObject *const *arguments)
{
    sampler_chain *chain = claim(call, arguments[0], CHAIN);
    sampler_grammar *grammar = claim(call, arguments[1], GRAMMAR);
    return none_if(unlock(call) &&
                   chain_is_ok(call, chain, sampler_chain_add_grammar(chain, grammar)));
}

static PyObject *chain_add_banned_phrases(py_call *call, PyObject *const *arguments)
{
    sampler_chain *chain = claim(call, arguments[0], CHAIN);
    const sampler_vocab *vocab = claim(call, arguments[1], VOCAB);
    size_t count;
    const sampler_text *phrases = read_texts(call, arguments[2], "phrases", &count);
    bool rewinds = read_bool(arguments[3]);
    if (!unlock(call))
        return NULL;
    sampler_status status = sampler_chain_add_banned_phrases(chain, vocab, phrases, count, rewinds);
    return none_if(chain_is_ok(call, chain, status));
}

static sampler_stage *find_stage(py_call *call, PyObject *owner, PyObject *name)
{
    sampler_chain *chain = claim(call, owner, CHAIN);
    const char *text = read_string(name, "stage");
    sampler_stage *stage = is_ready() ? sampler_chain_find(chain, text) : NULL;
    if (!stage && is_ready())
        PyErr_Format(PyExc_ValueError, "the chain has no stage named %R", name);
    return stage;
}

static PyObject *chain_get(py_call *call, PyObject *const *arguments)
{
    const sampler_stage *stage = find_stage(call, arguments[0], arguments[1]);
    const char *parameter = read_string(arguments[2], "parameter");
    sampler_error error;
    double value;
    if (!is_ready() || !is_ok(call, sampler_stage_get(stage, parameter, &value, &error), &error))
        return NULL;
    return PyFloat_FromDouble(value);
}

static PyObject *chain_set(py_call *call, PyObject *const *arguments)
{
    sampler_stage *stage = find_stage(call, arguments[0], arguments[1]);
    const char *parameter = read_string(arguments[2], "parameter");
    double value = read_double(arguments[3]);
    sampler_error error;
    return none_if(is_ready() &&
                   is_ok(call, sampler_stage_set(stage, parameter, value, &error), &error));
}

static PyObject *chain_matcher(py_call *call, PyObject *const *arguments)
{
    sampler_chain *chain = claim(call, arguments[0], CHAIN);
    if (!unlock(call))
        return NULL;
    const sampler_matcher *matcher = sampler_stage_matcher(sampler_chain_find(chain, "grammar"));
    return matcher ? new_handle(call, MATCHER, sampler_matcher_clone(matcher), NULL)
                   : none_if(lock(call));
}

/* ---- The sequence --------------------------------------------------------------------------- */

typedef sampler_status tokens_call(sampler_chain *chain, const sampler_token *tokens, size_t count);

static PyObject *pass_tokens(py_call *call, PyObject *const *arguments, tokens_call *function)
{
    sampler_chain *chain = claim(call, arguments[0], CHAIN);
    size_t count;
    const sampler_token *tokens = read_tokens(call, arguments[1], "tokens", &count);
    return none_if(unlock(call) && chain_is_ok(call, chain, function(chain, tokens, count)));
}

static PyObject *chain_prompt(py_call *call, PyObject *const *arguments)
{
    return pass_tokens(call, arguments, sampler_chain_prompt);
}

static PyObject *chain_set_end_tokens(py_call *call, PyObject *const *arguments)
{
    return pass_tokens(call, arguments, sampler_chain_set_end_tokens);
}

/* Only a grammar can make this slow, and a thread that gives up the GIL may wait long for it. */
static PyObject *chain_accept(py_call *call, PyObject *const *arguments)
{
    sampler_chain *chain = claim(call, arguments[0], CHAIN);
    sampler_token token = read_int32(arguments[1], "token");
    bool is_constrained = read_bool(arguments[2]);
    if (!is_ready())
        return NULL;
    if (sampler_chain_find(chain, "grammar"))
        unlock(call);
    sampler_status status = is_constrained ? sampler_chain_accept(chain, token)
                                           : sampler_chain_accept_unconstrained(chain, token);
    return none_if(chain_is_ok(call, chain, status));
}

static PyObject *chain_rollback(py_call *call, PyObject *const *arguments)
{
    sampler_chain *chain = claim(call, arguments[0], CHAIN);
    size_t count = read_size(arguments[1], "count");
    return none_if(unlock(call) && chain_is_ok(call, chain, sampler_chain_rollback(chain, count)));
}

static PyObject *chain_reset(py_call *call, PyObject *const *arguments)
{
    sampler_chain *chain = claim(call, arguments[0], CHAIN);
    return none_if(unlock(call) && chain_is_ok(call, chain, sampler_chain_reset(chain)));
}

static PyObject *chain_history(py_call *call, PyObject *const *arguments)
{
    const sampler_chain *chain = claim(call, arguments[0], CHAIN);
    if (!is_ready())
        return NULL;
    sampler_history history = sampler_chain_history(chain);
    return new_token_list(history.tokens, history.count);
}

/* A reply saves and loads itself with its chain, so these two serve both. */
static sampler_status save(sampler_chain *chain, const sampler_reply *reply, void *bytes,
                           size_t capacity, size_t *length)
{
    return reply ? sampler_reply_save(reply, bytes, capacity, length)
                 : sampler_chain_save(chain, bytes, capacity, length);
}

static sampler_chain *claim_saved(py_call *call, PyObject *const *arguments, sampler_reply **reply)
{
    bool is_reply = read_bool(arguments[1]);
    *reply = is_reply ? claim(call, arguments[0], REPLY) : NULL;
    return *reply ? sampler_reply_chain(*reply) : claim(call, arguments[0], CHAIN);
}

static PyObject *save_state(py_call *call, PyObject *const *arguments)
{
    sampler_reply *reply;
    sampler_chain *chain = claim_saved(call, arguments, &reply);
    if (!unlock(call))
        return NULL;
    size_t length = 0;
    sampler_status status = save(chain, reply, NULL, 0, &length);
    if (!chain_is_ok(call, chain, status == SAMPLER_ERROR_LIMIT ? SAMPLER_OK : status))
        return NULL;
    char *bytes = allocate(call, length, 1);
    if (!unlock(call) || !chain_is_ok(call, chain, save(chain, reply, bytes, length, &length)))
        return NULL;
    return new_bytes(bytes, length);
}

static PyObject *load_state(py_call *call, PyObject *const *arguments)
{
    sampler_reply *reply;
    sampler_chain *chain = claim_saved(call, arguments, &reply);
    sampler_text saved = read_text(arguments[2], "saved");
    if (!unlock(call))
        return NULL;
    sampler_status status = reply ? sampler_reply_load(reply, saved.bytes, saved.length)
                                  : sampler_chain_load(chain, saved.bytes, saved.length);
    return none_if(chain_is_ok(call, chain, status));
}

/* ---- What must come, and the end ------------------------------------------------------------ */

static PyObject *chain_heal(py_call *call, PyObject *const *arguments)
{
    sampler_chain *chain = claim(call, arguments[0], CHAIN);
    const sampler_vocab *vocab = claim(call, arguments[1], VOCAB);
    size_t count;
    const sampler_token *prompt = read_tokens(call, arguments[2], "prompt", &count);
    if (!unlock(call))
        return NULL;
    size_t dropped;
    sampler_status status = sampler_chain_heal(chain, vocab, prompt, count, &dropped);
    return chain_is_ok(call, chain, status) ? PyLong_FromSize_t(dropped) : NULL;
}

static PyObject *chain_prefill(py_call *call, PyObject *const *arguments)
{
    sampler_chain *chain = claim(call, arguments[0], CHAIN);
    sampler_text text = read_text(arguments[1], "text");
    return none_if(unlock(call) && chain_is_ok(call, chain, sampler_chain_prefill(chain, text)));
}

static PyObject *chain_forced(py_call *call, PyObject *const *arguments)
{
    sampler_chain *chain = claim(call, arguments[0], CHAIN);
    callbacks context = {.call = call, .tokenize = given(arguments[1])};
    size_t limit = read_size(arguments[2], "limit");
    sampler_token *tokens = allocate(call, limit, sizeof *tokens);
    if (!unlock(call))
        return NULL;
    size_t count;
    sampler_status status = sampler_chain_forced(chain, context.tokenize ? call_tokenize : NULL,
                                                 &context, tokens, limit, &count);
    return chain_is_ok(call, chain, status) ? new_token_list(tokens, count) : NULL;
}

static PyObject *chain_finish_within(py_call *call, PyObject *const *arguments)
{
    sampler_chain *chain = claim(call, arguments[0], CHAIN);
    size_t tokens = read_size(arguments[1], "budget");
    return none_if(unlock(call) &&
                   chain_is_ok(call, chain, sampler_chain_finish_within(chain, tokens)));
}

static PyObject *chain_least_budget(py_call *call, PyObject *const *arguments)
{
    sampler_chain *chain = claim(call, arguments[0], CHAIN);
    if (!unlock(call))
        return NULL;
    size_t tokens;
    sampler_status status = sampler_chain_least_budget(chain, &tokens);
    return chain_is_ok(call, chain, status) ? PyLong_FromSize_t(tokens) : NULL;
}

static PyObject *chain_was_hurried(py_call *call, PyObject *const *arguments)
{
    const sampler_chain *chain = claim(call, arguments[0], CHAIN);
    return is_ready() ? PyBool_FromLong(sampler_chain_was_hurried(chain)) : NULL;
}

const py_function chain_functions[] = {
    {"chain_new", chain_new, 3},
    {"chain_clone", chain_clone, 1},
    {"chain_address", chain_address, 1},
    {"chain_vocab_size", chain_vocab_size, 1},
    {"chain_isa", chain_isa, 1},
    {"chain_set_isa", chain_set_isa, 2},
    {"chain_seed", chain_seed, 1},
    {"chain_reseed", chain_reseed, 2},
    {"chain_parse", chain_parse, 2},
    {"chain_print", chain_print, 1},
    {"chain_add_grammar", chain_add_grammar, 2},
    {"chain_add_banned_phrases", chain_add_banned_phrases, 4},
    {"chain_get", chain_get, 3},
    {"chain_set", chain_set, 4},
    {"chain_matcher", chain_matcher, 1},
    {"chain_prompt", chain_prompt, 2},
    {"chain_set_end_tokens", chain_set_end_tokens, 2},
    {"chain_accept", chain_accept, 3},
    {"chain_rollback", chain_rollback, 2},
    {"chain_reset", chain_reset, 1},
    {"chain_history", chain_history, 1},
    {"save_state", save_state, 2},
    {"load_state", load_state, 3},
    {"chain_heal", chain_heal, 3},
    {"chain_prefill", chain_prefill, 2},
    {"chain_forced", chain_forced, 3},
    {"chain_finish_within", chain_finish_within, 2},
    {"chain_least_budget", chain_least_budget, 1},
    {"chain_was_hurried", chain_was_hurried, 1},
    {0},
};
