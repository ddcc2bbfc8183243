/*
 * Random walks among entries that must differ. Where the entries are few, every mask is compared
 * with a plain reference that lists them. Elsewhere masks must agree with checks, and budgets hold.
 */
#include "schema/quotes.h"
#include "support/random.h"

#include <stdio.h>

enum { MOST_VALUES = 10, MOST_PIECES = 200, MOST_BYTES = 4096, MOST_TOKENS = 400, PIECE_ROOM = 12 };

/* A container, and all that its entries can be. */
struct domain {
    const char *schema; /* with %d for the least and the most entries */
    const char *brackets;
    const char *values[MOST_VALUES]; /* each is its spellings, with '|' between them */
};

#define SET_OF(items)                                                                              \
    "{'type':'array','uniqueItems':true,'minItems':%d,'maxItems':%d,'items':" items "}"

static const struct domain domains[] = {
    {SET_OF("{'type':'integer','minimum':9,'maximum':12}"), "[]", {"9", "10", "11", "12"}},
    {SET_OF("{'anyOf':[{'enum':[1,10,null]},{'const':[]}]}"),
     "[]",
     {"1|1.0", "10|10.0", "null", "[]"}},
    {SET_OF("{'type':'string','pattern':'^[a,]{0,2}$'}"),
     "[]",
     {"''", "'a'", "','", "'aa'", "'a,'", "',a'", "',,'"}},
    {SET_OF("{'type':'object','additionalProperties':false,'properties':{'a':{'type':'boolean'},'b'"
            ":{'type':'null'}}}"),
     "[]",
     {"{}", "{'a':true}", "{'a':false}", "{'b':null}", "{'a':true,'b':null}|{'b':null,'a':true}",
      "{'a':false,'b':null}|{'b':null,'a':false}"}},
    {SET_OF(
         "{'type':'array','uniqueItems':true,'items':{'type':'integer','minimum':1,'maximum':2}}"),
     "[]",
     {"[]", "[1]", "[2]", "[1,2]", "[2,1]"}},
    {"{'type':'object','minProperties':%d,'maxProperties':%d,'propertyNames':{'pattern':'^(a|ab|b|:"
     ")$'},"
     "'additionalProperties':{'type':'integer','minimum':1,'maximum':2}}",
     "{}",
     {"'a':1|'a':2", "'ab':1|'ab':2", "'b':1|'b':2", "':':1|':':2"}},
};

struct walk {
    struct random random;
    const struct domain *domain; /* NULL if there is no reference */
    int min, max;

    char pieces[MOST_PIECES][PIECE_ROOM]; /* with ' for " */
    size_t piece_count;                   /* which is also the end token */
    sampler_grammar *grammar;
    sampler_matcher *matcher;

    char text[MOST_BYTES];
    size_t lengths[MOST_TOKENS + 1]; /* of the text, after so many tokens */
    size_t count;
};

/* ---- The reference -------------------------------------------------------------------------- */

enum fit { NO_FIT, FITS_AS_START, FITS_WHOLE };

/* The text follows an opening bracket or a comma. `used` has a bit for each value before it. */
static enum fit fit_entries(const struct walk *walk, const char *text, unsigned used, int count)
{
    enum fit best = NO_FIT;
    for (size_t value = 0; count < walk->max && walk->domain->values[value]; value++) {
        for (const char *spelling = walk->domain->values[value];
             !(used >> value & 1) && *spelling;) {
            size_t length = strcspn(spelling, "|");
            enum fit fit = NO_FIT;
            if (strlen(text) <= length)
                fit = strncmp(text, spelling, strlen(text)) == 0 ? FITS_AS_START : NO_FIT;
            else if (strncmp(text, spelling, length) == 0 && text[length] == ',')
                fit = fit_entries(walk, text + length + 1, used | 1U << value, count + 1);
            else if (strncmp(text, spelling, length) == 0 && count + 1 >= walk->min)
                fit = strcmp(text + length, walk->domain->brackets + 1) == 0 ? FITS_WHOLE : NO_FIT;
            best = fit > best ? fit : best;
            spelling += length + (spelling[length] == '|');
        }
    }
    return best;
}

static enum fit fit_text(const struct walk *walk, const char *text)
{
    if (text[0] != walk->domain->brackets[0])
        return text[0] ? NO_FIT : FITS_AS_START;
    if (walk->min == 0 && strcmp(text, walk->domain->brackets) == 0)
        return FITS_WHOLE;
    return fit_entries(walk, text + 1, 0, 0);
}

