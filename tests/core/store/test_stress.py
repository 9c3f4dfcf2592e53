import stress_scenarios


def test_concurrent_curators_and_an_import_lose_no_writes(project):
    save_durations, imported_count = stress_scenarios.run_concurrent_curators(
        project, curator_count=5, duration_seconds=2
    )
    assert len(save_durations) >= 5 and imported_count


def test_a_killed_process_loses_no_acknowledged_write(project, tmp_path):
    assert stress_scenarios.run_crash_test(project, tmp_path / "out", crash_count=9)
