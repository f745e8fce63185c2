#ifndef NNCC_PLAN_LOWER_ATTENTION_H
#define NNCC_PLAN_LOWER_ATTENTION_H

#include "plan/layout.h"

/* Gives the PRODUCT node for an ATTENTION node. */
Node *lower_attention(Layouts *layouts, const Target *target, const Node *node);

#endif
