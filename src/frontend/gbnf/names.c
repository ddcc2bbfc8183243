#include "frontend/gbnf/names.h"

#include "base/error.h"

spl_gbnf_name *spl_gbnf_names_enter(spl_gbnf_names *names, const spl_cursor *cursor,
                                    sampler_text text)
{
    const spl_front_end *front = cursor->front;
    spl_gbnf_name *name = spl_index_get(&names->index, front, NULL, text);
    if (name)
        return name;

    name = spl_arena_take(&names->entries, front->allocator, sizeof *name);
    if (!name || !spl_index_put(&names->index, front, NULL, text, name)) {
        spl_fail_memory(front->error);
        return NULL;
    }
    const spl_term *given = front->rules ? spl_index_get(front->rules, front, NULL, text) : NULL;
    *name = (spl_gbnf_name){.previous = names->last, .text = text, .predefined = given != NULL};
    name->term = given ? *given : spl_term_rule(front->terms);
    names->last = name;
    return spl_cursor_work(cursor, 0) ? name : NULL;
}

const spl_gbnf_name *spl_gbnf_names_undefined(const spl_gbnf_names *names)
{
    const spl_gbnf_name *earliest = NULL;
    for (const spl_gbnf_name *name = names->last; name; name = name->previous) {
        if (!name->defined_at && !name->predefined)
            earliest = name;
    }
    return earliest;
}

void spl_gbnf_names_free(spl_gbnf_names *names, const spl_front_end *front)
{
    spl_index_free(&names->index, front);
    spl_arena_free(&names->entries, front->allocator);
}
