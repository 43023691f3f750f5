#include "base/path.h"

#include <string.h>

const char *path_join(struct arena *arena, const char *folder, const char *name)
{
    if (!*folder || !*name)
        return *name ? name : folder;
    size_t folder_length = strlen(folder), name_length = strlen(name);
    char *path = arena_alloc(arena, folder_length + name_length + 2, 1);
    char *slash = mempcpy(path, folder, folder_length);
    *slash = '/';
    memcpy(slash + 1, name, name_length + 1);
    return path;
}

const char *path_base_name(const char *path)
{
    const char *slash = path ? strrchr(path, '/') : NULL;
    return slash ? slash + 1 : path;
}

const char *path_without_end_slash(struct arena *arena, const char *path)
{
    size_t length = strlen(path);
    return arena_strndup(arena, path, length - (length > 1 && path[length - 1] == '/'));
}
