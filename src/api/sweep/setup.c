/* From what the nodes offer to a transport and its rails. */
#include "api/sweep/leader.h"
#include "api/sweep/offers.h"
#include "base/json_values.h"
#include "base/text.h"

#define LOOPBACK "127.0.0.1"

struct bids {
    gp_sweep *sweep;
    struct arena *arena;
    size_t count, present;
    const json_t **answers; /* of each node; NULL for one that is away */
    offer_list *offers;
};

void order_introductions(gp_sweep *sweep)
{
    const char *order = order_text(sweep, json_pack("{ss}", "do", "introduce"), true);
    FOR_EACH (node, sweep->survey.nodes)
        if (!node->is_away)
            sweep->ranks.at[node->rank].order = order;
}

static const json_t *part_for(const struct bids *bids, size_t node, int transport)
{
    return json_object_get(bids->answers[node], choice_name(sweep_transport_names, transport));
}

static int usual_transport(const struct bids *bids)
{
    gp_sweep *sweep = bids->sweep;
    const char *lack = NULL;
    size_t able = 0;
    if (sweep->survey.is_one_machine)
        return TRANSPORT_TCP;
    for (size_t i = 0; i < bids->count; i++) {
        offer_list offers =
            offers_read(bids->arena, json_object_get(part_for(bids, i, TRANSPORT_RDMA), "offers"));
        bool is_able = false;
        /* A port that a GPU needs counts even when it is down: TCP must not hide that. */
        FOR_EACH (offer, offers)
            is_able |= !offer->fault || offer->is_vital;
        able += is_able;
        if (!is_able && !lack && json_is_true(json_object_get(bids->answers[i], "has_rdma_nic")))
            lack = offers.count
                       ? offers.at[0]->fault
                       : json_clean_text(bids->arena, part_for(bids, i, TRANSPORT_RDMA), "lack");
    }
    if (2 * able <= bids->present && lack)
        survey_note(&sweep->survey,
                    arena_printf(bids->arena,
                                 "this says nothing of RDMA, which was not to be had: %s", lack));
    return 2 * able > bids->present ? TRANSPORT_RDMA : TRANSPORT_TCP;
}

static bool read_offers(struct bids *bids, gp_error *error)
{
    gp_sweep *sweep = bids->sweep;
    struct offer *loopback = NEW(bids->arena, struct offer);
    bool is_tcp = sweep->options.transport == TRANSPORT_TCP,
         is_looped = is_tcp && sweep->survey.is_one_machine;
    if (is_looped && sweep->options.nics)
        return fail_usage(error, "all ranks are on one node, where TCP stays on loopback; --nic "
                                 "needs two nodes");
    *loopback = (struct offer){"lo", .address = LOOPBACK, .gbps = NAN, .is_wanted = true};
    for (size_t i = 0; i < bids->count; i++)
        if (is_looped)
            VEC_PUSH(bids->arena, bids->offers[i], loopback);
        else
            bids->offers[i] =
                offers_read(bids->arena,
                            json_object_get(part_for(bids, i, sweep->options.transport), "offers"));
    if (is_tcp && !is_looped)
        want_interfaces(bids->arena, bids->offers, bids->count);
    return true;
}

static const char *kept(gp_sweep *sweep, const char *text)
{
    return text ? arena_strdup(sweep->arena, text) : NULL;
}

static void take_offer(const struct bids *bids, size_t rail, size_t node, const struct offer *offer)
{
    gp_sweep *sweep = bids->sweep;
    struct rail *whole = sweep->survey.rails.at[rail];
    struct rail_end *end = &whole->ends[node];
    const json_t *answer = bids->answers[node];
    end->rank = sweep->survey.nodes.at[node]->rank;
    if (!answer || (!offer && end->fault))
        return;
    if (!offer) {
        const char *lack =
            json_clean_text(sweep->arena, part_for(bids, node, sweep->options.transport), "lack");
        end->fault = lack ? lack
                          : arena_printf(sweep->arena, "it has no usable NIC in the place of %s",
                                         end->nic ? end->nic : whole->name);
        return;
    }
    struct post post = {kept(sweep, offer->address), kept(sweep, offer->gpu), .gbps = offer->gbps};
    if (sweep->options.transport == TRANSPORT_RDMA)
        post.address = sweep->survey.is_one_machine
                           ? LOOPBACK
                           : json_clean_text(sweep->arena, answer, "control");
    sweep->crews[node].posts[rail] = post;
    end->nic = kept(sweep, offer->nic);
    end->fault = offer->fault || post.address ? kept(sweep, offer->fault)
                                              : json_clean_text(sweep->arena, answer, "lack");
    end->names = (string_list){0};
    FOR_EACH (name, offer->names)
        VEC_PUSH(sweep->arena, end->names, kept(sweep, name));
    if (offer->function)
        VEC_PUSH(sweep->arena, end->names, kept(sweep, offer->function));
}

static void make_posts(gp_sweep *sweep, size_t rails)
{
    for (size_t i = 0; i < sweep->survey.nodes.count; i++)
        sweep->crews[i].posts = NEW_ARRAY(sweep->arena, struct post, rails);
}

static const struct offer *offer_at(offer_list offers, size_t rail)
{
    return rail < offers.count ? offers.at[rail] : NULL;
}

