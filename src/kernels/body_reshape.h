/* Part of body.h. Formulas that replace every logit of an array. */

/* The new logits, made finite, of the tokens whose old ones were live. */
VECTOR_OP vf replace_live(vf old, vf new_logits)
{
    vf finite = vf_max(vf_min(new_logits, vf_set(FLT_MAX)), vf_set(-FLT_MAX));
    return vf_select(is_live(old), finite, vf_set(-INFINITY));
}

static TARGET void kernel_bend(float *logits, size_t count, spl_bend bend)
{
    for (size_t i = 0; i < count; i += LANES) {
        vf old = vf_load(logits + i);
        vf gap = vf_max(vf_sub(old, vf_set(bend.top)), vf_set(-FLT_MAX));

        /* In this order a product may overflow, but infinity never meets 0. */
        vf curvature = vf_add(vf_set(bend.square), vf_mul(vf_set(bend.cube), gap));
        vf change = vf_mul(vf_mul(curvature, gap), gap);
        vf_store(logits + i, replace_live(old, vf_add(vf_set(bend.top), change)));
    }
}

/* The floor keeps probabilities out of the subnormal range, where arithmetic can be slow. */
VECTOR_OP vf distance_to_target(vf weight, spl_favour favour)
{
    vf prob = vf_mul(vf_max(weight, vf_set(0x1p-60F)), vf_set(favour.per_weight));
    vf miss = vf_sub(prob, vf_set(favour.target));
    vf distance = vf_from_bits(vi_and(vf_bits(miss), vi_set(INT32_MAX)));
    return vf_min(vf_mul(distance, vf_set(favour.per_width)), vf_set(FLT_MAX));
}

/* In short loops, for the reason that body_weights.h gives. */
static TARGET void kernel_row_favour(const spl_row *row, size_t first, size_t blocks,
                                     float *weights, spl_favour favour)
{
    for (size_t i = 0; i < blocks * SPL_BLOCK; i += LANES)
        vf_store(weights + i, distance_to_target(vf_load(weights + i), favour));
    for (size_t b = 0; b < blocks; b++) {
        float buffer[SPL_BLOCK];
        open_block block = open_at(row, first + b, buffer);
        for (size_t v = 0; v < VECTORS; v++) {
            float *at = weights + b * SPL_BLOCK + v * LANES;
            vf x = vf_load(at);
            vf fall = vf_mul(x, vf_div(x, vf_add(x, vf_set(1))));
            vf favoured = vf_sub(vf_set(favour.peak), vf_mul(vf_set(favour.sharpness), fall));
            vf_store(at, replace_live(vector_at(block, v), favoured));
        }
    }
}

/* Only a dead token, or a finite one beside +infinity, gets -infinity. */
VECTOR_OP vf normalised(vf logits, spl_normaliser by)
{
    vf gap = vf_min(vf_sub(logits, vf_set(by.top)), vf_set(0));
    vf log_prob = vf_sub(gap, vf_set(by.log_total));
    return by.top < INFINITY ? replace_live(logits, log_prob) : log_prob;
}

static TARGET void kernel_guide(float *logits, const float *guidance, size_t count, spl_guide guide)
{
    for (size_t i = 0; i < count; i += LANES) {
        vf own = normalised(vf_load(logits + i), guide.own);
        vf other = normalised(vf_load(guidance + i), guide.other);
        vf mixed = vf_add(other, vf_mul(vf_set(guide.scale), vf_sub(own, other)));
        vf_store(logits + i, replace_live(own, vf_select(is_live(other), mixed, own)));
    }
}
