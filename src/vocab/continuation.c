/*
 * A tokenizer cuts a text by what stands before it, so it is shown the text behind a *lead-in*. Its
 * answer is not trusted. The tokens are matched with the text from the end backwards, and count
 * only if one of them starts just where the text does. Whatever lies before that, be it the lead-in
 * or a space or start token of the tokenizer's own, need not be understood.
 */
#include "vocab/continuation.h"

#include "base/text.h"
#include "base/unicode.h"

enum { MAX_SHOWN_BYTES = SPL_TAIL_BYTES + SPL_CONTINUATION_BYTES, MAX_ADDED_TOKENS = 8 };

static size_t take_longest_tokens(const sampler_vocab *vocab, sampler_text text,
                                  sampler_token *tokens)
{
    size_t count = 0;
    while (text.length > 0) {
        sampler_token longest = SAMPLER_NO_TOKEN;
        const spl_trie_node *node = spl_vocab_root(vocab);
        for (size_t i = 0; i < text.length && (node = spl_trie_child(node, (uint8_t)text.bytes[i]));
             i++)
            longest = node->token != SAMPLER_NO_TOKEN ? node->token : longest;
        if (longest == SAMPLER_NO_TOKEN)
            break;
        tokens[count++] = longest;
        text = spl_text_from(text, spl_token_text(vocab, longest).length);
    }
    return count;
}

static bool ends_with(sampler_text text, sampler_text end)
{
    return end.length <= text.length &&
           spl_texts_equal(spl_text_from(text, text.length - end.length), end);
}

/* The index of the token at which the text starts, or `count` if the tokens do not spell it. */
static size_t find_start(const sampler_vocab *vocab, const sampler_token *tokens, size_t count,
                         sampler_text text)
{
    sampler_text unmatched = text;
    for (size_t i = count; i-- > 0;) {
        sampler_text spelling = spl_token_text(vocab, tokens[i]);
        bool may_be_added = unmatched.length == text.length && !spl_token_is_text(vocab, tokens[i]);
        if (ends_with(unmatched, spelling))
            unmatched.length -= spelling.length;
        else if (!may_be_added)
            break;
        if (unmatched.length == 0)
            return i;
    }
    return count;
}

static size_t tokenize_behind(const sampler_vocab *vocab, spl_tokenizer tokenizer,
                              sampler_text lead_in, sampler_text text, sampler_token *tokens)
{
    char bytes[MAX_SHOWN_BYTES];
    memcpy(bytes, lead_in.bytes, lead_in.length);
    memcpy(bytes + lead_in.length, text.bytes, text.length);
    sampler_text shown = {bytes, spl_utf8_valid_length(bytes, lead_in.length + text.length)};
    if (shown.length <= lead_in.length)
        return 0;

    sampler_token answer[MAX_SHOWN_BYTES + MAX_ADDED_TOKENS];
    size_t answered = tokenizer.tokenize(tokenizer.context, shown, answer, SPL_COUNT_OF(answer));
    if (answered > SPL_COUNT_OF(answer))
        return 0;

    /* Forced bytes are text, even where they spell a special token. */
    size_t count = 0;
    for (size_t i = find_start(vocab, answer, answered, spl_text_from(shown, lead_in.length));
         i < answered && spl_token_is_text(vocab, answer[i]); i++)
        tokens[count++] = answer[i];
    return count;
}

size_t spl_tokenize_continuation(const sampler_vocab *vocab, spl_tokenizer tokenizer,
                                 const spl_tail *before, sampler_text text, sampler_token *tokens)
{
    if (!tokenizer.tokenize)
        return take_longest_tokens(vocab, text, tokens);

    /*
     * The true lead-in fails if the model ended a token where the tokenizer would not. None at all
     * fails if the tokenizer joins a space to the first word, and a line break keeps that away.
     */
    const sampler_text lead_ins[] = {spl_tail_text(before), spl_text_of(""), spl_text_of("\n")};
    size_t count = 0;
    for (size_t i = before->length > 0 ? 0 : 1; i < SPL_COUNT_OF(lead_ins) && count == 0; i++)
        count = tokenize_behind(vocab, tokenizer, lead_ins[i], text, tokens);
    return count;
}
