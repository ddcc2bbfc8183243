/*
 * Derivatives. With D the derivative by one symbol:
 *
 *     D(h t)     =  D(h) t,  or  D(h) t | D(t)  if h is nullable
 *     D(a | b)   =  D(a) | D(b)
 *     D(x{2,5})  =  D(x) x{1,4}
 *     D(a & b)   =  D(a) & D(b), and likewise for a difference
 *     D(call)    =  D(the body of its rule)
 *
 * The terms under a D on the right are the term's *front*: the ones that read its next symbol. Each
 * kind of term says what its front is (front_at), and how to put their derivatives together
 * (join_derivatives). All else is the same for every kind, and happens in two phases:
 *
 * 1. The memo. A term's partition is the common refinement of those at its front. The memo has an
 *    empty slot for each of its classes.
 * 2. A derivative, when a symbol of a class is first read. It fills that slot, and those of the
 *    front on the way. From then on, any symbol of the class costs one look-up (spl_derive).
 *
 * node.h describes each kind of term and its operands.
 *
 * Linking has removed left recursion, so following fronts always comes to an end.
 */
#include "terms/derive.h"

#include "terms/bag.h"
#include "terms/evaluate.h"
#include "terms/free_text.h"
#include "terms/intersect.h"
#include "terms/normal_form.h"
#include "terms/unfold.h"

/* Looking at so many terms of a front takes about as long as a step of work. */
enum { PARTS_PER_WORK = 4 };

static inline bool may_skip_head(const spl_terms *terms, const spl_node *sequence)
{
    return !sequence->then.head_must_read && spl_term_has(terms, sequence->then.head, SPL_NULLABLE);
}

SPL_INLINE spl_term front_at(spl_terms *terms, spl_term term, size_t index)
{
    const spl_node *node = spl_node_of(terms, term);
    if (spl_is_folded(terms, term)) {
        if (index > 0)
            return SPL_UNKNOWN;
        return node->memo ? node->memo->unfolded : spl_unfold(terms, term);
    }
    switch (spl_node_kind(node)) {
    case SPL_TERM_THEN:
        if (index == 0)
            return node->then.head;
        return index == 1 && may_skip_head(terms, node) ? node->then.tail : SPL_UNKNOWN;
    case SPL_TERM_CHOICE:
    case SPL_TERM_FREE_TEXT:
        return index < spl_list_length(node) ? spl_list_of(terms, node)[index] : SPL_UNKNOWN;
    case SPL_TERM_WITHIN:
        if (index != 1)
            return index == 0 ? node->within.body : SPL_UNKNOWN;
        if (node->within.unit_rest != SPL_EMPTY)
            return node->within.unit_rest;
        return spl_node_of(terms, node->within.units)->repeat.body;
    case SPL_TERM_CALL:
        return index == 0 ? spl_rule_of(terms, node)->body : SPL_UNKNOWN;
    case SPL_TERM_BAG_PICK:
        if (index > 0)
            return SPL_UNKNOWN;
        return node->memo ? node->memo->unfolded : spl_pick_front(terms, node);
    case SPL_TERM_LEADING_SPACE:
        return index == 1 ? spl_term_char(terms, ' ') : spl_child_at(terms, term, index);
    case SPL_TERM_REPEAT:
    case SPL_TERM_BOTH:
    case SPL_TERM_EXCEPT:
    case SPL_TERM_THEN_RESUME:
        return spl_child_at(terms, term, index);
    case SPL_TERM_CONSTANT:
    case SPL_TERM_CHARS:
    case SPL_TERM_TOKENS: /* these read the symbol themselves */
    case SPL_TERM_MULTIPLES:
    case SPL_TERM_JUMP:
    case SPL_TERM_BAG: /* these are folded */
    case SPL_TERM_RULE:
    case SPL_TERM_BAG_ITEMS:
    case SPL_TERM_RECORD: /* these read nothing */
        break;
    }
    return SPL_UNKNOWN;
}

spl_term spl_front_at(spl_terms *terms, spl_term term, size_t index)
{
    return front_at(terms, term, index);
}

/* The head of a sequence with nothing else at its front, which most terms are. Or SPL_NOTHING. */
static spl_term sole_head(const spl_terms *terms, spl_term term)
{
    const spl_node *node = spl_node_of(terms, term);
    bool is_sole =
        node->kind == SPL_TERM_THEN && !spl_is_folded(terms, term) && !may_skip_head(terms, node);
    return is_sole ? node->then.head : SPL_NOTHING;
}

/* ---- Memos ---------------------------------------------------------------------------------- */

