// The log, rollback, saves and hashes.

#include <math.h>

#include "test.h"

static const uint8_t CLEAN = 0, DIRTY = 0xA5;

static nt_sim *start_colony(const uint8_t *filler, nt_config config) {
    nt_sim *sim = start(colony_game(filler), config);
    populate_colony(sim, 1500, *filler);
    run(sim, 6);
    return sim;
}

static nt_save save_of(nt_sim *sim) {
    nt_snapshot *snapshot = pin(sim);
    nt_save save;
    OK(nt_snapshot_save(snapshot, &save));
    OK(nt_snapshot_release(snapshot));
    return save;
}

TEST(padding_is_in_neither_hashes_nor_saves) {
    nt_sim *clean = start_colony(&CLEAN, (nt_config){0});
    nt_sim *dirty = start_colony(&DIRTY, (nt_config){.self_check = true});
    nt_save saves[] = {save_of(clean), save_of(dirty)};
    CHECK(state_hash(clean) == state_hash(dirty));
    CHECK(saves[0].size == saves[1].size && memcmp(saves[0].data, saves[1].data, saves[0].size) == 0);
    nt_save_free(&saves[0]);
    nt_save_free(&saves[1]);
    OK(nt_sim_free(clean));
    OK(nt_sim_free(dirty));
}

TEST(rollback_restore_and_load_are_exact) {
    nt_sim *sim = start_colony(&DIRTY, (nt_config){.rollback = 5, .seed = 3});
    uint64_t before = state_hash(sim);
    nt_snapshot *snapshot = pin(sim);
    nt_save save = save_of(sim);
    char path[4096];
    snprintf(path, sizeof path, "%s/colony.save", scratch_folder);
    OK(nt_snapshot_save_file(snapshot, path));
    run(sim, 5);
    uint64_t after = state_hash(sim);
    CHECK(before != after);

    for (int way = 0; way < 4; way++) {
        nt_sim *fresh = start(colony_game(&DIRTY), (nt_config){.workers = 2}), *used = way < 2 ? sim : fresh;
        REFUSED(nt_sim_restore(fresh, snapshot), NT_INVALID, "another game");
        OK(way == 0   ? nt_sim_rollback(sim, 6)
           : way == 1 ? nt_sim_restore(sim, snapshot)
           : way == 2 ? nt_sim_load(fresh, save.data, save.size)
                      : nt_sim_load_file(fresh, path));
        CHECK(state_hash(used) == before);
        run(used, 5);
        CHECK(state_hash(used) == after);
        OK(nt_sim_free(fresh));
    }
    REFUSED(nt_snapshot_save_file(snapshot, scratch_folder), NT_SYSTEM, scratch_folder);
    nt_save_free(&save);
    nt_save_free(&save);
    OK(nt_snapshot_release(snapshot));
    OK(nt_sim_free(sim));
}

static void idle(const nt_call *call) { (void)call; }

static void expect_misfit(nt_game *game, nt_save save, const char *text) {
    nt_sim *sim = start(game, (nt_config){0});
    REFUSED(nt_sim_load(sim, save.data, save.size), NT_BAD_SAVE, text);
    OK(nt_sim_free(sim));
}

TEST(bad_saves_change_nothing) {
    nt_sim *sim = start_colony(&CLEAN, (nt_config){0});
    nt_save save = save_of(sim);
    run(sim, 1);
    uint64_t hash = state_hash(sim);
    uint8_t *copy = memcpy(malloc(save.size), save.data, save.size);
    copy[save.size / 2] ^= 1;
    REFUSED(nt_sim_load(sim, copy, save.size), NT_BAD_SAVE, "corrupt");
    REFUSED(nt_sim_load(sim, save.data, save.size - 1), NT_BAD_SAVE, "cut short");
    REFUSED(nt_sim_load(sim, "just some text, and no save", 27), NT_BAD_SAVE, "not a nextthink");
    REFUSED(nt_sim_load(sim, NULL, 1), NT_NULL, "`data`");
    REFUSED(nt_sim_load_file(sim, "no/such/file"), NT_SYSTEM, "no/such/file");
    REFUSED(nt_sim_load_file(sim, NULL), NT_NULL, "`path`");
    CHECK(state_hash(sim) == hash);

    nt_component id;
    nt_game *game = new_game();
    OK(nt_game_component(game, &(nt_type){"Ant", 4, 4, NULL, 0}, &id));
    expect_misfit(game, save, "`Ant`: it had size 24");
    expect_misfit(new_game(), save, "scheduled think `lay`");
    game = new_game();
    OK(nt_game_scheduled(game, on_count("lay", idle, NULL), &id));
    expect_misfit(game, save, "no handler for `Nudge`");
    nt_sim *other = start(new_game(), (nt_config){0});
    spawn_count(other, 1);
    run(other, 1);
    nt_save counts = save_of(other);
    expect_misfit(nt_game_new(), counts, "component `Count`");
    nt_save_free(&counts);
    OK(nt_sim_free(other));
    free(copy);
    nt_save_free(&save);
    OK(nt_sim_free(sim));
}

