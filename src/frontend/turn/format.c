#include "frontend/turn/format.h"

#include "base/error.h"
#include "base/text.h"
#include "base/writer.h"
#include "frontend/cursor.h"
#include "frontend/json_input.h"

enum { MAX_TEMPLATE_BYTES = 1024 };

static const struct {
    const char *key, *slot;
} format_roles[SPL_ROLE_COUNT] = {
    [SPL_ROLE_REASONING] = {"reasoning", "$text"}, [SPL_ROLE_PREAMBLE] = {"preamble", "$text"},
    [SPL_ROLE_ANSWER] = {"answer", "$text"},       [SPL_ROLE_CALLS] = {"calls", "$calls"},
    [SPL_ROLE_CALL] = {"call", "$arguments"},
};

/* ---- Parts ---------------------------------------------------------------------------------- */

static bool take_word(sampler_text *parts, const char *word)
{
    bool is_there = spl_text_starts_with(*parts, spl_text_of(word));
    if (is_there)
        *parts = spl_text_from(*parts, strlen(word));
    return is_there;
}

/* It also gives false at a $ that starts no part, as a slot does, and then takes nothing. */
bool spl_take_part(sampler_text *parts, spl_part *part)
{
    *part = (spl_part){SPL_PART_MARK, {parts->bytes, 0}};
    if (take_word(parts, "$name")) {
        part->kind = SPL_PART_NAME;
    } else if (take_word(parts, "$number")) {
        part->kind = SPL_PART_NUMBER;
    } else if (take_word(parts, "$$") || take_word(parts, "$~")) {
        part->text = (sampler_text){parts->bytes - 1, 1};
    } else if (take_word(parts, "~")) {
        sampler_text rest = spl_skip_white_space(*parts);
        *part = (spl_part){SPL_PART_GAP, {parts->bytes, parts->length - rest.length}};
        *parts = rest;
    } else {
        for (; parts->length > 0 && *parts->bytes != '$' && *parts->bytes != '~';
             part->text.length++)
            *parts = spl_text_from(*parts, 1);
        return part->text.length > 0;
    }
    return true;
}

sampler_text spl_skip_gaps(sampler_text parts)
{
    while (take_word(&parts, "~"))
        parts = spl_skip_white_space(parts);
    return parts;
}

sampler_text spl_first_mark(sampler_text parts)
{
    spl_part part;
    parts = spl_skip_gaps(parts);
    spl_take_part(&parts, &part);
    return part.kind == SPL_PART_MARK ? part.text : (sampler_text){"", 0};
}

/* ---- Templates ------------------------------------------------------------------------------ */

/* Takes all the parts that there are, and counts those that are a name. */
static size_t skip_parts(sampler_text *parts)
{
    size_t names = 0;
    for (spl_part part; spl_take_part(parts, &part);)
        names += part.kind == SPL_PART_NAME;
    return names;
}

static sampler_status add_template(spl_format *format, spl_role role, sampler_text text,
                                   sampler_error *error)
{
    spl_templates *templates = &format->templates[role];
    size_t most = role == SPL_ROLE_REASONING ? 1 : SPL_MAX_TEMPLATES;
    if (templates->count == most || text.length > MAX_TEMPLATE_BYTES)
        return spl_fail(error, SAMPLER_ERROR_LIMIT,
                        "there is room for %zu of these templates, of up to %d bytes", most,
                        MAX_TEMPLATE_BYTES);

    sampler_text rest = text;
    size_t names = skip_parts(&rest);
    spl_template template = {.head = {text.bytes, text.length - rest.length}};
    bool has_slot = take_word(&rest, format_roles[role].slot);
    template.tail = rest;
    size_t late_names = skip_parts(&rest);
    if (!has_slot || rest.length > 0)
        return spl_fail(error, SAMPLER_ERROR_INVALID,
                        "it needs %s once, and any other $ must start $name, $number, $$ or $~",
                        format_roles[role].slot);
    if (names != (role == SPL_ROLE_CALL) || late_names > 0)
        return spl_fail(error, SAMPLER_ERROR_INVALID,
                        "$name must come once in a call, before $arguments, and nowhere else");
    if (spl_first_mark(template.head).length == 0)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "it must start with a mark");

    /* JSON ends by itself, and an answer with the output. Anything else needs a mark. */
    bool ends_by_itself =
        role == SPL_ROLE_ANSWER || (role == SPL_ROLE_CALL && !spl_style_is_flat(format->style));
    if (spl_first_mark(template.tail).length == 0 && !(ends_by_itself && template.tail.length == 0))
        return spl_fail(error, SAMPLER_ERROR_INVALID, "a mark must follow %s",
                        format_roles[role].slot);
    templates->items[templates->count++] = template;
    return SAMPLER_OK;
}

/* ---- Descriptions --------------------------------------------------------------------------- */

