#include "terms/partition.h"

#include "terms/memo.h"

#include <string.h>

/* Making a partition takes about as long as this many other steps. */
enum { WORK_PER_PARTITION = 8 };

enum { SYMBOLS_PER_WORD = 64 };

/* A partition in the making. Class 0 has a set here too, and is the only one that may be empty. */
typedef struct spl_partition_builder {
    size_t symbols;
    size_t words; /* in a set of symbols */
    size_t classes;
    uint16_t *class_of;
    uint64_t *rest, *moved; /* two sets to work in */
    uint64_t *sets;
} spl_partition_builder;

static uint64_t *set_of(const spl_partition_builder *draft, size_t number)
{
    return draft->sets + number * draft->words;
}

static uint64_t symbol_bit(size_t symbol)
{
    return UINT64_C(1) << symbol % SYMBOLS_PER_WORD;
}

/* NULL on failure. Its contents are those of the last partition that was made. */
static spl_partition_builder *take_draft(spl_terms *terms)
{
    size_t symbols = SPL_SYMBOL_TOKEN + terms->token_intervals.size / sizeof(spl_range);
    size_t words = spl_divide_up(symbols, SYMBOLS_PER_WORD);
    if (!spl_terms_work(terms, WORK_PER_PARTITION))
        return NULL;
    if (terms->draft)
        return terms->draft;

    /* A class for each symbol, class 0, and the two to work in. */
    size_t set_words = (symbols + 3) * words;
    size_t size =
        sizeof(spl_partition_builder) + set_words * sizeof(uint64_t) + symbols * sizeof(uint16_t);
    uint64_t *sets = spl_terms_remember(terms, size);
    if (!sets)
        return NULL;
    spl_partition_builder *draft = (spl_partition_builder *)(sets + set_words);
    *draft = (spl_partition_builder){
        symbols, words, 0, (uint16_t *)(draft + 1), sets, sets + words, sets + 2 * words};
    terms->draft = draft;
    return draft;
}

static uint16_t open_class(spl_partition_builder *draft)
{
    uint64_t *set = set_of(draft, draft->classes);
    for (size_t word = 0; word < draft->words; word++)
        set[word] = 0;
    return (uint16_t)draft->classes++;
}

/* Puts every symbol into class 0. Bits past the last symbol are in it too, and stay there. */
static void clear_draft(spl_partition_builder *draft)
{
    memset(draft->class_of, 0, draft->symbols * sizeof *draft->class_of);
    memset(draft->sets, 0xFF, draft->words * sizeof *draft->sets);
    draft->classes = 1;
}

static void move_symbol(spl_partition_builder *draft, size_t symbol, uint16_t number)
{
    set_of(draft, draft->class_of[symbol])[symbol / SYMBOLS_PER_WORD] &= ~symbol_bit(symbol);
    set_of(draft, number)[symbol / SYMBOLS_PER_WORD] |= symbol_bit(symbol);
    draft->class_of[symbol] = number;
}

/* Moves some symbols of one class, which may be given as its own set, into another. */
static void move_symbols(spl_partition_builder *draft, const uint64_t *symbols, size_t from,
                         uint16_t to)
{
    for (size_t word = 0; word < draft->words; word++) {
        uint64_t bits = symbols[word];
        set_of(draft, from)[word] &= ~bits;
        set_of(draft, to)[word] |= bits;
        for (; bits; bits &= bits - 1)
            draft->class_of[word * SYMBOLS_PER_WORD + spl_lowest_bit(bits)] = to;
    }
}

/* Moves into class 0 all symbols outside the set. */
static void keep_only(spl_partition_builder *draft, const uint64_t *kept)
{
    for (size_t number = draft->classes; number-- > 1;) {
        uint64_t dropped = 0;
        uint64_t left = 0;
        for (size_t word = 0; word < draft->words; word++) {
            draft->moved[word] = set_of(draft, number)[word] & ~kept[word];
            dropped |= draft->moved[word];
            left |= set_of(draft, number)[word] & kept[word];
        }
        if (dropped)
            move_symbols(draft, draft->moved, number, 0);
        if (!left && number < --draft->classes)
            move_symbols(draft, set_of(draft, draft->classes), draft->classes, (uint16_t)number);
    }
}

