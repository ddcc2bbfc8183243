/*
 * The nodes of a structural tag in which the model writes freely until it triggers something.
 *
 * Over strings, that is a term of free text (terms/build.h). Over tokens it needs no kind of its
 * own: with O any token that is neither a trigger nor excluded, and T what a trigger starts, it is
 * (O | T)*, or O* T? if it stops after the first.
 */
#include "base/text.h"
#include "frontend/literal.h"
#include "frontend/tags/nodes.h"

enum { COMPARED_BYTES_A_STEP = 64, SEARCHED_KEYS_A_STEP = 8 };

typedef struct dispatch_flags {
    bool at_least_one, stop_after_first;
} dispatch_flags;

static dispatch_flags read_dispatch_flags(spl_tags *tags, const spl_json *node)
{
    return (dispatch_flags){spl_input_flag(&tags->input, node, "at_least_one", false),
                            spl_input_flag(&tags->input, node, "stop_after_first", false)};
}

static const spl_json *first_of_optional(spl_tags *tags, const spl_json *node, const char *key)
{
    return spl_json_first(
        spl_input_expect(&tags->input, spl_json_given(node, key), SPL_JSON_ARRAY));
}

/* The first half of a rule, which must be a pair; the second is the value after it. Or NULL. */
static const spl_json *rule_trigger(spl_tags *tags, const spl_json *rule)
{
    if (rule->type == SPL_JSON_ARRAY && rule->length == 2)
        return spl_json_first(rule);
    spl_input_fail(&tags->input, SAMPLER_ERROR_INVALID, rule, "expected a trigger and a format");
    return NULL;
}

/* ---- Free text ------------------------------------------------------------------------------ */

static bool expect_filled_string(spl_tags *tags, const spl_json *value)
{
    if (spl_input_expect(&tags->input, value, SPL_JSON_STRING) && value->length == 0)
        spl_input_fail(&tags->input, SAMPLER_ERROR_INVALID, value, "must not be empty");
    return spl_tags_go_on(tags);
}

static void add_exclusion(spl_tags *tags, spl_buffer *patterns, spl_term excluded)
{
    spl_trigger_pattern pattern = {
        .before = excluded, .replayed = SPL_EMPTY, .target = SPL_NOTHING};
    if (excluded != SPL_EMPTY)
        spl_tags_append(tags, patterns, &pattern, sizeof pattern);
}

static void exclude_listed(spl_tags *tags, spl_buffer *patterns, const spl_json *node)
{
    const spl_json *each = first_of_optional(tags, node, "excludes");
    for (; each && expect_filled_string(tags, each); each = spl_json_next(each))
        add_exclusion(tags, patterns, spl_literal(tags->front, spl_json_text(each)));
}

/* Free text inside a tag cannot hold that tag's end, or nothing would mark where it stops. */
static void exclude_end(spl_tags *tags, spl_buffer *patterns, spl_tag_scope scope)
{
    const spl_json *end = scope.end;
    if (scope.end_token)
        add_exclusion(tags, patterns, spl_single_token(tags, scope.end_token, true));
    if (spl_json_is(end, SPL_JSON_STRING))
        add_exclusion(tags, patterns, spl_literal(tags->front, spl_json_text(end)));
    if (spl_json_is(end, SPL_JSON_ARRAY)) {
        for (end = spl_json_first(end); end && spl_tags_go_on(tags); end = spl_json_next(end))
            add_exclusion(tags, patterns, spl_literal(tags->front, spl_json_text(end)));
    }
}

/* Frees the patterns. */
static spl_term free_text_of(spl_tags *tags, spl_buffer *patterns)
{
    size_t count = SPL_BUFFER_COUNT(patterns, spl_trigger_pattern);
    spl_term text = spl_term_free_text(tags->terms, patterns->data, count, 0);
    spl_buffer_free(patterns, tags->front->allocator);
    return text;
}

static void exclude_all(spl_tags *tags, spl_buffer *patterns, const spl_json *node,
                        spl_tag_scope scope)
{
    size_t before = patterns->size;
    exclude_listed(tags, patterns, node);
    exclude_end(tags, patterns, scope);
    if (patterns->size == before && scope.is_endless)
        *scope.is_endless = true;
}

spl_term spl_read_any_text(spl_tags *tags, const spl_json *node, spl_tag_scope scope)
{
    static const char budgets[][12] = {"max_tokens", "max_chars"};
    for (size_t i = 0; i < SPL_COUNT_OF(budgets); i++) {
        const spl_json *budget = spl_json_given(node, budgets[i]);
        if (budget)
            spl_input_fail(&tags->input, SAMPLER_ERROR_UNSUPPORTED, budget,
                           "a budget on free text is not supported");
    }
    spl_buffer patterns = {0};
    exclude_all(tags, &patterns, node, scope);
    return free_text_of(tags, &patterns);
}

