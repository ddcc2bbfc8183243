/*
 * The plain constructors: characters, tokens, sequences, repeats, choices and rules.
 *
 * Each simplifies as it builds. A part that matches nothing makes a sequence SPL_NOTHING and drops
 * out of a choice, which keeps the invariant that no other term is empty. Beyond that, the aim is
 * for two ways of writing one language to give one term, so that they share a memo and a mask:
 *
 *     (x{0,3}){2}  =  x{0,6}        x x*  =  x{1,}        b | a | b  =  a | b
 */
#include "terms/bag.h"
#include "terms/prefixes.h"
#include "terms/rebuild.h"

bool spl_term_is_nullable(const spl_terms *terms, spl_term term)
{
    return spl_term_has(terms, term, SPL_NULLABLE);
}

bool spl_term_is_finite(const spl_terms *terms, spl_term term)
{
    return spl_term_has(terms, term, SPL_FINITE);
}

/* ---- Terminals ------------------------------------------------------------------------------ */

static void push_clipped(spl_terms *terms, spl_range range, uint32_t first, uint32_t last)
{
    if (range.first > range.last || range.first > last || range.last < first)
        return;
    spl_push(terms, range.first > first ? range.first : first);
    spl_push(terms, range.last < last ? range.last : last);
}

/* Returns how many ranges are left on the scratch stack. */
static size_t normalize_pushed(spl_terms *terms, size_t base)
{
    spl_range *ranges = (spl_range *)spl_scratch_at(terms, base);
    size_t count = spl_ranges_normalize(ranges, (spl_scratch_top(terms) - base) / 2);
    spl_scratch_cut(terms, base + 2 * count);
    return count;
}

spl_term spl_term_chars(spl_terms *terms, const spl_range *ranges, size_t count)
{
    size_t base = spl_scratch_top(terms);
    for (size_t i = 0; i < count; i++) {
        push_clipped(terms, ranges[i], 0, SPL_FIRST_SURROGATE - 1);
        push_clipped(terms, ranges[i], SPL_LAST_SURROGATE + 1, SPL_MAX_CODE_POINT);
    }
    if (normalize_pushed(terms, base) == 0)
        return SPL_NOTHING;
    return spl_intern_list(terms, SPL_TERM_CHARS, 0, base);
}

spl_term spl_term_char(spl_terms *terms, uint32_t code_point)
{
    bool is_ascii = code_point < SPL_COUNT_OF(terms->ascii);
    if (is_ascii && terms->ascii[code_point])
        return terms->ascii[code_point];

    spl_term term = spl_term_chars(terms, &(spl_range){code_point, code_point}, 1);
    if (is_ascii && terms->permanent == 0) /* a later term could be collected */
        terms->ascii[code_point] = term;
    return term;
}

spl_term spl_term_text(spl_terms *terms, const char *text, size_t length)
{
    spl_term rest = SPL_EMPTY;
    while (length > 0 && rest != SPL_NOTHING) {
        size_t start = length - 1;
        while (start > 0 && ((uint8_t)text[start] & 0xC0) == 0x80)
            start--;
        uint32_t code_point;
        if (spl_utf8_decode(text + start, length - start, &code_point) != length - start)
            return spl_terms_fail(terms, SAMPLER_ERROR_SYNTAX, "a text is not valid UTF-8");
        rest = spl_term_then(terms, spl_term_char(terms, code_point), rest);
        length = start;
    }
    return rest;
}

static bool matches_some_token(const spl_terms *terms, const spl_range *ranges, size_t count,
                               bool negated)
{
    const sampler_vocab *vocab = terms->vocab;
    size_t listed = 0;
    for (size_t i = 0; i < count; i++)
        listed += ranges[i].last - ranges[i].first + 1;

    size_t matched = negated ? vocab->count - listed : listed;
    size_t end_count = spl_token_count(&vocab->end_tokens);
    if (matched > end_count)
        return true;
    const uint32_t *end_tokens = vocab->end_tokens.data;
    for (size_t i = 0; i < end_count; i++)
        matched -=
            spl_ranges_touch(ranges, count, (spl_range){end_tokens[i], end_tokens[i]}) != negated;
    return matched > 0;
}

spl_term spl_term_tokens(spl_terms *terms, const spl_range *ranges, size_t count, bool negated)
{
    size_t base = spl_scratch_top(terms);
    for (size_t i = 0; i < count; i++)
        push_clipped(terms, ranges[i], 0, (uint32_t)terms->vocab->count - 1);
    count = normalize_pushed(terms, base);
    bool is_possible =
        matches_some_token(terms, (spl_range *)spl_scratch_at(terms, base), count, negated);

    /* It is made in any case, because linking finds the named tokens among the terms. */
    spl_term term = spl_intern_list(terms, SPL_TERM_TOKENS,
                                    negated ? SPL_OTHER_TOKENS : SPL_LISTED_TOKENS, base);
    return is_possible ? term : SPL_NOTHING;
}

