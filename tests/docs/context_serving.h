/* More names for the fragments of docs/serving.md. They hide those of context.h. */
sampler_chain **chains;
sampler_workspace *workspace_of_thread;
sampler_row first;
sampler_status *statuses;
const sampler_token *proposed;
const sampler_distribution *probs;
size_t width, stride, begin, end;
sampler_matcher **matchers;
uint32_t *masks;
const float *best;
const sampler_token *best_ids;
double log_sum;
