// Barriers and warp operations. A thread waits at one until the last that it needs arrives or exits, and
// that one computes the results for all.
#include "ptx/machine.h"

#include <string.h>

// Visits each lane in a mask.
#define FOR_LANES(lane, mask)                                                                                \
    for (uint32_t rest_##lane = (mask), lane;                                                                \
         rest_##lane && ((lane) = (uint32_t)__builtin_ctz(rest_##lane), true);                               \
         rest_##lane &= rest_##lane - 1)

static uint32_t lane_bit(const ptx_thread *thread) {
    return 1U << thread->index % WARP_SIZE;
}

static ptx_thread *lanes_of(const ptx_machine *machine, uint32_t warp) {
    return &machine->threads[(size_t)warp * WARP_SIZE];
}

static uint64_t last_source(const ptx_thread *thread, const instruction *in) {
    return source_value(thread, in, in->source_count - 1U);
}

// ---- Barriers ----

static bool has_arrived(const ptx_machine *machine, const barrier *gate, uint32_t warp) {
    return !(machine->live[warp] & ~gate->arrived[warp]);
}

// A barrier with a count goes by whole warps, and a warp that has exited never arrives.
static bool is_complete(const ptx_machine *machine, const barrier *gate) {
    uint32_t arrived = 0;
    for (uint32_t warp = 0; warp < machine->warp_count; warp++) {
        if (has_arrived(machine, gate, warp))
            arrived += gate->arrived[warp] ? WARP_SIZE : 0;
        else if (!gate->expected)
            return false;
    }
    return arrived >= gate->expected;
}

// An aligned barrier is one instruction for the whole block, or, if it has a count, for each warp.
static void require_agreement(const barrier *gate, const ptx_thread *first, const ptx_thread *other) {
    const instruction *a = current_instruction(first), *b = current_instruction(other);
    bool go_together = !gate->expected || first->index / WARP_SIZE == other->index / WARP_SIZE;
    if (a->operation != b->operation)
        misbehave(other, "a barrier is met with another operation at PTX line %u", a->line);
    if (a != b && ((a->flags | b->flags) & FLAG_ALIGNED) && go_together)
        misbehave(other, "an aligned barrier is met at another instruction by thread %u, at PTX line %u",
                  first->index, a->line);
}

static void release_if_complete(ptx_machine *machine, uint32_t number) {
    barrier *gate = &machine->barriers[number];
    if (!gate->is_in_use || !is_complete(machine, gate))
        return;
    ptx_thread *waiting[MAX_WARPS * WARP_SIZE];
    uint32_t count = 0, votes = 0;
    gate->is_in_use = false;
    for (uint32_t warp = 0; warp < machine->warp_count; warp++) {
        if (!has_arrived(machine, gate, warp)) {
            gate->is_in_use |= gate->arrived[warp] != 0;
            continue;
        }
        FOR_LANES(lane, gate->arrived[warp]) {
            ptx_thread *thread = &lanes_of(machine, warp)[lane];
            if (thread->state != THREAD_AT_BARRIER || thread->awaited != number)
                continue;
            if (count)
                require_agreement(gate, waiting[count - 1], thread);
            votes += (uint32_t)last_source(thread, current_instruction(thread)) & 1;
            waiting[count++] = thread;
        }
        gate->arrived[warp] = 0;
    }
    for (uint32_t i = 0; i < count; i++) {
        const instruction *in = current_instruction(waiting[i]);
        uint32_t truth = in->operation == DO_AND ? votes == count : votes > 0;
        waiting[i]->registers[in->destinations[0]] = in->operation == DO_COUNT ? votes : truth;
        waiting[i]->state = THREAD_READY;
    }
}

static bool reach_barrier(ptx_thread *thread, const instruction *in, thread_state state) {
    ptx_machine *machine = thread->machine;
    bool has_count = in->source_count - (in->operation != DO_NOTHING) == 2;
    uint32_t number = (uint32_t)source_value(thread, in, 0),
             expected = has_count ? (uint32_t)source_value(thread, in, 1) : 0;
    if (number >= BARRIER_COUNT || expected % WARP_SIZE || expected > machine->warp_count * WARP_SIZE)
        fault(thread, ERROR_ILLEGAL_INSTRUCTION, "there is no barrier %u for %u threads", number, expected);
    barrier *gate = &machine->barriers[number];
    uint32_t *arrived = &gate->arrived[thread->index / WARP_SIZE];
    if (*arrived & lane_bit(thread))
        misbehave(thread, "a thread arrives twice at barrier %u", number);
    if (gate->is_in_use && gate->expected != expected)
        misbehave(thread, "threads disagree on the count of barrier %u", number);
    gate->is_in_use = true;
    gate->expected = expected;
    *arrived |= lane_bit(thread);
    thread->state = state;
    thread->awaited = number;
    if (has_arrived(machine, gate, thread->index / WARP_SIZE))
        release_if_complete(machine, number);
    return false;
}

static bool wait_at_barrier(ptx_thread *thread, const instruction *in) {
    return reach_barrier(thread, in, THREAD_AT_BARRIER);
}

static bool arrive_at_barrier(ptx_thread *thread, const instruction *in) {
    return reach_barrier(thread, in, THREAD_READY);
}

// ---- Warp operations ----

typedef struct {
    uint32_t members;
    uint64_t values[WARP_SIZE]; // each member's first source
} warp_inputs;

static void shuffle(ptx_thread *thread, const instruction *in, const warp_inputs *inputs) {
    int lane = (int)(thread->index % WARP_SIZE), distance = (int)(source_value(thread, in, 1) & 31);
    int control = (int)(source_value(thread, in, 2) & 0x1f1f), segment = control >> 8;
    int bound = (lane & segment) | (control & 31 & ~segment);
    const int sources[] = {[DO_UP] = lane - distance,
                           [DO_DOWN] = lane + distance,
                           [DO_BUTTERFLY] = lane ^ distance,
                           [DO_INDEX] = (lane & segment) | (distance & ~segment)};
    int source = sources[in->operation];
    bool is_in_range = in->operation == DO_UP ? source >= bound : source <= bound;
    source = is_in_range ? source : lane;
    thread->registers[in->destinations[0]] =
        inputs->members >> source & 1 ? inputs->values[source] : JUNK_WORD;
    thread->registers[in->destinations[1]] = is_in_range;
}

static uint32_t lanes_holding(const warp_inputs *inputs, uint64_t value) {
    uint32_t lanes = 0;
    FOR_LANES(lane, inputs->members) {
        lanes |= (uint32_t)(inputs->values[lane] == value) << lane;
    }
    return lanes;
}

static void vote(ptx_thread *thread, const instruction *in, const warp_inputs *inputs) {
    uint32_t ballot = lanes_holding(inputs, 1);
    const uint32_t results[] = {[DO_ALL] = ballot == inputs->members,
                                [DO_ANY] = ballot != 0,
                                [DO_UNIFORM] = !ballot || ballot == inputs->members,
                                [DO_BALLOT] = ballot};
    thread->registers[in->destinations[0]] = results[in->operation];
}

static void match(ptx_thread *thread, const instruction *in, const warp_inputs *inputs) {
    uint32_t alike = lanes_holding(inputs, inputs->values[thread->index % WARP_SIZE]);
    thread->registers[in->destinations[0]] = in->operation == DO_ANY || alike == inputs->members ? alike : 0;
    thread->registers[in->destinations[1]] = alike == inputs->members;
}

static void reduce(ptx_thread *thread, const instruction *in, const warp_inputs *inputs) {
    uint64_t result = inputs->values[thread->index % WARP_SIZE];
    FOR_LANES(lane, inputs->members & ~lane_bit(thread)) {
        result = combine(in, result, inputs->values[lane]);
    }
    thread->registers[in->destinations[0]] = result;
}

// The first letter of the name tells them apart.
typedef enum { WARP_BARRIER = 'b', SHUFFLE = 's', VOTE = 'v', MATCH = 'm', REDUCE = 'r' } warp_operation;

static warp_operation kind_of(const instruction *in) {
    return (warp_operation)in->mnemonic[0];
}

// Lanes meet at any two instructions of the same kind and mask.
static bool are_meeting(const ptx_thread *a, const ptx_thread *b) {
    const instruction *first = current_instruction(a), *second = current_instruction(b);
    return a->awaited == b->awaited && kind_of(first) == kind_of(second) &&
           first->operation == second->operation &&
           memcmp(&first->type, &second->type, sizeof first->type) == 0;
}

static void finish_if_complete(ptx_thread *waiter) {
    ptx_machine *machine = waiter->machine;
    uint32_t warp = waiter->index / WARP_SIZE, members = waiter->awaited & machine->live[warp];
    if (members & ~machine->at_warp_operation[warp])
        return;
    ptx_thread *lanes = lanes_of(machine, warp);
    warp_operation kind = kind_of(current_instruction(waiter));
    unsigned bits = current_instruction(waiter)->type.bits;
    warp_inputs inputs = {.members = members};
    FOR_LANES(lane, members) {
        if (!are_meeting(waiter, &lanes[lane]))
            return;
        uint64_t value = source_value(&lanes[lane], current_instruction(&lanes[lane]), 0);
        inputs.values[lane] = zero_extend(value, kind == VOTE || kind == WARP_BARRIER ? 1 : bits);
    }
    machine->at_warp_operation[warp] &= ~members;
    FOR_LANES(lane, members) {
        ptx_thread *thread = &lanes[lane];
        thread->state = THREAD_READY;
        if (kind == SHUFFLE)
            shuffle(thread, current_instruction(thread), &inputs);
        else if (kind == VOTE)
            vote(thread, current_instruction(thread), &inputs);
        else if (kind == MATCH)
            match(thread, current_instruction(thread), &inputs);
        else if (kind == REDUCE)
            reduce(thread, current_instruction(thread), &inputs);
    }
}

static bool wait_for_lanes(ptx_thread *thread, const instruction *in) {
    thread->awaited = (uint32_t)last_source(thread, in);
    if (!(thread->awaited & lane_bit(thread)))
        misbehave(thread, "a lane is outside its own mask, %#x", thread->awaited);
    thread->state = THREAD_AT_WARP_OPERATION;
    thread->machine->at_warp_operation[thread->index / WARP_SIZE] |= lane_bit(thread);
    finish_if_complete(thread);
    return false;
}

// No two lanes ever run together, which sm_70 allows.
static bool read_active_mask(ptx_thread *thread, const instruction *in) {
    thread->registers[in->destinations[0]] = lane_bit(thread);
    return true;
}

void leave_block(ptx_thread *thread) {
    ptx_machine *machine = thread->machine;
    uint32_t warp = thread->index / WARP_SIZE;
    thread->state = THREAD_EXITED;
    machine->live[warp] &= ~lane_bit(thread);
    machine->idle_polls = 0;
    FOR_LANES(lane, machine->at_warp_operation[warp]) {
        if (lanes_of(machine, warp)[lane].state == THREAD_AT_WARP_OPERATION)
            finish_if_complete(&lanes_of(machine, warp)[lane]);
    }
    for (uint32_t number = 0; number < BARRIER_COUNT; number++)
        if (machine->barriers[number].is_in_use)
            release_if_complete(machine, number);
}

// clang-format off
#define BARRIERS(name, scope, suffix, version) \
    {name, scope "<sync" suffix, "w?w", NULL, wait_at_barrier, 0, version}, \
    {name, scope "<arrive" suffix, "ww", NULL, arrive_at_barrier, 0, version}, \
    {name, scope "<red popc u32" suffix, "dwnq", NULL, wait_at_barrier, 0, version}, \
    {name, scope "<red and|or pred" suffix, "dwnq", NULL, wait_at_barrier, 0, version}
// clang-format on

const instruction_form sync_forms[] = {
    BARRIERS("bar", "", "", 0),
    BARRIERS("bar", "<cta ", "", 78),
    BARRIERS("barrier", "", " ?aligned", 60),
    BARRIERS("barrier", "<cta ", " ?aligned", 78),
    {"bar", "<warp <sync", "w", NULL, wait_for_lanes, 0, 60},
    {"shfl", "sync up|down|bfly|idx b32", "dPaaaw", NULL, wait_for_lanes, 0, 60},
    {"vote", "sync all|any|uni pred", "dqw", NULL, wait_for_lanes, 0, 60},
    {"vote", "sync ballot b32", "dqw", NULL, wait_for_lanes, 0, 60},
    {"match", "sync any b32|b64", "uaw", NULL, wait_for_lanes, 70, 60},
    {"match", "sync all b32|b64", "uPaw", NULL, wait_for_lanes, 70, 60},
    {"redux", "sync add|min|max s32|u32", "daw", NULL, wait_for_lanes, 80, 70},
    {"redux", "sync and|or|xor b32", "daw", NULL, wait_for_lanes, 80, 70},
    {"activemask", "b32", "d", NULL, read_active_mask, 0, 62},
    {0},
};
