#include "frontend/lark/nodes.h"

#include "base/error.h"

#include <string.h>

enum { LARK_BYTES_A_STEP = 32 };

void spl_lark_free(spl_lark_grammar *lark)
{
    const spl_front_end *front = lark->cursor.front;
    spl_arena_free(&lark->arena, front->allocator);
    spl_index_free(&lark->index, front);
    spl_buffer_free(&lark->nodes, front->allocator);
    spl_buffer_free(&lark->ignored, front->allocator);
    spl_buffer_free(&lark->pending, front->allocator);
    spl_buffer_free(&lark->scratch, front->allocator);
}

void *spl_lark_take(spl_lark_grammar *lark, size_t size)
{
    const spl_front_end *front = lark->cursor.front;
    if (!spl_cursor_work(&lark->cursor, 1 + size / LARK_BYTES_A_STEP))
        return NULL;
    void *memory = spl_arena_take(&lark->arena, front->allocator, size);
    if (!memory)
        spl_fail_memory(front->error);
    return memory ? memset(memory, 0, size) : NULL;
}

bool spl_lark_remember(spl_lark_grammar *lark, const void *owner, sampler_text key,
                       const void *value)
{
    if (spl_index_put(&lark->index, lark->cursor.front, owner, key, value))
        return spl_cursor_work(&lark->cursor, 0);
    spl_fail_memory(lark->cursor.front->error);
    return false;
}

spl_lark_node *spl_lark_add(spl_lark_grammar *lark, const spl_lark_node *node)
{
    spl_lark_node *copy = spl_lark_take(lark, sizeof *copy);
    if (!copy)
        return NULL;
    *copy = *node;
    copy->number = spl_lark_node_count(lark);
    bool is_listed = spl_cursor_append(&lark->cursor, &lark->nodes, &copy, sizeof(spl_lark_node *));
    return is_listed ? copy : NULL;
}

spl_lark_node *spl_lark_add_pair(spl_lark_grammar *lark, spl_lark_kind kind, spl_lark_node *left,
                                 spl_lark_node *right)
{
    return spl_lark_add(
        lark, &(spl_lark_node){.kind = kind, .at = left->at, .left = left, .right = right});
}

spl_lark_node *spl_lark_add_text(spl_lark_grammar *lark, const char *at, spl_term bytes)
{
    return spl_lark_add(
        lark, &(spl_lark_node){.kind = SPL_LARK_TEXT, .at = at, .bytes = bytes, .spelt = bytes});
}

bool spl_lark_is_terminal_name(sampler_text name)
{
    size_t first = name.length > 1 && name.bytes[0] == '_';
    return name.length > 0 && name.bytes[first] >= 'A' && name.bytes[first] <= 'Z';
}

spl_lark_definition *spl_lark_name(spl_lark_grammar *lark, sampler_text name)
{
    spl_lark_definition *entry = spl_index_get(&lark->index, lark->cursor.front, NULL, name);
    if (entry)
        return entry;
    entry = spl_lark_take(lark, sizeof *entry);
    if (!entry || !spl_lark_remember(lark, NULL, name, entry))
        return NULL;
    entry->name = name;
    entry->is_lexeme = spl_lark_is_terminal_name(name);
    return entry;
}

bool spl_lark_blame(const spl_lark_grammar *lark, const char *at, sampler_text name,
                    const char *fault)
{
    return spl_cursor_fail(&lark->cursor, at, SAMPLER_ERROR_SYNTAX, "the %s '%.*s' %s",
                           spl_lark_is_terminal_name(name) ? "terminal" : "rule",
                           spl_quoted_length(name.bytes, name.length), name.bytes, fault);
}
