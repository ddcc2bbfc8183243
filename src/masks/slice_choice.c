/*
 * Choosing the slices for a state.
 *
 * Algorithm
 *
 * A slice is "one character of `first`, then a run of `loop`". The two sets are apart because a
 * state often enters its loop only with its first character. So the state is derived by each class
 * of its partition, and loop.c is asked for the loop of the result. Classes that lead to the same
 * loop, of the same length, make one choice.
 *
 * For `[a-z_][a-z0-9_]*` there is one choice, with first = [a-z_] and loop = [a-z0-9_]. For
 * `[a-z]{0,8}`, both sets are [a-z], and the length is 7.
 *
 * Each choice also has the exits of all the states that its first characters lead to.
 *
 * Optimisations
 *
 * - A choice whose first characters spell few tokens is dropped, as are those past the first
 *   SPL_MAX_SLICE_CHOICES. The walk finds their tokens.
 * - If all first characters lead to one state, and every character of the loop leads from there
 *   back to it, that state is the choice's fixed point. The walk can then use merged suffixes.
 */
#include "masks/slice_choice.h"

#include "masks/loop.h"
#include "terms/derive.h"

/* Its `first` is empty if the class leads to no loop. */
static spl_slice_choice choice_of_class(spl_terms *terms, spl_term state, size_t number)
{
    const spl_partition *partition = spl_node_of(terms, state)->memo->partition;
    spl_charset members = spl_class_members(partition, number);
    if (spl_charset_is_empty(members))
        return (spl_slice_choice){.length = 0};
    spl_term next = spl_derive(terms, state, spl_class_example(partition, number));
    const spl_loop *loop = spl_loop_of(terms, next);
    if (loop)
        return (spl_slice_choice){.first = members,
                                  .loop = loop->characters,
                                  .length = spl_min(loop->length, SPL_SLICE_DEPTH)};

    /*
     * There is no loop, but single characters beyond ASCII spell thousands of tokens. If only ASCII
     * can follow one, they make a loop of length 0: the slice is limited to the first character.
     */
    const spl_memo *after = spl_node_of(terms, next)->memo;
    if (next == SPL_NOTHING || !after || !after->partition->is_plain ||
        !spl_charset_has(members, SPL_COMMON))
        return (spl_slice_choice){.length = 0};
    spl_charset beyond_ascii = {members.low & SPL_NOT_ASCII, 0};
    return (spl_slice_choice){.first = beyond_ascii, .loop = beyond_ascii};
}

static size_t collect_choices(spl_terms *terms, spl_term state, spl_slice_choice *choices)
{
    size_t classes = spl_node_of(terms, state)->memo->partition->classes;
    size_t count = 0;
    for (size_t number = 1; number < classes; number++) {
        spl_slice_choice fresh = choice_of_class(terms, state, number);
        if (spl_charset_is_empty(fresh.first))
            continue;
        spl_slice_choice *choice = choices;
        while (choice < choices + count &&
               !(choice->length == fresh.length && spl_charset_equal(choice->loop, fresh.loop)))
            choice++;
        if (choice < choices + count)
            choice->first = spl_charset_or(choice->first, fresh.first);
        else if (count < SPL_MAX_SLICE_CHOICES)
            choices[count++] = fresh;
    }
    return count;
}

static spl_buckets exits_of_choice(spl_terms *terms, spl_term state, const spl_slice_choice *choice)
{
    /*
     * No charset tells of irregular bytes, so those exits are always walked. And an odd character
     * may begin like a common one, and leave the slice at a later byte. If it is the first
     * character, the exits of the states after that say nothing about it.
     */
    spl_buckets exits = spl_bucket_bit(SPL_IRREGULAR);
    if (spl_charset_has(choice->first, SPL_COMMON))
        exits |= spl_bucket_bit(SPL_ODD);

    const spl_partition *partition = spl_node_of(terms, state)->memo->partition;
    for (size_t i = 1; i < partition->classes && spl_terms_ok(terms); i++) {
        if (spl_charsets_meet(spl_class_members(partition, i), choice->first))
            exits |= spl_loop_exits(terms, spl_node_of(terms, state)->memo->next[i], choice->loop);
    }
    return exits;
}

/* The one state that all these characters lead to, or SPL_NOTHING. */
static spl_term sole_successor(spl_terms *terms, spl_term state, spl_charset characters)
{
    const spl_partition *partition = spl_node_of(terms, state)->memo->partition;
    spl_term sole = SPL_NOTHING;
    for (size_t i = 1; i < partition->classes; i++) {
        spl_charset members = spl_class_members(partition, i);
        if (!spl_charsets_meet(members, characters))
            continue;
        spl_term next = spl_derive(terms, state, spl_class_example(partition, i));
        if (next == SPL_NOTHING || (sole != SPL_NOTHING && next != sole))
            return SPL_NOTHING;
        sole = next;
        characters = spl_charset_without(characters, members);
    }
    return spl_charset_is_empty(characters) ? sole : SPL_NOTHING;
}

/*
 * A slice tests one byte against `first` and all later ones against `loop`, even those that finish
 * the first character. So if that can lie beyond ASCII, both sets are cut to what they share there.
 * Odd characters cannot be had without common ones: see keep_loop in loop.c.
 */
static void agree_beyond_ascii(spl_slice_choice *choice)
{
    uint64_t ascii = ~(uint64_t)SPL_NOT_ASCII;
    if (spl_charset_has(choice->first, SPL_COMMON)) {
        choice->loop.low &= choice->first.low | ascii;
        choice->first.low &= choice->loop.low | ascii;
    } else {
        choice->first.low &= ascii;
    }
}

size_t spl_choose_slices(spl_terms *terms, spl_term state,
                         spl_slice_choice choices[SPL_MAX_SLICE_CHOICES])
{
    /* All that follows goes through the classes a few times, though their derivatives are known. */
    if (!spl_terms_work(terms, spl_node_of(terms, state)->memo->partition->classes))
        return 0;
    size_t count = collect_choices(terms, state, choices);
    size_t kept = 0;
    for (size_t i = 0; i < count && spl_terms_ok(terms); i++) {
        spl_slice_choice choice = choices[i];
        agree_beyond_ascii(&choice);
        if (spl_charset_score(choice.first) < SPL_MIN_SLICE_SCORE)
            continue;
        choice.exits = exits_of_choice(terms, state, &choice);
        spl_term next = sole_successor(terms, state, choice.first);
        bool is_fixed = next != SPL_NOTHING && sole_successor(terms, next, choice.loop) == next;
        choice.fixed_point = is_fixed ? next : SPL_NOTHING;
        choices[kept++] = choice;
    }
    return spl_terms_ok(terms) ? kept : 0;
}
