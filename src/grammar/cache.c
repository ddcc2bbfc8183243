/*
 * Keeping a grammar's cache within its budget, and telling the host about it.
 *
 * The cache is every memo, mask and state that reading has built. It is checked against the budget
 * between calls, never within one, so that code below this layer can hold terms and memos freely.
 * Over the budget, all of it is dropped but for the states that matchers stand in or may soon roll
 * back to. A matcher keeps its tokens, so it can find any other state by reading them again.
 *
 * Calls that have paused (spl_terms_pause) are within a call too. So a collection that is due waits
 * for them, and each new turn waits with it, or they might never all end.
 */
#include "grammar/grammar.h"

/*
 * The default budget grows in two ways. Each member of a schema has many states, so it first rises
 * steeply, up to a bound. The states of a huge grammar are huge too, such as the rest of an enum.
 */
enum {
    LEAST_DEFAULT_BUDGET = 16 << 20,
    STEEP_RISE = 512,
    MOST_STEEP_BYTES = 48 << 20,
    STEADY_RISE = 2
};

/*
 * A collection takes time in proportion to all that it keeps. So that a small budget cannot make
 * it run at every call, the cache may always reach an eighth of that size.
 */
enum { KEPT_BYTES_PER_CACHE_BYTE = 8 };

/* A collection keeps a trail's latest states, for drafts, and checkpoints for longer rollbacks. */
enum { RECENT_POSITIONS = 32, CHECKPOINT_INTERVAL = 1024 };

/* ---- The budget ----------------------------------------------------------------------------- */

static size_t cache_budget(const sampler_grammar *grammar)
{
    if (grammar->chosen_budget > 0)
        return grammar->chosen_budget;
    size_t compiled = spl_terms_permanent_bytes(&grammar->terms);
    return LEAST_DEFAULT_BUDGET + STEEP_RISE * spl_min(compiled, MOST_STEEP_BYTES / STEEP_RISE) +
           STEADY_RISE * spl_min(compiled, SIZE_MAX / 4 / STEADY_RISE);
}

static size_t cache_bytes(const sampler_grammar *grammar)
{
    return spl_terms_cache_bytes(&grammar->terms) + spl_masker_bytes(&grammar->masker);
}

/* The last eighth of the budget is left for the call that is about to run. */
static bool is_over_budget(const sampler_grammar *grammar)
{
    size_t kept = grammar->terms.bytes_after_collection + grammar->trail_bytes;
    size_t budget = cache_budget(grammar);
    return cache_bytes(grammar) > spl_max(budget - budget / 8, kept / KEPT_BYTES_PER_CACHE_BYTE);
}

bool spl_cache_has_room_to_spare(const sampler_grammar *grammar)
{
    return !grammar->is_collection_due && cache_bytes(grammar) < cache_budget(grammar) / 2;
}

/* ---- Collection ----------------------------------------------------------------------------- */

static void visit_trail(spl_terms *terms, spl_trail *trail, spl_root_visitor *visit)
{
    size_t length = spl_trail_length(trail);
    for (size_t i = 0; i < length; i++) {
        spl_term *state = &spl_trail_at(trail, i)->state;
        if (*state == SPL_UNKNOWN || *state < terms->permanent)
            continue;
        if (i + RECENT_POSITIONS >= length || i % CHECKPOINT_INTERVAL == 0 || i == trail->replayed)
            visit(terms, state);
        else
            *state = SPL_UNKNOWN;
    }
    visit(terms, &trail->origin.state);
    visit(terms, &trail->ahead.state);
    visit(terms, &trail->prepared.state);
}

static void visit_trails(void *context, spl_root_visitor *visit)
{
    spl_terms *terms = context;
    for (spl_reader *reader = terms->readers.first; reader; reader = reader->next)
        visit_trail(terms, spl_trail_of(reader), visit);
}

static void collect(sampler_grammar *grammar)
{
    spl_terms *terms = &grammar->terms;
    spl_readers_shut_out(&terms->readers);
    spl_masker_clear(&grammar->masker);
    spl_terms_collect(terms, visit_trails, terms);
    grammar->trail_bytes = 0;
    for (spl_reader *reader = terms->readers.first; reader; reader = reader->next)
        grammar->trail_bytes += sizeof(spl_trail) + spl_trail_of(reader)->positions.size;
    spl_readers_let_in(&terms->readers);
    grammar->is_collection_due = false;
    grammar->collections++;
}

static void collect_if_due(sampler_grammar *grammar)
{
    grammar->is_collection_due |= is_over_budget(grammar);
    while (grammar->is_collection_due && grammar->terms.paused_calls > 0)
        spl_await_news(&grammar->terms.turns);
    if (grammar->is_collection_due)
        collect(grammar);
}

void spl_grammar_refresh(sampler_grammar *grammar)
{
    collect_if_due(grammar);
    spl_terms_begin(&grammar->terms, grammar->max_work);
}

/* ---- What the host calls -------------------------------------------------------------------- */

void sampler_grammar_flush(sampler_grammar *grammar)
{
    if (!grammar)
        return;
    spl_take_turn(&grammar->terms.turns);
    grammar->is_collection_due = true;
    collect_if_due(grammar);
    spl_end_turn(&grammar->terms.turns);
}

void sampler_grammar_set_cache_budget(sampler_grammar *grammar, size_t bytes)
{
    if (!grammar)
        return;
    spl_take_turn(&grammar->terms.turns);
    grammar->chosen_budget = bytes;
    collect_if_due(grammar);
    spl_end_turn(&grammar->terms.turns);
}

size_t sampler_grammar_cache_bytes(sampler_grammar *grammar)
{
    if (!grammar)
        return 0;
    spl_take_turn(&grammar->terms.turns);
    size_t bytes = cache_bytes(grammar);
    spl_end_turn(&grammar->terms.turns);
    return bytes;
}

/* Each matcher counts its own, so that a hit writes to nothing that is shared. */
static uint64_t count_hits(sampler_grammar *grammar)
{
    spl_readers *readers = &grammar->terms.readers;
    spl_lock_take(&readers->lock);
    uint64_t hits = grammar->hits_of_freed_matchers;
    for (spl_reader *reader = readers->first; reader; reader = reader->next) {
        spl_lock_take(&reader->lock);
        hits += spl_trail_of(reader)->hits;
        spl_lock_give(&reader->lock);
    }
    spl_lock_give(&readers->lock);
    return hits;
}

sampler_status sampler_grammar_get_usage(sampler_grammar *grammar, sampler_grammar_usage *usage)
{
    if (!grammar || !usage || usage->size < offsetof(sampler_grammar_usage, shared_bytes))
        return SAMPLER_ERROR_INVALID;
    spl_take_turn(&grammar->terms.turns);
    sampler_grammar_usage found = {
        .size = usage->size,
        .bytes = sizeof *grammar + (SIZE_MAX - grammar->counting.bytes_left),
        .shared_bytes = grammar->masker.walker.slice_bytes,
        .cache_bytes = cache_bytes(grammar),
        .cache_budget = cache_budget(grammar),
        .misses = grammar->misses,
        .collections = grammar->collections,
    };
    spl_end_turn(&grammar->terms.turns);
    found.hits = count_hits(grammar);
    memcpy(usage, &found, spl_min(found.size, sizeof found));
    return SAMPLER_OK;
}
