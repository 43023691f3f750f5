/* decide.h, as a program that has only the shared library uses it. */
#include <gpupath/decide.h>

#include <stdlib.h>
#include <string.h>

/* clang-format off */
#include "unit.h"
/* clang-format on */

static const gp_input healthy_input = {GP_INPUT_EXAMPLE, .name = "healthy"},
                      faulty_input = {GP_INPUT_EXAMPLE, .name = "faulty"};
static gp_machine *healthy, *faulty;
static gp_error error;

static void assert_says(char *text, const char *part)
{
    assert_true(text && strstr(text, part));
    free(text);
}

static void proposals_are_compared(void **state)
{
    (void)state;
    static const char need[] = "gpupath: 1\nneed: {within: PXB, evidence: operation}\n";
    gp_comparison *comparison =
        gp_comparison_new(&(gp_input){GP_INPUT_BYTES, "need", need, sizeof need - 1}, &error);
    assert_true(comparison && gp_comparison_add(comparison, faulty, &error) &&
                gp_comparison_add(comparison, healthy, &error));
    assert_int_equal(gp_comparison_verdict(comparison, 0), GP_OUTCOME_FAILED);
    assert_int_equal(gp_comparison_outcome(comparison), GP_OUTCOME_INCOMPLETE);
    assert_non_null(gp_comparison_question(comparison, 1, 0));
    assert_null(gp_comparison_question(comparison, 2, 0));
    assert_null(gp_comparison_render(comparison, GP_FORMAT_CSV, 0, &error));
    gp_comparison_free(comparison);
}

static void machines_differ(void **state)
{
    (void)state;
    gp_diff *diff = gp_diff_new(healthy, faulty, &error);
    assert_int_equal(gp_diff_outcome(diff), GP_OUTCOME_FAILED);
    assert_says(gp_diff_render(diff, GP_FORMAT_TEXT, 0, &error), "link-width");
    gp_diff_free(diff);
}

static void count_calls(void *calls, size_t done, size_t count)
{
    *(size_t *)calls += done <= count;
}

static void a_missing_node_fails_its_fleet_with_the_reason(void **state)
{
    (void)state;
    gp_fleet *fleet = gp_fleet_new(&error);
    assert_false(gp_fleet_add_missing(fleet, "gpu07", NULL, &error));
    assert_true(gp_fleet_add_missing(fleet, "gpu07", "it did not answer", &error) &&
                gp_fleet_add(fleet, &healthy_input, &error) && gp_fleet_run(fleet, 1, &error));
    assert_int_equal(gp_fleet_outcome(fleet), GP_OUTCOME_FAILED);
    assert_says(gp_fleet_render(fleet, GP_FORMAT_TEXT, 0, &error),
                "Unreadable: gpu07: it did not answer");
    gp_fleet_free(fleet);
}

static void a_fleet_runs_once(void **state)
{
    (void)state;
    size_t calls = 0;
    gp_fleet *fleet = gp_fleet_new(&error);
    assert_true(gp_fleet_add(fleet, &healthy_input, &error) &&
                gp_fleet_add(fleet, &faulty_input, &error) &&
                gp_fleet_golden(fleet, healthy, &error));
    assert_null(gp_fleet_render(fleet, GP_FORMAT_JSON, 0, &error));
    gp_fleet_watch(fleet, count_calls, &calls);
    assert_true(gp_fleet_run(fleet, 2, &error));
    assert_int_equal(calls, 2);
    assert_says(gp_fleet_render(fleet, GP_FORMAT_CSV, 0, &error), "faulty,2,difference,NIC1");
    assert_false(gp_fleet_run(fleet, 2, &error) || gp_fleet_add(fleet, &healthy_input, &error));
    gp_fleet_free(fleet);
}

static void only_the_live_machine_is_bound(void **state)
{
    (void)state;
    gp_check *check = gp_check_new(healthy, &error);
    assert_null(gp_binding_new(check, "GPU5", 0, &error));
    assert_true(gp_check_run(check, &error));
    gp_binding *binding = gp_binding_new(check, "GPU5", 0, &error);
    assert_says(gp_binding_render(binding, GP_FORMAT_TEXT, 0, &error), "GPUPATH_GPU=GPU5");
    assert_false(gp_binding_apply(binding, &error));
    assert_null(getenv("GPUPATH_GPU"));
    gp_binding_free(binding);
    gp_check_free(check);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(proposals_are_compared), cmocka_unit_test(machines_differ),
        cmocka_unit_test(a_missing_node_fails_its_fleet_with_the_reason),
        cmocka_unit_test(a_fleet_runs_once), cmocka_unit_test(only_the_live_machine_is_bound)};
    healthy = gp_machine_read(&healthy_input, 1, &error);
    faulty = gp_machine_read(&faulty_input, 1, &error);
    int failures = healthy && faulty ? cmocka_run_group_tests(tests, NULL, NULL) : 1;
    gp_machine_free(healthy);
    gp_machine_free(faulty);
    return failures;
}
