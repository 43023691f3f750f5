#include "read/sweep_journal.h"

#include "base/bounds.h"
#include "base/json_values.h"
#include "base/strbuf.h"
#include "base/text.h"
#include "host/json_input.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define LARGEST_FIGURE 1e12

struct reading {
    struct survey *survey;
    struct place place;
    gp_error *error;
    size_t node_count;
    string_list rail_names;
    VEC(struct rail_end *) ends; /* of each node, until all are in */
    struct map names;
};

static bool refuse(const struct reading *reading, const char *what)
{
    return fail_input(reading->error, reading->place, "these saved rounds are damaged: %s", what);
}

static const char *clean_string(struct arena *arena, const json_t *value)
{
    return json_is_string(value) ? text_clean(arena, json_string_value(value)) : NULL;
}

static int rank_in(const json_t *object)
{
    const json_t *rank = json_object_get(object, "rank");
    json_int_t value = json_is_integer(rank) ? json_integer_value(rank) : UNKNOWN;
    return value >= 0 && value <= INT32_MAX ? (int)value : UNKNOWN;
}

static void read_notes(struct survey *survey, const json_t *line)
{
    string_list notes = json_clean_texts(survey->arena, line, "notes");
    FOR_EACH (note, notes)
        survey_note(survey, note);
}

static bool read_heading(struct reading *reading, json_t *line, choice_list *settings)
{
    struct survey *survey = reading->survey;
    struct arena *arena = survey->arena;
    json_int_t version = json_integer_value(json_object_get(line, JOURNAL_KEY)),
               nodes = json_integer_value(json_object_get(line, "nodes"));
    json_t *given = json_object_get(line, "settings");
    if (version != JOURNAL_VERSION)
        return fail_input(reading->error, reading->place, "%s; this gpupath reads format %d",
                          version > JOURNAL_VERSION ? "written by a newer gpupath"
                                                    : "not the " JOURNAL_FILE " that a sweep saves",
                          JOURNAL_VERSION);
    reading->rail_names = json_clean_texts(arena, line, "rails");
    if (nodes < 2 || nodes > MOST_NODES || !reading->rail_names.count ||
        reading->rail_names.count > MOST_RAILS)
        return fail_input(reading->error, reading->place,
                          "a sweep has 2 to %d nodes and 1 to %d rails", MOST_NODES, MOST_RAILS);
    reading->node_count = (size_t)nodes;
    survey->time = json_clean_text(arena, line, "time");
    survey->is_one_machine = json_is_true(json_object_get(line, "one_machine"));
    read_notes(survey, line);
    for (void *item = json_object_iter(given); item; item = json_object_iter_next(given, item)) {
        struct choice choice = {text_clean(arena, json_object_iter_key(item)),
                                clean_string(arena, json_object_iter_value(item))};
        if (!choice.value)
            return refuse(reading, "a setting is not text");
        VEC_PUSH(arena, *settings, choice);
    }
    return true;
}

static bool read_node(struct reading *reading, const json_t *line)
{
    struct survey *survey = reading->survey;
    struct arena *arena = survey->arena;
    const json_t *listed = json_object_get(line, "ends");
    struct survey_node *node = NEW(arena, struct survey_node);
    *node = (struct survey_node){
        json_clean_text(arena, line, "node"), json_clean_text(arena, line, "host"), rank_in(line),
        json_clean_text(arena, line, "silence"), json_is_true(json_object_get(line, "away"))};
    if (!node->name || !node->host || json_array_size(listed) != reading->rail_names.count)
        return refuse(reading, "a node needs a name, a host and an end for each rail");
    if (map_get(&reading->names, node->name))
        return refuse(reading, "a node is listed twice");
    map_put(arena, &reading->names, node->name, node);
    struct rail_end *ends = NEW_ARRAY(arena, struct rail_end, reading->rail_names.count);
    for (size_t i = 0; i < reading->rail_names.count; i++) {
        const json_t *end = json_array_get(listed, i);
        ends[i] = (struct rail_end){json_clean_text(arena, end, "nic"),
                                    json_clean_texts(arena, end, "names"),
                                    json_clean_text(arena, end, "fault"), .rank = rank_in(end)};
    }
    VEC_PUSH(arena, survey->nodes, node);
    VEC_PUSH(arena, reading->ends, ends);
    if (survey->nodes.count == reading->node_count)
        FOR_EACH (name, reading->rail_names) {
            struct rail *rail = survey_add_rail(survey, name);
            FOR_EACH (own, reading->ends)
                rail->ends[own_index] = own[name_index];
        }
    return true;
}

static bool read_index(const json_t *value, size_t count, uint32_t *index)
{
    *index = (uint32_t)json_integer_value(value);
    return json_is_integer(value) && (size_t)json_integer_value(value) < count;
}

static bool read_figure(const json_t *value, float *figure)
{
    double number = json_number_value(value);
    bool is_sound = json_is_number(value) && number >= 0 && number < LARGEST_FIGURE;
    *figure = is_sound ? (float)number : NAN;
    return is_sound || json_is_null(value);
}