static spl_refinement refinement_for(spl_term_kind kind)
{
    switch (kind) {
    case SPL_TERM_BOTH:
    case SPL_TERM_WITHIN:
        return SPL_REFINE_BOTH;
    case SPL_TERM_EXCEPT:
        return SPL_REFINE_FIRST;
    case SPL_TERM_FREE_TEXT:
        return SPL_REFINE_FREE_TEXT;
    case SPL_TERM_CONSTANT:
    case SPL_TERM_CHARS:
    case SPL_TERM_TOKENS:
    case SPL_TERM_THEN:
    case SPL_TERM_CHOICE:
    case SPL_TERM_REPEAT:
    case SPL_TERM_RULE:
    case SPL_TERM_CALL:
    case SPL_TERM_MULTIPLES:
    case SPL_TERM_JUMP:
    case SPL_TERM_BAG:
    case SPL_TERM_BAG_PICK:
    case SPL_TERM_BAG_ITEMS:
    case SPL_TERM_RECORD:
    case SPL_TERM_THEN_RESUME:
    case SPL_TERM_LEADING_SPACE:
        break;
    }
    return SPL_REFINE_ANY;
}

static bool attach_memo(spl_terms *terms, spl_term term, spl_partition *partition,
                        spl_term unfolded)
{
    if (!spl_terms_ok(terms))
        return false;
    spl_memo *memo = spl_terms_remember(terms, sizeof *memo + partition->classes * sizeof term);
    if (!memo)
        return false;
    *memo = (spl_memo){.partition = partition, .unfolded = unfolded};
    memo->next[0] = SPL_NOTHING; /* class 0 leads nowhere */
    for (size_t i = 1; i < partition->classes; i++)
        memo->next[i] = SPL_UNKNOWN;
    spl_publish_pointer(&spl_node_of(terms, term)->memo, memo);
    return true;
}

static bool visit_for_memo(spl_job *job, spl_term term)
{
    spl_terms *terms = job->terms;
    spl_term_kind kind = spl_node_of(terms, term)->kind;
    if (spl_node_of(terms, term)->memo)
        return true;
    if (kind == SPL_TERM_CONSTANT || kind == SPL_TERM_CHARS || kind == SPL_TERM_TOKENS)
        return attach_memo(terms, term, spl_partition_of_terminal(terms, term), SPL_UNKNOWN);

    spl_term head = sole_head(terms, term);
    if (head != SPL_NOTHING) {
        if (!spl_node_of(terms, head)->memo)
            spl_need(job, head);
        const spl_memo *memo = spl_node_of(terms, head)->memo;
        return memo && attach_memo(terms, term, memo->partition, SPL_UNKNOWN);
    }

    size_t base = spl_scratch_top(terms);
    bool is_ready = true;
    spl_term last = SPL_UNKNOWN;
    spl_term part;
    for (size_t i = 0; (part = front_at(terms, term, i)) != SPL_UNKNOWN; i++) {
        is_ready &= spl_node_of(terms, part)->memo || spl_need(job, part);
        spl_push(terms, part);
        last = part;
    }
    if (!is_ready || !spl_terms_work(terms, (spl_scratch_top(terms) - base) / PARTS_PER_WORK)) {
        spl_scratch_cut(terms, base);
        return false;
    }
    return attach_memo(terms, term, spl_partition_refine(terms, base, refinement_for(kind)), last);
}

spl_memo *spl_memo_anew(spl_terms *terms, spl_term term)
{
    return spl_evaluate(terms, term, visit_for_memo, NULL) ? spl_node_of(terms, term)->memo : NULL;
}

/* ---- Derivatives ---------------------------------------------------------------------------- */

/* The place for the derivative. A term with a memo has one for each term at its front too. */
static spl_term *derivative_slot(const spl_terms *terms, spl_term term, unsigned symbol)
{
    spl_memo *memo = spl_node_of(terms, term)->memo;
    return &memo->next[memo->partition->class_of[symbol]];
}

/*
 * The symbol is known to lead on. After a part of a UTF-8 character, what is left is a set of
 * characters again: the part of the ranges in the block that the bytes so far select, counted from
 * the start of that block. So all blocks with the same contents, above all full ones, are one term.
 */
static spl_term derive_chars(spl_terms *terms, const spl_node *node, unsigned symbol)
{
    unsigned due = node->chars.bytes_due;
    if (symbol < 0x80 || symbol >= SPL_SYMBOL_CHARACTER || due == 1)
        return SPL_EMPTY;

    spl_utf8_lead block;
    if (due == 0) {
        spl_utf8_read_lead((uint8_t)symbol, &block);
    } else {
        block.following = due - 1;
        block.base = (symbol & 0x3F) << 6 * block.following;
        block.valid =
            (spl_range){block.base, block.base + (UINT32_C(1) << 6 * block.following) - 1};
    }
    const spl_range *ranges = spl_ranges_of(terms, node);
    size_t count = spl_list_length(node) / 2;
    size_t base = spl_scratch_top(terms);
    for (size_t i = spl_ranges_seek(ranges, count, block.valid.first);
         i < count && ranges[i].first <= block.valid.last; i++) {
        spl_push(terms, (uint32_t)spl_max(ranges[i].first, block.valid.first) - block.base);
        spl_push(terms, (uint32_t)spl_min(ranges[i].last, block.valid.last) - block.base);
    }
    return spl_intern_list(terms, SPL_TERM_CHARS, block.following, base);
}

