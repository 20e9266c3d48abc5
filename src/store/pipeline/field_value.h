/*
 * Reads the model's values from a file's text, never raising an error for one that does not fit.
 */
#ifndef EVENTMINE_FIELD_VALUE_H
#define EVENTMINE_FIELD_VALUE_H

#include "store/pipeline/classes.h"
#include "store/xes/xes_node.h"

/* A step's use of a data source, as bits. */
#define USE_READS 1
#define USE_WRITES 2
#define USE_UNKNOWN 4

/*
 * Marks a link from a technology to a part as certain. A link is uncertain if it follows only from
 * the order of an event's attributes, and the stored event has lost that order.
 */
#define USE_CERTAIN 1

/* Returns NULL if the node is NULL or no scalar of XES, or if its value is empty or None. */
extern const char *field_value_text(const XesNode *node);

/* Returns the one spelling that equal values share, maybe palloc'd, or NULL if it is not one. */
extern const char *field_value_canonical(FieldKind kind, const char *written);

/* Returns 0 for an unknown word. */
extern int field_value_read_use(const char *written);

/* Returns NULL if it is not known whether the step reads the source. */
extern const char *field_value_use_name(int use);

extern bool field_value_read_outcome(const char *written, bool *outcome);

#endif
