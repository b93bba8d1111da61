/* Where regions begin. A part of regions.c. */
#ifndef HD_COMPILER_CUTS_H
#define HD_COMPILER_CUTS_H

#include "compiler/ir/ir.h"

/* The barriers of job->thread that steps of this width must stop at. It may add some. */
value_list find_cuts(compile_job *job, uint32_t width);

#endif