/* The characters among a set of symbols. */
static spl_charset members_of(const uint64_t *set)
{
    uint64_t beyond_ascii = set[SPL_SYMBOL_CHARACTER / SYMBOLS_PER_WORD] & SPL_NOT_ASCII;
    return (spl_charset){(set[0] & ~(uint64_t)SPL_NOT_ASCII) | beyond_ascii, set[1]};
}

static void describe_start(spl_partition *partition)
{
    const uint64_t *dead = partition->sets;
    bool has_lead_byte = ~dead[3] != 0;
    partition->first = spl_charset_complement(members_of(dead));
    partition->first.low |= has_lead_byte ? SPL_NOT_ASCII : 0;
    partition->is_wide = spl_charset_score(partition->first) >= SPL_MIN_SLICE_SCORE;
    partition->is_plain = !has_lead_byte && ~dead[2] == 0 && (~dead[0] & SPL_NOT_ASCII) == 0;
}

static const spl_partition *finish_draft(spl_terms *terms, unsigned mixed, bool is_inexact)
{
    spl_partition_builder *draft = terms->draft;
    if (mixed) {
        memset(draft->rest, 0xFF, draft->words * sizeof *draft->rest);
        draft->rest[SPL_SYMBOL_CHARACTER / SYMBOLS_PER_WORD] ^= mixed;
        keep_only(draft, draft->rest);
    }
    size_t map_size = draft->symbols * sizeof *draft->class_of;
    size_t head = spl_round_up(sizeof(spl_partition) + map_size, sizeof(uint64_t));
    size_t sets_size = draft->classes * draft->words * sizeof *draft->sets;
    spl_partition *partition = spl_terms_remember(terms, head + sets_size);
    if (!partition)
        return NULL;

    *partition = (spl_partition){
        .number = terms->partition_count++,
        .classes = (uint16_t)draft->classes,
        .words = (uint16_t)draft->words,
        .is_inexact = is_inexact,
        .mixed = (uint8_t)mixed,
    };
    memcpy(partition->class_of, draft->class_of, map_size);
    partition->sets = memcpy((char *)partition + head, draft->sets, sets_size);
    describe_start(partition);
    return partition;
}

spl_charset spl_class_members(const spl_partition *partition, size_t number)
{
    return members_of(partition->sets + number * partition->words);
}

static unsigned lowest_symbol(const uint64_t *set)
{
    unsigned word = 0;
    while (set[word] == 0)
        word++;
    return word * SYMBOLS_PER_WORD + spl_lowest_bit(set[word]);
}

unsigned spl_class_example(const spl_partition *partition, size_t number)
{
    return lowest_symbol(partition->sets + number * partition->words);
}

bool spl_class_is_one_byte(const spl_partition *partition, size_t number)
{
    const uint64_t *set = partition->sets + number * partition->words;
    unsigned size = 0;
    for (size_t word = 0; word < partition->words; word++)
        size += spl_popcount(set[word]);
    return size == 1 && lowest_symbol(set) <= UINT8_MAX;
}

/* ---- Terminals ------------------------------------------------------------------------------ */

/* For the symbols after which any 0 to 3 continuation bytes will do: their class, or 0 so far. */
typedef struct whole_blocks {
    uint16_t classes[4];
} whole_blocks;

static void put_whole_block(spl_partition_builder *draft, whole_blocks *whole, size_t symbol,
                            unsigned following)
{
    if (whole->classes[following] == 0)
        whole->classes[following] = open_class(draft);
    move_symbol(draft, symbol, whole->classes[following]);
}

/* The bytes from `first_byte` on stand for the blocks of code points from 0 on. */
static void put_blocks(spl_partition_builder *draft, whole_blocks *whole, spl_range range,
                       unsigned first_byte, unsigned following)
{
    unsigned shift = 6 * following;
    for (uint32_t block = range.first >> shift; block <= range.last >> shift; block++) {
        if (range.first <= block << shift && range.last >= ((block + 1) << shift) - 1)
            put_whole_block(draft, whole, first_byte + block, following);
        else if (draft->class_of[first_byte + block] == 0)
            move_symbol(draft, first_byte + block, open_class(draft));
    }
}

