/* The only place that names the targets. */
#ifndef HD_COMPILER_REGISTRY_H
#define HD_COMPILER_REGISTRY_H

#include "compiler/ir/job.h"

/* Answers an HD_MESSAGE_BUILD. */
void targets_build(compile_job *job, hd_span message);

#endif
