#include "postgres.h"

#include "catalog/pg_type.h"
#include "lib/stringinfo.h"

#include "base/containers/name_set.h"
#include "base/memory/progress.h"
#include "store/pipeline/model_rows.h"
#include "store/pipeline/field_value.h"
#include "store/pipeline/ids.h"
#include "store/pipeline/things.h"

typedef struct ThingSet
{
	NameSet ids;
	Thing *things;
	Size capacity;
	Dictionary links; /* pairs of an owner and one of these */
	uint8 *uses;      /* of each link */
	Size use_capacity;
} ThingSet;

struct Things
{
	Budget *budget;
	Misfits *misfits;
	ModelDigest *digest;
	Arena text;
	ThingSet sets[CLASS_COUNT];
};

Things *
things_create(Budget *budget, Misfits *misfits, ModelDigest *digest)
{
	Things *things = budget_array0(budget, Things, 1);

	things->budget = budget;
	things->misfits = misfits;
	things->digest = digest;
	arena_init(&things->text, budget);
	for (ThingClass class = 0; class < CLASS_COUNT; class ++)
	{
		name_set_init(&things->sets[class].ids, budget);
		dictionary_init(&things->sets[class].links, budget, dictionary_random_seed());
	}
	return things;
}

Thing *
things_get(Things *things, ThingClass class, uint32 number)
{
	Assert(class < CLASS_COUNT && number < name_set_count(&things->sets[class].ids));
	return &things->sets[class].things[number];
}

bool
description_is_blank(const Description *description)
{
	for (int i = 0; i < MAX_FIELDS; i++)
		if (description->fields[i])
			return false;
	return description->use == NULL;
}

static void
append_escaped(StringInfo id, const char *field, char separator)
{
	for (; *field; field++)
	{
		if (*field == separator || *field == '\\')
			appendStringInfoCharMacro(id, '\\');
		appendStringInfoCharMacro(id, *field);
	}
}

/* Variables and parts have no name. Those with no ID are the same when all their fields are. */
static const char *
id_from_fields(const Description *description)
{
	const ClassSpec *spec = &pipeline_classes[description->class];
	const char *const *fields = description->fields;
	StringInfoData id;

	initStringInfo(&id);
	if (description->class == CLASS_VARIABLE)
	{
		append_escaped(&id, fields[VARIABLE_KEY], '=');
		if (fields[VARIABLE_VALUE])
			appendStringInfo(&id, "=%s", fields[VARIABLE_VALUE]);
		return id.data;
	}
	for (int i = FIELD_ID + 1; i < spec->field_count; i++)
		if (fields[i])
		{
			appendStringInfo(&id, "%s%s=", id.len > 0 ? "," : "", spec->fields[i].column);
			append_escaped(&id, fields[i], ',');
		}
	return id.data;
}

static const char *
identify(const Description *description)
{
	const char *id = description->fields[FIELD_ID];

	if (id && *id)
		return id;
	if (description->class == CLASS_VARIABLE || class_is_part(description->class))
		id = id_from_fields(description);
	else
		id = description->fields[FIELD_NAME];
	return id && *id ? id : NULL;
}

static void
set_field(Things *things, const Description *description, Thing *thing, int place)
{
	static const MisfitKind kinds[] = {
		[FIELD_LAYER] = MISFIT_LAYER, [FIELD_VOLUME] = MISFIT_VOLUME, [FIELD_CORES] = MISFIT_CORES};
	const ClassSpec *spec = &pipeline_classes[description->class];
	const FieldSpec *field = &spec->fields[place];
	const char *written = description->fields[place];

	if (thing->written[place] && strcmp(thing->written[place], written) == 0)
		return;

	const char *value = field_value_canonical(field->kind, written);

	if (value == NULL)
		misfits_add(things->misfits, kinds[field->kind], spec->container_key, field->key, written);
	else if (thing->values[place] == NULL)
	{
		thing->written[place] = xes_copy_string(&things->text, written);
		thing->values[place] =
			value == written ? thing->written[place] : xes_copy_string(&things->text, value);
	}
	else if (strcmp(thing->values[place], value) == 0)
		return;
	else if (description->is_of_run && field->kind != FIELD_TEXT)
		things->misfits->run_values++;
	else
		misfits_add(things->misfits, MISFIT_SECOND_VALUE, spec->container_key, field->key, written);
}

const char *
things_described(const Thing *thing, const Description *description, int place)
{
	const char *written = description->fields[place];

	if (written == NULL)
		return NULL;
	if (thing->written[place] && strcmp(thing->written[place], written) == 0)
		return thing->values[place];
	return field_value_canonical(pipeline_classes[description->class].fields[place].kind, written);
}

uint32
things_add(Things *things, const Description *description)
{
	ThingClass class = description->class;
	const ClassSpec *spec = &pipeline_classes[class];
	ThingSet *set = &things->sets[class];

	if (description_is_blank(description) && class != CLASS_STEP)
		return NO_VALUE;

	bool lacks_key = class == CLASS_VARIABLE && description->fields[VARIABLE_KEY] == NULL;
	const char *id = lacks_key ? NULL : identify(description);

	if (id == NULL)
	{
		misfits_add(things->misfits, class == CLASS_VARIABLE ? MISFIT_NO_KEY : MISFIT_NO_ID,
					spec->container_key, NULL, NULL);
		return NO_VALUE;
	}
	id = ids_shorten(id);

	uint32 fresh = name_set_count(&set->ids);
	uint32 number = name_set_add(&set->ids, value_of_string(id));

	if (number == fresh)
	{
		budget_reserve(things->budget, set->things, set->capacity, fresh + 1);
		set->things[number] = (Thing){.values = {[FIELD_ID] = xes_copy_string(&things->text, id)}};
	}
	for (int i = FIELD_ID + 1; i < spec->field_count; i++)
		if (description->fields[i])
			set_field(things, description, &set->things[number], i);
	return number;
}

