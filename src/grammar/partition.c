#include "grammar/partition.h"

#include <string.h>

/* Making a partition takes about as long as this many other steps. */
enum { WORK_PER_PARTITION = 16 };

/* Scratch arrays with an entry for each symbol or label. A label is a class with any number. */
typedef struct spl_refiner {
    size_t symbols;
    uint16_t *label_of;
    uint16_t *renamed;
    uint16_t *sizes;
    uint16_t *spare_labels;
    uint16_t *touched;
} spl_refiner;

/* Gives the refiner with every symbol under label 0. */
static spl_refiner *start_labels(spl_terms *terms)
{
    size_t symbols = SPL_SYMBOL_TOKEN + terms->token_intervals.size / sizeof(spl_range);
    if (!spl_terms_work(terms, WORK_PER_PARTITION * (symbols / SPL_SYMBOL_TOKEN)))
        return NULL;
    if (!terms->refiner) {
        /* While a class splits, it and its parts are all labels, and one more is class 0. */
        size_t labels = 2 * symbols + 1;
        spl_refiner *r = spl_terms_remember(terms, sizeof *r + 5 * labels * sizeof(uint16_t));
        if (!r)
            return NULL;
        uint16_t *a = memset(r + 1, 0, 5 * labels * sizeof *a);
        *r = (spl_refiner){symbols, a, a + labels, a + 2 * labels, a + 3 * labels, a + 4 * labels};
        terms->refiner = r;
    }
    memset(terms->refiner->label_of, 0, symbols * sizeof(uint16_t));
    return terms->refiner;
}

static unsigned member_of_symbol(unsigned symbol)
{
    if (symbol >= SPL_SYMBOL_CHARACTER && symbol < SPL_SYMBOL_TOKEN)
        return symbol - SPL_SYMBOL_CHARACTER;
    return symbol > SPL_ODD && symbol < 0x80 ? symbol : SPL_IRREGULAR;
}

/* Numbers the labels from 1, counts their symbols, and lists those in `touched`. */
static size_t number_labels(spl_refiner *r, size_t *live)
{
    size_t classes = 1;
    *live = 0;
    for (size_t symbol = 0; symbol < r->symbols; symbol++) {
        r->touched[*live] = (uint16_t)symbol;
        *live += r->label_of[symbol] != 0;
    }
    for (size_t i = 0; i < *live; i++) {
        uint16_t *number = &r->renamed[r->label_of[r->touched[i]]];
        if (*number == 0) {
            r->sizes[classes] = 0;
            *number = (uint16_t)classes++;
        }
        r->sizes[*number]++;
    }
    return classes;
}

static void place_symbols(spl_refiner *r, size_t live, spl_partition *partition,
                          spl_charset *members, uint16_t *by_class, uint16_t *class_end)
{
    for (size_t number = 2; number < partition->classes; number++)
        class_end[number] = (uint16_t)(class_end[number - 1] + r->sizes[number - 1]);

    for (size_t i = 0; i < live; i++) {
        uint16_t symbol = r->touched[i];
        uint16_t number = r->renamed[r->label_of[symbol]];
        unsigned member = member_of_symbol(symbol);
        partition->class_of[symbol] = number;
        by_class[class_end[number]++] = symbol;
        if (member != SPL_IRREGULAR)
            spl_charset_add(&members[number], member);
        else if (symbol >= 0xC0 && symbol < SPL_SYMBOL_CHARACTER)
            partition->first.low |= SPL_NOT_ASCII;
    }
    for (size_t number = 1; number < partition->classes; number++)
        partition->first = spl_charset_or(partition->first, members[number]);
}

/* Turns the labels into a partition. */
static const spl_partition *finish_labels(spl_terms *terms, unsigned mixed, bool is_inexact)
{
    spl_refiner *r = terms->refiner;
    for (unsigned member = SPL_COMMON; member <= SPL_ODD; member++) {
        if (mixed >> member & 1)
            r->label_of[SPL_SYMBOL_CHARACTER + member] = 0;
    }
    size_t live;
    size_t classes = number_labels(r, &live);

    size_t head = sizeof(spl_partition) + (r->symbols + live + classes) * sizeof(uint16_t);
    head = spl_round_up(head, sizeof(uint64_t));
    size_t size = head + classes * sizeof(spl_charset);
    spl_partition *partition = spl_terms_remember(terms, size);
    if (partition) {
        memset(partition, 0, size);
        spl_charset *members = (spl_charset *)((char *)partition + head);
        uint16_t *by_class = partition->class_of + r->symbols;
        partition->number = terms->partition_count++;
        partition->classes = (uint16_t)classes;
        partition->is_inexact = is_inexact;
        partition->mixed = (uint8_t)mixed;
        partition->members = members;
        partition->by_class = by_class;
        partition->class_end = by_class + live;
        place_symbols(r, live, partition, members, by_class, by_class + live);
    }
    for (size_t i = 0; i < live; i++)
        r->renamed[r->label_of[r->touched[i]]] = 0;
    return partition;
}

