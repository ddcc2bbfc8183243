#include "frontend/schema/variety.h"

#include "frontend/schema/arrays.h"
#include "frontend/schema/members.h"
#include "frontend/schema/value_terms.h"
#include "terms/derive.h"

/* What lies past these bounds is not counted. */
enum { MOST_COUNTED_STATES = 32, MOST_COUNTED_BYTES = 4096, MOST_COUNTED_DEPTH = 6 };

/* ---- Strings and numbers: the texts that are a value's plainest spelling, by their length ---- */

typedef enum spelling_shape {
    SHAPE_STRING,
    SHAPE_START,
    SHAPE_MINUS,
    SHAPE_INTEGER,
    SHAPE_FRACTION,
    SHAPE_MINUS_ZERO,    /* these two are not plain yet */
    SHAPE_TRAILING_ZERO, /* or a point */
    SHAPE_NEVER_PLAIN
} spelling_shape;

typedef struct counted_texts {
    spl_term state;
    spelling_shape shape;
    uint64_t count;
} counted_texts;

typedef struct text_layer {
    counted_texts groups[MOST_COUNTED_STATES];
    size_t size;
    bool has_overflowed;
} text_layer;

static spelling_shape shape_after(spelling_shape shape, unsigned byte)
{
    if (shape == SHAPE_STRING)
        return byte == '\\' ? SHAPE_NEVER_PLAIN : shape;
    if (byte == '-' || byte == '.')
        return byte == '-' ? SHAPE_MINUS : SHAPE_TRAILING_ZERO;
    if (byte < '0' || byte > '9')
        return SHAPE_NEVER_PLAIN;
    if (shape == SHAPE_FRACTION || shape == SHAPE_TRAILING_ZERO)
        return byte == '0' ? SHAPE_TRAILING_ZERO : SHAPE_FRACTION;
    return shape == SHAPE_MINUS && byte == '0' ? SHAPE_MINUS_ZERO : SHAPE_INTEGER;
}

static void add_texts(text_layer *layer, counted_texts texts, uint32_t enough)
{
    size_t i = 0;
    while (i < layer->size &&
           (layer->groups[i].state != texts.state || layer->groups[i].shape != texts.shape))
        i++;
    if (i < layer->size)
        layer->groups[i].count += layer->groups[i].count < enough ? texts.count : 0;
    else if (i < MOST_COUNTED_STATES)
        layer->groups[layer->size++] = texts;
    else
        layer->has_overflowed = true;
}

static spl_text_count count_plain_texts(spl_schema *schema, counted_texts start, uint32_t enough)
{
    text_layer layer = {{start}, 1, false};
    uint64_t total = 0;
    bool is_exact = start.shape == SHAPE_STRING;
    for (size_t length = 0; length < MOST_COUNTED_BYTES && layer.size > 0 && total < enough &&
                            spl_schema_work(schema, 8 * layer.size);
         length++) {
        text_layer longer = {.size = 0};
        for (const counted_texts *texts = layer.groups; texts < layer.groups + layer.size;
             texts++) {
            if (texts->shape < SHAPE_MINUS_ZERO &&
                spl_term_is_nullable(schema->terms, texts->state))
                total += texts->count;
            is_exact &= spl_derive(schema->terms, texts->state, '\\') == SPL_NOTHING;
            for (unsigned byte = ' '; byte <= UINT8_MAX; byte++) {
                counted_texts next = {SPL_NOTHING, shape_after(texts->shape, byte),
                                      texts->count < enough ? texts->count : enough};
                if (next.shape != SHAPE_NEVER_PLAIN)
                    next.state = spl_derive(schema->terms, texts->state, byte);
                if (next.state != SPL_NOTHING)
                    add_texts(&longer, next, enough);
            }
        }
        layer = longer;
        is_exact &= !longer.has_overflowed;
    }
    return (spl_text_count){total < enough ? total : enough,
                            is_exact && layer.size == 0 && total < enough};
}

