/* The arguments as a whole, and the two styles that have braces: JSON, and the nested one. */
#include "reply/arguments.h"

#include "base/ascii.h"
#include "base/compiler.h"

static void find_opening_brace(spl_arguments *self, spl_reply_input *input)
{
    input->text = spl_skip_white_space(input->text);
    if (input->text.length > 0)
        self->progress.place = *input->text.bytes == '{' ? SPL_IN_JSON : SPL_NO_ARGUMENTS;
}

static void copy_json(spl_arguments *self, spl_reply_input *input)
{
    spl_arguments_progress *progress = &self->progress;
    size_t length = 0;
    while (length < input->text.length && progress->place == SPL_IN_JSON) {
        spl_nest_by(&progress->nesting, input->text.bytes[length++]);
        if (progress->nesting.depth == 0)
            progress->place = SPL_AFTER_ARGUMENTS;
    }
    spl_put_text(&self->out, spl_take_input(input, length));
}

spl_answer spl_find_odd_key(const spl_arguments *arguments, const spl_reply_input *input,
                            const char *mark, size_t *length)
{
    spl_answer found = SPL_NO;
    for (size_t at = 0; at < arguments->odd_keys.size;) {
        sampler_text key = spl_text_of((const char *)arguments->odd_keys.data + at);
        spl_answer answer = spl_has_text_at(input, 0, key);
        if (answer == SPL_YES)
            answer = spl_has_mark_at(input, key.length, mark);
        if (answer == SPL_NOT_YET)
            return answer;
        if (answer == SPL_YES) {
            found = answer;
            *length = spl_max(*length, key.length);
        }
        at += key.length + 1;
    }
    return found;
}

/* ---- The nested style ----------------------------------------------------------------------- */

static spl_answer starts_nested_value(const spl_arguments *self, const spl_reply_input *input,
                                      size_t at)
{
    const char *const starts[] = {self->style->string_mark, "{", "[", "-", "true", "false", "null"};
    sampler_text rest = spl_skip_white_space(spl_text_from(input->text, at));
    spl_answer answer = rest.length > 0 && spl_is_digit(*rest.bytes) ? SPL_YES : SPL_NO;
    for (size_t i = 0; i < SPL_COUNT_OF(starts) && answer == SPL_NO; i++)
        answer = spl_has_mark_at(input, input->text.length - rest.length, starts[i]);
    return answer;
}

/* An undeclared key may hold a colon too, so it ends only at one that a value follows. */
static spl_answer find_key_end(const spl_arguments *self, const spl_reply_input *input,
                               size_t *colon)
{
    for (*colon = 0; *colon < input->text.length; ++*colon) {
        spl_answer is_end = input->text.bytes[*colon] == ':'
                                ? starts_nested_value(self, input, *colon + 1)
                                : SPL_NO;
        if (is_end != SPL_NO)
            return is_end;
    }
    return SPL_NO;
}

static void read_nested_key(spl_arguments *self, spl_reply_input *input)
{
    size_t colon = 0;
    spl_answer is_odd = spl_find_odd_key(self, input, ":", &colon);
    while (is_odd == SPL_NO && input->text.length > 0 && spl_is_white_space(*input->text.bytes)) {
        spl_take_input(input, 1);
        is_odd = spl_find_odd_key(self, input, ":", &colon);
    }
    if (is_odd == SPL_NO && spl_has_mark_at(input, 0, "}") == SPL_YES) {
        self->progress.place = SPL_IN_JSON;
        return;
    }
    if ((is_odd == SPL_NO ? find_key_end(self, input, &colon) : is_odd) != SPL_YES)
        return;

    sampler_text key = {spl_take_input(input, colon + 1).bytes, colon};
    spl_put_byte(&self->out, '"');
    spl_put_escaped(&self->out, is_odd == SPL_YES ? key : spl_trim_white_space(key));
    spl_put_text(&self->out, spl_text_of("\":"));
    self->progress.place = SPL_IN_JSON;
}

static void read_nested_string(spl_arguments *self, spl_reply_input *input)
{
    size_t length = 0;
    spl_answer has_end = spl_find_mark(input, self->style->string_mark, &length);
    spl_put_escaped(&self->out, spl_take_input(input, length));
    if (has_end != SPL_YES)
        return;
    spl_take_input(input, strlen(self->style->string_mark));
    spl_put_byte(&self->out, '"');
    self->progress.place = SPL_IN_JSON;
}

