/* JSON as a message or a line of a log. */
#ifndef BASE_JSON_LINES_H
#define BASE_JSON_LINES_H

#include "base/json_values.h"

/* Takes over the value. NULL is exhaustion. */
const char *json_line(struct arena *arena, json_t *value);

/* Freed with the arena. NULL if the text is NULL or malformed. */
json_t *json_from_line(struct arena *arena, const char *text);

/* Printable copies of the strings in an object's array. */
string_list json_clean_texts(struct arena *arena, const json_t *object, const char *key);

/* NAN unless it is a number. */
double json_number_in(const json_t *object, const char *key);

#endif
