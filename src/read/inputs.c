#include "read/inputs.h"

#include "base/bounds.h"
#include "base/text.h"
#include "catalog/catalog.h"
#include "read/content/load.h"
#include "read/content/stream.h"
#include "read/identify.h"
#include "read/merge.h"
#include "read/paste.h"
#include "read/prefix.h"
#include "read/results.h"
#include "read/sysfs/sysfs.h"

#include <stdio.h>
#include <string.h>

#define LIVE_NAME "this machine"

struct reading {
    struct arena *arena, *scratch;
    fragment_list fragments;
    VEC(const struct result *) results;
    const char *name; /* of the latest input */
    gp_error *error;
};

static bool opens_machine_text(const char *line)
{
    return opens_output(line) || opens_results(line);
}

static bool read_text(struct reading *reading, const char *name, struct content content,
                      bool must_be_known)
{
    struct lines lines;
    size_t before = reading->fragments.count;
    if (!lines_from_text(reading->scratch, name, content.text, content.size, &lines,
                         reading->error) ||
        !strip_line_prefixes(&lines, opens_machine_text, reading->error))
        return false;
    if (looks_like_results(&lines)) {
        const struct result *result = results_read(reading->arena, &lines, reading->error);
        VEC_PUSH(reading->arena, reading->results, result);
        return result;
    }
    return read_paste(reading->arena, &lines, &reading->fragments, reading->error) &&
           (reading->fragments.count > before || !must_be_known ||
            fail_unrecognised(&lines, reading->error));
}

/* A sosreport copies little of sysfs, but keeps lspci's output. */
static bool read_saved_commands(struct reading *reading, const char *input, struct fs *fs)
{
    const char *folder = fs_resolve(fs, "", "sos_commands/pci");
    string_list names = fs_list(fs, folder);
    size_t total = 0;
    FOR_EACH (name, names) {
        struct bytes saved = text_after(name, "lspci") ? fs_read(fs, folder, name, MAX_KEPT_BYTES)
                                                       : (struct bytes){0};
        if (!saved.at)
            continue;
        if ((total += saved.size) >= MAX_KEPT_BYTES)
            return fail_too_large(reading->error, input);
        struct content content = {NULL, arena_strndup(reading->scratch, saved.at, saved.size),
                                  saved.size};
        if (!read_text(reading,
                       text_clean(reading->arena,
                                  arena_printf(fs->arena, "%s:%s/%s", input, folder, name)),
                       content, false))
            return false;
    }
    return true;
}

static bool read_files(struct reading *reading, const char *name, struct fs *fs, bool is_live)
{
    struct probes probes;
    struct fragment fragment = {
        machine_new(reading->arena, (struct place){name, 0}), {name, "sysfs"}, .precedence = 0};
    if (!sysfs_read(fragment.machine, fs, is_live, &probes, reading->error))
        return false;
    fragment.machine->is_live = is_live;
    VEC_PUSH(reading->arena, reading->fragments, fragment);
    return read_saved_commands(reading, name, fs);
}

static bool load_example(struct reading *reading, const char *example, const char *name,
                         struct content *content)
{
    string_list names = {0};
    for (size_t i = 0; i < catalog_example_count; i++) {
        const char *text = catalog_examples[i].text;
        if (text_equal(catalog_examples[i].name, example))
            return load_bytes(reading->scratch, (struct bytes){text, strlen(text)}, name, content,
                              reading->error);
        VEC_PUSH(reading->scratch, names, catalog_examples[i].name);
    }
    return fail_usage(reading->error, "no example is named '%s'%s (the examples: %s)", example,
                      text_suggest(reading->scratch, example, names),
                      string_list_join(reading->scratch, names, ", "));
}

static const char *input_name(struct arena *arena, const gp_input *input)
{
    if (input->kind == GP_INPUT_EXAMPLE)
        return text_clean(arena, arena_printf(arena, "example %s", input->name));
    return input->kind == GP_INPUT_PATH && text_equal(input->name, "-")
               ? "stdin"
               : text_clean(arena, input->name);
}

/* Gives text, or files with "sys" at their root. */
static bool load_input(struct reading *reading, const gp_input *input, const char **name,
                       struct content *content)
{
    gp_error *error = reading->error;
    if (input->kind == GP_INPUT_LIVE) {
        *name = LIVE_NAME;
        *content = (struct content){.files = fs_open_directory(reading->scratch, "/", error)};
        return content->files != NULL;
    }
    if (!input->name || input->kind > GP_INPUT_EXAMPLE || (input->size && !input->data))
        return fail_usage(error, "an input needs a valid kind, a name, and data for its size");
    *name = input_name(reading->arena, input);
    bool loaded;
    if (input->kind == GP_INPUT_EXAMPLE)
        loaded = load_example(reading, input->name, *name, content);
    else if (input->kind == GP_INPUT_BYTES)
        loaded = load_bytes(reading->scratch, (struct bytes){input->data, input->size}, *name,
                            content, error);
    else
        loaded = load_path(reading->scratch, input->name, *name, content, error);
    return loaded &&
           (!content->files || (content->files = sysfs_locate(content->files, *name, error)));
}

static bool read_input(struct reading *reading, const gp_input *input)
{
    const char *name;
    struct content content;
    if (!load_input(reading, input, &name, &content))
        return false;
    reading->name = name;
    return content.files ? read_files(reading, name, content.files, input->kind == GP_INPUT_LIVE)
                         : read_text(reading, name, content, true);
}

