#include "postgres.h"

#include "miscadmin.h"

#include "base/table/column_names.h"
#include "engine/source/attribute.h"

static Attribute *
make_attribute(int column, List *path, const char *argument)
{
	Attribute *attribute = palloc(sizeof(Attribute));

	*attribute = (Attribute){.column = column, .path = path, .argument = argument};
	return attribute;
}

static bool
is_column_name(const Source *source, const char *written)
{
	for (int column = 0; column < source->column_count; column++)
		if (strcmp(source->columns[column].name, written) == 0)
			return true;
	return false;
}

/* Returns -1 if no column matches. */
static int
find_column(const Source *source, const char *name, bool ignore_case, const char *argument)
{
	int found = -1;

	CHECK_FOR_INTERRUPTS();
	for (int column = 0; column < source->column_count; column++)
	{
		const char *other = source->columns[column].name;

		if (ignore_case ? !names_match_ignoring_case(other, strlen(other), name)
						: strcmp(other, name) != 0)
			continue;
		if (found >= 0 && strcmp(other, source->columns[found].name) == 0)
			ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
					errmsg("source has more than one column named \"%s\"", other),
					errhint("Give them different names with AS."));
		if (found >= 0)
			ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
					errmsg("attribute \"%s\" in %s is ambiguous", name, argument),
					errdetail("It matches both \"%s\" and \"%s\" when case is ignored.",
							  source->columns[found].name, other),
					errhint("Write the name in its exact case."));
		found = column;
	}
	return found;
}

static Attribute *
find_whole(const Source *source, const char *written, bool ignore_case, const char *argument)
{
	int column = find_column(source, written, ignore_case, argument);

	return column < 0 ? NULL : make_attribute(column, NIL, argument);
}

static Attribute *
find_path(const Source *source, List *parts, bool ignore_case, const char *argument)
{
	int column = parts == NIL ? -1 : find_column(source, linitial(parts), ignore_case, argument);

	if (column < 0 || (list_length(parts) > 1 && !source->columns[column].is_json))
		return NULL;
	return make_attribute(column, list_copy_tail(parts, 1), argument);
}

/* These arguments have a column's name as their default, which the user may never have seen. */
static const char *
hint_for_missing(const char *argument)
{
	if (strcmp(argument, "event_id") == 0)
		return "Name the column that identifies an event, or pass event_id => NULL to number the "
			   "rows.";
	if (strcmp(argument, "case_id") == 0)
		return "Name the column that identifies a case, as in case_id => 'order_id'. "
			   "suggest_cases() looks for one.";
	if (strcmp(argument, "activity") == 0)
		return "Name the column that says what happened, as in activity => 'action'.";
	if (strcmp(argument, "ts") == 0)
		return "Name the column of the events' times, as in ts => 'created_at', or pass ts => NULL "
			   "if there is none.";
	return "Name a column, or a path into a json or jsonb column.";
}

static const char *
hint_for_spelling(const char *written)
{
	if (strstr(written, "->") || strstr(written, "::"))
		return " A path is written as in line.id, and any other expression goes in a source query.";
	return strchr(written, '[') ? " A path names an array's element as in line.ids.0." : "";
}

static void
report_missing(const Source *source, const char *written, const char *argument)
{
	List *names = NIL;
	const char *more = hint_for_spelling(written);

	for (int column = 0; column < source->column_count; column++)
	{
		names = lappend(names, source->columns[column].name);
		if (source->columns[column].is_trace)
			more = " dfg(), align() and their like take a column of traces as activity. Patterns, "
				   "episodes and store_log() need events, which trace_events() lists.";
	}
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
			errmsg("attribute \"%s\" in %s does not exist", written, argument),
			names == NIL ? errdetail("The source has no columns.")
						 : errdetail("The source's columns are: %s.", names_for_message(names)),
			errhint("%s%s", hint_for_missing(argument), more));
}

/* `whole` or `parts` may be empty, where the text cannot be read in that way. */
static Attribute *
find(const Source *source, const char *whole, List *parts, const char *shown, const char *argument)
{
	for (int ignore_case = 0; ignore_case <= 1; ignore_case++)
	{
		Attribute *found = find_whole(source, whole, ignore_case, argument);

		if (found == NULL)
			found = find_path(source, parts, ignore_case, argument);
		if (found)
			return found;
	}
	report_missing(source, shown, argument);
	pg_unreachable();
}

