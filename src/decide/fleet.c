#include "decide/fleet.h"
#include "base/path.h"

#include "analysis/fingerprint.h"
#include "base/text.h"
#include "rules/rule.h"

#include <string.h>

/* Besides its facts, each part has these two: what it is called, and of a device, that it is there.
 */
#define TITLE "title"
#define PRESENCE "device"

/* One field of one place in the tree. */
struct slot {
    const char *key, *name;
    struct slot *title, *presence; /* of its part; the second is NULL unless that is a device */
    VEC(struct value *) values;
    const struct value *expected;
    const struct value *in_hand; /* of the variant being compared */
};

struct value {
    struct slot *slot;
    const char *text;
    size_t votes, first_vote;
};

/* All that machines with the same values have. */
struct variant {
    const struct value **values;
    size_t count;
    struct group *group;
    bool has_unknowns;
};

static struct value *value_of(struct fleet *fleet, struct arena *scratch, const char *place,
                              const char *name, const char *text)
{
    struct arena *arena = fleet->arena;
    const char *key = path_join(scratch, place, name);
    struct slot *slot = map_get(&fleet->slots, key);
    if (!slot) {
        slot = NEW(arena, struct slot);
        *slot = (struct slot){arena_strdup(arena, key), .name = arena_strdup(arena, name)};
        map_put(arena, &fleet->slots, slot->key, slot);
        VEC_PUSH(arena, fleet->slots_in_order, slot);
    }
    FOR_EACH (value, slot->values)
        if (!strcmp(value->text, text))
            return value;
    struct value *value = NEW(arena, struct value);
    *value = (struct value){slot, .text = arena_strdup(arena, text)};
    VEC_PUSH(arena, slot->values, value);
    return value;
}

static struct variant *variant_of(struct fleet *fleet, struct arena *scratch, item_list items)
{
    VEC(const struct value *) values = {NEW_ARRAY(scratch, const struct value *, items.count), 0,
                                        items.count};
    FOR_EACH (item, items) {
        struct value *title = value_of(fleet, scratch, item.place, TITLE, item.title);
        struct value *presence =
            item.node && item.node->id
                ? value_of(fleet, scratch, item.place, PRESENCE, kind_name(item.node->kind))
                : NULL;
        size_t first = values.count;
        VEC_PUSH(scratch, values, title);
        if (presence)
            VEC_PUSH(scratch, values, presence);
        FOR_EACH (field, item.fields)
            VEC_PUSH(scratch, values,
                     value_of(fleet, scratch, item.place, field.name, field.value));
        for (size_t i = first; i < values.count; i++) {
            values.at[i]->slot->title = title->slot;
            values.at[i]->slot->presence = presence ? presence->slot : values.at[i]->slot->presence;
        }
    }
    size_t bytes = values.count * sizeof *values.at;
    uint64_t key = hash_bytes(0, values.at, bytes);
    struct variant *variant;
    while ((variant = map_get_number(&fleet->variants, key)) &&
           (variant->count != values.count || memcmp(variant->values, values.at, bytes) != 0))
        key++;
    if (variant)
        return variant;
    variant = NEW(fleet->arena, struct variant);
    *variant = (struct variant){memcpy(arena_alloc(fleet->arena, bytes, 1), values.at, bytes),
                                .count = values.count};
    map_put_number(fleet->arena, &fleet->variants, key, variant);
    return variant;
}

/* Counters make messages differ, so the least one stands for all. */
static struct complaint *complaint_of(struct fleet *fleet, struct arena *scratch,
                                      const struct finding *finding)
{
    struct arena *arena = fleet->arena;
    const char *key = arena_printf(scratch, "%s %d %s", finding->rule->name, finding->severity,
                                   id_list(scratch, finding->devices));
    struct complaint *complaint = map_get(&fleet->complaints_by_key, key);
    if (!complaint) {
        complaint = NEW(arena, struct complaint);
        *complaint = (struct complaint){finding->rule->name, .severity = finding->severity};
        map_put(arena, &fleet->complaints_by_key, arena_strdup(arena, key), complaint);
        VEC_PUSH(arena, fleet->complaints, complaint);
    }
    int order = complaint->message ? strcmp(finding->message, complaint->message) : -1;
    if (order < 0 || (!order && strcmp(finding->fix, complaint->fix) < 0)) {
        complaint->message = arena_strdup(arena, finding->message);
        complaint->fix = arena_strdup(arena, finding->fix);
    }
    return complaint;
}

