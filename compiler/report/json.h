/* Reports as Jansson documents. */
#ifndef NNCC_REPORT_JSON_H
#define NNCC_REPORT_JSON_H

#include <jansson.h>

#include "graph/shape.h"

/* An object that lives, with all that is put in it, as long as the context. */
json_t *new_document(Context *context);
void print_document(const json_t *document);

/* Each adds an empty container to `parent` and returns it: under `key`, or for an array, where
 * `key` is null, at the end. */
json_t *add_object(json_t *parent, const char *key);
json_t *add_array(json_t *parent, const char *key);
/* Sets the fields of `fields` in `object`, and releases `fields`. */
void add_fields(json_t *object, json_t *fields);

/* These take what JSON cannot hold: bytes that are not UTF-8 become \xNN, and a real that is not
 * finite becomes a string. */
json_t *new_text(Context *context, const char *text);
json_t *new_real(double value);
json_t *new_integers(const int64_t *values, int count);
/* A ranged size is a string: its expression. */
json_t *new_size(Context *context, Size size);
json_t *new_shape(Context *context, Shape shape);

const char *text_at(const json_t *object, const char *key);
double number_at(const json_t *object, const char *key);
/* A field on one line, for people: a string bare, and anything else as JSON. */
const char *shown_at(Context *context, const json_t *object, const char *key);
/* An array of strings, or of objects that have names, with commas between. */
const char *names_at(Context *context, const json_t *object, const char *key);

/* The items of the array under `key`, for EACH. */
typedef LIST(const json_t *) Items;
Items items_at(Context *context, const json_t *object, const char *key);

#endif