static void
link_pipeline(Things *things, Thing *step, Thing *pipeline)
{
	const char *id = pipeline->values[FIELD_ID];

	if (step->values[STEP_PIPELINE_ID] == NULL)
	{
		step->values[STEP_PIPELINE_ID] = id;
		pipeline->is_linked = true;
	}
	else if (step->values[STEP_PIPELINE_ID] != id)
		misfits_add(things->misfits, MISFIT_SECOND_VALUE, "Step", "pipeline", id);
}

void
things_link(Things *things, uint32 owner, ThingClass class, uint32 member, int use)
{
	ThingSet *set = &things->sets[class];
	uint32 fresh = set->links.count;
	uint32 link;

	Assert(class == CLASS_PIPELINE || class == CLASS_DATA_SOURCE || class_is_part(class));
	Assert(member < name_set_count(&set->ids));
	if (class == CLASS_PIPELINE)
	{
		link_pipeline(things, things_get(things, CLASS_STEP, owner), &set->things[member]);
		return;
	}
	dictionary_add_pairs(&set->links, &owner, &member, 1, &link);
	if (link == fresh)
	{
		budget_reserve(things->budget, set->uses, set->use_capacity, fresh + 1);
		set->uses[link] = 0;
	}
	set->uses[link] |= use;
}

void
things_adopt_steps(Things *things, uint32 pipeline)
{
	ThingSet *steps = &things->sets[CLASS_STEP];

	for (uint32 step = 0; step < name_set_count(&steps->ids); step++)
	{
		allow_cancel(step);
		if (steps->things[step].values[STEP_PIPELINE_ID] == NULL)
			things_link(things, step, CLASS_PIPELINE, pipeline, 0);
	}
}

static void
write_things(Things *things, ThingClass class, const char *log)
{
	static const Oid types[] = {[FIELD_TEXT] = TEXTOID,
								[FIELD_LAYER] = TEXTOID,
								[FIELD_VOLUME] = NUMERICOID,
								[FIELD_CORES] = INT4OID};
	const ClassSpec *spec = &pipeline_classes[class];
	const ThingSet *set = &things->sets[class];
	RowColumn columns[MAX_FIELDS];
	ModelRows rows;

	for (int i = 0; i < spec->field_count; i++)
		columns[i] = (RowColumn){spec->fields[i].column, types[spec->fields[i].kind]};
	model_rows_init(&rows, log, spec->table, columns, spec->field_count, things->digest,
					things->budget);
	for (uint32 number = 0; number < name_set_count(&set->ids); number++)
	{
		const Thing *thing = &set->things[number];

		if (class == CLASS_PIPELINE && !thing->is_linked)
			continue;
		for (int i = 0; i < spec->field_count; i++)
			model_rows_text(&rows, thing->values[i]);
		model_rows_end_row(&rows);
	}
	model_rows_close(&rows);
}

static void
write_link(ModelRows *rows, const char *from_id, const char *to_id, int use, RowStanding standing)
{
	model_rows_text(rows, from_id);
	model_rows_text(rows, to_id);
	if (rows->filled < rows->column_count)
		model_rows_text(rows, field_value_use_name(use));
	rows->standing = standing;
	model_rows_end_row(rows);
}

static void
write_links(Things *things, ThingClass owner, ThingClass class, const char *log)
{
	const char *from = pipeline_classes[owner].table;
	const char *to = pipeline_classes[class].table;
	const ThingSet *set = &things->sets[class];
	bool has_use = class == CLASS_DATA_SOURCE;
	RowColumn columns[] = {
		{psprintf("%s_id", from), TEXTOID}, {psprintf("%s_id", to), TEXTOID}, {"type", TEXTOID}};
	ModelRows rows;

	model_rows_init(&rows, log, psprintf("%s_%s", from, to), columns, has_use ? 3 : 2,
					things->digest, things->budget);
	for (uint32 link = 0; link < set->links.count; link++)
	{
		uint32 ends[2];

		dictionary_pair(&set->links, link, ends);

		const char *from_id = things_get(things, owner, ends[0])->values[FIELD_ID];
		const char *to_id = set->things[ends[1]].values[FIELD_ID];
		int use = set->uses[link];

		write_link(&rows, from_id, to_id, use,
				   has_use || use == USE_CERTAIN ? ROW_NEEDED : ROW_ALLOWED);

		/* Release 0.1.0 stored such a use as Output. */
		if (things->digest && use == (USE_WRITES | USE_UNKNOWN))
			write_link(&rows, from_id, to_id, USE_WRITES, ROW_IN_PLACE_OF_LAST);
	}
	model_rows_close(&rows);
}

void
things_write(Things *things, const char *log)
{
	for (ThingClass class = 0; class < CLASS_COUNT; class ++)
		write_things(things, class, log);
	write_links(things, CLASS_STEP, CLASS_DATA_SOURCE, log);
	for (ThingClass part = CLASS_CPU; part < CLASS_COUNT; part++)
		write_links(things, CLASS_TECHNOLOGY, part, log);
}
