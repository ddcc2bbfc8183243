/* The terminals that %import takes from the module `common`. */
#include "base/text.h"
#include "frontend/lark/parser.h"

#define COMMON_DECIMAL "[0-9]+\\.[0-9]*|\\.[0-9]+"
#define COMMON_EXPONENT "[eE][+-]?[0-9]+"
#define COMMON_FLOAT "(" COMMON_DECIMAL ")(" COMMON_EXPONENT ")?|[0-9]+" COMMON_EXPONENT
#define COMMON_NUMBER "([0-9]+(\\.[0-9]*)?|\\.[0-9]+)(" COMMON_EXPONENT ")?"

static const struct {
    const char *name, *regex;
} common_terminals[] = {
    {"DIGIT", "[0-9]"},
    {"HEXDIGIT", "[0-9A-Fa-f]"},
    {"INT", "[0-9]+"},
    {"SIGNED_INT", "[+-]?[0-9]+"},
    {"DECIMAL", COMMON_DECIMAL},
    {"_EXP", COMMON_EXPONENT},
    {"FLOAT", COMMON_FLOAT},
    {"SIGNED_FLOAT", "[+-]?(" COMMON_FLOAT ")"},
    {"NUMBER", COMMON_NUMBER},
    {"SIGNED_NUMBER", "[+-]?" COMMON_NUMBER},
    {"ESCAPED_STRING", "\"([^\"\\\\]|\\\\[^\\n])*\""},
    {"LCASE_LETTER", "[a-z]"},
    {"UCASE_LETTER", "[A-Z]"},
    {"LETTER", "[A-Za-z]"},
    {"WORD", "[A-Za-z]+"},
    {"CNAME", "[A-Za-z_][A-Za-z0-9_]*"},
    {"WS_INLINE", "[ \\t]+"},
    {"WS", "[ \\t\\f\\r\\n]+"},
    {"CR", "\\r"},
    {"LF", "\\n"},
    {"NEWLINE", "(\\r?\\n)+"},
    {"SH_COMMENT", "#[^\\n]*"},
    {"CPP_COMMENT", "//[^\\n]*"},
    {"SQL_COMMENT", "--[^\\n]*"},
    {"C_COMMENT", "/\\*([^*]|\\*+[^*/])*\\*+/"},
};

spl_lark_node *spl_lark_common_terminal(spl_lark_grammar *lark, sampler_text name)
{
    for (size_t i = 0; i < SPL_COUNT_OF(common_terminals); i++) {
        if (!spl_text_is(name, common_terminals[i].name))
            continue;
        spl_term term = SPL_NOTHING;
        sampler_status status =
            spl_regex_compile(lark->cursor.front, spl_text_of(common_terminals[i].regex),
                              (spl_regex_mode){.dialect = SPL_RUST}, &term);
        return status == SAMPLER_OK ? spl_lark_add_text(lark, name.bytes, term) : NULL;
    }
    spl_lark_blame(lark, name.bytes, name, "is not in the module 'common'");
    return NULL;
}
