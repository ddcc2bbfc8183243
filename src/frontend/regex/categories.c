#include "frontend/regex/categories.h"

#include "base/compiler.h"
#include "frontend/regex/category_table.h"

#include <string.h>

/* ---- Names ---------------------------------------------------------------------------------- */

static const struct {
    char name[21];
    char code[3];
} category_aliases[] = {
    {"letter", "l"},
    {"uppercaseletter", "lu"},
    {"lowercaseletter", "ll"},
    {"titlecaseletter", "lt"},
    {"modifierletter", "lm"},
    {"otherletter", "lo"},
    {"mark", "m"},
    {"combiningmark", "m"},
    {"nonspacingmark", "mn"},
    {"spacingmark", "mc"},
    {"enclosingmark", "me"},
    {"number", "n"},
    {"decimalnumber", "nd"},
    {"digit", "nd"},
    {"letternumber", "nl"},
    {"othernumber", "no"},
    {"punctuation", "p"},
    {"punct", "p"},
    {"connectorpunctuation", "pc"},
    {"dashpunctuation", "pd"},
    {"openpunctuation", "ps"},
    {"closepunctuation", "pe"},
    {"initialpunctuation", "pi"},
    {"finalpunctuation", "pf"},
    {"otherpunctuation", "po"},
    {"symbol", "s"},
    {"mathsymbol", "sm"},
    {"currencysymbol", "sc"},
    {"modifiersymbol", "sk"},
    {"othersymbol", "so"},
    {"separator", "z"},
    {"spaceseparator", "zs"},
    {"lineseparator", "zl"},
    {"paragraphseparator", "zp"},
    {"other", "c"},
    {"control", "cc"},
    {"cntrl", "cc"},
    {"format", "cf"},
    {"surrogate", "cs"},
    {"privateuse", "co"},
    {"unassigned", "cn"},
};

/* A code of one letter covers all codes of two that start with it. */
static spl_categories categories_with_code(const char *code)
{
    spl_categories found = 0;
    for (size_t i = 0; i < SPL_COUNT_OF(category_codes); i++) {
        const char *known = category_codes[i];
        if (code[0] == (known[0] | 0x20) && (!code[1] || strcmp(code + 1, known + 1) == 0))
            found |= UINT32_C(1) << i;
    }
    return found;
}

spl_categories spl_categories_named(const char *name)
{
    if (strcmp(name, "any") == 0)
        return UINT32_MAX;
    if (strcmp(name, "assigned") == 0)
        return ~categories_with_code("cn");
    if (strcmp(name, "lc") == 0 || strcmp(name, "casedletter") == 0)
        return categories_with_code("lu") | categories_with_code("ll") | categories_with_code("lt");
    for (size_t i = 0; i < SPL_COUNT_OF(category_aliases); i++) {
        if (strcmp(name, category_aliases[i].name) == 0)
            return categories_with_code(category_aliases[i].code);
    }
    return categories_with_code(name);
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
