/*
 * The tokens that a chain forces. A reasoning budget or the first grammar proposes a stretch of
 * them, and each is then put to all the stages (probe.c) and accepted, so that they judge the next
 * one in its true place. At the end all is taken back, as after a draft that failed (verify.c).
 */
#include "grammar/forced.h"

#include "base/subnormals.h"
#include "base/text.h"
#include "chain/matchers.h"
#include "chain/probe.h"
#include "chain/reasoning_stage.h"
#include "chain/run.h"
#include "stage/checkpoint.h"

typedef struct forced_run {
    sampler_chain *chain;
    sampler_matcher *matcher;   /* NULL without a grammar, */
    const sampler_vocab *vocab; /* and then so is this */
    spl_tokenizer tokenizer;
    size_t room; /* for more tokens; 0 also once the output has ended */
} forced_run;

/* ---- Proposing ------------------------------------------------------------------------------ */

static bool selects_by_budget(const sampler_stage *stage, const void *unused)
{
    (void)unused;
    return spl_budget_selection(stage) != SAMPLER_NO_TOKEN;
}

static sampler_status propose_stretch(const forced_run *run, spl_stretch *stretch)
{
    sampler_chain *chain = run->chain;
    const sampler_stage *budget =
        spl_stage_search(spl_group_of(chain->body), selects_by_budget, NULL);
    stretch->length = stretch->count = 0;
    stretch->may_go_on = budget != NULL;
    if (budget)
        stretch->tokens[stretch->count++] = spl_budget_selection(budget);
    if (budget || !run->matcher)
        return SAMPLER_OK;

    spl_tail before = spl_tail_of(run->vocab, chain->history.tokens, chain->history.count);
    sampler_status status =
        spl_matcher_next_stretch(run->matcher, run->tokenizer, &before, stretch);
    if (status != SAMPLER_OK)
        chain->error = run->matcher->error;
    return status;
}

/* ---- Trying --------------------------------------------------------------------------------- */

/* The grammar allows the tokens that start the text. Any other stands for those that it masks. */
static void list_rivals(const sampler_vocab *vocab, sampler_text text, spl_probe *probe)
{
    if (spl_token_count(&vocab->by_bytes) > 0)
        spl_probe_add(probe, *(const sampler_token *)vocab->by_bytes.data);
    const spl_trie_node *node = spl_vocab_root(vocab);
    for (size_t i = 0; i < text.length && (node = spl_trie_child(node, (uint8_t)text.bytes[i]));
         i++) {
        if (node->token != SAMPLER_NO_TOKEN)
            spl_probe_add(probe, node->token);
    }
}

/* `text` is the forced text from the token on. SAMPLER_ERROR_REJECTED ends the run. */
static sampler_status try_token(forced_run *run, sampler_token token, sampler_text text)
{
    spl_probe probe = {.tokens = {token}, .count = 1};
    if (run->vocab)
        list_rivals(run->vocab, text, &probe);
    sampler_status status = spl_chain_probe(run->chain, &probe);
    if (status == SAMPLER_OK)
        status = sampler_chain_accept(run->chain, token);
    if (status == SAMPLER_OK)
        run->room = spl_chain_stops_after(run->chain, token) ? 0 : run->room - 1;
    return status;
}

static sampler_status try_stretch(forced_run *run, const spl_stretch *stretch)
{
    sampler_status status = SAMPLER_OK;
    sampler_text rest = {stretch->bytes, stretch->length};
    for (size_t i = 0; i < stretch->count && run->room > 0 && status == SAMPLER_OK; i++) {
        sampler_text spelling = spl_token_text(run->vocab, stretch->tokens[i]);
        status = try_token(run, stretch->tokens[i], rest.length > 0 ? rest : spelling);
        rest = spl_text_from(rest, spl_min(spelling.length, rest.length));
    }
    return status;
}

static sampler_status accept_run(forced_run *run)
{
    sampler_status status;
    spl_stretch stretch;
    do {
        status = propose_stretch(run, &stretch);
        if (status == SAMPLER_OK)
            status = try_stretch(run, &stretch);
    } while (status == SAMPLER_OK && stretch.may_go_on && run->room > 0);
    return status == SAMPLER_ERROR_REJECTED ? SAMPLER_OK : status;
}

/* ---- The call ------------------------------------------------------------------------------- */

sampler_status sampler_chain_forced(sampler_chain *chain, sampler_tokenize_fn *tokenize,
                                    void *context, sampler_token *tokens, size_t capacity,
                                    size_t *count)
{
    SPL_KEEP_SUBNORMALS(sampler_status,
                        sampler_chain_forced(chain, tokenize, context, tokens, capacity, count));
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    if (!count || (capacity > 0 && !tokens))
        return spl_chain_fail_null(chain, count ? "tokens" : "count");

    spl_chain_values before = chain->values;
    sampler_error last_error = chain->error;
    if (spl_stage_require(chain->body, SPL_ROLLBACK, &chain->error) != SAMPLER_OK ||
        (before.has_drawn && spl_stage_save(chain->body, 0, &chain->error) != SAMPLER_OK))
        return chain->error.status;

    size_t start = chain->history.count;
    sampler_matcher *matcher = spl_chain_first_matcher(chain);
    forced_run run = {.chain = chain,
                      .matcher = matcher,
                      .vocab = matcher ? matcher->grammar->vocab : NULL,
                      .tokenizer = {tokenize, context},
                      .room = spl_min(capacity, SAMPLER_MAX_HISTORY - start)};
    sampler_status status = accept_run(&run);
    size_t accepted = chain->history.count - start;
    if (status == SAMPLER_OK) {
        for (size_t i = 0; i < accepted; i++)
            tokens[i] = chain->history.tokens[start + i];
        *count = accepted;
        chain->error = last_error;
    }

    sampler_chain_rollback(chain, accepted);
    if (before.has_drawn)
        spl_stage_restore(chain->body);
    chain->values = before;
    return status;
}
