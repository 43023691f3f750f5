/* ibstat, ibstatus and ibv_devinfo: three layouts of "key: value" under a device's name. */
#include "base/bounds.h"
#include "base/text.h"
#include "read/format.h"
#include "read/host_text.h"

#include <string.h>

#define MELLANOX_OUI 0x02c9

struct listing {
    struct machine *machine;
    struct node *nic;
    struct port *port;
    const char *rate; /* kept until the port's link layer is known */
    int vendor_oui, ports_promised, lanes;
};

static const char *heading_name(const char *line)
{
    line = text_skip_blanks(line);
    return scan_literal(&line, "CA '") || scan_literal(&line, "Infiniband device '") ||
                   scan_literal(&line, "hca_id:")
               ? text_skip_blanks(line)
               : NULL;
}

static bool finish_port(struct listing *listing, gp_error *error)
{
    struct port *port = listing->port;
    listing->port = NULL;
    if (!port)
        return true;
    port_set_rate(port, listing->rate);
    listing->rate = NULL;
    listing->lanes = 0;
    return known(port->up) ||
           fail_input(error, port->place, "port %d of %s is cut off before its state", port->number,
                      port->name);
}

static bool start_port(struct listing *listing, int number, struct place place, gp_error *error)
{
    if (!finish_port(listing, error))
        return false;
    if (number < 1 || number >= MAX_NAMES)
        return fail_input(error, place, "this line has no valid port number");
    listing->port =
        node_port(listing->machine->arena, listing->nic, listing->nic->names.at[0], number, place);
    return true;
}

static bool finish_device(struct listing *listing, gp_error *error)
{
    const struct node *nic = listing->nic;
    if (!finish_port(listing, error))
        return false;
    if (nic && (!nic->ports.count || listing->ports_promised > (int)nic->ports.count))
        machine_remark(listing->machine, nic->place, "the ports of %s are cut off or filtered",
                       nic->names.at[0]);
    return true;
}

static bool start_device(struct listing *listing, const char *name, const char *rest,
                         struct place place, gp_error *error)
{
    if (!finish_device(listing, error))
        return false;
    if (!*name)
        return fail_input(error, place, "this line is cut off before the device's name");
    *listing =
        (struct listing){listing->machine, .nic = machine_named_nic(listing->machine, name, place)};
    listing->nic->facts.rdma = listing->nic->facts.rdma_device = 1;
    const char *port = text_find(rest, " port ");
    return !port || start_port(listing, leading_int(port), place, error);
}

static bool is_key(const char *key, const char *one, const char *other)
{
    return text_equal_nocase(key, one) || text_equal_nocase(key, other);
}

static void read_device_field(struct listing *listing, const char *key, const char *value)
{
    struct node *nic = listing->nic;
    if (is_key(key, "CA type", NULL))
        read_adapter_type(nic, value);
    else if (is_key(key, "Firmware version", "fw_ver"))
        nic->firmware = value;
    else if (is_key(key, "board_id", NULL))
        nic->board = value;
    else if (is_key(key, "Number of ports", "phys_port_cnt"))
        listing->ports_promised = leading_int(value);
    else if (is_key(key, "vendor_id", NULL))
        listing->vendor_oui = leading_hex(value);
    else if (is_key(key, "vendor_part_id", NULL) && listing->vendor_oui == MELLANOX_OUI)
        read_adapter_type(nic, arena_printf(listing->machine->arena, "MT%s", value));
}

/* ibv_devinfo -v gives one lane's rate and its code: "10.0 Gbps (8)" is FDR10, not QDR. */
static const char *rate_of_lanes(const struct listing *listing, const char *speed)
{
    double gbps;
    if (listing->lanes <= 0 || !scan_decimal(&speed, &gbps) || !strchr(speed, ')'))
        return NULL;
    return arena_printf(listing->machine->arena, "%.1f%s", gbps * listing->lanes,
                        text_find(speed, "(8)") ? " FDR10" : "");
}

static void read_port_field(struct listing *listing, const char *key, const char *value)
{
    struct port *port = listing->port;
    if (is_key(key, "state", NULL))
        port_set_state(port, value);
    else if (is_key(key, "rate", NULL))
        listing->rate = value;
    else if (is_key(key, "Link layer", "link_layer"))
        port_set_layer(port, value);
    else if (is_key(key, "active_width", NULL))
        listing->lanes = leading_int(value);
    else if (is_key(key, "active_speed", NULL))
        listing->rate = rate_of_lanes(listing, value);
    else if (is_key(key, "active_mtu", NULL))
        port->mtu = leading_int(value);
}

static bool read_field(struct listing *listing, const struct section *section, gp_error *error)
{
    struct arena *arena = listing->machine->arena;
    const char *line = text_skip_blanks(section_line(section)), *colon = strchr(line, ':');
    if (!colon)
        return true;
    const char *key = text_clean_n(arena, line, (size_t)(colon - line)),
               *value = text_clean(arena, colon + 1);
    int number =
        is_key(key, "port", NULL) ? leading_int(value) : whole_int(text_after(key, "Port "));
    if (known(number))
        return start_port(listing, number, section_place(section), error);
    /* What is left of 400 can be 40. */
    if (section_line_may_be_cut(section) && known(whole_int(value)) && is_key(key, "rate", NULL))
        return fail_input(error, section_place(section), "the output is cut off in this line");
    if (listing->port)
        read_port_field(listing, key, value);
    else
        read_device_field(listing, key, value);
    return true;
}

static bool read_devices(struct machine *machine, struct section *section, gp_error *error)
{
    struct listing listing = {.machine = machine};
    for (; section->next < section->end; section->next++) {
        const char *start = heading_name(section_line(section));
        if (!start) {
            if (listing.nic && !read_field(&listing, section, error))
                return false;
            continue;
        }
        const char *name = text_clean_n(machine->arena, start, strcspn(start, "' \t"));
        const struct node *seen = map_get(&machine->by_name, name);
        /* A device that comes again starts another run; ibstatus repeats it for each further port.
         */
        if (seen && (seen != listing.nic || leading_int(text_find(start, " port ")) <= 1))
            break;
        if (!start_device(&listing, name, start, section_place(section), error) ||
            !check_function_count(machine, error))
            return false;
    }
    return finish_device(&listing, error);
}

static bool starts_ibstat(const char *line)
{
    return text_after(text_skip_blanks(line), "CA '");
}

static bool starts_ibstatus(const char *line)
{
    return text_after(text_skip_blanks(line), "Infiniband device '");
}

static bool starts_devinfo(const char *line)
{
    return text_after(text_skip_blanks(line), "hca_id:");
}

const struct format ibstat_format = {"ibstat", starts_ibstat, read_devices};
const struct format ibstatus_format = {"ibstatus", starts_ibstatus, read_devices};
const struct format devinfo_format = {"ibv_devinfo", starts_devinfo, read_devices};
