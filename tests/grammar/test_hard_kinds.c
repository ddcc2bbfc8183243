/*
 * Inputs whose masks have methods of their own, against the reference. It knows no patterns and no
 * unordered lists, so here each of those is written out as an automaton, with a rule for each
 * state.
 */
#include "property/walk.h"
#include "support/grammar.h"

#include <stdarg.h>
#include <stdio.h>

static struct vocabulary vocabulary;

static int make_vocabulary(void **state)
{
    (void)state;
    vocabulary = wordy_vocabulary(&(struct random){3});
    return 0;
}

static int free_vocabulary(void **state)
{
    (void)state;
    vocabulary_free(&vocabulary);
    return 0;
}

/* ---- Sources and trees ---------------------------------------------------------------------- */

struct source {
    char text[4096];
};

__attribute__((format(printf, 2, 3))) static void put(struct source *source, const char *format,
                                                      ...)
{
    size_t length = strlen(source->text);
    va_list arguments;
    va_start(arguments, format);
    int added = vsnprintf(source->text + length, sizeof source->text - length, format, arguments);
    va_end(arguments);
    assert_in_range(added, 0, sizeof source->text - length - 1);
}

#define CHARS(tree, ...)                                                                           \
    tree_add(tree, (struct node){NODE_CHARS, .ranges = {__VA_ARGS__},                              \
                                 .range_count = COUNT_OF(((struct range[]){__VA_ARGS__}))})

static const struct node *no_text(struct tree *tree)
{
    return tree_add(tree, (struct node){.kind = NODE_CHARS});
}

/* `choice` may be NULL, for none yet. */
static const struct node *or_else(struct tree *tree, const struct node *choice,
                                  const struct node *option)
{
    return choice ? tree_either(tree, choice, option) : option;
}

/* Takes the plan's tree over. */
static void check(struct walk_plan plan, const struct node *body)
{
    tree_root(plan.tree)->first = body;
    plan.vocabulary = &vocabulary;
    plan.options.size = sizeof plan.options;
    plan.options.compact = plan.options.literals_are_text = true;
    plan.stops = 10;
    for (plan.seed = 0; plan.seed < test_rounds(1); plan.seed++)
        assert_true(check_walk(&(struct random){plan.seed}, &plan) > 1);
    free(plan.tree);
}

/* ---- Patterns under a bound on length ------------------------------------------------------- */

enum { LETTERS = 3, MAX_WORDS = 3, MAX_LENGTH = 40, LAST_TWO = (LETTERS + 1) * (LETTERS + 1) };
static const char letters[] = "the.";

/* The words have up to three of those letters. The dot stands for any other character. */
struct patterns {
    const char *wanted[MAX_WORDS];
    const char *banned, *ending;
    uint32_t min, max;
};

struct text_automaton {
    struct tree *tree;
    const struct patterns *patterns;
    const struct node *classes[LETTERS + 1];
    struct node *rules[LAST_TWO][1 << MAX_WORDS][MAX_LENGTH + 1];
};

static bool ends_with(const char *text, const char *word)
{
    return word && strlen(word) <= strlen(text) &&
           !strcmp(text + strlen(text) - strlen(word), word);
}

static bool starts_word(const struct patterns *patterns, const char *text)
{
    size_t length = strlen(text);
    bool starts = patterns->ending && strncmp(patterns->ending, text, length) == 0;
    for (size_t i = 0; i <= MAX_WORDS; i++) {
        const char *word = i < MAX_WORDS ? patterns->wanted[i] : patterns->banned;
        starts |= word && strlen(word) > length && strncmp(word, text, length) == 0;
    }
    return starts;
}

