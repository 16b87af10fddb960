/*
 * For each instruction set: runs a weave on LANES groups at once, a group to a lane. The including
 * file defines what shuffle.h needs, and v_select.
 */

typedef struct held_weave {
    vec turns[RSD_WEAVE_ROUNDS], masks[RSD_MOST_MASKED];
} held_weave;

/* Each place in a lane moves on by its own number of vectors, one bit of that number at a time. */
TARGET RSD_INLINE void rotate_places(vec *v, const held_weave *held, int strands, bool forwards)
{
    UNROLLED
    for (int round = 0; 1 << round < strands; round++) {
        const int by = forwards ? strands - (1 << round) : 1 << round;
        vec turned[RSD_MOST_MASKED];
        UNROLLED
        for (int s = 0; s < strands; s++)
            turned[s] = v_select(held->turns[round], v[(s + by) % strands], v[s]);
        UNROLLED
        for (int s = 0; s < strands; s++)
            v[s] = turned[s];
    }
}

/* `groups` has the place of each lane's group. */
TARGET RSD_INLINE void weave_piece(char *out, const char *in, const rsd_weave *program,
                                   const held_weave *held, const int64_t groups[LANES], int strands,
                                   bool parts)
{
    vec v[RSD_MOST_MASKED];
    UNROLLED
    for (int s = 0; s < strands; s++) {
        const char *from = in + (parts ? program->lanes[s] : program->strands[s]);
        KEEP_WHOLE(from);
        v[s] = parts ? v_load_lanes(from, groups, 1) : v_shuffle(v_load(from), held->masks[s]);
    }
    rotate_places(v, held, strands, parts);
    UNROLLED
    for (int s = 0; s < strands; s++) {
        char *to = out + (parts ? program->strands[s] : program->lanes[s]);
        KEEP_WHOLE(to);
        if (parts)
            v_store(to, v_shuffle(v[s], held->masks[s]));
        else
            v_store_lanes(to, groups, 1, v[s]);
    }
}

TARGET RSD_INLINE void run_weave(char *out, const char *in, const int64_t n[RSD_MOVE_LOOPS],
                                 const rsd_move_args *move, rsd_prefetcher *prefetcher, int strands,
                                 bool parts)
{
    const rsd_weave *program = move->weave;
    held_weave held;
    UNROLLED
    for (int round = 0; 1 << round < strands; round++)
        held.turns[round] = v_repeat_lane(program->turns[round]);
    UNROLLED
    for (int s = 0; s < strands; s++)
        held.masks[s] = v_repeat_lane(program->masks[s]);
    const int64_t size = n[0];
    int64_t owed = 0;
    for (int64_t k = 0; k < n[2]; k++) {
        for (int64_t j = 0; j < n[1]; j++) {
            char *to = out + j * move->out_step[1] + k * move->out_step[2];
            const char *from = in + j * move->in_step[1] + k * move->in_step[2];
            FOR_PIECES (at, (int)sizeof(vec), size) {
                int64_t groups[LANES];
                UNROLLED
                for (int lane = 0; lane < LANES; lane++)
                    groups[lane] = program->groups[(uint64_t)at / RSD_LANE + lane];
                /* Only the last piece, which steps back, may start within a group. */
                const int64_t woven = (at & (RSD_LANE - 1)) * strands;
                for (owed -= strands * (int)sizeof(vec); owed < 0; owed += RSD_PACE)
                    rsd_prefetch_round(prefetcher);
                weave_piece(to + (parts ? at : woven), from + (parts ? woven : at), program, &held,
                            groups, strands, parts);
            }
        }
    }
}

#define weaving(...) run_weave(__VA_ARGS__, false)
#define unweaving(...) run_weave(__VA_ARGS__, true)
#define DEFINE_WEAVE(strands)                                                                      \
    DEFINE_MOVE_KERNEL(weaving, strands) DEFINE_MOVE_KERNEL(unweaving, strands)
RSD_WEAVE_SIZES(DEFINE_WEAVE)

#define WEAVE_ENTRY(strands) [strands] = {weaving_##strands, unweaving_##strands},
#define WEAVE_ENTRIES .weave = {RSD_WEAVE_SIZES(WEAVE_ENTRY)}
