/*
 * One pass over the JSON gives each value a place: the keyword that it stands under, whether it is
 * a schema, and its resource, the nearest schema around it with a URI. Each resource has a dialect,
 * the version of JSON Schema that says which keywords count. A reference is followed by finding
 * the resource of its URI, and then the pointer or anchor of its fragment within that.
 */
#include "frontend/schema/document.h"

#include "frontend/cursor.h"
#include "frontend/schema/uri.h"

#include <string.h>

/* What a value is to the document. Only a schema can carry an identifier. */
typedef enum place_role { ROLE_DATA, ROLE_SCHEMA, ROLE_SCHEMAS } place_role;

/* A schema with a URI of its own, against which the references inside it are resolved. */
typedef struct spl_resource {
    struct spl_resource *next; /* in the order of the text */
    const struct spl_resource *outer;
    const spl_json *root;
    sampler_text uri; /* as written, until the resources are indexed */
    spl_dialect dialect;
} spl_resource;

typedef struct spl_place {
    const spl_resource *resource;
    spl_formula *formula;
    uint8_t keyword;
    uint8_t role;
    bool members_indexed;
} spl_place;

typedef struct keyword_entry {
    char name[22];
    uint8_t since; /* the first spl_dialect that has it */
    uint8_t holds; /* the place_role of its value */
} keyword_entry;

