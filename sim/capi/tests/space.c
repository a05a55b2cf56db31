// Finds, traces and the grid.

#include <math.h>

#include "test.h"

static nt_entity row[4];

// Balls at x = 2, 4, 6 and 8 along y = 0.5, on layers 0 and 1 in turn.
static nt_sim *start_row(nt_game *game, nt_config config) {
    nt_sim *sim = start(game, config);
    nt_vec3 places[] = {{2, 0.5f, 0}, {4, 0.5f, 0}, {6, 0.5f, 0}, {8, 0.5f, 0}};
    uint8_t layers[] = {0, 1, 0, 1};
    OK(nt_sim_spawn(sim, (nt_value[]){NT_VALUE(NT_POSITION, places), NT_VALUE(NT_LAYER, layers)}, 2, 4, row));
    for (int index = 0; index < 4; index++) OK(nt_sim_set_shape(sim, row[index], &(nt_shape){.radius = 0.25f}));
    return sim;
}

static nt_found found[4];
static nt_hit hits[8];

static size_t find(nt_sim *sim, nt_search search, size_t capacity) {
    nt_snapshot *snapshot = pin(sim);
    size_t count;
    search.center = (nt_vec3){0.5f, 0.5f, 0};
    OK(nt_find(snapshot, &search, found, capacity, &count));
    OK(nt_snapshot_release(snapshot));
    return count;
}

static size_t trace(nt_sim *sim, nt_ray ray, size_t capacity) {
    nt_snapshot *snapshot = pin(sim);
    size_t count;
    ray.start = (nt_vec3){0.5f, 0.5f, 0}, ray.end = (nt_vec3){9.5f, 0.5f, 0};
    OK(nt_trace(snapshot, &ray, hits, capacity, &count));
    OK(nt_snapshot_release(snapshot));
    return count;
}

static bool is_wanted(nt_entity entity, void *user) { return entity == *(nt_entity *)user; }

TEST(finds_give_the_nearest_in_scope) {
    nt_sim *sim = start_row(new_game(), (nt_config){0});
    run(sim, 1);
    CHECK(find(sim, (nt_search){.radius = 6}, 4) == 3 && found[0].entity == row[0] && found[2].entity == row[2]);
    CHECK(found[1].position.x == 4 && found[1].distance_squared == 12.25f);
    CHECK(find(sim, (nt_search){.radius = INFINITY}, 0) == 4 && find(sim, (nt_search){.radius = INFINITY}, 2) == 2);
    CHECK(find(sim, (nt_search){.radius = NAN}, 4) == 0);
    nt_search odd = {.radius = 9, .scope = {.layers = (uint8_t[]){1, 9}, .layer_count = 1}};
    CHECK(find(sim, odd, 1) == 1 && found[0].entity == row[1]);
    odd.scope.layer_count = 2, odd.scope.ignore = row[1];
    CHECK(find(sim, odd, 4) == 1 && found[0].entity == row[3]);
    CHECK(find(sim, (nt_search){.radius = 9, .scope = {.accept = is_wanted, .user = &row[2]}}, 1) == 1);
    CHECK(found[0].entity == row[2]);
    OK(nt_sim_free(sim));
}

static void grow(const nt_call *call) {
    OK(nt_set_shape(call, 0, row[0], NULL));
    OK(nt_set_shape(call, 0, row[1], &(nt_shape){.kind = NT_BOX, .a = {-1, -1, -1}, .b = {1, 1, 1}}));
}

TEST(traces_hit_shapes_in_order) {
    nt_game *game = new_game();
    OK(nt_game_think(game, on_count("grow", grow, NULL), 1));
    nt_sim *sim = start_row(game, (nt_config){0});
    run(sim, 1);
    CHECK(trace(sim, (nt_ray){0}, 8) == 4 && hits[0].entity == row[0] && hits[3].entity == row[3]);
    CHECK(fabsf(hits[0].point.x - 1.75f) < 1e-4f && hits[0].normal.x == -1 && !hits[0].started_in_solid);
    CHECK(trace(sim, (nt_ray){0}, 0) == 1);
    CHECK(trace(sim, (nt_ray){.scope.ignore = row[0]}, 1) == 1 && hits[0].entity == row[1]);
    CHECK(trace(sim, (nt_ray){.shape = {.kind = NT_CAPSULE, .radius = 0.5f}}, 1) == 1);
    CHECK(fabsf(hits[0].point.x - 1.25f) < 1e-4f);

    spawn_count(sim, 0);
    OK(nt_sim_set_shape(sim, row[3], NULL));
    run(sim, 1);
    CHECK(trace(sim, (nt_ray){0}, 8) == 2 && hits[0].entity == row[1] && fabsf(hits[0].point.x - 3) < 1e-4f);
    REFUSED(nt_sim_set_shape(sim, row[0], &(nt_shape){.radius = -1}), NT_INVALID, "inside out");
    REFUSED(nt_sim_set_shape(sim, row[0], &(nt_shape){.kind = 3}), NT_INVALID, "`nt_shape_kind`");
    OK(nt_sim_free(sim));
}

