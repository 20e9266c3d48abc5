/*
 * The transitions of XES's standard lifecycle, by what they do to an event.
 */
#ifndef EVENTMINE_LIFECYCLE_H
#define EVENTMINE_LIFECYCLE_H

#include "base/memory/value.h"

typedef enum LifecycleEffect
{
	LIFECYCLE_OPENS,
	LIFECYCLE_CLOSES,
	LIFECYCLE_IS_PASSED_OVER
} LifecycleEffect;

/* A null transition closes an event. Case is ignored, and an unknown word is an error. */
extern LifecycleEffect lifecycle_effect(Value transition);

#endif