bool
attribute_names_column(const Source *source, const char *written)
{
	return is_column_name(source, written) || find_column(source, written, true, written) >= 0;
}

Attribute *
attribute_find_exact(const Source *source, const char *written, const char *argument)
{
	return find_whole(source, written, false, argument);
}

Attribute *
attribute_find(const Source *source, const char *written, const char *argument)
{
	const char *cursor = name_skip_spaces(written);
	DottedName name;
	bool is_dotted = name_read(&cursor, &name) == NULL && *name_skip_spaces(cursor) == '\0';

	return find(source, written, is_dotted ? name.parts : NIL, written, argument);
}

Attribute *
attribute_find_dotted(const Source *source, const DottedName *name, const char *argument)
{
	return find(source, name->has_quotes ? "" : name->text, name->parts,
				list_length(name->parts) == 1 ? linitial(name->parts) : name->text, argument);
}

List *
attributes_find(const Source *source, const List *names, const char *argument)
{
	List *attributes = NIL;
	ListCell *name;

	foreach(name, names)
		attributes = lappend(attributes, attribute_find(source, lfirst(name), argument));
	return attributes;
}

List *
attributes_all(const Source *source)
{
	List *attributes = NIL;

	/* Going by name refuses a name that two columns share, which no rule could spell. */
	for (int column = 0; column < source->column_count; column++)
		if (strcmp(source->columns[column].name, LINE_COLUMN) != 0)
			attributes = lappend(
				attributes, attribute_find_exact(source, source->columns[column].name, "source"));
	return attributes;
}

List *
attributes_every_column(const Source *source)
{
	List *columns = NIL;

	for (int column = 0; column < source->column_count; column++)
		columns = lappend(columns, make_attribute(column, NIL, "source"));
	return columns;
}

List *
attributes_whole_columns(const List *attributes)
{
	Bitmapset *wanted = NULL;
	List *columns = NIL;
	ListCell *attribute;

	foreach(attribute, attributes)
		wanted = bms_add_member(wanted, ((Attribute *) lfirst(attribute))->column);
	for (int column = bms_next_member(wanted, -1); column >= 0;
		 column = bms_next_member(wanted, column))
		columns = lappend(columns, make_attribute(column, NIL, "source"));
	return columns;
}

int
attributes_field_of(const List *whole_columns, const Attribute *attribute)
{
	int field = 0;

	while (((Attribute *) list_nth(whole_columns, field))->column != attribute->column)
		field++;
	return field;
}

int
attribute_compare(const Attribute *a, const Attribute *b)
{
	ListCell *a_key;
	ListCell *b_key;

	if (a->column != b->column)
		return a->column - b->column;
	forboth(a_key, a->path, b_key, b->path)
	{
		int order = strcmp(lfirst(a_key), lfirst(b_key));

		if (order != 0)
			return order;
	}
	return list_length(a->path) - list_length(b->path);
}

bool
attribute_is_within(const Attribute *attribute, const Attribute *outer)
{
	ListCell *key;
	ListCell *outer_key;

	if (attribute->column != outer->column ||
		list_length(attribute->path) < list_length(outer->path))
		return false;
	forboth(key, attribute->path, outer_key, outer->path)
		if (strcmp(lfirst(key), lfirst(outer_key)) != 0)
			return false;
	return true;
}

static void
append_parts(StringInfo out, const Source *source, const Attribute *attribute, bool quote_column)
{
	ListCell *key;

	name_append(out, source->columns[attribute->column].name, quote_column);
	foreach(key, attribute->path)
	{
		appendStringInfoChar(out, '.');
		name_append(out, lfirst(key), false);
	}
}

void
attribute_append_dotted(StringInfo out, const Source *source, const Attribute *attribute)
{
	int start = out->len;

	append_parts(out, source, attribute, false);
	if (attribute->path != NIL && is_column_name(source, out->data + start))
	{
		out->len = start;
		append_parts(out, source, attribute, true);
	}
}

char *
attribute_avoid_column_names(const Source *source, char *written)
{
	while (is_column_name(source, written))
		written = psprintf("%s ", written);
	return written;
}

char *
attribute_name(const Source *source, const Attribute *attribute)
{
	StringInfoData name;

	if (attribute->path == NIL)
		return source->columns[attribute->column].name;
	initStringInfo(&name);
	attribute_append_dotted(&name, source, attribute);
	return attribute_avoid_column_names(source, name.data);
}
