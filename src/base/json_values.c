#include "base/json_values.h"

#include "base/scan.h"
#include "base/text.h"

#include <math.h>

json_t *json_text(const char *text)
{
    return text ? json_string(text) : json_null();
}

json_t *json_fact(int value)
{
    return known(value) ? json_integer(value) : json_null();
}

json_t *json_rate(double gbps)
{
    return isfinite(gbps) ? json_real(round(gbps * 10) / 10 + 0.0) : json_null();
}

json_t *json_measure(double value)
{
    if (!isfinite(value))
        return json_null();
    double scale = pow(10, fmin(5 - floor(log10(fabs(value))), 12));
    return json_real(round(value * scale) / scale);
}

json_t *json_flag(int value)
{
    return known(value) ? json_boolean(value) : json_null();
}

json_t *json_append(json_t *array, json_t *item)
{
    if (!json_array_append_new(array, item))
        return array;
    json_decref(array);
    return NULL;
}

json_t *json_strings(string_list strings)
{
    json_t *array = json_array();
    FOR_EACH (text, strings)
        array = json_append(array, json_string(text));
    return array;
}

json_t *json_put(json_t *object, const char *key, json_t *value)
{
    if (!json_object_set_new(object, key, value))
        return object;
    json_decref(object);
    return NULL;
}

static void release_json(void *value)
{
    json_decref(value);
}

json_t *json_hold(struct arena *arena, json_t *value)
{
    arena_defer(arena, release_json, value);
    return value;
}

const char *json_clean_text(struct arena *arena, const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text_clean_n(arena, text, sizeof((gp_error *)NULL)->message) : NULL;
}

json_t *json_members(const struct json_member *members, size_t count)
{
    json_t *object = json_object();
    for (size_t i = 0; i < count; i++)
        object = json_put(object, members[i].key, members[i].value);
    return object;
}

string_list json_clean_texts(struct arena *arena, const json_t *object, const char *key)
{
    const json_t *array = json_object_get(object, key);
    string_list texts = {0};
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_is_string(json_array_get(array, i)))
            VEC_PUSH(arena, texts, text_clean(arena, json_string_value(json_array_get(array, i))));
    return texts;
}

double json_figure(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    double number = json_number_value(value);
    return json_is_number(value) && number >= 0 && number < 0x1p62 ? number : NAN;
}

const char *json_line(struct arena *arena, json_t *value)
{
    char *text = json_dumps(json_hold(arena, value), JSON_COMPACT | JSON_REAL_PRECISION(7));
    arena_defer(arena, free, text);
    return text;
}