/* What may follow a text that ends in `last`, has so many characters, and lacks some words. */
static const struct node *rest_of_text(struct text_automaton *a, const char *last, unsigned missing,
                                       uint32_t length)
{
    const struct patterns *patterns = a->patterns;
    char text[4] = "..";
    while (*last && !starts_word(patterns, last))
        last++;
    memcpy(text + 2 - strlen(last), last, strlen(last) + 1);
    size_t row =
        (LETTERS + 1) * strcspn(letters, (char[]){text[0], 0}) + strcspn(letters, text + 1);
    struct node **rule = &a->rules[row][missing][length];
    if (*rule)
        return *rule;
    *rule = tree_add(a->tree, (struct node){.kind = NODE_RULE});

    const struct node *body = NULL;
    if (!missing && length >= patterns->min &&
        (!patterns->ending || ends_with(text, patterns->ending)))
        body = tree_text(a->tree, "");
    uint32_t longer = length + (patterns->max != UNBOUNDED || length < patterns->min);
    for (size_t i = 0; i <= LETTERS && length < patterns->max; i++) {
        text[2] = letters[i];
        unsigned left = missing;
        for (unsigned word = 0; word < MAX_WORDS; word++)
            left &= ~((unsigned)ends_with(text, patterns->wanted[word]) << word);
        if (!ends_with(text, patterns->banned))
            body =
                or_else(a->tree, body,
                        tree_then(a->tree, a->classes[i], rest_of_text(a, text + 1, left, longer)));
    }
    (*rule)->first = body ? body : no_text(a->tree);
    return *rule;
}

/* `other` is any character but the letters. */
static const struct node *texts_of(struct tree *tree, const struct patterns *patterns,
                                   const struct node *other)
{
    struct text_automaton *a = new_array(1, sizeof *a);
    a->tree = tree;
    a->patterns = patterns;
    for (size_t i = 0; i <= LETTERS; i++)
        a->classes[i] = i < LETTERS ? tree_char(tree, (uint32_t)letters[i]) : other;
    unsigned missing = 0;
    for (unsigned word = 0; word < MAX_WORDS; word++)
        missing |= (unsigned)(patterns->wanted[word] != NULL) << word;
    const struct node *texts = rest_of_text(a, "", missing, 0);
    free(a);
    return texts;
}

/* In a string with a pattern, printable ASCII may not be escaped by its number. */
static const struct node *json_escape(struct tree *t)
{
    const struct node *hex = CHARS(t, {'0', '9'}, {'A', 'F'}, {'a', 'f'});
    const struct node *two = tree_repeat(t, hex, 2, 2);
    const struct node *d = CHARS(t, {'D', 'D'}, {'d', 'd'});
    const struct node *below_100 =
        tree_either(t, tree_then(t, CHARS(t, {'0', '1'}, {'8', '9'}, {'A', 'F'}, {'a', 'f'}), hex),
                    tree_then(t, tree_char(t, '7'), CHARS(t, {'F', 'F'}, {'f', 'f'})));
    const struct node *high = tree_then(t, CHARS(t, {'8', '9'}, {'A', 'B'}, {'a', 'b'}), two);
    const struct node *low = tree_then(t, d, tree_then(t, CHARS(t, {'C', 'F'}, {'c', 'f'}), two));
    const struct node *numbers[] = {
        tree_then(t, tree_text(t, "00"), below_100),
        tree_then(t, tree_char(t, '0'),
                  tree_then(t, CHARS(t, {'1', '9'}, {'A', 'F'}, {'a', 'f'}), two)),
        tree_then(t, CHARS(t, {'1', '9'}, {'A', 'C'}, {'E', 'F'}, {'a', 'c'}, {'e', 'f'}),
                  tree_repeat(t, hex, 3, 3)),
        tree_then(t, d, tree_then(t, CHARS(t, {'0', '7'}), two)),
        tree_then(t, d, tree_then(t, high, tree_then(t, tree_text(t, "\\u"), low))),
    };
    const struct node *escape = CHARS(t, {'"', '"'}, {'\\', '\\'}, {'b', 'b'}, {'f', 'f'},
                                      {'n', 'n'}, {'r', 'r'}, {'t', 't'});
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        escape = tree_either(t, escape, tree_then(t, tree_char(t, 'u'), numbers[i]));
    return tree_then(t, tree_char(t, '\\'), escape);
}

