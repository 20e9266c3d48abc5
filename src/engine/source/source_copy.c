#include "postgres.h"

#include "libpq/pqformat.h"

#include "engine/source/source_copy.h"

void
source_copy_write_string(StringInfo out, const char *string)
{
	pq_sendbyte(out, string != NULL);
	if (string)
		pq_sendbytes(out, string, (int) strlen(string) + 1);
}

char *
source_copy_read_string(StringInfo in)
{
	return pq_getmsgbyte(in) ? pstrdup(pq_getmsgrawstring(in)) : NULL;
}

void
source_copy_write_attribute(StringInfo out, const Attribute *attribute)
{
	ListCell *key;

	pq_sendbyte(out, attribute != NULL);
	if (attribute == NULL)
		return;
	pq_sendint32(out, attribute->column);
	pq_sendbyte(out, attribute->expands);
	source_copy_write_string(out, attribute->argument);
	source_copy_write_string(out,
							 attribute->sort_clause ? nodeToString(attribute->sort_clause) : NULL);
	foreach(key, attribute->path)
		source_copy_write_string(out, lfirst(key));
	source_copy_write_string(out, NULL);
}

Attribute *
source_copy_read_attribute(StringInfo in)
{
	if (!pq_getmsgbyte(in))
		return NULL;

	Attribute *attribute = palloc0(sizeof(Attribute));

	attribute->column = (int) pq_getmsgint(in, 4);
	attribute->expands = pq_getmsgbyte(in);
	attribute->argument = source_copy_read_string(in);

	const char *clause = source_copy_read_string(in);

	attribute->sort_clause = clause ? stringToNode(clause) : NULL;
	for (char *key; (key = source_copy_read_string(in));)
		attribute->path = lappend(attribute->path, key);
	return attribute;
}

void
source_copy_write_attributes(StringInfo out, const List *attributes)
{
	ListCell *attribute;

	pq_sendint32(out, list_length(attributes));
	foreach(attribute, attributes)
		source_copy_write_attribute(out, lfirst(attribute));
}

List *
source_copy_read_attributes(StringInfo in)
{
	List *attributes = NIL;

	for (uint32 count = pq_getmsgint(in, 4); count > 0; count--)
		attributes = lappend(attributes, source_copy_read_attribute(in));
	return attributes;
}

void
source_copy_write(StringInfo out, const Source *source, const SourcePlan *plan, bool with_statement)
{
	source_copy_write_string(out, source->text);
	pq_sendint32(out, source->column_count);
	for (int column = 0; column < source->column_count; column++)
	{
		source_copy_write_string(out, source->columns[column].name);
		pq_sendbyte(out, source->columns[column].is_json);
		pq_sendbyte(out, source->columns[column].is_trace);
	}
	source_copy_write_attributes(out, source->tie_breakers);
	pq_sendbyte(out, source->has_order);
	pq_sendbyte(out, source->may_lack_paths);
	pq_sendbyte(out, plan->has_order);
	source_copy_write_string(out, with_statement ? nodeToString(plan->statement) : NULL);
	source_copy_write_fields(out, plan->fields);
}

void
source_copy_write_fields(StringInfo out, TupleDesc fields)
{
	pq_sendint32(out, fields->natts);
	for (int field = 0; field < fields->natts; field++)
	{
		pq_sendint32(out, TupleDescAttr(fields, field)->atttypid);
		pq_sendint32(out, TupleDescAttr(fields, field)->atttypmod);
		pq_sendint32(out, TupleDescAttr(fields, field)->attcollation);
	}
}

TupleDesc
source_copy_read_fields(StringInfo in)
{
	TupleDesc fields = CreateTemplateTupleDesc((int) pq_getmsgint(in, 4));

	for (int number = 1; number <= fields->natts; number++)
	{
		Oid type = pq_getmsgint(in, 4);

		TupleDescInitEntry(fields, (AttrNumber) number, NULL, type, (int32) pq_getmsgint(in, 4), 0);
		TupleDescInitEntryCollation(fields, (AttrNumber) number, pq_getmsgint(in, 4));
	}
	return fields;
}

Source *
source_copy_read(StringInfo in, SourcePlan **plan)
{
	Source *source = palloc0(sizeof(Source));

	source->text = source_copy_read_string(in);
	source->column_count = (int) pq_getmsgint(in, 4);
	source->columns = palloc(source->column_count * sizeof(SourceColumn));
	for (int column = 0; column < source->column_count; column++)
	{
		source->columns[column].name = source_copy_read_string(in);
		source->columns[column].is_json = pq_getmsgbyte(in);
		source->columns[column].is_trace = pq_getmsgbyte(in);
	}
	source->tie_breakers = source_copy_read_attributes(in);
	source->has_order = pq_getmsgbyte(in);
	source->may_lack_paths = pq_getmsgbyte(in);
	*plan = palloc0(sizeof(SourcePlan));
	(*plan)->text = source->text;
	(*plan)->has_order = pq_getmsgbyte(in);

	const char *statement = source_copy_read_string(in);

	(*plan)->statement = statement ? stringToNode(statement) : NULL;
	(*plan)->fields = source_copy_read_fields(in);
	return source;
}
