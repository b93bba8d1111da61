/* The order is a preorder walk of the dominator tree in which each loop counts as one node: a block that a
 * loop leads to hangs from the loop's header, after the loop's own blocks. */
#include "compiler/analysis/cfg.h"

/* A block, while blocks are still numbered in reverse postorder. */
typedef struct node {
    uint32_t dominator;
    uint32_t loop;       /* the header of the innermost loop that holds it */
    uint32_t outer_loop; /* of a header: the header of the next loop out */
    uint32_t parent;     /* in the tree that is walked */
    bool follows_loop;   /* comes after the loop that `parent` heads */
    uint32_t span, size; /* blocks in its subtree, without and with those that follow its loop */
    uint32_t next_inside, next_after;
} node;

uint32_t cfg_index(const flow_graph *graph, LLVMBasicBlockRef block) {
    return map_get(&graph->indices, block);
}

static void connect(compile_job *job, flow_graph *graph) {
    for (uint32_t b = 0; b < graph->count; b++)
        map_set(job, &graph->indices, graph->blocks[b].ref, b);
    for (uint32_t b = 0; b < graph->count; b++) {
        cfg_block *block = &graph->blocks[b];
        LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block->ref);
        const unsigned count = LLVMGetNumSuccessors(terminator);
        if (count > 2 || LLVMIsASwitchInst(terminator))
            job_fail(job, HD_MESSAGE_COMPILE_ERROR, "internal error: a switch has reached the analyses");
        block->successors[0] = graph->count;
        for (unsigned i = 0; i < count; i++)
            block->successors[i] = cfg_index(graph, LLVMGetSuccessor(terminator, i));
        block->successor_count = count == 2 && block->successors[0] != block->successors[1] ? 2 : 1;
        for (unsigned i = 0; i < block->successor_count && count > 0; i++)
            LIST_PUSH(job, graph->blocks[block->successors[i]].predecessors, b);
    }
}

static flow_graph in_reverse_postorder(compile_job *job, LLVMValueRef function) {
    typedef struct visit {
        LLVMBasicBlockRef block;
        unsigned left; /* successors */
    } visit;
    const uint32_t most = LLVMCountBasicBlocks(function);
    visit *stack = NEW(job, visit, most);
    cfg_block *blocks = NEW(job, cfg_block, most);
    index_map seen = {0};
    uint32_t height = 0, first = most;
    for (LLVMBasicBlockRef next = LLVMGetEntryBasicBlock(function); next || height > 0;) {
        if (next && map_add(job, &seen, next))
            stack[height++] = (visit){next, LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(next))};
        visit *top = &stack[height - 1];
        next = top->left > 0 ? LLVMGetSuccessor(LLVMGetBasicBlockTerminator(top->block), --top->left) : NULL;
        if (!next)
            blocks[--first].ref = stack[--height].block;
    }
    flow_graph graph = {.function = function, .blocks = blocks + first, .count = most - first};
    connect(job, &graph);
    return graph;
}

/* In a reducible graph the edges that close loops change nothing, so one sweep is enough. */
static void find_dominators(const flow_graph *graph, node *nodes) {
    for (uint32_t b = 1; b < graph->count; b++) {
        const index_list *predecessors = &graph->blocks[b].predecessors;
        uint32_t common = predecessors->items[0];
        for (uint32_t i = 1; i < predecessors->count && predecessors->items[i] < b; i++)
            for (uint32_t other = predecessors->items[i]; other != common;) {
                uint32_t *later = other > common ? &other : &common;
                *later = nodes[*later].dominator;
            }
        nodes[b].dominator = common;
    }
}

/* Walks back from the latch. Inner loops are known by then, and are crossed in one step. */
static void find_loop(compile_job *job, const flow_graph *graph, node *nodes, uint32_t header,
                      uint32_t latch) {
    index_list pending = {0};
    LIST_PUSH(job, pending, latch);
    nodes[header].loop = header;
    while (pending.count > 0) {
        uint32_t b = pending.items[--pending.count];
        if (b < header)
            job_fail(job, HD_MESSAGE_COMPILE_ERROR,
                     "internal error: a loop with two entries has reached the analyses");
        if (nodes[b].loop == NO_INDEX) {
            nodes[b].loop = header;
        } else {
            for (b = nodes[b].loop; nodes[b].outer_loop != NO_INDEX;)
                b = nodes[b].outer_loop;
            if (b == header)
                continue;
            nodes[b].outer_loop = header;
        }
        for (uint32_t i = 0; i < graph->blocks[b].predecessors.count; i++)
            LIST_PUSH(job, pending, graph->blocks[b].predecessors.items[i]);
    }
}

static void find_loops(compile_job *job, flow_graph *graph, node *nodes) {
    for (uint32_t b = 0; b < graph->count; b++)
        nodes[b].loop = nodes[b].outer_loop = NO_INDEX;
    for (uint32_t b = graph->count; b-- > 0;)
        for (uint32_t i = 0; i < graph->blocks[b].predecessors.count; i++)
            if (graph->blocks[b].predecessors.items[i] >= b)
                find_loop(job, graph, nodes, b, graph->blocks[b].predecessors.items[i]);
    for (uint32_t b = 0; b < graph->count; b++) {
        cfg_block *block = &graph->blocks[b];
        block->is_header = nodes[b].loop == b;
        const uint32_t around = block->is_header ? nodes[b].outer_loop : nodes[b].loop;
        block->depth = block->is_header + (around == NO_INDEX ? 0 : graph->blocks[around].depth);
    }
}

static void build_tree(const flow_graph *graph, node *nodes) {
    for (uint32_t b = graph->count; b-- > 0;) {
        node *n = &nodes[b];
        n->span++;
        n->size++;
        if (b == 0)
            break;
        const uint32_t around = graph->blocks[b].is_header ? n->outer_loop : n->loop;
        n->parent = n->dominator;
        for (uint32_t left = nodes[n->dominator].loop; left != around; left = nodes[left].outer_loop) {
            n->parent = left;
            n->follows_loop = true;
        }
        nodes[n->parent].size += n->size;
        nodes[n->parent].span += n->follows_loop ? 0 : n->size;
    }
}

flow_graph cfg_build(compile_job *job, LLVMValueRef function) {
    flow_graph draft = in_reverse_postorder(job, function);
    node *nodes = NEW(job, node, draft.count);
    find_dominators(&draft, nodes);
    find_loops(job, &draft, nodes);
    build_tree(&draft, nodes);

    flow_graph graph = {
        .function = function, .blocks = NEW(job, cfg_block, draft.count), .count = draft.count};
    for (uint32_t b = 0; b < draft.count; b++) {
        node *n = &nodes[b];
        uint32_t *next = n->follows_loop ? &nodes[n->parent].next_after : &nodes[n->parent].next_inside;
        const uint32_t place = *next;
        *next += n->size;
        n->next_inside = place + 1;
        n->next_after = place + n->span;
        const cfg_block *old = &draft.blocks[b];
        graph.blocks[place] = (cfg_block){
            .ref = old->ref, .is_header = old->is_header, .depth = old->depth, .span_end = place + n->span};
    }
    connect(job, &graph);
    return graph;
}
