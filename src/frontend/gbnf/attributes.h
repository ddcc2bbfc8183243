/* The attributes of rules, as in rule[lazy], which Lark and XGrammar's EBNF have in common. */
#ifndef SPL_FRONTEND_GBNF_ATTRIBUTES_H
#define SPL_FRONTEND_GBNF_ATTRIBUTES_H

#include "frontend/cursor.h"

/* Fails for an attribute that was just read, as unsupported if it is known, or as a mistake. */
bool spl_gbnf_refuse_attribute(const spl_cursor *cursor, sampler_text name);

#endif
