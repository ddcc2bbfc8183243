/*
 * This follows frontend/turn/turn.c, but allows more: any number of calls, whatever the request
 * chose, and text wherever no mark fits. The grammar has enforced the rest, and if the output did
 * not keep to it, nothing may be lost.
 *
 * A template's *head* and *tail* stand before and after its content (frontend/turn/format.h), and
 * rules.h has the places. A rule that starts between two pieces of a turn also takes the white
 * space before its mark. From the arguments, parser.c goes on to the call's tail without a rule.
 *
 *     from                        over                            to
 *     start, open start           the reasoning's head, a gap     reasoning
 *     open start                  nothing                         reasoning
 *     reasoning                   its tail                        body
 *     any opening                 a section's head, a call's      arguments
 *     any opening                 the head of a preamble          preamble
 *     any opening                 the head of an answer           answer
 *     call's tail                 that tail                       after the call
 *     after the call              the separator, a call's head    arguments
 *     after the call              the section's tail              body
 *     preamble                    its tail                        body
 *     answer                      its tail, as the output ends    body
 *     body, after the call        nothing                         text
 *
 * The *openings* are the start, the body, the place after a call and, unless the answer is
 * constrained, every place in the text. So a mark inside a JSON string stays text.
 */
#include "reply/rule_table.h"

#include "base/ascii.h"

typedef struct table_builder {
    spl_rules *rules;
    const spl_turn_source *turn;
    const spl_templates *templates; /* by role */
    const sampler_allocator *allocator;
    size_t first; /* step of the rule that is being written */
    bool has_failed;
} table_builder;

/* ---- Writing a rule ------------------------------------------------------------------------- */

static void append_or_fail(table_builder *builder, spl_buffer *buffer, const void *data,
                           size_t size)
{
    builder->has_failed |= !spl_buffer_append(buffer, builder->allocator, data, size);
}

static size_t written_steps(const table_builder *builder)
{
    return SPL_BUFFER_COUNT(&builder->rules->steps, spl_step);
}

/* A gap takes all the white space that there is, so it would leave none for a mark after it. */
static void write_step(table_builder *builder, spl_step step)
{
    const spl_step *steps = builder->rules->steps.data;
    size_t count = written_steps(builder);
    bool follows_gap = count > builder->first && steps[count - 1] == SPL_STEP_GAP;
    if (!(follows_gap && step <= UINT8_MAX && spl_is_white_space((char)step)))
        append_or_fail(builder, &builder->rules->steps, &step, sizeof step);
}

static void write_mark_steps(table_builder *builder, sampler_text mark)
{
    for (size_t i = 0; i < mark.length; i++)
        write_step(builder, (uint8_t)mark.bytes[i]);
}

static void write_part_steps(table_builder *builder, sampler_text parts)
{
    static const spl_step steps[] = {[SPL_PART_GAP] = SPL_STEP_GAP,
                                     [SPL_PART_NAME] = SPL_STEP_NAME,
                                     [SPL_PART_NUMBER] = SPL_STEP_NUMBER};
    for (spl_part part; spl_take_part(&parts, &part);) {
        if (part.kind == SPL_PART_MARK)
            write_mark_steps(builder, part.text);
        else
            write_step(builder, steps[part.kind]);
    }
}

/* In a text, the white space before a mark is text too. Gives the parts that follow the mark. */
static sampler_text write_first_mark(table_builder *builder, sampler_text parts)
{
    spl_part part;
    parts = spl_skip_gaps(parts);
    spl_take_part(&parts, &part);
    write_mark_steps(builder, part.text);
    return parts;
}

static void end_rule(table_builder *builder, unsigned from, spl_turn_place to)
{
    spl_rules *rules = builder->rules;
    spl_parser_rule rule = {from, to, builder->first, written_steps(builder)};
    append_or_fail(builder, &rules->rules, &rule, sizeof rule);
    spl_step first =
        rule.first < rule.end ? ((spl_step *)rules->steps.data)[rule.first] : UINT16_MAX;
    if (first <= UINT8_MAX)
        rules->places_by_first_byte[first] |= (uint16_t)from;
    builder->first = rule.end;
}

