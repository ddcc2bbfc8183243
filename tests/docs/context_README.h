/* More names for the fragments of README.md. */
const sampler_vocab *vocab;
const char *json;

void step(sampler_chain *chain);
void send_event(const sampler_event *event);
