/*
 * Arguments in a flat style, such as <parameter=cups>2</parameter>.
 *
 * A value is a raw string or JSON. If no flag says which, it goes *on trial*: its text is held, and
 * followed as JSON through the tool's schema (argument_types.h). It is JSON if it is whole and
 * valid there when its closing mark comes, and a string as soon as one byte does not fit. So a
 * plain string streams from its first byte, and null is null wherever the schema allows that.
 */
#include "reply/arguments.h"

#include "base/compiler.h"

/* ---- Keys ----------------------------------------------------------------------------------- */

static void put_flat_key(spl_arguments *self, sampler_text key)
{
    static const char *const entities[][2] = {{"&amp;", "&"}, {"&quot;", "\""}};
    while (key.length > 0) {
        sampler_text spelt = {key.bytes, 1};
        sampler_text meant = spelt;
        for (size_t i = 0; i < SPL_COUNT_OF(entities) && self->style->escapes_keys; i++) {
            if (spl_text_starts_with(key, spl_text_of(entities[i][0]))) {
                spelt = spl_text_of(entities[i][0]);
                meant = spl_text_of(entities[i][1]);
            }
        }
        spl_put_escaped(&self->out, meant);
        key = spl_text_from(key, spelt.length);
    }
}

/* Takes the text up to a mark, and the mark. A mark that the style lacks is right there. */
static bool take_up_to_mark(spl_reply_input *input, const char *mark, sampler_text *text)
{
    size_t length = 0;
    if (mark && spl_find_mark(input, mark, &length) != SPL_YES)
        return false;
    *text = spl_take_input(input, length);
    spl_take_input(input, mark ? strlen(mark) : 0);
    return true;
}

/* All from before the key to before the value is taken at once, or not yet. */
static void read_flat_key(spl_arguments *self, spl_reply_input *input)
{
    const spl_style *style = self->style;
    spl_arguments_progress *progress = &self->progress;
    input->text = spl_skip_white_space(input->text);
    spl_answer is_member = spl_has_mark_at(input, 0, style->before_key);
    if (is_member == SPL_NO)
        progress->place = SPL_AFTER_ARGUMENTS;
    if (is_member != SPL_YES)
        return;

    spl_reply_input rest = {spl_text_from(input->text, strlen(style->before_key)), input->end};
    size_t known = 0;
    if (spl_find_odd_key(self, &rest, style->after_key, &known) == SPL_NOT_YET)
        return;
    sampler_text key = spl_take_input(&rest, known);
    sampler_text more;
    sampler_text flag;
    if (!take_up_to_mark(&rest, style->after_key, &more) ||
        !take_up_to_mark(&rest, style->before_value, &flag))
        return;
    key.length += more.length;
    *input = rest;
    spl_put_text(&self->out, spl_text_of(progress->has_member ? ",\"" : "{\""));
    put_flat_key(self, key);
    spl_put_text(&self->out, spl_text_of("\":"));

    const char *string_flag = style->type_flags[SPL_FLAGGED_STRING];
    progress->may_be_string = string_flag && spl_text_is(flag, string_flag);
    progress->has_member = true;
    progress->is_followed = !string_flag;
    progress->place = SPL_BEFORE_VALUE;
}

/* ---- Values --------------------------------------------------------------------------------- */

/* Whether the value ends here, and if so the length of its closing mark with any padding. */
static spl_answer ends_flat_value(const spl_style *style, const spl_reply_input *input, size_t at,
                                  size_t *length)
{
    bool is_padded =
        style->pads_with_newlines && at < input->text.length && input->text.bytes[at] == '\n';
    spl_answer answer = spl_has_mark_at(input, at + is_padded, style->after_value);
    if (answer == SPL_YES)
        *length = is_padded + strlen(style->after_value);
    return answer;
}

static void start_raw_string(spl_arguments *self)
{
    spl_put_byte(&self->out, '"');
    self->progress.place = SPL_IN_RAW_STRING;
}

static sampler_status start_flat_value(spl_arguments *self, spl_reply_input *input)
{
    spl_arguments_progress *progress = &self->progress;
    if (input->text.length == 0)
        return SAMPLER_OK;
    if (progress->is_followed &&
        spl_types_allow(&self->types, "\"", &progress->may_be_string) != SAMPLER_OK)
        return SAMPLER_ERROR_NO_MEMORY;
    spl_take_input(input, self->style->pads_with_newlines && *input->text.bytes == '\n');
    progress->nesting = (spl_json_nesting){0};
    progress->tried = 0;
    if (progress->is_followed)
        progress->place = SPL_IN_TRIAL;
    else if (progress->may_be_string || spl_style_needs_types(self->style))
        start_raw_string(self);
    else
        progress->place = SPL_IN_JSON;
    return SAMPLER_OK;
}

/* Passes a value on, up to its closing mark. Inside a string of JSON, that mark is plain text. */
static void stream_flat_value(spl_arguments *self, spl_reply_input *input)
{
    spl_arguments_progress *progress = &self->progress;
    bool is_raw = progress->place == SPL_IN_RAW_STRING;
    size_t length = 0;
    size_t mark_length = 0;
    for (; length < input->text.length; length++) {
        if (!progress->nesting.in_string &&
            ends_flat_value(self->style, input, length, &mark_length) != SPL_NO)
            break;
        if (!is_raw)
            spl_nest_by(&progress->nesting, input->text.bytes[length]);
    }
    (is_raw ? spl_put_escaped : spl_put_text)(&self->out, spl_take_input(input, length));
    if (mark_length == 0)
        return;
    spl_take_input(input, mark_length);
    if (is_raw)
        spl_put_byte(&self->out, '"');
    progress->place = SPL_BEFORE_KEY;
}

