/* What every way of making a grammar shares: the checks, the triggers, and linking. */
#include "compile/compile.h"

#include "base/capped_allocator.h"
#include "base/error.h"
#include "base/text.h"
#include "compile/dropped.h"
#include "frontend/literal.h"
#include "grammar/grammar.h"
#include "terms/link.h"

/* What a step of work stands for: bytes of text to read, and bytes of memory to hold. */
enum { TEXT_BYTES_A_STEP = 4, MEMORY_A_STEP = 64, FREE_MEMORY = 512 * 1024 };

/* ---- Checks --------------------------------------------------------------------------------- */

sampler_status spl_check_text(sampler_text *text, sampler_error *error)
{
    if (text->length > 0 && !text->bytes)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "the text is NULL");
    if (text->length > SAMPLER_MAX_GRAMMAR_BYTES)
        return spl_fail(error, SAMPLER_ERROR_LIMIT, "the text is longer than %d bytes",
                        SAMPLER_MAX_GRAMMAR_BYTES);
    if (text->length == 0)
        text->bytes = "";

    size_t valid = spl_utf8_valid_length(text->bytes, text->length);
    if (valid == text->length)
        return SAMPLER_OK;
    unsigned byte = (uint8_t)text->bytes[valid];
    spl_fail(error, SAMPLER_ERROR_SYNTAX, "invalid UTF-8 at the byte 0x%02X%s", byte,
             valid == 0 && byte >= 0xFE ? "; the text seems to be UTF-16" : "");
    spl_error_locate(error, text->bytes, text->bytes + valid);
    return SAMPLER_ERROR_SYNTAX;
}

sampler_text spl_source_text(sampler_text text)
{
    if (text.length == 0)
        return (sampler_text){"", 0};
    return text.bytes ? spl_text_from(text, spl_utf8_bom_length(text.bytes, text.length)) : text;
}

sampler_status spl_check_source(sampler_text *text, sampler_error *error)
{
    *text = spl_source_text(*text);
    return spl_check_text(text, error);
}

static sampler_status check_options(const sampler_grammar_options *options, sampler_error *error)
{
    if (options->trigger_count > SAMPLER_MAX_TRIGGERS)
        return spl_fail(error, SAMPLER_ERROR_LIMIT, "more than %d triggers", SAMPLER_MAX_TRIGGERS);
    if (options->trigger_count > 0 && !options->triggers)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "triggers is NULL");
    if (options->trigger_count == 0 && (options->hold_end || options->resume))
        return spl_fail(error, SAMPLER_ERROR_INVALID, "%s needs a trigger",
                        options->resume ? "resume" : "hold_end");
    return SAMPLER_OK;
}

/* ---- Triggers ------------------------------------------------------------------------------- */

static sampler_status check_token_trigger(const spl_front_end *front, sampler_token token)
{
    if (token < 0 || (size_t)token >= front->vocab->count)
        return spl_fail(front->error, SAMPLER_ERROR_INVALID, "token %d is outside the vocabulary",
                        (int)token);
    if (spl_vocab_piece(front->vocab, token).flags & SAMPLER_PIECE_END)
        return spl_fail(front->error, SAMPLER_ERROR_INVALID, "token %d is an end token",
                        (int)token);
    return SAMPLER_OK;
}

static sampler_status add_text_trigger(const spl_front_end *front, const sampler_trigger *trigger,
                                       spl_buffer *patterns)
{
    spl_terms *terms = front->terms;
    size_t first = SPL_BUFFER_COUNT(patterns, spl_trigger_pattern);
    sampler_text text = trigger->text;
    sampler_status status = spl_check_text(&text, front->error);
    if (status == SAMPLER_OK && trigger->kind == SAMPLER_TRIGGER_REGEX) {
        status = spl_regex_compile_trigger(front, text, patterns);
    } else if (status == SAMPLER_OK) {
        spl_trigger_pattern whole = {.before = SPL_EMPTY, .replayed = spl_literal(front, text)};
        spl_terms_append(terms, patterns, &whole, sizeof whole);
    }

    for (size_t i = first;
         status == SAMPLER_OK && i < SPL_BUFFER_COUNT(patterns, spl_trigger_pattern); i++) {
        spl_trigger_pattern *pattern = (spl_trigger_pattern *)patterns->data + i;
        spl_term whole = spl_term_then(terms, pattern->before, pattern->replayed);
        if (spl_term_is_nullable(terms, whole))
            return spl_fail(front->error, SAMPLER_ERROR_INVALID, "it matches the empty text");
        if (trigger->flags & SAMPLER_TRIGGER_MARKER) {
            pattern->before = whole;
            pattern->replayed = SPL_EMPTY;
        }
    }
    return status;
}

