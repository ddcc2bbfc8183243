#include "frontend/regex/paths.h"

#include "frontend/regex/alphabet.h"

/* The key of a path. */
enum { PATH_NODE, PATH_MIN, PATH_MAX_ROUNDS, PATH_REST };

/* Whose path it is. An empty one has this in the place of its minimum. */
typedef enum path_owner { OF_THE_MATCH, OF_A_LOOK_AHEAD, OF_A_LOOK_BEHIND } path_owner;

/* The key of a past, which leaves out the trackers whose condition is SPL_NEVER. */
enum { PAST_TRACKER, PAST_CONDITION, PAST_REST };

/* The top bits of a path's history say whose it is. */
#define RUNS_BEHIND (UINT32_C(1) << 31)
#define RUNS_AHEAD (UINT32_C(1) << 30)
enum { HISTORY_BITS = 30 };

typedef struct node_facts {
    uint32_t tracker; /* a node, which boundaries with one set share; or 0 */
    uint32_t history;
    bool has_assertion;
} node_facts;

static const node_facts *facts_of_node(const spl_paths *paths, uint32_t number)
{
    return (const node_facts *)paths->facts.data + (number - 1);
}

/* Trackers may share a bit, and are then kept for longer than they need be. */
static uint32_t history_bit(uint32_t tracker)
{
    return UINT32_C(1) << tracker % HISTORY_BITS;
}

static void add_tracker(spl_paths *paths, uint32_t tracker)
{
    const uint32_t *known = paths->trackers.data;
    size_t count = SPL_BUFFER_COUNT(&paths->trackers, uint32_t);
    for (size_t i = 0; i < count && spl_records_work(paths->records, 1); i++) {
        if (known[i] == tracker)
            return;
    }
    spl_records_append(paths->records, &paths->trackers, &tracker, sizeof tracker);
}

static bool asks_left_neighbour(const spl_regex_node *boundary)
{
    return (boundary->holds_if ^ boundary->holds_if >> 1) & (SPL_NEITHER_IN | SPL_RIGHT_IN);
}

void spl_paths_init(spl_paths *paths)
{
    const spl_regex_tree *tree = paths->tree;
    size_t count = SPL_BUFFER_COUNT(&tree->nodes, spl_regex_node);
    for (uint32_t number = 1; number <= count && spl_records_work(paths->records, 1); number++) {
        const spl_regex_node *node = spl_regex_node_at(tree, number);
        node_facts facts = {.has_assertion = node->kind == SPL_REGEX_BOUNDARY ||
                                             node->kind == SPL_REGEX_AHEAD ||
                                             node->kind == SPL_REGEX_BEHIND};
        if (node->kind == SPL_REGEX_BEHIND)
            facts.tracker = number;
        else if (node->kind == SPL_REGEX_BOUNDARY && asks_left_neighbour(node))
            facts.tracker = spl_first_with_set(paths->records, tree, number);
        if (facts.tracker) {
            facts.history = history_bit(facts.tracker);
            add_tracker(paths, facts.tracker);
        }
        for (uint32_t child = node->last_child; child;
             child = spl_regex_node_at(tree, child)->previous) {
            facts.history |= facts_of_node(paths, child)->history;
            facts.has_assertion |= facts_of_node(paths, child)->has_assertion;
        }
        spl_records_append(paths->records, &paths->facts, &facts, sizeof facts);
    }
}

void spl_paths_free(spl_paths *paths)
{
    const sampler_allocator *allocator = paths->records->cursor->front->allocator;
    spl_buffer_free(&paths->facts, allocator);
    spl_buffer_free(&paths->trackers, allocator);
    spl_buffer_free(&paths->moves, allocator);
}

/* ---- Making paths --------------------------------------------------------------------------- */

static uint32_t empty_path_of(spl_paths *paths, path_owner owner)
{
    spl_record *path = spl_record_for(paths->records, SPL_RECORD_PATH, 0, owner, 0, 0);
    path->value = owner == OF_A_LOOK_AHEAD    ? RUNS_AHEAD
                  : owner == OF_A_LOOK_BEHIND ? RUNS_BEHIND
                                              : 0;
    return path->number;
}

