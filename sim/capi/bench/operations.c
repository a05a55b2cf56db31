// Times each operation of the interface on one thread, and prints its name and nanoseconds.
// operations.rs does the same in typed Rust.

#include <math.h>

#include "bench.h"

enum { REPEATS = 3, PICKS = 10000, SEARCHES = 2000 };

static nt_component HEALTH, TARGET, BURNING;
static nt_message DAMAGE;
static nt_think WAKE;
static const int32_t ONE = 1;
static const uint8_t LAYER = 0;

static size_t count;
static nt_sim *sim;
static nt_entity *entities;
static nt_vec3 *places;
static int32_t *healths;

// Prints the best time of the statements after `prepare`, which do `each` operations.
#define TIME(name, each, prepare, ...)                                  \
    do {                                                                \
        double best = INFINITY;                                         \
        for (int repeat = 0; repeat < REPEATS; repeat++) {              \
            prepare;                                                    \
            double start = nanoseconds();                               \
            __VA_ARGS__;                                                \
            best = fmin(best, nanoseconds() - start);                   \
        }                                                               \
        printf("%s\t%.2f\n", name, best / (double)(each));              \
    } while (0)

// Runs the statements with `each` values of `i` from all over the world.
#define FOR_PICKS(each, ...)                   \
    for (size_t n = 0; n < (each); n++) {      \
        size_t i = pick(n);                    \
        (void)i;                               \
        __VA_ARGS__;                           \
    }
#define TIME_PICKS(name, each, ...) TIME(name, each, , FOR_PICKS(each, __VA_ARGS__))

static size_t pick(size_t index) { return (size_t)(index * 2654435761ull % count); }
static void tick(void) { must(nt_sim_tick(sim, NULL)); }

static void hurt(const nt_call *call) { *(int32_t *)call->columns[0] += *(const int32_t *)call->message; }

static nt_game *new_game(void) {
    nt_game *game = nt_game_new();
    must(nt_game_component(game, &(nt_type){"Health", 4, 4, NULL, 0}, &HEALTH));
    must(nt_game_component(game, &(nt_type){"Target", 8, 8, NULL, 0}, &TARGET));
    must(nt_game_component(game, &(nt_type){"Burning", 4, 4, NULL, 0}, &BURNING));
    must(nt_game_message(game, &(nt_type){"Damage", 4, 4, NULL, 0}, &DAMAGE));
    nt_term term = NT_TERM(HEALTH, NT_WRITE, int32_t);
    must(nt_game_handler(game, &(nt_function){"hurt", hurt, &term, 1, NULL}, DAMAGE));
    return game;
}

static void start_empty(nt_game *game, uint32_t rollback) {
    must(nt_sim_free(sim));
    must(nt_sim_new(game, &(nt_config){.workers = 1, .rollback = rollback}, &sim));
    nt_game_free(game);
}

static void spawn_all(void) {
    nt_value values[] = {{NT_POSITION, places, count * sizeof *places}, {HEALTH, healths, count * sizeof *healths}};
    must(nt_sim_spawn(sim, values, 2, count, entities));
}

static void start(nt_game *game, uint32_t rollback) {
    start_empty(game, rollback);
    spawn_all();
    for (size_t i = 0; i < count; i++) {
        must(nt_sim_set(sim, entities[i], TARGET, &entities[pick(i + 1)], sizeof(nt_entity)));
    }
}

static void edits(void) {
    start(new_game(), 0);
    tick();
    int32_t health;
    TIME_PICKS("get", PICKS, must(nt_sim_get(sim, entities[i], HEALTH, &health, 4)));
    TIME_PICKS("set", PICKS, must(nt_sim_set(sim, entities[i], HEALTH, &ONE, 4)));
    TIME_PICKS("add and remove", PICKS, must(nt_sim_set(sim, entities[i], BURNING, &ONE, 4));
               must(nt_sim_remove(sim, entities[i], BURNING)));
    TIME_PICKS("spawn and despawn", PICKS, nt_entity entity;
               nt_value values[] = {NT_VALUE(NT_POSITION, places[i]), NT_VALUE(HEALTH, ONE)};
               must(nt_sim_spawn(sim, values, 2, 1, &entity)); must(nt_sim_despawn(sim, entity)));
    TIME("input", PICKS, tick(), FOR_PICKS(PICKS, must(nt_sim_input(sim, entities[i], DAMAGE, &ONE, 4))));
    TIME("spawn in bulk, an entity", count, start_empty(new_game(), 0), spawn_all());
}

static void add_up(const nt_call *call) {
    const int32_t *health = call->columns[0];
    int32_t sum = 0;
    for (size_t row = 0; row < call->count; row++) sum += health[row];
    *(int32_t *)call->user += sum;
}

static void find(const nt_snapshot *snapshot, nt_vec3 place, size_t capacity) {
    nt_search search = {{place.x + 3, place.y + 3, 3}, 24, false, {.layers = &LAYER, .layer_count = 1}};
    nt_found found[8];
    size_t found_count;
    must(nt_find(snapshot, &search, found, capacity, &found_count));
}

static void trace(const nt_snapshot *snapshot, nt_vec3 place) {
    nt_ray ray = {.start = {place.x + 2, place.y, 0}, .end = {place.x + 50, place.y, 0}};
    nt_hit hit;
    size_t hits;
    must(nt_trace(snapshot, &ray, &hit, 1, &hits));
}

