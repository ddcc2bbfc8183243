/*
 * Part of body.h. How widely logits are spread: exactly, in integers, and roughly, in floats.
 * set/deviation.c has the method.
 */

VECTOR_OP vf distance_below_top(vf logits, spl_ruler ruler)
{
    vf root = vf_set(ruler.root_of_scale);
    vf top = vf_mul(vf_mul(vf_set(ruler.top), root), root);
    return vf_sub(top, vf_mul(vf_mul(logits, root), root));
}

static TARGET uint64_t kernel_spread(const float *logits, size_t count, spl_ruler ruler,
                                     bool squared)
{
    uint64_t total = 0;
    for (size_t first = 0; first < count; first += SPL_RUN_LENGTH) {
        _Alignas(vf) float terms[SPL_RUN_LENGTH];
        size_t length = spl_min(count - first, SPL_RUN_LENGTH);
        for (size_t i = 0; i < spl_round_up(length, SPL_BLOCK); i += LANES) {
            vf distance = distance_below_top(vf_load(logits + first + i), ruler);
            vf offset = vf_sub(distance, vf_set(ruler.centre));
            vf_store(terms + i, vf_mul(offset, squared ? offset : vf_set(SPL_RULER_LENGTH)));
        }
        total += kernel_sum(terms, fill_to_block(terms, length, 0));
    }
    return total;
}

typedef struct depth_sums {
    vf count, sum, squares;
} depth_sums;

VECTOR_OP depth_sums add_depths(depth_sums sums, vf logits, float top)
{
    vm live = is_live(logits);
    vf depth = vf_select(live, vf_sub(vf_set(top), logits), vf_set(0));
    return (depth_sums){vf_add(sums.count, vf_select(live, vf_set(1), vf_set(0))),
                        vf_add(sums.sum, depth), vf_add(sums.squares, vf_mul(depth, depth))};
}

/* Each lane takes at most 64 terms before it is emptied, which bounds the error. */
static TARGET spl_depths kernel_row_depths(const spl_row *row, float top)
{
    enum { BLOCKS_AT_ONCE = 2 * LANES };
    spl_depths depths = {0, 0, 0};
    for (size_t first = 0; first < row->blocks; first += BLOCKS_AT_ONCE) {
        depth_sums even = {vf_set(0), vf_set(0), vf_set(0)};
        depth_sums odd = even;
        for (size_t b = first; b < spl_min(row->blocks, first + BLOCKS_AT_ONCE); b++) {
            float buffer[SPL_BLOCK];
            open_block block = open_at(row, b, buffer);
            for (size_t v = 0; v < VECTORS; v += 2) {
                even = add_depths(even, vector_at(block, v), top);
                odd = add_depths(odd, vector_at(block, v + 1), top);
            }
        }
        depths.count += sum_of_lanes(vf_add(even.count, odd.count));
        depths.sum += sum_of_lanes(vf_add(even.sum, odd.sum));
        depths.squares += sum_of_lanes(vf_add(even.squares, odd.squares));
    }
    return depths;
}
