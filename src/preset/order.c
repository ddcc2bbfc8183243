/* An order of builders as a request gives it. */
#include "preset/request.h"

#include "base/ascii.h"
#include "json/decimal.h"

/* Several times any real list. */
enum { MAX_NAMED_BUILDERS = 64 };

typedef struct builder_name {
    char name[20]; /* in lower case, without '_' or '-' */
    char letter;
    spl_builder_id builder; /* SPL_BUILDER_END if we lack it */
} builder_name;

static const builder_name builder_names[] = {
    {"penalties", 'e', SPL_BUILDER_PENALTIES},
    {"dry", 'd', SPL_BUILDER_DRY},
    {"topnsigma", 's', SPL_BUILDER_TOP_N_SIGMA},
    {"topk", 'k', SPL_BUILDER_TOP_K},
    {"typp", 'y', SPL_BUILDER_TYPICAL},
    {"topp", 'p', SPL_BUILDER_TOP_P},
    {"minp", 'm', SPL_BUILDER_MIN_P},
    {"xtc", 'x', SPL_BUILDER_XTC},
    {"temperature", 't', SPL_BUILDER_TEMPERATURE},
    {"adaptivep", 'a', SPL_BUILDER_ADAPTIVE_P},
    {"tfsz", 'f', SPL_BUILDER_TAIL_FREE},
    {"infill", 'i', SPL_BUILDER_END},
    {"nucleus", 0, SPL_BUILDER_TOP_P},
    {"typ", 0, SPL_BUILDER_TYPICAL},
    {"typical", 0, SPL_BUILDER_TYPICAL},
    {"typicalp", 0, SPL_BUILDER_TYPICAL},
    {"temp", 0, SPL_BUILDER_TEMPERATURE},
    {"tfs", 0, SPL_BUILDER_TAIL_FREE},
    {"topa", 0, SPL_BUILDER_TOP_A},
    {"toph", 0, SPL_BUILDER_TOP_H},
    {"epsiloncutoff", 0, SPL_BUILDER_EPSILON},
    {"etacutoff", 0, SPL_BUILDER_ETA},
    {"repetitionpenalty", 0, SPL_BUILDER_PENALTIES},
};

static bool spells_builder_name(sampler_text text, const char *name)
{
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.bytes[i];
        if (byte == '_' || byte == '-')
            continue;
        if (!spl_is_letter(byte) || (byte | 0x20) != *name++)
            return false;
    }
    return *name == '\0';
}

static const builder_name *find_builder_by_name(const spl_json *value)
{
    for (size_t i = 0; value->type == SPL_JSON_STRING && i < SPL_COUNT_OF(builder_names); i++) {
        if (spells_builder_name(spl_json_text(value), builder_names[i].name))
            return &builder_names[i];
    }
    return NULL;
}

static const builder_name *find_builder_by_letter(char letter)
{
    for (size_t i = 0; letter && i < SPL_COUNT_OF(builder_names); i++) {
        if (builder_names[i].letter == letter)
            return &builder_names[i];
    }
    return NULL;
}

bool spl_order_names(const spl_builder_id *order, spl_builder_id builder)
{
    while (*order != SPL_BUILDER_END && *order != builder)
        order++;
    return *order == builder;
}

/*
 * So that a few bytes cannot multiply the cost of a step. Each DRY would also make its own tables
 * from the vocabulary. Top-k alone is free after its first time.
 */
static size_t most_mentions(spl_builder_id builder)
{
    if (builder == SPL_BUILDER_TOP_K)
        return MAX_NAMED_BUILDERS;
    return builder == SPL_BUILDER_DRY ? 1 : 2;
}

static sampler_status check_builder(const spl_request *request, const spl_json *item,
                                    const builder_name *found, const spl_builder_id *earlier)
{
    size_t mentions = 1;
    for (; *earlier != SPL_BUILDER_END; earlier++)
        mentions += *earlier == found->builder;
    size_t most = most_mentions(found->builder);

    if (found->builder == SPL_BUILDER_END)
        spl_fail(request->error, SAMPLER_ERROR_UNSUPPORTED, "%s is not supported", found->name);
    else if (mentions > most)
        spl_fail(request->error, SAMPLER_ERROR_LIMIT, "%s may be named only %s", found->name,
                 most == 1 ? "once" : "twice");
    else
        return SAMPLER_OK;
    return spl_request_blame(request, item);
}

