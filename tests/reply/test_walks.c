/* Random outputs in every format: their calls are valid, however they are cut into tokens. */
#include "reply/events.h"
#include "support/random.h"
#include "turn/samples.h"

#include <stdio.h>

#define GET_SCHEMA                                                                                 \
    "{'type': 'object', 'required': ['id'], 'properties': {'id': {'anyOf': [{'type': 'string', "   \
    "'maxLength': 3}, {'type': 'integer', 'minimum': 10}]}, 'note': {'type': ['string', "          \
    "'null']}, 'mode': {'enum': ['1', 'true', false, ' x\\n']}}}"
#define GET_ALL_SCHEMA                                                                             \
    "{'type': 'object', 'required': ['where'], 'properties': {'any': {}, 'code': {'type': "        \
    "'string', 'pattern': '^[0-9]{2}$'}, 'where': {'type': 'array', 'maxItems': 2, 'items': "      \
    "{'type': 'object', 'properties': {'x': {'type': 'number'}, 'y': {'type': 'string'}}}}}}"
#define WALK_TOOLS "'tools': [" TOOL("get", GET_SCHEMA) ", " TOOL("get_all", GET_ALL_SCHEMA) "]"

enum { MAX_WALK = 1500, MAX_MARK = 16 };

struct walk {
    sampler_token tokens[MAX_WALK];
    size_t count;
};

/* Marks and closing bytes are favoured, or hardly any walk would end. */
static void take_walk(sampler_reply *reply, struct random *random, struct walk *walk,
                      struct events *events)
{
    sampler_chain *chain = sampler_reply_chain(reply);
    float logits[MAX_VOCAB];
    for (size_t token = 0; token < model_vocab_size(); token++) {
        bool is_favoured = token >= 256 || (token && strchr("\"}]<>/,:019{[nt\n", (int)token));
        logits[token] = (float)random_between(random, 0, 2) + (is_favoured ? 4.0F : 0.0F);
    }
    assert_ok(sampler_chain_reset(chain));
    assert_ok(sampler_chain_reseed(chain, random_bits(random)));
    sampler_matcher *matcher = matcher_of(chain);
    for (walk->count = 0; walk->count < MAX_WALK && !read_events(reply, events); walk->count++) {
        if (random_one_in(random, 12) && walk->count + MAX_MARK < MAX_WALK) {
            /* No chance would spell out the mark that ends a raw string. */
            sampler_token mark[MAX_MARK];
            size_t valid = 0;
            size_t length =
                tokenize_marked(random_one_in(random, 2) ? "</parameter>" : "</｜DSML｜parameter>",
                                mark, COUNT_OF(mark));
            assert_ok(sampler_matcher_validate(matcher, mark, length, &valid));
            for (size_t i = 0; i < length && valid == length; i++)
                assert_ok(sampler_chain_accept(chain, walk->tokens[walk->count++] = mark[i]));
        }
        walk->tokens[walk->count] = draw_and_accept(chain, logits, model_vocab_size());
    }
    sampler_reply_cut_off(reply);
    assert_true(read_events(reply, events));
}

/* Byte by byte, and with the events read only now and then. */
static void check_other_cut(sampler_reply *reply, struct random *random, const struct walk *walk,
                            const struct events *expected)
{
    sampler_chain *chain = sampler_reply_chain(reply);
    struct events events = {0};
    assert_ok(sampler_chain_reset(chain));
    for (size_t i = 0; i < walk->count; i++) {
        sampler_piece piece = sampler_vocab_piece(model_vocab(), walk->tokens[i]);
        if (piece.flags & SAMPLER_PIECE_END)
            assert_ok(sampler_chain_accept_unconstrained(chain, walk->tokens[i]));
        for (size_t j = 0; j < piece.length && !(piece.flags & SAMPLER_PIECE_END); j++)
            assert_ok(sampler_chain_accept_unconstrained(chain, (unsigned char)piece.bytes[j]));
        if (random_one_in(random, 3))
            read_events(reply, &events);
    }
    sampler_reply_cut_off(reply);
    assert_true(read_events(reply, &events));
    assert_int_equal(events.length, expected->length);
    assert_memory_equal(events.line, expected->line, events.length);
}

static sampler_grammar *new_judge(const char *schema)
{
    char room[MAX_TEXT];
    return new_byte_grammar(SAMPLER_JSON_SCHEMA,
                            with_double_quotes(schema, room, sizeof room).bytes,
                            OPTIONS(.any_key_order = true, .max_whitespace = 1000));
}

