#include "frontend/regex/conditions.h"

void spl_conditions_init(spl_records *records)
{
    spl_record_for(records, SPL_RECORD_CONSTANT, 0, SPL_NEVER, 0, 0)->value = 0;
    spl_record_for(records, SPL_RECORD_CONSTANT, 0, SPL_ALWAYS, 0, 0)->value = 0;
}

static spl_path_condition make_decision(spl_records *records, uint32_t path,
                                        spl_path_condition if_failing,
                                        spl_path_condition if_holding)
{
    if (if_failing == if_holding)
        return if_failing;
    spl_record *decision =
        spl_record_for(records, SPL_RECORD_DECISION, path, if_failing, if_holding, 0);
    uint32_t history = 0;
    for (size_t i = SPL_DECIDING_PATH; i <= SPL_IF_HOLDING; i++)
        history |= spl_record_at(records, decision->key[i])->value;
    decision->value = history;
    return decision->number;
}

spl_path_condition spl_condition_on(spl_records *records, uint32_t path)
{
    return make_decision(records, path, SPL_NEVER, SPL_ALWAYS);
}

/* What is left of a condition, given the outcome for a path that none of its own is above. */
static spl_path_condition given_outcome(spl_records *records, spl_path_condition condition,
                                        uint32_t path, size_t outcome)
{
    const uint32_t *key = spl_record_at(records, condition)->key;
    return key[SPL_DECIDING_PATH] == path ? key[outcome] : condition;
}

spl_path_condition spl_condition_if(spl_records *records, spl_path_condition test,
                                    spl_path_condition then, spl_path_condition otherwise)
{
    if (test == SPL_ALWAYS || then == otherwise)
        return then;
    if (test == SPL_NEVER)
        return otherwise;
    if (then == SPL_ALWAYS && otherwise == SPL_NEVER)
        return test;

    spl_record *chosen = spl_record_for(records, SPL_RECORD_CHOSEN, test, then, otherwise, 0);
    if (chosen->value != SPL_NO_VALUE)
        return chosen->value;
    if (!spl_records_descend(records))
        return SPL_NEVER;

    uint32_t path = 0;
    for (size_t i = 0; i < 3; i++) {
        uint32_t own = spl_record_at(records, chosen->key[i])->key[SPL_DECIDING_PATH];
        path = own > path ? own : path;
    }
    spl_path_condition results[SPL_IF_HOLDING + 1];
    for (size_t outcome = SPL_IF_FAILING; outcome <= SPL_IF_HOLDING; outcome++) {
        results[outcome] = spl_condition_if(records, given_outcome(records, test, path, outcome),
                                            given_outcome(records, then, path, outcome),
                                            given_outcome(records, otherwise, path, outcome));
    }
    records->depth--;
    chosen->value = make_decision(records, path, results[SPL_IF_FAILING], results[SPL_IF_HOLDING]);
    return chosen->value;
}