spl_term spl_term_spelt_token(spl_terms *terms, sampler_token token)
{
    spl_buffer *spelt = &terms->spelt_tokens;
    spl_range id = {(uint32_t)token, (uint32_t)token};
    size_t count = SPL_BUFFER_COUNT(spelt, spl_range);
    size_t place = spl_ranges_seek(spelt->data, count, id.first);
    if (!spl_ranges_have(spelt, token)) {
        if (count == SAMPLER_MAX_TOKEN_RANGES || !spl_terms_append(terms, spelt, &id, sizeof id))
            return SPL_NOTHING;
        spl_range *ids = spelt->data;
        memmove(ids + place + 1, ids + place, (count - place) * sizeof id);
        ids[place] = id;
    }
    size_t base = spl_scratch_top(terms);
    spl_terms_append(terms, &terms->scratch, &id, sizeof id);
    return spl_intern_list(terms, SPL_TERM_TOKENS, SPL_SPELT_TOKEN, base);
}

/* ---- Repeats and sequences ------------------------------------------------------------------ */

/* Any term, seen as a repeat. */
typedef struct counted {
    spl_term body;
    uint64_t min, max;
} counted;

static counted as_counted(const spl_terms *terms, spl_term term)
{
    const spl_node *node = spl_node_of(terms, term);
    if (node->kind == SPL_TERM_REPEAT)
        return (counted){node->repeat.body, node->repeat.min, node->repeat.max};
    return (counted){term, 1, 1};
}

/* The repeat of a's body with these bounds, made from `a` and `b`. SPL_UNKNOWN on overflow. */
static spl_term combine_counts(spl_terms *terms, counted a, counted b, uint64_t min, uint64_t max)
{
    bool is_unbounded = a.max == SPL_UNBOUNDED || b.max == SPL_UNBOUNDED;
    if (min >= SPL_UNBOUNDED || (max >= SPL_UNBOUNDED && !is_unbounded))
        return SPL_UNKNOWN;
    return spl_intern(terms, SPL_TERM_REPEAT, a.body, (uint32_t)min,
                      is_unbounded ? SPL_UNBOUNDED : (uint32_t)max);
}

spl_term spl_term_repeat(spl_terms *terms, spl_term body, uint32_t min, uint32_t max)
{
    if (min > max || (body == SPL_NOTHING && min > 0))
        return SPL_NOTHING;
    if (max == 0 || body == SPL_NOTHING || body == SPL_EMPTY)
        return SPL_EMPTY;
    bool is_nullable = spl_term_is_nullable(terms, body);
    if (max == 1 && (min == 1 || is_nullable))
        return body;

    /* A repeat of a repeat is one repeat if the inner minimum is 0 or 1. (x{2})* skips counts. */
    counted inner = as_counted(terms, body);
    counted outer = {body, is_nullable ? 0 : min, max};
    spl_term flat = SPL_UNKNOWN;
    if (inner.min <= 1)
        flat = combine_counts(terms, inner, outer, inner.min * outer.min, inner.max * outer.max);
    if (flat != SPL_UNKNOWN)
        return flat;
    return spl_intern(terms, SPL_TERM_REPEAT, body, (uint32_t)outer.min, max);
}

spl_term spl_repeat_rest(spl_terms *terms, const spl_node *node)
{
    uint32_t min = node->repeat.min;
    uint32_t max = node->repeat.max;
    return spl_term_repeat(terms, node->repeat.body, min - (min > 0), max - (max != SPL_UNBOUNDED));
}

/*
 * One repeat for two neighbours with the same body, or SPL_UNKNOWN. A doubled letter, as in
 * "null", stays two characters, which are quicker to read than a counter.
 */
static spl_term merge_neighbours(spl_terms *terms, spl_term first, spl_term second)
{
    counted a = as_counted(terms, first);
    counted b = as_counted(terms, second);
    if (a.body != b.body || (first == second && spl_term_is(terms, first, SPL_TERM_CHARS)))
        return SPL_UNKNOWN;
    uint64_t min = spl_term_is_nullable(terms, a.body) ? 0 : a.min + b.min;
    return combine_counts(terms, a, b, min, a.max + b.max);
}

spl_term spl_term_then(spl_terms *terms, spl_term first, spl_term second)
{
    if (first == SPL_NOTHING || second == SPL_NOTHING)
        return SPL_NOTHING;
    if (first == SPL_EMPTY || second == SPL_EMPTY)
        return first == SPL_EMPTY ? second : first;

    spl_node next = *spl_node_of(terms, second);
    bool has_tail = next.kind == SPL_TERM_THEN;
    spl_term merged = merge_neighbours(terms, first, has_tail ? next.then.head : second);
    if (merged == SPL_UNKNOWN)
        return spl_intern(terms, SPL_TERM_THEN, first, second, 0);
    return has_tail ? spl_intern(terms, SPL_TERM_THEN, merged, next.then.tail, 0) : merged;
}

