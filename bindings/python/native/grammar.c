/* The functions behind libsampler.Grammar. */
#include "errors.h"
#include "functions.h"
#include "handle.h"
#include "values.h"

#include <string.h>

/* ---- Options -------------------------------------------------------------------------------- */

static void read_rules(py_call *call, PyObject *iterable, sampler_grammar_options *options)
{
    items list = read_items(call, iterable, "rules");
    sampler_rule *rules = allocate(call, list.count, sizeof *rules);
    for (size_t i = 0; rules && i < list.count; i++) {
        rules[i].name = string_member(call, list.at[i], "name");
        rules[i].syntax = int32_member(call, list.at[i], "syntax");
        rules[i].text = read_text(member(call, list.at[i], "text"), "a rule");
    }
    options->rules = rules;
    options->rule_count = list.count;
}

static void read_triggers(py_call *call, PyObject *iterable, sampler_grammar_options *options)
{
    items list = read_items(call, iterable, "triggers");
    sampler_trigger *triggers = allocate(call, list.count, sizeof *triggers);
    for (size_t i = 0; triggers && i < list.count; i++) {
        sampler_trigger *trigger = &triggers[i];
        PyObject *value = member(call, list.at[i], "value");
        bool is_regex = bool_member(call, list.at[i], "is_regex");
        trigger->flags = bool_member(call, list.at[i], "is_marker") ? SAMPLER_TRIGGER_MARKER : 0;
        if (value && PyIndex_Check(value)) {
            trigger->kind = SAMPLER_TRIGGER_TOKEN;
            trigger->token = read_int32(value, "a trigger");
        } else {
            trigger->kind = is_regex ? SAMPLER_TRIGGER_REGEX : SAMPLER_TRIGGER_STRING;
            trigger->text = read_text(value, "a trigger");
        }
    }
    options->triggers = triggers;
    options->trigger_count = list.count;
}

const sampler_grammar_options *read_grammar_options(py_call *call, PyObject *from)
{
    sampler_grammar_options *options = from ? allocate(call, 1, sizeof *options) : NULL;
    if (!options)
        return NULL;
    options->size = sizeof *options;
    options->cache_bytes = size_member(call, from, "cache_bytes");
    options->max_work = size_member(call, from, "max_work");
    options->start_rule = string_member(call, from, "start_rule");
    read_rules(call, member(call, from, "rules"), options);
    options->strip_leading_space = bool_member(call, from, "strip_leading_space");
    read_triggers(call, member(call, from, "triggers"), options);
    options->hold_end = bool_member(call, from, "hold_end");
    options->resume = bool_member(call, from, "resume");
    options->max_whitespace = size_member(call, from, "max_whitespace");
    options->compact = bool_member(call, from, "compact");
    options->any_key_order = bool_member(call, from, "any_key_order");
    options->no_extra_keys = bool_member(call, from, "no_extra_keys");
    options->lenient = bool_member(call, from, "lenient");
    options->whitespace_pattern =
        read_text(member(call, from, "whitespace_pattern"), "whitespace_pattern");
    options->output_rules_off = (uint32_t)int32_member(call, from, "output_rules_off");
    options->spaced = bool_member(call, from, "spaced");
    options->literals_are_text = bool_member(call, from, "literals_are_text");
    return options;
}

/* ---- Compiling ------------------------------------------------------------------------------ */

static PyObject *grammar_new(py_call *call, PyObject *const *arguments)
{
    const sampler_vocab *vocab = claim(call, arguments[0], VOCAB);
    sampler_syntax syntax = read_int32(arguments[1], "syntax");
    sampler_text text = read_text(arguments[2], "source");
    const sampler_grammar_options *options = read_grammar_options(call, given(arguments[3]));
    if (!unlock(call))
        return NULL;
    sampler_error error;
    sampler_grammar *grammar =
        sampler_grammar_new(vocab, syntax, text.bytes, text.length, options, &error);
    return new_handle(call, GRAMMAR, grammar, &error);
}

static PyObject *grammar_new_choice(py_call *call, PyObject *const *arguments)
{
    const sampler_vocab *vocab = claim(call, arguments[0], VOCAB);
    size_t count;
    const sampler_text *strings = read_texts(call, arguments[1], "strings", &count);
    const sampler_grammar_options *options = read_grammar_options(call, given(arguments[2]));
    if (!unlock(call))
        return NULL;
    sampler_error error;
    sampler_grammar *grammar = sampler_grammar_new_choice(vocab, strings, count, options, &error);
    return new_handle(call, GRAMMAR, grammar, &error);
}

/* ---- A compiled grammar --------------------------------------------------------------------- */

static PyObject *grammar_dropped(py_call *call, PyObject *const *arguments)
{
    const sampler_grammar *grammar = claim(call, arguments[0], GRAMMAR);
    PyObject *list = is_ready() ? PyList_New(0) : NULL;
    for (size_t i = 0; list && sampler_grammar_dropped(grammar, i); i++) {
        const char *entry = sampler_grammar_dropped(grammar, i);
        list = append_new(list, new_str((sampler_text){entry, strlen(entry)}));
    }
    return list;
}

static PyObject *grammar_prepare(py_call *call, PyObject *const *arguments)
{
    sampler_grammar *grammar = claim(call, arguments[0], GRAMMAR);
    size_t max_work = read_size(arguments[1], "max_work");
    return none_if(unlock(call) && is_ok(call, sampler_grammar_prepare(grammar, max_work), NULL));
}

static PyObject *grammar_flush(py_call *call, PyObject *const *arguments)
{
    sampler_grammar *grammar = claim(call, arguments[0], GRAMMAR);
    if (unlock(call))
        sampler_grammar_flush(grammar);
    return none_if(lock(call));
}

static PyObject *grammar_set_cache_budget(py_call *call, PyObject *const *arguments)
{
    sampler_grammar *grammar = claim(call, arguments[0], GRAMMAR);
    size_t bytes = read_size(arguments[1], "size");
    if (unlock(call))
        sampler_grammar_set_cache_budget(grammar, bytes);
    return none_if(lock(call));
}

static PyObject *grammar_usage(py_call *call, PyObject *const *arguments)
{
    sampler_grammar *grammar = claim(call, arguments[0], GRAMMAR);
    sampler_grammar_usage usage = {.size = sizeof usage};
    if (!unlock(call) || !is_ok(call, sampler_grammar_get_usage(grammar, &usage), NULL))
        return NULL;
    return Py_BuildValue("nnnnKKK", (Py_ssize_t)usage.bytes, (Py_ssize_t)usage.shared_bytes,
                         (Py_ssize_t)usage.cache_bytes, (Py_ssize_t)usage.cache_budget,
                         (unsigned long long)usage.hits, (unsigned long long)usage.misses,
                         (unsigned long long)usage.collections);
}

const py_function grammar_functions[] = {
    {"grammar_new", grammar_new, 4},
    {"grammar_new_choice", grammar_new_choice, 3},
    {"grammar_dropped", grammar_dropped, 1},
    {"grammar_prepare", grammar_prepare, 2},
    {"grammar_flush", grammar_flush, 1},
    {"grammar_set_cache_budget", grammar_set_cache_budget, 2},
    {"grammar_usage", grammar_usage, 1},
    {0},
};
