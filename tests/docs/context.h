/* The names that a fragment in the docs may use without declaring them. It is read in a function.
 */
sampler_chain *chain;
sampler_vocab *vocab;
sampler_grammar *grammar;
sampler_matcher *matcher;
sampler_error error;
sampler_token token, end_token, *tokens, *prompt;
size_t vocab_size, count, prompt_length, body_length;
float *logits, *probs;
uint64_t seed, fresh_seed;
const char *schema, *body;
sampler_text generation_config;

float *evaluate(sampler_token last);
void emit(sampler_token next);
int report(const char *message);
int bad_request(const char *message);

#ifdef LLAMA_H
struct llama_model *model;
struct llama_context *context;
struct llama_sampler *sampler;
#endif
