// The `swarm` workload of docs/workloads.md. It prints the checksum, and the mean microseconds a tick.

#include <inttypes.h>
#include <string.h>

#include "bench.h"

static nt_component ID, VELOCITY, GOAL, HEALTH, ENERGY, COOLDOWN, MARKERS[3];

// Thinks get these as `user`. Given constants, gcc 12 compares and blends instead of taking a minimum.
typedef struct {
    float zero, side, full_health;
} Bounds;
static Bounds BOUNDS = {0, 1000, 100};

static inline float at_least(float value, float least) { return value > least ? value : least; }
static inline float at_most(float value, float most) { return value < most ? value : most; }

// Steps that treat every axis alike see a column of vectors as one array of floats.
static void steer(const nt_call *call) {
    float *restrict velocity = call->columns[0];
    const float *restrict position = call->columns[1], *restrict goal = call->columns[2];
    for (size_t i = 0; i < call->count * 3; i++) velocity[i] += (goal[i] - position[i]) * 0.01f;
}

static void drag(const nt_call *call) {
    float *restrict velocity = call->columns[0];
    for (size_t i = 0; i < call->count * 3; i++) velocity[i] *= 0.99f;
}

static void advance(const nt_call *call) {
    float *restrict position = call->columns[0];
    const float *restrict velocity = call->columns[1];
    for (size_t i = 0; i < call->count * 3; i++) position[i] += velocity[i] * 0.015625f;
}

static void confine(const nt_call *call) {
    float *restrict position = call->columns[0];
    Bounds bounds = *(const Bounds *)call->user;
    for (size_t i = 0; i < call->count * 3; i++) {
        position[i] = at_most(at_least(position[i], bounds.zero), bounds.side);
    }
}

static void drain(const nt_call *call) {
    float *restrict energy = call->columns[0];
    const nt_vec3 *restrict velocity = call->columns[1];
    float zero = ((const Bounds *)call->user)->zero;
    for (size_t i = 0; i < call->count; i++) {
        nt_vec3 v = velocity[i];
        energy[i] = at_least(energy[i] - ((v.x * v.x + v.y * v.y) + v.z * v.z) * 0.000001f, zero);
    }
}

static void heal(const nt_call *call) {
    float *restrict health = call->columns[0];
    const float *restrict energy = call->columns[1];
    float full = ((const Bounds *)call->user)->full_health;
    for (size_t i = 0; i < call->count; i++) health[i] = at_most(health[i] + energy[i] * 0.001f, full);
}

static void recharge(const nt_call *call) {
    uint32_t *restrict cooldown = call->columns[0];
    float *restrict energy = call->columns[1];
    for (size_t i = 0; i < call->count; i++) {
        bool is_ready = cooldown[i] == 0;
        cooldown[i] = is_ready ? 60 : cooldown[i] - 1;
        energy[i] = is_ready ? energy[i] + 1 : energy[i];
    }
}

static nt_component define(nt_game *game, const char *name, size_t size) {
    nt_component id;
    must(nt_game_component(game, &(nt_type){name, size, alignof(float), NULL, 0}, &id));
    return id;
}

