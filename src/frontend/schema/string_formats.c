#include "frontend/schema/string_formats.h"

#include "frontend/schema/escaping.h"

#include <string.h>

/* clang-format off */

/* RFC 3339, without the year 0000 and leap seconds, which many parsers reject. */
#define RX_YEAR "(?:[1-9]\\d{3}|0[1-9]\\d\\d|00[1-9]\\d|000[1-9])"
#define RX_FOURTH "(?:0[48]|[2468][048]|[13579][26])"
#define RX_DATE "(?:" RX_YEAR "-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\\d|3[01])" \
                               "|(?:0[469]|11)-(?:0[1-9]|[12]\\d|30)" \
                               "|02-(?:0[1-9]|1\\d|2[0-8]))" \
                   "|(?:\\d\\d" RX_FOURTH "|" RX_FOURTH "00)-02-29)"
#define RX_CLOCK "(?:[01]\\d|2[0-3]):[0-5]\\d"
#define RX_TIME RX_CLOCK ":[0-5]\\d(?:\\.\\d+)?(?:[Zz]|[+-]" RX_CLOCK ")"
#define RX_ANY_DATE "(?:" RX_DATE "|0000-\\d\\d-\\d\\d)"
#define RX_ANY_TIME RX_CLOCK ":(?:[0-5]\\d|60)(?:\\.\\d+)?(?:[Zz]|[+-]" RX_CLOCK ")"
#define RX_PERIOD_TIME "T(?:\\d+H(?:\\d+M(?:\\d+S)?)?|\\d+M(?:\\d+S)?|\\d+S)"
#define RX_PERIOD_DATE "(?:\\d+Y(?:\\d+M(?:\\d+D)?)?|\\d+M(?:\\d+D)?|\\d+D)"
#define RX_DURATION "P(?:" RX_PERIOD_DATE "(?:" RX_PERIOD_TIME ")?|" RX_PERIOD_TIME "|\\d+W)"

/* Addresses, as RFC 3986 writes them. */
#define RX_HEX "[0-9A-Fa-f]"
#define RX_OCTET "(?:25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)"
#define RX_IPV4 RX_OCTET "(?:\\." RX_OCTET "){3}"
#define RX_H16 RX_HEX "{1,4}"
#define RX_HEAD(most) "(?:" RX_H16 "(?::" RX_H16 "){0," #most "})?::"
#define RX_GROUPS(count) "(?:" RX_H16 ":){" #count "}"
#define RX_IPV6 "(?:(?:" RX_GROUPS(6) "|::" RX_GROUPS(5) "|" RX_HEAD(0) RX_GROUPS(4) \
                      "|" RX_HEAD(1) RX_GROUPS(3) "|" RX_HEAD(2) RX_GROUPS(2) \
                      "|" RX_HEAD(3) RX_GROUPS(1) "|" RX_HEAD(4) ")" \
                   "(?:" RX_H16 ":" RX_H16 "|" RX_IPV4 ")" \
                   "|" RX_HEAD(5) RX_H16 "|" RX_HEAD(6) ")"

/* RFC 1123. Hyphens in third and fourth place announce Punycode, which no regex can check. */
#define RX_ALNUM "[0-9A-Za-z]"
#define RX_LDH "[0-9A-Za-z-]"
#define RX_LABEL RX_ALNUM "(?:" RX_LDH "{0,2}" RX_ALNUM \
                            "|" RX_LDH "(?:" RX_ALNUM RX_LDH "|-" RX_ALNUM ")" RX_LDH "{0,58}" RX_ALNUM ")?"
#define RX_HOSTNAME RX_LABEL "(?:\\." RX_LABEL ")*"

/* RFC 5321. */
#define RX_ATOM "[0-9A-Za-z!#$%&'*+/=?^_`{|}~-]+"
#define RX_DOMAIN_PART RX_ALNUM "+(?:-+" RX_ALNUM "+)*"
#define RX_EMAIL "(?:" RX_ATOM "(?:\\." RX_ATOM ")*|\"(?:[ !#-\\[\\]-~]|\\\\[ -~])+\")" \
                 "@(?:" RX_DOMAIN_PART "(?:\\." RX_DOMAIN_PART ")*|\\[" RX_IPV4 "\\]|\\[IPv6:" RX_IPV6 "\\])"