sampler_status spl_read_order(spl_request *request, spl_setting *setting)
{
    const spl_json *list = setting->json;
    bool by_letter = list->type == SPL_JSON_STRING;
    if (!by_letter && list->type != SPL_JSON_ARRAY)
        return spl_request_expected(request, list, "an array of names or a string of letters");
    if (list->length > MAX_NAMED_BUILDERS) {
        spl_fail(request->error, SAMPLER_ERROR_LIMIT, "more than %d samplers", MAX_NAMED_BUILDERS);
        return spl_request_blame(request, list);
    }
    spl_builder_id *order = spl_request_take(request, list->length + 1, sizeof *order);
    if (!order)
        return SAMPLER_ERROR_NO_MEMORY;

    order[0] = SPL_BUILDER_END;
    const spl_json *item = by_letter ? list : spl_json_first(list);
    for (size_t i = 0; i < list->length; i++, item = by_letter ? list : spl_json_next(item)) {
        const builder_name *found =
            by_letter ? find_builder_by_letter(list->bytes[i]) : find_builder_by_name(item);
        if (!found)
            return spl_request_expected(
                request, item, by_letter ? "letters out of \"edskypmxtaf\"" : "a sampler's name");
        if (check_builder(request, item, found, order) != SAMPLER_OK)
            return request->error->status;
        order[i] = found->builder;
        order[i + 1] = SPL_BUILDER_END;
    }
    setting->items = order;
    return SAMPLER_OK;
}

/* ---- Other servers' orders ------------------------------------------------------------------ */

/* SPL_BUILDER_END for one that has no place of its own in an order. */
static spl_builder_id builder_in_priority(const spl_json *item)
{
    static const spl_builder_id by_number[] = {
        SPL_BUILDER_TOP_K,   SPL_BUILDER_TOP_A,       SPL_BUILDER_TOP_P,     SPL_BUILDER_TAIL_FREE,
        SPL_BUILDER_TYPICAL, SPL_BUILDER_TEMPERATURE, SPL_BUILDER_PENALTIES,
    };
    uint64_t number = 0;
    if (spl_json_count(item, &number))
        return number < SPL_COUNT_OF(by_number) ? by_number[number] : SPL_BUILDER_END;
    const builder_name *found = find_builder_by_name(item);
    return found ? found->builder : SPL_BUILDER_END;
}

/* The builders that the list names trade places among themselves. */
sampler_status spl_read_priority(spl_request *request, spl_setting *setting)
{
    const spl_json *list = setting->json;
    if (list->length == 0 && list->type >= SPL_JSON_STRING) {
        setting->json = NULL;
        return SAMPLER_OK;
    }
    if (list->type != SPL_JSON_ARRAY)
        return spl_request_expected(request, list, "an array");

    spl_builder_id named[SPL_BUILDER_END + 1] = {SPL_BUILDER_END};
    size_t count = 0;
    for (const spl_json *item = spl_json_first(list); item; item = spl_json_next(item)) {
        if (item->type != SPL_JSON_STRING && item->type != SPL_JSON_NUMBER)
            return spl_request_expected(request, item, "a sampler's name or number");
        spl_builder_id builder = builder_in_priority(item);
        if (spl_order_names(named, builder) || !spl_order_names(request->preset->order, builder))
            continue;
        named[count++] = builder;
        named[count] = SPL_BUILDER_END;
    }

    spl_builder_id *order = spl_request_take(request, SPL_BUILDER_END + 1, sizeof *order);
    if (!order)
        return SAMPLER_ERROR_NO_MEMORY;
    setting->items = order;
    const spl_builder_id *next = named;
    for (const spl_builder_id *usual = request->preset->order; *usual != SPL_BUILDER_END; usual++)
        *order++ = spl_order_names(named, *usual) ? *next++ : *usual;
    *order = SPL_BUILDER_END;
    return SAMPLER_OK;
}

sampler_status spl_move_temperature_last(spl_request *request)
{
    spl_setting *setting = &request->settings[SPL_SETTING_ORDER];
    const spl_builder_id *given = setting->items;
    if (!spl_order_names(given, SPL_BUILDER_TEMPERATURE))
        return SAMPLER_OK;
    spl_builder_id *order = spl_request_take(request, MAX_NAMED_BUILDERS + 1, sizeof *order);
    if (!order)
        return SAMPLER_ERROR_NO_MEMORY;
    setting->items = order;
    for (; *given != SPL_BUILDER_END; given++) {
        if (*given != SPL_BUILDER_TEMPERATURE)
            *order++ = *given;
    }
    order[0] = SPL_BUILDER_TEMPERATURE;
    order[1] = SPL_BUILDER_END;
    return SAMPLER_OK;
}
