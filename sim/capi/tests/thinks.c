// Queries, schedules, commands and failures.

#include "test.h"

static void add_one(const nt_call *call) {
    for (size_t row = 0; row < call->count; row++) ((int32_t *)call->columns[0])[row]++;
    if (call->user) ++*(int *)call->user;
}

TEST(a_think_is_called_once_a_chunk) {
    int calls = 0;
    nt_game *game = new_game();
    OK(nt_game_think(game, on_count("add", add_one, &calls), 1));
    nt_sim *sim = start(game, (nt_config){0});
    nt_entity last = NT_NO_ENTITY;
    for (int index = 0; index < 5000; index++) last = spawn_count(sim, index);
    run(sim, 1);
    CHECK(calls == 2 && get(sim, last, COUNT) == 5000);
    OK(nt_sim_free(sim));
}

static void add_extra(const nt_call *call) {
    int32_t *count = call->columns[0], *extra = call->columns[1];
    CHECK(call->columns[2] == NULL);
    for (size_t row = 0; row < call->count; row++) count[row] += extra ? extra[row]++ : 100;
}

TEST(terms_choose_entities) {
    nt_game *game = new_game();
    nt_term terms[] = {
        NT_TERM(COUNT, NT_WRITE, int32_t), NT_TERM(EXTRA, NT_WRITE_IF_PRESENT, int32_t), NT_FILTER(NT_LAYER, NT_WITHOUT),
    };
    nt_term disabled[] = {NT_TERM(COUNT, NT_WRITE, int32_t), NT_FILTER(NT_DISABLED, NT_WITH)};
    OK(nt_game_think(game, &(nt_function){"add extra", add_extra, terms, 3, NULL}, 1));
    OK(nt_game_think(game, &(nt_function){"add", add_one, disabled, 2, NULL}, 4));
    nt_sim *sim = start(game, (nt_config){0});
    nt_entity plain = spawn_count(sim, 0), rich = spawn_count(sim, 0);
    nt_entity layered = spawn_count(sim, 0), off = spawn_count(sim, 0);
    OK(nt_sim_set(sim, rich, EXTRA, &(int32_t){1}, 4));
    OK(nt_sim_set(sim, layered, NT_LAYER, &(uint8_t){1}, 1));
    OK(nt_sim_set(sim, off, NT_DISABLED, NULL, 0));
    run(sim, 8);
    CHECK(get(sim, plain, COUNT) == 800 && get(sim, rich, COUNT) == 36 && get(sim, rich, EXTRA) == 9);
    CHECK(get(sim, layered, COUNT) == 0 && get(sim, off, COUNT) == 2);
    OK(nt_sim_free(sim));
}

static void copy_past_to_extra(const nt_call *call) {
    int32_t past;
    OK(nt_snapshot_get(call->world, call->entities[0], COUNT, &past, 4));
    OK(nt_set(call, 0, call->entities[0], EXTRA, &past, 4));
}

TEST(thinks_read_the_start_of_their_stage) {
    for (int stages = 0; stages < 2; stages++) {
        nt_game *game = new_game();
        OK(nt_game_think(game, on_count("add", add_one, NULL), 1));
        if (stages) OK(nt_game_stage(game));
        OK(nt_game_think(game, on_count("copy", copy_past_to_extra, NULL), 1));
        nt_sim *sim = start(game, (nt_config){0});
        nt_entity entity = spawn_count(sim, 10);
        run(sim, 1);
        CHECK(get(sim, entity, EXTRA) == 10 + stages);
        OK(nt_sim_free(sim));
    }
}

static nt_think RING;
static nt_entity child;

// Notes the tick. The first time, it also spawns a child, and sets an alarm for each.
static void ring(const nt_call *call) {
    int32_t *count = call->columns[0], one = 1;
    if (count[0] == 0) {
        OK(nt_spawn(call, 0, &(nt_value)NT_VALUE(COUNT, one), 1, &child));
        OK(nt_schedule(call, 0, child, RING, 2));
        OK(nt_schedule(call, 0, call->entities[0], RING, 4));
    }
    count[0] = count[0] * 10 + (int32_t)call->tick;
}

