// The host's edits, and reading snapshots.

#include "test.h"

TEST(components_are_set_read_and_removed) {
    nt_sim *sim = start(new_game(), (nt_config){0});
    nt_entity entity = spawn_count(sim, 1), other = spawn_count(sim, 2);
    int32_t value = 7;
    REFUSED(nt_sim_get(sim, entity, EXTRA, &value, 4), NT_ABSENT, "entity 0v1");
    OK(nt_sim_set(sim, entity, EXTRA, &value, 4));
    OK(nt_sim_set(sim, entity, COUNT, &(int32_t){5}, 4));
    CHECK(get(sim, entity, EXTRA) == 7 && get(sim, entity, COUNT) == 5 && get(sim, other, COUNT) == 2);
    OK(nt_sim_remove(sim, entity, COUNT));
    REFUSED(nt_sim_remove(sim, entity, COUNT), NT_ABSENT, "no such component");
    CHECK(get(sim, entity, EXTRA) == 7);

    REFUSED(nt_sim_get(sim, entity, EXTRA, &value, 2), NT_WRONG_SIZE, "`Extra` needs 4");
    REFUSED(nt_sim_set(sim, entity, EXTRA, &value, 3), NT_WRONG_SIZE, "not 3");
    REFUSED(nt_sim_set(sim, entity, EXTRA, &value, SIZE_MAX), NT_WRONG_SIZE, "long");
    REFUSED(nt_sim_get(sim, entity, EXTRA, NULL, 4), NT_NULL, "`out`");
    REFUSED(nt_sim_set(sim, entity, EXTRA, NULL, 4), NT_NULL, "`data`");
    REFUSED(nt_sim_remove(sim, entity, 77), NT_UNKNOWN_ID, "77");
    REFUSED(nt_sim_describe(sim, NULL), NT_NULL, "`info`");
    OK(nt_sim_free(sim));
}

TEST(stale_handles_name_nothing) {
    nt_sim *sim = start(new_game(), (nt_config){0});
    nt_entity stale = spawn_count(sim, 1);
    OK(nt_sim_despawn(sim, stale));
    nt_entity heir = spawn_count(sim, 2);
    CHECK((uint32_t)heir == (uint32_t)stale);
    run(sim, 1);
    nt_snapshot *snapshot = pin(sim);
    nt_entity handles[] = {stale, NT_NO_ENTITY, 5, UINT64_MAX};
    for (size_t index = 0; index < NT_COUNT(handles); index++) {
        nt_entity bad = handles[index];
        int32_t value = 0;
        REFUSED(nt_sim_get(sim, bad, COUNT, &value, 4), NT_GONE, index % 3 ? "not the handle" : "is gone");
        CHECK(nt_sim_set(sim, bad, COUNT, &value, 4) == NT_GONE);
        CHECK(nt_sim_remove(sim, bad, COUNT) == NT_GONE);
        CHECK(nt_sim_despawn(sim, bad) == NT_GONE);
        CHECK(nt_sim_schedule(sim, bad, NT_NO_THINK, 1) == NT_GONE);
        CHECK(nt_sim_teleported(sim, bad) == NT_GONE);
        CHECK(nt_sim_set_shape(sim, bad, NULL) == NT_GONE);
        CHECK(nt_snapshot_get(snapshot, bad, COUNT, &value, 4) == NT_GONE);
        CHECK(!nt_snapshot_contains(snapshot, bad));
    }
    CHECK(get(sim, heir, COUNT) == 2 && nt_snapshot_contains(snapshot, heir));
    OK(nt_snapshot_release(snapshot));
    OK(nt_sim_free(sim));
}

static void add_up(const nt_call *call) {
    for (size_t row = 0; row < call->count; row++) *(int64_t *)call->user += ((const int32_t *)call->columns[0])[row];
}

static void negate(const nt_call *call) {
    for (size_t row = 0; row < call->count; row++) ((int32_t *)call->columns[0])[row] *= -1;
    REFUSED(nt_despawn(call, 0, call->entities[0]), NT_INVALID, "only thinks");
    REFUSED(nt_sim_despawn(call->user, call->entities[0]), NT_BUSY, "another call");
}

TEST(bulk_spawns_fill_chunks_and_snapshots_stay_as_they_were) {
    enum { MANY = 10000 };
    static int32_t counts[MANY];
    static nt_entity entities[MANY];
    for (int32_t index = 0; index < MANY; index++) counts[index] = index;
    nt_sim *sim = start(new_game(), (nt_config){.max_entities = MANY + 1});
    nt_value values[] = {NT_VALUE(COUNT, counts), NT_VALUE(COUNT, counts)};
    REFUSED(nt_sim_spawn(sim, values, 1, MANY - 1, entities), NT_WRONG_SIZE, "39996");
    REFUSED(nt_sim_spawn(sim, values, 2, MANY, entities), NT_INVALID, "twice");
    REFUSED(nt_sim_spawn(sim, NULL, 1, 1, NULL), NT_NULL, "`values`");
    REFUSED(nt_sim_spawn(sim, NULL, 0, SIZE_MAX, NULL), NT_FULL, "max_entities");
    CHECK(describe(sim).entities == 0);
    spawn_count(sim, 0);
    OK(nt_sim_spawn(sim, values, 1, MANY, entities));
    for (int32_t index = 0; index < MANY; index++) CHECK(get(sim, entities[index], COUNT) == index);
    run(sim, 1);

    nt_snapshot *before = pin(sim);
    nt_term read = NT_TERM(COUNT, NT_READ, int32_t), write = NT_TERM(COUNT, NT_WRITE, int32_t);
    OK(nt_sim_each(sim, &write, 1, negate, sim));
    int64_t then = 0, now = 0;
    OK(nt_sim_each(sim, &read, 1, add_up, &now));
    OK(nt_sim_free(sim));

    OK(nt_snapshot_each(before, &read, 1, add_up, &then));
    CHECK(then == MANY * (MANY - 1) / 2 && now == -then);
    REFUSED(nt_snapshot_each(before, &write, 1, add_up, &then), NT_INVALID, "cannot write `Count`");
    nt_snapshot_info info;
    OK(nt_snapshot_describe(before, &info));
    CHECK(info.tick == 1 && info.timeline == 0 && info.entities == MANY + 1);
    OK(nt_snapshot_release(before));
}