static bool reference_allows(const struct walk *walk, size_t token)
{
    if (token == walk->piece_count)
        return fit_text(walk, walk->text) == FITS_WHOLE;
    char longer[MOST_BYTES + PIECE_ROOM];
    (void)snprintf(longer, sizeof longer, "%s%s", walk->text, walk->pieces[token]);
    return fit_text(walk, longer) != NO_FIT;
}

/* ---- Walking -------------------------------------------------------------------------------- */

/* The vocabulary has single bytes, and random pieces of the sample. */
static void start_walk(struct walk *walk, const char *schema, sampler_syntax syntax,
                       const char *sample)
{
    for (const char *byte = "[]{},:'.-0123456789abcdeflnrstu\\ "; *byte; byte++)
        walk->pieces[walk->piece_count++][0] = *byte;
    while (walk->piece_count < 150) {
        const char *start = sample + random_below(&walk->random, strlen(sample) - 1);
        (void)snprintf(walk->pieces[walk->piece_count++], 3 + random_below(&walk->random, 8), "%s",
                       start);
    }
    char quoted[MOST_PIECES][PIECE_ROOM];
    const char *strings[MOST_PIECES];
    for (size_t i = 0; i < walk->piece_count; i++)
        strings[i] = with_double_quotes(walk->pieces[i], quoted[i], PIECE_ROOM).bytes;
    sampler_vocab *vocab = new_vocab(strings, walk->piece_count);
    walk->grammar = new_grammar(
        vocab, syntax, requote(schema).bytes,
        OPTIONS(.any_key_order = true, .compact = walk->domain != NULL, .max_whitespace = 2));
    walk->matcher = new_matcher(walk->grammar);
    sampler_vocab_free(vocab);
}

static void end_walk(struct walk *walk)
{
    sampler_matcher_free(walk->matcher);
    sampler_grammar_free(walk->grammar);
}

static sampler_token draw_checked(struct walk *walk, bool has_budget)
{
    uint32_t bits[MOST_PIECES / 32 + 1];
    assert_ok(sampler_matcher_mask(walk->matcher, bits, COUNT_OF(bits)));
    sampler_token drawn = SAMPLER_NO_TOKEN;
    for (size_t token = 0, allowed = 0; token <= walk->piece_count; token++) {
        bool is_allowed = mask_has(bits, token);
        bool is_right = is_allowed ==
                        (sampler_matcher_check(walk->matcher, (sampler_token)token) == SAMPLER_OK);
        if (walk->domain && (is_allowed || !has_budget))
            is_right &= is_allowed == reference_allows(walk, token);
        if (!is_right)
            fail_msg("after %s, the mask has %d for %s", walk->text, is_allowed,
                     walk->pieces[token]);
        if (is_allowed && random_one_in(&walk->random, ++allowed))
            drawn = (sampler_token)token;
    }
    return drawn;
}

static void check_forced_bytes(const struct walk *walk, sampler_token drawn)
{
    char forced[PIECE_ROOM];
    char piece[PIECE_ROOM];
    size_t length;
    assert_ok(sampler_matcher_forced(walk->matcher, forced, sizeof forced, &length));
    size_t common = with_double_quotes(walk->pieces[drawn], piece, sizeof piece).length;
    assert_true(length == 0 || common > 0);
    assert_int_equal(memcmp(forced, piece, length < common ? length : common), 0);
}

static void disturb(struct walk *walk)
{
    if (random_one_in(&walk->random, 8))
        sampler_grammar_flush(walk->grammar);
    if (random_one_in(&walk->random, 8)) {
        sampler_matcher *clone = sampler_matcher_clone(walk->matcher);
        assert_non_null(clone);
        sampler_matcher_free(walk->matcher);
        walk->matcher = clone;
    }
    if (random_one_in(&walk->random, 16)) {
        size_t back = random_size(&walk->random, walk->count);
        assert_ok(sampler_matcher_rollback(walk->matcher, back));
        walk->count -= back;
        walk->text[walk->lengths[walk->count]] = '\0';
    }
}

