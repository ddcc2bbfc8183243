/*
 * Part of body.h. Picking out the logits of a row that lie in a band, the *hits*.
 *
 * Where they lie cannot be predicted, and a branch that waits for a block to come from memory is
 * the worst kind. So the row is taken in batches, each in short loops that hardly branch:
 *
 * 1. List the blocks whose maximum reaches the band.
 * 2. Read those blocks, and note the hits of each as a word of bits.
 * 3. If the hits are few, list their positions and then fetch them. Else compress each vector.
 *
 * Output never overtakes input, so a row can be gathered into itself. A hit is read twice, and is
 * written as a live logit even if the engine has changed it in between.
 */

enum { BATCH_BLOCKS = 128, FEW_HITS_A_BLOCK = 6, LISTED_AT_ONCE = 3 };

typedef struct gather_batch {
    size_t blocks;
    uint32_t indexes[BATCH_BLOCKS];
    uint64_t hits[BATCH_BLOCKS];
} gather_batch;

/* Lists `first` + i for each bit i, and counts them. It may write LISTED_AT_ONCE more entries. */
VECTOR_OP size_t list_bits(uint64_t bits, size_t first, uint32_t *list)
{
    size_t count = spl_popcount(bits);
    do {
        UNROLLED (i, LISTED_AT_ONCE) {
            list[i] = (uint32_t)first + spl_lowest_bit(bits | UINT64_C(1) << 63);
            bits &= bits - 1;
        }
        list += LISTED_AT_ONCE;
    } while (bits);
    return count;
}

/* Starts a batch at block `first`, and returns where the next starts. */
VECTOR_OP size_t list_blocks(const spl_row *row, size_t first, float low, gather_batch *batch)
{
    size_t count = 0;
    for (; first < row->blocks && count + SPL_BLOCK < BATCH_BLOCKS; first += SPL_BLOCK) {
        const float *maxima = row->block_max + first;
        vi indexes = vi_count_from((uint32_t)first);
        EACH_VECTOR (v) {
            uint32_t reach = vm_bits(vm_at_least(vf_load(maxima + v * LANES), vf_set(low)));
            count += vi_compress(batch->indexes + count, indexes, reach);
            indexes = vi_add(indexes, vi_set(LANES));
        }
    }
    batch->blocks = count;
    return first;
}

/* Notes the logits that reach `low` as the hits, and counts them. */
SPL_NOINLINE TARGET size_t find_hits(const spl_row *row, float low, gather_batch *batch)
{
    const spl_row copy = *row;
    size_t total = 0;
    for (size_t i = 0, blocks = batch->blocks; i < blocks; i++) {
        float buffer[SPL_BLOCK];
        batch->hits[i] = bits_at_least(open_at(&copy, batch->indexes[i], buffer), low);
        total += spl_popcount(batch->hits[i]);
    }
    return total;
}

SPL_NOINLINE TARGET uint64_t hits_in_band(const spl_row *row, size_t index, spl_band band)
{
    float buffer[SPL_BLOCK];
    open_block block = open_at(row, index, buffer);
    uint64_t hits = 0;
    EACH_VECTOR (v)
        hits |= (uint64_t)lanes_in_band(vector_at(block, v), band) << (v * LANES);
    return hits;
}

/* Of the `ties`, those that are past the quota. The others are taken off it. */
VECTOR_OP uint64_t ties_past_quota(uint64_t ties, size_t *quota)
{
    if (spl_popcount(ties) <= *quota) {
        *quota -= spl_popcount(ties);
        return 0;
    }
    for (; *quota > 0; --*quota)
        ties &= ties - 1;
    return ties;
}

/* Drops the hits that lie above the band, and the ties past the quota. Counts those that stay. */
SPL_NOINLINE TARGET size_t trim_hits(const spl_row *row, spl_cut *cut, bool limits_ties,
                                     gather_batch *batch)
{
    size_t total = 0;
    for (size_t i = 0; i < batch->blocks; i++) {
        size_t index = batch->indexes[i];
        if (row->block_max[index] > cut->band.high)
            batch->hits[i] &= hits_in_band(row, index, cut->band);
        if (limits_ties) {
            uint64_t ties = hits_in_band(row, index, (spl_band){cut->edge, cut->edge});
            batch->hits[i] &= ~ties_past_quota(ties, &cut->edge_quota);
        }
        total += spl_popcount(batch->hits[i]);
    }
    return total;
}