/* RFC 3986 and RFC 3987. `wide` is what an IRI adds to the unreserved characters. */
#define RX_WIDE "\\u00A0-\\uD7FF\\uF900-\\uFDCF\\uFDF0-\\uFFEF" \
                "\\u{10000}-\\u{1FFFD}\\u{20000}-\\u{2FFFD}\\u{30000}-\\u{3FFFD}"
#define RX_PERCENT "%" RX_HEX RX_HEX
#define RX_URI_CHAR(more) "(?:[0-9A-Za-z._~!$&'()*+,;=" more "-]|" RX_PERCENT ")"
#define RX_SCHEME "[A-Za-z][0-9A-Za-z+.-]*:"
#define RX_PATH(wide) "(?:/" RX_URI_CHAR(wide ":@/") "*)?"
#define RX_ROOTED(wide) "//(?:" RX_URI_CHAR(wide ":") "*@)?" \
                        "(?:\\[" RX_IPV6 "\\]|" RX_URI_CHAR(wide) "*)(?::\\d*)?" RX_PATH(wide) \
                        "|/(?:" RX_URI_CHAR(wide ":@") RX_URI_CHAR(wide ":@/") "*)?"
#define RX_ROOTLESS(wide) RX_URI_CHAR(wide ":@") RX_URI_CHAR(wide ":@/") "*"
#define RX_QUERY(wide) "(?:\\?" RX_URI_CHAR(wide ":@/?") "*)?(?:#" RX_URI_CHAR(wide ":@/?") "*)?"
#define RX_URI(wide) RX_SCHEME "(?:" RX_ROOTED(wide) "|" RX_ROOTLESS(wide) ")?" RX_QUERY(wide)
#define RX_REFERENCE(wide) "(?:(?:" RX_SCHEME ")?(?:" RX_ROOTED(wide) ")?" \
                             "|" RX_SCHEME RX_ROOTLESS(wide) \
                             "|" RX_URI_CHAR(wide "@") "+" RX_PATH(wide) ")" RX_QUERY(wide)
#define RX_ANY_URI_TEXT(wide) "[!#-;=?-\\[\\]_a-z~" wide "]*"
#define RX_ANY_WIDE "\\u00A0-\\u{10FFFF}"

/* RFC 6570 and RFC 6901. */
#define RX_VARIABLE_PART "(?:\\w|" RX_PERCENT ")+"
#define RX_VARIABLE RX_VARIABLE_PART "(?:\\." RX_VARIABLE_PART ")*(?::[1-9]\\d{0,3}|\\*)?"
#define RX_TEMPLATE "(?:[!#$&(-;=?-\\[\\]_a-z~" RX_WIDE "]|" RX_PERCENT \
                      "|\\{[+#./;?&]?" RX_VARIABLE "(?:," RX_VARIABLE ")*\\})*"
#define RX_POINTER "(?:/(?:[^~]|~[01])*)?"

/* Regexes that every engine takes, with groups two deep. */
#define RX_LITERAL "[^\\\\^$.*+?()\\[\\]{}|]|\\\\[dDwWsSnrt\\\\^$.*+?()\\[\\]{}|/]"
#define RX_RISING(between) "0" between "\\d|1" between "[1-9]|2" between "[2-9]|3" between "[3-9]" \
                           "|4" between "[4-9]|5" between "[5-9]|6" between "[6-9]" \
                           "|7" between "[7-9]|8" between "[89]|9" between "9"
#define RX_HIGHER(between) "(?:1" between "[2-9]|2" between "[3-9]|3" between "[4-9]" \
                           "|4" between "[5-9]|5" between "[6-9]|6" between "[7-9]" \
                           "|7" between "[89]|8" between "9)"
#define RX_COUNTS "\\d{1,4},?|\\d,[1-9]\\d{1,3}|\\d\\d,[1-9]\\d{2,3}|\\d{3},[1-9]\\d{3}|" RX_RISING(",") \
                  "|1(?:" RX_RISING(",1") ")|" RX_HIGHER("\\d,") "\\d|" RX_HIGHER("\\d\\d,") "\\d\\d"
