#include "read/sysfs/snapshot.h"

#include "base/strbuf.h"
#include "base/text.h"
#include "host/fs_memory.h"
#include "read/config_space.h"
#include "read/inputs.h"
#include "read/sysfs/sysfs.h"

#include <string.h>

#define LARGEST_EXTRA ((size_t)4 << 20)

/* For lstopo and lspci, and to tell one machine or card from another. '*' is any one name. */
static const struct {
    const char *folders, *files;
} extras[] = {
    {"proc", "cpuinfo"},
    {"sys/class/dmi/id", "sys_vendor product_name product_serial product_uuid bios_version"},
    {"sys/devices/system/cpu", "online possible"},
    {"sys/devices/system/cpu/cpu*/topology",
     "physical_package_id core_id core_siblings thread_siblings package_cpus core_cpus"},
    {"sys/devices/system/node", "online"},
    {"sys/devices/system/node/node*", "cpumap distance"},
    {"sys/bus/pci/devices/*", "local_cpus numa_node subsystem_vendor subsystem_device revision"},
    {"sys/bus/pci/devices/*/net/*", "address"},
    {"sys/bus/pci/devices/*/nvme/*", "serial firmware_rev"},
    {"sys/class/infiniband/*", "node_guid sys_image_guid"},
};

static void read_matching(struct fs *fs, const char *folder, const char *pattern, string_list files)
{
    if (!folder)
        return;
    if (!*pattern) {
        FOR_EACH (file, files)
            fs_read(fs, folder, file, LARGEST_EXTRA);
        return;
    }
    size_t length = strcspn(pattern, "/");
    const char *rest = pattern + length + (pattern[length] == '/');
    if (pattern[length - 1] != '*') {
        read_matching(fs, fs_resolve(fs, folder, arena_strndup(fs->arena, pattern, length)), rest,
                      files);
        return;
    }
    string_list names = fs_list(fs, folder);
    FOR_EACH (name, names)
        if (!strncmp(name, pattern, length - 1))
            read_matching(fs, fs_resolve(fs, folder, name), rest, files);
}

/* Other tools build the tree from every function's header. */
static void read_headers(struct fs *fs)
{
    const char *devices = fs_resolve(fs, "", "sys/bus/pci/devices");
    string_list names = fs_list(fs, devices);
    FOR_EACH (name, names)
        fs_read(fs, fs_resolve(fs, devices, name), "config", CONFIG_HEADER_BYTES);
}

/* Other mounts are none of our business, and name other hosts. */
static void keep_only_drive_mounts(struct arena *arena, const struct machine *machine,
                                   struct fs *files)
{
    struct map sources = {0};
    FOR_EACH (mount, machine->mounts)
        map_put(arena, &sources, mount.source, files);
    const char *path = fs_resolve(files, "", MOUNTS_FILE);
    string_list lines = text_split(arena, fs_read(files, "", MOUNTS_FILE, SIZE_MAX).at, "\n");
    struct strbuf kept = strbuf_new(arena);
    FOR_EACH (line, lines)
        if (map_get(&sources, arena_strndup(arena, line, strcspn(line, " "))))
            strbuf_printf(&kept, "%s\n", line);
    if (lines.count)
        fs_memory_add(files, path, ENTRY_FILE, (struct bytes){kept.text, kept.length});
}

bool snapshot_take(struct arena *arena, const gp_input *input, struct snapshot *snapshot,
                   gp_error *error)
{
    const char *name;
    struct fs *fs = open_file_tree(arena, input, &name, error);
    if (!fs)
        return false;
    /* Finding the tree followed some links already, and those must be recorded too. */
    fs = fs_view(fs, fs->base, fs->mount);
    fs->copy = snapshot->files = fs_memory_new(arena);
    struct machine *machine = machine_new(arena, (struct place){name, 0});
    if (!sysfs_read(machine, fs, input->kind == GP_INPUT_LIVE, &snapshot->probes, error))
        return false;
    for (size_t i = 0; i < COUNT_OF(extras); i++)
        read_matching(fs, "", extras[i].folders, text_split(arena, extras[i].files, " "));
    read_headers(fs);
    keep_only_drive_mounts(arena, machine, snapshot->files);
    return true;
}
