#include "frontend/schema/uri.h"

#include "base/ascii.h"

#include <string.h>

/* The first of `marks` at or after `from`, or the end. */
static size_t uri_seek(sampler_text uri, size_t from, const char *marks)
{
    while (from < uri.length && !(uri.bytes[from] && strchr(marks, uri.bytes[from])))
        from++;
    return from;
}

static bool uri_has_at(sampler_text uri, size_t at, const char *text)
{
    size_t length = strlen(text);
    return uri.length - at >= length && memcmp(uri.bytes + at, text, length) == 0;
}

sampler_text spl_uri_without_fragment(sampler_text uri)
{
    return (sampler_text){uri.bytes, uri_seek(uri, 0, "#")};
}

sampler_text spl_uri_fragment(sampler_text uri)
{
    size_t start = uri_seek(uri, 0, "#");
    start += start < uri.length;
    return (sampler_text){uri.bytes + start, uri.length - start};
}

/* Where the parts end. A part that is absent ends where the one before it does. */
typedef struct uri_ends {
    size_t scheme, authority, path;
} uri_ends;

static uri_ends uri_split(sampler_text uri)
{
    uri_ends ends = {0};
    size_t colon = uri_seek(uri, 0, ":/?");
    if (uri_has_at(uri, colon, ":"))
        ends.scheme = colon + 1;
    bool has_authority = uri_has_at(uri, ends.scheme, "//");
    ends.authority = has_authority ? uri_seek(uri, ends.scheme + 2, "/?") : ends.scheme;
    ends.path = uri_seek(uri, ends.authority, "?");
    return ends;
}

/* How much of the base stays in front of the reference. */
static size_t uri_inherited(sampler_text base, sampler_text reference)
{
    uri_ends ours = uri_split(reference);
    uri_ends theirs = uri_split(base);
    if (reference.length == 0)
        return base.length;
    if (ours.scheme > 0)
        return 0;
    if (ours.authority > 0)
        return theirs.scheme;
    if (ours.path == 0)
        return theirs.path;
    if (reference.bytes[0] == '/')
        return theirs.authority;
    size_t directory = theirs.path;
    while (directory > theirs.authority && base.bytes[directory - 1] != '/')
        directory--;
    return directory;
}

static size_t uri_remove_dot_segments(char *bytes, size_t length)
{
    sampler_text uri = {bytes, length};
    uri_ends ends = uri_split(uri);
    size_t floor = ends.authority + uri_has_at(uri, ends.authority, "/");
    size_t kept = floor;
    for (size_t at = floor; at < ends.path;) {
        size_t end = uri_seek(uri, at, "/?");
        size_t next = end + (end < ends.path);
        if (end - at == 2 && uri_has_at(uri, at, "..")) {
            kept -= kept > floor;
            while (kept > floor && bytes[kept - 1] != '/')
                kept--;
        } else if (end - at != 1 || bytes[at] != '.') {
            memmove(bytes + kept, bytes + at, next - at);
            kept += next - at;
        }
        at = next;
    }
    memmove(bytes + kept, bytes + ends.path, length - ends.path);
    return kept + length - ends.path;
}

sampler_text spl_uri_resolve(sampler_text base, sampler_text reference, char *room)
{
    size_t length = uri_inherited(base, reference);
    memcpy(room, base.bytes, length);

    uri_ends ends = uri_split(base);
    bool ends_in_host = ends.authority > ends.scheme && length == ends.authority;
    if (ends_in_host && reference.length > 0 && uri_seek(reference, 0, "/?") > 0)
        room[length++] = '/';

    memcpy(room + length, reference.bytes, reference.length);
    return (sampler_text){room, uri_remove_dot_segments(room, length + reference.length)};
}

static int uri_hex_digit(sampler_text text, size_t at)
{
    return at < text.length ? spl_hex_value(text.bytes[at]) : -1;
}

sampler_text spl_uri_decode(sampler_text text, char *room)
{
    size_t length = 0;
    for (size_t at = 0; at < text.length; at++) {
        int high = uri_hex_digit(text, at + 1);
        int low = uri_hex_digit(text, at + 2);
        if (text.bytes[at] == '%' && high >= 0 && low >= 0) {
            room[length++] = (char)(high * 16 + low);
            at += 2;
        } else {
            room[length++] = text.bytes[at];
        }
    }
    return (sampler_text){room, length};
}