spl_text_count spl_count_strings(spl_schema *schema, spl_term strings, uint32_t enough)
{
    return count_plain_texts(schema, (counted_texts){strings, SHAPE_STRING, 1}, enough);
}

/* ---- Values --------------------------------------------------------------------------------- */

/* Other members than the named ones are counted only where nothing is said of any. */
static uint64_t count_objects(spl_schema *schema, const spl_case *each, uint32_t enough)
{
    spl_sizes sizes;
    spl_members members = spl_gather_members(schema, each, false);
    if (!spl_case_sizes(each, SPL_TYPE_OBJECT, &sizes) || sizes.min > members.required_count ||
        spl_case_find(each, SPL_MEMBERS, false) || spl_case_find(each, SPL_NAMES, false))
        return 0;
    bool has_room = sizes.max == SPL_UNBOUNDED;
    if (members.count == 0 && has_room && !schema->options->no_extra_keys &&
        !spl_case_find(each, SPL_MEMBERS, true) && !spl_case_find(each, SPL_NAMES, true))
        return enough;

    uint64_t count = 1;
    for (const spl_member *member = members.items; member < members.items + members.count;
         member++) {
        if (member->required)
            count *= spl_count_values(schema, &member->formulas, count < enough ? enough : 1);
        else if (member->expected && has_room && count < enough)
            count *= 1 + spl_count_values(schema, &member->formulas, enough);
        count = count < enough ? count : enough;
    }
    return count;
}

/* Cases may overlap, so containers count as many as the best case has. */
static uint64_t count_containers(spl_schema *schema, const spl_case *cases, spl_types type,
                                 uint32_t enough)
{
    spl_closing outer = schema->closing;
    schema->closing = (spl_closing){0};
    uint64_t most = 0;
    for (const spl_case *each = cases; each && most < enough; each = each->next) {
        if (spl_case_term(schema, each, type) == SPL_NOTHING)
            continue;
        uint64_t count = type == SPL_TYPE_ARRAY ? spl_count_arrays(schema, each, enough)
                                                : count_objects(schema, each, enough);
        most = count > most ? count : most;
    }
    schema->closing = outer;
    return most;
}

static spl_term scalars_of_cases(spl_schema *schema, const spl_case *cases, spl_types types)
{
    spl_term term = SPL_NOTHING;
    for (const spl_case *each = cases; each && spl_schema_work(schema, 1); each = each->next)
        term = spl_term_either(schema->terms, term, spl_case_term(schema, each, types));
    return term;
}

uint64_t spl_count_values(spl_schema *schema, const spl_formulas *list, uint32_t enough)
{
    static const spl_types literals[] = {SPL_TYPE_NULL, SPL_TYPE_FALSE, SPL_TYPE_TRUE};
    const spl_case *cases =
        spl_split_into_cases(schema, spl_formula_all(schema, list), SPL_TYPES_ALL);
    spl_term strings = scalars_of_cases(schema, cases, SPL_TYPE_STRING);
    uint64_t count = spl_count_strings(schema, strings, enough).count;
    count += count == 0 && strings != SPL_NOTHING;
    counted_texts numbers = {scalars_of_cases(schema, cases, SPL_TYPES_NUMBER), SHAPE_START, 1};
    count += count_plain_texts(schema, numbers, enough).count;
    for (size_t i = 0; i < SPL_COUNT_OF(literals); i++)
        count += scalars_of_cases(schema, cases, literals[i]) != SPL_NOTHING;

    if (schema->count_depth < MOST_COUNTED_DEPTH) {
        schema->count_depth++;
        count += count < enough ? count_containers(schema, cases, SPL_TYPE_OBJECT, enough) : 0;
        count += count < enough ? count_containers(schema, cases, SPL_TYPE_ARRAY, enough) : 0;
        schema->count_depth--;
    }
    return count < enough ? count : enough;
}
