#include "frontend/regex/categories.h"

#include "base/compiler.h"
#include "frontend/regex/category_table.h"

#include <string.h>

/* ---- Names ---------------------------------------------------------------------------------- */

static const struct {
    char name[22];
    char code[3];
} category_aliases[] = {
    {"Letter", "L"},
    {"Uppercase_Letter", "Lu"},
    {"Lowercase_Letter", "Ll"},
    {"Titlecase_Letter", "Lt"},
    {"Modifier_Letter", "Lm"},
    {"Other_Letter", "Lo"},
    {"Mark", "M"},
    {"Combining_Mark", "M"},
    {"Nonspacing_Mark", "Mn"},
    {"Spacing_Mark", "Mc"},
    {"Enclosing_Mark", "Me"},
    {"Number", "N"},
    {"Decimal_Number", "Nd"},
    {"digit", "Nd"},
    {"Letter_Number", "Nl"},
    {"Other_Number", "No"},
    {"Punctuation", "P"},
    {"punct", "P"},
    {"Connector_Punctuation", "Pc"},
    {"Dash_Punctuation", "Pd"},
    {"Open_Punctuation", "Ps"},
    {"Close_Punctuation", "Pe"},
    {"Initial_Punctuation", "Pi"},
    {"Final_Punctuation", "Pf"},
    {"Other_Punctuation", "Po"},
    {"Symbol", "S"},
    {"Math_Symbol", "Sm"},
    {"Currency_Symbol", "Sc"},
    {"Modifier_Symbol", "Sk"},
    {"Other_Symbol", "So"},
    {"Separator", "Z"},
    {"Space_Separator", "Zs"},
    {"Line_Separator", "Zl"},
    {"Paragraph_Separator", "Zp"},
    {"Other", "C"},
    {"Control", "Cc"},
    {"cntrl", "Cc"},
    {"Format", "Cf"},
    {"Surrogate", "Cs"},
    {"Private_Use", "Co"},
    {"Unassigned", "Cn"},
};

static bool is_category_name(const char *name, size_t length, const char *known)
{
    return strlen(known) == length && memcmp(name, known, length) == 0;
}

/* A code of one letter covers all codes of two that start with it. */
static spl_categories categories_with_code(const char *code, size_t length)
{
    spl_categories found = 0;
    if (length != 1 && length != 2)
        return found;
    for (size_t i = 0; i < SPL_COUNT_OF(category_codes); i++) {
        if (memcmp(category_codes[i], code, length) == 0)
            found |= UINT32_C(1) << i;
    }
    return found;
}

spl_categories spl_categories_named(const char *name, size_t length)
{
    if (is_category_name(name, length, "Any"))
        return UINT32_MAX;
    if (is_category_name(name, length, "Assigned"))
        return ~categories_with_code("Cn", 2);
    if (is_category_name(name, length, "LC") || is_category_name(name, length, "Cased_Letter")) {
        return categories_with_code("Lu", 2) | categories_with_code("Ll", 2) |
               categories_with_code("Lt", 2);
    }
    for (size_t i = 0; i < SPL_COUNT_OF(category_aliases); i++) {
        const char *code = category_aliases[i].code;
        if (is_category_name(name, length, category_aliases[i].name))
            return categories_with_code(code, strlen(code));
    }
    return categories_with_code(name, length);
}

/* ---- Ranges --------------------------------------------------------------------------------- */

/* Moves over one run of the table, and says whether its category is wanted. */
static bool pass_category_run(spl_category_walk *walk)
{
    unsigned head = category_runs[walk->offset++];
    uint32_t length = head >> 5;
    bool continues = length == 0;
    while (continues) {
        unsigned digit = category_runs[walk->offset++];
        length = length << 7 | (digit & 0x7F);
        continues = digit & 0x80;
    }
    walk->code_point += length;
    return walk->wanted >> (head & 0x1F) & 1;
}

bool spl_category_walk_next(spl_category_walk *walk, spl_range *range)
{
    bool found = false;
    while (walk->offset < sizeof category_runs) {
        uint32_t first = walk->code_point;
        if (pass_category_run(walk)) {
            *range = (spl_range){found ? range->first : first, walk->code_point - 1};
            found = true;
        } else if (found) {
            break;
        }
    }
    return found;
}