static const struct patterns pattern_cases[] = {
    {.banned = "the", .max = UNBOUNDED},
    {.banned = "the", .max = 40},
    {.banned = "te", .min = 5, .max = 9},
    {.ending = "h", .max = 30},
    {.ending = "te", .min = 4, .max = 7},
    {.wanted = {"the"}, .min = 6, .max = 6},
    {.wanted = {"t", "h", "e"}, .min = 4, .max = 14},
    {.wanted = {"th", "e"}, .max = UNBOUNDED},
    {.wanted = {"h"}, .banned = "ee", .ending = "t", .min = 3, .max = 12},
};

static void patterns_in_a_json_string_agree(void)
{
    for (const struct patterns *p = pattern_cases; p < pattern_cases + COUNT_OF(pattern_cases);
         p++) {
        struct source source = {"{\"type\":\"string\",\"allOf\":["};
        for (size_t i = 0; i < MAX_WORDS && p->wanted[i]; i++)
            put(&source, "{\"pattern\":\"%s\"},", p->wanted[i]);
        if (p->banned)
            put(&source, "{\"not\":{\"pattern\":\"%s\"}},", p->banned);
        if (p->ending)
            put(&source, "{\"pattern\":\"%s$\"},", p->ending);
        if (p->max != UNBOUNDED)
            put(&source, "{\"maxLength\":%u},", p->max);
        put(&source, "{\"minLength\":%u}]}", p->min);

        struct tree *tree = new_tree();
        const struct node *bare = CHARS(tree, {' ', '!'}, {'#', '['}, {']', 'd'}, {'f', 'g'},
                                        {'i', 's'}, {'u', MAX_CODE_POINT});
        const struct node *texts = texts_of(tree, p, tree_either(tree, bare, json_escape(tree)));
        check(
            (struct walk_plan){.tree = tree, .syntax = SAMPLER_JSON_SCHEMA, .source = source.text},
            tree_enclosed(tree, "\"", texts, "\""));
    }
}

/* `class` is a regex for the letters and the characters of `other`. */
static void check_look_aheads(const char *class, struct node other)
{
    for (const struct patterns *p = pattern_cases; p < pattern_cases + COUNT_OF(pattern_cases);
         p++) {
        struct source source = {""};
        for (size_t i = 0; i < MAX_WORDS && p->wanted[i]; i++)
            put(&source, "(?=[\\s\\S]*%s)", p->wanted[i]);
        if (p->banned)
            put(&source, "(?![\\s\\S]*%s)", p->banned);
        if (p->ending)
            put(&source, "(?=[\\s\\S]*%s$)", p->ending);
        if (p->max == UNBOUNDED)
            put(&source, "%s{%u,}", class, p->min);
        else
            put(&source, "%s{%u,%u}", class, p->min, p->max);

        struct tree *tree = new_tree();
        check((struct walk_plan){.tree = tree, .syntax = SAMPLER_REGEX, .source = source.text},
              texts_of(tree, p, tree_add(tree, other)));
    }
}

static void look_aheads_agree(void)
{
    check_look_aheads("[^\\n]",
                      (struct node){NODE_CHARS, true, .range_count = 4,
                                    .ranges = {{'\n', '\n'}, {'e', 'e'}, {'h', 'h'}, {'t', 't'}}});
}

static void classes_beyond_ascii_agree(void)
{
    check_look_aheads("[ a-z\\u00C0-\\u00FF\\u0430-\\u044F\\u4E00-\\u4E2D]",
                      (struct node){NODE_CHARS, .range_count = 8,
                                    .ranges = {{' ', ' '},
                                               {'a', 'd'},
                                               {'f', 'g'},
                                               {'i', 's'},
                                               {'u', 'z'},
                                               {0xC0, 0xFF},
                                               {0x430, 0x44F},
                                               {0x4E00, 0x4E2D}}});
}

static struct source letters_wanted(size_t count, const char *bounds)
{
    struct source source = {"{\"type\":\"string\",\"allOf\":["};
    for (size_t i = 0; i < count; i++)
        put(&source, "{\"pattern\":\"%c\"},", (char)('a' + i));
    put(&source, "{%s}]}", bounds);
    return source;
}