/* Every tag meets every trigger, so the bytes that they compare count as work. */
static bool starts_with_trigger(spl_tags *tags, const spl_json *begin, const spl_json *trigger)
{
    return spl_terms_work(tags->terms, trigger->length / COMPARED_BYTES_A_STEP) &&
           spl_text_starts_with(spl_json_text(begin), spl_json_text(trigger));
}

static bool has_one_trigger(spl_tags *tags, const spl_json *begin, const spl_json *first_trigger)
{
    size_t count = 0;
    for (const spl_json *each = first_trigger; each && spl_tags_go_on(tags);
         each = spl_json_next(each))
        count += starts_with_trigger(tags, begin, each);
    if (spl_tags_go_on(tags) && count != 1)
        spl_input_fail(&tags->input, SAMPLER_ERROR_INVALID, begin, "it starts with %s",
                       count ? "more than one trigger" : "none of the triggers");
    return spl_tags_go_on(tags);
}

/* The pattern of one trigger: the tags that begin with it read it again. */
static spl_trigger_pattern read_tags_of_trigger(spl_tags *tags, const spl_json *trigger,
                                                const spl_json *first_tag, spl_tag_scope scope)
{
    spl_trigger_pattern pattern = {.before = SPL_EMPTY};
    pattern.replayed = spl_literal(tags->front, spl_json_text(trigger));
    spl_buffer options = {0};
    for (const spl_json *tag = first_tag; tag && spl_tags_go_on(tags); tag = spl_json_next(tag)) {
        spl_terms_work(tags->terms, tag->length / SEARCHED_KEYS_A_STEP);
        const spl_json *begin = spl_json_get(tag, "begin");
        if (!starts_with_trigger(tags, begin, trigger))
            continue;
        spl_term within = spl_trigger_within(tags->front, spl_json_text(begin), trigger->length);
        pattern.replayed = spl_term_either(tags->terms, pattern.replayed, within);
        spl_term option = spl_read_tag(tags, tag, scope);
        spl_tags_append(tags, &options, &option, sizeof option);
    }
    pattern.target = spl_tags_choice(tags, &options);
    return pattern;
}

spl_term spl_read_triggered_tags(spl_tags *tags, const spl_json *node, spl_tag_scope scope)
{
    dispatch_flags flags = read_dispatch_flags(tags, node);
    const spl_json *first_trigger = spl_first_listed(tags, node, "triggers");
    const spl_json *first_tag =
        spl_first_listed(tags, node, tags->is_legacy ? "structures" : "tags");
    for (const spl_json *each = first_trigger; each; each = spl_json_next(each))
        expect_filled_string(tags, each);
    for (const spl_json *tag = first_tag; tag; tag = spl_json_next(tag)) {
        const spl_json *begin = spl_input_member(&tags->input, tag, "begin", SPL_JSON_STRING);
        if (!begin || !has_one_trigger(tags, begin, first_trigger))
            return SPL_NOTHING;
    }

    spl_buffer patterns = {0};
    spl_term any_tag = SPL_NOTHING;
    for (const spl_json *each = first_trigger; each && spl_tags_go_on(tags);
         each = spl_json_next(each)) {
        spl_trigger_pattern pattern = read_tags_of_trigger(tags, each, first_tag, scope);
        pattern.after = flags.stop_after_first ? SPL_AFTER_TARGET_END : SPL_AFTER_TARGET_LOOP;
        spl_tags_append(tags, &patterns, &pattern, sizeof pattern);
        any_tag = spl_term_either(tags->terms, any_tag, pattern.target);
    }
    bool has_text = !flags.at_least_one || !flags.stop_after_first;
    if (has_text)
        exclude_all(tags, &patterns, node, scope);
    spl_term text = free_text_of(tags, &patterns);
    return flags.at_least_one ? spl_term_then(tags->terms, any_tag, has_text ? text : SPL_EMPTY)
                              : text;
}

spl_term spl_read_dispatch(spl_tags *tags, const spl_json *node, spl_tag_scope scope)
{
    bool loops = spl_input_flag(&tags->input, node, "loop", true);
    spl_buffer patterns = {0};
    for (const spl_json *rule = spl_first_listed(tags, node, "rules"); rule;
         rule = spl_json_next(rule)) {
        const spl_json *trigger = rule_trigger(tags, rule);
        if (!trigger || !expect_filled_string(tags, trigger))
            break;
        spl_trigger_pattern pattern = {.replayed = SPL_EMPTY};
        pattern.before = spl_literal(tags->front, spl_json_text(trigger));
        pattern.target = spl_read_node(tags, spl_json_next(trigger), scope);
        pattern.after = loops ? SPL_AFTER_TARGET_LOOP : SPL_AFTER_TARGET_END;
        spl_tags_append(tags, &patterns, &pattern, sizeof pattern);
    }
    exclude_listed(tags, &patterns, node);
    return free_text_of(tags, &patterns);
}

