#include <heddle/types.h>

enum { LOAD, STORE, ATOMIC_LOAD, ATOMIC_ADD, WARP_BARRIER, GROUP_BARRIER };
enum { SCRIPT_BYTES = 16 };

/* One thread's access, or a barrier of its warp, or one of every group. */
typedef struct script {
    int kind, thread;
    unsigned offset, bytes, value;
} script;

typedef struct layers {
    struct {
        HD_REF(int) weights;
    } layer[2];
} layers;
