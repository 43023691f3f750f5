#include "sound.h"

#include <expat.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Thread_local bool is_judging;

void insist(bool holds, const char *what, const char *text)
{
    if (holds)
        return;
    fprintf(stderr, "unsound: %s:\n%.4000s\n", what, text);
    abort();
}

/* Coverage of this loop would tell the fuzzer nothing, and cost most of its time. */
#ifdef __clang__
__attribute__((no_sanitize("coverage")))
#endif
static bool
has_control(const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if ((*at < ' ' && *at != '\n' && *at != '\t') || *at == 0x7f ||
            (*at == 0xc2 && at[1] < 0xa0))
            return true;
    return false;
}

static void judge_text(const char *text)
{
    json_t *string = json_string(text);
    insist(string, "not UTF-8", text);
    json_decref(string);
    insist(!has_control(text), "a control character", text);
}

static void judge_json(const char *text)
{
    json_t *json = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
    insist(json, "malformed JSON", text);
    json_decref(json);
}

static void judge_xml(const char *text)
{
    XML_Parser parser = XML_ParserCreate("UTF-8");
    insist(XML_Parse(parser, text, (int)strlen(text), XML_TRUE) == XML_STATUS_OK, "malformed XML",
           text);
    XML_ParserFree(parser);
}

bool is_rendered(char *text, gp_format format)
{
    if (!text)
        return false;
    is_judging = true;
    judge_text(text);
    if (format == GP_FORMAT_JSON)
        judge_json(text);
    if (format == GP_FORMAT_SVG)
        judge_xml(text);
    is_judging = false;
    free(text);
    return true;
}

bool explained(bool is_done, const gp_error *error)
{
    if (is_done)
        return true;
    is_judging = true;
    insist(error->code && *error->message, "a failure without a cause", "");
    judge_text(error->file);
    judge_text(error->message);
    is_judging = false;
    return false;
}
