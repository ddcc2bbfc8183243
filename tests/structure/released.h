/*
 * The structs and enumerators of the public header, as released. released_layout.py holds today's
 * header to them. A release adds what is new in it; nothing here ever changes.
 */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef int32_t sampler_token;
typedef int32_t sampler_status;
typedef struct sampler_chain sampler_chain;
typedef struct sampler_stage sampler_stage;
typedef struct sampler_set sampler_set;
typedef struct sampler_vocab sampler_vocab;
typedef struct sampler_vtable sampler_vtable;
typedef struct sampler_workspace sampler_workspace;
typedef float sampler_update_fn(const void *context, float logit, uint32_t occurrences);
typedef struct sampler_grammar sampler_grammar;
typedef struct sampler_matcher sampler_matcher;
typedef int32_t sampler_spelling;
typedef int32_t sampler_syntax;
typedef int32_t sampler_trigger_kind;
typedef int32_t sampler_type;
typedef int32_t sampler_verification;
typedef int32_t sampler_preset;

enum {
    SAMPLER_OK,
    SAMPLER_ERROR_INVALID,
    SAMPLER_ERROR_NO_MEMORY,
    SAMPLER_ERROR_NO_CANDIDATE,
    SAMPLER_ERROR_REJECTED,
    SAMPLER_ERROR_SYNTAX,
    SAMPLER_ERROR_UNSUPPORTED,
    SAMPLER_ERROR_LIMIT,
    SAMPLER_ERROR_NEED_FULL_ROW
};

enum { SAMPLER_NO_TOKEN = -1 };

enum {
    SAMPLER_MAX_VOCAB = 1 << 24,
    SAMPLER_MAX_HISTORY = 1 << 28,
    SAMPLER_MAX_STAGES = 4096,
    SAMPLER_MAX_NESTING = 256
};

typedef struct sampler_error {
    sampler_status status;
    uint32_t line, column;
    char message[256];
} sampler_error;

typedef struct sampler_allocator {
    size_t size;
    void *(*allocate)(void *context, size_t bytes);
    void (*release)(void *context, void *memory, size_t bytes);
    void *context;
} sampler_allocator;

typedef struct sampler_history {
    const sampler_token *tokens;
    const bool *is_prompt;
    size_t count;
} sampler_history;

typedef struct sampler_array {
    sampler_token *tokens;
    float *logits;
    size_t count;
    bool sorted;
} sampler_array;

typedef struct sampler_text {
    const char *bytes;
    size_t length;
} sampler_text;

typedef struct sampler_sequence {
    const sampler_token *tokens;
    size_t count;
    float amount;
} sampler_sequence;

typedef struct sampler_chain_options {
    size_t size;
    bool strict;
} sampler_chain_options;

typedef struct sampler_candidate {
    sampler_token token;
    float logit;
    float prob;
} sampler_candidate;

enum { SAMPLER_ROW_NAN = 1, SAMPLER_ROW_INFINITY = 2 };

typedef struct sampler_budget_options {
    size_t size;
    sampler_sequence start, end, message;
    bool started;
    const sampler_vocab *vocab;
} sampler_budget_options;

typedef struct sampler_apply_options {
    size_t size;
    sampler_history history;
    uint64_t seed, position;
    sampler_workspace *workspace;
} sampler_apply_options;

enum { SAMPLER_STAGE_SELECTOR = 1 };

struct sampler_vtable {
    size_t size;
    const char *name;
    uint32_t flags;
    sampler_status (*sample)(void *state, sampler_set *set);
    sampler_status (*reserve)(void *state, size_t count);
    sampler_status (*check)(void *state, sampler_token token, sampler_error *error);
    void (*accept)(void *state, sampler_token token);
    void (*rollback)(void *state, size_t count);
    void (*reset)(void *state);
    void *(*clone)(const void *state, const sampler_allocator *allocator);
    sampler_status (*copy)(void *to, const void *from, bool commit);
    void (*free)(void *state);
    sampler_status (*get)(const void *state, const char *parameter, double *value,
                          sampler_error *error);
    sampler_status (*set)(void *state, const char *parameter, double value, sampler_error *error);
    size_t (*print)(const void *state, char *text, size_t size);
    void (*bypass)(void *state);
};

typedef struct sampler_step {
    sampler_history history;
    size_t vocab_size;
    uint64_t position;
    uint64_t attempt;
    bool preview;
} sampler_step;

typedef struct sampler_view {
    const sampler_token *tokens;
    const float *logits;
    const float *probs;
    size_t count;
    bool sorted;
} sampler_view;

enum {
    SAMPLER_MAX_GRAMMAR_VOCAB = 1 << 22,
    SAMPLER_MAX_VOCAB_BYTES = 1 << 28,
    SAMPLER_MAX_GRAMMAR_BYTES = 1 << 25,
    SAMPLER_MAX_TOKEN_RANGES = 1024,
    SAMPLER_MAX_NAMED_RULES = 4096,
    SAMPLER_MAX_TRIGGERS = 256
};

enum { SAMPLER_PIECE_SPECIAL = 1, SAMPLER_PIECE_END = 2 };

typedef struct sampler_piece {
    const char *bytes;
    uint32_t length;
    uint32_t flags;
} sampler_piece;

enum { SAMPLER_SPELLING_BYTES, SAMPLER_SPELLING_BYTE_LEVEL, SAMPLER_SPELLING_SENTENCEPIECE };

enum { SAMPLER_GBNF, SAMPLER_REGEX, SAMPLER_JSON_SCHEMA };
enum { SAMPLER_JSON_OUTPUT = 3, SAMPLER_STRUCTURAL_TAG };

