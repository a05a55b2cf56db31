// Workers, the host's executor, and other threads.

#include <pthread.h>
#include <stdatomic.h>

#include "test.h"

static const uint8_t FILLER = 0;

static uint64_t colony_hash(nt_config config) {
    nt_sim *sim = start(colony_game(&FILLER), config);
    populate_colony(sim, 20000, FILLER);
    run(sim, 10);
    uint64_t hash = state_hash(sim);
    OK(nt_sim_free(sim));
    return hash;
}

typedef struct {
    nt_job *jobs[64];
    size_t count;
} Backlog;

static void put_off(nt_job *job, void *user) {
    Backlog *backlog = user;
    CHECK(backlog->count < NT_COUNT(backlog->jobs));
    backlog->jobs[backlog->count++] = job;
}

TEST(workers_change_no_result) {
    uint64_t expected = colony_hash((nt_config){.workers = 1});
    CHECK(colony_hash((nt_config){.workers = 2}) == expected);
    CHECK(colony_hash((nt_config){.workers = 7}) == expected);
    CHECK(colony_hash((nt_config){.workers = 1, .seed = 1}) != expected);

    // These helpers arrive after the simulation has gone.
    Backlog backlog = {0};
    CHECK(colony_hash((nt_config){.workers = 4, .submit = put_off, .user = &backlog}) == expected);
    CHECK(backlog.count > 0);
    while (backlog.count > 0) OK(nt_job_run(backlog.jobs[--backlog.count]));
}

typedef struct {
    nt_sim *sim;
    nt_entity entity;
    atomic_bool is_done;
} Client;

// Sends each digit once it has seen the effect of the one before.
static void *play(void *user) {
    Client *client = user;
    CHECK(*nt_last_error() == '\0');
    nt_snapshot *seen = pin(client->sim), *newer;
    for (int32_t digit = 1, count = 0; digit <= 5; digit++) {
        OK(nt_sim_input(client->sim, client->entity, NOTE, &digit, 4));
        while (count % 10 != digit) {
            OK(nt_sim_wait(client->sim, seen, 60000, &newer));
            OK(nt_snapshot_release(seen));
            OK(nt_snapshot_get(seen = newer, client->entity, COUNT, &count, 4));
        }
    }
    OK(nt_snapshot_release(seen));
    client->is_done = true;
    return NULL;
}

TEST(another_thread_sends_and_reads_while_ticks_go_on) {
    nt_game *game = new_game();
    OK(nt_game_handler(game, on_count("append", append_digit, NULL), NOTE));
    Client client = {.sim = start(game, (nt_config){0})};
    client.entity = spawn_count(client.sim, 0);
    nt_snapshot *seen = pin(client.sim), *newer;
    REFUSED(nt_sim_wait(client.sim, seen, 1, &newer), NT_TIMEOUT, "1 ms");
    OK(nt_snapshot_release(seen));

    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, play, &client) == 0);
    while (!client.is_done) run(client.sim, 1);
    CHECK(pthread_join(thread, NULL) == 0);
    CHECK(get(client.sim, client.entity, COUNT) == 12345);
    OK(nt_sim_free(client.sim));
}