uint32_t spl_empty_path(spl_paths *paths)
{
    return empty_path_of(paths, OF_THE_MATCH);
}

static uint32_t path_with_bounds(spl_paths *paths, uint32_t node, spl_bounds bounds, uint32_t rest)
{
    if (bounds.max == 0 || paths->records->has_failed)
        return rest;
    uint32_t history = facts_of_node(paths, node)->history;
    history |= spl_record_at(paths->records, rest)->value;
    spl_record *path =
        spl_record_for(paths->records, SPL_RECORD_PATH, node, bounds.min, bounds.max, rest);
    path->value = history;
    return path->number;
}

static spl_bounds bounds_of_node(const spl_regex_node *node)
{
    return node->kind == SPL_REGEX_REPEAT ? node->bounds : (spl_bounds){1, 1};
}

uint32_t spl_path_through(spl_paths *paths, uint32_t node, uint32_t rest)
{
    return path_with_bounds(paths, node, bounds_of_node(spl_regex_node_at(paths->tree, node)),
                            rest);
}

static uint32_t spread_sequence(spl_paths *paths, uint32_t sequence, uint32_t rest)
{
    spl_record *spread = spl_record_for(paths->records, SPL_RECORD_SPREAD, sequence, rest, 0, 0);
    if (spread->value == SPL_NO_VALUE) {
        uint32_t item = spl_regex_node_at(paths->tree, sequence)->last_child;
        for (; item; item = spl_regex_node_at(paths->tree, item)->previous)
            rest = spl_path_through(paths, item, rest);
        spread->value = rest;
    }
    return spread->value;
}

bool spl_take_plain_node(spl_paths *paths, uint32_t *path, spl_term *texts)
{
    const uint32_t *key = spl_record_at(paths->records, *path)->key;
    const spl_regex_node *node = spl_regex_node_at(paths->tree, key[PATH_NODE]);
    if (!node || facts_of_node(paths, key[PATH_NODE])->has_assertion)
        return false;
    if (node->kind == SPL_REGEX_REPEAT)
        node = spl_regex_node_at(paths->tree, node->last_child);
    *texts = spl_term_repeat(paths->records->cursor->front->terms, node->texts.only[SPL_ANYWHERE],
                             key[PATH_MIN], key[PATH_MAX_ROUNDS]);
    *path = key[PATH_REST];
    return true;
}

/* ---- Conditions and the past ---------------------------------------------------------------- */

/* What is asked of a path through a look-behind: where it goes on to, or whether it ends here. */
typedef enum path_question { HOW_IT_GOES_ON, WHETHER_IT_ENDS } path_question;

/* A look-ahead is met as soon as its body has ended. */
static spl_path_condition condition_to_match(spl_paths *paths, uint32_t path)
{
    const spl_record *record = spl_record_at(paths->records, path);
    bool is_met = record->key[PATH_NODE] == 0 && record->value & RUNS_AHEAD;
    return is_met ? SPL_ALWAYS : spl_condition_on(paths->records, path);
}

static spl_path_condition settle_path(spl_paths *paths, uint32_t path, path_question question)
{
    spl_records *records = paths->records;
    size_t base = SPL_BUFFER_COUNT(&paths->moves, spl_path_move);
    spl_path_condition ends = spl_follow_path(paths, path, SPL_ALWAYS);
    bool is_behind = spl_record_at(records, path)->value & RUNS_BEHIND;
    spl_path_condition result = is_behind && question == HOW_IT_GOES_ON ? SPL_NEVER : ends;
    if (!is_behind || question == HOW_IT_GOES_ON) {
        for (size_t i = base; i < SPL_BUFFER_COUNT(&paths->moves, spl_path_move); i++) {
            spl_path_move move = ((const spl_path_move *)paths->moves.data)[i];
            spl_path_condition next = condition_to_match(paths, move.path);
            result =
                spl_condition_or(records, spl_condition_and(records, next, move.condition), result);
        }
    }
    paths->moves.size = base * sizeof(spl_path_move);
    return result;
}

