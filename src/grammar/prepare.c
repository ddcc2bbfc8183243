/* Working out masks before any matcher asks for them: breadth first from the start. */
#include "grammar/grammar.h"
#include "terms/derive.h"

enum { DEFAULT_PREPARE_WORK = 100000 };

static void explore(sampler_grammar *grammar, spl_buffer *queue)
{
    spl_terms *terms = &grammar->terms;
    spl_push_word(terms, queue, grammar->start.state);
    for (size_t i = 0; i < SPL_BUFFER_COUNT(queue, spl_term) && spl_terms_work(terms, 1); i++) {
        spl_term state = ((const spl_term *)queue->data)[i];
        const spl_memo *memo = spl_memo_of(terms, state);
        if (!memo || (memo->mask && i > 0) || !spl_mask_of(&grammar->masker, state))
            continue;
        for (size_t number = 1; number < memo->partition->classes; number++) {
            unsigned symbol = spl_class_example(memo->partition, number);
            spl_push_word(terms, queue, spl_derive(terms, state, symbol));
        }
    }
}

sampler_status sampler_grammar_prepare(sampler_grammar *grammar, size_t max_work)
{
    if (!grammar)
        return SAMPLER_ERROR_INVALID;
    spl_take_turn(&grammar->terms.turns);
    spl_grammar_refresh(grammar);
    spl_terms_begin(&grammar->terms, max_work ? max_work : DEFAULT_PREPARE_WORK);
    spl_buffer queue = {0};
    explore(grammar, &queue);
    spl_buffer_free(&queue, &grammar->terms.allocator);
    sampler_status status = grammar->terms.status;
    spl_end_turn(&grammar->terms.turns);
    return status == SAMPLER_ERROR_LIMIT ? SAMPLER_OK : status;
}