#define VECTOR(component, access) NT_TERM(component, access, nt_vec3)
#define NUMBER(component, access) NT_TERM(component, access, float)
#define THINK(think, ...)                                                                        \
    do {                                                                                         \
        nt_term terms[] = {__VA_ARGS__};                                                         \
        nt_function function = {#think, think, terms, NT_COUNT(terms), &BOUNDS};                 \
        must(nt_game_think(game, &function, 1));                                                 \
    } while (0)

static nt_game *define_game(void) {
    nt_game *game = nt_game_new();
    ID = define(game, "Id", sizeof(uint32_t));
    VELOCITY = define(game, "Velocity", sizeof(nt_vec3));
    GOAL = define(game, "Goal", sizeof(nt_vec3));
    HEALTH = define(game, "Health", sizeof(float));
    ENERGY = define(game, "Energy", sizeof(float));
    COOLDOWN = define(game, "Cooldown", sizeof(uint32_t));
    const char *markers[] = {"Marker0", "Marker1", "Marker2"};
    for (int bit = 0; bit < 3; bit++) MARKERS[bit] = define(game, markers[bit], 0);

    THINK(steer, VECTOR(VELOCITY, NT_WRITE), VECTOR(NT_POSITION, NT_READ), VECTOR(GOAL, NT_READ));
    THINK(drag, VECTOR(VELOCITY, NT_WRITE));
    THINK(advance, VECTOR(NT_POSITION, NT_WRITE), VECTOR(VELOCITY, NT_READ));
    THINK(confine, VECTOR(NT_POSITION, NT_WRITE));
    THINK(drain, NUMBER(ENERGY, NT_WRITE), VECTOR(VELOCITY, NT_READ));
    THINK(heal, NUMBER(HEALTH, NT_WRITE), NUMBER(ENERGY, NT_READ));
    THINK(recharge, NT_TERM(COOLDOWN, NT_WRITE, uint32_t), NUMBER(ENERGY, NT_WRITE));
    return game;
}

static nt_vec3 somewhere(uint64_t seed, uint32_t id, uint64_t salt) {
    float axes[3];
    for (int axis = 0; axis < 3; axis++) axes[axis] = NT_UNIT(mix(mix(seed + salt + axis) ^ id)) * 1000;
    return (nt_vec3){axes[0], axes[1], axes[2]};
}

static void populate(nt_sim *sim, uint32_t entities, uint64_t seed) {
    for (uint32_t id = 0; id < entities; id++) {
        nt_vec3 position = somewhere(seed, id, 0), velocity = {0, 0, 0}, goal = somewhere(seed, id, 3);
        float health = 50, energy = 10;
        uint32_t cooldown = id % 60;
        nt_value values[10] = {
            NT_VALUE(ID, id), NT_VALUE(NT_POSITION, position), NT_VALUE(VELOCITY, velocity),
            NT_VALUE(GOAL, goal), NT_VALUE(HEALTH, health), NT_VALUE(ENERGY, energy),
            NT_VALUE(COOLDOWN, cooldown),
        };
        size_t count = 7;
        for (int bit = 0; bit < 3; bit++) {
            if (id >> bit & 1) values[count++] = (nt_value){MARKERS[bit], NULL, 0};
        }
        must(nt_sim_spawn(sim, values, count, 1, NULL));
    }
}

static void add_digests(const nt_call *call) {
    // The 32-bit fields in each column.
    const size_t widths[] = {1, 3, 3, 1, 1, 1};
    for (size_t row = 0; row < call->count; row++) {
        uint64_t digest = 0;
        for (size_t column = 0; column < NT_COUNT(widths); column++) {
            for (size_t field = row * widths[column]; field < (row + 1) * widths[column]; field++) {
                uint32_t bits;
                memcpy(&bits, (const char *)call->columns[column] + field * sizeof bits, sizeof bits);
                digest = mix(digest ^ bits);
            }
        }
        *(uint64_t *)call->user += digest;
    }
}

static uint64_t checksum(nt_sim *sim) {
    nt_term terms[] = {
        NT_TERM(ID, NT_READ, uint32_t), VECTOR(NT_POSITION, NT_READ), VECTOR(VELOCITY, NT_READ),
        NUMBER(HEALTH, NT_READ), NUMBER(ENERGY, NT_READ), NT_TERM(COOLDOWN, NT_READ, uint32_t),
    };
    uint64_t sum = 0;
    must(nt_sim_each(sim, terms, NT_COUNT(terms), add_digests, &sum));
    return sum;
}

int main(int argc, char **argv) {
    enum { ENTITIES, WORKERS, SEED, WARMUP, TICKS, ARGUMENTS };
    if (argc != 1 + ARGUMENTS) {
        fprintf(stderr, "usage: swarm ENTITIES WORKERS SEED WARMUP TICKS\n");
        return 2;
    }
    uint64_t given[ARGUMENTS];
    for (int index = 0; index < ARGUMENTS; index++) given[index] = strtoull(argv[1 + index], NULL, 10);

    nt_game *game = define_game();
    nt_sim *sim;
    must(nt_sim_new(game, &(nt_config){.workers = (uint32_t)given[WORKERS]}, &sim));
    populate(sim, (uint32_t)given[ENTITIES], given[SEED]);

    double total = 0;
    for (uint64_t tick = 0; tick < given[WARMUP] + given[TICKS]; tick++) {
        // A reader holds each snapshot until the next tick has ended.
        nt_snapshot *held;
        must(nt_sim_pin(sim, &held));
        double start = nanoseconds();
        must(nt_sim_tick(sim, NULL));
        must(nt_snapshot_release(held));
        total += tick < given[WARMUP] ? 0 : nanoseconds() - start;
    }
    printf("%016" PRIx64 " %.2f\n", checksum(sim), total / (double)given[TICKS] / 1000);
    must(nt_sim_free(sim));
    nt_game_free(game);
}
