#include "postgres.h"

#include "process/moves_json.h"

const char *
move_kind_name(MoveKind kind)
{
	static const char *const names[] = {
		[MOVE_MATCH] = "match", [MOVE_UNEXPECTED] = "unexpected", [MOVE_MISSING] = "missing"};

	return names[kind];
}

MovesJson
moves_json_begin(const CostedNet *net)
{
	Size count = (Size) name_set_count(&net->activities) * MOVE_KINDS;

	return (MovesJson){net, budget_array0(net->budget, Jsonb *, count)};
}

static JsonbValue
json_text(Value value)
{
	return (JsonbValue){
		.type = value.data ? jbvString : jbvNull,
		.val.string = {.len = (int) value.length, .val = unconstify(char *, value.data)}};
}

static const Jsonb *
object_of(MovesJson *json, Move move)
{
	Jsonb **kept = &json->objects[(Size) move.activity * MOVE_KINDS + move.kind];

	if (*kept)
		return *kept;

	JsonbPair pairs[] = {
		{.key = json_text(value_of_string("kind")),
		 .value = json_text(value_of_string(move_kind_name(move.kind)))},
		{.key = json_text(value_of_string("activity")),
		 .value = json_text(name_set_name(&json->net->activities, move.activity))}};
	JsonbValue object = {.type = jbvObject, .val.object = {lengthof(pairs), pairs}};
	Jsonb *made = JsonbValueToJsonb(&object);

	*kept = memcpy(budget_alloc(json->net->budget, VARSIZE(made)), made, VARSIZE(made));
	pfree(made);
	return *kept;
}

/*
 * Lays the array out as jsonb.h describes, from objects that are ready. Building each object anew
 * for JsonbValueToJsonb() takes longer than the search does.
 */
Jsonb *
moves_json(MovesJson *json, const Alignment *alignment)
{
	uint32 count = alignment->move_count;
	Size header = offsetof(Jsonb, root.children) + (Size) count * sizeof(JEntry);
	Size bytes = header;
	Size used = 0;

	for (uint32 i = 0; i < count; i++)
		bytes += INTALIGN(VARSIZE(object_of(json, alignment->moves[i])) - VARHDRSZ);
	if (bytes > JENTRY_OFFLENMASK)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("the %u moves of one case are more than a jsonb can hold", count),
				errhint("Check case_id. deviations() has no such limit."));
	budget_charge(json->net->budget, bytes);
	budget_refund(json->net->budget, bytes);

	Jsonb *array = palloc0(bytes);

	array->root.header = count | JB_FARRAY;
	for (uint32 i = 0; i < count; i++)
	{
		const Jsonb *object = object_of(json, alignment->moves[i]);
		Size before = used;

		memcpy((char *) array + header + INTALIGN(used), &object->root, VARSIZE(object) - VARHDRSZ);
		used = INTALIGN(used) + VARSIZE(object) - VARHDRSZ;
		array->root.children[i] =
			JENTRY_ISCONTAINER |
			(i % JB_OFFSET_STRIDE == 0 ? JENTRY_HAS_OFF | used : used - before);
	}
	SET_VARSIZE(array, header + used);
	return array;
}
