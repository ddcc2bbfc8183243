#include "reply/decoder.h"

#include "base/compiler.h"
#include "base/unicode.h"

static const char replacement_character[] = "\xEF\xBF\xBD";

bool spl_decoder_reserve(spl_decoder *decoder, size_t length, spl_buffer *text,
                         const sampler_allocator *allocator)
{
    size_t held = decoder->held.size + length + 1;
    return spl_buffer_reserve(&decoder->held, allocator, held) &&
           spl_buffer_reserve(text, allocator, text->size + held * strlen(replacement_character));
}

/*
 * How many of these bytes are a character or the start of one, and how many more that would need.
 * Each start that leads nowhere becomes one U+FFFD, as Unicode advises and browsers do.
 */
static size_t measure_character(const uint8_t *bytes, size_t length, size_t *missing)
{
    spl_utf8_lead lead;
    *missing = 1;
    if (!spl_utf8_read_lead(bytes[0], &lead))
        return 0;
    size_t count = 1;
    uint32_t first = lead.base;
    for (*missing = lead.following; *missing > 0 && count < length; --*missing, count++) {
        unsigned shift = 6 * ((unsigned)*missing - 1);
        first += (uint32_t)(bytes[count] & 0x3F) << shift;
        uint32_t last = first + (UINT32_C(1) << shift) - 1;
        if (!spl_utf8_continues(bytes[count]) || last < lead.valid.first || first > lead.valid.last)
            break;
    }
    return count;
}

/* A character that the last held bytes only start stays held, unless `is_final`. */
static void release_up_to(spl_decoder *decoder, size_t end, bool is_final, spl_buffer *text)
{
    const uint8_t *held = decoder->held.data;
    while (decoder->released < end) {
        const uint8_t *from = held + decoder->released;
        size_t missing = 0;
        size_t length = measure_character(from, end - decoder->released, &missing);
        if (missing > 0 && decoder->released + length == decoder->held.size && !is_final)
            return;
        decoder->released += spl_max(length, 1);
        if (missing > 0) {
            from = (const uint8_t *)replacement_character;
            length = strlen(replacement_character);
        }
        memcpy((char *)text->data + text->size, from, length);
        text->size += length;
    }
}

void spl_decoder_read(spl_decoder *decoder, sampler_text bytes, bool may_stop, spl_buffer *text)
{
    char *held = decoder->held.data;
    const spl_phrase_node *node = spl_phrase_at(&decoder->stops, decoder->state);
    for (size_t i = 0; i < bytes.length && decoder->stop_length == 0; i++) {
        held[decoder->held.size++] = bytes.bytes[i];
        decoder->state = spl_phrases_step(&decoder->stops, decoder->state, bytes.bytes[i]);
        node = spl_phrase_at(&decoder->stops, decoder->state);
        decoder->stop_length = may_stop ? node->matched : 0;
    }

    bool has_stopped = decoder->stop_length > 0;
    size_t stop_start = decoder->held.size - (has_stopped ? decoder->stop_length : node->length);
    release_up_to(decoder, decoder->keeps_stop ? decoder->held.size : stop_start, has_stopped,
                  text);

    size_t dropped = spl_min(decoder->released, stop_start);
    decoder->held.size -= dropped;
    decoder->released -= dropped;
    memmove(held, held + dropped, decoder->held.size);
}

void spl_decoder_read_prompt(spl_decoder *decoder, sampler_text bytes, spl_buffer *text)
{
    if (bytes.length > 0)
        memcpy(decoder->held.data, bytes.bytes, bytes.length);
    decoder->held.size = bytes.length;
    release_up_to(decoder, bytes.length, false, text);
}

void spl_decoder_flush(spl_decoder *decoder, spl_buffer *text)
{
    if (decoder->stop_length == 0)
        release_up_to(decoder, decoder->held.size, true, text);
}

sampler_text spl_decoder_stop(const spl_decoder *decoder)
{
    if (decoder->stop_length == 0)
        return (sampler_text){"", 0};
    const char *end = (const char *)decoder->held.data + decoder->held.size;
    return (sampler_text){end - decoder->stop_length, decoder->stop_length};
}

void spl_decoder_restart(spl_decoder *decoder)
{
    decoder->state = 0;
    decoder->held.size = 0;
    decoder->released = 0;
    decoder->stop_length = 0;
}