static void many_patterns_hold_to_the_character(void)
{
    struct source source = letters_wanted(10, "\"minLength\":11,\"maxLength\":12");
    sampler_grammar *grammar = new_byte_grammar(SAMPLER_JSON_SCHEMA, source.text, NULL);
    assert_matches(grammar, "\"jihg\\nfedcbaa\"");
    assert_no_match(grammar, "\"abcdefghij\"");
    assert_int_equal(fitting_length(grammar, "\"aaabb", 6), 5);
    assert_int_equal(fitting_length(grammar, "\"zz\\n", 5), 3);
    sampler_grammar_free(grammar);
}

static void too_many_patterns_are_refused_only_under_a_bound(void)
{
    struct source source = letters_wanted(14, "\"minLength\":90,\"maxLength\":99");
    sampler_error error = compile_error(NULL, SAMPLER_JSON_SCHEMA, source.text, NULL);
    assert_status(error.status, SAMPLER_ERROR_LIMIT);
    assert_contains(error.message, "more than 9000 states");

    source = letters_wanted(24, "");
    sampler_grammar *grammar = new_grammar(vocabulary.vocab, SAMPLER_JSON_SCHEMA, source.text,
                                           OPTIONS(.max_work = 1000000));
    sampler_matcher *matcher = new_matcher(grammar);
    uint32_t bits[128];
    assert_ok(sampler_matcher_mask(matcher, bits, COUNT_OF(bits)));
    assert_ok(sampler_matcher_accept(matcher, 0)); /* the quote */
    assert_ok(sampler_matcher_mask(matcher, bits, COUNT_OF(bits)));
    assert_false(mask_has(bits, 0));
    sampler_matcher_free(matcher);
    sampler_grammar_free(grammar);
}

/* ---- Ambiguity ------------------------------------------------------------------------------ */

/* The marks are letters, of which the vocabulary has runs. Only some are also plain text. */
static void ambiguous_emphasis_agrees(void)
{
    for (uint32_t variant = 0; variant < 4; variant++) {
        struct tree *tree = new_tree();
        struct node *text = tree_add(tree, (struct node){.kind = NODE_RULE});
        const struct node *turn = CHARS(tree, {' ', ' '}, {'a', variant & 1 ? 's' : 'z'});
        turn = tree_either(tree, turn, tree_enclosed(tree, "e", text, "e"));
        turn = tree_either(tree, turn, tree_enclosed(tree, "t", text, "t"));
        turn = tree_either(tree, turn, tree_enclosed(tree, "(", text, ")"));
        text->first = tree_repeat(tree, turn, variant >> 1, UNBOUNDED);
        check((struct walk_plan){.tree = tree}, tree_then(tree, text, tree_char(tree, '\n')));
    }
}

/* `e` is both an operand and an operator, and gaps may be empty. */
static void ambiguous_operators_agree(void)
{
    struct tree *tree = new_tree();
    const struct node *gap = tree_star(tree, tree_char(tree, ' '));
    struct node *value = tree_add(tree, (struct node){.kind = NODE_RULE});
    const struct node *spaced = tree_then(tree, value, gap);
    const struct node *right =
        tree_then(tree, CHARS(tree, {'e', 'h'}), tree_then(tree, gap, spaced));
    const struct node *options[] = {
        tree_add(tree, (struct node){NODE_RULE, .first = tree_then(tree, spaced, right)}),
        tree_add(tree,
                 (struct node){NODE_RULE, .first = tree_then(tree, spaced, tree_char(tree, 's'))}),
        tree_then(tree, tree_char(tree, 't'), value),
        tree_enclosed(tree, "(", value, ")"),
    };
    value->first = CHARS(tree, {'a', 'e'}, {'0', '9'});
    for (size_t i = 0; i < COUNT_OF(options); i++)
        value->first = tree_either(tree, value->first, options[i]);
    check((struct walk_plan){.tree = tree}, tree_then(tree, value, tree_char(tree, '.')));
}