static sampler_status add_trigger(const spl_front_end *front, const sampler_trigger *trigger,
                                  spl_buffer *patterns)
{
    if (trigger->flags & ~(uint32_t)SAMPLER_TRIGGER_MARKER)
        return spl_fail(front->error, SAMPLER_ERROR_INVALID, "unknown flags");
    if (trigger->kind == SAMPLER_TRIGGER_TOKEN)
        return check_token_trigger(front, trigger->token);
    if (trigger->kind == SAMPLER_TRIGGER_STRING || trigger->kind == SAMPLER_TRIGGER_REGEX)
        return add_text_trigger(front, trigger, patterns);
    return spl_fail(front->error, SAMPLER_ERROR_INVALID, "unknown kind %d", (int)trigger->kind);
}

/* ---- Compiling ------------------------------------------------------------------------------ */

/* Runs the front end, adds the triggers, and links. */
static sampler_status fill_grammar(sampler_grammar *grammar, const spl_front_end *front,
                                   spl_front_end_fn *front_end, const void *input,
                                   spl_late_start *late)
{
    sampler_grammar_options options = *front->options;
    spl_compiled result = {.needed = SPL_EMPTY, .dropped = &grammar->dropped, .options = &options};
    sampler_status status = front_end(front, input, &result);
    late->reasoning = result.reasoning;
    for (size_t i = 0; status == SAMPLER_OK && i < options.trigger_count; i++) {
        status = add_trigger(front, &options.triggers[i], &late->patterns);
        if (status != SAMPLER_OK)
            spl_error_prefix(front->error, "trigger %zu: ", i);
    }
    if (status != SAMPLER_OK)
        return status;
    if (!spl_index_dropped(&grammar->dropped, front->allocator))
        return spl_fail_memory(front->error);

    spl_term roots[] = {result.start, result.needed};
    spl_link(front->terms, roots, SPL_COUNT_OF(roots));
    if (!spl_terms_ok(front->terms))
        return spl_terms_status(front->terms, front->error);
    if (roots[0] != SPL_NOTHING && roots[1] != SPL_NOTHING)
        return spl_grammar_finish(grammar, roots[0], late, &options, front->error);

    spl_front_end explaining = *front;
    explaining.is_explaining = true;
    spl_compiled unused = {.dropped = result.dropped, .options = &options};
    if (result.explain && result.explain(&explaining, input, &unused) == SAMPLER_ERROR_INVALID)
        return SAMPLER_ERROR_INVALID;
    spl_fail(front->error, SAMPLER_ERROR_INVALID, "%s", result.if_empty);
    if (result.at)
        spl_error_locate(front->error, result.text, result.at);
    return SAMPLER_ERROR_INVALID;
}

/* Not every allocation is counted as work, so a capped allocator enforces the bound on memory. */
static sampler_status fill_within_limits(sampler_grammar *grammar, spl_front_end front,
                                         spl_front_end_fn *front_end, const void *input,
                                         size_t length)
{
    spl_terms *terms = &grammar->terms;
    size_t steps = spl_min(terms->work_left, (SIZE_MAX - FREE_MEMORY) / MEMORY_A_STEP);
    if (!spl_terms_work(terms, length / TEXT_BYTES_A_STEP))
        return spl_terms_status(terms, front.error);

    spl_capped_allocator capped;
    spl_capped_allocator_init(&capped, &terms->allocator, FREE_MEMORY + MEMORY_A_STEP * steps);
    front.allocator = &capped.allocator;
    terms->allocator = capped.allocator;
    spl_late_start late = {0};
    sampler_status status = fill_grammar(grammar, &front, front_end, input, &late);
    spl_buffer_free(&late.patterns, front.allocator);
    terms->allocator = capped.source;

    if (status == SAMPLER_ERROR_NO_MEMORY && capped.has_run_out)
        return spl_fail(front.error, SAMPLER_ERROR_LIMIT,
                        "the grammar needs more memory than max_work allows");
    return status;
}

sampler_grammar *spl_compile(const sampler_vocab *vocab, spl_front_end_fn *front_end,
                             const void *input, size_t length, const sampler_grammar_options *given,
                             sampler_error *error)
{
    sampler_error unwanted;
    sampler_grammar_options options;
    error = error ? error : &unwanted;
    if (!vocab) {
        spl_fail(error, SAMPLER_ERROR_INVALID, "the vocabulary is NULL");
        return NULL;
    }
    if (spl_read_sized(&options, sizeof options, given, "options", error) != SAMPLER_OK ||
        check_options(&options, error) != SAMPLER_OK)
        return NULL;

    sampler_grammar *grammar = spl_grammar_begin(vocab, &options, length, error);
    if (!grammar)
        return NULL;

    /* A front end may recover from a failure, which the caller must then not see. */
    sampler_error failure = {0};
    spl_front_end front = {
        .terms = &grammar->terms, .vocab = vocab, .options = &options, .error = &failure};
    if (fill_within_limits(grammar, front, front_end, input, length) == SAMPLER_OK)
        return grammar;
    *error = failure;
    sampler_grammar_free(grammar);
    return NULL;
}
