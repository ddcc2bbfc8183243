/* What a caller may ask to know of a draw: log-probabilities, and figures of the model's row. */
#ifndef SPL_CHAIN_REPORT_H
#define SPL_CHAIN_REPORT_H

#include "chain/run.h"

/* Checks the caller's options and result, and copies the options at full size. */
sampler_status spl_read_report_request(sampler_chain *chain, const sampler_sample_options *given,
                                       const sampler_result *result, size_t draws,
                                       sampler_sample_options *options);

/* Whether a report will load the row again. */
bool spl_report_reloads_row(const sampler_sample_options *options);

/*
 * Reports on the draw that the set has just made from this row, and leaves only its `choice` as it
 * was. `index` picks the result, and the part of each list, that it fills.
 */
sampler_status spl_report_draw(sampler_chain *chain, sampler_set *set, const sampler_row *row,
                               sampler_sample_options options, sampler_result *results,
                               size_t index);

#endif
