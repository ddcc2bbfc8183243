/*
 * Every value that may be compared is a path in one trie, so equal values are one node:
 *
 *     a string    its bytes, without escapes
 *     a number    its digits from the first to the last that is not 0, its sign and its exponent
 *     an array    the nodes of its items
 *     an object   the nodes of its keys and values, sorted by key
 *
 * The trie also files each container's entries, as children of a node that only it has.
 *
 * If reading adds a value's node to the trie, no earlier value holds anything that starts in that
 * way. So all entries that have begun are new, whatever follows. That is what makes a ledger clear.
 *
 * Nodes and saved frames are only ever appended. So a mark holds their counts, and rewinding drops
 * the newest.
 */
#include "json/ledger.h"

#include "base/ascii.h"
#include "base/compiler.h"
#include "base/tuples.h"
#include "base/unicode.h"

#include <string.h>

/* Nodes count from 1, and 0 is the root. Each bucket lists its nodes from the newest on. */
typedef struct ledger_node {
    uint32_t parent, label, next_in_bucket;
} ledger_node;

enum { FIRST_BUCKETS = 256 };

/* A label is a byte, a node or an exponent, as its place on the path says; or one of these. */
#define LABEL_END UINT32_MAX
#define LABEL_MEMBERS UINT32_C(0)
#define LABEL_DEPTHS UINT32_C(1)
#define LABEL_FIRST_CONTAINER UINT32_C(256)

typedef enum json_lexeme {
    BETWEEN_LEXEMES,
    IN_WORD,
    IN_INTEGER,
    IN_FRACTION,
    IN_EXPONENT,
    IN_STRING,
    IN_ESCAPE
} json_lexeme;

/* ---- The trie ------------------------------------------------------------------------------- */

static ledger_node *ledger_node_at(const spl_ledger *ledger, uint32_t node)
{
    return (ledger_node *)ledger->nodes.data + (node - 1);
}

static uint32_t *ledger_bucket(const spl_ledger *ledger, uint32_t parent, uint32_t label)
{
    size_t hash = (size_t)(spl_hash_step(0, (uint64_t)label << 32 | parent) >> 24);
    return (uint32_t *)ledger->buckets.data +
           (hash & (SPL_BUFFER_COUNT(&ledger->buckets, uint32_t) - 1));
}

static void link_ledger_node(spl_ledger *ledger, uint32_t number)
{
    ledger_node *node = ledger_node_at(ledger, number);
    uint32_t *bucket = ledger_bucket(ledger, node->parent, node->label);
    node->next_in_bucket = *bucket;
    *bucket = number;
}

/* There is room for as many nodes as there are buckets. */
static bool grow_ledger(spl_ledger *ledger)
{
    size_t count = spl_max(2 * SPL_BUFFER_COUNT(&ledger->buckets, uint32_t), FIRST_BUCKETS);
    if (count > UINT32_MAX / 2 / sizeof(ledger_node) ||
        !spl_buffer_resize(&ledger->nodes, ledger->allocator, count, sizeof(ledger_node)) ||
        !spl_buffer_resize(&ledger->buckets, ledger->allocator, count, sizeof(uint32_t)))
        return false;
    memset(ledger->buckets.data, 0, ledger->buckets.size);
    for (uint32_t node = 1; node <= ledger->at.nodes; node++)
        link_ledger_node(ledger, node);
    return true;
}

/* 0 if there is none. The ledger has a node already. */
static uint32_t find_ledger_child(const spl_ledger *ledger, uint32_t parent, uint32_t label)
{
    uint32_t number = *ledger_bucket(ledger, parent, label);
    while (number != 0) {
        const ledger_node *node = ledger_node_at(ledger, number);
        if (node->parent == parent && node->label == label)
            break;
        number = node->next_in_bucket;
    }
    return number;
}

/* Finds or adds a node. One that is new has the highest number. It is 0 on failure. */
static uint32_t ledger_child(spl_ledger *ledger, uint32_t parent, uint32_t label)
{
    if (ledger->at.nodes == SPL_BUFFER_COUNT(&ledger->buckets, uint32_t) && !grow_ledger(ledger)) {
        ledger->has_failed = true;
        return 0;
    }
    uint32_t found = find_ledger_child(ledger, parent, label);
    if (found != 0)
        return found;
    uint32_t added = ++ledger->at.nodes;
    *ledger_node_at(ledger, added) = (ledger_node){parent, label, 0};
    link_ledger_node(ledger, added);
    return added;
}

