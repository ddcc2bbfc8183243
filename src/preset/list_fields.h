/* Readers of the fields that list tokens, biases and sequences. */
#ifndef SPL_PRESET_LIST_FIELDS_H
#define SPL_PRESET_LIST_FIELDS_H

#include "preset/fields.h"

/* An array of ids, and one that must not be empty. */
spl_field_reader spl_read_tokens, spl_read_some_tokens;

/* An id, or an array of them that is not empty. */
spl_field_reader spl_read_one_or_more_tokens;

/* An id or an array of them. It leaves out those past the vocabulary, which are never drawn. */
spl_field_reader spl_read_end_tokens;

/* {"id": amount}. llama.cpp also takes pairs, texts for ids, and false for a ban. */
spl_field_reader spl_read_openai_bias, spl_read_vllm_bias, spl_read_llama_bias;

/* [[[id, ...], amount], ...], [[id, ...], ...] and ["word", ...]. */
spl_field_reader spl_read_sequence_bias, spl_read_bad_sequences, spl_read_bad_words;

#endif