/* The limit is a fortieth of the usual one, and the token is as long as any of Llama 3's. */
static void ambiguous_grammars_take_little_work(void)
{
    static const char *const sources[] = {
        "root ::= (\"b\" | r3) r3?\nr3 ::= root{0,3} | [a-\\x7F] | root",
        "root ::= t \"\\n\"\nt ::= (x | \"*\" t \"*\" | \"**\" t \"**\")*\nx ::= [^\\n]",
        "root ::= e \";\"\ne ::= \"*\" | b | e \"!\"\nb ::= e \" \"* [*+] \" \"* e",
    };
    char stars[129] = "";
    memset(stars, '*', sizeof stars - 1);
    sampler_vocab *vocab = new_vocab(STRINGS("*", "a", "b", "abba", "!", ";", stars));
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        note_case("%s", sources[i]);
        sampler_matcher *matcher = new_gbnf_matcher(vocab, sources[i], OPTIONS(.max_work = 200000));
        uint32_t bits;
        assert_ok(sampler_matcher_mask(matcher, &bits, 1));
        assert_int_equal(mask_has(&bits, 6), i > 0);
        sampler_matcher_free(matcher);
    }
    sampler_vocab_free(vocab);
}

/* ---- Many literals -------------------------------------------------------------------------- */

/* Some are the start of others, and some come twice. */
static void many_literals_agree_however_they_are_spelt(void)
{
    static const struct {
        sampler_syntax syntax;
        const char *start, *before, *after, *between, *end;
    } spellings[] = {
        {SAMPLER_JSON_SCHEMA, "{\"enum\":[", "\"", "\"", ",", "]}"},
        {SAMPLER_JSON_SCHEMA, "{\"anyOf\":[", "{\"const\":\"", "\"}", ",", "]}"},
        {SAMPLER_GBNF, "q ::= [\"]\nroot ::= ", "q \"", "\" q", " | ", ""},
        {SAMPLER_REGEX, "\"(", "", "", "|", ")\""},
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        struct random random = {i};
        struct tree *tree = new_tree();
        struct source source = {""};
        const struct node *words = NULL;
        for (size_t count = 0; count < 120; count++) {
            char word[6] = "";
            for (size_t at = random_below(&random, sizeof word); at-- > 0;)
                word[at] = "ttthe a"[random_below(&random, 7)];
            put(&source, "%s%s%s%s", count ? spellings[i].between : spellings[i].start,
                spellings[i].before, word, spellings[i].after);
            words = or_else(tree, words, tree_text(tree, word));
        }
        put(&source, "%s", spellings[i].end);
        check(
            (struct walk_plan){.tree = tree, .syntax = spellings[i].syntax, .source = source.text},
            tree_enclosed(tree, "\"", words, "\""));
    }
}

/* ---- Many items ----------------------------------------------------------------------------- */

enum { ITEMS = 11 };

struct list {
    struct tree *tree;
    const struct node *items[ITEMS], *comma;
    unsigned required, ordered; /* sets of items. Those in the second keep their order. */
    int min, max;
    struct node *rules[1 << ITEMS][ITEMS + 1];
};

/* What may follow so many entries, if the items in `gone` may not come any more. */
static const struct node *rest_of_list(struct list *list, unsigned gone, int count)
{
    if (list->rules[gone][count])
        return list->rules[gone][count];
    struct tree *tree = list->tree;
    struct node *rule = list->rules[gone][count] = tree_add(tree, (struct node){.kind = NODE_RULE});
    const struct node *body = NULL;
    for (unsigned i = 0; i < ITEMS && count < list->max; i++) {
        unsigned passed = list->ordered >> i & 1 ? list->ordered & ((1U << i) - 1) & ~gone : 0;
        unsigned later = gone | passed | 1U << i;
        if (gone >> i & 1 || passed & list->required)
            continue;
        if (count + 1 < list->max)
            body = or_else(tree, body,
                           tree_then(tree, list->items[i], rest_of_list(list, later, count + 1)));
        else if (!(list->required & ~later))
            body = or_else(tree, body, list->items[i]);
    }
    if (body && count > 0)
        body = tree_then(tree, list->comma, body);
    if (count >= list->min && !(list->required & ~gone))
        body = or_else(tree, body, tree_text(tree, ""));
    rule->first = body ? body : no_text(tree);
    return rule;
}

