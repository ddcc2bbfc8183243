/* A grammar's life. */
#include "grammar/grammar.h"

#include "base/error.h"

enum { DEFAULT_MAX_WORK = 8000000 };

/* Added to the default limit, so that a long text is no fault in itself. Not to a caller's own. */
enum { COMPILE_WORK_PER_BYTE = 16, STEP_WORK_PER_BYTE = 2 };

sampler_grammar *spl_grammar_begin(const sampler_vocab *vocab,
                                   const sampler_grammar_options *options, size_t text_length,
                                   sampler_error *error)
{
    sampler_allocator allocator = vocab->allocator;
    if (options->allocator &&
        spl_allocator_init(&allocator, options->allocator, error) != SAMPLER_OK)
        return NULL;
    sampler_grammar *grammar = spl_allocate_zeroed(&allocator, sizeof *grammar);
    if (!grammar) {
        spl_fail_memory(error);
        return NULL;
    }
    grammar->allocator = allocator;
    grammar->vocab = spl_vocab_hold(vocab);
    grammar->chosen_budget = options->cache_bytes;
    grammar->max_work =
        options->max_work ? spl_min(options->max_work, SIZE_MAX / 2) : DEFAULT_MAX_WORK;
    grammar->references = 1;
    grammar->masker = (spl_masker){.walker = {.terms = &grammar->terms, .vocab = grammar->vocab}};
    spl_capped_allocator_init(&grammar->counting, &allocator, SIZE_MAX);

    if (!spl_terms_init(&grammar->terms, vocab, &grammar->counting.allocator)) {
        sampler_grammar_free(grammar);
        spl_fail_memory(error);
        return NULL;
    }
    size_t allowed_bytes = options->max_work ? 0 : text_length;
    spl_terms_begin(&grammar->terms, grammar->max_work + COMPILE_WORK_PER_BYTE * allowed_bytes);
    grammar->max_work += STEP_WORK_PER_BYTE * allowed_bytes;
    return grammar;
}

sampler_grammar *sampler_grammar_retain(sampler_grammar *grammar)
{
    if (!grammar)
        return NULL;
    spl_lock_take(&grammar->terms.readers.lock);
    grammar->references++;
    spl_lock_give(&grammar->terms.readers.lock);
    return grammar;
}

void sampler_grammar_free(sampler_grammar *grammar)
{
    if (!grammar)
        return;
    spl_lock_take(&grammar->terms.readers.lock);
    size_t references = --grammar->references;
    spl_lock_give(&grammar->terms.readers.lock);
    if (references > 0)
        return;

    spl_masker_clear(&grammar->masker);
    spl_terms_free(&grammar->terms);
    spl_buffer_free(&grammar->token_triggers, &grammar->allocator);
    spl_buffer_free(&grammar->dropped, &grammar->allocator);
    sampler_vocab_free(grammar->vocab);
    spl_release(&grammar->allocator, grammar, sizeof *grammar);
}
