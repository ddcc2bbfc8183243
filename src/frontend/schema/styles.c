#include "frontend/schema/styles.h"

#include "base/error.h"
#include "base/text.h"
#include "base/writer.h"
#include "frontend/cursor.h"

/* DeepSeek's <|DSML|, whose bars are the full-width U+FF5C. */
#define DSML                                                                                       \
    "\xEF\xBD\x9C"                                                                                 \
    "DSML\xEF\xBD\x9C"

static const spl_style styles[] = {
    {
        .name = "qwen_xml",
        .before_key = "<parameter=",
        .after_key = ">",
        .after_value = "</parameter>",
        .pads_with_newlines = true,
    },
    {
        .name = "minimax_xml",
        .before_key = "<parameter name=\"",
        .after_key = "\">",
        .after_value = "</parameter>",
    },
    {
        .name = "glm_xml",
        .before_key = "<arg_key>",
        .after_key = "</arg_key>",
        .before_value = "<arg_value>",
        .after_value = "</arg_value>",
        .has_gap_after_key = true,
    },
    {
        .name = "deepseek_xml",
        .before_key = "<" DSML "parameter name=\"",
        .after_key = "\" string=\"",
        .type_flags = {"true", "false", "false", "false", "false", "false"},
        .before_value = "\">",
        .after_value = "</" DSML "parameter>",
        .has_exact_strings = true,
    },
    {
        .name = "deepseek_v4_1_xml",
        .before_key = "<" DSML " parameter name=\"",
        .after_key = "\" string=\"",
        .type_flags = {"true", "false", "false", "false", "false", "false"},
        .before_value = "\">",
        .after_value = "</" DSML " parameter>",
        .has_exact_strings = true,
    },
    {
        .name = "kimi_k3_xml",
        .before_key = "<|open|>argument key=\"",
        .after_key = "\" type=\"",
        .type_flags = {"string", "number", "boolean", "null", "array", "object"},
        .before_value = "\"<|sep|>",
        .after_value = "<|close|>argument<|sep|>",
        .escapes_keys = true,
    },
    {.name = "gemma", .string_mark = "<|\"|>"},
};

sampler_status spl_find_style(sampler_text name, const spl_style **style, sampler_error *error)
{
    *style = NULL;
    for (size_t i = 0; i < SPL_COUNT_OF(styles); i++) {
        if (spl_text_is(name, styles[i].name))
            *style = &styles[i];
    }
    if (*style || spl_text_is(name, "json"))
        return SAMPLER_OK;

    int length = spl_quoted_length(name.bytes, name.length);
    if (spl_text_is(name, "cohere_xml") || spl_text_is(name, "minimax_m3_xml"))
        return spl_fail(error, SAMPLER_ERROR_UNSUPPORTED, "the style \"%.*s\" is not supported",
                        length, name.bytes);

    char names[128];
    spl_writer writer = spl_writer_start(names, sizeof names);
    for (size_t i = 0; i < SPL_COUNT_OF(styles); i++)
        spl_write(&writer, ", %s", styles[i].name);
    return spl_fail(error, SAMPLER_ERROR_INVALID, "unknown style \"%.*s\"; there are json%s",
                    length, name.bytes, names);
}