static void resume_rails(const struct bids *bids)
{
    make_posts(bids->sweep, bids->sweep->survey.rails.count);
    FOR_EACH (rail, bids->sweep->survey.rails)
        for (size_t node = 0; node < bids->count; node++) {
            const struct offer *same =
                bids->sweep->options.nics ? offer_at(bids->offers[node], rail_index)
                                          : offer_known_as(bids->offers[node], rail->ends[node].nic,
                                                           rail->ends[node].names);
            /* One that was silent before it could offer anything stays out. */
            if (!rail->ends[node].nic && !rail->ends[node].fault)
                bids->sweep->survey.nodes.at[node]->is_away = true;
            else
                take_offer(bids, rail_index, node, same);
        }
}

/* A second port that nobody cabled is no rail. */
static bool is_unused(const struct bids *bids, size_t rail, const char *name)
{
    size_t idle = 0;
    for (size_t i = 0; i < bids->count; i++) {
        const struct offer *offer = offer_at(bids->offers[i], rail);
        idle += offer && offer->fault && !offer->is_vital;
    }
    if (2 * idle <= bids->present)
        return false;
    survey_note(&bids->sweep->survey,
                arena_printf(bids->arena, "%s is down on %zu of %zu nodes, and was left out", name,
                             idle, bids->present));
    return true;
}

static bool lay_rails(const struct bids *bids, gp_error *error)
{
    gp_sweep *sweep = bids->sweep;
    const char *named = sweep->options.nics, *lack = NULL;
    string_list names = named ? text_split(bids->arena, named, ", ") : (string_list){0};
    offer_list usual =
        named ? (offer_list){0} : usual_offers(bids->arena, bids->offers, bids->count);
    FOR_EACH (offer, usual)
        VEC_PUSH(bids->arena, names, offer->nic);
    if (names.count > MOST_RAILS)
        return fail(error, GP_ERROR_LIMIT, NOWHERE, "a sweep may have %d rails; choose with --nic",
                    MOST_RAILS);
    for (size_t i = 0; !named && i < bids->count; i++)
        bids->offers[i] = offers_by_rail(bids->arena, usual, bids->offers[i]);
    make_posts(sweep, names.count);
    FOR_EACH (name, names) {
        if (!named && is_unused(bids, name_index, name))
            continue;
        survey_add_rail(&sweep->survey, kept(sweep, name));
        for (size_t node = 0; node < bids->count; node++)
            take_offer(bids, sweep->survey.rails.count - 1, node,
                       offer_at(bids->offers[node], name_index));
    }
    for (size_t i = 0; !lack && i < bids->count; i++)
        lack = json_clean_text(bids->arena, part_for(bids, i, sweep->options.transport), "lack");
    return sweep->survey.rails.count ||
           fail_usage(
               error, "there is no rail to sweep over %s: %s",
               choice_name(sweep_transport_names, sweep->options.transport),
               lack
                   ? lack
                   : "the nodes' NICs are down, or share one address; --nic names the ones to use");
}

bool hear_introductions(gp_sweep *sweep, gp_error *error)
{
    struct arena *arena = sweep->step_arena;
    size_t count = sweep->survey.nodes.count;
    struct bids bids = {sweep, arena, count, .answers = NEW_ARRAY(arena, const json_t *, count),
                        .offers = NEW_ARRAY(arena, offer_list, count)};
    FOR_EACH (node, sweep->survey.nodes) {
        if (!node->is_away)
            bids.answers[node_index] = hear_rank(sweep, arena, node_index, node->rank);
        bids.present += !node->is_away;
    }
    if (!bids.present)
        return fail_usage(error, "no node is ready: %s",
                          sweep->survey.nodes.at[0]->silence ? sweep->survey.nodes.at[0]->silence
                                                             : "none answers");
    if (!sweep->options.transport)
        sweep_options_set(sweep->arena, &sweep->options, "transport",
                          choice_name(sweep_transport_names, usual_transport(&bids)), NULL);
    if (!sweep_options_check(&sweep->options, error) || !read_offers(&bids, error))
        return false;
    if (sweep->is_resumed)
        resume_rails(&bids);
    return sweep->is_resumed || lay_rails(&bids, error);
}

/* MPI gives each rank the NIC near it, so the nth ranks of all nodes make a rail. */
void lay_rails_of_ranks(gp_sweep *sweep)
{
    struct survey *survey = &sweep->survey;
    size_t fewest = MOST_RAILS;
    for (size_t i = 0; i < survey->nodes.count; i++)
        fewest = sweep->crews[i].ranks.count < fewest ? sweep->crews[i].ranks.count : fewest;
    for (size_t i = 0; !sweep->is_resumed && i < fewest; i++)
        survey_add_rail(survey,
                        fewest == 1 ? "mpi" : arena_printf(sweep->arena, "local-rank-%zu", i));
    FOR_EACH (node, survey->nodes) {
        const struct crew *crew = &sweep->crews[node_index];
        node->is_away |= crew->ranks.count < survey->rails.count;
        if (crew->ranks.count && crew->ranks.count != survey->rails.count)
            survey_note(survey, arena_printf(sweep->step_arena,
                                             "the nodes have unequal numbers of ranks; each takes "
                                             "part with %zu, or not at all",
                                             survey->rails.count));
        FOR_EACH (rail, survey->rails)
            rail->ends[node_index] =
                (struct rail_end){.rank = node->is_away ? UNKNOWN : crew->ranks.at[rail_index]};
    }
}
