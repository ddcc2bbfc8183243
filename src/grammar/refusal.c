/*
 * The message follows the token up to the byte at which it goes wrong, and lists what the state
 * there can read:
 *
 *     token 92 is not allowed here: it is "1}", and after "1" the grammar expects [,0-9\]]
 *
 * Engines test candidates by being refused, so this avoids printf for all but the frame.
 */
#include "grammar/refusal.h"

#include "base/error.h"

enum { MAX_QUOTED_BYTES = 24, MAX_LISTED_TOKENS = 3 };

/* A part of the message. What does not fit is left out. */
typedef struct phrase {
    char text[128];
    size_t length;
} phrase;

static void put_bytes(phrase *out, const char *bytes, size_t length)
{
    if (length >= sizeof out->text - out->length)
        return;
    memcpy(out->text + out->length, bytes, length);
    out->length += length;
    out->text[out->length] = '\0';
}

static void put(phrase *out, const char *text)
{
    put_bytes(out, text, strlen(text));
}

/* As GBNF writes it. The characters in `syntax` get a backslash. */
static void put_escaped(phrase *out, uint8_t byte, const char *syntax)
{
    static const char hex[] = "0123456789ABCDEF";
    if (byte == '\n' || byte == '\r' || byte == '\t')
        put(out, byte == '\n' ? "\\n" : byte == '\r' ? "\\r" : "\\t");
    else if (byte < ' ' || byte > '~')
        put_bytes(out, (char[]){'\\', 'x', hex[byte >> 4], hex[byte & 15]}, 4);
    else if (byte == '\\' || strchr(syntax, byte))
        put_bytes(out, (char[]){'\\', (char)byte}, 2);
    else
        put_bytes(out, (char[]){(char)byte}, 1);
}

/* The result is valid UTF-8, whatever the bytes are. */
static void put_quoted(phrase *out, const char *bytes, size_t length)
{
    size_t end = out->length + MAX_QUOTED_BYTES;
    size_t done = 0;
    put(out, "\"");
    while (done < length && out->length <= end) {
        uint32_t code_point;
        size_t size = spl_utf8_decode(bytes + done, length - done, &code_point);
        if (size > 1)
            put_bytes(out, bytes + done, size);
        else
            put_escaped(out, (uint8_t)bytes[done], "\"");
        done += spl_max(size, 1);
    }
    put(out, done < length ? "\"..." : "\"");
}

/* ---- What could have come ------------------------------------------------------------------- */

static void begin_alternative(phrase *out)
{
    put(out, out->length > 0 ? " or " : "");
}

static bool can_read(spl_access *access, spl_term state, const spl_partition *partition,
                     unsigned symbol)
{
    return partition->class_of[symbol] != 0 &&
           (!partition->is_inexact || spl_access_derive(access, state, symbol) != SPL_NOTHING);
}

/* Returns whether any text is forced. */
static bool put_forced_text(phrase *out, spl_access *access, spl_term state)
{
    char bytes[MAX_QUOTED_BYTES + 1];
    size_t length = 0;
    int byte;
    while (length < sizeof bytes && (byte = spl_grammar_forced_byte(access, state)) >= 0) {
        bytes[length++] = (char)byte;
        state = spl_access_derive(access, state, (unsigned)byte);
    }
    if (length > 0)
        put_quoted(out, bytes, length);
    return length > 0;
}

static void put_characters(phrase *out, spl_access *access, spl_term state,
                           const spl_partition *partition)
{
    enum { MAX_CLASS_BYTES = 48 };
    unsigned first = spl_next_byte(partition, 0);
    for (; first < 0x80; first = spl_next_byte(partition, first + 1)) {
        if (!can_read(access, state, partition, first))
            continue;
        unsigned last = first;
        while (last < 0x7F && can_read(access, state, partition, last + 1))
            last++;
        if (out->length < MAX_CLASS_BYTES) {
            put(out, out->length == 0 ? "[" : "");
            put_escaped(out, (uint8_t)first, "[]^-");
            put(out, last > first + 1 ? "-" : "");
            if (last > first)
                put_escaped(out, (uint8_t)last, "[]^-");
        } else if (strcmp(out->text + out->length - 3, "...") != 0) {
            put(out, "...");
        }
        first = last;
    }
    put(out, out->length > 0 ? "]" : "");

    while (first <= UINT8_MAX && !can_read(access, state, partition, first))
        first = spl_next_byte(partition, first + 1);
    if (first <= UINT8_MAX) {
        begin_alternative(out);
        put(out, first < 0xC0 ? "the rest of a character" : "a character beyond ASCII");
    }
}