static bool read_measurement(struct reading *reading, struct rail *rail, const json_t *row)
{
    struct measurement one = {.round = rail->rounds,
                              .error =
                                  clean_string(reading->survey->arena, json_array_get(row, 5))};
    if (!read_index(json_array_get(row, 0), reading->node_count, &one.from) ||
        !read_index(json_array_get(row, 1), reading->node_count, &one.to) || one.from == one.to)
        return refuse(reading, "a measurement is not between two of the nodes");
    if (!read_figure(json_array_get(row, 2), &one.gbps) ||
        !read_figure(json_array_get(row, 3), &one.latency_us) ||
        !read_figure(json_array_get(row, 4), &one.ceiling_gbps) || !(one.error || one.gbps > 0))
        return refuse(reading, "a measurement has no sound rate, and no error either");
    rail_record(reading->survey, rail, one);
    return true;
}

static bool read_round(struct reading *reading, const json_t *line)
{
    struct survey *survey = reading->survey;
    const json_t *rows = json_object_get(line, "measurements"),
                 *silent = json_object_get(line, "silent");
    uint32_t index;
    if (!read_index(json_object_get(line, "rail"), survey->rails.count, &index) ||
        !json_is_array(rows))
        return refuse(reading, "a round needs one of the rails, and its measurements");
    struct rail *rail = survey->rails.at[index];
    if (json_integer_value(json_object_get(line, "round")) != rail->rounds + 1)
        return refuse(reading, "a round is missing or repeated");
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (!read_measurement(reading, rail, json_array_get(rows, i)))
            return false;
    for (size_t i = 0; i < json_array_size(silent); i++) {
        const json_t *entry = json_array_get(silent, i);
        const char *why = clean_string(survey->arena, json_array_get(entry, 1));
        if (!read_index(json_array_get(entry, 0), reading->node_count, &index) || !why)
            return refuse(reading, "a silent node is none of the nodes");
        survey->nodes.at[index]->silence = why;
        survey->nodes.at[index]->is_away = true;
    }
    read_notes(survey, line);
    rail->rounds++;
    return true;
}

/* A line at a time: all pairs of a large cluster take more room than any other input may. */
static bool next_line(struct reading *reading, FILE *file, struct strbuf *line)
{
    reading->place.line++;
    for (int c; (c = getc_unlocked(file)) != EOF;) {
        if (line->length >= MAX_KEPT_BYTES)
            return fail(reading->error, GP_ERROR_LIMIT, reading->place,
                        "a line is past the limit of %zu MiB", MAX_KEPT_BYTES >> 20);
        if (!c && reading->place.line == 1)
            return fail_input(reading->error, reading->place,
                              "this is binary or UTF-16, and a sweep saves its rounds as UTF-8");
        strbuf_append(line, &(char){(char)c}, 1);
        if (c == '\n')
            break;
    }
    return !ferror(file) ||
           fail(reading->error, GP_ERROR_SYSTEM, ((struct place){reading->place.file, 0}),
                "cannot read: %s", strerror(errno));
}

static bool read_line(struct reading *reading, struct strbuf line, choice_list *settings)
{
    const char *text = text_after(line.text, "\xef\xbb\xbf") ? line.text + 3 : line.text;
    bool is_whole = line.text[line.length - 1] == '\n';
    gp_error problem;
    if (strspn(line.text, " \t\r\n") == line.length)
        return true;
    json_t *json = json_read(line.arena, text, line.length - (size_t)(text - line.text), NULL,
                             "these saved rounds are damaged", &problem);
    if (!reading->node_count && !json && strstr(text, JOURNAL_KEY))
        return refuse(reading, "the heading is not one JSON object, as when lines have a prefix or "
                               "end in CR alone; give the file as it was saved");
    if (!reading->node_count)
        return read_heading(reading, json, settings);
    if (!json)
        return (!is_whole && reading->survey->rails.count) ||
               fail(reading->error, problem.code, reading->place, "%s", problem.message);
    return reading->survey->rails.count ? read_round(reading, json) : read_node(reading, json);
}

static void close_file(void *file)
{
    fclose(file);
}

bool sweep_journal_read(const gp_input *input, struct survey *survey, choice_list *settings,
                        gp_error *error)
{
    struct arena *held = arena_scratch(survey->arena), *scratch = arena_scratch(held);
    struct reading reading = {survey, {input->name, 0}, .error = error};
    FILE *file = input->kind == GP_INPUT_BYTES
                     ? fmemopen((void *)(input->size ? input->data : "\n"),
                                input->size ? input->size : 1, "r")
                     : fopen(text_equal(input->name, "-") ? "/dev/stdin" : input->name, "re");
    if (!file && errno == ENOMEM)
        return fail_memory(error);
    if (!file)
        return fail(error, GP_ERROR_SYSTEM, reading.place, "cannot open: %s", strerror(errno));
    arena_defer(held, close_file, file);
    bool is_sound = true;
    while (is_sound && !feof(file)) {
        struct strbuf line = strbuf_new(scratch);
        is_sound = next_line(&reading, file, &line) &&
                   (!line.length || read_line(&reading, line, settings));
        arena_clear(scratch);
    }
    arena_clear(held);
    reading.place.line = 0;
    return is_sound &&
           (survey->rails.count || refuse(&reading, reading.node_count ? "they end among the nodes"
                                                                       : "the file is empty"));
}
