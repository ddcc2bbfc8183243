/* A vocabulary from the tokenizer.json of Hugging Face's tokenizers library. */
#include "base/ascii.h"
#include "base/error.h"
#include "base/text.h"
#include "base/unicode.h"
#include "json/decimal.h"

#include <string.h>

/*
 * An id that the file leaves out takes memory too. A real file has many bytes for each id, and a
 * sketch of one may name only a model's last few tokens.
 */
enum { MAX_IDS_BEYOND_TEXT = 1 << 18 };

typedef struct tokenizer_entry {
    sampler_text spelling;
    uint32_t flags;
    bool is_added;
} tokenizer_entry;

typedef struct tokenizer_reader {
    sampler_text text;
    sampler_allocator allocator;
    sampler_error *error;
    bool is_byte_level;
    sampler_text space;   /* otherwise, what stands for a space */
    bool has_byte_tokens; /* and whether <0x0A> stands for a byte */
    spl_buffer entries;   /* by id; an id that the file leaves out is an empty token */
    spl_buffer pieces;
    spl_buffer bytes;
} tokenizer_reader;

static sampler_status fail_tokenizer(const tokenizer_reader *reader, const spl_json *value,
                                     sampler_status status, const char *why)
{
    spl_fail(reader->error, status, "%s", why);
    spl_error_locate(reader->error, reader->text.bytes, reader->text.bytes + value->offset);
    return status;
}

static size_t entry_count(const tokenizer_reader *reader)
{
    return SPL_BUFFER_COUNT(&reader->entries, tokenizer_entry);
}

/* ---- Other files ---------------------------------------------------------------------------- */

#define NO_TOKENIZER_JSON "this is no tokenizer.json"

/* A protocol buffer that opens with a piece (field 1), which has a text (1) and a score (2). */
static bool is_sentencepiece_model(sampler_text text)
{
    enum { FIELD_1_BYTES = 0x0A, FIELD_2_FLOAT = 0x15 };
    const uint8_t *bytes = (const uint8_t *)text.bytes;
    return text.length > 4 && bytes[0] == FIELD_1_BYTES && bytes[2] == FIELD_1_BYTES &&
           text.length - 4 > bytes[3] && bytes[4 + bytes[3]] == FIELD_2_FLOAT;
}

static bool is_in_base64(int byte)
{
    return spl_is_letter(byte) || spl_is_digit(byte) || byte == '+' || byte == '/' || byte == '=';
}

/* Each line is a token in base64, a space and its rank, as in "IQ== 0". */
static bool is_tiktoken_file(sampler_text text)
{
    size_t at = 0;
    while (at < text.length && is_in_base64(text.bytes[at]))
        at++;
    return at > 0 && at % 4 == 0 && text.length - at >= 2 && text.bytes[at] == ' ' &&
           spl_is_digit(text.bytes[at + 1]);
}

/* Fails for a file that is known by its first bytes. No JSON text starts as any of these does. */
static sampler_status check_not_other_file(sampler_text text, sampler_error *error)
{
    const char *what = NULL;
    if (spl_text_starts_with(text, spl_text_of("GGUF")))
        what = "a GGUF file: load it with llama.cpp, and call sampler_llama_vocab_new";
    else if (is_sentencepiece_model(text))
        what = "a SentencePiece model: give its pieces to sampler_vocab_new_spelled, with "
               "SAMPLER_SPELLING_SENTENCEPIECE";
    else if (is_tiktoken_file(text))
        what =
            "a tiktoken file: decode each line's base64, and give the bytes to sampler_vocab_new";
    else if (spl_text_starts_with(text, spl_text_of("version https://git-lfs.")))
        what = "a Git LFS pointer: fetch the file itself, as with git lfs pull";
    return what ? spl_fail(error, SAMPLER_ERROR_SYNTAX, NO_TOKENIZER_JSON ", but %s", what)
                : SAMPLER_OK;
}

/* An object whose values are all numbers, with the id 0 among them. */
static bool is_map_to_ids(const spl_json *root)
{
    bool has_zero = false;
    for (const spl_json *item = spl_json_first(root); item; item = spl_json_next(item)) {
        uint64_t id;
        if (!item->key || !spl_json_count(item, &id))
            return false;
        has_zero |= id == 0;
    }
    return has_zero;
}