/* For few hits. Here and below, `tokens` is as for row_gather. */
SPL_NOINLINE TARGET void fetch_hits(const spl_row *row, const sampler_token *tokens,
                                    const gather_batch *batch, spl_pairs out)
{
    uint32_t positions[BATCH_BLOCKS * FEW_HITS_A_BLOCK + LISTED_AT_ONCE];
    size_t count = 0;
    for (size_t i = 0; i < batch->blocks; i++)
        count +=
            list_bits(batch->hits[i], batch->indexes[i] * (size_t)SPL_BLOCK, positions + count);

    const spl_row copy = *row;
    for (size_t i = 0; i < count; i++) {
        size_t at = positions[i];
        float logit = spl_is_owned(&copy, at / SPL_BLOCK)
                          ? copy.owned[at]
                          : spl_logit_in(copy.source, copy.type, at) * copy.scale;
        out.logits[i] = logit > -FLT_MAX ? logit : -FLT_MAX;
        if (out.tokens)
            out.tokens[i] = tokens ? tokens[at] : (sampler_token)at;
    }
}

VECTOR_OP vf live_vector_at(open_block block, size_t v)
{
    return vf_max(vector_at(block, v), vf_set(-FLT_MAX));
}

/* Writes the lanes of a block's vector `v` that are hits, and counts them. */
VECTOR_OP size_t store_hits(void *to, vi vector, uint64_t hits, size_t v)
{
    return vi_compress(to, vector, (uint32_t)(hits >> v * LANES) & lanes_within(LANES));
}

/* For the block at position `first`. */
VECTOR_OP void compress_block(open_block block, size_t first, const sampler_token *tokens,
                              uint64_t hits, spl_pairs out)
{
    size_t count = 0;
    EACH_VECTOR (v) {
        size_t at = first + v * LANES;
        if (out.tokens)
            store_hits(out.tokens + count,
                       tokens ? vi_load(tokens + at) : vi_count_from((uint32_t)at), hits, v);
        count += store_hits(out.logits + count, vf_bits(live_vector_at(block, v)), hits, v);
    }
}

/* The same where all are hits. */
VECTOR_OP void copy_block(open_block block, size_t first, const sampler_token *tokens,
                          spl_pairs out)
{
    EACH_VECTOR (v)
        vf_store(out.logits + v * LANES, live_vector_at(block, v));
    if (out.tokens && tokens) {
        memmove(out.tokens, tokens + first, SPL_BLOCK * sizeof *tokens);
    } else if (out.tokens) {
        for (size_t i = 0; i < SPL_BLOCK; i++)
            out.tokens[i] = (sampler_token)first + (sampler_token)i;
    }
}

VECTOR_OP spl_pairs pairs_after(spl_pairs pairs, size_t count)
{
    return (spl_pairs){pairs.tokens ? pairs.tokens + count : NULL, pairs.logits + count};
}

SPL_NOINLINE TARGET void compress_hits(const spl_row *row, const sampler_token *tokens,
                                       const gather_batch *batch, spl_pairs out)
{
    const spl_row copy = *row;
    for (size_t i = 0; i < batch->blocks; i++) {
        float buffer[SPL_BLOCK];
        open_block block = open_at(&copy, batch->indexes[i], buffer);
        size_t first = batch->indexes[i] * (size_t)SPL_BLOCK;
        uint64_t hits = batch->hits[i];
        if (hits == UINT64_MAX)
            copy_block(block, first, tokens, out);
        else
            compress_block(block, first, tokens, hits, out);
        out = pairs_after(out, spl_popcount(hits));
    }
}

static TARGET size_t kernel_row_gather(const spl_row *row, const sampler_token *tokens, spl_cut cut,
                                       spl_pairs out)
{
    bool limits_ties = cut.edge_quota > 0;
    size_t count = 0;
    for (size_t first = 0; first < row->blocks;) {
        gather_batch batch;
        first = list_blocks(row, first, cut.band.low, &batch);
        size_t hits = find_hits(row, cut.band.low, &batch);
        if (limits_ties || cut.band.high < INFINITY)
            hits = trim_hits(row, &cut, limits_ties, &batch);

        spl_pairs next = pairs_after(out, count);
        if (hits <= FEW_HITS_A_BLOCK * batch.blocks)
            fetch_hits(row, tokens, &batch, next);
        else
            compress_hits(row, tokens, &batch, next);
        count += hits;

        /* Now the band can shut out the other ties, and blocks that hold nothing else. */
        if (limits_ties && cut.edge_quota == 0 && cut.edge == cut.band.low && cut.edge < INFINITY) {
            cut.band.low = spl_next_above(cut.edge);
            limits_ties = false;
        }
    }
    return count;
}

static TARGET size_t kernel_row_count(const spl_row *row, float low)
{
    vi counts = vi_set(0);
    for (size_t first = 0; first < row->blocks;) {
        gather_batch batch;
        first = list_blocks(row, first, low, &batch);
        for (size_t i = 0; i < batch.blocks; i++) {
            float buffer[SPL_BLOCK];
            open_block block = open_at(row, batch.indexes[i], buffer);
            UNROLLED (v, VECTORS)
                counts = vi_count_if(counts, vm_at_least(vector_at(block, v), vf_set(low)));
        }
    }
    return vi_sum_lanes(counts);
}
