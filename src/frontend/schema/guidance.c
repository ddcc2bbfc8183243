#include "frontend/schema/guidance.h"

#include "base/text.h"
#include "frontend/json_input.h"

static const char guidance_keys[][36] = {
    "whitespace_flexible",  "whitespace_pattern",
    "item_separator",       "key_separator",
    "coerce_one_of",        "lenient",
    "json_allowed_escapes", "json_allow_general_unicode_escapes",
};

static void check_guidance_keys(spl_json_input *input, const spl_json *guidance)
{
    for (const spl_json *member = spl_json_first(guidance); member;
         member = spl_json_next(member)) {
        size_t i = 0;
        while (i < SPL_COUNT_OF(guidance_keys) &&
               !spl_text_is(spl_json_key(member), guidance_keys[i]))
            i++;
        if (i == SPL_COUNT_OF(guidance_keys))
            spl_input_fail(input, SAMPLER_ERROR_UNSUPPORTED, member,
                           "this option is not supported");
    }
}

/* NULL if it is absent, or after a failure. */
static const spl_json *guidance_string(spl_json_input *input, const spl_json *guidance,
                                       const char *key)
{
    const spl_json *value = spl_input_expect(input, spl_json_given(guidance, key), SPL_JSON_STRING);
    return input->status == SAMPLER_OK ? value : NULL;
}

/* A separator is a regex, and may only put white space around its mark. */
static void read_separator(const spl_front_end *front, spl_json_input *input, const spl_json *regex,
                           char mark, spl_term gap, spl_term *separator)
{
    spl_terms *terms = front->terms;
    spl_term texts = SPL_NOTHING;
    if (!regex)
        return;
    spl_regex_mode mode = {.dialect = SPL_RUST};
    spl_input_take(input, spl_regex_compile(front, spl_json_text(regex), mode, &texts), regex);

    spl_term blanks = spl_white_space_up_to(terms, SPL_UNBOUNDED);
    spl_term parts[] = {blanks, spl_term_char(terms, (uint32_t)mark), blanks};
    spl_term valid = spl_term_sequence(terms, parts, SPL_COUNT_OF(parts));
    if (spl_term_except(terms, texts, valid) != SPL_NOTHING)
        texts = spl_term_both(terms, texts, valid);
    spl_input_take(input, spl_terms_status(terms, input->error), NULL);
    if (texts == SPL_NOTHING)
        spl_input_fail(input, SAMPLER_ERROR_UNSUPPORTED, regex,
                       "it must match '%c' with only white space around it", mark);
    *separator = spl_term_then(terms, texts, gap);
    spl_note_separator(terms, *separator);
}

static void read_guided_layout(spl_schema *schema, spl_json_input *input, const spl_json *guidance,
                               sampler_grammar_options *options)
{
    spl_terms *terms = schema->terms;
    spl_layout *layout = &schema->layout;
    const spl_json *pattern = guidance_string(input, guidance, "whitespace_pattern");
    bool is_flexible = spl_input_flag(input, guidance, "whitespace_flexible", true);
    if (input->status == SAMPLER_OK &&
        (pattern || spl_json_given(guidance, "whitespace_flexible"))) {
        options->spaced = false;
        options->compact = pattern ? pattern->length == 0 : !is_flexible;
        options->whitespace_pattern = pattern ? spl_json_text(pattern) : (sampler_text){0};
        spl_input_take(input, spl_read_layout(schema->front, layout), pattern);

        /* Unlike the option of that name, llguidance's pattern never has to match. */
        layout->gap = spl_term_repeat(terms, layout->gap, 0, 1);
        layout->comma = spl_term_then(terms, spl_term_char(terms, ','), layout->gap);
        layout->colon = spl_term_then(terms, spl_term_char(terms, ':'), layout->gap);
    }
    read_separator(schema->front, input, guidance_string(input, guidance, "item_separator"), ',',
                   layout->gap, &layout->comma);
    read_separator(schema->front, input, guidance_string(input, guidance, "key_separator"), ':',
                   layout->gap, &layout->colon);
}

static void read_guided_escapes(spl_x_guidance *result, spl_json_input *input,
                                const spl_json *guidance)
{
    static const char letters[] = "\"\\/bfnrtu";
    result->numbers_only_controls =
        !spl_input_flag(input, guidance, "json_allow_general_unicode_escapes", true);
    const spl_json *allowed = guidance_string(input, guidance, "json_allowed_escapes");
    if (!allowed)
        return;
    for (size_t i = 0; i < allowed->length; i++) {
        if (!memchr(letters, allowed->bytes[i], sizeof letters - 1))
            spl_input_fail(input, SAMPLER_ERROR_INVALID, allowed, "expected only some of %s",
                           letters);
    }
    size_t count = 0;
    for (const char *letter = letters; *letter; letter++) {
        if (!memchr(allowed->bytes, *letter, allowed->length))
            result->banned_escapes[count++] = *letter;
    }
}

void spl_read_guidance(spl_schema *schema, sampler_grammar_options *options)
{
    spl_json_input input = {schema->text, schema->front->error, schema->status};
    const spl_json *guidance =
        spl_input_expect(&input, spl_json_given(schema->root, "x-guidance"), SPL_JSON_OBJECT);
    if (guidance) {
        check_guidance_keys(&input, guidance);
        options->lenient |= spl_input_flag(&input, guidance, "lenient", false);
        schema->guidance.coerces_one_of = spl_input_flag(&input, guidance, "coerce_one_of", false);
        read_guided_escapes(&schema->guidance, &input, guidance);
        read_guided_layout(schema, &input, guidance, options);
    }
    schema->status = input.status;
}