/* A keyword that a later dialect retired stays in force, since its author meant it. */
static const keyword_entry keyword_table[SPL_KEY_COUNT] = {
    [SPL_KEY_TYPE] = {"type", SPL_DIALECT_4, ROLE_DATA},
    [SPL_KEY_PROPERTIES] = {"properties", SPL_DIALECT_4, ROLE_SCHEMAS},
    [SPL_KEY_REQUIRED] = {"required", SPL_DIALECT_4, ROLE_DATA},
    [SPL_KEY_ADDITIONAL_PROPERTIES] = {"additionalProperties", SPL_DIALECT_4, ROLE_SCHEMA},
    [SPL_KEY_ITEMS] = {"items", SPL_DIALECT_4, ROLE_SCHEMA},
    [SPL_KEY_ENUM] = {"enum", SPL_DIALECT_4, ROLE_DATA},
    [SPL_KEY_REF] = {"$ref", SPL_DIALECT_4, ROLE_DATA},
    [SPL_KEY_CONST] = {"const", SPL_DIALECT_6, ROLE_DATA},
    [SPL_KEY_ALL_OF] = {"allOf", SPL_DIALECT_4, ROLE_SCHEMAS},
    [SPL_KEY_ANY_OF] = {"anyOf", SPL_DIALECT_4, ROLE_SCHEMAS},
    [SPL_KEY_ONE_OF] = {"oneOf", SPL_DIALECT_4, ROLE_SCHEMAS},
    [SPL_KEY_NOT] = {"not", SPL_DIALECT_4, ROLE_SCHEMA},
    [SPL_KEY_IF] = {"if", SPL_DIALECT_7, ROLE_SCHEMA},
    [SPL_KEY_THEN] = {"then", SPL_DIALECT_7, ROLE_SCHEMA},
    [SPL_KEY_ELSE] = {"else", SPL_DIALECT_7, ROLE_SCHEMA},
    [SPL_KEY_MINIMUM] = {"minimum", SPL_DIALECT_4, ROLE_DATA},
    [SPL_KEY_MAXIMUM] = {"maximum", SPL_DIALECT_4, ROLE_DATA},
    [SPL_KEY_EXCLUSIVE_MINIMUM] = {"exclusiveMinimum", SPL_DIALECT_4, ROLE_DATA},
    [SPL_KEY_EXCLUSIVE_MAXIMUM] = {"exclusiveMaximum", SPL_DIALECT_4, ROLE_DATA},
    [SPL_KEY_MULTIPLE_OF] = {"multipleOf", SPL_DIALECT_4, ROLE_DATA},
    [SPL_KEY_MIN_LENGTH] = {"minLength", SPL_DIALECT_4, ROLE_DATA},
    [SPL_KEY_MAX_LENGTH] = {"maxLength", SPL_DIALECT_4, ROLE_DATA},
    [SPL_KEY_PATTERN] = {"pattern", SPL_DIALECT_4, ROLE_DATA},
    [SPL_KEY_FORMAT] = {"format", SPL_DIALECT_4, ROLE_DATA},
    [SPL_KEY_MIN_ITEMS] = {"minItems", SPL_DIALECT_4, ROLE_DATA},
    [SPL_KEY_MAX_ITEMS] = {"maxItems", SPL_DIALECT_4, ROLE_DATA},
    [SPL_KEY_PREFIX_ITEMS] = {"prefixItems", SPL_DIALECT_2020, ROLE_SCHEMAS},
    [SPL_KEY_ADDITIONAL_ITEMS] = {"additionalItems", SPL_DIALECT_4, ROLE_SCHEMA},
    [SPL_KEY_UNEVALUATED_ITEMS] = {"unevaluatedItems", SPL_DIALECT_2019, ROLE_SCHEMA},
    [SPL_KEY_UNIQUE_ITEMS] = {"uniqueItems", SPL_DIALECT_4, ROLE_DATA},
    [SPL_KEY_CONTAINS] = {"contains", SPL_DIALECT_6, ROLE_SCHEMA},
    [SPL_KEY_MIN_CONTAINS] = {"minContains", SPL_DIALECT_2019, ROLE_DATA},
    [SPL_KEY_MAX_CONTAINS] = {"maxContains", SPL_DIALECT_2019, ROLE_DATA},
    [SPL_KEY_MIN_PROPERTIES] = {"minProperties", SPL_DIALECT_4, ROLE_DATA},
    [SPL_KEY_MAX_PROPERTIES] = {"maxProperties", SPL_DIALECT_4, ROLE_DATA},
    [SPL_KEY_PATTERN_PROPERTIES] = {"patternProperties", SPL_DIALECT_4, ROLE_SCHEMAS},
    [SPL_KEY_UNEVALUATED_PROPERTIES] = {"unevaluatedProperties", SPL_DIALECT_2019, ROLE_SCHEMA},
    [SPL_KEY_PROPERTY_NAMES] = {"propertyNames", SPL_DIALECT_6, ROLE_SCHEMA},
    [SPL_KEY_DEPENDENCIES] = {"dependencies", SPL_DIALECT_4, ROLE_SCHEMAS},
    [SPL_KEY_DEPENDENT_REQUIRED] = {"dependentRequired", SPL_DIALECT_2019, ROLE_DATA},
    [SPL_KEY_DEPENDENT_SCHEMAS] = {"dependentSchemas", SPL_DIALECT_2019, ROLE_SCHEMAS},
    [SPL_KEY_DYNAMIC_REF] = {"$dynamicRef", SPL_DIALECT_2020, ROLE_DATA},
    [SPL_KEY_RECURSIVE_REF] = {"$recursiveRef", SPL_DIALECT_2019, ROLE_DATA},
    [SPL_KEY_DEFINITIONS] = {"definitions", SPL_DIALECT_4, ROLE_SCHEMAS},
    [SPL_KEY_DEFS] = {"$defs", SPL_DIALECT_4, ROLE_SCHEMAS},
};

static spl_place *place_of(const spl_schema *schema, const spl_json *value)
{
    return &schema->places[value - schema->root];
}

static bool ref_hides_siblings(spl_dialect dialect)
{
    return dialect >= SPL_DIALECT_4 && dialect <= SPL_DIALECT_7;
}

/* ---- Scanning ------------------------------------------------------------------------------- */

static spl_keyword keyword_named(sampler_text key, spl_dialect dialect)
{
    if (key.length == 0 || key.length >= sizeof keyword_table[0].name)
        return SPL_KEY_NONE;
    for (int keyword = SPL_KEY_NONE + 1; keyword < SPL_KEY_COUNT; keyword++) {
        const keyword_entry *entry = &keyword_table[keyword];
        if (entry->name[0] != key.bytes[0] || strlen(entry->name) != key.length ||
            memcmp(entry->name, key.bytes, key.length) != 0)
            continue;
        bool defined = dialect == SPL_DIALECT_UNSTATED || dialect >= entry->since;
        return defined ? (spl_keyword)keyword : SPL_KEY_NONE;
    }
    return SPL_KEY_NONE;
}