/* The message for JSON that has no vocabulary where tokenizer.json keeps it. */
static const char *describe_other_json(const spl_json *root)
{
    if (spl_json_get(spl_json_first(spl_json_get(root, "vocab")), "token_bytes"))
        return NO_TOKENIZER_JSON ", but Mistral's tekken.json: give sampler_vocab_new its special "
                                 "tokens, and then each \"token_bytes\" decoded from base64";
    if (is_map_to_ids(root))
        return NO_TOKENIZER_JSON ", but a vocab.json: give its keys to sampler_vocab_new_spelled, "
                                 "in the order of their ids";
    if (spl_json_get(root, "model_type"))
        return NO_TOKENIZER_JSON ", but a model's config.json: use the tokenizer.json beside it";
    if (spl_json_get(root, "tokenizer_class") || spl_json_get(root, "added_tokens_decoder"))
        return NO_TOKENIZER_JSON ", but a tokenizer_config.json: use the tokenizer.json beside it";
    return NO_TOKENIZER_JSON ": it has no \"model\" with a \"vocab\"";
}

/* ---- The spelling --------------------------------------------------------------------------- */

#define USUAL_SPACE "\xE2\x96\x81" /* U+2581 */

/* Whether any string within a part of the pipeline, which may be NULL, is `text`. */
static bool mentions(const spl_json *part, const char *text)
{
    for (size_t i = 0; part && i < part->span; i++) {
        if (spl_json_is_text(part + i, text))
            return true;
    }
    return false;
}

static bool is_set_text(const spl_json *value)
{
    return spl_json_is(value, SPL_JSON_STRING) && value->length > 0;
}

/* The character that a Metaspace step, anywhere within a part, has for a space. */
static sampler_text space_of_part(const spl_json *part)
{
    for (size_t i = 0; i < part->span; i++) {
        const spl_json *replacement = spl_json_get(part + i, "replacement");
        if (is_set_text(replacement))
            return spl_json_text(replacement);
    }
    return spl_text_of(USUAL_SPACE);
}

static sampler_status find_spelling(tokenizer_reader *reader, const spl_json *root,
                                    const spl_json *model)
{
    static const char parts[][16] = {"decoder", "pre_tokenizer", "normalizer"};
    bool marks_words = is_set_text(spl_json_get(model, "continuing_subword_prefix")) ||
                       is_set_text(spl_json_get(model, "end_of_word_suffix"));

    for (size_t i = 0; i < SPL_COUNT_OF(parts) && !marks_words; i++) {
        const spl_json *part = spl_json_get(root, parts[i]);
        reader->is_byte_level = mentions(part, "ByteLevel");
        if (reader->is_byte_level || mentions(part, "Metaspace") || mentions(part, USUAL_SPACE)) {
            const spl_json *decoder = spl_json_given(root, "decoder");
            reader->space = space_of_part(part);
            reader->has_byte_tokens = !decoder || mentions(decoder, "ByteFallback");
            return SAMPLER_OK;
        }
    }
    return fail_tokenizer(reader, model, SAMPLER_ERROR_UNSUPPORTED,
                          "the tokenizer is neither byte-level BPE nor SentencePiece, so its "
                          "tokens have no bytes of their own");
}

/* ---- The tokens ----------------------------------------------------------------------------- */

static sampler_status put_entry(tokenizer_reader *reader, const spl_json *at, uint64_t id,
                                tokenizer_entry entry)
{
    if (id >= SAMPLER_MAX_GRAMMAR_VOCAB)
        return fail_tokenizer(reader, at, SAMPLER_ERROR_LIMIT,
                              "the id is above the limit on a vocabulary");
    if (id >= reader->text.length + MAX_IDS_BEYOND_TEXT)
        return fail_tokenizer(reader, at, SAMPLER_ERROR_LIMIT,
                              "the id is too large for a file with so few tokens");
    spl_buffer *entries = &reader->entries;
    size_t old_size = entries->size;
    if (id >= entry_count(reader)) {
        if (!spl_buffer_resize(entries, &reader->allocator, (size_t)id + 1, sizeof entry))
            return spl_fail_memory(reader->error);
        memset((char *)entries->data + old_size, 0, entries->size - old_size);
    }
    tokenizer_entry *place = (tokenizer_entry *)entries->data + id;
    if (place->spelling.bytes && place->is_added == entry.is_added)
        return fail_tokenizer(reader, at, SAMPLER_ERROR_INVALID, "two tokens have this id");
    *place = entry;
    return SAMPLER_OK;
}

