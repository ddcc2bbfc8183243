/*
 * A grammar's life, and keeping its cache within the budget.
 *
 * The cache is every memo, mask and state that reading has built. It is checked against the budget
 * between calls, never within one, so that code below this layer can hold terms and memos freely.
 * Over the budget, all of it is dropped but for the states that matchers stand in or may soon roll
 * back to. A matcher keeps its tokens, so it can find any other state by reading them again.
 */
#include "grammar/grammar.h"

#include "base/error.h"

enum { DEFAULT_CACHE_BYTES = 16 << 20, DEFAULT_MAX_WORK = 8000000 };

/* Added to the default limit, so that a long text is no fault in itself. Not to a caller's own. */
enum { COMPILE_WORK_PER_BYTE = 16, STEP_WORK_PER_BYTE = 2 };

/*
 * A collection takes time in proportion to all that it keeps. So that a small budget cannot make
 * it run at every call, the cache may always reach an eighth of that size.
 */
enum { KEPT_BYTES_PER_CACHE_BYTE = 8 };

/* A collection keeps a trail's latest states, for drafts, and checkpoints for longer rollbacks. */
enum { RECENT_POSITIONS = 32, CHECKPOINT_INTERVAL = 1024 };

sampler_grammar *spl_grammar_begin(const sampler_vocab *vocab,
                                   const sampler_grammar_options *options, size_t text_length,
                                   sampler_error *error)
{
    sampler_allocator allocator = vocab->allocator;
    if (options->allocator &&
        spl_allocator_init(&allocator, options->allocator, error) != SAMPLER_OK)
        return NULL;
    sampler_grammar *grammar = spl_allocate_zeroed(&allocator, sizeof *grammar);
    if (!grammar) {
        spl_fail_memory(error);
        return NULL;
    }
    grammar->allocator = allocator;
    grammar->vocab = spl_vocab_hold(vocab);
    grammar->cache_budget = options->cache_bytes ? options->cache_bytes : DEFAULT_CACHE_BYTES;
    grammar->max_work =
        options->max_work ? spl_min(options->max_work, SIZE_MAX / 2) : DEFAULT_MAX_WORK;
    grammar->references = 1;
    grammar->masker = (spl_masker){.walker = {.terms = &grammar->terms, .vocab = grammar->vocab}};
    spl_lock_init(&grammar->lock);

    if (!spl_terms_init(&grammar->terms, vocab, &allocator)) {
        sampler_grammar_free(grammar);
        spl_fail_memory(error);
        return NULL;
    }
    size_t allowed_bytes = options->max_work ? 0 : text_length;
    spl_terms_begin(&grammar->terms, grammar->max_work + COMPILE_WORK_PER_BYTE * allowed_bytes);
    grammar->max_work += STEP_WORK_PER_BYTE * allowed_bytes;
    return grammar;
}

sampler_grammar *sampler_grammar_retain(sampler_grammar *grammar)
{
    if (!grammar)
        return NULL;
    spl_lock_take(&grammar->lock);
    grammar->references++;
    spl_lock_give(&grammar->lock);
    return grammar;
}

void sampler_grammar_free(sampler_grammar *grammar)
{
    if (!grammar)
        return;
    spl_lock_take(&grammar->lock);
    size_t references = --grammar->references;
    spl_lock_give(&grammar->lock);
    if (references > 0)
        return;

    spl_masker_clear(&grammar->masker);
    spl_terms_free(&grammar->terms);
    spl_buffer_free(&grammar->token_triggers, &grammar->allocator);
    spl_buffer_free(&grammar->dropped, &grammar->allocator);
    sampler_vocab_free(grammar->vocab);
    spl_lock_destroy(&grammar->lock);
    spl_release(&grammar->allocator, grammar, sizeof *grammar);
}

static void visit_trails(void *context, spl_root_visitor *visit)
{
    sampler_grammar *grammar = context;
    for (spl_trail *trail = grammar->trails; trail; trail = trail->next) {
        size_t length = spl_trail_length(trail);
        for (size_t i = 0; i < length; i++) {
            spl_term *state = &spl_trail_at(trail, i)->state;
            if (*state == SPL_UNKNOWN || *state < grammar->terms.permanent)
                continue;
            if (i + RECENT_POSITIONS >= length || i % CHECKPOINT_INTERVAL == 0 ||
                i == trail->replayed)
                visit(&grammar->terms, state);
            else
                *state = SPL_UNKNOWN;
        }
        visit(&grammar->terms, &trail->origin.state);
        visit(&grammar->terms, &trail->ahead.state);
        visit(&grammar->terms, &trail->prepared.state);
    }
}

static void flush_cache(sampler_grammar *grammar)
{
    spl_masker_clear(&grammar->masker);
    spl_terms_collect(&grammar->terms, visit_trails, grammar);
    grammar->trail_bytes = 0;
    for (const spl_trail *trail = grammar->trails; trail; trail = trail->next)
        grammar->trail_bytes += sizeof *trail + trail->positions.size;
}

static size_t cache_bytes(const sampler_grammar *grammar)
{
    return spl_terms_cache_bytes(&grammar->terms) + spl_masker_bytes(&grammar->masker);
}

/* The last eighth of the budget is left for the call that is about to run. */
void spl_grammar_refresh(sampler_grammar *grammar)
{
    size_t kept = grammar->terms.bytes_after_collection + grammar->trail_bytes;
    size_t allowed = grammar->cache_budget - grammar->cache_budget / 8;
    if (cache_bytes(grammar) > spl_max(allowed, kept / KEPT_BYTES_PER_CACHE_BYTE))
        flush_cache(grammar);
    spl_terms_begin(&grammar->terms, grammar->max_work);
}

size_t sampler_grammar_cache_bytes(sampler_grammar *grammar)
{
    if (!grammar)
        return 0;
    spl_lock_take(&grammar->lock);
    size_t bytes = cache_bytes(grammar);
    spl_lock_give(&grammar->lock);
    return bytes;
}

void sampler_grammar_flush(sampler_grammar *grammar)
{
    if (!grammar)
        return;
    spl_lock_take(&grammar->lock);
    flush_cache(grammar);
    spl_lock_give(&grammar->lock);
}