/* Takes the list over. */
static void check_list(struct list *list, const char *const *entries, const char *brackets,
                       struct walk_plan plan)
{
    plan.tree = list->tree = new_tree();
    list->comma = tree_char(list->tree, ',');
    for (size_t i = 0; i < ITEMS; i++)
        list->items[i] = tree_text(list->tree, entries[i]);
    const struct node *body = rest_of_list(list, 0, 0);
    check(plan, tree_enclosed(list->tree, (char[]){brackets[0], 0}, body, brackets + 1));
    free(list);
}

/* With no gap after it, a number may be complete where another goes on. */
static void unique_items_agree(void)
{
    static const char *const values[ITEMS] = {"1",     "12",     "120",     "19",   "2",    "\"\"",
                                              "\"t\"", "\"th\"", "\"the\"", "true", "\"a\""};
    struct source source = {
        "{\"type\":\"array\",\"uniqueItems\":true,\"minItems\":1,\"maxItems\":3"};
    for (size_t i = 0; i < ITEMS; i++)
        put(&source, "%s%s", i ? "," : ",\"items\":{\"enum\":[", values[i]);
    put(&source, "]}}");
    struct list *list = new_array(1, sizeof *list);
    list->min = 1;
    list->max = 3;
    check_list(list, values, "[]",
               (struct walk_plan){.syntax = SAMPLER_JSON_SCHEMA, .source = source.text});
}

static void check_object(unsigned required, unsigned ordered, int min, struct walk_plan plan)
{
    static const char *const keys[ITEMS] = {"the", "t",  "then", "a",  "to", "this",
                                            "",    "th", "at",   "in", "if"};
    struct source source = {""};
    struct source members[ITEMS] = {{""}};
    const char *entries[ITEMS];
    put(&source, "{\"type\":\"object\",\"minProperties\":%d,\"maxProperties\":3", min);
    for (size_t i = 0; i < ITEMS; i++) {
        put(&source, "%s\"%s\":{\"const\":true}", i ? "," : ",\"properties\":{", keys[i]);
        put(&members[i], "\"%s\":true", keys[i]);
        entries[i] = members[i].text;
    }
    put(&source, "},\"additionalProperties\":false,\"required\":[");
    for (size_t i = 0; i < ITEMS; i++) {
        if (required >> i & 1)
            put(&source, "\"%s\"%s", keys[i], required >> (i + 1) ? "," : "");
    }
    put(&source, "]}");

    struct list *list = new_array(1, sizeof *list);
    list->required = required;
    list->ordered = ordered;
    list->min = min;
    list->max = 3;
    plan.source = source.text;
    check_list(list, entries, "{}", plan);
}

static void wide_objects_agree_in_each_order(void)
{
    static const unsigned required[] = {0, 1 << 9, 1 << 2 | 1 << 7};
    for (size_t i = 0; i < COUNT_OF(required); i++) {
        struct walk_plan plan = {.syntax = SAMPLER_JSON_SCHEMA};
        check_object(required[i], (1 << ITEMS) - 1, 3 - (int)i, plan);
        plan.options.any_key_order = true;
        check_object(required[i], 0, (int)i, plan);
        check_object(required[i], required[i], 0,
                     (struct walk_plan){.syntax = SAMPLER_JSON_OUTPUT});
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(patterns_in_a_json_string_agree),
        TEST(look_aheads_agree),
        TEST(classes_beyond_ascii_agree),
        TEST(many_patterns_hold_to_the_character),
        TEST(too_many_patterns_are_refused_only_under_a_bound),
        TEST(ambiguous_emphasis_agrees),
        TEST(ambiguous_operators_agree),
        TEST(ambiguous_grammars_take_little_work),
        TEST(many_literals_agree_however_they_are_spelt),
        TEST(unique_items_agree),
        TEST(wide_objects_agree_in_each_order),
    };
    return cmocka_run_group_tests(tests, make_vocabulary, free_vocabulary);
}