/* BPE maps each spelling to its id. Unigram lists [spelling, score] by id. */
static sampler_status read_model_tokens(tokenizer_reader *reader, const spl_json *model,
                                        const spl_json *vocab)
{
    const spl_json *unknown = spl_json_get(model, "unk_token");
    uint64_t unknown_id = UINT64_MAX;
    if (spl_json_is(unknown, SPL_JSON_STRING))
        unknown = spl_json_find(vocab, spl_json_text(unknown));
    if (!spl_json_count(spl_json_get(model, "unk_id"), &unknown_id) &&
        !spl_json_count(unknown, &unknown_id))
        unknown_id = UINT64_MAX;

    sampler_status status = SAMPLER_OK;
    uint64_t id = 0;
    for (const spl_json *item = spl_json_first(vocab); item && status == SAMPLER_OK;
         item = spl_json_next(item), id++) {
        const spl_json *listed = spl_json_first(item);
        if (item->key ? !spl_json_count(item, &id) : !spl_json_is(listed, SPL_JSON_STRING))
            return fail_tokenizer(reader, item, SAMPLER_ERROR_INVALID,
                                  item->key ? "an id must be a whole number, 0 or more"
                                            : "expected a spelling and its score");
        tokenizer_entry entry = {
            .spelling = item->key ? spl_json_key(item) : spl_json_text(listed),
            .flags = id == unknown_id ? SAMPLER_PIECE_SPECIAL : 0,
        };
        status = put_entry(reader, item, id, entry);
    }
    return status;
}

static sampler_status read_added_tokens(tokenizer_reader *reader, const spl_json *added)
{
    sampler_status status = SAMPLER_OK;
    for (const spl_json *item = spl_json_first(added); item && status == SAMPLER_OK;
         item = spl_json_next(item)) {
        const spl_json *content = spl_json_get(item, "content");
        uint64_t id;
        if (!spl_json_is(content, SPL_JSON_STRING) ||
            !spl_json_count(spl_json_get(item, "id"), &id))
            return fail_tokenizer(reader, item, SAMPLER_ERROR_INVALID,
                                  "an added token needs an \"id\" and a \"content\"");
        bool is_special = spl_json_is(spl_json_get(item, "special"), SPL_JSON_TRUE);
        tokenizer_entry entry = {spl_json_text(content), is_special ? SAMPLER_PIECE_SPECIAL : 0,
                                 true};
        status = put_entry(reader, item, id, entry);
    }
    return status;
}

static sampler_status mark_end_token(const tokenizer_reader *reader, const char *spelling)
{
    if (!spelling)
        return spl_fail(reader->error, SAMPLER_ERROR_INVALID, "an end token is NULL");
    tokenizer_entry *entries = reader->entries.data;
    size_t length = strlen(spelling);
    bool is_found = false;
    for (size_t id = 0; id < entry_count(reader); id++) {
        sampler_text own = entries[id].spelling;
        if (own.bytes && own.length == length && memcmp(own.bytes, spelling, length) == 0) {
            entries[id].flags |= SAMPLER_PIECE_END;
            is_found = true;
        }
    }
    return is_found ? SAMPLER_OK
                    : spl_fail(reader->error, SAMPLER_ERROR_INVALID,
                               "the end token '%.100s' is not in the tokenizer", spelling);
}

static sampler_status read_tokenizer(tokenizer_reader *reader, const spl_json *root)
{
    const spl_json *model = spl_json_get(root, "model");
    const spl_json *vocab = spl_json_get(model, "vocab");
    if (!spl_json_is(vocab, SPL_JSON_OBJECT) && !spl_json_is(vocab, SPL_JSON_ARRAY))
        return fail_tokenizer(reader, root, SAMPLER_ERROR_INVALID, describe_other_json(root));

    sampler_status status = find_spelling(reader, root, model);
    if (status == SAMPLER_OK)
        status = read_model_tokens(reader, model, vocab);
    if (status == SAMPLER_OK)
        status = read_added_tokens(reader, spl_json_get(root, "added_tokens"));
    return status;
}

