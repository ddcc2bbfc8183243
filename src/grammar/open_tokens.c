/*
 * A byte near the end of a text is *open* if some token could start there, run past the end, and
 * still fit the grammar. The tokenizer might choose that token once it sees what follows. So the
 * token that holds the first open byte is open, and so are all after it.
 *
 * With the tokens `user`, `Id` and `userId`, the text `user` is open if `Id` may follow.
 */
#include "grammar/open_tokens.h"

#include "base/text.h"
#include "terms/derive.h"
#include "vocab/tail.h"

/* Bounds the recursion. A token that fits for so many bytes is taken to fit. */
enum { MAX_BYTES_PAST_END = 32 };

/* Whether the state can read the rest of some token below the node. */
static bool fits_below(spl_terms *terms, spl_term state, const spl_trie_node *node, size_t depth)
{
    if (!spl_terms_work(terms, 1 + node->child_count / 8U))
        return false;
    for (size_t i = 0; i < node->child_count; i++) {
        const spl_trie_node *child = &node->children[i];
        spl_term next = spl_derive(terms, state, child->byte);
        if (next != SPL_NOTHING &&
            (child->token != SAMPLER_NO_TOKEN || depth == MAX_BYTES_PAST_END ||
             fits_below(terms, next, child, depth + 1)))
            return true;
    }
    return false;
}

static bool starts_longer_token(const sampler_vocab *vocab, spl_terms *terms, spl_term state,
                                sampler_text end)
{
    const spl_trie_node *node = spl_vocab_root(vocab);
    for (size_t i = 0; node && i < end.length; i++)
        node = spl_trie_child(node, (uint8_t)end.bytes[i]);
    return node && node->child_count > 0 && (!terms || fits_below(terms, state, node, 1));
}

size_t spl_count_open_tokens(const sampler_vocab *vocab, spl_terms *terms, spl_term state,
                             sampler_text text, const sampler_token *tokens, size_t count)
{
    size_t open = 0;
    size_t at = text.length;
    for (size_t back = 1; back <= spl_min(count, SPL_TAIL_TOKENS); back++) {
        size_t start = at - spl_token_text(vocab, tokens[count - back]).length;
        while (at > start && open < back) {
            if (starts_longer_token(vocab, terms, state, spl_text_from(text, --at)))
                open = back;
        }
        at = start;
    }
    return open;
}