/* The same on the path of a value. */
static uint32_t extend_value(spl_ledger *ledger, uint32_t value, uint32_t label)
{
    uint32_t known = ledger->at.nodes;
    uint32_t node = ledger_child(ledger, value, label);
    if (node > known)
        ledger->at.newest_value = node;
    return node;
}

void spl_ledger_rewind(spl_ledger *ledger, const spl_ledger_mark *mark)
{
    for (uint32_t number = ledger->at.nodes; number > mark->nodes; number--) {
        const ledger_node *node = ledger_node_at(ledger, number);
        *ledger_bucket(ledger, node->parent, node->label) = node->next_in_bucket;
    }
    ledger->frames.size = mark->frames * sizeof(spl_ledger_frame);
    ledger->at = *mark;
    ledger->has_failed = false;
}

/* ---- Strings and numbers -------------------------------------------------------------------- */

static bool keeps_scalar(const spl_ledger_frame *frame)
{
    return frame->is_compared || (frame->is_watched && frame->is_in_key);
}

static void extend_scalar(spl_ledger *ledger, uint32_t label)
{
    spl_ledger_mark *at = &ledger->at;
    at->print = spl_hash_step(at->print, (uint64_t)label + 1);
    at->scalar_length++;
    if (keeps_scalar(&at->frame))
        at->scalar = extend_value(ledger, at->scalar, label);
}

static void begin_scalar(spl_ledger *ledger, json_lexeme lexeme, uint8_t kind)
{
    spl_ledger_mark *at = &ledger->at;
    at->lexeme = (uint8_t)lexeme;
    at->scalar = 0;
    at->scalar_start = at->offset;
    extend_scalar(ledger, kind);
}

static void end_scalar(spl_ledger *ledger)
{
    spl_ledger_mark *at = &ledger->at;
    extend_scalar(ledger, LABEL_END);
    *(at->frame.is_in_key ? &at->frame.key : &at->frame.value) = at->scalar;
    at->lexeme = BETWEEN_LEXEMES;
    at->scalar_length = at->digits = at->zeros = at->scale = at->high_surrogate = 0;
    at->is_negative = at->has_negative_exponent = false;
}

static void end_escape_by_number(spl_ledger *ledger)
{
    spl_ledger_mark *at = &ledger->at;
    uint32_t code_point = at->digits;
    at->digits = 0;
    at->lexeme = IN_STRING;
    if ((code_point & 0xFC00) == SPL_FIRST_SURROGATE) {
        at->high_surrogate = (uint16_t)code_point;
        return;
    }
    if (at->high_surrogate)
        code_point = 0x10000 + ((at->high_surrogate & 0x3FFU) << 10 | (code_point & 0x3FF));
    at->high_surrogate = 0;
    char bytes[4];
    size_t length = spl_utf8_encode(code_point, bytes);
    for (size_t i = 0; i < length; i++)
        extend_scalar(ledger, (uint8_t)bytes[i]);
}

static void read_in_escape(spl_ledger *ledger, uint8_t byte)
{
    static const char letters[] = "bfnrt";
    static const char meanings[] = "\b\f\n\r\t";
    spl_ledger_mark *at = &ledger->at;
    if (at->hex_digits_due > 0) {
        at->digits = at->digits << 4 | ((uint32_t)spl_hex_value(byte) & 15);
        if (--at->hex_digits_due == 0)
            end_escape_by_number(ledger);
    } else if (byte == 'u') {
        at->hex_digits_due = 4;
    } else {
        const char *letter = memchr(letters, byte, sizeof letters - 1);
        extend_scalar(ledger, letter ? (uint8_t)meanings[letter - letters] : byte);
        at->lexeme = IN_STRING;
    }
}

static void read_in_string(spl_ledger *ledger, uint8_t byte)
{
    spl_ledger_mark *at = &ledger->at;
    if (byte == '\\') {
        at->lexeme = IN_ESCAPE;
    } else if (byte != '"') {
        extend_scalar(ledger, byte);
    } else {
        if (at->scalar_start > ledger->later_strings.offset && keeps_scalar(&at->frame))
            ledger->later_strings.longest =
                (uint32_t)spl_max(ledger->later_strings.longest, at->scalar_length);
        end_scalar(ledger);
    }
}

