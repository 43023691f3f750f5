#include "transfer/site.h"

#include "host/clock.h"
#include "host/secret.h"

#define FIELD(name) offsetof(struct site, name)

const struct setting site_settings[] = {
    {"memory", SETTING_NAME, .offset = FIELD(memory_name)},
    {"nic", SETTING_NAME, .offset = FIELD(nic)},
    {"token-file", SETTING_TEXT, .offset = FIELD(token_file)},
    {"token", SETTING_TEXT, .offset = FIELD(token)},
    {"port", SETTING_COUNT, FIELD(port), .most = 65535},
    {"gid", SETTING_COUNT, FIELD(gid), .most = 255},
    {"timeout", SETTING_SECONDS, FIELD(timeout), .least = 1, .most = 3600},
    {0},
};

bool site_init(struct arena *arena, struct site *site, struct locator *locator, gp_error *error)
{
    *site = (struct site){.port = ANY_NUMBER,
                          .gid = ANY_NUMBER,
                          .timeout = USUAL_TIMEOUT_SECONDS,
                          .locator = locator,
                          .stop = flag_new(arena, error)};
    return site->stop >= 0;
}

bool site_open(struct arena *arena, struct site *site, gp_error *error)
{
    if (site->token_file && !(site->token = secret_read(arena, site->token_file, error)))
        return false;
    return memory_open(arena, site->memory_name, &site->memory, error);
}

struct deadline site_deadline(const struct site *site, double seconds)
{
    return (struct deadline){clock_now() + seconds, site->stop};
}
