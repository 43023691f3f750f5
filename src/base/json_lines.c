#include "base/json_lines.h"

#include "base/text.h"

#include <math.h>

const char *json_line(struct arena *arena, json_t *value)
{
    char *text = json_dumps(json_hold(arena, value), JSON_COMPACT | JSON_REAL_PRECISION(7));
    arena_defer(arena, free, text);
    return text;
}

json_t *json_from_line(struct arena *arena, const char *text)
{
    json_t *value = text ? json_loads(text, 0, NULL) : NULL;
    return value ? json_hold(arena, value) : NULL;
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

double json_number_in(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}