#define RX_CLASS "\\[\\^?(?:a-z|A-Z|" RX_RISING("-") "|a-f|A-F|[\\w .,:;/@+*?!#$%=]|\\\\[dwsnrt.\\\\/\\[\\]-])+-?\\]"
#define RX_TIMES "(?:(?:[*+?]|\\{(?:" RX_COUNTS ")\\})[?]?)?"
#define RX_REGEX(group) "(?:[\\^$|]|\\\\b|(?:\\.|" RX_LITERAL "|" RX_CLASS group ")" RX_TIMES ")*"
#define RX_GROUP(inside) "|\\((?:\\?:)?" inside "\\)"

/* clang-format on */

struct spl_string_format {
    const char *name;
    const char *sure;
    const char *generous; /* NULL if `sure` is exact */
    uint32_t max_length;  /* 0 for none */
};

static const spl_string_format string_formats[] = {
    {"date-time", RX_DATE "[Tt]" RX_TIME, RX_ANY_DATE "[Tt ]" RX_ANY_TIME, 0},
    {"date", RX_DATE, RX_ANY_DATE, 0},
    {"time", RX_TIME, RX_ANY_TIME, 0},
    {"duration", RX_DURATION, "[Pp][0-9A-Za-z]+", 0},
    {"email", RX_EMAIL, "[ -~]+@[!-~]+", 0},
    {"idn-email", RX_EMAIL, "[^]+@[^]+", 0},
    {"hostname", RX_HOSTNAME, "[0-9A-Za-z][0-9A-Za-z.-]*", 253},
    {"idn-hostname", RX_HOSTNAME, "[0-9A-Za-z." RX_ANY_WIDE "-]+", 253},
    {"ipv4", RX_IPV4, NULL, 0},
    {"ipv6", RX_IPV6, NULL, 0},
    {"uri", RX_URI(""), RX_SCHEME RX_ANY_URI_TEXT(""), 0},
    {"iri", RX_URI(RX_WIDE), RX_SCHEME RX_ANY_URI_TEXT(RX_ANY_WIDE), 0},
    {"uri-reference", RX_REFERENCE(""), RX_ANY_URI_TEXT(""), 0},
    {"iri-reference", RX_REFERENCE(RX_WIDE), RX_ANY_URI_TEXT(RX_ANY_WIDE), 0},
    {"uri-template", RX_TEMPLATE, "[^\\x00- ]*", 0},
    {"uuid", RX_HEX "{8}(?:-" RX_HEX "{4}){3}-" RX_HEX "{12}", NULL, 0},
    {"json-pointer", RX_POINTER, NULL, 0},
    {"relative-json-pointer", "(?:0|[1-9]\\d*)(?:#|" RX_POINTER ")", "\\d[^]*", 0},
    {"regex", RX_REGEX(RX_GROUP(RX_REGEX(RX_GROUP(RX_REGEX(""))))), "[^]*", 0},
};

const spl_string_format *spl_string_format_named(const spl_json *name)
{
    for (size_t i = 0; i < SPL_COUNT_OF(string_formats); i++) {
        if (spl_json_is_text(name, string_formats[i].name))
            return &string_formats[i];
    }
    return NULL;
}

static sampler_text regex_of_format(const spl_string_format *format, bool generous)
{
    const char *regex = generous && format->generous ? format->generous : format->sure;
    return (sampler_text){regex, strlen(regex)};
}

spl_term spl_raw_format_term(spl_schema *schema, const spl_string_format *format, bool generous)
{
    return spl_raw_regex(schema, regex_of_format(format, generous), false);
}

spl_term spl_string_format_term(spl_schema *schema, const spl_string_format *format, bool generous)
{
    sampler_text text = regex_of_format(format, generous);
    spl_term *term = spl_schema_recall(schema, &schema->owners.string_formats, text);
    if (term)
        return *term;

    term = spl_schema_take(schema, &schema->lasting, 1, sizeof *term);
    if (!term || !spl_schema_work(schema, 1))
        return SPL_NOTHING;
    sampler_status status = spl_escaped_regex(schema, text, false, term, schema->front->error);
    if (status != SAMPLER_OK)
        schema->status = status;
    spl_schema_remember(schema, &schema->owners.string_formats, text, term);
    return *term;
}

uint32_t spl_string_format_max_length(const spl_string_format *format)
{
    return format->max_length ? format->max_length : SPL_UNBOUNDED;
}
