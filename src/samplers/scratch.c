#include "samplers/scratch.h"

#include "set/set.h"

#include <string.h>

/* Once the set is in id order, reading or editing single tokens needs no scratch. */
static void free_the_scratch(sampler_set *set)
{
    spl_set_settle(set);
    spl_set_order_by_id(set);
}

spl_token_map spl_token_map_start(sampler_set *set)
{
    free_the_scratch(set);
    return (spl_token_map){
        .set = set,
        .limit = set->limit,
        .tokens = spl_set_borrow_tokens(set),
        .amounts = spl_set_borrow_floats(set),
        .seen = (unsigned char *)spl_set_borrow_logits(set),
    };
}

static bool map_has(const spl_token_map *map, sampler_token token)
{
    return map->seen[token / 8] >> token % 8 & 1;
}

float *spl_token_map_entry(spl_token_map *map, sampler_token token)
{
    if (token < 0 || (size_t)token >= map->limit)
        return NULL;
    if (map->count == 0)
        memset(map->seen, 0, spl_divide_up(map->limit, 8));
    if (!map_has(map, token)) {
        map->seen[token / 8] |= (unsigned char)(1U << token % 8);
        map->tokens[map->count++] = token;
        map->amounts[token] = 0;
    }
    return &map->amounts[token];
}

void spl_token_map_add_to_logits(const spl_token_map *map)
{
    for (size_t i = 0; i < map->count; i++)
        sampler_set_add(map->set, map->tokens[i], map->amounts[map->tokens[i]]);
}

static bool map_has_every_live_token(const spl_token_map *map)
{
    /* This usually settles it, without a pass over the row to count. */
    if (!map_has(map, sampler_set_best(map->set)))
        return false;
    size_t live = 0;
    for (size_t i = 0; i < map->count; i++)
        live += sampler_set_get(map->set, map->tokens[i]) > -INFINITY;
    return live == sampler_set_count(map->set);
}

void spl_token_map_remove_unless_all(const spl_token_map *map)
{
    if (map->count == 0 || map_has_every_live_token(map))
        return;
    for (size_t i = 0; i < map->count; i++)
        sampler_set_put(map->set, map->tokens[i], -INFINITY);
}

struct spl_repeat_index *spl_repeat_index_of(sampler_set *set)
{
    return set->repeat_index;
}

/* Only the blocks that the set owns are copied, as the engine's row does not change. */
spl_snapshot spl_snapshot_take(sampler_set *set)
{
    free_the_scratch(set);
    const spl_row *row = &set->row;
    spl_snapshot snapshot = {set, row->scale, spl_set_borrow_logits(set),
                             (uint64_t *)spl_set_borrow_tokens(set)};
    memcpy(snapshot.owned_bits, row->owned_bits, spl_divide_up(row->blocks, 64) * sizeof(uint64_t));
    for (size_t block = 0; block < row->blocks; block++) {
        size_t first = block * SPL_BLOCK;
        if (spl_is_owned(row, block))
            memcpy(snapshot.owned + first, row->owned + first, SPL_BLOCK * sizeof(float));
    }
    return snapshot;
}

float spl_snapshot_logit(spl_snapshot snapshot, sampler_token token)
{
    size_t position = spl_set_position_of(snapshot.set, token);
    sampler_set earlier = *snapshot.set;
    earlier.row.scale = snapshot.scale;
    earlier.row.owned = snapshot.owned;
    earlier.row.owned_bits = snapshot.owned_bits;
    return spl_set_logit_at(&earlier, position);
}