TEST(scheduled_thinks_run_when_due) {
    nt_game *game = new_game();
    OK(nt_game_scheduled(game, on_count("ring", ring, NULL), &RING));
    nt_sim *sim = start(game, (nt_config){0});
    nt_entity parent = spawn_count(sim, 0), cancelled = spawn_count(sim, 0);
    REFUSED(nt_sim_schedule(sim, parent, RING + 1, 1), NT_UNKNOWN_ID, "scheduled think");
    OK(nt_sim_schedule(sim, parent, RING, 3));
    OK(nt_sim_schedule(sim, cancelled, RING, 3));
    OK(nt_sim_schedule(sim, cancelled, NT_NO_THINK, 0));
    run(sim, 9);
    CHECK(get(sim, parent, COUNT) == 37 && get(sim, child, COUNT) == 15 && get(sim, cancelled, COUNT) == 0);
    OK(nt_sim_free(sim));
}

static void draw(const nt_call *call) {
    uint64_t first[2], second;
    OK(nt_random(call, 0, first, 2));
    OK(nt_random(call, 0, &second, 1));
    CHECK(first[0] != first[1] && first[0] != second && NT_UNIT(second) < 1);
    *(int32_t *)call->columns[0] = (int32_t)first[0];
}

static int32_t drawn(uint64_t seed, int ticks) {
    nt_game *game = new_game();
    OK(nt_game_think(game, on_count("draw", draw, NULL), 1));
    nt_sim *sim = start(game, (nt_config){.seed = seed});
    nt_entity entity = spawn_count(sim, 0);
    run(sim, ticks);
    int32_t result = get(sim, entity, COUNT);
    OK(nt_sim_free(sim));
    return result;
}

TEST(draws_follow_the_seed_and_tick) {
    CHECK(drawn(1, 1) == drawn(1, 1) && drawn(1, 1) != drawn(2, 1) && drawn(1, 1) != drawn(1, 2));
}

enum Mistake { NONE, GIVE_UP, BAD_ROW, BAD_SIZE, BAD_ID, NO_DATA, RUNAWAY };

// Does a bit of everything, and then makes a mistake for the second entity.
static void blunder(const nt_call *call) {
    nt_entity self = call->entities[1];
    int32_t value = 3;
    ++*(int32_t *)call->columns[0];
    OK(nt_spawn(call, 0, NULL, 0, NULL));
    OK(nt_remove(call, 0, self, COUNT));
    CHECK(nt_send(call, 0, NT_NO_ENTITY, NOTE, &value, 4) == NT_GONE);
    switch (*(enum Mistake *)call->user) {
    case NONE: return;
    case GIVE_UP: CHECK(nt_fail(call, 1, "out of cheese") == NT_TICK_FAILED); break;
    case BAD_ROW: CHECK(nt_despawn(call, 2, self) == NT_INVALID); break;
    case BAD_SIZE: CHECK(nt_send(call, 1, self, NOTE, &value, 2) == NT_WRONG_SIZE); break;
    case BAD_ID: CHECK(nt_set(call, 1, self, 0, &value, 4) == NT_UNKNOWN_ID); break;
    case NO_DATA: CHECK(nt_spawn(call, 1, &(nt_value){COUNT, NULL, 4}, 1, NULL) == NT_NULL); break;
    case RUNAWAY: while (nt_emit(call, 1, NOTE, &value, 4) == NT_OK) {} break;
    }
    CHECK(nt_despawn(call, 0, self) == NT_TICK_FAILED);
    // Code that goes on unchecked still gets what it asked for.
    uint64_t draws[2] = {0, 0};
    OK(nt_random(call, 0, draws, 2));
    CHECK(nt_spawn(call, 0, NULL, 0, &self) == NT_TICK_FAILED);
    CHECK(draws[0] != draws[1] && self == NT_NO_ENTITY);
}