void fleet_take(struct fleet *fleet, struct member *member, item_list items,
                const struct check *check)
{
    struct arena *scratch = arena_scratch(fleet->arena);
    member->variant = variant_of(fleet, scratch, items);
    for (size_t i = 0; check && i < check->findings.count; i++)
        if (check->findings.at[i]->severity != GP_SEVERITY_NOTE)
            VEC_PUSH(fleet->arena, member->complaints,
                     complaint_of(fleet, scratch, check->findings.at[i]));
    arena_clear(scratch);
}

static const char *stem_of(struct arena *arena, const char *file)
{
    static const char *const endings[] = {".gz",  ".xz",  ".bz2", ".zst",  ".lz4", ".tgz",
                                          ".tar", ".xml", ".txt", ".yaml", ".yml"};
    char *stem = arena_strdup(arena, path_base_name(file));
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        size_t length = strlen(stem), ending = strlen(endings[i]);
        if (length > ending && text_equal_nocase(stem + length - ending, endings[i]))
            stem[length - ending] = '\0';
    }
    return stem;
}

/* By its host name; where two share one, by the file's name, and then by its whole path. */
static void name_members(struct fleet *fleet)
{
    for (int way = 0; way < 2; way++) {
        struct map owners = {0};
        bool is_clash = false;
        FOR_EACH (member, fleet->members) {
            member->name = !way && member->host_name && *member->host_name
                               ? member->host_name
                               : stem_of(fleet->arena, member->file);
            is_clash |= !member->error && map_get(&owners, member->name);
            if (!member->error)
                map_put(fleet->arena, &owners, member->name, member);
        }
        if (!is_clash)
            return;
    }
    FOR_EACH (member, fleet->members)
        member->name = member->file;
}

static void count_votes(const struct variant *variant, size_t order)
{
    for (size_t i = 0; i < variant->count; i++) {
        struct value *value = (struct value *)variant->values[i];
        value->first_vote = value->votes++ ? value->first_vote : order;
    }
}

/* Field by field, so that there is an answer even if no two nodes are quite the same. */
static void find_expected(struct fleet *fleet)
{
    size_t voters = 0;
    FOR_EACH (member, fleet->members)
        if (member->variant && !fleet->golden)
            count_votes(member->variant, voters++);
    if (fleet->golden)
        count_votes(fleet->golden->variant, voters++);
    FOR_EACH (slot, fleet->slots_in_order) {
        FOR_EACH (value, slot->values)
            if (value->votes && (!slot->expected || value->votes > slot->expected->votes ||
                                 (value->votes == slot->expected->votes &&
                                  value->first_vote < slot->expected->first_vote)))
                slot->expected = value;
        /* Where half have a device, it is the other half that has lost one. */
        if (slot == slot->presence && slot->expected && 2 * slot->expected->votes < voters)
            slot->expected = NULL;
    }
}

static void add_difference(struct fleet *fleet, struct group *group, const struct slot *slot)
{
    const struct value *title =
        slot->expected && slot->title->expected ? slot->title->expected : slot->title->in_hand;
    if (!title)
        return;
    struct difference difference = {title->text, slot->name,
                                    slot->expected ? slot->expected->text : NULL,
                                    .found = slot->in_hand ? slot->in_hand->text : NULL};
    difference.message =
        !difference.found      ? arena_printf(fleet->arena, "%s is missing", title->text)
        : !difference.expected ? arena_printf(fleet->arena, "%s is extra", title->text)
                               : arena_printf(fleet->arena, "%s: %s is %s, not %s", title->text,
                                              slot->name, difference.found, difference.expected);
    VEC_PUSH(fleet->arena, group->differences, difference);
}

