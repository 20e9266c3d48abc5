#include "postgres.h"

#include "catalog/pg_type.h"
#include "libpq/pqformat.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"

#include "base/text/utf8_name.h"
#include "pattern/alert/partition_name.h"

#define SCRATCH_BYTES 1024

struct PartitionNamer
{
	const RowFormat *format;
	const List *key_fields;
	CanonicalType *types;
	Scratch scratch;
	Datum *room;
	FunctionCallInfo building; /* a call of jsonb_build_object(), which has the names already */
};

static void
prepare_building(PartitionNamer *namer, const List *names)
{
	int count = 2 * list_length(namer->key_fields);
	FmgrInfo *function = palloc(sizeof(FmgrInfo));
	List *arguments = NIL;
	ListCell *field;

	namer->building = palloc0(SizeForFunctionCallInfo(count));
	foreach(field, namer->key_fields)
	{
		Oid type = TupleDescAttr(namer->format->fields, lfirst_int(field))->atttypid;

		namer->building->args[list_length(arguments)].value =
			CStringGetTextDatum(list_nth(names, lfirst_int(field)));
		arguments = lappend(arguments, makeNullConst(TEXTOID, -1, InvalidOid));
		arguments = lappend(arguments, makeNullConst(type, -1, InvalidOid));
	}

	/* The function learns the types of its arguments from its expression. */
	fmgr_info(F_JSONB_BUILD_OBJECT_ANY, function);
	fmgr_info_set_expr((Node *) makeFuncExpr(F_JSONB_BUILD_OBJECT_ANY, JSONBOID, arguments,
											 InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL),
					   function);
	InitFunctionCallInfoData(*namer->building, function, count, InvalidOid, NULL, NULL);
}

PartitionNamer *
partition_namer_create(const RowFormat *format, const List *key_fields, const List *names,
					   Budget *budget)
{
	PartitionNamer *namer = palloc(sizeof(PartitionNamer));
	ListCell *field;

	*namer = (PartitionNamer){.format = format,
							  .key_fields = key_fields,
							  .types = palloc(list_length(key_fields) * sizeof(CanonicalType)),
							  .room = palloc(format->layout.count * sizeof(Datum))};
	scratch_init(&namer->scratch, budget, SCRATCH_BYTES);
	foreach(field, key_fields)
		canonical_type_init(&namer->types[foreach_current_index(field)],
							TupleDescAttr(format->fields, lfirst_int(field))->atttypid,
							CurrentMemoryContext);
	prepare_building(namer, names);
	return namer;
}

const bytea *
partition_digest(PartitionNamer *namer, const KeyedRow *row)
{
	Values values = row_values(namer->format, row, namer->room);
	StringInfoData texts;
	ListCell *field;

	scratch_reset(&namer->scratch);

	MemoryContext caller = MemoryContextSwitchTo(namer->scratch.context);

	pq_begintypsend(&texts);
	foreach(field, namer->key_fields)
	{
		Value text;

		if (!values.nulls[lfirst_int(field)] &&
			canonical_value(&namer->types[foreach_current_index(field)],
							values.datums[lfirst_int(field)], &namer->scratch, &text))
		{
			/* A dump may be restored in a database of another encoding. */
			text = utf8_name_out(text);
			appendBinaryStringInfo(&texts, text.data, (int) text.length);
		}
		appendStringInfoChar(&texts, '\0');
	}

	Datum digest = DirectFunctionCall1(sha256_bytea, PointerGetDatum(pq_endtypsend(&texts)));

	MemoryContextSwitchTo(caller);
	return DatumGetByteaPP(digest);
}

Jsonb *
partition_object(PartitionNamer *namer, const KeyedRow *row)
{
	Values values = row_values(namer->format, row, namer->room);
	ListCell *field;

	foreach(field, namer->key_fields)
		namer->building->args[2 * foreach_current_index(field) + 1] =
			(NullableDatum){values.datums[lfirst_int(field)], values.nulls[lfirst_int(field)]};
	return DatumGetJsonbP(FunctionCallInvoke(namer->building));
}
