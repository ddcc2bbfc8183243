/*
 * A literal is built from its end. The term for the rest from one character on is that character
 * before the next rest, or any special token that is spelt there before the rest behind it:
 *
 *     "a<s>b"   =   "a" ( "<" "s" ">" "b"  |  token(<s>) "b" )
 *
 * The two ways share their ends, so the size is linear even if spellings overlap.
 */
#include "frontend/literal.h"

#include "base/text.h"
#include "terms/store.h"
#include "vocab/specials.h"

/* Following a spelling for so many bytes counts as a step of work. */
enum { SEARCHED_BYTES_A_STEP = 4 };

static bool is_boundary(sampler_text text, size_t at)
{
    return at == text.length || ((uint8_t)text.bytes[at] & 0xC0) != 0x80;
}

/* As spl_next_special from `start` on, but only spellings of whole characters count. */
static bool next_spelling(const spl_front_end *front, sampler_text text, size_t start,
                          spl_special_search *search)
{
    if (front->options->literals_are_text || !is_boundary(text, start))
        return false;
    while (spl_next_special(front->vocab, spl_text_from(text, start), search)) {
        if (is_boundary(text, start + search->length))
            return spl_terms_work(front->terms, search->count);
    }
    spl_terms_work(front->terms, search->length / SEARCHED_BYTES_A_STEP);
    return false;
}

static bool has_spelling(const spl_front_end *front, sampler_text text)
{
    for (size_t start = 0; start < text.length && spl_terms_ok(front->terms); start++) {
        if (next_spelling(front, text, start, &(spl_special_search){0}))
            return true;
    }
    return false;
}

/* Any of the tokens that were found, and that have all the `wanted` flags and no `unwanted` one. */
static spl_term found_tokens(const spl_front_end *front, const spl_special_search *found,
                             uint32_t wanted, uint32_t unwanted)
{
    spl_term any = SPL_NOTHING;
    for (size_t i = 0; i < found->count; i++) {
        sampler_token token = found->tokens[i];
        if ((spl_vocab_piece(front->vocab, token).flags & (wanted | unwanted)) == wanted)
            any = spl_term_either(front->terms, any, spl_term_spelt_token(front->terms, token));
    }
    return any;
}

/* The term from `start` on. `rests` has those from each later character on. */
static spl_term rest_from(const spl_front_end *front, sampler_text text, size_t start,
                          const spl_term *rests, bool is_final)
{
    spl_terms *terms = front->terms;
    uint32_t code_point;
    size_t size = spl_utf8_decode(text.bytes + start, text.length - start, &code_point);
    if (size == 0)
        return spl_terms_fail(terms, SAMPLER_ERROR_SYNTAX, "a text is not valid UTF-8");

    spl_term rest = spl_term_then(terms, spl_term_char(terms, code_point), rests[start + size]);
    for (spl_special_search found = {0}; next_spelling(front, text, start, &found);) {
        size_t end = start + found.length;
        bool is_last = end == text.length;
        spl_term ending =
            is_last && is_final ? found_tokens(front, &found, SAMPLER_PIECE_END, 0) : SPL_NOTHING;
        if (ending != SPL_NOTHING)
            return ending;
        spl_term token =
            found_tokens(front, &found, SAMPLER_PIECE_SPECIAL, is_last ? 0 : SAMPLER_PIECE_END);
        rest = spl_term_either(terms, rest, spl_term_then(terms, token, rests[end]));
    }
    return rest;
}

static spl_term build_literal(const spl_front_end *front, sampler_text text, bool is_final)
{
    spl_terms *terms = front->terms;
    if (!has_spelling(front, text))
        return spl_term_text(terms, text.bytes, text.length);

    spl_buffer buffer = {0};
    spl_term *rests = spl_terms_fill(terms, &buffer, text.length + 1, SPL_NOTHING);
    if (!rests)
        return SPL_NOTHING;
    rests[text.length] = SPL_EMPTY;
    for (size_t start = text.length; start-- > 0 && spl_terms_ok(terms);) {
        if (is_boundary(text, start))
            rests[start] = rest_from(front, text, start, rests, is_final);
    }
    spl_term literal = rests[0];
    spl_buffer_free(&buffer, &terms->allocator);
    return literal;
}

spl_term spl_literal(const spl_front_end *front, sampler_text text)
{
    return build_literal(front, text, false);
}

spl_term spl_final_mark(const spl_front_end *front, sampler_text text)
{
    return build_literal(front, text, true);
}

/* The least length above `length` at which a spelling ends that starts before `length`, or 0. */
static size_t straddling_end(const spl_front_end *front, sampler_text mark, size_t length)
{
    size_t least = SIZE_MAX;
    for (size_t start = 0; start < length && spl_terms_ok(front->terms); start++) {
        for (spl_special_search found = {0}; next_spelling(front, mark, start, &found);) {
            if (start + found.length > length)
                least = spl_min(least, start + found.length);
        }
    }
    return least == SIZE_MAX ? 0 : least;
}

spl_term spl_trigger_within(const spl_front_end *front, sampler_text mark, size_t length)
{
    spl_term trigger = spl_literal(front, (sampler_text){mark.bytes, length});
    size_t longer = straddling_end(front, mark, length);
    return longer == 0 ? trigger
                       : spl_term_either(front->terms, trigger,
                                         spl_literal(front, (sampler_text){mark.bytes, longer}));
}
