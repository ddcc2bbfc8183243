/* The functions behind libsampler.Vocab. */
#include "arrays.h"
#include "functions.h"
#include "handle.h"
#include "values.h"

static const sampler_allocator *read_allocator(PyObject *capsule)
{
    if (!capsule || !is_ready())
        return NULL;
    if (PyCapsule_IsValid(capsule, "sampler_allocator"))
        return PyCapsule_GetPointer(capsule, "sampler_allocator");
    PyErr_SetString(PyExc_TypeError, "allocator must be a capsule named sampler_allocator");
    return NULL;
}

static sampler_piece *read_pieces(py_call *call, PyObject *tokens, size_t *count)
{
    const sampler_text *texts = read_texts(call, tokens, "tokens", count);
    sampler_piece *pieces = allocate(call, *count, sizeof *pieces);
    *count = pieces ? *count : 0;
    for (size_t i = 0; i < *count; i++) {
        /* Cut to just over the limit, a huge token is still refused as one. */
        size_t length = texts[i].length;
        length = length > SAMPLER_MAX_VOCAB_BYTES ? SAMPLER_MAX_VOCAB_BYTES + 1 : length;
        pieces[i] = (sampler_piece){texts[i].bytes, (uint32_t)length, 0};
    }
    return pieces;
}

static void flag_pieces(py_call *call, PyObject *ids, const char *name, uint32_t flag,
                        sampler_piece *pieces, size_t piece_count)
{
    size_t count;
    const sampler_token *tokens = read_tokens(call, ids, name, &count);
    for (size_t i = 0; i < count && is_ready(); i++) {
        if (tokens[i] >= 0 && (size_t)tokens[i] < piece_count)
            pieces[tokens[i]].flags |= flag;
        else
            PyErr_Format(PyExc_ValueError, "%s has token %d, which is out of range", name,
                         (int)tokens[i]);
    }
}

static PyObject *vocab_new(py_call *call, PyObject *const *arguments)
{
    size_t count;
    sampler_piece *pieces = read_pieces(call, arguments[0], &count);
    flag_pieces(call, arguments[1], "end_tokens", SAMPLER_PIECE_END, pieces, count);
    flag_pieces(call, arguments[2], "special_tokens", SAMPLER_PIECE_SPECIAL, pieces, count);
    sampler_spelling spelling = read_int32(arguments[3], "spelling");
    const sampler_allocator *allocator = read_allocator(given(arguments[4]));
    if (!unlock(call))
        return NULL;
    sampler_error error;
    sampler_vocab *vocab = sampler_vocab_new_spelled(pieces, count, spelling, allocator, &error);
    return new_handle(call, VOCAB, vocab, &error);
}

static PyObject *vocab_from_tokenizer(py_call *call, PyObject *const *arguments)
{
    sampler_text json = read_text(arguments[0], "tokenizer");
    items list = read_items(call, arguments[1], "end_tokens");
    const char **ends = allocate(call, list.count, sizeof *ends);
    for (size_t i = 0; ends && i < list.count; i++)
        ends[i] = read_string(list.at[i], "an end token");
    if (!unlock(call))
        return NULL;
    sampler_error error;
    sampler_vocab *vocab =
        sampler_vocab_new_from_tokenizer(json.bytes, json.length, ends, list.count, NULL, &error);
    return new_handle(call, VOCAB, vocab, &error);
}

static PyObject *vocab_size(py_call *call, PyObject *const *arguments)
{
    const sampler_vocab *vocab = claim(call, arguments[0], VOCAB);
    return is_ready() ? PyLong_FromSize_t(sampler_vocab_size(vocab)) : NULL;
}

static PyObject *vocab_piece(py_call *call, PyObject *const *arguments)
{
    const sampler_vocab *vocab = claim(call, arguments[0], VOCAB);
    sampler_token token = read_int32(arguments[1], "token");
    if (!is_ready())
        return NULL;
    if (token < 0 || (size_t)token >= sampler_vocab_size(vocab))
        return PyErr_Format(PyExc_IndexError, "token %d is out of range", (int)token);
    sampler_piece piece = sampler_vocab_piece(vocab, token);
    return new_bytes(piece.bytes, piece.length);
}

static PyObject *vocab_find(py_call *call, PyObject *const *arguments)
{
    const sampler_vocab *vocab = claim(call, arguments[0], VOCAB);
    sampler_text text = read_text(arguments[1], "text");
    if (!is_ready())
        return NULL;
    sampler_token token = sampler_vocab_find(vocab, text.bytes, text.length);
    return token == SAMPLER_NO_TOKEN ? none_if(true) : PyLong_FromLong(token);
}

const py_function vocab_functions[] = {
    {"vocab_new", vocab_new, 5},   {"vocab_from_tokenizer", vocab_from_tokenizer, 2},
    {"vocab_size", vocab_size, 1}, {"vocab_piece", vocab_piece, 2},
    {"vocab_find", vocab_find, 2}, {0},
};
