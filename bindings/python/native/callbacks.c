#include "callbacks.h"

#include "arrays.h"
#include "values.h"

#include <string.h>

/* Unlike `unlock`, also with an exception set: the library must go on as it came in. */
static void return_to_library(py_call *call)
{
    call->unlocked = PyEval_SaveThread();
}

size_t call_tokenize(void *context, sampler_text text, sampler_token *tokens, size_t capacity)
{
    const callbacks *self = context;
    py_call *call = self->call;
    size_t count = 0;
    if (lock(call)) {
        PyObject *result = hold(call, PyObject_CallFunction(self->tokenize, "(N)", new_str(text)));
        const sampler_token *all = read_tokens(call, result, "the result of tokenize", &count);
        count = is_ready() ? count : 0;
        if (count > 0 && capacity > 0)
            memcpy(tokens, all, (count < capacity ? count : capacity) * sizeof *tokens);
    }
    return_to_library(call);
    return count;
}

static PyObject *new_origin(const callbacks *self, sampler_text key)
{
    return Py_BuildValue("(ON)", self->vocab ? &self->vocab->base : Py_None,
                         new_bytes(key.bytes, key.length));
}

/* The library trusts that a grammar is the one for its key, and a dict can be made to hold any. */
static sampler_grammar *find_grammar(const callbacks *self, sampler_text key)
{
    py_call *call = self->call;
    PyObject *result =
        PyObject_CallFunction(self->find_grammar, "(N)", new_bytes(key.bytes, key.length));
    const handle *found = claim_handle(call, given(hold(call, result)), GRAMMAR);
    PyObject *origin = found ? hold(call, new_origin(self, key)) : NULL;
    if (!origin)
        return NULL;
    if (found->origin && PyObject_RichCompareBool(found->origin, origin, Py_EQ) == 1)
        return sampler_grammar_retain(found->object);
    PyErr_SetString(PyExc_ValueError, "grammar_cache has a grammar of another key or vocabulary");
    return NULL;
}

sampler_grammar *call_find_grammar(void *context, sampler_text key)
{
    const callbacks *self = context;
    sampler_grammar *grammar = lock(self->call) ? find_grammar(self, key) : NULL;
    return_to_library(self->call);
    return grammar;
}

void call_keep_grammar(void *context, sampler_text key, sampler_grammar *grammar)
{
    const callbacks *self = context;
    py_call *call = self->call;
    PyObject *kept = hold(call, new_handle(call, GRAMMAR, sampler_grammar_retain(grammar), NULL));
    PyObject *origin = kept ? new_origin(self, key) : NULL;
    if (origin) {
        ((handle *)kept)->origin = origin;
        hold(call,
             PyObject_CallFunction(self->keep_grammar, "(OO)", PyTuple_GetItem(origin, 1), kept));
    }
    return_to_library(call);
}
