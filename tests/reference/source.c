#include "reference/source.h"

#include "support/test.h"

#include <ctype.h>
#include <stdio.h>

enum { SOURCE_SIZE = 1 << 16 };

struct printer {
    const struct tree *tree;
    bool regex;
    char *text;
    size_t length;
};

static void print(struct printer *printer, const char *format, ...) CMOCKA_PRINTF_ATTRIBUTE(2, 3);

static void print(struct printer *printer, const char *format, ...)
{
    size_t room = SOURCE_SIZE - printer->length;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(printer->text + printer->length, room, format, arguments);
    va_end(arguments);
    assert_in_range(length, 0, room - 1);
    printer->length += (size_t)length;
}

static void print_char(struct printer *printer, uint32_t code_point)
{
    if (code_point > 0xFF) {
        char bytes[5] = {0};
        encode_utf8(code_point, bytes);
        print(printer, "%s", bytes);
    } else if (isalnum((int)code_point) || code_point == ' ') {
        print(printer, "%c", (int)code_point);
    } else {
        print(printer, "\\x%02X", code_point);
    }
}

static void print_chars(struct printer *printer, const struct node *node)
{
    if (node->range_count == 0) {
        assert_true(node->negated);
        print(printer, printer->regex ? "[^]" : ".");
        return;
    }
    bool single = node->range_count == 1 && node->ranges[0].first == node->ranges[0].last;
    if (single && !node->negated) {
        const char *quote = printer->regex ? "" : "\"";
        print(printer, "%s", quote);
        print_char(printer, node->ranges[0].first);
        print(printer, "%s", quote);
        return;
    }
    print(printer, node->negated ? "[^" : "[");
    for (size_t i = 0; i < node->range_count; i++) {
        print_char(printer, node->ranges[i].first);
        if (node->ranges[i].last != node->ranges[i].first) {
            print(printer, "-");
            print_char(printer, node->ranges[i].last);
        }
    }
    print(printer, "]");
}

static void print_tokens(struct printer *printer, const struct node *node)
{
    print(printer, node->negated ? "!<[" : "<[");
    for (size_t i = 0; i < node->range_count; i++) {
        print(printer, i > 0 ? ",%u" : "%u", node->ranges[i].first);
        if (node->ranges[i].last != node->ranges[i].first)
            print(printer, "-%u", node->ranges[i].last);
    }
    print(printer, "]>");
}

static void print_bounds(struct printer *printer, uint32_t min, uint32_t max)
{
    if (max == UNBOUNDED && min <= 1)
        print(printer, min == 0 ? "*" : "+");
    else if (max == UNBOUNDED)
        print(printer, "{%u,}", min);
    else if (min == 0 && max == 1)
        print(printer, "?");
    else if (min == max)
        print(printer, "{%u}", min);
    else
        print(printer, "{%u,%u}", min, max);
}

static void print_name(struct printer *printer, const struct node *rule)
{
    if (rule == printer->tree->nodes)
        print(printer, "root");
    else
        print(printer, "r%td", rule - printer->tree->nodes);
}

static bool is_compound(const struct node *node)
{
    return node->kind == NODE_SEQUENCE || node->kind == NODE_CHOICE || node->kind == NODE_REPEAT;
}

static void print_node(struct printer *printer, const struct node *node);

static void print_part(struct printer *printer, const struct node *node, bool grouped)
{
    print(printer, "%s", grouped ? "(" : "");
    print_node(printer, node);
    print(printer, "%s", grouped ? ")" : "");
}

static void print_node(struct printer *printer, const struct node *node)
{
    switch (node->kind) {
    case NODE_EMPTY:
        print(printer, printer->regex ? "(?:)" : "\"\"");
        break;
    case NODE_CHARS:
        print_chars(printer, node);
        break;
    case NODE_TOKENS:
        print_tokens(printer, node);
        break;
    case NODE_SEQUENCE:
        print_part(printer, node->first, node->first->kind == NODE_CHOICE);
        print(printer, "%s", printer->regex ? "" : " ");
        print_part(printer, node->second, node->second->kind == NODE_CHOICE);
        break;
    case NODE_CHOICE:
        print_node(printer, node->first);
        print(printer, printer->regex ? "|" : " | ");
        print_node(printer, node->second);
        break;
    case NODE_REPEAT:
        print_part(printer, node->first, is_compound(node->first));
        print_bounds(printer, node->min, node->max);
        break;
    case NODE_RULE:
        print_name(printer, node);
        break;
    }
}

bool fits_regex(const struct tree *tree)
{
    const struct node *root = tree->nodes;
    for (const struct node *node = root; node < root + tree->count; node++) {
        bool other_rule = node->kind == NODE_RULE && node != root;
        if (other_rule || node->kind == NODE_TOKENS || node->first == root || node->second == root)
            return false;
    }
    return true;
}

char *new_source(const struct tree *tree, sampler_syntax syntax)
{
    struct printer printer = {tree, syntax == SAMPLER_REGEX, new_array(SOURCE_SIZE, 1), 0};
    if (printer.regex) {
        print_node(&printer, tree->nodes[0].first);
        return printer.text;
    }
    for (const struct node *node = tree->nodes; node < tree->nodes + tree->count; node++) {
        if (node->kind == NODE_RULE) {
            print_name(&printer, node);
            print(&printer, " ::= ");
            print_node(&printer, node->first);
            print(&printer, "\n");
        }
    }
    return printer.text;
}
