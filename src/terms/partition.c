/*
 * Making partitions. A terminal's comes from its ranges. Any other term's is the coarsest partition
 * that refines those of the terms at its front: two symbols share a class only if they share one in
 * every part.
 *
 * Refining starts from a copy of the part with the most classes, and splits those by each class of
 * the other parts. A partition has both a map from symbols to classes and a bitset for each class,
 * so a split takes a few word operations for each class that it touches. The result is kept under
 * the numbers of the parts, since the same few partitions meet again and again.
 */
#include "terms/partition.h"

#include "terms/memo.h"

#include <string.h>

/* Making a partition is about this much work. */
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

static uint64_t *set_of(const spl_partition_builder *builder, size_t number)
{
    return builder->sets + number * builder->words;
}

static uint64_t symbol_bit(size_t symbol)
{
    return UINT64_C(1) << symbol % SYMBOLS_PER_WORD;
}

/* NULL on failure. Its contents are those of the last partition that was made. */
static spl_partition_builder *take_builder(spl_terms *terms)
{
    size_t symbols = SPL_SYMBOL_TOKEN + SPL_BUFFER_COUNT(&terms->token_intervals, spl_range);
    size_t words = spl_divide_up(symbols, SYMBOLS_PER_WORD);
    if (!spl_terms_work(terms, WORK_PER_PARTITION))
        return NULL;
    if (terms->partition_builder)
        return terms->partition_builder;

    /* A class for each symbol, class 0, and the two to work in. */
    size_t set_words = (symbols + 3) * words;
    size_t size =
        sizeof(spl_partition_builder) + set_words * sizeof(uint64_t) + symbols * sizeof(uint16_t);
    uint64_t *sets = spl_terms_remember(terms, size);
    if (!sets)
        return NULL;
    spl_partition_builder *builder = (spl_partition_builder *)(sets + set_words);
    *builder = (spl_partition_builder){
        symbols, words, 0, (uint16_t *)(builder + 1), sets, sets + words, sets + 2 * words};
    terms->partition_builder = builder;
    return builder;
}

static uint16_t open_class(spl_partition_builder *builder)
{
    uint64_t *set = set_of(builder, builder->classes);
    for (size_t word = 0; word < builder->words; word++)
        set[word] = 0;
    return (uint16_t)builder->classes++;
}

/* Puts every symbol into class 0. Bits past the last symbol are in it too, and stay there. */
static void clear_builder(spl_partition_builder *builder)
{
    memset(builder->class_of, 0, builder->symbols * sizeof *builder->class_of);
    memset(builder->sets, 0xFF, builder->words * sizeof *builder->sets);
    builder->classes = 1;
}

static void move_symbol(spl_partition_builder *builder, size_t symbol, uint16_t number)
{
    set_of(builder, builder->class_of[symbol])[symbol / SYMBOLS_PER_WORD] &= ~symbol_bit(symbol);
    set_of(builder, number)[symbol / SYMBOLS_PER_WORD] |= symbol_bit(symbol);
    builder->class_of[symbol] = number;
}

/* Moves some symbols of one class, which may be given as its own set, into another. */
static void move_symbols(spl_partition_builder *builder, const uint64_t *symbols, size_t from,
                         uint16_t to)
{
    for (size_t word = 0; word < builder->words; word++) {
        uint64_t bits = symbols[word];
        set_of(builder, from)[word] &= ~bits;
        set_of(builder, to)[word] |= bits;
        for (; bits; bits &= bits - 1)
            builder->class_of[word * SYMBOLS_PER_WORD + spl_lowest_bit(bits)] = to;
    }
}