static spl_path_condition settle_condition(spl_paths *paths, spl_path_condition condition,
                                           path_question question)
{
    if (condition == SPL_NEVER || condition == SPL_ALWAYS)
        return condition;
    spl_records *records = paths->records;
    const spl_record *decision = spl_record_at(records, condition);
    uint32_t past = decision->value & ~(RUNS_AHEAD | RUNS_BEHIND) ? paths->past : 0;
    spl_record *settled =
        spl_record_for(records, SPL_RECORD_SETTLED, condition, past, paths->character, question);
    if (settled->value != SPL_NO_VALUE)
        return settled->value;
    if (!spl_records_descend(records))
        return SPL_NEVER;

    spl_path_condition test = settle_path(paths, decision->key[SPL_DECIDING_PATH], question);
    spl_path_condition if_holding =
        settle_condition(paths, decision->key[SPL_IF_HOLDING], question);
    spl_path_condition if_failing =
        settle_condition(paths, decision->key[SPL_IF_FAILING], question);
    records->depth--;
    settled->value = spl_condition_if(records, test, if_holding, if_failing);
    return settled->value;
}

spl_path_condition spl_next_condition(spl_paths *paths, spl_path_condition condition)
{
    return settle_condition(paths, condition, HOW_IT_GOES_ON);
}

static spl_path_condition tracked_condition(spl_paths *paths, uint32_t tracker)
{
    for (uint32_t past = paths->past; past && spl_records_work(paths->records, 1);) {
        const uint32_t *key = spl_record_at(paths->records, past)->key;
        if (key[PAST_TRACKER] == tracker)
            return key[PAST_CONDITION];
        past = key[PAST_REST];
    }
    return SPL_NEVER;
}

/* Asks of the paths through a look-behind: those under way, and the one that starts here. */
static spl_path_condition ask_look_behind(spl_paths *paths, uint32_t node, path_question question)
{
    uint32_t body = spl_regex_node_at(paths->tree, node)->last_child;
    uint32_t fresh = spl_path_through(paths, body, empty_path_of(paths, OF_A_LOOK_BEHIND));
    spl_path_condition earlier = settle_condition(paths, tracked_condition(paths, node), question);
    spl_path_condition here = spl_condition_on(paths->records, fresh);
    return spl_condition_or(paths->records, settle_condition(paths, here, question), earlier);
}

static bool has_next_character(const spl_paths *paths, const spl_regex_node *node)
{
    return spl_ranges_touch(spl_regex_set_of(paths->tree, node), node->set.count,
                            (spl_range){paths->character, paths->character});
}

uint32_t spl_next_past(spl_paths *paths, uint32_t history)
{
    spl_records *records = paths->records;
    history &= ~(RUNS_AHEAD | RUNS_BEHIND);
    if (history == 0)
        return 0;
    spl_record *next =
        spl_record_for(records, SPL_RECORD_NEXT_PAST, paths->past, paths->character, history, 0);
    if (next->value != SPL_NO_VALUE)
        return next->value;

    uint32_t past = 0;
    size_t count = SPL_BUFFER_COUNT(&paths->trackers, uint32_t);
    for (size_t i = 0; i < count && spl_records_work(records, 1); i++) {
        uint32_t tracker = ((const uint32_t *)paths->trackers.data)[i];
        const spl_regex_node *node = spl_regex_node_at(paths->tree, tracker);
        if (!(history & history_bit(tracker)))
            continue;
        spl_path_condition condition = node->kind == SPL_REGEX_BEHIND
                                           ? ask_look_behind(paths, tracker, HOW_IT_GOES_ON)
                                           : has_next_character(paths, node);
        if (condition != SPL_NEVER)
            past = spl_record_for(records, SPL_RECORD_PAST, tracker, condition, past, 0)->number;
    }
    next->value = past;
    return past;
}

/* ---- Following: each pushes the moves inside a part, and says when that can be passed -------- */

static spl_path_condition follow_node(spl_paths *paths, uint32_t number, spl_bounds bounds,
                                      uint32_t rest, spl_path_condition condition);

