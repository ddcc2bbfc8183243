/*
 * Part of body.h. Picking out the logits in a band.
 *
 * Gathering compares 64 block maxima at a time with the band's low end, and opens only the blocks
 * that reach it. A block is then taken in the quickest of three ways: token by token where hits are
 * rare, whole if it lies in the band as the one before did, and else by compressing each vector.
 * All three write the same. Output never overtakes input, so a row can be gathered into itself.
 */

static TARGET spl_split_totals kernel_split(float *values, size_t count, spl_band band, float pivot,
                                            float *inside)
{
    spl_split_totals split = {0, 0};
    for (size_t i = 0; i < count; i += LANES) {
        vf vector = vf_load(values + i);
        uint32_t within = lanes_within(count - i);
        uint32_t banded = lanes_in_band(vector, band);
        uint32_t is_pivot = vm_bits(vm_equal(vector, vf_set(pivot)));
        split.inside +=
            vi_compress(inside + split.inside, vf_bits(vector), within & banded & ~is_pivot);
        split.outside += vi_compress(values + split.outside, vf_bits(vector), within & ~banded);
    }
    return split;
}

/* One block's turn in a gathering: its logits in `band` go after the `count` pairs in `out`. */
typedef struct gathering {
    open_block block;
    size_t first;                /* the block's first position */
    const sampler_token *tokens; /* NULL if a position is its token */
    spl_band band;
    spl_pairs out;
    size_t count;
} gathering;

/* Three ways to do that, which return the new count. */
VECTOR_OP size_t gather_by_vectors(gathering job)
{
    EACH_VECTOR (v) {
        size_t at = job.first + v * LANES;
        vf logits = vector_at(job.block, v);
        uint32_t lanes = lanes_in_band(logits, job.band);
        if (job.out.tokens) {
            vi ids = job.tokens ? vi_load(job.tokens + at) : vi_count_from((uint32_t)at);
            vi_compress(job.out.tokens + job.count, ids, lanes);
        }
        job.count += vi_compress(job.out.logits + job.count, vf_bits(logits), lanes);
    }
    return job.count;
}

/* Quicker where only one or two logits reach the band. */
VECTOR_OP size_t gather_singly(gathering job)
{
    for (uint64_t left = bits_at_least(job.block, job.band.low); left; left &= left - 1) {
        size_t i = spl_lowest_bit(left);
        size_t at = job.first + i;
        float logit = spl_logit_in(job.block.values, SAMPLER_F32, i) * job.block.scale;
        if (job.out.tokens)
            job.out.tokens[job.count] = job.tokens ? job.tokens[at] : (sampler_token)at;
        job.out.logits[job.count] = logit;
        job.count += logit <= job.band.high;
    }
    return job.count;
}

VECTOR_OP bool lies_in_band(open_block block, spl_band band)
{
    vm inside = in_band(vector_at(block, 0), band);
    EACH_VECTOR (v)
        inside = vm_and(inside, in_band(vector_at(block, v), band));
    return vm_bits(inside) == lanes_within(LANES);
}

/* For a block that lies in the band. */
VECTOR_OP size_t gather_whole(gathering job)
{
    EACH_VECTOR (v)
        vf_store(job.out.logits + job.count + v * LANES, vector_at(job.block, v));
    if (job.out.tokens && job.tokens) {
        memmove(job.out.tokens + job.count, job.tokens + job.first, SPL_BLOCK * sizeof *job.tokens);
    } else if (job.out.tokens) {
        for (size_t i = 0; i < SPL_BLOCK; i++)
            job.out.tokens[job.count + i] = (sampler_token)job.first + (sampler_token)i;
    }
    return job.count + SPL_BLOCK;
}

/* How many of the logits from `first` on are `edge`. */
VECTOR_OP size_t count_ties(const float *logits, size_t first, size_t count, float edge)
{
    size_t ties = 0;
    for (size_t i = first; i < count; i += LANES) {
        uint32_t lanes = vm_bits(vm_equal(vf_load(logits + i), vf_set(edge)));
        ties += spl_popcount(lanes & lanes_within(count - i));
    }
    return ties;
}

/* Drops the pairs from `first` on whose logit is `edge`, once `*quota` of them have stayed. */
VECTOR_OP size_t limit_ties(spl_pairs pairs, size_t first, size_t count, float edge, size_t *quota)
{
    size_t ties = count - first > LANES ? count_ties(pairs.logits, first, count, edge) : SIZE_MAX;
    if (ties <= *quota) {
        *quota -= ties;
        return count;
    }
    size_t kept = first;
    for (size_t i = first; i < count; i++) {
        bool is_tie = pairs.logits[i] == edge;
        if (is_tie && *quota == 0)
            continue;
        *quota -= is_tie;
        if (pairs.tokens)
            pairs.tokens[kept] = pairs.tokens[i];
        pairs.logits[kept++] = pairs.logits[i];
    }
    return kept;
}

static TARGET size_t kernel_row_gather(const spl_row *row, const sampler_token *tokens, spl_cut cut,
                                       spl_pairs out)
{
    bool limits_ties = cut.edge_quota > 0;
    bool last_was_whole = false;
    size_t count = 0;
    for (size_t first = 0; first < row->blocks; first += SPL_BLOCK) {
        uint64_t remaining = bits_at_least(plain(row->block_max + first), cut.band.low);

        /* Where most blocks have no token in the band, the others seldom have two. */
        bool is_sparse = 2 * spl_popcount(remaining) < spl_min(row->blocks - first, SPL_BLOCK);
        for (; remaining; remaining &= remaining - 1) {
            float buffer[SPL_BLOCK];
            size_t index = first + spl_lowest_bit(remaining);
            gathering job = {
                open_at(row, index, buffer), index * SPL_BLOCK, tokens, cut.band, out, count};
            if (last_was_whole && lies_in_band(job.block, cut.band))
                count = gather_whole(job);
            else
                count = is_sparse ? gather_singly(job) : gather_by_vectors(job);
            last_was_whole = count - job.count == SPL_BLOCK;
            if (!limits_ties)
                continue;
            count = limit_ties(out, job.count, count, cut.edge, &cut.edge_quota);

            /* Now the band can shut out the other ties, and blocks that hold nothing else. */
            if (cut.edge_quota == 0 && cut.edge == cut.band.low && cut.edge < INFINITY) {
                cut.band.low = nextafterf(cut.edge, INFINITY);
                limits_ties = false;
            }
        }
    }
    return count;
}

static TARGET size_t kernel_row_count(const spl_row *row, float low)
{
    size_t count = 0;
    for (size_t first = 0; first < row->blocks; first += SPL_BLOCK) {
        open_block maxima = plain(row->block_max + first);
        for (uint64_t remaining = bits_at_least(maxima, low); remaining;
             remaining &= remaining - 1) {
            float buffer[SPL_BLOCK];
            open_block block = open_at(row, first + spl_lowest_bit(remaining), buffer);
            count += spl_popcount(bits_at_least(block, low));
        }
    }
    return count;
}

static TARGET bool kernel_all_within(const float *values, size_t count, spl_band band)
{
    uint32_t inside = lanes_within(LANES);
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        inside &= lanes_in_band(vf_load(values + i), band);
    for (; i < count; i++)
        inside &= lanes_in_band(vf_set(values[i]), band);
    return inside == lanes_within(LANES);
}
