#include "frontend/turn/template_terms.h"

#include "frontend/literal.h"
#include "terms/store.h"

/* In a fixed layout, the white space around JSON is fixed too, so that it can be forced. */
static spl_term gap_term(const spl_format_terms *context, sampler_text usual)
{
    const spl_front_end *front = context->front;
    bool is_fixed = (front->options->compact || front->options->spaced) &&
                    !spl_style_is_flat(context->format->style);
    return is_fixed ? spl_term_text(front->terms, usual.bytes, usual.length) : spl_free_gap(front);
}

/* Takes the parts up to a $name, or to the end, and gives their term. */
static spl_term take_parts(const spl_format_terms *context, sampler_text *parts, bool is_final)
{
    spl_terms *terms = context->front->terms;
    size_t base = spl_scratch_top(terms);
    for (spl_part part; spl_take_part(parts, &part) && part.kind != SPL_PART_NAME;) {
        spl_term term;
        if (part.kind == SPL_PART_GAP)
            term = gap_term(context, part.text);
        else if (part.kind == SPL_PART_NUMBER)
            term = spl_term_repeat(terms, spl_term_chars(terms, &(spl_range){'0', '9'}, 1), 1,
                                   SPL_MAX_NUMBER_DIGITS);
        else if (is_final && parts->length == 0)
            term = spl_final_mark(context->front, part.text);
        else
            term = spl_literal(context->front, part.text);
        spl_push(terms, term);
    }
    spl_term rest = SPL_EMPTY;
    for (size_t i = spl_scratch_top(terms); i-- > base;)
        rest = spl_term_then(terms, *spl_scratch_at(terms, i), rest);
    spl_scratch_cut(terms, base);
    return rest;
}

spl_term spl_parts_term(const spl_format_terms *context, sampler_text parts, bool is_final)
{
    return take_parts(context, &parts, is_final);
}

/* A trigger is a mark, so a gap before it is part of the text. */
static spl_template template_at(const spl_format_terms *context, const spl_templates *templates,
                                size_t index)
{
    spl_template template = templates->items[index];
    if (context->has_bare_text && templates == spl_outer_templates(context->format))
        template.head = spl_skip_gaps(template.head);
    return template;
}

spl_term spl_filled_template(const spl_format_terms *context, spl_role role, spl_term content)
{
    spl_terms *terms = context->front->terms;
    const spl_templates *templates = &context->format->templates[role];
    spl_term options[SPL_MAX_TEMPLATES];
    for (size_t i = 0; i < templates->count; i++) {
        spl_template template = template_at(context, templates, i);
        spl_term head = spl_parts_term(context, template.head, false);
        spl_term tail = spl_parts_term(context, template.tail, true);
        options[i] = spl_term_sequence(terms, (spl_term[]){head, content, tail}, 3);
    }
    return spl_term_choice(terms, options, templates->count);
}

/*
 * The tails of all the role's templates end the text, so that it never holds one of their marks.
 * A gap before such a mark is part of the text.
 */
spl_term spl_text_template(const spl_format_terms *context, spl_role role)
{
    spl_terms *terms = context->front->terms;
    const spl_templates *templates = &context->format->templates[role];
    spl_trigger_pattern tails[SPL_MAX_TEMPLATES];
    spl_term heads[SPL_MAX_TEMPLATES];
    size_t tail_count = 0;
    for (size_t i = 0; i < templates->count; i++) {
        spl_template template = templates->items[i];
        heads[i] = spl_parts_term(context, template.head, false);
        if (template.tail.length == 0)
            continue;
        tails[tail_count] = (spl_trigger_pattern){.before = SPL_EMPTY};
        tails[tail_count].replayed = spl_literal(context->front, spl_first_mark(template.tail));
        tails[tail_count++].target =
            spl_parts_term(context, spl_skip_gaps(template.tail), role == SPL_ROLE_ANSWER);
    }
    uint32_t manner = tail_count == templates->count ? SPL_TEXT_NEEDS_TRIGGER : 0;
    return spl_term_then(terms, spl_term_choice(terms, heads, templates->count),
                         spl_term_free_text(terms, tails, tail_count, manner));
}

/* From the name to the end of the arguments, a call is a choice among the functions. */
static spl_term call_term(const spl_format_terms *context, spl_template template,
                          const spl_buffer *functions, bool is_final)
{
    spl_terms *terms = context->front->terms;
    spl_term before_name = take_parts(context, &template.head, false);
    spl_term after_name = take_parts(context, &template.head, false);

    spl_buffer options = {0};
    const spl_function *function = functions->data;
    for (size_t i = 0; i < SPL_BUFFER_COUNT(functions, spl_function); i++, function++) {
        spl_term parts[] = {spl_term_text(terms, function->name.bytes, function->name.length),
                            after_name, function->arguments};
        spl_push_word(terms, &options, spl_term_sequence(terms, parts, SPL_COUNT_OF(parts)));
    }
    spl_term any = spl_term_choice(terms, options.data, SPL_BUFFER_COUNT(&options, spl_term));
    spl_buffer_free(&options, &terms->allocator);
    spl_term tail = spl_parts_term(context, template.tail, is_final);
    return spl_term_sequence(terms, (spl_term[]){before_name, any, tail}, 3);
}

spl_term spl_calls_term(const spl_format_terms *context, const spl_buffer *functions,
                        bool is_parallel)
{
    spl_terms *terms = context->front->terms;
    const spl_format *format = context->format;
    bool has_section = format->templates[SPL_ROLE_CALLS].count > 0;
    const spl_templates *templates = &format->templates[SPL_ROLE_CALL];
    spl_term options[SPL_MAX_TEMPLATES];
    for (size_t i = 0; i < templates->count; i++)
        options[i] =
            call_term(context, template_at(context, templates, i), functions, !has_section);
    spl_term call = spl_term_choice(terms, options, templates->count);
    if (!has_section)
        return call;

    spl_term another =
        spl_term_then(terms, spl_parts_term(context, format->separator, false), call);
    spl_term more = spl_term_repeat(terms, another, 0, is_parallel ? SPL_UNBOUNDED : 0);
    return spl_filled_template(context, SPL_ROLE_CALLS, spl_term_then(terms, call, more));
}
