/*
 * Working out masks before any matcher asks for them.
 *
 * Even a small schema has more states than anyone could visit: one for each count of white space,
 * each start of an undeclared key, each depth of nesting. But a mask is dear only if its state has
 * something new, such as a head that was never walked or a bag that was never unfolded. One that
 * merely rearranges known parts takes little more than a cached one.
 *
 * So this is a search from the start, a symbol at a time, that masks the least *familiar* state
 * first (familiarity.c). States wait in one queue for each *rank*, which is their familiarity and a
 * handicap for being reached in a way that outputs seldom take. Familiarity grows as the search
 * goes on, so a state is ranked again when its time comes. The search ends when only states beyond
 * the last rank are left, the work is spent, or the cache is half full.
 */
#include "grammar/access.h"
#include "grammar/familiarity.h"

/* The default amount of work grows with the grammar. */
enum { PREPARE_WORK = 150000, PREPARE_WORK_PER_TERM = 400 };

/* By default the search stops early, where more masks would cost much and save little. */
enum { RANKS = 32, DEFAULT_RANKS = 12 };

/* For an escape or a byte beyond ASCII, and for each doubling of the turns of one counter. */
enum { HANDICAP_OF_RARE_BYTE = 10, HANDICAP_PER_DOUBLING = 6 };

/* After so much work, other threads may have turns. */
enum { PREPARE_WORK_BETWEEN_PAUSES = 1024 };

typedef struct waiting_state {
    spl_term state;
    uint32_t turns; /* of the counter at its head, on the way that reached it */
    unsigned handicap;
} waiting_state;

typedef struct preparation {
    sampler_grammar *grammar;
    spl_sightings seen;
    spl_buffer queues[RANKS]; /* waiting_state */
    size_t served[RANKS];     /* from the front of each */
    unsigned lowest_rank;     /* the queues below it are empty */
    unsigned ranks;           /* that are searched */
} preparation;

/* At least `ranks` if it is beyond the last. */
static unsigned rank_of(preparation *p, waiting_state waiting)
{
    unsigned limit = p->ranks - (unsigned)spl_min(waiting.handicap, p->ranks);
    return waiting.handicap + spl_familiarity(&p->seen, waiting.state, limit);
}

static void queue_state(preparation *p, waiting_state waiting, unsigned rank)
{
    if (rank < p->ranks &&
        spl_terms_append(&p->grammar->terms, &p->queues[rank], &waiting, sizeof waiting))
        p->lowest_rank = (unsigned)spl_min(p->lowest_rank, rank);
}

static bool is_rare_byte(unsigned symbol)
{
    return symbol == '\\' || (symbol >= 0x80 && symbol <= UINT8_MAX);
}

static void queue_successors(preparation *p, waiting_state from, const spl_partition *partition)
{
    spl_terms *terms = &p->grammar->terms;
    bool has_choice = partition->classes > 2; /* class 0 leads nowhere */
    for (size_t number = 1; number < partition->classes && spl_terms_work(terms, 1); number++) {
        unsigned symbol = spl_class_example(partition, number);
        waiting_state next = {.state = spl_derive(terms, from.state, symbol)};
        if (next.state == SPL_NOTHING || !spl_is_first_sighting(&p->seen, next.state))
            continue;
        if (has_choice && is_rare_byte(symbol))
            next.handicap = HANDICAP_OF_RARE_BYTE;
        if (spl_is_spare_turn(terms, from.state, next.state)) {
            next.turns = from.turns + 1;
            for (uint32_t turns = from.turns; turns > 0; turns /= 2)
                next.handicap += HANDICAP_PER_DOUBLING;
        }
        queue_state(p, next, rank_of(p, next));
    }
}

static void visit_state(preparation *p, waiting_state waiting)
{
    sampler_grammar *grammar = p->grammar;
    spl_count_visit(&p->seen, waiting.state);
    spl_take_unpaid_work(&grammar->masker.walker); /* which was another call's */
    if (spl_access_mask(SPL_IN_TURN(grammar), waiting.state) &&
        spl_terms_work(&grammar->terms, spl_take_unpaid_work(&grammar->masker.walker)))
        queue_successors(p, waiting, spl_memo_of(&grammar->terms, waiting.state)->partition);
}

/* Visits or ranks anew the first state of the lowest queue. False if there is none. */
static bool serve_next_state(preparation *p)
{
    unsigned rank = p->lowest_rank;
    while (rank < RANKS && p->served[rank] == SPL_BUFFER_COUNT(&p->queues[rank], waiting_state))
        rank++;
    p->lowest_rank = rank;
    if (rank == RANKS)
        return false;

    waiting_state waiting = ((const waiting_state *)p->queues[rank].data)[p->served[rank]++];
    unsigned present_rank = rank_of(p, waiting);
    if (present_rank > rank)
        queue_state(p, waiting, present_rank);
    else
        visit_state(p, waiting);
    return true;
}

/* Each state may take as much work as a token. One that needs more is left out. */
static sampler_status search_states(preparation *p, size_t work)
{
    sampler_grammar *grammar = p->grammar;
    spl_terms *terms = &grammar->terms;
    size_t since_pause = 0;
    while (work > 0 && terms->status != SAMPLER_ERROR_NO_MEMORY) {
        size_t allowed = spl_min(work, grammar->max_work);
        spl_terms_begin(terms, allowed);
        if (since_pause >= PREPARE_WORK_BETWEEN_PAUSES) {
            spl_terms_yield(terms);
            since_pause = 0;
        }
        if (!spl_cache_has_room_to_spare(grammar) || !spl_terms_work(terms, 1) ||
            !serve_next_state(p))
            break;
        work -= allowed - terms->work_left;
        since_pause += allowed - terms->work_left;
    }
    return terms->status == SAMPLER_ERROR_NO_MEMORY ? terms->status : SAMPLER_OK;
}

static size_t default_work(const sampler_grammar *grammar)
{
    size_t terms = spl_min(grammar->terms.permanent, grammar->max_work / PREPARE_WORK_PER_TERM);
    return spl_min(PREPARE_WORK + PREPARE_WORK_PER_TERM * terms, grammar->max_work);
}

sampler_status sampler_grammar_prepare(sampler_grammar *grammar, size_t max_work)
{
    if (!grammar)
        return SAMPLER_ERROR_INVALID;
    spl_terms *terms = &grammar->terms;
    spl_take_turn(&terms->turns);
    spl_grammar_refresh(grammar);

    preparation p = {.grammar = grammar, .seen = {.terms = terms}};
    p.ranks = max_work ? RANKS : DEFAULT_RANKS;
    queue_state(&p, (waiting_state){.state = grammar->start.state}, 0);
    const spl_token_trigger *triggers = grammar->token_triggers.data;
    for (size_t i = 0; i < SPL_BUFFER_COUNT(&grammar->token_triggers, spl_token_trigger); i++) {
        if (triggers[i].state != SPL_NOTHING)
            queue_state(&p, (waiting_state){.state = triggers[i].state}, 0);
    }
    sampler_status status = search_states(&p, max_work ? max_work : default_work(grammar));

    for (size_t rank = 0; rank < RANKS; rank++)
        spl_buffer_free(&p.queues[rank], &terms->allocator);
    spl_sightings_free(&p.seen);
    spl_announce_news(&terms->turns);
    spl_end_turn(&terms->turns);
    return status;
}
