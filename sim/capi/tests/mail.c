// Messages, inputs and events.

#include "test.h"

static nt_message GRAB;

static void reach(const nt_call *call) {
    for (size_t row = 0; row < call->count; row++) {
        OK(nt_send(call, row, *(nt_entity *)call->user, GRAB, NULL, 0));
    }
}

static void give(const nt_call *call) {
    OK(nt_send(call, 0, call->sender, NOTE, call->columns[0], 4));
    OK(nt_despawn(call, 0, call->entities[0]));
}

TEST(a_contest_has_one_winner) {
    nt_entity purse;
    nt_game *game = new_game();
    OK(nt_game_message(game, &(nt_type){"Grab", 0, 1, NULL, 0}, &GRAB));
    OK(nt_game_think(game, on_count("reach", reach, &purse), 1));
    nt_term gold = NT_TERM(EXTRA, NT_READ, int32_t);
    OK(nt_game_handler(game, &(nt_function){"give", give, &gold, 1, NULL}, GRAB));
    OK(nt_game_handler(game, on_count("pocket", append_digit, NULL), NOTE));
    nt_sim *sim = start(game, (nt_config){0});
    OK(nt_sim_spawn(sim, &(nt_value){EXTRA, &(int32_t){5}, 4}, 1, 1, &purse));
    nt_entity first = spawn_count(sim, 0), second = spawn_count(sim, 0);
    run(sim, 2);
    CHECK(get(sim, first, COUNT) == 5 && get(sim, second, COUNT) == 0 && describe(sim).entities == 2);
    OK(nt_sim_free(sim));
}

static void echo(const nt_call *call) {
    CHECK(call->sender == NT_NO_ENTITY && call->count == 1);
    OK(nt_emit(call, 0, NOTE, call->message, 4));
    if (*(const int32_t *)call->message < 0) nt_fail(call, 0, NULL);
}

static nt_sim *start_echo(nt_config config) {
    nt_game *game = new_game();
    OK(nt_game_handler(game, on_count("append", append_digit, NULL), NOTE));
    OK(nt_game_handler(game, on_count("echo", echo, NULL), NOTE));
    return start(game, config);
}

static nt_status input(nt_sim *sim, nt_entity target, int32_t note) {
    return nt_sim_input(sim, target, NOTE, &note, sizeof note);
}

TEST(inputs_and_events_keep_their_order) {
    nt_sim *sim = start_echo((nt_config){.input_capacity = 3});
    nt_entity entity = spawn_count(sim, 0);
    for (int32_t note = 1; note <= 3; note++) OK(input(sim, entity, note));
    REFUSED(input(sim, entity, 4), NT_FULL, "nt_config.input_capacity");
    REFUSED(nt_sim_input(sim, entity, NOTE, "", 1), NT_WRONG_SIZE, "`Note`");
    REFUSED(nt_sim_input(sim, entity, COUNT, "abc", 4), NT_UNKNOWN_ID, "no message");
    run(sim, 1);
    CHECK(get(sim, entity, COUNT) == 123);

    int32_t events[2];
    size_t count;
    OK(nt_sim_events(sim, NOTE, events, 4, 2, &count));
    CHECK(count == 3 && events[0] == 1 && events[1] == 2);
    REFUSED(nt_sim_events(sim, NOTE, events, 8, 1, &count), NT_WRONG_SIZE, "`Note`");
    REFUSED(nt_sim_events(sim, NOTE, NULL, 4, 1, &count), NT_NULL, "`out`");
    run(sim, 1);
    OK(nt_sim_events(sim, NOTE, NULL, 4, 0, &count));
    CHECK(count == 0);
    OK(nt_sim_free(sim));
}

TEST(an_input_that_fails_its_tick_can_be_retracted) {
    nt_sim *sim = start_echo((nt_config){0});
    nt_entity good = spawn_count(sim, 0), bad = spawn_count(sim, 0), culprit;
    OK(input(sim, good, 1));
    OK(input(sim, bad, -1));
    REFUSED(nt_sim_tick(sim, &culprit), NT_TICK_FAILED, "`echo` for entity 1v1: it gave no reason");
    OK(nt_sim_retract(sim, culprit));
    run(sim, 1);
    CHECK(get(sim, good, COUNT) == 1 && get(sim, bad, COUNT) == 0);
    OK(nt_sim_free(sim));
}

TEST(a_rollback_repeats_inputs_unless_they_are_corrected) {
    nt_sim *sim = start_echo((nt_config){.rollback = 3});
    nt_entity entity = spawn_count(sim, 0);
    for (int32_t note = 1; note <= 4; note++) {
        OK(input(sim, entity, note));
        run(sim, 1);
    }
    REFUSED(nt_sim_rollback(sim, 0), NT_NOT_KEPT, "1 to 4; `nt_config.rollback`");
    CHECK(describe(sim).oldest_tick == 1);
    OK(nt_sim_rollback(sim, 1));
    run(sim, 1);
    CHECK(describe(sim).is_resimulating);
    OK(nt_sim_retract(sim, NT_NO_ENTITY));
    OK(nt_sim_amend(sim, entity, NOTE, &(int32_t){9}, 4));
    run(sim, 2);
    CHECK(get(sim, entity, COUNT) == 1294 && !describe(sim).is_resimulating);
    OK(nt_sim_free(sim));
}
