#include "runtime/parallel.h"

#include "base/bytes.h"
#include "base/error.h"
#include "base/thread.h"

typedef struct batch {
    hd_status (*task)(void *argument, size_t index);
    void *argument;
    hd_mutex lock;
    size_t next, end; /* a failure lowers the end to its own index */
    hd_status status;
    hd_bytes message;
} batch;

static void work_through(batch *all) {
    hd_lock(&all->lock);
    while (all->next < all->end) {
        const size_t index = all->next++;
        hd_unlock(&all->lock);
        const hd_status status = all->task(all->argument, index);
        hd_lock(&all->lock);
        if (status != HD_OK && index < all->end) {
            all->end = index;
            all->status = status;
            hd_bytes_free(&all->message);
            hd_bytes_print(&all->message, "%s", hd_error_text());
        }
    }
    hd_unlock(&all->lock);
}

static void *help(void *all) {
    hd_thread_introduce("heddle-compile", 0);
    work_through(all);
    return NULL;
}

hd_status hd_run_in_parallel(uint32_t threads, size_t count, hd_status (*task)(void *argument, size_t index),
                             void *argument) {
    batch all = {.task = task, .argument = argument, .lock = PTHREAD_MUTEX_INITIALIZER, .end = count};
    hd_thread helpers[HD_MAX_COMPILE_JOBS];
    size_t started = 0;
    /* A thread that does not start only costs time. */
    while (started + 1 < threads && started + 1 < count &&
           hd_thread_start(&helpers[started], help, &all) == 0)
        started++;
    work_through(&all);
    while (started > 0)
        hd_thread_join(helpers[--started]);
    if (all.status != HD_OK)
        hd_error_set("%s", all.message.failed ? "out of memory" : hd_bytes_text(&all.message));
    hd_bytes_free(&all.message);
    return all.status;
}
