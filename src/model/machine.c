#include "model/machine.h"

#include "base/bounds.h"
#include "base/text.h"

/* Host bridges share the address index with functions, under keys that no function has. */
#define HOST_BRIDGE_KEY(bus) ((uint64_t)(bus) | UINT64_C(1) << 60)

struct machine *machine_new(struct arena *arena, struct place place)
{
    struct machine *machine = NEW(arena, struct machine);
    machine->arena = arena;
    machine->place = place;
    for (size_t i = 0; i < HOST_FACT_COUNT; i++)
        machine->host.facts[i].value = UNKNOWN;
    return machine;
}

void machine_set(struct machine *machine, enum host_fact fact, int value, struct place place)
{
    host_set(&machine->host, fact, (struct host_value){value, NULL, place});
}

void machine_address_node(struct machine *machine, struct node *node, pci_address address)
{
    uint64_t key = node->role == ROLE_HOST_BRIDGE ? HOST_BRIDGE_KEY(address) : (uint64_t)address;
    node->address = address;
    map_put_number(machine->arena, &machine->by_address, key, node);
}

void machine_adopt(struct machine *machine, struct node *node)
{
    node->index = machine->nodes.count;
    machine->function_count += node->role != ROLE_HOST_BRIDGE;
    VEC_PUSH(machine->arena, machine->nodes, node);
    if (node->address != NO_ADDRESS)
        machine_address_node(machine, node, node->address);
}

static struct node *add(struct machine *machine, pci_address address, enum role role,
                        struct place place)
{
    struct node *node = NEW(machine->arena, struct node);
    *node =
        (struct node){.address = address, .role = role, .facts = facts_unknown(), .place = place};
    machine_adopt(machine, node);
    return node;
}

struct node *machine_add(struct machine *machine, struct place place)
{
    return add(machine, NO_ADDRESS, ROLE_ENDPOINT, place);
}

struct node *machine_find_function(const struct machine *machine, pci_address address)
{
    return map_get_number(&machine->by_address, (uint64_t)address);
}

struct node *machine_find_host_bridge(const struct machine *machine, pci_address bus)
{
    return map_get_number(&machine->by_address, HOST_BRIDGE_KEY(bus));
}

struct node *machine_function(struct machine *machine, pci_address address, struct place place)
{
    struct node *node = machine_find_function(machine, address);
    return node ? node : add(machine, address, ROLE_ENDPOINT, place);
}

struct node *machine_host_bridge(struct machine *machine, pci_address bus, struct place place)
{
    struct node *node = machine_find_host_bridge(machine, bus);
    return node ? node : add(machine, bus, ROLE_HOST_BRIDGE, place);
}

void machine_name_node(struct machine *machine, struct node *node, const char *name)
{
    name = text_clean(machine->arena, name);
    if (!name || !*name || map_get(&machine->by_name, name) || node->names.count == MAX_NAMES)
        return;
    VEC_PUSH(machine->arena, node->names, name);
    map_put(machine->arena, &machine->by_name, name, node);
}

struct node *machine_named_nic(struct machine *machine, const char *name, struct place place)
{
    struct node *nic = map_get(&machine->by_name, text_clean(machine->arena, name));
    if (!nic) {
        nic = machine_add(machine, place);
        nic->facts.kind = GP_KIND_NIC;
        machine_name_node(machine, nic, name);
    }
    return nic;
}

static uint64_t pair_key(const struct node *a, const struct node *b)
{
    uint64_t low = a->index < b->index ? a->index : b->index;
    return low << 32 | (a->index + b->index - low);
}

struct relation *machine_relation(const struct machine *machine, const struct node *a,
                                  const struct node *b)
{
    return map_get_number(&machine->by_pair, pair_key(a, b));
}

struct relation *machine_relate(struct machine *machine, struct node *a, struct node *b,
                                struct place place)
{
    struct relation *relation = machine_relation(machine, a, b);
    if (!relation) {
        relation = NEW(machine->arena, struct relation);
        *relation = (struct relation){a, b, UNKNOWN, 0, place};
        VEC_PUSH(machine->arena, machine->relations, relation);
        map_put_number(machine->arena, &machine->by_pair, pair_key(a, b), relation);
    }
    return relation;
}

void machine_remark(struct machine *machine, struct place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *remark = arena_vprintf(machine->arena, format, arguments);
    va_end(arguments);
    text_make_printable(remark);
    VEC_PUSH(machine->arena, machine->remarks,
             arena_printf(machine->arena, "%s: %s", place_text(machine->arena, place), remark));
}

struct node *machine_device(const struct machine *machine, const char *reference)
{
    struct node *similar = NULL;
    FOR_EACH (device, machine->devices) {
        if (text_equal(device->id, reference))
            return device;
        if (!similar && text_equal_nocase(device->id, reference))
            similar = device;
    }
    struct node *node = map_get(&machine->by_name, reference);
    if (!node)
        node = machine_find_function(machine, address_parse(reference));
    return node && node->id ? node : similar;
}

node_list machine_devices(struct arena *arena, const struct machine *machine, string_list names)
{
    node_list devices = {0};
    FOR_EACH (name, names) {
        const struct node *device = machine_device(machine, name);
        if (!device)
            return (node_list){0};
        node_list_add_once(arena, &devices, device);
    }
    return devices;
}

bool gpus_linked(const struct machine *machine, const struct node *a, const struct node *b)
{
    const struct relation *relation = machine_relation(machine, a, b);
    return (relation && relation->gpu_links) ||
           (a != b && a->facts.on_nvswitch == 1 && b->facts.on_nvswitch == 1);
}

bool machine_read_without_root(const struct machine *machine)
{
    FOR_EACH (node, machine->nodes)
        if (node->facts.config_hidden == 1)
            return true;
    return false;
}

bool machine_lists_every_function(const struct machine *machine)
{
    FOR_EACH (source, machine->sources)
        if (text_equal(source.format, "sysfs"))
            return true;
    return false;
}

const char *machine_title(const struct machine *machine)
{
    return machine->name ? machine->name : machine->host_name;
}

const char *machine_files(struct arena *arena, const struct machine *machine)
{
    string_list files = {0};
    FOR_EACH (source, machine->sources)
        string_list_add_once(arena, &files, source.file);
    return string_list_join(arena, files, ", ");
}