/* Without a budget, which is 0, it stops after 40 steps. */
static void take_steps(struct walk *walk, size_t budget)
{
    size_t due = walk->count + budget;
    for (size_t step = 0; budget > 0 || step < 40; step++) {
        sampler_token token = draw_checked(walk, budget > 0);
        check_forced_bytes(walk, token);
        if (budget > 0 && walk->count >= due)
            fail_msg("%s is late", walk->text);
        if ((size_t)token == walk->piece_count)
            return;
        assert_ok(sampler_matcher_accept(walk->matcher, token));
        size_t length = walk->lengths[walk->count];
        length +=
            (size_t)snprintf(walk->text + length, MOST_BYTES - length, "%s", walk->pieces[token]);
        walk->lengths[++walk->count] = length;
        if (budget == 0)
            disturb(walk);
    }
}

static void walk_to_an_end(struct walk *walk)
{
    if (random_one_in(&walk->random, 2))
        take_steps(walk, 0);
    size_t budget;
    assert_ok(sampler_matcher_least_budget(walk->matcher, &budget));
    budget += random_size(&walk->random, 30) - 1;
    assert_ok(sampler_matcher_finish_within(walk->matcher, budget));
    take_steps(walk, budget);
    end_walk(walk);
}

static void masks_equal_the_reference(void)
{
    for (uint64_t round = 0; round < test_rounds(240); round++) {
        const struct domain *domain = &domains[round % COUNT_OF(domains)];
        struct walk walk = {{round}, domain, .min = 0};
        walk.min = (int)random_below(&walk.random, domain == &domains[4] ? 4 : 5);
        walk.max = walk.min + 2 + (int)random_below(&walk.random, 4);

        char sample[MOST_BYTES] = "";
        for (size_t length = 0; length < 200;) {
            const char *value = RANDOM_ITEM(&walk.random, domain->values);
            if (value)
                length += (size_t)snprintf(
                    sample + length, MOST_BYTES - length, "%.*s%.*s", (int)strcspn(value, "|"),
                    value, random_one_in(&walk.random, 5) ? 2 : 1,
                    random_one_in(&walk.random, 5) ? domain->brackets + 1 : ",[");
        }
        char schema[512];
        const char *first = strstr(domain->schema, "%d");
        const char *second = strstr(first + 1, "%d");
        (void)snprintf(schema, sizeof schema, "%.*s%d%.*s%d%s", (int)(first - domain->schema),
                       domain->schema, walk.min, (int)(second - first - 2), first + 2, walk.max,
                       second + 2);
        note_case("round %llu of %s", (unsigned long long)round, schema);
        bool may_repeat_keys = domain->brackets[0] == '{' && walk.min < 2;
        start_walk(&walk, schema,
                   round % 5 == 0 || may_repeat_keys ? SAMPLER_JSON_OUTPUT : SAMPLER_JSON_SCHEMA,
                   sample);
        walk_to_an_end(&walk);
    }
}

static void open_domains_end_in_time(void)
{
    static const char *const schemas[] = {
        "{'type':'array','uniqueItems':true}",
        "{'type':'array','uniqueItems':true,'items':{'type':'string'}}",
        "{'type':'array','uniqueItems':true,'minItems':4,'items':{'type':'string','maxLength':2}}",
        "{'type':'array','uniqueItems':true,'minItems':12,'items':{'type':'number'}}",
        "{'type':'array','uniqueItems':true,'minItems':3,'items':{'type':'object'}}",
        "{'type':'array','uniqueItems':true,'contains':{'type':'string'},'minItems':2}",
        ("{'type':'object','minProperties':3,"
         "'additionalProperties':{'uniqueItems':true,'minItems':2}}"),
        ("{'allOf':[{'not':{'additionalProperties':{'not':{'const':1}}}},"
         "{'not':{'additionalProperties':{'not':{'const':2}}}}]}"),
        "{'type':'array','items':{'anyOf':[{'uniqueItems':true},{'maxItems':2}]}}",
    };
    for (uint64_t round = 0; round < test_rounds(160); round++) {
        const char *schema = schemas[round % COUNT_OF(schemas)];
        note_case("round %llu of %s", (unsigned long long)round, schema);
        struct walk walk = {{round}, .domain = NULL};
        start_walk(&walk, schema, round % 3 ? SAMPLER_JSON_SCHEMA : SAMPLER_JSON_OUTPUT,
                   "['a','a','','',{'':1,'':1,'a':[1,1.0,1]},{},{}],'b', 'a']");
        walk_to_an_end(&walk);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(masks_equal_the_reference),
        TEST(open_domains_end_in_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
