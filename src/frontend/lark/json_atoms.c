/* What has a JSON value in it: %json, %regex and %llguidance. */
#include "base/text.h"
#include "frontend/json_input.h"
#include "frontend/lark/parser.h"
#include "frontend/schema/schema.h"
#include "frontend/substrings.h"

/* Takes a word, or all up to the bracket that closes the first. The reader finds the mistakes. */
static sampler_text take_json_text(spl_cursor *cursor)
{
    int first = spl_lark_skip_lines(cursor);
    if (first != '{' && first != '[')
        return spl_lark_take_word(cursor);

    const char *from = cursor->at;
    size_t depth = 0;
    bool in_string = false;
    do {
        char byte = *cursor->at++;
        if (byte == '\\' && cursor->at < cursor->end)
            cursor->at++;
        in_string ^= byte == '"';
        depth += !in_string && (byte == '{' || byte == '[');
        depth -= !in_string && (byte == '}' || byte == ']');
    } while (depth > 0 && cursor->at < cursor->end);
    return (sampler_text){from, (size_t)(cursor->at - from)};
}

spl_lark_node *spl_lark_parse_schema(spl_lark_grammar *lark, const char *at)
{
    sampler_text text = take_json_text(&lark->cursor);
    spl_lark_node node = {.kind = SPL_LARK_NESTED, .at = at};
    sampler_status status = spl_schema_compile(
        lark->cursor.front, text, (spl_schema_mode){.is_output = true}, lark->dropped, &node.spelt);
    return spl_cursor_take_status(&lark->cursor, text, status) ? spl_lark_add(lark, &node) : NULL;
}

typedef void lark_member_reader(spl_lark_grammar *lark, spl_json_input *input,
                                const spl_json *member);

/* Reads an object, and hands each member to `read`. */
static bool parse_lark_object(spl_lark_grammar *lark, lark_member_reader *read)
{
    const spl_front_end *front = lark->cursor.front;
    spl_json_input input = {take_json_text(&lark->cursor), front->error, SAMPLER_OK};
    spl_json_document document;
    input.status = spl_json_read(&document, input.text, front->allocator, front->error);
    const spl_json *member =
        spl_json_first(spl_input_expect(&input, document.root, SPL_JSON_OBJECT));
    for (; member && input.status == SAMPLER_OK; member = spl_json_next(member))
        read(lark, &input, member);
    spl_json_free(&document, front->allocator);
    return spl_cursor_take_status(&lark->cursor, input.text, input.status);
}

/* ---- %llguidance ---------------------------------------------------------------------------- */

/* Other options change no mask, or are unknown, and llguidance passes over those too. */
static void read_lark_option(spl_lark_grammar *lark, spl_json_input *input, const spl_json *member)
{
    sampler_text key = spl_json_key(member);
    bool is_on = member->type == SPL_JSON_TRUE;
    if (spl_text_is(key, "allow_initial_skip"))
        lark->may_start_with_gap = is_on;
    else if (spl_text_is(key, "ignore_once"))
        lark->ignores_once = is_on;
    else if (!spl_text_is(key, "allow_invalid_utf8"))
        return;
    else if (is_on)
        spl_input_fail(input, SAMPLER_ERROR_UNSUPPORTED, member,
                       "output that is not UTF-8 is not supported");
    spl_input_expect(input, member, SPL_JSON_TRUE);
}

bool spl_lark_parse_options(spl_lark_grammar *lark)
{
    return parse_lark_object(lark, read_lark_option);
}

/* ---- %regex: the chunks go to the scratch buffer, as terms ---------------------------------- */

static void add_chunk(spl_lark_grammar *lark, spl_json_input *input, const char *from,
                      const char *to)
{
    spl_term chunk = spl_term_text(lark->terms, from, (size_t)(to - from));
    if (!spl_cursor_work(&lark->cursor, 1) ||
        !spl_cursor_append(&lark->cursor, &lark->scratch, &chunk, sizeof chunk))
        input->status = input->error->status;
}

/* A word is a run of letters and digits, of white space, or of neither. */
static void add_chunks_of_text(spl_lark_grammar *lark, spl_json_input *input, sampler_text text,
                               bool by_words)
{
    static const char classes[][16] = {"[\\p{L}\\p{N}_]", "\\s"};
    const spl_front_end *front = lark->cursor.front;
    spl_term kinds[SPL_COUNT_OF(classes)] = {SPL_NOTHING};
    for (size_t i = 0; by_words && i < SPL_COUNT_OF(classes) && input->status == SAMPLER_OK; i++)
        input->status = spl_regex_compile(front, spl_text_of(classes[i]),
                                          (spl_regex_mode){.dialect = SPL_RUST}, &kinds[i]);

    spl_cursor cursor = spl_cursor_start(front, text);
    const char *chunk = cursor.at;
    size_t chunk_kind = 0;
    while (cursor.at < cursor.end && input->status == SAMPLER_OK) {
        const char *at = cursor.at;
        spl_cursor_take_char(&cursor, &(uint32_t){0});
        size_t kind = 0;
        while (kind < SPL_COUNT_OF(kinds) &&
               !spl_term_matches(lark->terms, kinds[kind], at, (size_t)(cursor.at - at)))
            kind++;
        if (at > chunk && (!by_words || kind != chunk_kind)) {
            add_chunk(lark, input, chunk, at);
            chunk = at;
        }
        chunk_kind = kind;
    }
    if (input->status == SAMPLER_OK)
        add_chunk(lark, input, chunk, cursor.end);
}

static void read_chunks(spl_lark_grammar *lark, spl_json_input *input, const spl_json *member)
{
    sampler_text key = spl_json_key(member);
    bool by_words = spl_text_is(key, "substring_words");
    bool is_list = spl_text_is(key, "substring_chunks");
    if (spl_json_parent(member)->length > 1 ||
        !(by_words || is_list || spl_text_is(key, "substring_chars"))) {
        spl_input_fail(
            input, SAMPLER_ERROR_SYNTAX, member,
            "expected just one of substring_chunks, substring_words and substring_chars");
    } else if (is_list) {
        const spl_json *item = spl_json_first(spl_input_expect(input, member, SPL_JSON_ARRAY));
        for (; input->status == SAMPLER_OK && spl_input_expect(input, item, SPL_JSON_STRING);
             item = spl_json_next(item))
            add_chunk(lark, input, item->bytes, item->bytes + item->length);
    } else if (spl_input_expect(input, member, SPL_JSON_STRING)) {
        add_chunks_of_text(lark, input, spl_json_text(member), by_words);
    }
}

spl_lark_node *spl_lark_parse_substrings(spl_lark_grammar *lark, const char *at)
{
    spl_buffer *chunks = &lark->scratch;
    chunks->size = 0;
    if (!parse_lark_object(lark, read_chunks))
        return NULL;
    if (chunks->size == 0) {
        spl_cursor_fail(&lark->cursor, at, SAMPLER_ERROR_SYNTAX, "this %%regex has no chunks");
        return NULL;
    }
    spl_term runs =
        spl_runs_of_chunks(lark->terms, chunks->data, SPL_BUFFER_COUNT(chunks, spl_term));
    return spl_lark_add_text(lark, at, runs);
}
