#include "samplers/builtin.h"

#include "base/error.h"
#include "base/subnormals.h"

#include <string.h>

typedef struct domain_rule {
    double low, high;
    bool whole;
    const char *in_words;
} domain_rule;

static const domain_rule domain_rules[] = {
    [SPL_ANY_FINITE] = {-(double)FLT_MAX, (double)FLT_MAX, false, "a finite number"},
    [SPL_POSITIVE] = {(double)FLT_TRUE_MIN, (double)FLT_MAX, false, "a finite number above 0"},
    [SPL_NOT_NEGATIVE] = {0, (double)FLT_MAX, false, "a finite number, 0 or more"},
    [SPL_PROBABILITY] = {0, 1, false, "between 0 and 1"},
    [SPL_AT_MOST_1] = {-(double)FLT_MAX, 1, false, "a finite number, 1 or less"},
    [SPL_DECAY] = {0, (double)0.99F, false, "between 0 and 0.99"},
    [SPL_FROM_1_TO_3] = {1, 3, false, "between 1 and 3"},
    [SPL_BOOLEAN] = {0, 1, true, "true or false"},
    [SPL_COUNT] = {0, INT32_MAX, true, "a whole number from 0 to 2147483647"},
    [SPL_COUNT_OR_ALL] = {-1, INT32_MAX, true, "a whole number from -1 to 2147483647"},
    [SPL_COUNT_FROM_2] = {2, INT32_MAX, true, "a whole number from 2 to 2147483647"},
};

size_t spl_kind_parameter_count(const spl_kind *kind)
{
    size_t count = 0;
    while (count < SPL_MAX_PARAMETERS && kind->parameters[count].name)
        count++;
    return count;
}

size_t spl_kind_list_count(const spl_kind *kind)
{
    size_t count = 0;
    while (count < SPL_MAX_LISTS && kind->lists[count].type)
        count++;
    return count;
}

bool spl_parameter_is_whole(const spl_parameter *parameter)
{
    return domain_rules[parameter->domain].whole;
}

sampler_status spl_parameter_check(const spl_parameter *parameter, double *value,
                                   sampler_error *error)
{
    const domain_rule *rule = &domain_rules[parameter->domain];
    if (*value >= rule->low && *value <= rule->high && (!rule->whole || *value == floor(*value))) {
        if (!rule->whole)
            *value = (double)(float)*value;
        return SAMPLER_OK;
    }
    char text[48];
    spl_writer writer = spl_writer_start(text, sizeof text);
    spl_write_float(&writer, (float)*value);
    return spl_fail(error, SAMPLER_ERROR_INVALID, "%s must be %s, not %s", parameter->name,
                    rule->in_words, text);
}

/* ---- The shared vtable entries -------------------------------------------------------------- */

static size_t state_size(const spl_kind *kind)
{
    return spl_max(kind->state_size, sizeof(spl_builtin));
}

static spl_builtin *allocate_builtin(const spl_kind *kind, size_t vocab_size,
                                     const sampler_allocator *allocator)
{
    spl_builtin *builtin = spl_allocate_zeroed(allocator, state_size(kind));
    if (builtin)
        *builtin = (spl_builtin){.kind = kind, .allocator = *allocator, .vocab_size = vocab_size};
    return builtin;
}

static void builtin_free(void *state)
{
    spl_builtin *builtin = state;
    spl_buffer_free(&builtin->data, &builtin->allocator);
    for (size_t i = 0; i < SPL_MAX_LISTS; i++)
        spl_buffer_free(&builtin->lists[i], &builtin->allocator);
    spl_release(&builtin->allocator, builtin, state_size(builtin->kind));
}

static sampler_status builtin_copy(void *to_state, const void *from_state, bool commit)
{
    spl_builtin *to = to_state;
    const spl_builtin *from = from_state;
    if (!spl_buffer_copy(&to->data, &to->allocator, &from->data, commit))
        return SAMPLER_ERROR_NO_MEMORY;
    for (size_t i = 0; i < SPL_MAX_LISTS; i++) {
        if (!spl_buffer_copy(&to->lists[i], &to->allocator, &from->lists[i], commit))
            return SAMPLER_ERROR_NO_MEMORY;
    }
    if (commit) {
        memcpy(to->values, from->values, sizeof to->values);
        memcpy(to + 1, from + 1, state_size(from->kind) - sizeof *from);
    }
    return SAMPLER_OK;
}

static void *builtin_clone(const void *state, const sampler_allocator *allocator)
{
    const spl_builtin *builtin = state;
    spl_builtin *clone = allocate_builtin(builtin->kind, builtin->vocab_size, allocator);
    if (clone && builtin_copy(clone, builtin, true) != SAMPLER_OK) {
        builtin_free(clone);
        return NULL;
    }
    return clone;
}

static sampler_status find_parameter(const spl_kind *kind, const char *name, size_t *index,
                                     sampler_error *error)
{
    for (*index = 0; *index < spl_kind_parameter_count(kind); ++*index) {
        if (strcmp(kind->parameters[*index].name, name) == 0)
            return SAMPLER_OK;
    }
    return spl_fail(error, SAMPLER_ERROR_INVALID, "there is no parameter '%.60s'", name);
}

sampler_status spl_builtin_get(const void *state, const char *parameter, double *value,
                               sampler_error *error)
{
    const spl_builtin *builtin = state;
    size_t index;
    sampler_status status = find_parameter(builtin->kind, parameter, &index, error);
    if (status == SAMPLER_OK)
        *value = builtin->values[index];
    return status;
}