static bool string_mentions(const spl_json *string, const char *part)
{
    size_t length = strlen(part);
    for (size_t at = 0; at + length <= string->length; at++) {
        if (memcmp(string->bytes + at, part, length) == 0)
            return true;
    }
    return false;
}

static spl_dialect stated_dialect(spl_schema *schema, const spl_json *object, spl_dialect inherited)
{
    static const char marks[][16] = {
        [SPL_DIALECT_4] = "/draft-04/",         [SPL_DIALECT_6] = "/draft-06/",
        [SPL_DIALECT_7] = "/draft-07/",         [SPL_DIALECT_2019] = "/draft/2019-09/",
        [SPL_DIALECT_2020] = "/draft/2020-12/",
    };
    const spl_json *uri = spl_json_get(object, "$schema");
    if (!uri)
        return inherited;
    if (uri->type != SPL_JSON_STRING) {
        spl_schema_malformed(schema, uri, "expected a string, not %s",
                             spl_json_type_name(uri->type));
        return inherited;
    }
    for (int dialect = SPL_DIALECT_4; dialect <= SPL_DIALECT_2020; dialect++) {
        if (string_mentions(uri, marks[dialect]))
            return (spl_dialect)dialect;
    }
    if (string_mentions(uri, "/draft-03/"))
        spl_schema_refuse(schema, SAMPLER_ERROR_UNSUPPORTED, uri, "draft 3 is not supported");
    return SPL_DIALECT_UNSTATED;
}

/* The URI that a schema gives itself, which may be empty or only a fragment. */
static sampler_text identifier_of(const spl_json *object, spl_dialect dialect)
{
    const spl_json *id = dialect != SPL_DIALECT_4 ? spl_json_get(object, "$id") : NULL;
    if (!id && dialect <= SPL_DIALECT_4)
        id = spl_json_get(object, "id");
    if (!spl_json_is(id, SPL_JSON_STRING) ||
        (ref_hides_siblings(dialect) && spl_json_get(object, "$ref")))
        return (sampler_text){"", 0};
    return spl_json_text(id);
}

static void note_anchors(spl_schema *schema, const spl_json *object, sampler_text identifier)
{
    const spl_resource *resource = place_of(schema, object)->resource;
    if (spl_uri_fragment(identifier).length > 0)
        spl_schema_remember(schema, resource, spl_uri_fragment(identifier), object);

    const spl_json *anchors[] = {spl_json_get(object, "$anchor"),
                                 spl_json_get(object, "$dynamicAnchor")};
    for (size_t i = 0; i < SPL_COUNT_OF(anchors); i++) {
        if (spl_json_is(anchors[i], SPL_JSON_STRING))
            spl_schema_remember(schema, resource, spl_json_text(anchors[i]), object);
    }
}

/* `*last` is the end of the list of resources. */
static void scan_schema_object(spl_schema *schema, const spl_json *object, spl_resource **last)
{
    spl_place *place = place_of(schema, object);
    sampler_text identifier = identifier_of(object, place->resource->dialect);
    sampler_text uri = spl_uri_without_fragment(identifier);
    if (object == schema->root) {
        schema->resources->uri = uri;
    } else if (uri.length > 0) {
        spl_resource *resource = spl_schema_take(schema, &schema->lasting, 1, sizeof *resource);
        if (!resource)
            return;
        spl_dialect dialect = stated_dialect(schema, object, place->resource->dialect);
        *resource = (spl_resource){NULL, place->resource, object, uri, dialect};
        (*last)->next = resource;
        *last = resource;
        place->resource = resource;
    }
    note_anchors(schema, object, identifier);
}

