#include "preset/length_limit.h"

#include "preset/plain_fields.h"

/* To transformers, max_length counts the prompt. To KoboldCpp it is the same as max_tokens. */
static spl_length_limit find_length_limit(const spl_request *request)
{
    static const char *const output_names[] = {
        "n_predict",      "max_completion_tokens", "max_tokens", "max_output_tokens",
        "max_new_tokens", "num_predict",           NULL};
    static const char *const length_names[] = {"max_length", NULL};
    const spl_json *max_tokens = spl_request_find(request, output_names);
    const spl_json *max_length = spl_request_find(request, length_names);
    if (spl_follows_transformers(request) && !max_tokens && max_length)
        return (spl_length_limit){.json = max_length, .counts_prompt = true};

    bool is_kobolds = !spl_follows_transformers(request) &&
                      spl_request_holds(request, max_length) &&
                      !spl_request_holds(request, max_tokens);
    return (spl_length_limit){.json = is_kobolds ? max_length : max_tokens};
}

/* To llama.cpp and Ollama, -1 is no limit, and -2 is the rest of the context. */
sampler_status spl_read_length_limit(const spl_request *request, spl_length_limit *limit)
{
    static const spl_field_bounds bounds = {-2, (double)INT64_MAX, true,
                                            "a whole number, or -1 for no limit"};
    *limit = find_length_limit(request);
    double number = -1;
    if (limit->json && spl_read_number(request, limit->json, &bounds, &number) != SAMPLER_OK)
        return request->error->status;
    limit->exists = number >= 0 && number <= SAMPLER_MAX_HISTORY;
    limit->tokens = limit->exists ? (size_t)number : 0;
    return SAMPLER_OK;
}