static spl_path_condition follow_until(spl_paths *paths, uint32_t path, uint32_t stop,
                                       spl_path_condition condition)
{
    while (path != stop && condition != SPL_NEVER) {
        const uint32_t *key = spl_record_at(paths->records, path)->key;
        if (key[PATH_NODE] == 0)
            break;
        path = key[PATH_REST];
        condition = follow_node(paths, key[PATH_NODE],
                                (spl_bounds){key[PATH_MIN], key[PATH_MAX_ROUNDS]}, path, condition);
    }
    return condition;
}

spl_path_condition spl_follow_path(spl_paths *paths, uint32_t path, spl_path_condition condition)
{
    return follow_until(paths, path, 0, condition);
}

static spl_path_condition follow_children(spl_paths *paths, const spl_regex_node *parent,
                                          uint32_t rest, spl_path_condition condition)
{
    spl_path_condition passed = SPL_NEVER;
    for (uint32_t child = parent->last_child; child;) {
        const spl_regex_node *node = spl_regex_node_at(paths->tree, child);
        spl_path_condition own = follow_node(paths, child, bounds_of_node(node), rest, condition);
        passed = spl_condition_or(paths->records, own, passed);
        child = node->previous;
    }
    return passed;
}

/* If one round can be empty here, so can as many as the minimum needs. */
static spl_path_condition follow_repeat(spl_paths *paths, uint32_t number, spl_bounds bounds,
                                        uint32_t rest, spl_path_condition condition)
{
    if (bounds.max == 0)
        return condition;
    const spl_regex_node *node = spl_regex_node_at(paths->tree, number);
    spl_bounds left = {bounds.min - (bounds.min > 0), bounds.max - (bounds.max != SPL_UNBOUNDED)};
    spl_path_condition passed =
        follow_children(paths, node, path_with_bounds(paths, number, left, rest), condition);
    if (left.min > 0 && passed != SPL_NEVER) {
        left.min = 0;
        follow_children(paths, node, path_with_bounds(paths, number, left, rest), passed);
    }
    return bounds.min == 0 ? condition : passed;
}

static spl_path_condition assertion_holds(spl_paths *paths, uint32_t number)
{
    const spl_regex_node *node = spl_regex_node_at(paths->tree, number);
    if (node->kind == SPL_REGEX_BOUNDARY) {
        bool is_left_in = tracked_condition(paths, facts_of_node(paths, number)->tracker);
        return node->holds_if >> (is_left_in + 2 * has_next_character(paths, node)) & 1;
    }
    spl_path_condition found;
    if (node->kind == SPL_REGEX_BEHIND) {
        found = ask_look_behind(paths, number, WHETHER_IT_ENDS);
    } else {
        uint32_t body =
            spl_path_through(paths, node->last_child, empty_path_of(paths, OF_A_LOOK_AHEAD));
        found = spl_next_condition(paths, spl_condition_on(paths->records, body));
    }
    return spl_condition_if(paths->records, found, !node->is_negative, node->is_negative);
}

static spl_path_condition follow_node(spl_paths *paths, uint32_t number, spl_bounds bounds,
                                      uint32_t rest, spl_path_condition condition)
{
    spl_records *records = paths->records;
    if (!spl_records_descend(records))
        return SPL_NEVER;
    const spl_regex_node *node = spl_regex_node_at(paths->tree, number);
    spl_path_condition passed = SPL_NEVER;
    switch ((spl_regex_kind)node->kind) {
    case SPL_REGEX_CHARACTER:
        if (has_next_character(paths, node)) {
            spl_path_move move = {rest, condition};
            spl_records_append(records, &paths->moves, &move, sizeof move);
        }
        break;
    case SPL_REGEX_SEQUENCE:
        passed = follow_until(paths, spread_sequence(paths, number, rest), rest, condition);
        break;
    case SPL_REGEX_CHOICE:
    case SPL_REGEX_CAPTURE:
        passed = follow_children(paths, node, rest, condition);
        break;
    case SPL_REGEX_REPEAT:
        passed = follow_repeat(paths, number, bounds, rest, condition);
        break;
    case SPL_REGEX_BOUNDARY:
    case SPL_REGEX_AHEAD:
    case SPL_REGEX_BEHIND:
        passed = spl_condition_and(records, assertion_holds(paths, number), condition);
        break;
    case SPL_REGEX_LITERAL:
        break;
    }
    records->depth--;
    return passed;
}