TEST(walls_block_sight_and_traces) {
    nt_sim *sim = start_row(new_game(), (nt_config){0});
    nt_terrain tiles[10] = {[3] = NT_WATER, [5] = NT_WALL}, terrain;
    REFUSED(nt_sim_set_tile(sim, 0, 0, NT_WALL), NT_INVALID, "no grid");
    REFUSED(nt_sim_set_grid(sim, 10, 2, tiles, 10), NT_WRONG_SIZE, "10 x 2");
    REFUSED(nt_sim_set_grid(sim, 20000, 20000, tiles, 400000000), NT_INVALID, "16384");
    REFUSED(nt_sim_set_grid(sim, 1, 1, &(nt_terrain){3}, 1), NT_INVALID, "`nt_terrain`");
    OK(nt_sim_set_grid(sim, 10, 1, tiles, 10));
    run(sim, 1);
    CHECK(find(sim, (nt_search){.radius = 9, .in_sight = true}, 4) == 2);
    CHECK(trace(sim, (nt_ray){0}, 8) == 3 && hits[2].entity == NT_NO_ENTITY && hits[2].fraction == 0.5f);
    CHECK(trace(sim, (nt_ray){.entities_only = true}, 8) == 4);
    nt_snapshot *snapshot = pin(sim);
    CHECK(nt_snapshot_terrain(snapshot, (nt_vec3){3.5f, 0.5f, 0}, &terrain) == NT_OK && terrain == NT_WATER);
    CHECK(nt_snapshot_terrain(snapshot, (nt_vec3){-1, 0, 0}, &terrain) == NT_OK && terrain == NT_WALL);
    OK(nt_snapshot_release(snapshot));

    REFUSED(nt_sim_set_tile(sim, 10, 0, NT_OPEN), NT_INVALID, "outside");
    OK(nt_sim_set_tile(sim, 5, 0, NT_OPEN));
    run(sim, 1);
    CHECK(find(sim, (nt_search){.radius = 9, .in_sight = true}, 4) == 4);
    OK(nt_sim_free(sim));
}

TEST(searches_look_at_the_past) {
    for (int is_kept = 0; is_kept < 2; is_kept++) {
        nt_sim *sim = start_row(new_game(), (nt_config){.lag_compensation = is_kept});
        run(sim, 1);
        OK(nt_sim_set(sim, row[0], NT_POSITION, &(nt_vec3){2, 2.5f, 0}, sizeof(nt_vec3)));
        run(sim, 1);
        nt_snapshot *snapshot = pin(sim);
        size_t count;
        nt_search search = {.radius = 9, .scope.moment = &(nt_moment){9, 0}};
        REFUSED(nt_find(snapshot, &search, found, 1, &count), is_kept ? NT_NOT_KEPT : NT_INVALID,
                is_kept ? "newest is tick 2" : "nt_config.lag_compensation");
        REFUSED(nt_find(snapshot, NULL, found, 1, &count), NT_NULL, "`search`");
        REFUSED(nt_trace(snapshot, &(nt_ray){0}, NULL, 1, &count), NT_NULL, "`hits`");
        if (is_kept) {
            CHECK(trace(sim, (nt_ray){0}, 1) == 1 && hits[0].entity == row[1]);
            CHECK(trace(sim, (nt_ray){.scope.moment = &(nt_moment){1, 0}}, 1) == 1 && hits[0].entity == row[0]);
            search.scope.moment = &(nt_moment){1, 0.5f};
            CHECK(find(sim, search, 1) == 1 && found[0].position.y == 1.5f);
        }
        OK(nt_snapshot_release(snapshot));
        OK(nt_sim_free(sim));
    }
}