static void put_token_terminals(phrase *out, spl_access *access, spl_term state,
                                const spl_partition *partition)
{
    const spl_terms *terms = &access->grammar->terms;
    const spl_range *intervals = terms->token_intervals.data;
    size_t count = SPL_BUFFER_COUNT(&terms->token_intervals, spl_range);
    for (size_t i = 0, listed = 0; i < count && listed <= MAX_LISTED_TOKENS; i++) {
        if (!can_read(access, state, partition, SPL_SYMBOL_TOKEN + (unsigned)i))
            continue;
        begin_alternative(out);
        if (intervals[i].first < intervals[i].last || listed++ == MAX_LISTED_TOKENS) {
            put(out, "another token");
            return;
        }
        sampler_piece piece = spl_vocab_piece(terms->vocab, (sampler_token)intervals[i].first);
        put(out, "the token ");
        put_quoted(out, piece.bytes, piece.length);
    }
}

/* Leaves `out` empty if finding out takes too much work or memory. */
static void put_expected(phrase *out, spl_access *access, spl_term state)
{
    const spl_memo *memo = spl_access_memo(access, state);
    if (memo && !put_forced_text(out, access, state)) {
        put_characters(out, access, state, memo->partition);
        put_token_terminals(out, access, state, memo->partition);
        if (spl_access_traits(access, state).can_end) {
            begin_alternative(out);
            put(out, "the end");
        }
    }
    if (spl_has_turn(access) && !spl_access_ok(access)) {
        *out = (phrase){.length = 0};
        spl_terms_begin(&access->grammar->terms, 0);
    }
}

/* ---- The message ---------------------------------------------------------------------------- */

/* Moves `*state` on by the bytes that it can read, and returns how many those are. */
static size_t read_good_part(spl_access *access, spl_term *state, sampler_piece piece)
{
    size_t length = 0;
    for (; length < piece.length; length++) {
        spl_term next = spl_access_derive(access, *state, (uint8_t)piece.bytes[length]);
        if (next == SPL_NOTHING)
            break;
        *state = next;
    }
    return length;
}

sampler_status spl_refuse_token(spl_access *access, spl_position from, sampler_token token,
                                bool is_end, sampler_error *error)
{
    const sampler_grammar *grammar = access->grammar;
    size_t count = grammar->vocab->count;
    if (token < 0 || (size_t)token >= count)
        return spl_fail(error, token < 0 ? SAMPLER_ERROR_INVALID : SAMPLER_ERROR_REJECTED,
                        "token %d is outside the grammar's vocabulary of %zu", (int)token, count);

    sampler_piece piece = spl_vocab_piece(grammar->vocab, token);
    bool is_text = spl_reads_as_text(&grammar->terms, token);
    phrase what = {.length = 0};
    put(&what, is_text || piece.length == 0 ? "" : "the special token ");
    put_quoted(&what, piece.bytes, piece.length);
    if (from.has_ended)
        return spl_fail(error, SAMPLER_ERROR_REJECTED,
                        "token %d comes after an end token: it is %s", (int)token, what.text);

    size_t good = is_text && !is_end ? read_good_part(access, &from.state, piece) : 0;
    phrase expected = {.length = 0};
    put_expected(&expected, access, from.state);
    if (expected.length > 0) {
        put(&what, good > 0 ? ", and after " : ", and");
        if (good > 0)
            put_quoted(&what, piece.bytes, good);
        put(&what, " the grammar expects ");
    }
    return spl_fail(error, SAMPLER_ERROR_REJECTED, "token %d %s: it is %s%s", (int)token,
                    is_end ? "is an end token, and the text is not complete"
                           : "is not allowed here",
                    what.text, expected.text);
}
