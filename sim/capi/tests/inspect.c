// Statistics and dumps.

#include "test.h"

static void write_to_self_and_beyond(const nt_call *call) {
    for (size_t row = 0; row < call->count; row++) {
        OK(nt_send(call, row, call->entities[row], NOTE, &(int32_t){1}, 4));
    }
    OK(nt_send(call, 0, call->entities[0] + ((nt_entity)5 << 32), NOTE, &(int32_t){1}, 4));
}

TEST(statistics_tell_what_a_tick_did) {
    nt_game *game = new_game();
    OK(nt_game_think(game, on_count("write", write_to_self_and_beyond, NULL), 1));
    OK(nt_game_handler(game, on_count("append", append_digit, NULL), NOTE));
    nt_sim *sim = start(game, (nt_config){0});
    for (int count = 0; count < 3; count++) spawn_count(sim, 0);
    run(sim, 1);

    nt_stats stats;
    OK(nt_sim_stats(sim, &stats));
    CHECK(stats.messages == 3 && stats.dead_letters == 1 && stats.storage_bytes > 0);
    CHECK(stats.think_ns > 0 && stats.critical_path_ns <= stats.work_ns);
    CHECK(stats.tick_ns == stats.intake_ns + stats.think_ns + stats.deliver_ns + stats.commit_ns +
                               stats.record_ns + stats.publish_ns);
    nt_cost cost;
    OK(nt_sim_cost(sim, "write", &cost));
    CHECK(cost.rows == 3 && cost.time_ns > 0);
    OK(nt_sim_cost(sim, "other", &cost));
    CHECK(cost.rows == 0 && cost.time_ns == 0);
    REFUSED(nt_sim_stats(sim, NULL), NT_NULL, "`stats`");
    REFUSED(nt_sim_cost(sim, NULL, &cost), NT_NULL, "`name`");
    OK(nt_sim_free(sim));
}

typedef struct {
    uint8_t team;
    float heading;
} Unit;

TEST(a_dump_shows_floats_and_no_padding) {
    nt_game *game = new_game();
    nt_component id;
    nt_field fields[] = {NT_FIELD(Unit, team, NT_BITS), NT_FIELD(Unit, heading, NT_FLOATS)};
    OK(nt_game_component(game, &(nt_type)NT_TYPE_WITH(Unit, fields), &id));
    nt_sim *sim = start(game, (nt_config){0});
    Unit unit;
    memset(&unit, 0xEE, sizeof unit);
    unit.team = 2, unit.heading = 1.5f;
    OK(nt_sim_spawn(sim, &(nt_value)NT_VALUE(id, unit), 1, 1, NULL));
    run(sim, 1);

    char path[4096], text[1024] = {0};
    snprintf(path, sizeof path, "%s/dump.json", scratch_folder);
    nt_snapshot *snapshot = pin(sim);
    OK(nt_snapshot_dump(snapshot, path));
    FILE *file = fopen(path, "r");
    CHECK(file && fread(text, 1, sizeof text - 1, file) > 0 && fclose(file) == 0);
    CHECK(strstr(text, "\"Unit\": {\"0\":[2],\"4\":[1.5]}"));
    REFUSED(nt_snapshot_dump(snapshot, "no/such/file"), NT_SYSTEM, "no/such/file");
    OK(nt_snapshot_release(snapshot));
    OK(nt_sim_free(sim));
}