static void compare_variant(struct fleet *fleet, struct variant *variant, struct map *groups)
{
    struct group *group = NEW(fleet->arena, struct group);
    string_list messages = {0};
    for (size_t i = 0; i < variant->count; i++)
        variant->values[i]->slot->in_hand = variant->values[i];
    FOR_EACH (slot, fleet->slots_in_order) {
        bool is_comparable =
            slot != slot->title && slot->title->in_hand &&
            (!slot->presence ||
             (slot->presence->expected && slot->presence->expected == slot->presence->in_hand));
        if (slot->in_hand != slot->expected &&
            (slot == slot->presence || (is_comparable && slot->in_hand && slot->expected))) {
            add_difference(fleet, group, slot);
        } else if (is_comparable && slot->expected && !slot->in_hand &&
                   !text_equal(slot->name, FIELD_LOADED_WIDTH)) {
            string_list_add_once(fleet->arena, &fleet->unconfirmed, slot->name);
            variant->has_unknowns = true;
        }
    }
    for (size_t i = 0; i < variant->count; i++)
        variant->values[i]->slot->in_hand = NULL;
    FOR_EACH (difference, group->differences)
        VEC_PUSH(fleet->arena, messages, difference.message);
    const char *key = string_list_join(fleet->arena, messages, "\n");
    if ((variant->group = map_get(groups, key)))
        return;
    map_put(fleet->arena, groups, key, variant->group = group);
    VEC_PUSH(fleet->arena, fleet->groups, group);
}

static int by_key(const void *left, const void *right)
{
    return text_compare_natural((*(struct slot *const *)left)->key,
                                (*(struct slot *const *)right)->key);
}

static int by_name(const void *left, const void *right)
{
    const struct member *a = *(struct member *const *)left, *b = *(struct member *const *)right;
    int order = text_compare_natural(a->name, b->name);
    return order ? order : strcmp(a->file, b->file);
}

static int by_size(const void *left, const void *right)
{
    const struct group *a = *(struct group *const *)left, *b = *(struct group *const *)right;
    if (a->nodes.count != b->nodes.count)
        return a->nodes.count > b->nodes.count ? -1 : 1;
    if (!a->differences.count != !b->differences.count)
        return a->differences.count ? 1 : -1;
    return text_compare_natural(a->nodes.at[0], b->nodes.at[0]);
}

static int by_gravity(const void *left, const void *right)
{
    const struct complaint *a = *(struct complaint *const *)left,
                           *b = *(struct complaint *const *)right;
    if (a->severity != b->severity)
        return a->severity > b->severity ? -1 : 1;
    int order = strcmp(a->rule, b->rule);
    order = order ? order : text_compare_natural(a->message, b->message);
    return order ? order : text_compare_natural(a->nodes.at[0], b->nodes.at[0]);
}

void fleet_settle(struct fleet *fleet)
{
    struct arena *arena = fleet->arena;
    struct map groups = {0};
    name_members(fleet);
    VEC_SORT(fleet->members, by_name);
    VEC_SORT(fleet->slots_in_order, by_key);
    find_expected(fleet);
    FOR_EACH (member, fleet->members) {
        if (!member->variant) {
            VEC_PUSH(arena, fleet->unreadable, member);
            continue;
        }
        if (!member->variant->group)
            compare_variant(fleet, member->variant, &groups);
        VEC_PUSH(arena, member->variant->group->nodes, member->name);
        if (member->variant->has_unknowns)
            VEC_PUSH(arena, fleet->unconfirmed_nodes, member->name);
        FOR_EACH (complaint, member->complaints)
            if (!complaint->nodes.count ||
                complaint->nodes.at[complaint->nodes.count - 1] != member->name)
                VEC_PUSH(arena, complaint->nodes, member->name);
    }
    VEC_SORT(fleet->groups, by_size);
    VEC_SORT(fleet->complaints, by_gravity);
}

gp_outcome fleet_outcome(const struct fleet *fleet)
{
    bool has_failed =
        fleet->unreadable.count ||
        (fleet->complaints.count && fleet->complaints.at[0]->severity == GP_SEVERITY_ERROR);
    FOR_EACH (group, fleet->groups)
        has_failed |= group->differences.count > 0;
    return has_failed ? GP_OUTCOME_FAILED : GP_OUTCOME_OK;
}