/* ---- The rules ------------------------------------------------------------------------------ */

/* The rules from every opening, over one head and then another, which may be empty. */
static void add_opening(table_builder *builder, sampler_text head, sampler_text inner,
                        spl_turn_place to)
{
    write_step(builder, SPL_STEP_GAP);
    write_part_steps(builder, head);
    write_part_steps(builder, inner);
    end_rule(builder,
             SPL_FROM(SPL_AT_TURN_START) | SPL_FROM(SPL_AT_BODY) | SPL_FROM(SPL_AFTER_CALL), to);
    if (builder->turn->answer)
        return;
    write_part_steps(builder, write_first_mark(builder, head));
    write_part_steps(builder, inner);
    end_rule(builder, SPL_FROM(SPL_IN_TEXT), to);
}

static void add_text_tail(table_builder *builder, sampler_text tail, spl_turn_place from)
{
    sampler_text rest = write_first_mark(builder, tail);
    write_step(builder, SPL_STEP_MAY_END);
    write_part_steps(builder, rest);
    if (from == SPL_IN_ANSWER)
        write_step(builder, SPL_STEP_MUST_END);
    end_rule(builder, SPL_FROM(from), SPL_AT_BODY);
}

static void add_reasoning_rules(table_builder *builder)
{
    const spl_templates *templates = &builder->templates[SPL_ROLE_REASONING];
    const spl_turn_source *turn = builder->turn;
    bool has_template = templates->count > 0;
    for (size_t i = 0; i < (has_template ? 1 : turn->open.count) && turn->close.count > 0; i++) {
        write_step(builder, SPL_STEP_GAP);
        if (has_template)
            write_part_steps(builder, templates->items[0].head);
        else
            write_mark_steps(builder, turn->open.texts[i]);
        write_step(builder, SPL_STEP_GAP);
        end_rule(builder, SPL_FROM(SPL_AT_TURN_START) | SPL_FROM(SPL_AT_OPEN_START),
                 SPL_IN_REASONING);
    }
    write_step(builder, SPL_STEP_GAP);
    end_rule(builder, SPL_FROM(SPL_AT_OPEN_START), SPL_IN_REASONING);

    if (has_template)
        add_text_tail(builder, templates->items[0].tail, SPL_IN_REASONING);
    for (size_t i = 0; i < turn->close.count && !has_template; i++) {
        write_mark_steps(builder, turn->close.texts[i]);
        end_rule(builder, SPL_FROM(SPL_IN_REASONING), SPL_AT_BODY);
    }
}

static void add_marked_texts(table_builder *builder, spl_role role, spl_turn_place inside)
{
    const spl_templates *templates = &builder->templates[role];
    for (size_t i = 0; i < templates->count; i++) {
        add_opening(builder, templates->items[i].head, spl_text_of(""), inside);
        if (templates->items[i].tail.length > 0)
            add_text_tail(builder, templates->items[i].tail, inside);
    }
}

/* Flat arguments take the white space after them, so their tail must not ask for any. */
static void add_call_tail(table_builder *builder, sampler_text tail, spl_turn_place from,
                          spl_turn_place to)
{
    write_step(builder, SPL_STEP_MAY_END);
    if (spl_style_is_flat(builder->turn->format->style))
        write_step(builder, SPL_STEP_GAP);
    write_part_steps(builder, tail);
    end_rule(builder, SPL_FROM(from), to);
}