/* ---- Terminals ------------------------------------------------------------------------------ */

/* Labels 1 to 4 are for bytes after which any 0 to 3 continuation bytes will do. */
enum { FIRST_PARTIAL_LABEL = 5 };

static uint16_t label_for_block(const spl_range *ranges, size_t count, uint32_t first,
                                unsigned following, uint16_t *next_label)
{
    spl_range block = {first, first + (UINT32_C(1) << 6 * following) - 1};
    if (spl_ranges_cover(ranges, count, block))
        return (uint16_t)(1 + following);
    return spl_ranges_touch(ranges, count, block) ? (*next_label)++ : 0;
}

/* Labels the symbol for a class of characters, and returns its bit if they are mixed. */
static unsigned label_characters(spl_refiner *r, const spl_range *ranges, size_t count,
                                 unsigned member, const spl_range *parts, size_t part_count)
{
    bool has_any = false;
    bool has_all = true;
    for (size_t i = 0; i < part_count; i++) {
        has_any |= spl_ranges_touch(ranges, count, parts[i]);
        has_all &= spl_ranges_cover(ranges, count, parts[i]);
    }
    r->label_of[SPL_SYMBOL_CHARACTER + member] = has_all;
    return has_any && !has_all ? 1U << member : 0;
}

static unsigned label_chars(spl_refiner *r, const spl_range *ranges, size_t count, unsigned due)
{
    uint16_t next_label = FIRST_PARTIAL_LABEL;
    if (due > 0) {
        for (uint32_t bits = 0; bits < 64; bits++)
            r->label_of[0x80 + bits] =
                label_for_block(ranges, count, bits << 6 * (due - 1), due - 1, &next_label);
        return 0;
    }
    for (size_t i = 0; i < count; i++) {
        for (uint32_t c = ranges[i].first; c <= ranges[i].last && c < 0x80; c++)
            r->label_of[c] = 1;
    }
    if (ranges[count - 1].last < 0x80)
        return 0;

    spl_utf8_lead lead;
    for (unsigned byte = 0xC2; spl_utf8_read_lead((uint8_t)byte, &lead); byte++) {
        if (!spl_ranges_touch(ranges, count, lead.valid))
            continue;
        bool has_overlong_forms = lead.valid.first > lead.base;
        r->label_of[byte] = has_overlong_forms ? next_label++
                                               : label_for_block(ranges, count, lead.base,
                                                                 lead.following, &next_label);
    }
    return label_characters(r, ranges, count, SPL_COMMON, spl_common_characters,
                            SPL_COMMON_RANGES) |
           label_characters(r, ranges, count, SPL_ODD, spl_odd_characters, SPL_ODD_RANGES);
}

const spl_partition *spl_partition_of_terminal(spl_terms *terms, spl_term term)
{
    spl_refiner *r = start_labels(terms);
    if (!r)
        return NULL;
    const spl_node *node = spl_node_of(terms, term);
    size_t count = spl_list_length(node) / 2;
    unsigned mixed = 0;

    if (node->kind == SPL_TERM_CHARS) {
        mixed = label_chars(r, spl_ranges_of(terms, node), count, node->arg[0]);
    } else if (node->kind == SPL_TERM_TOKENS) {
        const spl_range *intervals = terms->token_intervals.data;
        for (size_t i = 0; SPL_SYMBOL_TOKEN + i < r->symbols; i++)
            r->label_of[SPL_SYMBOL_TOKEN + i] =
                spl_ranges_touch(spl_ranges_of(terms, node), count, intervals[i]) != node->arg[0];
    }
    return finish_labels(terms, mixed, false);
}

/* ---- Refining ------------------------------------------------------------------------------- */

static const spl_partition *partition_at(const spl_terms *terms, size_t index)
{
    return spl_node_of(terms, *spl_scratch_at(terms, index))->memo->partition;
}

typedef struct label_supply {
    uint16_t next;
    size_t spare;
} label_supply;

