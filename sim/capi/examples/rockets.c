// A turret fires homing rockets at the nearest tank. The host reads a snapshot, then rolls back.
//
//     cc rockets.c $(pkg-config --cflags --libs nextthink) -lm

#include <inttypes.h>
#include <math.h>
#include <nextthink.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct { int32_t points; } Health;
typedef struct { nt_entity target; } Homing;
typedef struct { int32_t points; } Damage;
typedef struct { nt_entity tank; } Wrecked;

static nt_component HEALTH, HOMING;
static nt_message DAMAGE, WRECKED;
static nt_think FIRE;
static const uint8_t TANKS = 1;

static void must(nt_status status) {
    if (status != NT_OK) {
        fprintf(stderr, "error: %s\n", nt_last_error());
        exit(1);
    }
}

// Commands need no checking: one that is wrong fails the tick, and nt_sim_tick says why.
static void fire(const nt_call *call) {
    const nt_vec3 *position = call->columns[0];
    for (size_t row = 0; row < call->count; row++) {
        nt_search search = {.center = position[row], .radius = 50, .scope = {.layers = &TANKS, .layer_count = 1}};
        nt_found nearest;
        size_t found;
        must(nt_find(call->world, &search, &nearest, 1, &found));
        if (found) {
            Homing homing = {nearest.entity};
            nt_value rocket[] = {NT_VALUE(NT_POSITION, position[row]), NT_VALUE(HOMING, homing)};
            nt_spawn(call, row, rocket, NT_COUNT(rocket), NULL);
        }
        nt_schedule(call, row, call->entities[row], FIRE, 5);
    }
}

static void fly(const nt_call *call) {
    nt_vec3 *position = call->columns[0];
    const Homing *homing = call->columns[1];
    for (size_t row = 0; row < call->count; row++) {
        // Any entity can be read, even one that another core is deleting right now.
        nt_vec3 goal, *own = &position[row];
        if (nt_snapshot_get(call->world, homing[row].target, NT_POSITION, &goal, sizeof goal) != NT_OK) {
            nt_despawn(call, row, call->entities[row]);
            continue;
        }
        float x = goal.x - own->x, y = goal.y - own->y, distance = sqrtf(x * x + y * y);
        if (distance > 1) {
            own->x += x / distance;
            own->y += y / distance;
        } else {
            uint64_t luck;
            nt_random(call, row, &luck, 1);
            Damage damage = {10 + (int32_t)(luck % 5)};
            nt_send(call, row, homing[row].target, DAMAGE, &damage, sizeof damage);
            nt_despawn(call, row, call->entities[row]);
        }
    }
}

static void hurt(const nt_call *call) {
    const Damage *damage = call->message;
    Health *health = call->columns[0];
    health->points -= damage->points;
    if (health->points <= 0) {
        Wrecked wrecked = {call->entities[0]};
        nt_emit(call, 0, WRECKED, &wrecked, sizeof wrecked);
        nt_despawn(call, 0, wrecked.tank);
    }
}

static nt_sim *set_up(void) {
    nt_game *game = nt_game_new();
    must(nt_game_component(game, &(nt_type)NT_TYPE(Health), &HEALTH));
    must(nt_game_component(game, &(nt_type)NT_TYPE(Homing), &HOMING));
    must(nt_game_message(game, &(nt_type)NT_TYPE(Damage), &DAMAGE));
    must(nt_game_message(game, &(nt_type)NT_TYPE(Wrecked), &WRECKED));

    nt_term turrets[] = {NT_TERM(NT_POSITION, NT_READ, nt_vec3)};
    nt_term rockets[] = {NT_TERM(NT_POSITION, NT_WRITE, nt_vec3), NT_TERM(HOMING, NT_READ, Homing)};
    nt_term targets[] = {NT_TERM(HEALTH, NT_WRITE, Health)};
    must(nt_game_scheduled(game, &(nt_function){"fire", fire, turrets, 1, NULL}, &FIRE));
    must(nt_game_think(game, &(nt_function){"fly", fly, rockets, 2, NULL}, 1));
    must(nt_game_handler(game, &(nt_function){"hurt", hurt, targets, 1, NULL}, DAMAGE));

    nt_sim *sim;
    must(nt_sim_new(game, &(nt_config){.rollback = 32}, &sim));
    nt_game_free(game);

    nt_vec3 places[] = {{6, 0, 0}, {0, 9, 0}}, origin = {0, 0, 0};
    uint8_t layers[] = {TANKS, TANKS};
    Health healths[] = {{30}, {30}};
    nt_value tanks[] = {NT_VALUE(NT_POSITION, places), NT_VALUE(NT_LAYER, layers), NT_VALUE(HEALTH, healths)};
    must(nt_sim_spawn(sim, tanks, NT_COUNT(tanks), 2, NULL));
    nt_entity turret;
    must(nt_sim_spawn(sim, &(nt_value)NT_VALUE(NT_POSITION, origin), 1, 1, &turret));
    must(nt_sim_schedule(sim, turret, FIRE, 1));
    return sim;
}

static uint64_t state_hash(nt_sim *sim) {
    nt_snapshot *snapshot;
    uint64_t hash;
    must(nt_sim_pin(sim, &snapshot));
    must(nt_snapshot_hash(snapshot, &hash));
    must(nt_snapshot_release(snapshot));
    return hash;
}

int main(void) {
    nt_sim *sim = set_up();
    size_t wrecks = 0;
    for (int tick = 1; tick <= 50; tick++) {
        must(nt_sim_tick(sim, NULL));
        Wrecked events[2];
        size_t count;
        must(nt_sim_events(sim, WRECKED, events, sizeof(Wrecked), NT_COUNT(events), &count));
        for (size_t index = 0; index < count; index++) {
            printf("tick %d: tank %" PRIx64 " is wrecked\n", tick, events[index].tank);
        }
        wrecks += count;
    }

    uint64_t hash = state_hash(sim);
    must(nt_sim_rollback(sim, 20));
    for (int tick = 21; tick <= 50; tick++) {
        must(nt_sim_tick(sim, NULL));
    }
    bool is_same = state_hash(sim) == hash;
    printf("after a rollback, tick 50 is %s\n", is_same ? "the same" : "different");
    must(nt_sim_free(sim));
    return wrecks == 2 && is_same ? 0 : 1;
}