spl_term spl_term_sequence(spl_terms *terms, const spl_term *parts, size_t count)
{
    spl_term rest = SPL_EMPTY;
    while (count-- > 0)
        rest = spl_term_then(terms, parts[count], rest);
    return rest;
}

/* ---- Choices and rules ---------------------------------------------------------------------- */

spl_term spl_choose(spl_terms *terms, size_t base)
{
    spl_term *options = spl_scratch_at(terms, base);
    size_t count = spl_scratch_top(terms) - base;
    spl_sort_tuples(options, count, 1);

    /* From the back, so that SPL_EMPTY is met last and can go if another option covers it. */
    size_t first = count;
    bool is_nullable = false;
    for (size_t i = count; i-- > 0;) {
        spl_term option = options[i];
        bool is_repeated = first < count && options[first] == option;
        if (option == SPL_NOTHING || is_repeated || (option == SPL_EMPTY && is_nullable))
            continue;
        is_nullable |= spl_term_is_nullable(terms, option);
        options[--first] = option;
    }
    spl_term choice = first == count ? SPL_NOTHING : options[first];
    if (count - first > 1)
        choice = spl_intern_list(terms, SPL_TERM_CHOICE, 0, base + first);
    spl_scratch_cut(terms, base);
    return choice;
}

spl_term spl_term_choice(spl_terms *terms, const spl_term *options, size_t count)
{
    size_t base = spl_scratch_top(terms);
    spl_terms_append(terms, &terms->scratch, options, count * sizeof *options);
    return spl_choose_by_prefix(terms, base);
}

spl_term spl_term_either(spl_terms *terms, spl_term one, spl_term other)
{
    return spl_term_choice(terms, (spl_term[]){one, other}, 2);
}

static uint32_t add_undefined_rule(spl_terms *terms)
{
    uint32_t number = (uint32_t)(SPL_BUFFER_COUNT(&terms->rules, spl_rule));
    spl_terms_append(terms, &terms->rules, &(spl_rule){SPL_NOTHING, SPL_NOTHING}, sizeof(spl_rule));
    return number;
}

spl_term spl_term_rule(spl_terms *terms)
{
    return spl_intern(terms, SPL_TERM_RULE, add_undefined_rule(terms), 0, 0);
}

spl_term spl_term_jump(spl_terms *terms, uint32_t due)
{
    return spl_intern(terms, SPL_TERM_JUMP, add_undefined_rule(terms), due, 0);
}

void spl_term_define(spl_terms *terms, spl_term rule, spl_term body)
{
    if (spl_term_is(terms, rule, SPL_TERM_RULE) || spl_term_is(terms, rule, SPL_TERM_JUMP))
        spl_rule_of(terms, spl_node_of(terms, rule))->body = body;
}

/* `term` with the children on the scratch stack as its first operands. They are popped. */
static spl_node with_children(spl_terms *terms, spl_term term, size_t base)
{
    spl_node node = *spl_node_of(terms, term);
    for (size_t i = base; i < spl_scratch_top(terms); i++)
        node.operands[i - base] = *spl_scratch_at(terms, i);
    spl_scratch_cut(terms, base);
    return node;
}

spl_term spl_rebuild(spl_terms *terms, spl_term term, size_t base)
{
    if (!spl_terms_ok(terms)) {
        spl_scratch_cut(terms, base);
        return SPL_NOTHING;
    }
    spl_node node = *spl_node_of(terms, term);
    switch (spl_node_kind(&node)) {
    case SPL_TERM_CHOICE:
        return terms->permanent ? spl_choose(terms, base) : spl_choose_by_prefix(terms, base);
    case SPL_TERM_BAG_ITEMS:
    case SPL_TERM_FREE_TEXT:
    case SPL_TERM_RECORD:
        return spl_intern_list(terms, node.kind, node.list.first_operand, base);
    case SPL_TERM_THEN:
        node = with_children(terms, term, base);
        return spl_term_then(terms, node.then.head, node.then.tail);
    case SPL_TERM_REPEAT:
        node = with_children(terms, term, base);
        return spl_term_repeat(terms, node.repeat.body, node.repeat.min, node.repeat.max);
    case SPL_TERM_BAG:
        return spl_bag_with_items(terms, &node, with_children(terms, term, base).bag.items);
    case SPL_TERM_THEN_RESUME:
    case SPL_TERM_LEADING_SPACE:
        node = with_children(terms, term, base);
        return spl_intern(terms, node.kind, node.wrapper.inner, node.wrapper.triggers, 0);
    case SPL_TERM_BOTH:
    case SPL_TERM_EXCEPT:
    case SPL_TERM_WITHIN: /* nobody replaces the children of an intersection */
    case SPL_TERM_CONSTANT:
    case SPL_TERM_CHARS:
    case SPL_TERM_TOKENS:
    case SPL_TERM_RULE:
    case SPL_TERM_CALL:
    case SPL_TERM_MULTIPLES:
    case SPL_TERM_JUMP:
    case SPL_TERM_BAG_PICK:
        break;
    }
    spl_scratch_cut(terms, base);
    return term;
}