typedef struct {
    int32_t steps;
    float near[2];
    double far;
} Gauge;

static nt_component GAUGE;

static void rise(const nt_call *call) {
    Gauge *gauge = call->columns[0];
    *gauge = (Gauge){gauge->steps + 1, {gauge->near[0] + 4, gauge->near[1] - 4}, gauge->far + 8};
    ((nt_vec3 *)call->columns[1])->y += 2;
    if (call->tick == 4) OK(nt_teleported(call, 0));
}

static nt_sim *start_gauge(void) {
    nt_game *game = new_game();
    nt_field fields[] = {NT_FIELD(Gauge, steps, NT_BITS), NT_FIELD(Gauge, near, NT_FLOATS), NT_FIELD(Gauge, far, NT_DOUBLES)};
    OK(nt_game_component(game, &(nt_type)NT_TYPE_WITH(Gauge, fields), &GAUGE));
    nt_term terms[] = {NT_TERM(GAUGE, NT_WRITE, Gauge), NT_TERM(NT_POSITION, NT_WRITE, nt_vec3)};
    OK(nt_game_think(game, &(nt_function){"rise", rise, terms, 2, NULL}, 1));
    OK(nt_game_log(game, GAUGE));
    OK(nt_game_log(game, NT_POSITION));
    return start(game, (nt_config){.history = 4});
}

static nt_entity spawn_gauge(nt_sim *sim, Gauge gauge) {
    nt_vec3 origin = {0, 0, 0};
    nt_entity entity;
    OK(nt_sim_spawn(sim, (nt_value[]){NT_VALUE(GAUGE, gauge), NT_VALUE(NT_POSITION, origin)}, 2, 1, &entity));
    return entity;
}

TEST(samples_blend_floats_and_survive_a_save) {
    nt_sim *first = start_gauge(), *sim = start_gauge();
    nt_entity entity = spawn_gauge(first, (Gauge){0});
    run(first, 4);
    OK(nt_sim_teleported(first, entity));
    run(first, 1);
    nt_save save = save_of(first);
    OK(nt_sim_load(sim, save.data, save.size));
    nt_snapshot *snapshot = pin(sim);

    Gauge gauge;
    nt_vec3 place;
    OK(nt_snapshot_sample(snapshot, entity, GAUGE, (nt_moment){2, 0.25f}, &gauge, sizeof gauge));
    CHECK(gauge.steps == 2 && gauge.near[0] == 9 && gauge.near[1] == -9 && gauge.far == 18);
    // The second and third end in teleports, and the last is after the snapshot.
    float heights[] = {5, 6, 8, 10};
    for (uint64_t tick = 2; tick <= 5; tick++) {
        OK(nt_snapshot_sample(snapshot, entity, NT_POSITION, (nt_moment){tick, 0.5f}, &place, sizeof place));
        CHECK(place.y == heights[tick - 2]);
    }
    nt_snapshot_info info;
    OK(nt_snapshot_describe(snapshot, &info));
    CHECK(info.oldest_tick == 2 && info.timeline == 1);
    nt_moment now = {5, 0};
    REFUSED(nt_snapshot_sample(snapshot, entity, GAUGE, (nt_moment){1, 0}, &gauge, sizeof gauge), NT_NOT_KEPT, "starts at tick 2");
    REFUSED(nt_snapshot_sample(snapshot, entity, GAUGE, (nt_moment){3, NAN}, &gauge, sizeof gauge), NT_INVALID, "NaN");
    REFUSED(nt_snapshot_sample(snapshot, entity, COUNT, now, &gauge, 4), NT_INVALID, "`Count` is not logged");
    REFUSED(nt_snapshot_sample(snapshot, entity, GAUGE, now, &gauge, 4), NT_WRONG_SIZE, "`Gauge`");
    REFUSED(nt_snapshot_sample(snapshot, entity + 1, GAUGE, now, &gauge, sizeof gauge), NT_GONE, "gone");
    OK(nt_snapshot_release(snapshot));
    nt_save_free(&save);
    OK(nt_sim_free(first));
    OK(nt_sim_free(sim));
}

static uint64_t hash_with(double far) {
    nt_sim *sim = start_gauge();
    spawn_gauge(sim, (Gauge){.far = far});
    run(sim, 1);
    uint64_t hash = state_hash(sim);
    OK(nt_sim_free(sim));
    return hash;
}

TEST(hashes_see_values_but_not_which_nan) {
    CHECK(hash_with(NAN) == hash_with(-NAN) && hash_with(1) != hash_with(2) && hash_with(1) != hash_with(NAN));
}