/* ---- Free tokens ---------------------------------------------------------------------------- */

/* `ids` is a buffer of spl_range. */
static void add_token_id(spl_tags *tags, spl_buffer *ids, const spl_json *name)
{
    uint32_t id = (uint32_t)spl_read_token_name(tags, name);
    spl_tags_append(tags, ids, &(spl_range){id, id}, sizeof(spl_range));
}

/* Any one token but `ids`, which are freed, those that the node excludes, and its tag's end. */
static spl_term any_other_token(spl_tags *tags, spl_buffer *ids, const spl_json *node,
                                spl_tag_scope scope)
{
    const spl_json *each = first_of_optional(tags, node, "exclude_tokens");
    for (; each; each = spl_json_next(each))
        add_token_id(tags, ids, each);
    if (scope.end_token)
        add_token_id(tags, ids, scope.end_token);
    spl_term other =
        spl_term_tokens(tags->terms, ids->data, SPL_BUFFER_COUNT(ids, spl_range), true);
    spl_buffer_free(ids, tags->front->allocator);
    return other;
}

spl_term spl_read_exclude_token(spl_tags *tags, const spl_json *node, spl_tag_scope scope)
{
    return any_other_token(tags, &(spl_buffer){0}, node, scope);
}

spl_term spl_read_any_tokens(spl_tags *tags, const spl_json *node, spl_tag_scope scope)
{
    uint32_t most = spl_read_tag_count(tags, spl_json_given(node, "max_tokens"), SPL_UNBOUNDED);
    return spl_term_repeat(tags->terms, spl_read_exclude_token(tags, node, scope), 0, most);
}

static spl_term dispatch_over_tokens(spl_terms *terms, spl_term other, spl_term triggered,
                                     dispatch_flags flags)
{
    spl_term start = flags.at_least_one ? triggered : SPL_EMPTY;
    if (!flags.stop_after_first) {
        spl_term either = spl_term_either(terms, other, triggered);
        return spl_term_then(terms, start, spl_term_repeat(terms, either, 0, SPL_UNBOUNDED));
    }
    if (flags.at_least_one)
        return triggered;
    return spl_term_then(terms, spl_term_repeat(terms, other, 0, SPL_UNBOUNDED),
                         spl_term_repeat(terms, triggered, 0, 1));
}

spl_term spl_read_token_triggered_tags(spl_tags *tags, const spl_json *node, spl_tag_scope scope)
{
    spl_buffer triggers = {0};
    const spl_json *each = spl_first_listed(tags, node, "trigger_tokens");
    for (; each; each = spl_json_next(each))
        add_token_id(tags, &triggers, each);
    size_t count = spl_ranges_normalize(triggers.data, SPL_BUFFER_COUNT(&triggers, spl_range));
    triggers.size = count * sizeof(spl_range);

    spl_buffer options = {0};
    for (const spl_json *tag = spl_first_listed(tags, node, "tags"); tag;
         tag = spl_json_next(tag)) {
        const spl_json *begin = spl_input_member(&tags->input, tag, "begin", SPL_JSON_OBJECT);
        uint32_t id =
            (uint32_t)spl_read_token_name(tags, spl_input_require(&tags->input, begin, "token"));
        if (!spl_tags_go_on(tags))
            break;
        if (!spl_ranges_touch(triggers.data, count, (spl_range){id, id}))
            spl_input_fail(&tags->input, SAMPLER_ERROR_INVALID, begin,
                           "it is none of the triggers");
        spl_term option = spl_read_tag(tags, tag, scope);
        spl_tags_append(tags, &options, &option, sizeof option);
    }
    spl_term other = any_other_token(tags, &triggers, node, scope);
    spl_term any_tag = spl_tags_choice(tags, &options);
    return dispatch_over_tokens(tags->terms, other, any_tag, read_dispatch_flags(tags, node));
}

spl_term spl_read_token_dispatch(spl_tags *tags, const spl_json *node, spl_tag_scope scope)
{
    spl_buffer triggers = {0};
    spl_buffer options = {0};
    for (const spl_json *rule = spl_first_listed(tags, node, "rules"); rule;
         rule = spl_json_next(rule)) {
        const spl_json *trigger = rule_trigger(tags, rule);
        if (!trigger)
            break;
        add_token_id(tags, &triggers, trigger);
        spl_term token = spl_single_token(tags, trigger, false);
        spl_term option =
            spl_term_then(tags->terms, token, spl_read_node(tags, spl_json_next(trigger), scope));
        spl_tags_append(tags, &options, &option, sizeof option);
    }
    scope.end_token = NULL; /* as in `dispatch`, the end of the tag around it is not excluded */
    spl_term other = any_other_token(tags, &triggers, node, scope);
    dispatch_flags flags = {.stop_after_first = !spl_input_flag(&tags->input, node, "loop", true)};
    return dispatch_over_tokens(tags->terms, other, spl_tags_choice(tags, &options), flags);
}
