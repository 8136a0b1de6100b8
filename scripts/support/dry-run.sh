# shellcheck shell=bash
# Tests on a GPU's driver without its GPU, which compiles kernels and checks arguments but runs nothing.
# That shows that queries are understood, programs build and commands are accepted. It shows nothing
# about results, order or speed, so no case that looks at data runs here. Source it after lib.sh.
source scripts/support/debian.sh

dry_run_cases=(
    accepted::
    algorithms::the_programs_build
    argument::a_local_array_over_the_limit_is_refused
    buffer::memory_answers_its_queries
    device::every_query_within_the_gate_is_answered
    device::features_are_those_that_the_driver_is_known_for
    image::queries_describe_the_image
    kernel::bad_counts_and_ranges_are_refused
    kernel::kernels_answer_their_queries
    kernel::sub_groups_are_described
    kernel::wrong_types_are_refused_by_name
    mistakes::
    program::a_failed_link_is_a_build_error
    program::a_syntax_error_is_reported_with_its_line
    program::definitions_and_earlier_sources_do_not_shift_lines
    program::programs_answer_their_queries
    queries::
    queue::contexts_and_queues_answer_their_queries
    svm::each_level_is_offered_or_refused_by_name
)

# dry_run SYSTEM DRIVER CASE...: runs the cases with these names, of which none may be missing.
dry_run() {
    local system=$1 driver=$2 case report summary status=0
    for case in "${@:3}"; do
        report=$(test_in_debian "$system" "$driver" --quiet --test drivers -- "::$case") || status=1
        # A filter that matches nothing succeeds too.
        if summary=$(grep -Eo 'ok\. [1-9][0-9]* passed.* ignored' <<<"$report"); then
            echo "$case $summary"
        else
            echo "$case FAILED$report"
            status=1
        fi
    done
    return "$status"
}

# test_command SYSTEM DRIVER: runs the tests of the `dyncl` command that need a driver.
test_command() {
    # Without one of dyncl's own targets, Cargo would choose other settings for the macros, and rebuild everything.
    test_in_debian "$1" "$2" --test check --test clinfo --test layers
}