TEST(a_failed_tick_is_undone) {
    enum Mistake mistake;
    nt_sim *sims[2];
    nt_entity first = 0, second = 0, culprit;
    for (int index = 0; index < 2; index++) {
        nt_game *game = new_game();
        OK(nt_game_think(game, on_count("blunder", blunder, &mistake), 1));
        OK(nt_game_handler(game, on_count("append", append_digit, NULL), NOTE));
        sims[index] = start(game, (nt_config){.max_messages = 100});
        first = spawn_count(sims[index], 1), second = spawn_count(sims[index], 2);
        OK(nt_sim_input(sims[index], first, NOTE, &(int32_t){5}, 4));
    }
    const char *texts[] = {
        [GIVE_UP] = "tick 1 failed in `blunder` for entity 1v1: out of cheese",
        [BAD_ROW] = "no row 2 among 2", [BAD_SIZE] = "`Note` needs 4", [BAD_ID] = "no component",
        [NO_DATA] = "`data` is null", [RUNAWAY] = "nt_config.max_messages",
    };
    for (mistake = GIVE_UP; mistake <= RUNAWAY; mistake++) {
        REFUSED(nt_sim_tick(sims[0], &culprit), NT_TICK_FAILED, texts[mistake]);
        CHECK(culprit == (mistake == BAD_ROW || mistake == RUNAWAY ? NT_NO_ENTITY : second));
        CHECK(describe(sims[0]).tick == 0 && describe(sims[0]).entities == 2 && get(sims[0], first, COUNT) == 1);
    }
    mistake = NONE;
    OK(nt_sim_tick(sims[0], &culprit));
    run(sims[1], 1);
    CHECK(culprit == NT_NO_ENTITY && get(sims[0], first, COUNT) == 16);
    CHECK(state_hash(sims[0]) == state_hash(sims[1]));
    OK(nt_sim_free(sims[0]));
    OK(nt_sim_free(sims[1]));
}

static void reenter(const nt_call *call) {
    nt_sim *sim = *(nt_sim **)call->user;
    nt_save save;
    REFUSED(nt_sim_tick(sim, NULL), NT_BUSY, "callback");
    CHECK(nt_sim_get(sim, call->entities[0], COUNT, &(int32_t){0}, 4) == NT_BUSY);
    CHECK(nt_sim_spawn(sim, NULL, 0, 1, NULL) == NT_BUSY);
    CHECK(nt_sim_rollback(sim, 0) == NT_BUSY);
    CHECK(nt_sim_free(sim) == NT_BUSY);
    REFUSED(nt_snapshot_release((nt_snapshot *)call->world), NT_INVALID, "pinned");
    REFUSED(nt_snapshot_save(call->world, &save), NT_INVALID, "pinned");
    ++*(int32_t *)call->columns[0];
}

TEST(callbacks_cannot_reenter_the_simulation) {
    nt_sim *sim;
    nt_game *game = new_game();
    OK(nt_game_think(game, on_count("reenter", reenter, &sim), 1));
    sim = start(game, (nt_config){0});
    nt_entity entity = spawn_count(sim, 0);
    run(sim, 2);
    CHECK(get(sim, entity, COUNT) == 2);
    OK(nt_sim_free(sim));
}

static void leak_state(const nt_call *call) { *(int32_t *)call->columns[0] = ++*(int32_t *)call->user; }

TEST(the_self_check_names_an_impure_think) {
    int32_t outside = 0;
    nt_game *game = new_game();
    OK(nt_game_think(game, on_count("leak", leak_state, &outside), 1));
    nt_sim *sim = start(game, (nt_config){.self_check = true});
    spawn_count(sim, 0);
    REFUSED(nt_sim_tick(sim, NULL), NT_TICK_FAILED, "`leak`");
    OK(nt_sim_free(sim));
}