/* Gives the symbols new labels, one for each old label among them. It looks at no others. */
static void split_labels(spl_refiner *r, const uint16_t *symbols, size_t count,
                         label_supply *supply)
{
    size_t touched = 0;
    for (size_t i = 0; i < count; i++) {
        uint16_t old = r->label_of[symbols[i]];
        if (r->renamed[old] == 0) {
            r->renamed[old] = supply->spare ? r->spare_labels[--supply->spare] : supply->next++;
            r->sizes[r->renamed[old]] = 0;
            r->touched[touched++] = old;
        }
        r->label_of[symbols[i]] = r->renamed[old];
        r->sizes[r->renamed[old]]++;
        r->sizes[old]--;
    }
    while (touched-- > 0) {
        uint16_t old = r->touched[touched];
        r->renamed[old] = 0;
        if (old != 0 && r->sizes[old] == 0)
            r->spare_labels[supply->spare++] = old;
    }
}

static size_t required_parts(spl_refinement how)
{
    return how == SPL_REFINE_BOTH ? 2 : how == SPL_REFINE_FIRST;
}

static const spl_partition *refine_anew(spl_terms *terms, size_t base, size_t count,
                                        spl_refinement how)
{
    spl_refiner *r = start_labels(terms);
    if (!r)
        return NULL;
    label_supply supply = {.next = 1};
    if (how == SPL_REFINE_ALL_TEXT) {
        for (size_t symbol = 0; symbol < SPL_SYMBOL_TOKEN; symbol++)
            r->label_of[symbol] = supply.next;
        r->sizes[supply.next++] = SPL_SYMBOL_TOKEN;
    }

    unsigned mixed = 0;
    bool is_inexact = how != SPL_REFINE_ANY;
    for (size_t i = 0; i < count; i++) {
        const spl_partition *part = partition_at(terms, base + i);
        const uint16_t *end = part->class_end;
        for (size_t number = 1; number < part->classes; number++)
            split_labels(r, part->by_class + end[number - 1], end[number] - end[number - 1],
                         &supply);
        mixed |= part->mixed;
        is_inexact |= part->is_inexact;
        spl_terms_work(terms, end[part->classes - 1] / 16U);
    }
    for (size_t i = 0; i < required_parts(how); i++) {
        const spl_partition *part = partition_at(terms, base + i);
        for (size_t symbol = 0; symbol < r->symbols; symbol++)
            r->label_of[symbol] = part->class_of[symbol] ? r->label_of[symbol] : 0;
    }
    return finish_labels(terms, mixed, is_inexact);
}

/* Keeps one term for each partition that has any symbol in it, in the order of their numbers. */
static size_t drop_repeated_partitions(spl_terms *terms, size_t base)
{
    size_t top = spl_scratch_top(terms);
    for (size_t i = base; i < top; i++) {
        uint32_t pair[] = {partition_at(terms, i)->number, *spl_scratch_at(terms, i)};
        if (partition_at(terms, i)->classes > 1)
            spl_terms_append(terms, &terms->scratch, pair, sizeof pair);
    }
    uint32_t *pairs = spl_scratch_at(terms, top);
    size_t count = (spl_scratch_top(terms) - top) / 2;
    spl_sort_tuples(pairs, count, 2);

    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || pairs[2 * i] != pairs[2 * i - 2])
            *spl_scratch_at(terms, base + kept++) = pairs[2 * i + 1];
    }
    spl_scratch_cut(terms, base + kept);
    return kept;
}

static const spl_partition *refine_once(spl_terms *terms, size_t base, spl_refinement how)
{
    size_t count =
        required_parts(how) ? spl_scratch_top(terms) - base : drop_repeated_partitions(terms, base);
    if (count == 1 && how == SPL_REFINE_ANY)
        return partition_at(terms, base);

    for (size_t i = 0; i < count; i++)
        spl_push(terms, partition_at(terms, base + i)->number);
    spl_push(terms, how);
    if (!spl_terms_ok(terms))
        return NULL;
    const uint32_t *key = spl_scratch_at(terms, base + count);
    const spl_partition *partition = spl_tuple_map_get(&terms->refinements, key, count + 1);
    if (partition)
        return partition;

    partition = refine_anew(terms, base, count, how);
    return spl_terms_file(terms, &terms->refinements, key, count + 1, partition) ? partition : NULL;
}

const spl_partition *spl_partition_refine(spl_terms *terms, size_t base, spl_refinement how)
{
    const spl_partition *partition = spl_terms_ok(terms) ? refine_once(terms, base, how) : NULL;
    spl_scratch_cut(terms, base);
    return partition;
}