static void add_call_rules(table_builder *builder)
{
    const spl_templates *calls = &builder->templates[SPL_ROLE_CALL];
    const spl_templates *sections = &builder->templates[SPL_ROLE_CALLS];
    for (size_t i = 0; i < calls->count; i++) {
        sampler_text head = calls->items[i].head;
        if (sections->count == 0)
            add_opening(builder, head, spl_text_of(""), SPL_IN_ARGUMENTS);
        for (size_t j = 0; j < sections->count; j++)
            add_opening(builder, sections->items[j].head, head, SPL_IN_ARGUMENTS);
        write_step(builder, SPL_STEP_GAP);
        write_part_steps(builder, builder->turn->format->separator);
        write_part_steps(builder, head);
        end_rule(builder, SPL_FROM(SPL_AFTER_CALL), SPL_IN_ARGUMENTS);
        add_call_tail(builder, calls->items[i].tail, SPL_AT_CALL_TAIL, SPL_AFTER_CALL);
    }
    for (size_t j = 0; j < sections->count; j++)
        add_call_tail(builder, sections->items[j].tail, SPL_AFTER_CALL, SPL_AT_BODY);
}

/* ---- The functions -------------------------------------------------------------------------- */

static spl_stored_text store_rule_text(table_builder *builder, sampler_text text)
{
    spl_stored_text stored = {builder->rules->texts.size, text.length};
    append_or_fail(builder, &builder->rules->texts, text.bytes, text.length);
    return stored;
}

static bool is_odd_key(sampler_text key)
{
    bool is_odd = false;
    for (size_t i = 0; i < key.length; i++) {
        uint8_t byte = (uint8_t)key.bytes[i];
        is_odd |= byte < 0x80 && !spl_is_letter(byte) && !spl_is_digit(byte) && byte != '_';
    }
    return is_odd && !memchr(key.bytes, '\0', key.length);
}

static spl_stored_text store_odd_keys(table_builder *builder, const spl_json *schema)
{
    size_t start = builder->rules->texts.size;
    for (const spl_json *value = schema + 1; value < schema + schema->span; value++) {
        const spl_json *parent = spl_json_parent(value);
        if (value->key && parent->key && spl_text_is(spl_json_key(parent), "properties") &&
            is_odd_key(spl_json_key(value))) {
            store_rule_text(builder, spl_json_key(value));
            store_rule_text(builder, (sampler_text){"", 1});
        }
    }
    return (spl_stored_text){start, builder->rules->texts.size - start};
}

/* A call in JSON needs no schema. It could be an answer too, so only the allowed names count. */
static void add_known_functions(table_builder *builder)
{
    const spl_tool_list *list = &builder->turn->tools;
    const spl_style *style = builder->turn->format->style;
    const spl_json *tools =
        !style && spl_json_is(list->allowed, SPL_JSON_ARRAY) ? list->allowed : list->tools;
    for (const spl_json *tool = spl_json_first(tools); tool; tool = spl_json_next(tool)) {
        const spl_json *name = spl_function_name(tool);
        if (!name)
            continue;
        spl_known_function function = {.name = store_rule_text(builder, spl_json_text(name))};
        const spl_json *schema = spl_function_parameters(tool);
        if (style && spl_json_is(schema, SPL_JSON_OBJECT))
            function.odd_keys = store_odd_keys(builder, schema);
        if (spl_style_needs_types(style) && spl_json_is(schema, SPL_JSON_OBJECT))
            function.schema = store_rule_text(builder, spl_json_source(schema));
        append_or_fail(builder, &builder->rules->functions, &function, sizeof function);
    }
}

bool spl_build_rules(spl_rules *rules, const spl_turn_source *turn,
                     const sampler_allocator *allocator)
{
    static const spl_templates none[SPL_ROLE_COUNT];
    table_builder builder = {rules, turn, turn->format ? turn->format->templates : none,
                             .allocator = allocator};
    add_reasoning_rules(&builder);
    add_marked_texts(&builder, SPL_ROLE_PREAMBLE, SPL_IN_PREAMBLE);
    add_marked_texts(&builder, SPL_ROLE_ANSWER, SPL_IN_ANSWER);
    if (turn->format && turn->tools.tools && turn->tools.choice != SPL_CALLS_NONE) {
        add_known_functions(&builder);
        add_call_rules(&builder);
    }
    write_step(&builder, SPL_STEP_GAP);
    end_rule(&builder, SPL_FROM(SPL_AT_BODY) | SPL_FROM(SPL_AFTER_CALL), SPL_IN_TEXT);
    return !builder.has_failed;
}
