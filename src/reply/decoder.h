/* From the bytes of tokens to text that may be shown: whole UTF-8, up to the first stop string. */
#ifndef SPL_REPLY_DECODER_H
#define SPL_REPLY_DECODER_H

#include "base/phrases.h"

typedef struct spl_decoder {
    spl_phrases stops;
    bool keeps_stop;

    spl_phrase_state state;
    spl_buffer held;    /* the latest bytes: those not released, and all that may start a stop */
    size_t released;    /* of those */
    size_t stop_length; /* once one has matched, the held bytes end with it */
} spl_decoder;

/* Makes room to read `length` more bytes into `text`, and then to flush. */
bool spl_decoder_reserve(spl_decoder *decoder, size_t length, spl_buffer *text,
                         const sampler_allocator *allocator);

/*
 * Appends to `text` what these bytes release, with U+FFFD for what is not UTF-8. Without
 * `may_stop`, a stop string is plain text. Call it no more once `stop_length` is set.
 */
void spl_decoder_read(spl_decoder *decoder, sampler_text bytes, bool may_stop, spl_buffer *text);

/* The same, before the output, for text in which no stop string may even start. */
void spl_decoder_read_prompt(spl_decoder *decoder, sampler_text bytes, spl_buffer *text);

/* Releases all that is held, at the end of the output. */
void spl_decoder_flush(spl_decoder *decoder, spl_buffer *text);

/* The stop string that has matched, or an empty text. */
sampler_text spl_decoder_stop(const spl_decoder *decoder);

void spl_decoder_restart(spl_decoder *decoder);

#endif
