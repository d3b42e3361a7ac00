"""The commands under `leadline trajectory`."""

import typer

from leadline_trajectory.commands.guide import guide
from leadline_trajectory.commands.plan import plan
from leadline_trajectory.commands.train import train

app = typer.Typer()
app.command(epilog="Example: leadline trajectory plan --lat -2.5 --lon 165 --speed-kn 2 --course-deg 70")(
    plan
)
app.command(epilog="Example: leadline trajectory guide udp://127.0.0.1:10110 --species skipjack")(guide)
app.command(epilog="Example: leadline trajectory train --seed 1 --out out/policy")(train)
