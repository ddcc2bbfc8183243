#include "chain/matchers.h"

#include "chain/reasoning_stage.h"

static bool is_other_grammar(const sampler_stage *stage, const void *other_than)
{
    return stage != other_than && spl_stage_is_grammar(stage);
}

sampler_stage *spl_chain_find_grammar(const sampler_chain *chain, const sampler_stage *other_than)
{
    return spl_stage_search(spl_group_of(chain->body), is_other_grammar, other_than);
}

static sampler_status visit_matchers_in(sampler_stage *stage, spl_matcher_visitor *visit,
                                        void *context, sampler_error *error)
{
    sampler_status status = SAMPLER_OK;
    const spl_group *group = spl_group_of(stage);
    for (size_t i = 0; group && i < spl_group_length(group) && status == SAMPLER_OK; i++)
        status = visit_matchers_in(spl_group_at(group, i), visit, context, error);

    sampler_matcher *matcher = sampler_stage_matcher(stage);
    matcher = matcher ? matcher : spl_budget_guide(stage);
    if (!matcher)
        return status;
    status = visit(stage, matcher, context);
    if (status != SAMPLER_OK)
        *error = matcher->error;
    return status;
}

sampler_status spl_chain_visit_matchers(sampler_chain *chain, spl_matcher_visitor *visit,
                                        void *context)
{
    return visit_matchers_in(chain->body, visit, context, &chain->error);
}