/* The derivatives of the terms at the front lie on the scratch stack from `base` on. */
static spl_term join_derivatives(spl_terms *terms, const spl_node *node, unsigned symbol,
                                 size_t base)
{
    size_t count = spl_scratch_top(terms) - base;
    spl_term first = count > 0 ? *spl_scratch_at(terms, base) : SPL_NOTHING;
    spl_term second = count > 1 ? *spl_scratch_at(terms, base + 1) : SPL_NOTHING;

    switch (spl_node_kind(node)) {
    case SPL_TERM_CHARS:
        return derive_chars(terms, node, symbol);
    case SPL_TERM_TOKENS:
        return SPL_EMPTY;
    case SPL_TERM_THEN:
        return spl_unite_two(terms, spl_continue(terms, first, node->then.tail), second);
    case SPL_TERM_CHOICE:
        return spl_unite(terms, base);
    case SPL_TERM_REPEAT:
        return spl_continue(terms, first, spl_repeat_rest(terms, node));
    case SPL_TERM_BOTH:
    case SPL_TERM_EXCEPT:
    case SPL_TERM_WITHIN:
        return spl_if_nonempty(terms, spl_intersection_next(terms, node, first, second));
    case SPL_TERM_CALL:
    case SPL_TERM_MULTIPLES:
    case SPL_TERM_JUMP:
    case SPL_TERM_BAG:
        return first;
    case SPL_TERM_BAG_PICK:
        return spl_pick_next(terms, node, symbol);
    case SPL_TERM_FREE_TEXT:
        return spl_free_text_next(terms, node, base);
    case SPL_TERM_THEN_RESUME:
        return spl_then_resume(terms, first, node->wrapper.triggers);
    case SPL_TERM_LEADING_SPACE:
        return symbol == ' ' ? node->wrapper.inner : first;
    case SPL_TERM_CONSTANT:
    case SPL_TERM_RULE:
    case SPL_TERM_BAG_ITEMS:
    case SPL_TERM_RECORD:
        break;
    }
    return SPL_NOTHING;
}

spl_term spl_join_derivatives(spl_terms *terms, spl_term term, unsigned symbol, size_t base)
{
    spl_node node = *spl_node_of(terms, term);
    spl_term next = spl_is_folded(terms, term) ? spl_unite(terms, base)
                                               : join_derivatives(terms, &node, symbol, base);
    spl_scratch_cut(terms, base);
    return next;
}

/* These two give SPL_UNKNOWN if a part's derivative is not ready. */

static spl_term derivative_of_part(spl_job *job, spl_term part, unsigned symbol)
{
    const spl_term *next = derivative_slot(job->terms, part, symbol);
    if (*next == SPL_UNKNOWN)
        spl_need(job, part);
    return *next;
}

static spl_term derive_from_parts(spl_job *job, spl_term term, unsigned symbol)
{
    spl_terms *terms = job->terms;
    spl_term head = sole_head(terms, term);
    if (head != SPL_NOTHING) {
        spl_term rest = derivative_of_part(job, head, symbol);
        return rest == SPL_UNKNOWN ? rest
                                   : spl_continue(terms, rest, spl_node_of(terms, term)->then.tail);
    }

    size_t base = spl_scratch_top(terms);
    bool is_ready = true;
    spl_term part;
    for (size_t i = 0; (part = front_at(terms, term, i)) != SPL_UNKNOWN && spl_terms_ok(terms);
         i++) {
        spl_term rest = derivative_of_part(job, part, symbol);
        is_ready &= rest != SPL_UNKNOWN;
        spl_push(terms, rest);
    }
    if (!is_ready || !spl_terms_work(terms, (spl_scratch_top(terms) - base) / PARTS_PER_WORK)) {
        spl_scratch_cut(terms, base);
        return SPL_UNKNOWN;
    }
    return spl_join_derivatives(terms, term, symbol, base);
}

static bool visit_for_derivative(spl_job *job, spl_term term)
{
    unsigned symbol = *(const unsigned *)job->argument;
    spl_term *slot = derivative_slot(job->terms, term, symbol);
    if (*slot == SPL_UNKNOWN) {
        spl_term next = derive_from_parts(job, term, symbol);
        spl_publish_word(slot, spl_terms_ok(job->terms) ? next : SPL_UNKNOWN);
    }
    return *slot != SPL_UNKNOWN;
}

spl_term spl_derive_anew(spl_terms *terms, spl_term term, unsigned symbol)
{
    if (!spl_memo_of(terms, term) || !spl_evaluate(terms, term, visit_for_derivative, &symbol))
        return SPL_NOTHING;
    return *derivative_slot(terms, term, symbol);
}

bool spl_term_matches(spl_terms *terms, spl_term term, const char *text, size_t length)
{
    for (size_t i = 0; i < length && term != SPL_NOTHING; i++)
        term = spl_derive(terms, term, (uint8_t)text[i]);
    return spl_term_is_nullable(terms, term);
}