/*
 * A number is the digits on its path, times ten to the power of its exponent, plus `zeros`, less
 * `scale`. Zeros wait until another digit follows them, and those before all others are dropped.
 * Until there is such a digit, `scalar_start` is 0.
 */
static void read_digit(spl_ledger *ledger, uint8_t digit)
{
    spl_ledger_mark *at = &ledger->at;
    at->scale += at->lexeme == IN_FRACTION;
    if (digit == '0') {
        at->zeros += at->scalar_start != 0;
        return;
    }
    for (; at->zeros > 0; at->zeros--)
        extend_scalar(ledger, '0');
    extend_scalar(ledger, digit);
    at->scalar_start = 1;
}

static void end_number(spl_ledger *ledger)
{
    spl_ledger_mark *at = &ledger->at;
    if (at->scalar_start != 0) {
        uint32_t exponent = at->has_negative_exponent ? 0 - at->digits : at->digits;
        extend_scalar(ledger, at->is_negative ? '-' : '+');
        extend_scalar(ledger, exponent + at->zeros - at->scale);
    }
    end_scalar(ledger);
}

/* False if the byte is no part of the number. */
static bool read_in_number(spl_ledger *ledger, uint8_t byte)
{
    spl_ledger_mark *at = &ledger->at;
    if (spl_is_digit(byte) && at->lexeme == IN_EXPONENT)
        at->digits = at->digits * 10 + (uint32_t)(byte - '0');
    else if (spl_is_digit(byte))
        read_digit(ledger, byte);
    else if (byte == '.')
        at->lexeme = IN_FRACTION;
    else if (byte == 'e' || byte == 'E')
        at->lexeme = IN_EXPONENT;
    else if (byte == '-')
        *(at->lexeme == IN_EXPONENT ? &at->has_negative_exponent : &at->is_negative) = true;
    else if (byte != '+')
        return false;
    return true;
}

/* ---- Containers ----------------------------------------------------------------------------- */

static void open_container(spl_ledger *ledger, uint8_t bracket, bool is_watched)
{
    spl_ledger_mark *at = &ledger->at;
    spl_ledger_frame outer = at->frame;
    if (!spl_buffer_append(&ledger->frames, ledger->allocator, &outer, sizeof outer)) {
        ledger->has_failed = true;
        return;
    }
    bool is_object = bracket == '{';
    at->print = spl_hash_step(at->print + outer.members_print, bracket);
    at->frame = (spl_ledger_frame){
        .opening_print = at->print,
        .identity = ledger_child(ledger, 0, LABEL_FIRST_CONTAINER + at->frames),
        .risk = outer.risk,
        .outer_risk = outer.risk,
        .outer = at->frames,
        .depth = outer.depth + 1,
        .entry_start = at->offset,
        .is_object = is_object,
        .is_watched = is_watched,
        .is_compared = outer.is_compared || (is_watched && !is_object),
        .is_in_key = is_object,
    };
    at->frames++;
    if (!outer.is_compared)
        return;

    /* A depth not reached before counts as new too, so that a search cannot nest for ever. */
    extend_value(ledger, extend_value(ledger, 0, LABEL_DEPTHS), at->frame.depth);
    at->frame.contents = is_object ? ledger_child(ledger, at->frame.identity, LABEL_MEMBERS)
                                   : extend_value(ledger, 0, bracket);
}

/* Returns whether it repeats an earlier entry. */
static bool file_entry(spl_ledger *ledger, uint32_t entry)
{
    spl_ledger_mark *at = &ledger->at;
    at->settled_entries += at->frame.risk != 0 && at->frame.outer_risk == 0;
    at->frame.risk = at->frame.outer_risk;
    if (!at->frame.is_watched || entry == 0)
        return false;
    at->longest_entry = (uint32_t)spl_max(at->longest_entry, at->offset - at->frame.entry_start);
    at->entries++;
    uint32_t known = at->nodes;
    return ledger_child(ledger, at->frame.identity, entry) <= known;
}

/* At a comma or a closing bracket. Returns whether an item has repeated. */
static bool end_item_or_member(spl_ledger *ledger)
{
    spl_ledger_frame *frame = &ledger->at.frame;
    uint32_t value = frame->value;
    frame->value = 0;
    if (!frame->is_object) {
        if (frame->contents != 0 && value != 0)
            frame->contents = extend_value(ledger, frame->contents, value);
        return file_entry(ledger, value);
    }
    if (frame->contents != 0 && value != 0)
        frame->contents =
            ledger_child(ledger, ledger_child(ledger, frame->contents, frame->key), value);
    frame->members_print += spl_hash_step(ledger->at.print, ',');
    frame->is_in_key = true;
    ledger->at.print = frame->opening_print;
    return false;
}