sampler_status spl_builtin_set(void *state, const char *parameter, double value,
                               sampler_error *error)
{
    spl_builtin *builtin = state;
    size_t index;
    sampler_status status = find_parameter(builtin->kind, parameter, &index, error);
    if (status == SAMPLER_OK)
        status = spl_parameter_check(&builtin->kind->parameters[index], &value, error);
    if (status == SAMPLER_OK)
        builtin->values[index] = value;
    return status;
}

static void write_parameter_value(const spl_parameter *parameter, double value, spl_writer *writer)
{
    if (parameter->domain == SPL_BOOLEAN)
        spl_write(writer, "%s", value != 0 ? "true" : "false");
    else if (spl_parameter_is_whole(parameter))
        spl_write(writer, "%d", (int)value);
    else
        spl_write_float(writer, (float)value);
}

/* Only the first argument goes without its name, and an empty list is left out. */
static void write_arguments(const spl_builtin *builtin, spl_writer *writer)
{
    const spl_kind *kind = builtin->kind;
    const spl_list_parameter *lists = kind->lists;
    size_t start = writer->length;
    bool has_bare_list = lists[0].type && !lists[0].name;
    if (has_bare_list)
        spl_list_write(lists[0].type, &builtin->lists[0], builtin->vocab_size, writer);

    for (size_t i = 0; i < spl_kind_parameter_count(kind); i++) {
        if (i > 0 || has_bare_list)
            spl_write(writer, "%s%s=", writer->length > start ? ", " : "",
                      kind->parameters[i].name);
        write_parameter_value(&kind->parameters[i], builtin->values[i], writer);
    }
    for (size_t i = 0; i < spl_kind_list_count(kind); i++) {
        if (!lists[i].type || !lists[i].name || builtin->lists[i].size == 0)
            continue;
        spl_write(writer, ", %s=[", lists[i].name);
        spl_list_write(lists[i].type, &builtin->lists[i], builtin->vocab_size, writer);
        spl_write(writer, "]");
    }
}

static size_t builtin_print(const void *state, char *text, size_t size)
{
    SPL_KEEP_SUBNORMALS(size_t, builtin_print(state, text, size));
    const spl_builtin *builtin = state;
    const spl_kind *kind = builtin->kind;
    spl_writer writer = spl_writer_start(text, size);
    spl_write(&writer, "%s", kind->vtable.name);
    if (kind->lists[0].type || kind->parameters[0].name) {
        spl_write(&writer, "(");
        write_arguments(builtin, &writer);
        spl_write(&writer, ")");
    }
    return writer.length;
}

/* ---- Making one ----------------------------------------------------------------------------- */

static sampler_vtable complete_vtable(const spl_kind *kind)
{
    sampler_vtable vtable = kind->vtable;
    vtable.size = sizeof vtable;
    vtable.clone = builtin_clone;
    vtable.copy = builtin_copy;
    vtable.free = builtin_free;
    vtable.print = builtin_print;
    vtable.get = vtable.get ? vtable.get : spl_builtin_get;
    vtable.set = vtable.set ? vtable.set : spl_builtin_set;
    return vtable;
}

sampler_status spl_builtin_set_list(spl_builtin *builtin, size_t list, spl_items items,
                                    sampler_error *error)
{
    const spl_list_parameter *parameter = &builtin->kind->lists[list];
    if (parameter->required && items.count == 0)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "%s needs a token", parameter->name);
    spl_list_home home = {&builtin->lists[list], &builtin->allocator, builtin->vocab_size};
    sampler_status status = spl_list_replace(parameter->type, home, items, error);
    if (status != SAMPLER_OK && parameter->name)
        spl_error_prefix(error, "%s: ", parameter->name);
    return status;
}

static sampler_status take_arguments(spl_builtin *builtin, const double *values,
                                     const spl_items *lists, sampler_error *error)
{
    const spl_kind *kind = builtin->kind;
    for (size_t i = 0; i < spl_kind_parameter_count(kind); i++) {
        builtin->values[i] = values[i];
        if (spl_parameter_check(&kind->parameters[i], &builtin->values[i], error) != SAMPLER_OK)
            return SAMPLER_ERROR_INVALID;
    }
    sampler_status status = SAMPLER_OK;
    for (size_t i = 0; i < spl_kind_list_count(kind) && status == SAMPLER_OK; i++)
        status = spl_builtin_set_list(builtin, i, lists[i], error);
    return status;
}

sampler_stage *spl_builtin_new(const spl_kind *kind, const double *values, const spl_items *lists,
                               size_t vocab_size, const sampler_allocator *allocator,
                               sampler_error *error)
{
    SPL_KEEP_SUBNORMALS(sampler_stage *,
                        spl_builtin_new(kind, values, lists, vocab_size, allocator, error));
    spl_builtin *builtin = allocate_builtin(kind, vocab_size, allocator);
    if (!builtin) {
        spl_fail_memory(error);
        return NULL;
    }
    if (take_arguments(builtin, values, lists, error) != SAMPLER_OK) {
        spl_error_prefix(error, "%s: ", kind->vtable.name);
        builtin_free(builtin);
        return NULL;
    }
    if (kind->vtable.reset)
        kind->vtable.reset(builtin);
    sampler_vtable vtable = complete_vtable(kind);
    return spl_stage_wrap(&vtable, builtin, vocab_size, allocator, error);
}

spl_builtin *spl_builtin_of(const sampler_stage *stage)
{
    return stage->vtable.free == builtin_free ? stage->state : NULL;
}
