/* The functions behind libsampler.Reply. */
#include "errors.h"
#include "functions.h"
#include "handle.h"
#include "values.h"

/* The chain's handle becomes the reply's, so the Chain goes on as that reply's chain. */
static PyObject *reply_from_chain(py_call *call, PyObject *const *arguments)
{
    handle *owner = claim_handle(call, arguments[0], CHAIN);
    const sampler_vocab *vocab = claim(call, arguments[1], VOCAB);
    sampler_reply_options options = {.size = sizeof options};
    options.stop = read_texts(call, arguments[2], "stop", &options.stop_count);
    options.max_tokens = read_size(arguments[3], "max_tokens");
    options.flags = (uint32_t)read_int32(arguments[4], "flags");
    if (is_ready() && owner->kind == REPLY)
        PyErr_SetString(PyExc_ValueError, "the chain already belongs to a reply");
    if (!unlock(call))
        return NULL;
    sampler_error error;
    sampler_reply *reply = sampler_reply_new_from_chain(owner->object, vocab, &options, &error);
    if (!is_ok(call, reply ? SAMPLER_OK : error.status, &error))
        return NULL;
    owner->kind = REPLY;
    owner->object = reply;
    return Py_NewRef(&owner->base);
}

static PyObject *reply_clone(py_call *call, PyObject *const *arguments)
{
    const sampler_reply *reply = claim(call, arguments[0], REPLY);
    sampler_error error;
    return unlock(call) ? new_handle(call, REPLY, sampler_reply_clone(reply, &error), &error)
                        : NULL;
}

static PyObject *reply_next(py_call *call, PyObject *const *arguments)
{
    sampler_reply *reply = claim(call, arguments[0], REPLY);
    sampler_event event = {.size = sizeof event};
    if (!unlock(call) ||
        !chain_is_ok(call, sampler_reply_chain(reply), sampler_reply_next(reply, &event)))
        return NULL;
    if (event.kind == SAMPLER_EVENT_NONE)
        return none_if(true);
    PyObject *text = hold(call, new_str(event.text));
    PyObject *stop = text ? hold(call, new_str(event.stop)) : NULL;
    return Py_BuildValue("iOnniO", (int)event.kind, text, (Py_ssize_t)event.number,
                         (Py_ssize_t)event.tokens, (int)event.finish, stop);
}

static PyObject *reply_cut_off(py_call *call, PyObject *const *arguments)
{
    sampler_reply *reply = claim(call, arguments[0], REPLY);
    if (is_ready())
        sampler_reply_cut_off(reply);
    return none_if(is_ready());
}

const py_function reply_functions[] = {
    {"reply_from_chain", reply_from_chain, 5},
    {"reply_clone", reply_clone, 1},
    {"reply_next", reply_next, 1},
    {"reply_cut_off", reply_cut_off, 1},
    {0},
};
