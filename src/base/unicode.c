#include "base/unicode.h"

#include "base/tuples.h"

#include <string.h>

size_t spl_ranges_normalize(spl_range *ranges, size_t count)
{
    spl_sort_tuples((uint32_t *)ranges, count, 2);

    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept == 0 || ranges[i].first > (uint64_t)ranges[kept - 1].last + 1)
            ranges[kept++] = ranges[i];
        else if (ranges[i].last > ranges[kept - 1].last)
            ranges[kept - 1].last = ranges[i].last;
    }
    return kept;
}

size_t spl_ranges_invert(spl_range *ranges, size_t count, uint32_t last)
{
    size_t kept = 0;
    uint64_t next = 0;
    for (size_t i = 0; i < count && ranges[i].first <= last; i++) {
        spl_range range = ranges[i];
        if (range.first > next)
            ranges[kept++] = (spl_range){(uint32_t)next, range.first - 1};
        next = (uint64_t)range.last + 1;
    }
    if (next <= last)
        ranges[kept++] = (spl_range){(uint32_t)next, last};
    return kept;
}

size_t spl_ranges_seek(const spl_range *ranges, size_t count, uint32_t value)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        if (ranges[middle].last < value)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

bool spl_ranges_touch(const spl_range *ranges, size_t count, spl_range part)
{
    size_t i = spl_ranges_seek(ranges, count, part.first);
    return i < count && ranges[i].first <= part.last;
}

bool spl_ranges_cover(const spl_range *ranges, size_t count, spl_range part)
{
    size_t i = spl_ranges_seek(ranges, count, part.last);
    return i < count && ranges[i].first <= part.first;
}

bool spl_utf8_read_lead(uint8_t byte, spl_utf8_lead *lead)
{
    static const uint32_t shortest_of_length[] = {0, 0x80, 0x800, 0x10000};
    if (byte >= 0x80 && (byte < 0xC2 || byte > 0xF4))
        return false;

    unsigned following = byte < 0x80 ? 0 : byte < 0xE0 ? 1 : byte < 0xF0 ? 2 : 3;
    uint32_t base = following ? (uint32_t)(byte & 0x3F >> following) << 6 * following : byte;
    spl_range valid = {base, base + (UINT32_C(1) << 6 * following) - 1};
    if (valid.first < shortest_of_length[following])
        valid.first = shortest_of_length[following];
    if (valid.last > SPL_MAX_CODE_POINT)
        valid.last = SPL_MAX_CODE_POINT;
    if (valid.last == SPL_LAST_SURROGATE)
        valid.last = SPL_FIRST_SURROGATE - 1;
    *lead = (spl_utf8_lead){following, base, valid};
    return true;
}

size_t spl_utf8_decode(const char *text, size_t length, uint32_t *code_point)
{
    spl_utf8_lead lead;
    if (length == 0 || !spl_utf8_read_lead((uint8_t)text[0], &lead) || lead.following >= length)
        return 0;

    uint32_t offset = 0;
    for (size_t i = 1; i <= lead.following; i++) {
        if (!spl_utf8_continues((uint8_t)text[i]))
            return 0;
        offset = offset << 6 | ((uint8_t)text[i] & 0x3F);
    }
    *code_point = lead.base + offset;
    return *code_point >= lead.valid.first && *code_point <= lead.valid.last ? lead.following + 1
                                                                             : 0;
}

size_t spl_utf8_encode(uint32_t code_point, char bytes[4])
{
    static const uint8_t lead_bits[] = {0x00, 0xC0, 0xE0, 0xF0};
    size_t following = code_point < 0x80      ? 0
                       : code_point < 0x800   ? 1
                       : code_point < 0x10000 ? 2
                                              : 3;
    for (size_t i = following; i > 0; i--, code_point >>= 6)
        bytes[i] = (char)(0x80 | (code_point & 0x3F));
    bytes[0] = (char)(lead_bits[following] | code_point);
    return following + 1;
}

size_t spl_utf8_valid_length(const char *text, size_t length)
{
    size_t at = 0;
    while (at < length) {
        uint32_t code_point;
        size_t size =
            (uint8_t)text[at] < 0x80 ? 1 : spl_utf8_decode(text + at, length - at, &code_point);
        if (size == 0)
            break;
        at += size;
    }
    return at;
}

size_t spl_utf8_bom_length(const char *text, size_t length)
{
    return length >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}