/* The line of a turn that has only calls. It can hold no NUL, since JSON escapes that. */
static size_t check_calls_are_valid(const char *line, sampler_grammar *const judges[2])
{
    size_t count = 0;
    for (; strcmp(line, "[calls]") != 0; count++) {
        char label[32];
        line += snprintf(label, sizeof label, "[call %zu]get", count);
        assert_memory_equal(line - strlen(label), label, strlen(label));
        sampler_grammar *judge = judges[*line == '_'];
        line = strchr(line, ']') + 1;

        (void)snprintf(label, sizeof label, "[call %zu]", count + 1);
        const char *end = strstr(line, label);
        end = end ? end : strrchr(line, '[');
        assert_true(matches_bytes(judge, line, (size_t)(end - line)));
        line = end;
    }
    return count;
}

static void the_calls_of_a_random_walk_are_valid_for_their_tools(void)
{
    sampler_grammar *judges[] = {new_judge(GET_SCHEMA), new_judge(GET_ALL_SCHEMA)};
    struct random random = {1};
    struct walk walk;
    for (size_t i = 0; i < COUNT_OF(format_samples); i++) {
        const char *format = format_samples[i].format;
        sampler_reply *reply = new_reply(format, "{" WALK_TOOLS ", 'tool_choice': 'required'}");
        size_t calls = 0;
        size_t rounds = 10 + test_rounds(60);
        for (size_t round = 0; round < rounds; round++) {
            struct events events = {0};
            take_walk(reply, &random, &walk, &events);
            const char *line = events.line;
            while (line < events.line + events.length && strncmp(line, "[call 0]", 8) != 0)
                line++;
            note_case("%s, round %zu: %s", format, round, line);
            if (events.last.finish != SAMPLER_FINISH_LENGTH) {
                assert_int_equal(events.last.finish, SAMPLER_FINISH_CALLS);
                calls += check_calls_are_valid(line, judges);
            }
            check_other_cut(reply, &random, &walk, &events);
        }
        assert_true(calls > rounds / 4);
        sampler_reply_free(reply);
    }
    sampler_grammar_free(judges[0]);
    sampler_grammar_free(judges[1]);
}

/* Pieces of real calls and of noise, in any order. */
static void scramble(struct random *random, const struct format_sample *sample, struct walk *walk)
{
    const char *const pieces[] = {" ",
                                  sample->before_name,
                                  "get",
                                  sample->before_tea,
                                  sample->tea,
                                  sample->cups,
                                  sample->after,
                                  sample->reasoning ? sample->reasoning : "\n",
                                  "aE",
                                  "N",
                                  "é",
                                  "\xF0\x9F",
                                  "\\",
                                  "}",
                                  "'"};
    walk->count = 0;
    for (size_t left = random_size(random, 24), i = 0; left > 0; left--) {
        i = random_one_in(random, 3) ? random_below(random, COUNT_OF(pieces))
                                     : (i + 1) % COUNT_OF(pieces);
        size_t count =
            tokenize_marked(pieces[i], walk->tokens + walk->count, MAX_WALK - walk->count);
        walk->count += random_one_in(random, 8) ? random_below(random, count + 1) : count;
    }
}

static void any_output_gives_the_same_events_however_it_is_cut(void)
{
    struct random random = {2};
    struct walk walk;
    for (size_t i = 0; i < COUNT_OF(format_samples); i++) {
        sampler_reply *reply = without_grammar(
            new_reply(format_samples[i].format, "{" WALK_TOOLS ", 'stop': ['ENN', 'éé']}"));
        sampler_chain *chain = sampler_reply_chain(reply);
        size_t with_calls = 0;
        for (size_t round = 0; round < 100 + test_rounds(400); round++) {
            struct events events = {0};
            note_case("%s, round %zu", format_samples[i].format, round);
            scramble(&random, &format_samples[i], &walk);
            assert_ok(sampler_chain_reset(chain));
            for (size_t j = 0; j < walk.count; j++)
                assert_ok(sampler_chain_accept(chain, walk.tokens[j]));
            sampler_reply_cut_off(reply);
            assert_true(read_events(reply, &events));
            check_other_cut(reply, &random, &walk, &events);
            with_calls += strstr(events.line, "[arguments 0]") != NULL;
        }
        assert_true(with_calls > 0);
        sampler_reply_free(reply);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_calls_of_a_random_walk_are_valid_for_their_tools),
        TEST(any_output_gives_the_same_events_however_it_is_cut),
    };
    return cmocka_run_group_tests(tests, load_model, unload_model);
}
