/*
 * From the names that users write to a source's attributes, and back.
 */
#ifndef EVENTMINE_ATTRIBUTE_H
#define EVENTMINE_ATTRIBUTE_H

#include "base/text/names.h"
#include "engine/source/source.h"

/* Returns NULL unless the text is exactly a column's name. */
extern Attribute *attribute_find_exact(const Source *source, const char *written,
									   const char *argument);

/* Says whether the text is a column's name, in any case. */
extern bool attribute_names_column(const Source *source, const char *written);

/*
 * These try the exact column name, then a dotted path, then the only match ignoring case. That a
 * path is there in the documents is for json_probe() to say.
 */
extern Attribute *attribute_find(const Source *source, const char *written, const char *argument);
extern Attribute *attribute_find_dotted(const Source *source, const DottedName *name,
										const char *argument);
extern List *attributes_find(const Source *source, const List *names, const char *argument);

/* All but LINE_COLUMN, which is an attribute only where it is named. */
extern List *attributes_all(const Source *source);

/* Every column, with LINE_COLUMN and with those that share a name. */
extern List *attributes_every_column(const Source *source);

/* The columns that hold these attributes, once each and in order, and the place of one of them. */
extern List *attributes_whole_columns(const List *attributes);
extern int attributes_field_of(const List *whole_columns, const Attribute *attribute);

/* By column, then by path, bytewise. */
extern int attribute_compare(const Attribute *a, const Attribute *b);

/* Says whether it is `outer`, or a path below that. */
extern bool attribute_is_within(const Attribute *attribute, const Attribute *outer);

/* Spells it so that attribute_find() reads it back. */
extern char *attribute_name(const Source *source, const Attribute *attribute);

/* Spells it so that attribute_find_dotted() reads it back. */
extern void attribute_append_dotted(StringInfo out, const Source *source,
									const Attribute *attribute);

/* Pads a path or a rule until it is not also a column's name, which would be tried first. */
extern char *attribute_avoid_column_names(const Source *source, char *written);

#endif