/* Places the symbol for a class of characters, and returns its bit if they are mixed. */
static unsigned put_characters(spl_partition_builder *draft, whole_blocks *whole,
                               const spl_range *ranges, size_t count, unsigned member)
{
    const spl_range *parts = member == SPL_ODD ? spl_odd_characters : spl_common_characters;
    size_t part_count = member == SPL_ODD ? SPL_ODD_RANGES : SPL_COMMON_RANGES;
    bool has_any = false;
    bool has_all = true;
    for (size_t i = 0; i < part_count; i++) {
        has_any |= spl_ranges_touch(ranges, count, parts[i]);
        has_all &= spl_ranges_cover(ranges, count, parts[i]);
    }
    if (has_all)
        put_whole_block(draft, whole, SPL_SYMBOL_CHARACTER + member, 0);
    return has_any && !has_all ? 1U << member : 0;
}

/* Returns the bits of the mixed classes of characters. */
static unsigned put_chars(spl_partition_builder *draft, const spl_range *ranges, size_t count,
                          unsigned due)
{
    /* For each length of UTF-8, the code points, and the first byte of a block at 0. */
    static const spl_range lengths[] = {
        {0, 0x7F}, {0x80, 0x7FF}, {0x800, 0xFFFF}, {0x10000, 0x10FFFF}};
    static const uint8_t first_bytes[] = {0, 0xC0, 0xE0, 0xF0};

    whole_blocks whole = {{0}};
    for (const spl_range *range = ranges; range < ranges + count; range++) {
        if (due > 0) {
            put_blocks(draft, &whole, *range, 0x80, due - 1);
            continue;
        }
        for (unsigned i = 0; i < SPL_COUNT_OF(lengths) && range->last >= lengths[i].first; i++) {
            spl_range part = {(uint32_t)spl_max(range->first, lengths[i].first),
                              (uint32_t)spl_min(range->last, lengths[i].last)};
            if (part.first <= part.last)
                put_blocks(draft, &whole, part, first_bytes[i], i);
        }
    }
    if (due > 0 || ranges[count - 1].last < 0x80)
        return 0;
    unsigned mixed = put_characters(draft, &whole, ranges, count, SPL_COMMON);
    return mixed | put_characters(draft, &whole, ranges, count, SPL_ODD);
}

const spl_partition *spl_partition_of_terminal(spl_terms *terms, spl_term term)
{
    spl_partition_builder *draft = take_draft(terms);
    if (!draft)
        return NULL;
    clear_draft(draft);
    const spl_node *node = spl_node_of(terms, term);
    size_t count = spl_list_length(node) / 2;
    unsigned mixed = 0;

    if (node->kind == SPL_TERM_CHARS) {
        spl_terms_work(terms, count / 4);
        mixed = put_chars(draft, spl_ranges_of(terms, node), count, node->chars.bytes_due);
    } else if (node->kind == SPL_TERM_TOKENS) {
        const spl_range *intervals = terms->token_intervals.data;
        whole_blocks whole = {{0}};
        for (size_t i = 0; SPL_SYMBOL_TOKEN + i < draft->symbols; i++) {
            if (spl_ranges_touch(spl_ranges_of(terms, node), count, intervals[i]) !=
                node->tokens.is_negated)
                put_whole_block(draft, &whole, SPL_SYMBOL_TOKEN + i, 0);
        }
    }
    return finish_draft(terms, mixed, false);
}

/* ---- Refining ------------------------------------------------------------------------------- */

static const spl_partition *partition_at(const spl_terms *terms, size_t index)
{
    return spl_node_of(terms, *spl_scratch_at(terms, index))->memo->partition;
}

/* Afterwards each class lies inside the set or outside it, and class 0 outside. Returns the work.
 */
static size_t split_classes(spl_partition_builder *draft, const uint64_t *set)
{
    size_t classes_met = 0;
    uint64_t left = 1;
    for (size_t word = 0; word < draft->words; word++)
        draft->rest[word] = set[word];
    for (; left; classes_met++) {
        size_t number = draft->class_of[lowest_symbol(draft->rest)];
        const uint64_t *old = set_of(draft, number);
        uint64_t outside = 0;
        left = 0;
        for (size_t word = 0; word < draft->words; word++) {
            draft->moved[word] = old[word] & draft->rest[word];
            outside |= old[word] & ~draft->rest[word];
            draft->rest[word] &= ~old[word];
            left |= draft->rest[word];
        }
        if (outside || number == 0)
            move_symbols(draft, draft->moved, number, open_class(draft));
    }
    return classes_met * draft->words / 16;
}