enum {
    SAMPLER_OUTPUT_DECLARED_KEYS = 1,
    SAMPLER_OUTPUT_KEY_ORDER = 2,
    SAMPLER_OUTPUT_SHORT_NUMBERS = 4,
    SAMPLER_OUTPUT_PATTERN_WINS = 8,
    SAMPLER_OUTPUT_NULLABLE = 16,
    SAMPLER_OUTPUT_ALL = 31
};

enum { SAMPLER_TRIGGER_STRING, SAMPLER_TRIGGER_TOKEN, SAMPLER_TRIGGER_REGEX };

enum { SAMPLER_TRIGGER_MARKER = 1 };

typedef struct sampler_trigger {
    sampler_trigger_kind kind;
    uint32_t flags;
    sampler_text text;
    sampler_token token;
} sampler_trigger;

typedef struct sampler_rule {
    const char *name;
    sampler_syntax syntax;
    sampler_text text;
} sampler_rule;

typedef struct sampler_grammar_options {
    size_t size;
    const sampler_allocator *allocator;
    size_t cache_bytes;
    size_t max_work;
    const char *start_rule;
    const sampler_rule *rules;
    size_t rule_count;
    bool strip_leading_space;
    const sampler_trigger *triggers;
    size_t trigger_count;
    bool hold_end;
    bool resume;
    size_t max_whitespace;
    bool compact;
    bool any_key_order;
    bool no_extra_keys;
    bool lenient;
    sampler_text whitespace_pattern;
    uint32_t output_rules_off;
    bool spaced;
    bool literals_are_text;
} sampler_grammar_options;

typedef struct sampler_tool_options {
    size_t size;
    const char *open, *close;
    const char *arguments_key;
    bool parallel;
    bool late_start;
} sampler_tool_options;

enum { SAMPLER_F32, SAMPLER_F16, SAMPLER_BF16 };

typedef struct sampler_row {
    size_t size;
    const void *logits;
    size_t count;
    sampler_type type;
    const sampler_token *tokens;
    const void *guidance;
} sampler_row;

typedef struct sampler_logprob {
    sampler_token token;
    float logprob;
} sampler_logprob;

typedef struct sampler_sample_options {
    size_t size;
    bool raw_logprob, final_logprob;
    sampler_logprob *top_raw;
    sampler_logprob *top_final;
    size_t top_count;
    const double *random;
} sampler_sample_options;

typedef struct sampler_result {
    size_t size;
    sampler_token token;
    float raw_logprob, final_logprob;
    size_t rank;
    size_t top_raw_count, top_final_count;
} sampler_result;

typedef struct sampler_distribution {
    const float *probs;
    const sampler_token *tokens;
    size_t count;
} sampler_distribution;

enum { SAMPLER_VERIFY_REJECTION, SAMPLER_VERIFY_MATCH };

typedef struct sampler_draft {
    size_t size;
    const sampler_token *tokens;
    size_t count;
    sampler_verification method;
    const sampler_distribution *drawn_from;
} sampler_draft;

enum {
    SAMPLER_PRESET_LLAMA_CPP,
    SAMPLER_PRESET_OPENAI,
    SAMPLER_PRESET_VLLM,
    SAMPLER_PRESET_TRANSFORMERS
};

typedef struct sampler_request_options {
    size_t size;
    const sampler_allocator *allocator;
    const sampler_chain_options *chain_options;
    uint64_t seed;
    sampler_text defaults;
    sampler_preset defaults_preset;
    const sampler_vocab *vocab;
    const sampler_budget_options *reasoning;
    size_t (*tokenize)(void *context, sampler_text text, sampler_token *tokens, size_t capacity);
    const sampler_grammar_options *grammar_options;
    sampler_grammar *(*find_grammar)(void *context, sampler_text key);
    void (*keep_grammar)(void *context, sampler_text key, sampler_grammar *grammar);
    void *context;
    const char *format;
    uint32_t reply_flags;
} sampler_request_options;

enum { SAMPLER_MAX_PHRASE_BYTES = 1024, SAMPLER_MAX_PHRASE_LIST_BYTES = 1 << 22 };

enum {
    SAMPLER_EVENT_NONE,
    SAMPLER_EVENT_TEXT,
    SAMPLER_EVENT_REASONING,
    SAMPLER_EVENT_CALL,
    SAMPLER_EVENT_ARGUMENTS,
    SAMPLER_EVENT_REWIND,
    SAMPLER_EVENT_FINISH
};

enum {
    SAMPLER_FINISH_END = 1,
    SAMPLER_FINISH_STOP,
    SAMPLER_FINISH_LENGTH,
    SAMPLER_FINISH_CALLS,
    SAMPLER_FINISH_LOOP
};

typedef struct sampler_event {
    size_t size;
    int32_t kind, finish;
    size_t number;
    sampler_text text;
    size_t tokens;
    sampler_text stop;
} sampler_event;

enum {
    SAMPLER_REPLY_FINISH_WITHIN = 1,
    SAMPLER_REPLY_NO_REWIND = 2,
    SAMPLER_REPLY_KEEP_STOP = 4,
    SAMPLER_REPLY_STRIP_SPACE = 8,
    SAMPLER_REPLY_LOOP_CLOSES_REASONING = 16,
    SAMPLER_REPLY_LOOP_STARTS_ENDING = 32
};

typedef struct sampler_reply_options {
    size_t size;
    const sampler_text *stop;
    size_t stop_count;
    size_t max_tokens;
    uint32_t flags;
} sampler_reply_options;