/* Until now, the object's `contents` are a path of its members in the order of the text. */
static uint32_t sorted_members(spl_ledger *ledger)
{
    const spl_ledger_frame *frame = &ledger->at.frame;
    ledger->members.size = 0;
    for (const ledger_node *value = ledger_node_at(ledger, frame->contents);
         value->parent != frame->identity && !ledger->has_failed;) {
        const ledger_node *key = ledger_node_at(ledger, value->parent);
        uint32_t member[] = {key->label, value->label};
        ledger->has_failed =
            !spl_buffer_append(&ledger->members, ledger->allocator, member, sizeof member);
        value = ledger_node_at(ledger, key->parent);
    }
    uint32_t *words = ledger->members.data;
    size_t count = SPL_BUFFER_COUNT(&ledger->members, uint32_t);
    if (count > 0)
        spl_sort_tuples(words, count / 2, 2);
    uint32_t object = extend_value(ledger, 0, '{');
    for (size_t i = 0; i < count; i++)
        object = extend_value(ledger, object, words[i]);
    return object;
}

static void close_container(spl_ledger *ledger)
{
    spl_ledger_mark *at = &ledger->at;
    uint32_t value = at->frame.contents;
    if (value != 0 && !ledger->has_failed)
        value =
            extend_value(ledger, at->frame.is_object ? sorted_members(ledger) : value, LABEL_END);
    at->print = spl_hash_step(at->print + at->frame.members_print, ']');
    at->frame = ((const spl_ledger_frame *)ledger->frames.data)[at->frame.outer];
    at->frame.value = value;
}

/* Returns whether the byte follows a repeated entry. */
static bool read_between_lexemes(spl_ledger *ledger, uint8_t byte, bool is_checked)
{
    spl_ledger_mark *at = &ledger->at;
    bool is_repeat = is_checked && !at->frame.is_watched;
    if (byte == '[' || byte == '{') {
        open_container(ledger, byte, is_checked);
        return false;
    }
    if (byte == ',') {
        is_repeat |= end_item_or_member(ledger);
        at->frame.risk = at->frame.is_watched ? at->nodes + 1 : at->frame.risk;
        at->frame.entry_start = at->offset;
    } else if (byte == ']' || byte == '}') {
        is_repeat |= end_item_or_member(ledger);
        close_container(ledger);
    } else if (byte == ':') {
        is_repeat |= file_entry(ledger, at->frame.key);
        at->frame.is_in_key = false;
    } else if (byte == '"') {
        begin_scalar(ledger, IN_STRING, byte);
    } else if (byte == '-' || spl_is_digit(byte)) {
        begin_scalar(ledger, IN_INTEGER, '0');
        at->scalar_start = 0;
        read_in_number(ledger, byte);
    } else if (spl_is_letter(byte)) {
        begin_scalar(ledger, IN_WORD, byte);
    }
    return is_repeat;
}

static bool read_in_container(spl_ledger *ledger, uint8_t byte, bool is_checked)
{
    switch ((json_lexeme)ledger->at.lexeme) {
    case IN_STRING:
        read_in_string(ledger, byte);
        return is_checked;
    case IN_ESCAPE:
        read_in_escape(ledger, byte);
        return is_checked;
    case IN_INTEGER:
    case IN_FRACTION:
    case IN_EXPONENT:
        if (read_in_number(ledger, byte))
            return false;
        end_number(ledger);
        break;
    case IN_WORD:
        if (spl_is_letter(byte))
            return false;
        end_scalar(ledger);
        break;
    case BETWEEN_LEXEMES:
        break;
    }
    return read_between_lexemes(ledger, byte, is_checked);
}

