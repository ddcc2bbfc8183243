/* The parser's rules for a turn, from the same description as its grammar. */
#ifndef SPL_REPLY_RULE_TABLE_H
#define SPL_REPLY_RULE_TABLE_H

#include "compile/turns.h"
#include "reply/rules.h"

/*
 * Fills rules that have only their `longest_gap`. Of the turn's answer it matters only whether
 * there is one. False if memory runs out.
 */
bool spl_build_rules(spl_rules *rules, const spl_turn_source *turn,
                     const sampler_allocator *allocator);

#endif
