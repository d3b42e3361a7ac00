"""The Services dashboard: calls, plans, simulations and training."""

from grafana_foundation_sdk.builders.dashboard import Dashboard, Row

from deploy.grafana.panels import board, firing_alerts, graph, names, quantile, rate

_CALLS = "leadline_rpc_calls_total"
_DURATION = "leadline_rpc_duration_seconds"


def services() -> Dashboard:
    dashboard = board("Services", "The three gRPC services.", "now-3h", "30s")
    for section in (_calls, _sets, _training):
        section(dashboard)
    return dashboard


def _calls(dashboard: Dashboard) -> None:
    for panel in (
        firing_alerts(width=12),
        names(
            "Health",
            "Red: a replica does not answer, or lacks something that it depends on.",
            "{{job}}",
            "1 - min by (job) (leadline_serving or leadline_store_ready or up == 0)",
            red_from=1,
            width=12,
        ),
        graph("Calls", "Finished calls.", "reqps", {"{{method}}": f"{rate(_CALLS, 'method')} > 0"}),
        graph(
            "Errors",
            "INTERNAL, UNAVAILABLE and RESOURCE_EXHAUSTED are the server's doing; the rest are the callers'.",
            "reqps",
            {"{{job}} {{code}}": rate(f'{_CALLS}{{code!="OK"}}', "job, code")},
        ),
        graph(
            "Latency",
            "Of unary calls, inside the server.",
            "s",
            {
                "{{method}} p50": quantile(0.5, _DURATION, "method"),
                "{{method}} p99": quantile(0.99, _DURATION, "method"),
            },
        ),
        graph(
            "Calls in progress",
            "Past LEADLINE_MAX_CALLS or LEADLINE_MAX_STREAMS, calls are refused.",
            "none",
            {"{{job}}": "sum by (job) (leadline_rpc_active)"},
        ),
        graph(
            "CPU",
            "100% is one core.",
            "percentunit",
            {"{{job}} {{instance}}": rate("process_cpu_seconds_total", "job, instance")},
        ),
        graph("Memory", "Resident.", "bytes", {"{{job}} {{instance}}": "process_resident_memory_bytes"}),
    ):
        dashboard.with_panel(panel)


def _sets(dashboard: Dashboard) -> None:
    dashboard.with_row(Row("Plans and simulations"))
    for panel in (
        graph(
            "Plans by verdict",
            "In the hour before each point.",
            "short",
            {"{{verdict}}": "sum by (verdict) (increase(leadline_trajectory_plans_total[1h]))"},
            width=6,
        ),
        graph(
            "Guidance",
            "Steps of GuideSet, by whether the school's fixes were fresh, and new plans made under way.",
            "cps",
            {
                "{{fixes}}": rate("leadline_trajectory_guidance_steps_total", "fixes"),
                "replans": rate("leadline_trajectory_replans_total"),
            },
            width=6,
        ),
        graph(
            "Simulations",
            "Runs of the net model in the hour before each point.",
            "short",
            {"{{outcome}}": "sum by (outcome) (increase(leadline_gear_runs_total[1h]))"},
            width=6,
        ),
        graph(
            "Solver CPU",
            "100% is one core.",
            "percentunit",
            {"solver": rate("leadline_gear_solver_cpu_seconds_total")},
            width=6,
        ),
    ):
        dashboard.with_panel(panel)


def _training(dashboard: Dashboard) -> None:
    dashboard.with_row(Row("Training"))
    newest = "leadline_trajectory_training"
    for panel in (
        graph(
            "Training jobs",
            "By state.",
            "none",
            {"{{state}}": "sum by (state) (leadline_trajectory_trainings)"},
            width=6,
        ),
        graph(
            "Training progress",
            "Of the newest job: the share done, and the share of its sets that close.",
            "percentunit",
            {"done": f"max({newest}_progress_ratio)", "sets closed": f"max({newest}_closed_ratio)"},
            width=6,
        ).max(1),
        graph("Reward", "Of the newest job.", "short", {"reward": f"max({newest}_reward)"}, width=6),
        graph("Loss", "Of the newest job.", "short", {"loss": f"max({newest}_loss)"}, width=6),
    ):
        dashboard.with_panel(panel)