/* Moves into class 0 all symbols outside the set. */
static void keep_only(spl_partition_builder *builder, const uint64_t *kept)
{
    for (size_t number = builder->classes; number-- > 1;) {
        uint64_t dropped = 0;
        uint64_t left = 0;
        for (size_t word = 0; word < builder->words; word++) {
            builder->moved[word] = set_of(builder, number)[word] & ~kept[word];
            dropped |= builder->moved[word];
            left |= set_of(builder, number)[word] & kept[word];
        }
        if (dropped)
            move_symbols(builder, builder->moved, number, 0);
        if (!left && number < --builder->classes)
            move_symbols(builder, set_of(builder, builder->classes), builder->classes,
                         (uint16_t)number);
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

static spl_partition *finish_builder(spl_terms *terms, unsigned mixed, bool is_inexact)
{
    spl_partition_builder *builder = terms->partition_builder;
    if (mixed) {
        memset(builder->rest, 0xFF, builder->words * sizeof *builder->rest);
        builder->rest[SPL_SYMBOL_CHARACTER / SYMBOLS_PER_WORD] ^= mixed;
        keep_only(builder, builder->rest);
    }
    size_t map_size = builder->symbols * sizeof *builder->class_of;
    size_t head = spl_round_up(sizeof(spl_partition) + map_size, sizeof(uint64_t));
    size_t sets_size = builder->classes * builder->words * sizeof *builder->sets;
    spl_partition *partition = spl_terms_remember(terms, head + sets_size);
    if (!partition)
        return NULL;

    *partition = (spl_partition){
        .number = terms->partition_count++,
        .classes = (uint16_t)builder->classes,
        .words = (uint16_t)builder->words,
        .is_inexact = is_inexact,
        .mixed = (uint8_t)mixed,
    };
    memcpy(partition->class_of, builder->class_of, map_size);
    partition->sets = memcpy((char *)partition + head, builder->sets, sets_size);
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

/*
 * The first bytes of a UTF-8 character select a *block* of code points. If a terminal has the whole
 * block, its derivative is just "so many more continuation bytes", so all bytes that select whole
 * blocks of one size share a class. These are the classes for 0 to 3 more bytes, or 0 if none yet.
 */
typedef struct whole_blocks {
    uint16_t classes[4];
} whole_blocks;

static void put_whole_block(spl_partition_builder *builder, whole_blocks *whole, size_t symbol,
                            unsigned following)
{
    if (whole->classes[following] == 0)
        whole->classes[following] = open_class(builder);
    move_symbol(builder, symbol, whole->classes[following]);
}

/* Byte `first_byte` + i selects block i. A block that the range only touches gets its own class. */
static void put_blocks(spl_partition_builder *builder, whole_blocks *whole, spl_range range,
                       unsigned first_byte, unsigned following)
{
    unsigned shift = 6 * following;
    for (uint32_t block = range.first >> shift; block <= range.last >> shift; block++) {
        if (range.first <= block << shift && range.last >= ((block + 1) << shift) - 1)
            put_whole_block(builder, whole, first_byte + block, following);
        else if (builder->class_of[first_byte + block] == 0)
            move_symbol(builder, first_byte + block, open_class(builder));
    }
}

/* Places the symbol for a class of characters, and returns its bit if they are mixed. */
static unsigned put_characters(spl_partition_builder *builder, whole_blocks *whole,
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
        put_whole_block(builder, whole, SPL_SYMBOL_CHARACTER + member, 0);
    return has_any && !has_all ? 1U << member : 0;
}

/* Returns the bits of the mixed classes of characters. */
static unsigned put_chars(spl_partition_builder *builder, const spl_range *ranges, size_t count,
                          unsigned due)
{
    /* For each length of UTF-8, the code points, and the first byte of a block at 0. */
    static const spl_range lengths[] = {
        {0, 0x7F}, {0x80, 0x7FF}, {0x800, 0xFFFF}, {0x10000, 0x10FFFF}};
    static const uint8_t first_bytes[] = {0, 0xC0, 0xE0, 0xF0};

    whole_blocks whole = {{0}};
    for (const spl_range *range = ranges; range < ranges + count; range++) {
        if (due > 0) {
            put_blocks(builder, &whole, *range, 0x80, due - 1);
            continue;
        }
        for (unsigned i = 0; i < SPL_COUNT_OF(lengths) && range->last >= lengths[i].first; i++) {
            spl_range part = {(uint32_t)spl_max(range->first, lengths[i].first),
                              (uint32_t)spl_min(range->last, lengths[i].last)};
            if (part.first <= part.last)
                put_blocks(builder, &whole, part, first_bytes[i], i);
        }
    }
    if (due > 0 || ranges[count - 1].last < 0x80)
        return 0;
    unsigned mixed = put_characters(builder, &whole, ranges, count, SPL_COMMON);
    return mixed | put_characters(builder, &whole, ranges, count, SPL_ODD);
}

/* An end token that a literal spells is an interval of its own. No other is read as a symbol. */
static bool is_end_token(const spl_terms *terms, spl_range interval)
{
    return interval.first == interval.last &&
           spl_vocab_piece(terms->vocab, (sampler_token)interval.first).flags & SAMPLER_PIECE_END;
}

static bool matches_interval(const spl_terms *terms, const spl_node *terminal, spl_range interval)
{
    bool is_listed =
        spl_ranges_touch(spl_ranges_of(terms, terminal), spl_list_length(terminal) / 2, interval);
    if (terminal->tokens.match == SPL_SPELT_TOKEN)
        return is_listed;
    return is_listed == (terminal->tokens.match == SPL_LISTED_TOKENS) &&
           !is_end_token(terms, interval);
}

spl_partition *spl_partition_of_terminal(spl_terms *terms, spl_term term)
{
    spl_partition_builder *builder = take_builder(terms);
    if (!builder)
        return NULL;
    clear_builder(builder);
    const spl_node *node = spl_node_of(terms, term);
    size_t count = spl_list_length(node) / 2;
    unsigned mixed = 0;

    if (node->kind == SPL_TERM_CHARS) {
        spl_terms_work(terms, count / 4);
        mixed = put_chars(builder, spl_ranges_of(terms, node), count, node->chars.bytes_due);
    } else if (node->kind == SPL_TERM_TOKENS) {
        const spl_range *intervals = terms->token_intervals.data;
        whole_blocks whole = {{0}};
        for (size_t i = 0; SPL_SYMBOL_TOKEN + i < builder->symbols; i++) {
            if (matches_interval(terms, node, intervals[i]))
                put_whole_block(builder, &whole, SPL_SYMBOL_TOKEN + i, 0);
        }
    }
    return finish_builder(terms, mixed, false);
}

/* ---- Refining ------------------------------------------------------------------------------- */

static spl_partition *partition_at(const spl_terms *terms, size_t index)
{
    return spl_node_of(terms, *spl_scratch_at(terms, index))->memo->partition;
}

/* Splits until each class lies inside the set or outside it, class 0 outside. Returns the work. */
static size_t split_classes(spl_partition_builder *builder, const uint64_t *set)
{
    size_t classes_met = 0;
    uint64_t left = 1;
    for (size_t word = 0; word < builder->words; word++)
        builder->rest[word] = set[word];
    for (; left; classes_met++) {
        size_t number = builder->class_of[lowest_symbol(builder->rest)];
        const uint64_t *old = set_of(builder, number);
        uint64_t outside = 0;
        left = 0;
        for (size_t word = 0; word < builder->words; word++) {
            builder->moved[word] = old[word] & builder->rest[word];
            outside |= old[word] & ~builder->rest[word];
            builder->rest[word] &= ~old[word];
            left |= builder->rest[word];
        }
        if (outside || number == 0)
            move_symbols(builder, builder->moved, number, open_class(builder));
    }
    return classes_met * builder->words / 16;
}

/* How many of the first parts must all lead on by a symbol, for the whole to. */
static size_t required_parts(spl_refinement how)
{
    return how == SPL_REFINE_BOTH ? 2 : how == SPL_REFINE_FIRST;
}

/* Starts from the finest part, whose symbols then need not be moved one by one. */
static const spl_partition *start_from_finest(spl_terms *terms, size_t base, size_t count)
{
    spl_partition_builder *builder = terms->partition_builder;
    if (count == 0) {
        clear_builder(builder);
        return NULL;
    }
    const spl_partition *finest = partition_at(terms, base);
    for (size_t i = 1; i < count; i++) {
        if (partition_at(terms, base + i)->classes > finest->classes)
            finest = partition_at(terms, base + i);
    }
    builder->classes = finest->classes;
    memcpy(builder->class_of, finest->class_of, builder->symbols * sizeof *builder->class_of);
    memcpy(builder->sets, finest->sets, builder->classes * builder->words * sizeof *builder->sets);
    return finest;
}

/*
 * An interval that no terminal names has text in it, which free text must read as bytes only. Read
 * as a symbol too, such a token could pass a trigger unseen. An end token is read, since it may
 * complete a trigger; if it does not, the state stays as far from complete as it was.
 */
static bool is_read_by_free_text(const spl_terms *terms, size_t symbol)
{
    if (symbol < SPL_SYMBOL_TOKEN)
        return true;
    spl_range interval =
        ((const spl_range *)terms->token_intervals.data)[symbol - SPL_SYMBOL_TOKEN];
    return spl_is_named(terms, (sampler_token)interval.first);
}

static void admit_free_text(const spl_terms *terms, spl_partition_builder *builder)
{
    uint16_t others = 0;
    memset(builder->rest, 0, builder->words * sizeof *builder->rest);
    for (size_t symbol = 0; symbol < builder->symbols; symbol++) {
        if (!is_read_by_free_text(terms, symbol))
            continue;
        builder->rest[symbol / SYMBOLS_PER_WORD] |= symbol_bit(symbol);
        if (builder->class_of[symbol] == 0) {
            others = others ? others : open_class(builder);
            move_symbol(builder, symbol, others);
        }
    }
    keep_only(builder, builder->rest);
}

static spl_partition *refine_anew(spl_terms *terms, size_t base, size_t count, spl_refinement how)
{
    spl_partition_builder *builder = take_builder(terms);
    if (!builder)
        return NULL;
    const spl_partition *finest = start_from_finest(terms, base, count);

    unsigned mixed = 0;
    bool is_inexact = how != SPL_REFINE_ANY;
    for (size_t i = 0; i < count && spl_terms_ok(terms); i++) {
        const spl_partition *part = partition_at(terms, base + i);
        for (size_t number = 1; part != finest && number < part->classes; number++)
            spl_terms_work(terms, 1 + split_classes(builder, part->sets + number * part->words));
        mixed |= part->mixed;
        is_inexact |= part->is_inexact;
    }
    if (how == SPL_REFINE_FREE_TEXT)
        admit_free_text(terms, builder);
    for (size_t i = 0; i < required_parts(how); i++) {
        for (size_t word = 0; word < builder->words; word++)
            builder->rest[word] = ~partition_at(terms, base + i)->sets[word];
        keep_only(builder, builder->rest);
    }
    return finish_builder(terms, mixed, is_inexact);
}

/* Keeps the first term of each partition that has any symbol in it. */
static size_t drop_repeated_partitions(spl_terms *terms, size_t base)
{
    size_t kept = 0;
    for (size_t i = base; i < spl_scratch_top(terms); i++) {
        spl_partition *partition = partition_at(terms, i);
        if (partition->classes > 1 && !partition->is_marked)
            *spl_scratch_at(terms, base + kept++) = *spl_scratch_at(terms, i);
        partition->is_marked = partition->classes > 1;
    }
    for (size_t i = 0; i < kept; i++)
        partition_at(terms, base + i)->is_marked = false;
    spl_scratch_cut(terms, base + kept);
    return kept;
}

static spl_partition *refine_once(spl_terms *terms, size_t base, spl_refinement how)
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
    spl_partition *partition = spl_tuple_map_get(&terms->refinements, key, count + 1);
    if (partition)
        return partition;

    partition = refine_anew(terms, base, count, how);
    return spl_terms_put(terms, &terms->refinements, key, count + 1, partition) ? partition : NULL;
}

spl_partition *spl_partition_refine(spl_terms *terms, size_t base, spl_refinement how)
{
    spl_partition *partition = spl_terms_ok(terms) ? refine_once(terms, base, how) : NULL;
    spl_scratch_cut(terms, base);
    return partition;
}
