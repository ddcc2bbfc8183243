/* Part of body.h. Picking out the logits in a band. */

static TARGET spl_split kernel_split(float *values, size_t count, spl_band band, float pivot,
                                     float *inside)
{
    spl_split split = {0, 0};
    for (size_t i = 0; i < count; i += LANES) {
        vf vector = vf_load(values + i);
        uint32_t within = lanes_within(count - i);
        uint32_t in_band = lanes_in_band(vector, band);
        uint32_t is_pivot = vm_bits(vm_equal(vector, vf_set(pivot)));
        split.inside +=
            vi_compress(inside + split.inside, vf_bits(vector), within & in_band & ~is_pivot);
        split.outside += vi_compress(values + split.outside, vf_bits(vector), within & ~in_band);
    }
    return split;
}

VECTOR_OP uint64_t bits_at_least(open_block block, float low)
{
    uint64_t bits = 0;
    EACH_VECTOR (v)
        bits |= (uint64_t)vm_bits(vm_at_least(vector_at(block, v), vf_set(low))) << (v * LANES);
    return bits;
}

/* Appends the part of a block that lies in `band` to the `count` pairs in `out`. */
VECTOR_OP size_t gather_block(const spl_row *row, size_t index, const sampler_token *tokens,
                              spl_band band, spl_pairs out, size_t count)
{
    float buffer[SPL_BLOCK];
    open_block block = open_at(row, index, buffer);
    EACH_VECTOR (v) {
        size_t first = index * SPL_BLOCK + v * LANES;
        vf logits = vector_at(block, v);
        uint32_t lanes = lanes_in_band(logits, band);
        if (out.tokens) {
            vi ids = tokens ? vi_load(tokens + first) : vi_count_from((uint32_t)first);
            vi_compress(out.tokens + count, ids, lanes);
        }
        count += vi_compress(out.logits + count, vf_bits(logits), lanes);
    }
    return count;
}

/* Drops the pairs from `first` on whose logit is `edge`, once `*quota` of them have stayed. */
VECTOR_OP size_t ration_ties(spl_pairs pairs, size_t first, size_t count, float edge, size_t *quota)
{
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
    bool rations = cut.edge_quota > 0;
    size_t count = 0;
    for (size_t first = 0; first < row->blocks; first += SPL_BLOCK) {
        open_block maxima = plain(row->block_max + first);
        for (uint64_t remaining = bits_at_least(maxima, cut.band.low); remaining;
             remaining &= remaining - 1) {
            size_t before = count;
            count =
                gather_block(row, first + spl_lowest_bit(remaining), tokens, cut.band, out, count);
            if (!rations)
                continue;
            count = ration_ties(out, before, count, cut.edge, &cut.edge_quota);

            /* Now the band itself can shut out the other ties, and blocks that hold nothing else.
             */
            if (cut.edge_quota == 0 && cut.edge == cut.band.low && cut.edge < INFINITY) {
                cut.band.low = nextafterf(cut.edge, INFINITY);
                rations = false;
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