/* All that is neither a key nor a string is JSON already. */
static void read_nested_syntax(spl_arguments *self, spl_reply_input *input)
{
    spl_arguments_place *place = &self->progress.place;
    while (input->text.length > 0 && *place == SPL_IN_JSON) {
        spl_answer is_string = spl_has_mark_at(input, 0, self->style->string_mark);
        if (is_string == SPL_NOT_YET)
            return;
        if (is_string == SPL_YES) {
            spl_take_input(input, strlen(self->style->string_mark));
            spl_put_byte(&self->out, '"');
            *place = SPL_IN_RAW_STRING;
            return;
        }

        char byte = *spl_take_input(input, 1).bytes;
        spl_put_byte(&self->out, byte);
        if (byte == '{' || byte == '[')
            spl_put_byte(&self->brackets, byte);
        self->brackets.size -= byte == '}' || byte == ']';
        if (self->brackets.size == 0)
            *place = SPL_AFTER_ARGUMENTS;
        else if ((byte == '{' || byte == ',') &&
                 ((const char *)self->brackets.data)[self->brackets.size - 1] == '{')
            *place = SPL_BEFORE_KEY;
    }
}

/* ---- Any style ------------------------------------------------------------------------------ */

static sampler_status move_in_arguments(spl_arguments *self, spl_reply_input *input)
{
    spl_arguments_place place = self->progress.place;
    if (spl_style_is_flat(self->style))
        return spl_read_flat_arguments(self, input);
    if (place == SPL_BEFORE_ARGUMENTS)
        find_opening_brace(self, input);
    else if (!self->style)
        copy_json(self, input);
    else if (place == SPL_BEFORE_KEY)
        read_nested_key(self, input);
    else if (place == SPL_IN_RAW_STRING)
        read_nested_string(self, input);
    else
        read_nested_syntax(self, input);
    return SAMPLER_OK;
}

sampler_status spl_arguments_start(spl_arguments *arguments, sampler_text schema,
                                   sampler_text odd_keys, const sampler_allocator *allocator)
{
    if (!spl_buffer_reserve(&arguments->odd_keys, allocator, odd_keys.length) ||
        (spl_style_needs_types(arguments->style) &&
         spl_types_use_schema(&arguments->types, schema, allocator) != SAMPLER_OK))
        return SAMPLER_ERROR_NO_MEMORY;
    arguments->odd_keys.size = 0;
    spl_buffer_append(&arguments->odd_keys, allocator, odd_keys.bytes, odd_keys.length);
    arguments->progress = (spl_arguments_progress){.place = SPL_BEFORE_ARGUMENTS};
    arguments->brackets.size = 0;
    return SAMPLER_OK;
}

sampler_status spl_arguments_read(spl_arguments *arguments, spl_reply_input *input,
                                  const sampler_allocator *allocator)
{
    enum { MOST_PUNCTUATION = 8 };
    size_t length = input->text.length;
    arguments->out.size = 0;
    if (!spl_buffer_reserve(&arguments->out, allocator,
                            SPL_LONGEST_ESCAPE * length + MOST_PUNCTUATION) ||
        (spl_style_is_nested(arguments->style) &&
         !spl_buffer_reserve(&arguments->brackets, allocator, arguments->brackets.size + length)))
        return SAMPLER_ERROR_NO_MEMORY;

    /* A move that stays in its place has used all the input that it can. */
    sampler_status status = SAMPLER_OK;
    spl_arguments_place before;
    do {
        before = arguments->progress.place;
        status = move_in_arguments(arguments, input);
    } while (status == SAMPLER_OK && arguments->out.size == 0 &&
             arguments->progress.place != before &&
             arguments->progress.place < SPL_AFTER_ARGUMENTS);
    return status;
}

sampler_text spl_arguments_closing(const spl_arguments *arguments)
{
    if (!spl_style_is_flat(arguments->style))
        return spl_text_of("");
    return spl_text_of(arguments->progress.has_member ? "}" : "{}");
}
