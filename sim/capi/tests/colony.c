// Ants that wander, nudge their neighbours, sleep, lay eggs and die.

#include "test.h"

typedef struct {
    uint8_t mood;
    nt_entity friend;
    float food;
} Ant;

typedef struct {
    uint8_t mood;
    double food;
} Nudge;

static nt_component ANT;
static nt_message NUDGE;
static nt_think LAY;
static const uint8_t LAYER = 0;

static void hatch(Ant *ant, nt_entity friend, uint8_t filler) {
    memset(ant, filler, sizeof *ant);
    ant->mood = 0;
    ant->friend = friend;
    ant->food = 1;
}

static void nudge(const nt_call *call, size_t row, nt_entity target, uint8_t mood) {
    Nudge message;
    memset(&message, *(const uint8_t *)call->user, sizeof message);
    message.mood = mood;
    message.food = 0.25;
    nt_send(call, row, target, NUDGE, &message, sizeof message);
}

static void wander(const nt_call *call) {
    Ant *ants = call->columns[0];
    nt_vec3 *places = call->columns[1];
    for (size_t row = 0; row < call->count; row++) {
        nt_entity self = call->entities[row];
        uint64_t draws[3];
        OK(nt_random(call, row, draws, 3));
        places[row].x += NT_UNIT(draws[0]) - 0.5f;
        nt_found nearest;
        size_t found;
        switch (draws[1] % 32) {
        case 0: OK(nt_despawn(call, row, self)); break;
        case 1: OK(nt_schedule(call, row, self, LAY, draws[2] % 4)); break;
        case 2: OK(nt_set(call, row, self, EXTRA, &draws[2], 4)); break;
        case 3: nt_remove(call, row, ants[row].friend, EXTRA); break;
        case 4:
            OK(nt_find(call->world, &(nt_search){places[row], 5, false, {.ignore = self}}, &nearest, 1, &found));
            ants[row].friend = found ? nearest.entity : NT_NO_ENTITY;
            break;
        case 5: case 6: nudge(call, row, ants[row].friend, (uint8_t)draws[2]); break;
        }
    }
}

// The message to the newborn is held for the next tick.
static void lay(const nt_call *call) {
    const nt_vec3 *places = call->columns[1];
    for (size_t row = 0; row < call->count; row++) {
        Ant larva;
        hatch(&larva, call->entities[row], *(const uint8_t *)call->user);
        nt_value values[] = {NT_VALUE(ANT, larva), NT_VALUE(NT_POSITION, places[row]), NT_VALUE(NT_LAYER, LAYER)};
        nt_entity child;
        OK(nt_spawn(call, row, values, NT_COUNT(values), &child));
        nudge(call, row, child, 7);
    }
}

static void feel(const nt_call *call) {
    Ant *ant = call->columns[0];
    const Nudge *message = call->message;
    ant->mood = (uint8_t)(ant->mood * 31 + message->mood);
    ant->food += (float)message->food;
    if (ant->mood % 4 == 0) nudge(call, 0, call->sender, ant->mood + 1);
}

nt_game *colony_game(const uint8_t *filler) {
    nt_game *game = new_game();
    nt_field ant[] = {NT_FIELD(Ant, food, NT_FLOATS), NT_FIELD(Ant, mood, NT_BITS), NT_FIELD(Ant, friend, NT_BITS)};
    nt_field message[] = {NT_FIELD(Nudge, mood, NT_BITS), NT_FIELD(Nudge, food, NT_DOUBLES)};
    OK(nt_game_component(game, &(nt_type)NT_TYPE_WITH(Ant, ant), &ANT));
    OK(nt_game_message(game, &(nt_type)NT_TYPE_WITH(Nudge, message), &NUDGE));
    OK(nt_game_log(game, ANT));
    nt_term terms[] = {NT_TERM(ANT, NT_WRITE, Ant), NT_TERM(NT_POSITION, NT_WRITE, nt_vec3)};
    OK(nt_game_think(game, &(nt_function){"wander", wander, terms, 2, (void *)filler}, 1));
    OK(nt_game_scheduled(game, &(nt_function){"lay", lay, terms, 2, (void *)filler}, &LAY));
    OK(nt_game_handler(game, &(nt_function){"feel", feel, terms, 1, (void *)filler}, NUDGE));
    return game;
}

void populate_colony(nt_sim *sim, size_t ants, uint8_t filler) {
    nt_entity last = NT_NO_ENTITY;
    for (size_t index = 0; index < ants; index++) {
        Ant ant;
        hatch(&ant, last, filler);
        nt_vec3 place = {(float)(index % 100), (float)(index / 100), 0};
        nt_value values[] = {NT_VALUE(ANT, ant), NT_VALUE(NT_POSITION, place), NT_VALUE(NT_LAYER, LAYER)};
        OK(nt_sim_spawn(sim, values, NT_COUNT(values), 1, &last));
    }
}