static void reads(void) {
    nt_game *game = new_game();
    must(nt_game_log(game, NT_POSITION));
    start(game, 2);
    for (size_t i = 0; i < count; i++) {
        must(nt_sim_set(sim, entities[i], NT_LAYER, &LAYER, 1));
        must(nt_sim_set_shape(sim, entities[i], &(nt_shape){.kind = NT_SPHERE, .radius = 1}));
    }
    for (int done = 0; done < 3; done++) tick();
    nt_snapshot *snapshot, *other;
    must(nt_sim_pin(sim, &snapshot));
    int32_t health = 0;
    nt_vec3 place;
    uint64_t hash;
    nt_save save = {0};
    TIME_PICKS("pin and release", PICKS, must(nt_sim_pin(sim, &other)); must(nt_snapshot_release(other)));
    TIME_PICKS("snapshot get", PICKS, must(nt_snapshot_get(snapshot, entities[i], HEALTH, &health, 4)));
    TIME_PICKS("sample", PICKS,
               must(nt_snapshot_sample(snapshot, entities[i], NT_POSITION, (nt_moment){2, 0.5f}, &place, sizeof place)));
    TIME_PICKS("find nearest", SEARCHES, find(snapshot, places[i], 1));
    TIME_PICKS("find 8 nearest", SEARCHES, find(snapshot, places[i], 8));
    TIME_PICKS("trace", SEARCHES, trace(snapshot, places[i]));
    nt_term term = NT_TERM(HEALTH, NT_READ, int32_t);
    TIME("each, an entity", count, , must(nt_snapshot_each(snapshot, &term, 1, add_up, &health)));
    TIME("hash, an entity", count, , must(nt_snapshot_hash(snapshot, &hash)));
    TIME("rollback", 1, tick(), must(nt_sim_rollback(sim, 3)));
    TIME("save, an entity", count, , nt_save_free(&save); must(nt_snapshot_save(snapshot, &save)));
    TIME("load, an entity", count, , must(nt_sim_load(sim, save.data, save.size)));
    nt_save_free(&save);
    must(nt_snapshot_release(snapshot));
}

// Defines a think that runs the statements for each row.
#define THINK(name, ...)                                       \
    static void name(const nt_call *call) {                    \
        int32_t *restrict value = call->columns[0];            \
        const nt_entity *target = call->columns[1];            \
        (void)value, (void)target;                             \
        for (size_t row = 0; row < call->count; row++) {       \
            __VA_ARGS__;                                       \
        }                                                      \
    }

THINK(add_one, value[row]++)
THINK(wake, value[row]++; nt_schedule(call, row, call->entities[row], WAKE, 10))
THINK(follow, nt_snapshot_get(call->world, target[row], HEALTH, &value[row], 4))
THINK(draw, uint64_t bits; nt_random(call, row, &bits, 1); value[row] = (int32_t)bits)
THINK(attack, nt_send(call, row, target[row], DAMAGE, &ONE, 4))
THINK(emit, nt_emit(call, row, DAMAGE, &ONE, 4))
THINK(replace, nt_value values[] = {NT_VALUE(HEALTH, value[row]), NT_VALUE(TARGET, target[row])};
      nt_spawn(call, row, values, 2, NULL); nt_despawn(call, row, call->entities[row]))
THINK(toggle, value ? nt_remove(call, row, call->entities[row], BURNING)
                    : nt_set(call, row, call->entities[row], BURNING, &ONE, 4))

// Times ticks in which one entity in `period` thinks.
static void time_ticks(const char *name, nt_callback think, nt_component component, nt_access access, size_t period) {
    nt_game *game = new_game();
    nt_term terms[] = {NT_TERM(component, access, int32_t), NT_TERM(TARGET, NT_READ, nt_entity)};
    nt_function function = {"think", think, terms, 2, NULL};
    must(period > 1 ? nt_game_scheduled(game, &function, &WAKE) : nt_game_think(game, &function, 1));
    start(game, 0);
    for (size_t i = 0; period > 1 && i < count; i++) must(nt_sim_schedule(sim, entities[i], WAKE, 1 + i % period));
    size_t ticks = count < 100000 ? 100000 / count : 1;
    for (int done = 0; done < 2; done++) tick();
    TIME(name, ticks * count / period, , for (size_t done = 0; done < ticks; done++) tick());
}

static void thinks(void) {
    time_ticks("think", add_one, HEALTH, NT_WRITE, 1);
    time_ticks("think, scheduled", wake, HEALTH, NT_WRITE, 10);
    time_ticks("think, reading another", follow, HEALTH, NT_WRITE, 1);
    time_ticks("think, drawing", draw, HEALTH, NT_WRITE, 1);
    time_ticks("think, sending to a handler", attack, HEALTH, NT_READ, 1);
    time_ticks("think, emitting", emit, HEALTH, NT_READ, 1);
    time_ticks("think, spawning and despawning", replace, HEALTH, NT_READ, 1);
    time_ticks("think, adding or removing", toggle, BURNING, NT_READ_IF_PRESENT, 1);
}

int main(int argc, char **argv) {
    count = argc == 2 ? strtoull(argv[1], NULL, 10) : 0;
    entities = calloc(count, sizeof *entities);
    places = calloc(count, sizeof *places);
    healths = calloc(count, sizeof *healths);
    if (count == 0 || !entities || !places || !healths) {
        fprintf(stderr, "usage: operations ENTITIES\n");
        return 2;
    }
    float side = sqrtf((float)count) * 8;
    for (size_t i = 0; i < count; i++) {
        places[i] = (nt_vec3){NT_UNIT(mix(2 * i)) * side, NT_UNIT(mix(2 * i + 1)) * side, 0};
        healths[i] = 1;
    }
    edits();
    reads();
    thinks();
    must(nt_sim_free(sim));
}