/* ---- Trials --------------------------------------------------------------------------------- */

static void take_trial_back(spl_arguments *self)
{
    sampler_matcher_rollback(self->types.matcher, self->progress.tried);
    self->progress.tried = 0;
    self->progress.nesting = (spl_json_nesting){0};
}

/* The verdict is given by moving on. Either way, the text is then read and followed afresh. */
static void end_trial(spl_arguments *self, bool is_json)
{
    take_trial_back(self);
    if (is_json)
        self->progress.place = SPL_IN_JSON;
    else
        start_raw_string(self);
}

/* The schema would take 1,"b":2 for two members, and "a" for a string without its quotes. */
static bool leaves_the_value(spl_json_nesting nesting, char byte)
{
    return nesting.depth == 0 && (byte == ',' || byte == '}' || byte == '"');
}

/*
 * The closing mark has come inside a string of the JSON. It ends the value only if the text before
 * it is a valid raw string.
 */
static sampler_status try_as_string(spl_arguments *self, const spl_reply_input *input)
{
    spl_arguments_progress *progress = &self->progress;
    spl_put_byte(&self->out, '"');
    spl_put_escaped(&self->out, (sampler_text){input->text.bytes, progress->tried});
    spl_put_byte(&self->out, '"');
    sampler_text json = {self->out.data, self->out.size};
    self->out.size = 0;
    take_trial_back(self);

    bool fits = false;
    if (spl_types_follow(&self->types, json, &fits) != SAMPLER_OK)
        return SAMPLER_ERROR_NO_MEMORY;
    progress->tried = fits ? json.length : 0;
    end_trial(self, !fits);
    return SAMPLER_OK;
}

static sampler_status try_as_json(spl_arguments *self, const spl_reply_input *input)
{
    spl_arguments_progress *progress = &self->progress;
    sampler_status status = SAMPLER_OK;
    bool fits = true;
    for (size_t unused = 0;; progress->tried++) {
        spl_answer is_end = ends_flat_value(self->style, input, progress->tried, &unused);
        if (is_end == SPL_NOT_YET)
            return SAMPLER_OK;
        if (is_end == SPL_YES && progress->nesting.in_string)
            return try_as_string(self, input);
        if (is_end == SPL_YES || progress->tried == input->text.length) {
            fits = progress->nesting.depth == 0;
            status = fits ? spl_types_allow(&self->types, ",}", &fits) : SAMPLER_OK;
            break;
        }

        /* An array or an object that cannot be a string need not wait for its end. */
        if (progress->nesting.depth > 0 && !progress->may_be_string)
            break;
        const char *byte = input->text.bytes + progress->tried;
        fits = !leaves_the_value(progress->nesting, *byte);
        status = fits ? spl_types_follow(&self->types, (sampler_text){byte, 1}, &fits) : SAMPLER_OK;
        if (!fits)
            break;
        spl_nest_by(&progress->nesting, *byte);
    }
    if (status == SAMPLER_OK)
        end_trial(self, fits);
    return status;
}

/* ---- A move --------------------------------------------------------------------------------- */

/*
 * A member that does not fit the schema can only come without the grammar. The schema then starts
 * afresh at the next member, which to it is the first.
 */
static sampler_status follow_written_json(spl_arguments *self, bool is_key)
{
    spl_arguments_progress *progress = &self->progress;
    char *json = self->out.data;
    char first = *json;
    if (is_key && !progress->has_followed_member)
        *json = '{';
    sampler_status status = spl_types_follow(&self->types, (sampler_text){json, self->out.size},
                                             &progress->is_followed);
    *json = first;
    progress->has_followed_member = progress->is_followed;
    if (status == SAMPLER_OK && !progress->is_followed)
        sampler_matcher_reset(self->types.matcher);
    return status;
}

sampler_status spl_read_flat_arguments(spl_arguments *arguments, spl_reply_input *input)
{
    spl_arguments_progress before = arguments->progress;
    spl_reply_input given = *input;
    bool is_key = before.place <= SPL_BEFORE_KEY;
    if (before.place == SPL_BEFORE_VALUE)
        return start_flat_value(arguments, input);
    if (before.place == SPL_IN_TRIAL && try_as_json(arguments, input) != SAMPLER_OK)
        return SAMPLER_ERROR_NO_MEMORY;
    if (is_key)
        read_flat_key(arguments, input);
    else if (before.place != SPL_IN_TRIAL)
        stream_flat_value(arguments, input);
    if (arguments->out.size == 0 || !arguments->progress.is_followed ||
        follow_written_json(arguments, is_key) == SAMPLER_OK)
        return SAMPLER_OK;

    /* A trial has been rolled back by now, and will be held again. */
    arguments->progress = before;
    if (before.place == SPL_IN_TRIAL) {
        arguments->progress.tried = 0;
        arguments->progress.nesting = (spl_json_nesting){0};
    }
    *input = given;
    return SAMPLER_ERROR_NO_MEMORY;
}
