"""`leadline ais convert`."""

from leadline_ais.commands.group import app
from leadline_ais.commands.inputs import Inputs, reads_positions


@app.command(epilog="Example: leadline ais convert receiver.nmea.gz > positions.csv")
@reads_positions
def convert(inputs: Inputs) -> None:
    """Write each valid vessel position as a row of CSV. Tracks are not cleaned."""
    import polars as pl

    from leadline_ais.csv_output import write_csv
    from leadline_ais.readers.columns import POSITIONS

    needs_header = True
    for positions in inputs.positions():
        write_csv(positions, header=needs_header)
        needs_header = False
    if needs_header:
        write_csv(pl.DataFrame(schema=POSITIONS))
