#include "support/stages.h"

#include "support/test.h"

#include <stdio.h>

void add_function(sampler_chain *chain, const char *name,
                  sampler_status (*sample)(void *state, sampler_set *set), void *state)
{
    sampler_vtable vtable = {.size = sizeof vtable, .name = name, .sample = sample};
    assert_ok(sampler_chain_add_custom(chain, &vtable, state));
}

struct script {
    const sampler_token *tokens;
    size_t count;
    size_t position;
};

static bool script_allows(const struct script *script, sampler_token token)
{
    return script->position >= script->count || token == script->tokens[script->position];
}

static sampler_status script_sample(void *state, sampler_set *set)
{
    sampler_token end = (sampler_token)sampler_set_step(set)->vocab_size;
    for (sampler_token token = 0; token < end; token++)
        if (!script_allows(state, token))
            sampler_set_add(set, token, -INFINITY);
    return SAMPLER_OK;
}

static sampler_status script_check(void *state, sampler_token token, sampler_error *error)
{
    if (script_allows(state, token))
        return SAMPLER_OK;
    (void)snprintf(error->message, sizeof error->message, "not in the script");
    return SAMPLER_ERROR_REJECTED;
}

static void script_accept(void *state, sampler_token token)
{
    struct script *script = state;
    assert_true(script_allows(script, token));
    script->position++;
}

static void script_rollback(void *state, size_t count)
{
    struct script *script = state;
    assert_true(count <= script->position);
    script->position -= count;
}

static void script_reset(void *state)
{
    struct script *script = state;
    script->position = 0;
}

static void *script_clone(const void *state, const sampler_allocator *allocator)
{
    assert_non_null(allocator);
    return memcpy(new_array(1, sizeof(struct script)), state, sizeof(struct script));
}

void add_script(sampler_chain *chain, const sampler_token *tokens, size_t count)
{
    static const sampler_vtable vtable = {
        .size = sizeof vtable,
        .name = "script",
        .sample = script_sample,
        .check = script_check,
        .accept = script_accept,
        .rollback = script_rollback,
        .reset = script_reset,
        .clone = script_clone,
        .free = free,
    };
    struct script *script = new_array(1, sizeof *script);
    *script = (struct script){.tokens = tokens, .count = count};
    assert_ok(sampler_chain_add_custom(chain, &vtable, script));
}

size_t script_position(sampler_chain *chain)
{
    const struct script *script = sampler_stage_state(sampler_chain_find(chain, "script"));
    return script->position;
}
