/* NumPy as a contender, in an embedded Python that must find it and peer_numpy.py on its path. */
#include <Python.h> /* must come first */

#include "peers.h"
#include "tool.h"

struct peer {
    double temperature; /* 0 for greedy */
    unsigned long long seed;
    PyObject *step; /* made in the first step, which shows where the row is */
};

static PyObject *require(PyObject *result)
{
    if (!result) {
        PyErr_Print();
        die("the NumPy peer failed");
    }
    return result;
}

static bool stage_is(sampler_chain *chain, size_t index, const char *name)
{
    return strcmp(sampler_stage_name(sampler_chain_stage(chain, index)), name) == 0;
}

/* Returns false unless the chain is `greedy` or `temperature(t) | dist`. */
static bool read_temperature(const struct task *task, double *temperature)
{
    sampler_chain *chain = make_chain(task->chain, task->width, task->seed, NULL);
    size_t length = sampler_chain_length(chain);
    bool is_known = length == 1 && stage_is(chain, 0, "greedy");
    *temperature = 0;
    if (length == 2 && stage_is(chain, 0, "temperature") && stage_is(chain, 1, "dist"))
        is_known =
            sampler_stage_get(sampler_chain_stage(chain, 0), "t", temperature, NULL) == SAMPLER_OK;
    sampler_chain_free(chain);
    return is_known;
}

static void *start(const struct contender *self, const struct task *task)
{
    (void)self;
    double temperature;
    if (!read_temperature(task, &temperature))
        return NULL;
    struct peer *peer = allocate(1, sizeof *peer);
    *peer = (struct peer){temperature, task->seed, NULL};
    return peer;
}

static PyObject *make_step(const struct peer *peer, void *row, size_t width)
{
    if (!Py_IsInitialized())
        Py_InitializeEx(0);
    PyObject *module = require(PyImport_ImportModule("peer_numpy"));
    Py_ssize_t size = (Py_ssize_t)(width * sizeof(float));
    /* NumPy's argmax would copy a row that is read-only. */
    PyObject *memory = require(PyMemoryView_FromMemory(row, size, PyBUF_WRITE));
    PyObject *step =
        PyObject_CallMethod(module, "make_step", "OdK", memory, peer->temperature, peer->seed);
    Py_DECREF(memory);
    Py_DECREF(module);
    return require(step);
}

static void step(void *state, void *row, size_t width)
{
    struct peer *peer = state;
    if (!peer->step)
        peer->step = make_step(peer, row, width);
    PyObject *token = require(PyObject_CallNoArgs(peer->step));
    Py_DECREF(token);
}

static void stop(void *state)
{
    struct peer *peer = state;
    Py_XDECREF(peer->step);
    free(peer);
}

const struct contender numpy_contender = {
    .name = "numpy", .role = ROLE_PEER, .start = start, .step = step, .stop = stop};
