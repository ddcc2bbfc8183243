#include "saving/saved.h"

struct saved save_chain(const sampler_chain *chain)
{
    struct saved saved;
    if (sampler_chain_save(chain, saved.bytes, sizeof saved.bytes, &saved.length) != SAMPLER_OK)
        fail_msg("%s", sampler_chain_error(chain));
    return saved;
}

struct saved save_reply(const sampler_reply *reply)
{
    struct saved saved;
    assert_ok(sampler_reply_save(reply, saved.bytes, sizeof saved.bytes, &saved.length));
    return saved;
}

void load_chain(sampler_chain *chain, const struct saved *saved)
{
    if (sampler_chain_load(chain, saved->bytes, saved->length) != SAMPLER_OK)
        fail_msg("%s", sampler_chain_error(chain));
}

void load_reply(sampler_reply *reply, const struct saved *saved)
{
    if (sampler_reply_load(reply, saved->bytes, saved->length) != SAMPLER_OK)
        fail_msg("%s", sampler_chain_error(sampler_reply_chain(reply)));
}

void assert_same_bytes(const struct saved *one, const struct saved *other)
{
    assert_int_equal(one->length, other->length);
    assert_memory_equal(one->bytes, other->bytes, one->length);
}

void reseal(struct saved *saved)
{
    uint64_t checksum = 14695981039346656037U;
    for (size_t i = 0; i < saved->length - 8; i++)
        checksum = (checksum ^ saved->bytes[i]) * 1099511628211U;
    for (size_t i = 0; i < 8; i++)
        saved->bytes[saved->length - 8 + i] = (uint8_t)(checksum >> 8 * i);
}

/* ---- Chains --------------------------------------------------------------------------------- */

static sampler_chain *new_chain_with_phrases(void)
{
    sampler_chain *chain = new_constrained(SAMPLER_REGEX, "a[a-dE]*z", NULL);
    assert_ok(sampler_chain_add_banned_phrases(chain, model_vocab(), &TEXT("abc"), 1, false));
    assert_ok(sampler_chain_parse(chain, "adaptive_p(0.3)"));
    return chain;
}

sampler_chain *new_sample_chain(size_t index)
{
    static const char *const texts[] = {
        "repetition(1.5) | dry(0.8, breakers=[97, [98, 99]]) | xtc(0.5, 0.1) | mirostat_v2(2, 0.5)",
        "protect(97) { bias(98:1) | allow(97..101) } | chain { mirostat_v1(2, 0.5) }",
        "reasoning_budget(3, start=[97, 98], end=[99, 100], message=[101]) | allow(97..101)",
    };
    switch (index) {
    case 3:
        return new_chain_with_phrases();
    case 4:
        return new_turn("hermes", "{'thinking_token_budget': 4, " JSON_ANSWER "}");
    case 5:
        return new_turn("hermes",
                        "{'tool_choice': 'required', 'stop_token_ids': [100], " TOOLS "}");
    case 6:
        return new_constrained(SAMPLER_JSON_SCHEMA,
                               "{'type': 'array', 'items': {'type': 'integer', 'minimum': 1, "
                               "'maximum': 4}, 'uniqueItems': true}",
                               OPTIONS(.compact = true));
    default:
        return new_chain(model_vocab_size(), 1, texts[index]);
    }
}

sampler_token draw_at_random(sampler_chain *chain, struct random *random)
{
    float logits[MAX_VOCAB];
    size_t count = model_vocab_size();
    assert_true(count <= COUNT_OF(logits));
    for (size_t i = 0; i < count; i++)
        logits[i] = (float)random_below(random, 32) / 8 + (i >= 'a' && i <= 'e' ? 5.0F : 0.0F);
    logits[token_spelt("<think>")] = 9;
    sampler_token token = SAMPLER_NO_TOKEN;
    sampler_chain_sample(chain, logits, count, &token);
    return token;
}

static void start_at_random(sampler_chain *chain, struct random *random)
{
    const sampler_text prefills[] = {TEXT(""), TEXT("ab"), TEXT("<think>"), TEXT("[1")};
    size_t dropped;
    assert_ok(sampler_chain_reset(chain));
    if (random_one_in(random, 2))
        sampler_chain_prefill(chain, RANDOM_ITEM(random, prefills));
    if (random_one_in(random, 2) && sampler_chain_find(chain, "grammar"))
        assert_ok(sampler_chain_heal(chain, model_vocab(), TOKENS('x', 'N', 'D'), &dropped));
}

void move_at_random(sampler_chain *chain, struct random *random)
{
    sampler_matcher *matcher = matcher_of(chain);
    size_t least = 0;
    switch (random_below(random, 32)) {
    case 0:
    case 1:
        start_at_random(chain, random);
        break;
    case 2:
    case 3:
        sampler_chain_rollback(chain, 1 + random_below(random, 3));
        break;
    case 4:
        assert_ok(sampler_chain_prompt(chain, TOKENS('a', -7)));
        break;
    case 5:
        assert_ok(sampler_chain_accept_unconstrained(chain, 'b'));
        break;
    case 6:
    case 7:
        if (sampler_chain_least_budget(chain, &least) == SAMPLER_OK)
            sampler_chain_finish_within(chain, least + random_below(random, 4));
        break;
    case 8:
        assert_ok(sampler_chain_reseed(chain, random_bits(random)));
        break;
    case 9:
        sampler_matcher_set_end_tokens(matcher, &(sampler_token){'b'}, random_below(random, 2));
        break;
    default:
        sampler_chain_accept(chain, draw_at_random(chain, random));
    }
}
