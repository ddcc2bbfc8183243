/* libsampler._native: flat functions over handles, on which the package's classes are built. */
#include "errors.h"
#include "export.h"
#include "functions.h"
#include "handle.h"

PyMODINIT_FUNC PyInit__native(void); /* NOLINT(bugprone-reserved-identifier): Python's rule */

PyMODINIT_FUNC PyInit__native(void) /* NOLINT(bugprone-reserved-identifier) */
{
    static const py_function *const tables[] = {
        vocab_functions,     grammar_functions, matcher_functions,
        mask_functions,      chain_functions,   sampling_functions,
        watermark_functions, request_functions, reply_functions,
    };
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "libsampler._native",
                                     .m_size = -1};
    PyObject *module = PyModule_Create(&definition);
    bool is_whole = module && import_error_class() && import_row_class() && prepare_exports() &&
                    add_handle_class(module) &&
                    PyModule_AddStringConstant(module, "version", sampler_version()) == 0;
    for (size_t i = 0; is_whole && i < sizeof tables / sizeof tables[0]; i++)
        is_whole = add_functions(module, tables[i]);
    if (!is_whole)
        Py_CLEAR(module);
    return module;
}