static sampler_status read_builtin_format(spl_format *format, const char *name,
                                          sampler_error *error)
{
    const spl_builtin_format *builtin = spl_builtin_formats;
    while (builtin->name && strcmp(builtin->name, name) != 0)
        builtin++;
    if (!builtin->name) {
        char names[160];
        spl_writer writer = spl_writer_start(names, sizeof names);
        for (builtin = spl_builtin_formats; builtin->name; builtin++)
            spl_write(&writer, "%s%s", writer.length ? ", " : "", builtin->name);
        return spl_fail(error, SAMPLER_ERROR_INVALID, "unknown format \"%.*s\"; there are %s",
                        spl_quoted_length(name, strlen(name)), name, names);
    }

    if (builtin->separator)
        format->separator = spl_text_of(builtin->separator);
    sampler_status status = builtin->style
                                ? spl_find_style(spl_text_of(builtin->style), &format->style, error)
                                : SAMPLER_OK;
    for (spl_role role = 0; role < SPL_ROLE_COUNT; role++) {
        const char *const *texts = builtin->templates[role];
        for (size_t i = 0; i < SPL_MAX_TEMPLATES && texts[i] && status == SAMPLER_OK; i++)
            status = add_template(format, role, spl_text_of(texts[i]), error);
    }
    return status;
}

static void read_templates(spl_format *format, spl_role role, spl_json_input *input,
                           const spl_json *value)
{
    format->templates[role].count = 0; /* of two members with one key, the last counts */
    bool is_list = value->type == SPL_JSON_ARRAY;
    for (const spl_json *each = is_list ? spl_json_first(value) : value;
         each && input->status == SAMPLER_OK && spl_input_expect(input, each, SPL_JSON_STRING);
         each = is_list ? spl_json_next(each) : NULL)
        spl_input_take(input, add_template(format, role, spl_json_text(each), input->error), each);
}

static void read_separator(spl_format *format, spl_json_input *input, const spl_json *value)
{
    if (!spl_input_expect(input, value, SPL_JSON_STRING))
        return;
    sampler_text rest = format->separator = spl_json_text(value);
    if (skip_parts(&rest) > 0 || rest.length > 0 || value->length > MAX_TEMPLATE_BYTES)
        spl_input_fail(input, SAMPLER_ERROR_INVALID, value,
                       "expected marks and gaps, of up to %d bytes", MAX_TEMPLATE_BYTES);
}

static void require_beside(const spl_format *format, spl_json_input *input, spl_role role,
                           spl_role needed)
{
    if (format->templates[role].count > 0 && format->templates[needed].count == 0)
        spl_input_fail(input, SAMPLER_ERROR_INVALID,
                       spl_json_get(format->document.root, format_roles[role].key),
                       "needs the member \"%s\" beside it, with a template",
                       format_roles[needed].key);
}

static void read_description(spl_format *format, spl_json_input *input, const spl_json *root)
{
    const spl_json *style = spl_input_expect(input, spl_json_given(root, "style"), SPL_JSON_STRING);
    if (style)
        spl_input_take(input, spl_find_style(spl_json_text(style), &format->style, input->error),
                       style);

    for (const spl_json *member = spl_json_first(root); member; member = spl_json_next(member)) {
        sampler_text key = spl_json_key(member);
        spl_role role = 0;
        while (role < SPL_ROLE_COUNT && !spl_text_is(key, format_roles[role].key))
            role++;
        if (member->type == SPL_JSON_NULL || spl_text_is(key, "style"))
            continue;
        if (role < SPL_ROLE_COUNT)
            read_templates(format, role, input, member);
        else if (spl_text_is(key, "separator"))
            read_separator(format, input, member);
        else
            spl_input_fail(input, SAMPLER_ERROR_INVALID, member,
                           "unknown member; there are reasoning, call, calls, separator, style, "
                           "answer and preamble");
    }
    require_beside(format, input, SPL_ROLE_PREAMBLE, SPL_ROLE_ANSWER);
    require_beside(format, input, SPL_ROLE_CALLS, SPL_ROLE_CALL);
}

sampler_status spl_format_read(spl_format *format, const char *name_or_description,
                               const sampler_allocator *allocator, sampler_error *error)
{
    *format = (spl_format){spl_text_of(name_or_description), .separator = spl_text_of("~")};
    spl_json_input input = {spl_text_of(name_or_description), error, SAMPLER_OK};
    if (!strchr(name_or_description, '{'))
        return read_builtin_format(format, name_or_description, error);

    input.status = spl_json_read(&format->document, input.text, allocator, error);
    if (input.status == SAMPLER_OK &&
        spl_input_expect(&input, format->document.root, SPL_JSON_OBJECT))
        read_description(format, &input, format->document.root);
    return input.status;
}

void spl_format_free(spl_format *format, const sampler_allocator *allocator)
{
    spl_json_free(&format->document, allocator);
}