/* ---- The vocabulary ------------------------------------------------------------------------- */

/* Returns the length, which is at most the spelling's. */
static size_t decode_spaces(const tokenizer_reader *reader, sampler_text text, char *bytes)
{
    size_t length = 0;
    bool is_byte = reader->has_byte_tokens && spl_text_starts_with(text, spl_text_of("<0x")) &&
                   sampler_spelling_decode(SAMPLER_SPELLING_SENTENCEPIECE, text.bytes, text.length,
                                           bytes, &length, NULL) == SAMPLER_OK &&
                   length == 1;
    if (is_byte)
        return 1;
    for (length = 0; text.length > 0; length++) {
        bool is_space = spl_text_starts_with(text, reader->space);
        bytes[length] = (char)(is_space ? ' ' : *text.bytes);
        text = spl_text_from(text, is_space ? reader->space.length : 1);
    }
    return length;
}

/*
 * As the tokenizers library decodes it, added or not. A token stands as it is if it is special, or
 * if it is byte-level and has a character that spells no byte.
 */
static sampler_piece decode_entry(const tokenizer_reader *reader, tokenizer_entry entry,
                                  char *bytes)
{
    sampler_text text = entry.spelling;
    sampler_piece as_spelt = {text.bytes, (uint32_t)text.length, entry.flags};
    size_t length = 0;
    if (entry.flags || text.length == 0)
        return as_spelt;
    if (!reader->is_byte_level)
        length = decode_spaces(reader, text, bytes);
    else if (sampler_spelling_decode(SAMPLER_SPELLING_BYTE_LEVEL, text.bytes, text.length, bytes,
                                     &length, NULL) != SAMPLER_OK)
        return as_spelt;
    return (sampler_piece){bytes, (uint32_t)length, 0};
}

static sampler_vocab *make_tokenizer_vocab(tokenizer_reader *reader)
{
    const tokenizer_entry *entries = reader->entries.data;
    size_t count = entry_count(reader);
    size_t size = 1;
    for (size_t id = 0; id < count; id++)
        size += entries[id].spelling.length;
    if (!spl_buffer_resize(&reader->pieces, &reader->allocator, count, sizeof(sampler_piece)) ||
        !spl_buffer_resize(&reader->bytes, &reader->allocator, size, 1)) {
        spl_fail_memory(reader->error);
        return NULL;
    }
    sampler_piece *pieces = reader->pieces.data;
    char *bytes = reader->bytes.data;
    for (size_t id = 0; id < count; id++) {
        pieces[id] = decode_entry(reader, entries[id], bytes);
        bytes += entries[id].spelling.length;
    }
    return sampler_vocab_new(pieces, count, &reader->allocator, reader->error);
}

sampler_vocab *sampler_vocab_new_from_tokenizer(const char *json, size_t length,
                                                const char *const *end_tokens, size_t end_count,
                                                const sampler_allocator *allocator,
                                                sampler_error *error)
{
    if (!json || (end_count > 0 && !end_tokens)) {
        spl_fail(error, SAMPLER_ERROR_INVALID, "%s is NULL", json ? "end_tokens" : "json");
        return NULL;
    }
    size_t mark = spl_utf8_bom_length(json, length);
    tokenizer_reader reader = {.text = {json + mark, length - mark}, .error = error};
    spl_json_document document;
    if (spl_allocator_init(&reader.allocator, allocator, error) != SAMPLER_OK ||
        check_not_other_file(reader.text, error) != SAMPLER_OK ||
        spl_json_read(&document, reader.text, &reader.allocator, error) != SAMPLER_OK)
        return NULL;

    sampler_status status = read_tokenizer(&reader, document.root);
    for (size_t i = 0; i < end_count && status == SAMPLER_OK; i++)
        status = mark_end_token(&reader, end_tokens[i]);
    sampler_vocab *vocab = status == SAMPLER_OK ? make_tokenizer_vocab(&reader) : NULL;

    spl_buffer_free(&reader.entries, &reader.allocator);
    spl_buffer_free(&reader.pieces, &reader.allocator);
    spl_buffer_free(&reader.bytes, &reader.allocator);
    spl_json_free(&document, &reader.allocator);
    return vocab;
}