/* A reference can make a schema of any object, so the keywords are noted in data too. */
static void scan_child(const spl_schema *schema, const spl_json *value)
{
    const spl_place *parent = place_of(schema, spl_json_parent(value));
    spl_place *place = place_of(schema, value);
    place->resource = parent->resource;
    if (parent->role == ROLE_SCHEMAS)
        place->role = ROLE_SCHEMA;
    if (value->key)
        place->keyword = (uint8_t)keyword_named(spl_json_key(value), parent->resource->dialect);
    if (parent->role == ROLE_SCHEMA)
        place->role = keyword_table[place->keyword].holds;
    if (place->role == ROLE_SCHEMA && value->type == SPL_JSON_ARRAY)
        place->role = ROLE_SCHEMAS;
}

void spl_document_scan(spl_schema *schema)
{
    const spl_json *root = schema->root;
    schema->places = spl_schema_take(schema, &schema->lasting, root->span, sizeof(spl_place));
    schema->resources = spl_schema_take(schema, &schema->lasting, 1, sizeof(spl_resource));
    if (!schema->places || !schema->resources)
        return;

    spl_resource *last = schema->resources;
    *last = (spl_resource){.root = root, .uri = {"", 0}};
    last->dialect = stated_dialect(schema, root, SPL_DIALECT_UNSTATED);
    schema->places[0] = (spl_place){.resource = last, .role = ROLE_SCHEMA};
    for (const spl_json *value = root; value < root + root->span; value++) {
        if (value != root)
            scan_child(schema, value);
        if (place_of(schema, value)->role == ROLE_SCHEMA && value->type == SPL_JSON_OBJECT)
            scan_schema_object(schema, value, &last);
    }
}

spl_keyword spl_keyword_of(const spl_schema *schema, const spl_json *member)
{
    return (spl_keyword)place_of(schema, member)->keyword;
}

void spl_keywords_of(const spl_schema *schema, const spl_json *object, spl_keywords *keywords)
{
    *keywords = (spl_keywords){0};
    for (const spl_json *member = spl_json_first(object); member; member = spl_json_next(member))
        keywords->at[spl_keyword_of(schema, member)] = member;
    keywords->at[SPL_KEY_NONE] = NULL;

    const spl_json *reference = keywords->at[SPL_KEY_REF];
    if (reference && ref_hides_siblings(place_of(schema, object)->resource->dialect))
        *keywords = (spl_keywords){.at[SPL_KEY_REF] = reference};
}

spl_formula **spl_formula_slot(const spl_schema *schema, const spl_json *value)
{
    return &place_of(schema, value)->formula;
}

/* ---- References ----------------------------------------------------------------------------- */

static const spl_json *indexed_member(spl_schema *schema, const spl_json *object, sampler_text key)
{
    enum { WORTH_INDEXING = 24 };
    if (object->length < WORTH_INDEXING)
        return spl_json_find(object, key);
    if (!place_of(schema, object)->members_indexed) {
        place_of(schema, object)->members_indexed = true;
        for (const spl_json *each = spl_json_first(object); each; each = spl_json_next(each))
            spl_schema_remember(schema, object, spl_json_key(each), each);
    }
    return spl_schema_recall(schema, object, key);
}

bool spl_is_overridden(spl_schema *schema, const spl_json *member)
{
    return indexed_member(schema, spl_json_parent(member), spl_json_key(member)) != member;
}

static const spl_json *const *indexed_items(spl_schema *schema, const spl_json *array)
{
    sampler_text no_text = {"", 0};
    const spl_json **items = spl_schema_recall(schema, array, no_text);
    if (items)
        return items;
    items = spl_schema_take(schema, &schema->lasting, array->length, sizeof(spl_json *));
    if (!items)
        return NULL;
    for (const spl_json *item = spl_json_first(array); item; item = spl_json_next(item))
        items[item->position] = item;
    spl_schema_remember(schema, array, no_text, items);
    return items;
}

static const spl_json *numbered_item(spl_schema *schema, const spl_json *array, sampler_text digits)
{
    uint64_t position = 0;
    for (size_t i = 0; i < digits.length; i++) {
        if (digits.bytes[i] < '0' || digits.bytes[i] > '9' || position >= array->length)
            return NULL;
        position = position * 10 + (uint64_t)(digits.bytes[i] - '0');
    }
    if (digits.length == 0 || position >= array->length)
        return NULL;
    const spl_json *const *items = indexed_items(schema, array);
    return items ? items[position] : NULL;
}