spl_ledger_verdict spl_ledger_read(spl_ledger *ledger, uint8_t byte, bool is_checked)
{
    spl_ledger_mark *at = &ledger->at;
    if (at->unread > 0) {
        at->unread--;
        return SPL_NO_REPEAT;
    }
    bool opens = is_checked && (byte == '[' || byte == '{');
    if (at->frame.identity == 0 && !opens)
        return is_checked ? SPL_REPEAT : SPL_NO_REPEAT;

    /* What looked like JSON so far was free text, and the JSON starts here. */
    if (opens && at->lexeme >= IN_STRING)
        *at = (spl_ledger_mark){.nodes = at->nodes, .frames = at->frames, .offset = at->offset};
    at->offset++;
    bool is_repeat = read_in_container(ledger, byte, is_checked);
    if (ledger->has_failed)
        return SPL_LEDGER_FULL;
    return is_repeat ? SPL_REPEAT : SPL_NO_REPEAT;
}

/* ---- Questions ------------------------------------------------------------------------------ */

bool spl_ledger_is_in_string(const spl_ledger *ledger)
{
    return ledger->at.lexeme >= IN_STRING;
}

bool spl_ledger_is_in_number(const spl_ledger *ledger)
{
    return ledger->at.lexeme >= IN_INTEGER && ledger->at.lexeme <= IN_EXPONENT;
}

bool spl_ledger_surely_clears(const spl_ledger *ledger, uint8_t byte)
{
    const spl_ledger_mark *at = &ledger->at;
    return at->lexeme == IN_STRING && at->scalar != 0 && at->unread == 0 && byte != '"' &&
           byte != '\\' && find_ledger_child(ledger, at->scalar, byte) == 0;
}

uint64_t spl_ledger_fingerprint(const spl_ledger *ledger)
{
    const spl_ledger_mark *at = &ledger->at;
    uint32_t power = at->scalar_start != 0 ? at->zeros - at->scale : 0;
    uint32_t flags = (uint32_t)at->lexeme << 8 | (uint32_t)at->hex_digits_due << 2 |
                     (uint32_t)at->is_negative << 1 | at->has_negative_exponent;
    uint64_t print = spl_hash_step(at->print + at->frame.members_print, at->unread);
    print = spl_hash_step(print, (uint64_t)power << 32 | at->digits);
    return spl_hash_step(print, (uint64_t)at->high_surrogate << 32 | flags);
}

uint64_t spl_ledger_scatter(const spl_ledger *ledger)
{
    return spl_hash_step(spl_hash_step(1, ledger->at.entries), ledger->at.scalar_length);
}

size_t spl_ledger_longest_entry(const spl_ledger *ledger)
{
    size_t longest = ledger->at.longest_entry;
    const spl_ledger_frame *saved = ledger->frames.data;
    for (const spl_ledger_frame *frame = &ledger->at.frame; frame->identity != 0;
         frame = &saved[frame->outer]) {
        if (frame->is_watched && (!frame->is_object || frame->is_in_key))
            longest = spl_max(longest, ledger->at.offset - frame->entry_start);
    }
    return longest;
}

size_t spl_ledger_indifference(const spl_ledger *ledger, const spl_ledger_mark *since)
{
    const spl_ledger_mark *at = &ledger->at;
    if (at->frame.identity == 0 && at->unread == 0)
        return SIZE_MAX;
    if (at->lexeme != IN_STRING || at->high_surrogate || at->scalar_start > since->offset ||
        at->unread > 0)
        return 0;
    if (!keeps_scalar(&at->frame))
        return SIZE_MAX;

    /* No earlier string starts like this one, and no later one is long enough to equal it. */
    return at->scalar == at->newest_value ? at->scalar_length : 0;
}

/* ---- Life ----------------------------------------------------------------------------------- */

bool spl_ledger_copy(spl_ledger *to, const spl_ledger *from, bool commit)
{
    if (!spl_buffer_copy(&to->nodes, to->allocator, &from->nodes, false) ||
        !spl_buffer_copy(&to->buckets, to->allocator, &from->buckets, false) ||
        !spl_buffer_copy(&to->frames, to->allocator, &from->frames, commit))
        return false;
    if (commit) {
        spl_buffer_copy(&to->nodes, to->allocator, &from->nodes, true);
        spl_buffer_copy(&to->buckets, to->allocator, &from->buckets, true);
        to->at = from->at;
    }
    return true;
}

void spl_ledger_free(spl_ledger *ledger)
{
    spl_buffer_free(&ledger->nodes, ledger->allocator);
    spl_buffer_free(&ledger->buckets, ledger->allocator);
    spl_buffer_free(&ledger->frames, ledger->allocator);
    spl_buffer_free(&ledger->members, ledger->allocator);
}