static size_t required_parts(spl_refinement how)
{
    return how == SPL_REFINE_BOTH ? 2 : how == SPL_REFINE_FIRST;
}

/* Starts from the finest part, whose symbols then need not be moved one by one. */
static const spl_partition *start_from_finest(spl_terms *terms, size_t base, size_t count)
{
    spl_partition_builder *draft = terms->draft;
    if (count == 0) {
        clear_draft(draft);
        return NULL;
    }
    const spl_partition *finest = partition_at(terms, base);
    for (size_t i = 1; i < count; i++) {
        if (partition_at(terms, base + i)->classes > finest->classes)
            finest = partition_at(terms, base + i);
    }
    draft->classes = finest->classes;
    memcpy(draft->class_of, finest->class_of, draft->symbols * sizeof *draft->class_of);
    memcpy(draft->sets, finest->sets, draft->classes * draft->words * sizeof *draft->sets);
    return finest;
}

static void admit_all_text(spl_partition_builder *draft)
{
    uint16_t others = 0;
    for (size_t symbol = 0; symbol < SPL_SYMBOL_TOKEN; symbol++) {
        if (draft->class_of[symbol] != 0)
            continue;
        others = others ? others : open_class(draft);
        move_symbol(draft, symbol, others);
    }
}

static const spl_partition *refine_anew(spl_terms *terms, size_t base, size_t count,
                                        spl_refinement how)
{
    spl_partition_builder *draft = take_draft(terms);
    if (!draft)
        return NULL;
    const spl_partition *finest = start_from_finest(terms, base, count);

    unsigned mixed = 0;
    bool is_inexact = how != SPL_REFINE_ANY;
    for (size_t i = 0; i < count && spl_terms_ok(terms); i++) {
        const spl_partition *part = partition_at(terms, base + i);
        for (size_t number = 1; part != finest && number < part->classes; number++)
            spl_terms_work(terms, 1 + split_classes(draft, part->sets + number * part->words));
        mixed |= part->mixed;
        is_inexact |= part->is_inexact;
    }
    if (how == SPL_REFINE_ALL_TEXT)
        admit_all_text(draft);
    for (size_t i = 0; i < required_parts(how); i++) {
        for (size_t word = 0; word < draft->words; word++)
            draft->rest[word] = ~partition_at(terms, base + i)->sets[word];
        keep_only(draft, draft->rest);
    }
    return finish_draft(terms, mixed, is_inexact);
}

/* Keeps the first term of each partition that has any symbol in it. */
static size_t drop_repeated_partitions(spl_terms *terms, size_t base)
{
    size_t kept = 0;
    for (size_t i = base; i < spl_scratch_top(terms); i++) {
        spl_partition *partition = (spl_partition *)partition_at(terms, i);
        if (partition->classes > 1 && !partition->is_marked)
            *spl_scratch_at(terms, base + kept++) = *spl_scratch_at(terms, i);
        partition->is_marked = partition->classes > 1;
    }
    for (size_t i = 0; i < kept; i++)
        ((spl_partition *)partition_at(terms, base + i))->is_marked = false;
    spl_scratch_cut(terms, base + kept);
    return kept;
}

static const spl_partition *refine_once(spl_terms *terms, size_t base, spl_refinement how)
{
    size_t count = spl_scratch_top(terms) - base;
    if (count > 1 && !required_parts(how))
        count = drop_repeated_partitions(terms, base);
    if (count == 1 && how == SPL_REFINE_ANY)
        return partition_at(terms, base);

    for (size_t i = 0; i < count; i++)
        spl_push(terms, partition_at(terms, base + i)->number);
    spl_push(terms, how);
    if (!spl_terms_ok(terms))
        return NULL;
    uint32_t *key = spl_scratch_at(terms, base + count);
    if (!required_parts(how))
        spl_sort_tuples(key, count, 1);
    const spl_partition *partition = spl_tuple_map_get(&terms->refinements, key, count + 1);
    if (partition)
        return partition;

    partition = refine_anew(terms, base, count, how);
    return spl_terms_put(terms, &terms->refinements, key, count + 1, partition) ? partition : NULL;
}

const spl_partition *spl_partition_refine(spl_terms *terms, size_t base, spl_refinement how)
{
    const spl_partition *partition = spl_terms_ok(terms) ? refine_once(terms, base, how) : NULL;
    spl_scratch_cut(terms, base);
    return partition;
}