static const spl_json *follow_pointer(spl_schema *schema, const spl_json *value,
                                      sampler_text pointer)
{
    char *segment = spl_schema_take(schema, &schema->scratch, pointer.length, 1);
    if (!segment)
        return NULL;
    for (size_t at = 0; value && at < pointer.length;) {
        size_t length = 0;
        for (at++; at < pointer.length && pointer.bytes[at] != '/'; at++) {
            char next = at + 1 < pointer.length ? pointer.bytes[at + 1] : '\0';
            segment[length++] = pointer.bytes[at];
            if (pointer.bytes[at] == '~' && (next == '0' || next == '1')) {
                segment[length - 1] = next == '0' ? '~' : '/';
                at++;
            }
        }
        if (value->type == SPL_JSON_ARRAY)
            value = numbered_item(schema, value, (sampler_text){segment, length});
        else if (value->type == SPL_JSON_OBJECT)
            value = indexed_member(schema, value, (sampler_text){segment, length});
        else
            value = NULL;
    }
    return value;
}

static const spl_json *follow_fragment(spl_schema *schema, const spl_resource *resource,
                                       sampler_text fragment)
{
    char *room = spl_schema_take(schema, &schema->scratch, fragment.length, 1);
    if (!room)
        return NULL;
    fragment = spl_uri_decode(fragment, room);
    if (fragment.length == 0 || fragment.bytes[0] == '/')
        return follow_pointer(schema, resource->root, fragment);
    return spl_schema_recall(schema, resource, fragment);
}

static sampler_text resolved_uri(spl_schema *schema, sampler_text base, sampler_text reference)
{
    size_t size = base.length + reference.length + 1;
    if (!spl_schema_work(schema, size))
        return reference;
    char *room = spl_schema_take(schema, &schema->lasting, size, 1);
    return room ? spl_uri_resolve(base, reference, room) : reference;
}

static void index_resources(spl_schema *schema)
{
    for (spl_resource *resource = schema->resources; resource; resource = resource->next) {
        sampler_text base = resource->outer ? resource->outer->uri : (sampler_text){"", 0};
        resource->uri = resolved_uri(schema, base, resource->uri);
        if (!spl_schema_recall(schema, &schema->owners.uris, resource->uri))
            spl_schema_remember(schema, &schema->owners.uris, resource->uri, resource);
    }
    schema->resources_indexed = true;
}

spl_dialect spl_dialect_at(const spl_schema *schema, const spl_json *value)
{
    return place_of(schema, value)->resource->dialect;
}

const spl_json *spl_follow_reference(spl_schema *schema, const spl_json *reference,
                                     const char **obstacle)
{
    /* With one resource, there is no other place that a dynamic reference could lead to. */
    if (spl_keyword_of(schema, reference) != SPL_KEY_REF && schema->resources->next) {
        *obstacle = "a dynamic reference is supported only in a document without an inner \"$id\"";
        return NULL;
    }

    sampler_text text = spl_json_text(reference);
    sampler_text uri = spl_uri_without_fragment(text);
    const spl_resource *resource = place_of(schema, reference)->resource;
    if (uri.length > 0) {
        if (!schema->resources_indexed)
            index_resources(schema);
        sampler_text absolute = resolved_uri(schema, resource->uri, uri);
        resource = spl_schema_recall(schema, &schema->owners.uris, absolute);
    }
    if (!resource) {
        *obstacle = "the reference leads to a remote document, and nothing is fetched";
        return NULL;
    }

    const spl_json *target = follow_fragment(schema, resource, spl_uri_fragment(text));
    /* Older schemas use "id" as a mere label, and mean "#" to be the whole document. */
    if (!target && uri.length == 0 && resource->dialect <= SPL_DIALECT_4)
        target = follow_fragment(schema, schema->resources, spl_uri_fragment(text));
    if (!target && spl_schema_work(schema, 0))
        spl_schema_malformed(schema, reference,
                             "the reference \"%.*s\" leads to nothing in this document",
                             spl_quoted_length(text.bytes, text.length), text.bytes);
    return target;
}
