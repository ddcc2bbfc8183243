#include "preset/end_tokens.h"

#include "vocab/vocab.h" /* for the list of end tokens, which no public call gives */

enum { VOCAB_LIST, EOS_LIST, STOP_LIST };

/* Joins the lists from `first` on. */
static sampler_status join_end_lists(spl_request *request, size_t first, sampler_sequence *ends)
{
    const sampler_vocab *vocab = request->options.vocab;
    const sampler_sequence lists[] = {
        [VOCAB_LIST] = {.tokens = vocab ? vocab->end_tokens.data : NULL,
                        .count = vocab ? spl_token_count(&vocab->end_tokens) : 0},
        [EOS_LIST] = spl_request_tokens(request, SPL_SETTING_END_TOKENS),
        [STOP_LIST] = spl_request_tokens(request, SPL_SETTING_STOP_TOKENS),
    };
    size_t most = lists[STOP_LIST].count + lists[EOS_LIST].count + lists[VOCAB_LIST].count;
    sampler_token *tokens = spl_request_take(request, most, sizeof *tokens);
    if (!tokens)
        return SAMPLER_ERROR_NO_MEMORY;

    /* A matcher knows nothing of the ids with which a row is padded. */
    size_t limit = first == EOS_LIST && vocab ? spl_min(vocab->count, request->vocab_size)
                                              : request->vocab_size;
    *ends = (sampler_sequence){.tokens = tokens};
    for (size_t i = first; i < SPL_COUNT_OF(lists); i++) {
        for (size_t j = 0; j < lists[i].count; j++) {
            if ((size_t)lists[i].tokens[j] < limit)
                tokens[ends->count++] = lists[i].tokens[j];
        }
    }
    return SAMPLER_OK;
}

sampler_status spl_own_end_tokens(spl_request *request, sampler_sequence *ends)
{
    return join_end_lists(request, EOS_LIST, ends);
}

sampler_status spl_all_end_tokens(spl_request *request, sampler_sequence *ends)
{
    return join_end_lists(request, VOCAB_LIST, ends);
}

sampler_status spl_stopping_tokens(spl_request *request, sampler_sequence *ends)
{
    bool passes_end = spl_request_int(request, SPL_SETTING_PASS_END);
    return join_end_lists(request, passes_end ? STOP_LIST : VOCAB_LIST, ends);
}
