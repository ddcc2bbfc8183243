/*
 * A *format* says how a family of models writes a reply. It is data, which both the grammar of a
 * turn and the parser of a reply follow, so the two cannot disagree. docs/chat.md describes it for
 * those who write one.
 *
 * Each piece of a reply has one or more *templates*, such as
 *
 *     <tool_call>~\n{"name":~ "$name",~ "arguments":~ $arguments}~\n</tool_call>
 *
 * A template has one *slot*, here $arguments, which cuts it into a *head* and a *tail*. Those are
 * runs of *parts*: marks, gaps (~), the function's $name and a call's $number.
 */
#ifndef SPL_FRONTEND_TURN_FORMAT_H
#define SPL_FRONTEND_TURN_FORMAT_H

#include "frontend/schema/styles.h"
#include "json/json.h"

/* The pieces of a reply, each with its slot. */
typedef enum spl_role {
    SPL_ROLE_REASONING, /* $text */
    SPL_ROLE_PREAMBLE,  /* $text, before the calls or the answer; only beside SPL_ROLE_ANSWER */
    SPL_ROLE_ANSWER,    /* $text; without a template, the answer is bare text */
    SPL_ROLE_CALLS,     /* $calls: a section around one call or more */
    SPL_ROLE_CALL,      /* $arguments */
    SPL_ROLE_COUNT
} spl_role;

enum { SPL_MAX_TEMPLATES = 8, SPL_MAX_NUMBER_DIGITS = 9 };

typedef struct spl_template {
    sampler_text head, tail;
} spl_template;

typedef struct spl_templates {
    spl_template items[SPL_MAX_TEMPLATES];
    size_t count;
} spl_templates;

typedef struct spl_format {
    sampler_text given; /* its name or its description */
    spl_templates templates[SPL_ROLE_COUNT];
    sampler_text separator;     /* the parts between two calls */
    const spl_style *style;     /* of the arguments; NULL is JSON */
    spl_json_document document; /* of a host's description */
} spl_format;

/*
 * Takes the name of a built-in format, or a description in JSON, which must outlive the format. It
 * needs freeing even after a failure.
 */
sampler_status spl_format_read(spl_format *format, const char *name_or_description,
                               const sampler_allocator *allocator, sampler_error *error);
void spl_format_free(spl_format *format, const sampler_allocator *allocator);

/* The templates that a call or a section of calls starts with, whichever the format has. */
static inline const spl_templates *spl_outer_templates(const spl_format *format)
{
    bool has_section = format->templates[SPL_ROLE_CALLS].count > 0;
    return &format->templates[has_section ? SPL_ROLE_CALLS : SPL_ROLE_CALL];
}

typedef enum spl_part_kind {
    SPL_PART_MARK,
    SPL_PART_GAP, /* any white space; its text is what the model usually writes */
    SPL_PART_NAME,
    SPL_PART_NUMBER
} spl_part_kind;

typedef struct spl_part {
    spl_part_kind kind;
    sampler_text text;
} spl_part;

/* Takes the first part off a head, a tail or a separator. False if there is none. */
bool spl_take_part(sampler_text *parts, spl_part *part);

/* Some parts without the gaps that they start with. */
sampler_text spl_skip_gaps(sampler_text parts);

/* The mark that some parts start with, after any gap. It is empty if they start otherwise. */
sampler_text spl_first_mark(sampler_text parts);

/* ---- The built-in formats ------------------------------------------------------------------- */

/* The members of a description. A list of templates ends at its first NULL. */
typedef struct spl_builtin_format {
    const char *name;
    const char *templates[SPL_ROLE_COUNT][SPL_MAX_TEMPLATES];
    const char *separator, *style; /* NULL for the defaults */
} spl_builtin_format;

/* The last has no name. */
extern const spl_builtin_format spl_builtin_formats[];

#endif
