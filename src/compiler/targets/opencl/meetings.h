/* Barriers and collectives. collectives.c makes them of one kind of stop; schedule.c gives the stops that
 * threads may reach apart real barriers. */
#ifndef HD_COMPILER_MEETINGS_H
#define HD_COMPILER_MEETINGS_H

#include "compiler/targets/opencl/opencl.h"

/* A thread waits here for its group or its warp. */
typedef struct stop {
    LLVMValueRef marker; /* a barrier, for now */
    bool is_for_warp;
    bool shows_word; /* the thread has put something in `word` for the others */
} stop;

typedef struct meeting_room {
    compile_job *job;
    LLVMValueRef thread, threads;
    LLVMTypeRef word_type;
    LLVMValueRef word; /* a variable */
    /* By thread, from one stop until the next: the word that it showed, and whether it was there. */
    const named_object *words, *present;
    LIST(stop) stops;
} meeting_room;

/* The address of a thread's item in `words` or `present`. */
LLVMValueRef meeting_cell(const meeting_room *room, const named_object *array, LLVMValueRef thread);
void meeting_barrier(compile_job *job);

/* All threads reach `start` together, once, and no stop lies before it. Breaks SSA form and mends it. */
void schedule_stops(const meeting_room *room, LLVMValueRef start);

#endif
