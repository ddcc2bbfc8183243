/* The names that a fragment in the docs may use undeclared. This is read inside a function. */
sampler_chain *chain;
sampler_error error;
sampler_token token, *tokens;
size_t vocab_size, count;
float *logits, *probs;
const char *schema;

int report(const char *message);

#ifdef LLAMA_H
struct llama_model *model;
struct llama_context *context;
struct llama_sampler *sampler;
#endif