struct fs *open_file_tree(struct arena *arena, const gp_input *input, const char **name,
                          gp_error *error)
{
    struct reading reading = {arena, arena, .error = error};
    struct content content;
    if (!load_input(&reading, input, name, &content))
        return NULL;
    if (!content.files)
        error_set(error, GP_ERROR_INPUT, (struct place){*name, 0},
                  "a snapshot is made of this machine, or of a sysfs directory or archive");
    return content.files;
}

static int compare_fragments(const void *left, const void *right)
{
    const struct fragment *a = left, *b = right;
    if (a->precedence != b->precedence)
        return a->precedence - b->precedence;
    return a->order < b->order ? -1 : 1;
}

static bool fail_second_machine(gp_error *error, struct place place, const char *reason)
{
    return fail_input(error, place,
                      "a second machine starts here: %s. Give each machine its own file", reason);
}

/* Between files a conflict is a finding. Within one paste it is two machines. */
static bool check_one_machine(const struct machine *machine, size_t old_conflicts,
                              const struct fragment *fragment, bool repeats_command,
                              gp_error *error)
{
    for (size_t i = old_conflicts; i < machine->conflicts.count; i++) {
        const struct conflict *conflict = &machine->conflicts.at[i];
        if (conflict->kept_place.file == fragment->source.file &&
            (conflict->is_identity || repeats_command))
            return fail_second_machine(
                error, fragment->machine->place,
                arena_printf(machine->arena, "%s is %s on line %u, but %s on line %u",
                             conflict->subject, conflict->dropped, conflict->dropped_place.line,
                             conflict->kept, conflict->kept_place.line));
    }
    return true;
}

static bool merge_fragment(struct machine *machine, const struct fragment *fragment,
                           const struct fragment *previous, size_t *rematched, gp_error *error)
{
    bool same_source = previous && previous->source.file == fragment->source.file &&
                       previous->source.format == fragment->source.format;
    size_t old_conflicts = machine->conflicts.count, old_functions = machine->function_count;
    if (!identify_parts(fragment->machine, error) ||
        !merge_input(machine, fragment->machine, rematched, error) ||
        !check_one_machine(machine, old_conflicts, fragment, same_source, error))
        return false;
    if (!same_source) {
        VEC_PUSH(machine->arena, machine->sources, fragment->source);
        return true;
    }
    const struct machine *first = previous->machine, *second = fragment->machine;
    bool other_devices =
        first->function_count != second->function_count || machine->function_count > old_functions;
    if (first->is_whole && second->is_whole && other_devices)
        return fail_second_machine(error, second->place,
                                   "it lists other devices than the output before it");
    return true;
}

static struct machine *merge_all(struct reading reading)
{
    struct arena *arena = reading.arena;
    gp_error *error = reading.error;
    for (size_t i = 0; i < reading.fragments.count; i++)
        reading.fragments.at[i].order = i;
    VEC_SORT(reading.fragments, compare_fragments);

    struct machine *machine = machine_new(arena, NOWHERE);
    size_t rematched = 0;
    for (size_t i = 0; i < reading.fragments.count; i++)
        if (!merge_fragment(machine, &reading.fragments.at[i],
                            i ? &reading.fragments.at[i - 1] : NULL, &rematched, error))
            return NULL;
    if (!identify_parts(machine, error))
        return NULL;
    name_devices(machine);
    check_stated_classes(machine);
    FOR_EACH (result, reading.results) {
        VEC_PUSH(arena, machine->results, result);
        VEC_PUSH(arena, machine->sources, ((struct source){result->place.file, "results"}));
    }
    return machine;
}

struct job {
    struct reading reading;
    const gp_input *inputs;
    size_t count;
    bool may_be_live;
    struct machine *machine;
};

static bool read_and_merge(void *context, gp_error *error)
{
    static const gp_input live = {.kind = GP_INPUT_LIVE};
    struct job *job = context;
    struct reading *reading = &job->reading;
    /* Results alone describe no machine, and so are of this one. */
    for (size_t i = 0; i < job->count || !reading->fragments.count; i++) {
        if (i == job->count && !job->may_be_live)
            return fail_input(error, ((struct place){reading->name, 0}),
                              "these are results, not a machine");
        if (!read_input(reading, i < job->count ? &job->inputs[i] : &live))
            return false;
        arena_clear(reading->scratch);
    }
    return (job->machine = merge_all(*reading));
}

static struct machine *read_within_budget(struct job job)
{
    gp_error *error = job.reading.error;
    if (!arena_guard_within(job.reading.arena, MAX_READING_BYTES, read_and_merge, &job, error) &&
        error && error->code == GP_ERROR_LIMIT && !*error->file && job.reading.name)
        snprintf(error->file, sizeof error->file, "%s", job.reading.name);
    return job.machine;
}

struct machine *read_machine(struct arena *arena, const gp_input *inputs, size_t count,
                             gp_error *error)
{
    return read_within_budget((struct job){
        {arena, arena_scratch(arena), .error = error}, inputs, count, .may_be_live = true});
}

struct machine *read_saved_machine(struct arena *arena, const gp_input *input, gp_error *error)
{
    return read_within_budget((struct job){
        {arena, arena_scratch(arena), .error = error}, input, 1, .may_be_live = false});
}

bool read_lines(struct arena *arena, const gp_input *input, struct lines *lines, gp_error *error)
{
    struct reading reading = {arena, arena, .error = error};
    struct content content;
    const char *name;
    if (!load_input(&reading, input, &name, &content))
        return false;
    return content.files ? fail_input(error, ((struct place){name, 0}),
                                      "this is a machine's files, and text is needed here")
                         : lines_from_text(arena, name, content.text, content.size, lines, error);
}
