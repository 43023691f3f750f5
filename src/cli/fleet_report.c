/* Judging a fleet, wherever its nodes come from. */
#include "cli/cli.h"

int report_fleet(const struct arguments *arguments, unsigned threads,
                 bool (*add_nodes)(gp_fleet *fleet, void *context, gp_error *error), void *context)
{
    const char *golden_name = option_value(arguments, "golden");
    gp_machine *golden = golden_name ? read_one_machine(golden_name) : NULL;
    if (golden_name && !golden)
        return EXIT_USAGE;
    gp_error error;
    gp_fleet *fleet = gp_fleet_new(&error);
    int status = fleet && add_nodes(fleet, context, &error) &&
                         (!golden || gp_fleet_golden(fleet, golden, &error)) &&
                         gp_fleet_run(fleet, threads, &error)
                     ? print_report(gp_fleet_render(fleet, chosen_format(arguments),
                                                    render_flags(arguments), &error),
                                    &error, (int)gp_fleet_outcome(fleet))
                     : report_error(&error);
    gp_fleet_free(fleet);
    gp_machine_free(golden);
    return status;
}
