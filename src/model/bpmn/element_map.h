/*
 * Elements of a BPMN file by a key, such as their id.
 */
#ifndef EVENTMINE_ELEMENT_MAP_H
#define EVENTMINE_ELEMENT_MAP_H

#include "base/containers/name_map.h"
#include "model/bpmn/bpmn_element.h"

/* The slot holds NULL if the key is new, and is valid until the next call. */
static inline BpmnElement **
element_slot(NameMap *elements, const char *key)
{
	return (BpmnElement **) name_map_slot(elements, value_of_string(key));
}

/* The reference may have a prefix, or be NULL. Returns NULL if there is no such element. */
static inline BpmnElement *
element_find(NameMap *elements, const char *reference)
{
	BpmnElement *found = reference ? *element_slot(elements, reference) : NULL;

	return found || !reference ? found : *element_slot(elements, bpmn_without_prefix(reference));
}

#endif
