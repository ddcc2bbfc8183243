#include "frontend/schema/layout.h"

#include "base/error.h"

spl_term spl_white_space_up_to(spl_terms *terms, uint32_t most)
{
    static const spl_range white_space[] = {{'\t', '\n'}, {'\r', '\r'}, {' ', ' '}};
    spl_term one = spl_term_chars(terms, white_space, SPL_COUNT_OF(white_space));
    return spl_term_repeat(terms, one, 0, most);
}

uint32_t spl_longest_gap(const sampler_grammar_options *options)
{
    enum { DEFAULT_MAX_WHITESPACE = 64 };
    size_t most = spl_min(options->max_whitespace, SPL_MAX_REPEAT);
    return most ? (uint32_t)most : DEFAULT_MAX_WHITESPACE;
}

spl_term spl_free_gap(const spl_front_end *front)
{
    return spl_white_space_up_to(front->terms, spl_longest_gap(front->options));
}

/* Narrows a class with white space in it, such as \s, to the four characters that JSON has. */
static spl_term encode_white_space(void *terms, const spl_range *ranges, size_t count)
{
    spl_term chars = spl_term_chars(terms, ranges, count);
    spl_term white = spl_term_both(terms, chars, spl_white_space_up_to(terms, 1));
    bool is_printable = spl_ranges_touch(ranges, count, (spl_range){'!', '~'});
    return white == SPL_NOTHING || is_printable ? chars : white;
}

static sampler_status compile_gap(const spl_front_end *front, spl_term *gap)
{
    spl_terms *terms = front->terms;
    sampler_text pattern = front->options->whitespace_pattern;
    if (!pattern.bytes || pattern.length > SAMPLER_MAX_GRAMMAR_BYTES ||
        spl_utf8_valid_length(pattern.bytes, pattern.length) != pattern.length)
        return spl_fail(front->error, SAMPLER_ERROR_INVALID, "it is NULL, too long or not UTF-8");
    if (!spl_terms_work(terms, pattern.length))
        return spl_terms_status(terms, front->error);

    spl_regex_mode mode = {.encode = encode_white_space, .context = terms};
    sampler_status status = spl_regex_compile(front, pattern, mode, gap);
    if (status != SAMPLER_OK)
        return status;
    if (spl_term_except(terms, *gap, spl_white_space_up_to(terms, SPL_UNBOUNDED)) != SPL_NOTHING)
        return spl_fail(front->error, SAMPLER_ERROR_INVALID,
                        "it must match only spaces, tabs and line ends");
    status = spl_terms_status(terms, front->error);
    if (status == SAMPLER_OK && *gap == SPL_NOTHING)
        return spl_fail(front->error, SAMPLER_ERROR_INVALID, "it matches nothing");
    return status;
}

sampler_status spl_read_layout(const spl_front_end *front, spl_layout *layout)
{
    const sampler_grammar_options *options = front->options;
    spl_terms *terms = front->terms;
    sampler_status status = SAMPLER_OK;
    if (options->compact || options->spaced)
        layout->gap = SPL_EMPTY;
    else if (options->whitespace_pattern.length > 0)
        status = compile_gap(front, &layout->gap);
    else
        layout->gap = spl_free_gap(front);
    if (status != SAMPLER_OK) {
        spl_error_prefix(front->error, "whitespace_pattern: ");
        *layout = (spl_layout){0};
        return status;
    }

    bool is_spaced = options->spaced && !options->compact;
    spl_term after = is_spaced ? spl_term_char(terms, ' ') : layout->gap;
    layout->comma = spl_term_then(terms, spl_term_char(terms, ','), after);
    layout->colon = spl_term_then(terms, spl_term_char(terms, ':'), after);
    return SAMPLER_OK;
}
